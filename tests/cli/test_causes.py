"""Near misses, and `why`."""

import json
from pathlib import Path

import pytest
from cli import elfcheck, report
from oracle import dlopen_command, prove_fixes, run
from standins import VERSIONED, greedy_library, library, program, write


def evidence_for(tmp_path, wanted, **replacement):
    """Links a program against a library that has the symbol, and then replaces the library."""
    provider = library(tmp_path / "libp.so.1", [wanted])
    tool = program(tmp_path / "tool", [wanted], [provider], runpath="$ORIGIN", flags=["-Wl,-z,now"])
    library(provider, **replacement)
    [error] = report(tool).of("error")
    assert error["loader_message"] + "\n" == run([tool]).stderr
    return "\n".join(error["evidence"])


@pytest.mark.parametrize(
    ("wanted", "defined", "expected"),
    [
        ("_ZN2ns4workEi", "_ZN2ns4workEl", "another signature: ns::work(long)"),
        ("_ZN2ns4nameB5cxx11Ev", "_ZN2ns4nameEv", "other C++ string ABI"),
        ("work", "_Z4workv", 'lacks an extern "C"'),
        ("_Z4workv", "work", 'lacks an extern "C"'),
    ],
)
def test_a_symbol_that_nearly_matches(tmp_path, wanted, defined, expected):
    assert expected in evidence_for(tmp_path, wanted, defines=[defined])


def test_a_dropped_symbol_names_the_only_dependency_and_no_unrelated_symbol(tmp_path):
    assert evidence_for(tmp_path, "_ZN2ns4workEi", defines=["_ZN5other4workEi"]) == (
        "libp.so.1 is most likely the library at fault: "
        "it is the file's only dependency, but for the C and C++ runtimes."
    )


def test_a_hidden_definition(tmp_path):
    assert "hidden or local" in evidence_for(
        tmp_path, "work", defines=["work"], flags=["-fvisibility=hidden"]
    )


def test_a_symbol_under_another_version(tmp_path):
    def build(script):
        return library(
            tmp_path / "libp.so.1",
            ["work", "rest"],
            flags=[f"-Wl,--version-script={write(tmp_path / 'map', script)}"],
        )

    tool = program(tmp_path / "tool", ["work"], [build("V1 { rest; }; V2 { work; };")], runpath="$ORIGIN")
    build("V1 { work; }; V2 { rest; };")
    [warning] = report(tool)["findings"]
    assert warning["loader_message"] + "\n" == run([tool]).stderr
    assert warning["evidence"] == ["The loaded libp.so.1 defines it under version V1, not V2."]


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (b"", "an empty file"),
        (b"libp.so.1.2.3", "flattened"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n",
            "git-lfs pointer",
        ),
        (b"/* GNU ld script */\nGROUP ( libq.so.1 )\n" + b" " * 64, "linker script"),
        (None, "another machine: AArch64"),
    ],
)
def test_a_library_that_is_something_else(tmp_path, contents, expected):
    provider = library(tmp_path / "libp.so.1")
    tool = program(tmp_path / "tool", needs=[provider], runpath="$ORIGIN")
    whole = provider.read_bytes()
    write(provider, whole[:18] + b"\xb7\0" + whole[20:] if contents is None else contents)
    [error] = report(tool).of("error")
    assert error["loader_message"] + "\n" == run([tool]).stderr
    assert expected in error["evidence"][0]


def test_libraries_off_the_path_are_gathered(tmp_path):
    inner = library(tmp_path / "app/lib64/libinner.so.1")
    outer = library(tmp_path / "app/lib/libouter.so.1", needs=[inner])
    tool = program(tmp_path / "app/bin/tool", needs=[outer])
    [error] = report(tool).of("error")
    assert "does not search that folder" in error["evidence"][0]
    prove_fixes(error, [tool])


def test_the_copy_in_a_files_own_runpath_is_found(tmp_path):
    good = library(tmp_path / "app/private/libp.so.1", ["work"])
    user = library(tmp_path / "app/libuser.so", calls=["work"], needs=[good], runpath="$ORIGIN/private")
    env = {"LD_LIBRARY_PATH": str(library(tmp_path / "old/libp.so.1").parent)}
    [error] = report("--dlopen", user, env=env).of("error")
    assert (error["files"][-1]["role"], error["files"][-1]["path"]) == ("has it", str(good))
    prove_fixes(error, dlopen_command(user), env)


def test_a_missing_library_silences_its_symbols(tmp_path):
    gone = library(tmp_path / "build/libgone.so.1", ["one", "two"])
    tool = program(tmp_path / "bin/tool", ["one", "two"], [gone], flags=["-Wl,-z,now"])
    assert report(tool).problems == [("error", "library-not-found")]


def test_a_preload_at_fault_is_taken_off(tmp_path):
    tool = program(
        tmp_path / "tool",
        ["work"],
        [library(tmp_path / "libp.so.1", ["work"])],
        runpath="$ORIGIN",
        flags=["-Wl,-z,now"],
    )
    env = {"LD_PRELOAD": str(library(tmp_path / "old/libp.so.1"))}
    [error] = report(tool, "--preload", env["LD_PRELOAD"]).of("error")
    assert error["files"][1]["chosen_because"] == "LD_PRELOAD names it"
    error["fixes"] = error["fixes"][:1]
    assert error["fixes"][0]["env"] == {"LD_PRELOAD": None}
    prove_fixes(error, [tool], env)


def test_static_tls_is_cured_by_a_preload(tmp_path):
    greedy = greedy_library(tmp_path / "libgreedy.so.1", 9999)
    [error] = report("--dlopen", greedy).of("error")
    assert error["code"] == "static-tls"
    prove_fixes(error, dlopen_command(greedy))


@pytest.fixture
def shadowed(tmp_path):
    new = library(tmp_path / "new/libp.so.1", ["_ZN2ns4workEi", "shared"], flags=[VERSIONED])
    old = library(tmp_path / "old/libp.so.1", ["shared"], flags=[VERSIONED])
    tool = program(tmp_path / "bin/tool", ["_ZN2ns4workEi", "shared"], [new])
    return [tool, "--library-path", f"{tmp_path}/none:{old.parent}:{new.parent}"], str(old), str(new)


def test_why_a_library(tmp_path, shadowed):
    arguments, old, new = shadowed
    [lookup] = report("why", "libp.so.1", *arguments)["lookups"]
    assert lookup["chain"] == [str(arguments[0])]
    assert [(each["path"], each["outcome"]) for each in lookup["candidates"]] == [
        (f"{tmp_path}/none/libp.so.1", "absent"),
        (old, "chosen"),
        (new, "lost"),
    ]


@pytest.mark.parametrize("name", ["_ZN2ns4workEi", "ns::work(int)", "ns::work"])
def test_why_a_symbol_mangled_or_not(shadowed, name):
    arguments, old, new = shadowed
    [lookup] = report("why", name, *arguments)["lookups"]
    assert (lookup["name"], lookup["demangled"], lookup["result"]) == ("_ZN2ns4workEi", "ns::work(int)", None)
    assert [(each["path"], each["outcome"]) for each in lookup["candidates"]] == [
        (old, "absent"),
        (new, "lost"),
    ]


def test_a_copy_for_another_machine_is_not_shadowed(shadowed):
    arguments, _, new = shadowed

    def rivals():
        return [file.get("shadowed") for file in report(*arguments)["scenarios"][0]["loaded"]][1]

    assert rivals() == [new]
    whole = Path(new).read_bytes()
    write(Path(new), whole[:18] + b"\xb7\0" + whole[20:])
    assert rivals() is None


def test_why_something_that_nothing_asks_for(shadowed):
    assert "No loaded file asks for" in elfcheck("why", "ns::work(long)", *shadowed[0]).stdout
    assert report("why", "libm.so.6", *shadowed[0])["lookups"][0]["result"].endswith("/libm.so.6")


@pytest.mark.parametrize(
    ("soname", "priority", "expected"),
    [
        ("libnone.so.1", "required", ["warning"]),
        ("libnone.so.1", "recommended", ["note"]),
        ("libnone.so.1", "suggested", []),
        ("libm.so.6", "required", []),
    ],
)
def test_a_library_that_a_note_declares(tmp_path, soname, priority, expected):
    text = json.dumps([{"soname": [soname], "priority": priority}])
    source = f"""__attribute__((used, section(".note.dlopen"), aligned(4))) static const
        struct {{ int name_size, size, type; char name[4], text[128]; }} note =
        {{4, {len(text) + 1}, 0x407c0c0a, "FDO", {json.dumps(text)}}};""".replace(
        "128", str(len(text) // 4 * 4 + 4)
    )
    found = report(library(tmp_path / "libdeclares.so", source=source))
    assert [(finding["severity"], finding["code"]) for finding in found["findings"]] == [
        (severity, "declared-library-missing") for severity in expected
    ]


def test_a_file_with_two_names_is_one_finding(tmp_path):
    gone = library(tmp_path / "libgone.so.1")
    real = library(tmp_path / "plug.so.0.0", needs=[gone])
    gone.unlink()
    (tmp_path / "plug.so").symlink_to(real.name)
    host = program(tmp_path / "host")
    found = report(host, real, "--dlopen", tmp_path / "plug.so")
    assert found.problems == [("error", "library-not-found")]
    for name in (real, tmp_path / "plug.so"):
        assert run(dlopen_command(name)).stderr == found.only("library-not-found")["loader_message"]


def test_a_link_is_restored_once_in_a_folder_with_two_names(tmp_path):
    link = library(tmp_path / "usr/lib/libq.so.1")
    (tmp_path / "lib").symlink_to("usr/lib")
    app = program(tmp_path / "app", needs=[link], runpath="$ORIGIN/lib:$ORIGIN/usr/lib")
    link.rename(link.with_name("libq.so.1.3"))
    finding = report(app).only("library-not-found")
    fix = finding["fixes"][0]
    assert fix["description"] == "Point the symlink libq.so.1 to libq.so.1.3."
    assert fix["command"].count("ln ") == 1
    prove_fixes(finding, [app], changed=link.parent)
    assert report(tmp_path / "lib", link.parent).problems == [("warning", "broken-link")]


def test_explain_knows_a_file_by_each_of_its_names(tmp_path):
    real = library(tmp_path / "plug.so.0.0", calls=["absent"], flags=["-Wl,-z,now"])
    link = tmp_path / "plug.so"
    link.symlink_to(real.name)
    host = program(tmp_path / "host")
    for name in (real, link):
        log = run(dlopen_command(name)).stderr.encode()
        found = report("explain", "-", host, real, "--dlopen", link, stdin=log)
        assert found.problems == [("error", "undefined-symbol")]
