"""Options, exit statuses and refusals."""

import os
import re

import pytest
from cli import ELFCHECK, SOURCE, elfcheck, report
from oracle import as_options, dlopen_command, run
from standins import cudnn_8, library, program, torch_with_cudnn, write


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["missing"], "missing: No such file or directory"),
        (["empty"], "empty: the folder is empty"),
        (["texts"], "texts: no program or shared library"),
        (["texts/notes.txt"], "texts/notes.txt: not an ELF file"),
        (["cut.so"], "cut.so: "),
        (["tree", "missing"], "missing: No such file"),
        (["ldd", "missing"], "missing: No such file"),
        (["ldd"], "no file was given"),
        (["inspect", "texts/notes.txt"], "texts/notes.txt: not an ELF file"),
        (["explain", "missing"], "missing: No such file"),
        (["why"], "why: "),
        (["--root", "missing", "/bin/sh"], "missing: No such file"),
        (["--frobnicate"], "--frobnicate"),
        (["--format", "xml", "/bin/sh"], "--format"),
        (["-j", "many", "/bin/sh"], "--jobs"),
        (["--dlopen", "libm.so.6,eager"], "unknown flag 'eager'"),
        (["--dlopen", "libm.so.6,from=libnone.so"], "from=libnone.so"),
        (["--import", "os", "/bin/sh"], "--import os"),
        (["--driver", "latest", "/bin/sh"], "--driver latest"),
        (["--recipe", "texts/notes.txt", "/bin/sh"], "texts/notes.txt:1: "),
        (["/bin/sh", "-o", "missing/report"], "missing/report: No such file"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(tmp_path, arguments, named):
    (tmp_path / "empty").mkdir()
    write(tmp_path / "texts/notes.txt", "not a library\n")
    write(tmp_path / "cut.so", library(tmp_path / "whole.so").read_bytes()[:100])
    done = elfcheck(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert named in done.stderr


@pytest.mark.parametrize(
    ("flags", "options", "status"),
    [
        ("", [], 1),
        ("", ["--fail-on", "never"], 0),
        ("", ["--ignore", "undefined-symbol"], 0),
        ("", ["--ignore", "undefined-symbol:libuser.*"], 0),
        ("", ["--ignore", "undefined-symbol:libother*", "--ignore", "library-not-found"], 1),
        (",lazy", [], 0),
        (",lazy", ["--fail-on", "warning"], 1),
    ],
)
def test_gates(tmp_path, flags, options, status):
    user = library(tmp_path / "libuser.so", calls=["gone"])
    assert elfcheck("--dlopen", f"{user}{flags}", *options).returncode == status


def test_dlopen_flags_and_callers(tmp_path):
    base = library(tmp_path / "private/libbase.so", ["work"])
    user = library(tmp_path / "libuser.so", calls=["work"])
    caller = library(tmp_path / "libcaller.so", runpath="$ORIGIN/private")
    [error] = report(*as_options(base, user)).of("error")
    assert error["loader_message"] == run(dlopen_command(base, user)).stderr
    assert report(*as_options(f"{base},global", user)).problems == []
    assert report(*as_options(caller, "libbase.so")).problems == [("error", "library-not-found")]
    assert report(*as_options(caller, "libbase.so,from=libcaller.so")).problems == []


def test_the_callers_library_path_is_the_default_and_empty_unsets_it(tmp_path):
    private = library(tmp_path / "private/libbase.so")
    tool = program(tmp_path / "bin/tool", needs=[private])
    env = {"LD_LIBRARY_PATH": str(private.parent)}
    assert elfcheck(tool, env=env).returncode == 0
    assert elfcheck("--library-path=", tool, env=env).returncode == 1
    assert elfcheck("--library-path", "", tool, env=env).returncode == 1


def test_ldd_goes_on_past_a_script_and_fails_on_a_missing_library(tmp_path):
    def listing(text):
        return [line for line in re.sub(r" \(0x[0-9a-f]+\)", "", text).splitlines() if "vdso" not in line]

    tool = program(tmp_path / "bin/tool", needs=[library(tmp_path / "libgone.so")])
    files = [write(tmp_path / "script", "#!/bin/sh\n"), "/bin/ls", tool]
    done = elfcheck("ldd", "-r", *files)
    real = run(["sh", "-c", 'ldd -r "$@" 2>&1', "-", *files])
    assert (done.returncode, listing(done.stdout)) == (1, listing(real.stdout))
    assert elfcheck("ldd", "/bin/ls").returncode == 0


def test_inspect_shows_what_lies_beyond_the_loaders_view(tmp_path):
    path = library(
        tmp_path / "libp.so.1",
        ["_ZN2ns4workEi"],
        source="__attribute__((used)) static int secret;",
        runpath="/opt",
    )
    tables = {table["title"]: table["rows"] for table in report("inspect", path)["tables"]}
    assert ["RUNPATH", "/opt"] in tables["File"]
    assert "GCC" in tables["Comments"][0][0]
    assert ".text" in [row[0] for row in tables["Sections"]]
    assert ["_ZN2ns4workEi", "ns::work(int)"] in [row[-2:] for row in tables["Dynamic symbols"]]
    assert "secret" in [row[-2] for row in tables["Static symbols"]]


def test_the_report_depends_on_neither_threads_nor_reader(tmp_path, venv):
    torch_with_cudnn(venv)
    arguments = [venv.prefix, "--library-path", cudnn_8(tmp_path / "cuda", "8.9.7", "newer")]
    first = report(*arguments, "-j", "1")
    assert first.of("error")
    assert report(*arguments, "-j", "8") == first
    assert report(*arguments, "--parser", "lief") == first


def test_lief_gets_no_section_headers_whose_sizes_are_unchecked(tmp_path):
    contents = bytearray(library(tmp_path / "libx.so").read_bytes())
    contents[58:60] = bytes(2)  # e_shentsize
    found = report("inspect", write(tmp_path / "libx.so", bytes(contents)))
    assert "their size is not" in found["remarks"][0]


def test_a_check_runs_nothing_writes_nothing_and_opens_no_socket(tmp_path, venv):
    torch_with_cudnn(venv)
    folder = cudnn_8(tmp_path / "cuda", "8.9.7", "newer")
    log = tmp_path / "calls"
    # In a sanitized build, the leak checker would start a process of its own.
    strace = ["strace", "-fy", "-E", "ASAN_OPTIONS=detect_leaks=0", "-o", log]
    done = run([*strace, ELFCHECK, venv.prefix, "--all", "--library-path", folder])
    assert "(verified)" in done.stdout

    calls = [match.groups() for match in re.finditer(r"^\d+ +(\w+)\((.*)$", log.read_text(), re.MULTILINE)]
    touching = [(name, rest) for name, rest in calls if str(tmp_path) in rest and name != "execve"]
    assert any("libcudnn_cnn_train" in rest for _, rest in touching)
    assert [name for name, _ in calls if name.startswith(("exec", "fork", "vfork", "sock", "connect"))] == [
        "execve"
    ]
    assert [rest for name, rest in calls if name.startswith("clone") and "CLONE_THREAD" not in rest] == []
    reading = {
        "openat",
        "newfstatat",
        "statx",
        "fstat",
        "readlink",
        "pread64",
        "getdents64",
        "close",
        "fcntl",
    }
    for name, rest in touching:
        is_report = name == "write" and rest.startswith("1<")
        is_read_only_map = name == "mmap" and not re.search("PROT_EXEC|PROT_WRITE.*MAP_SHARED", rest)
        assert name in reading or is_report or is_read_only_map, (name, rest)
        assert not re.search("O_WRONLY|O_RDWR|O_CREAT|O_TRUNC", rest), rest


def finding_codes():
    table = (SOURCE / "include/elfcheck/finding_codes.hpp").read_text().replace("\\\n", "")
    codes = set(re.findall(r'\bX\(\s*\w+,\s*"([a-z-]+)"', table))
    assert "library-not-found" in codes
    return codes


def test_every_finding_code_is_documented():
    documented = re.findall(r"^\| `([a-z-]+)` \|", (SOURCE / "docs/findings.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(finding_codes())


def test_every_gap_is_documented():
    documented = re.findall(
        r"^\| `([a-z]+(?:-[a-z]+)*)` \|", (SOURCE / "docs/gaps.md").read_text(), re.MULTILINE
    )
    reasons = re.findall(r'X\(\w+, "([a-z-]+)"', (SOURCE / "lib/base/support/gap.hpp").read_text())
    assert sorted(documented) == sorted([*reasons, "passes", "incomplete", "fails"])


def test_every_finding_code_has_a_test():
    files = [*SOURCE.glob("tests/cli/test_*.py"), *SOURCE.glob("tests/images/test_*.py")]
    tests = "".join(path.read_text() for path in files)
    assert {code for code in finding_codes() if f'"{code}"' not in tests} == set()


def test_the_sample_shows_the_clash(tmp_path):
    assert run([SOURCE / "testdata/cudnn-clash/build", tmp_path]).returncode == 0
    found = report(tmp_path / "site-packages", "--library-path", os.fspath(tmp_path / "cuda-12.1/lib64"))
    assert found.problems == [("error", "undefined-symbol")]
