"""A check covers what people use the target for, and raises no alarm for what nothing uses."""

import shutil

import pytest
from cli import elfcheck, report
from oracle import dlopen_command, run, run_in_root
from standins import OPENER, Venv, copy_with_libraries, greedy_library, library, program, small_image, write


@pytest.mark.parametrize("folder", ["bin", "libexec/tools"])
@pytest.mark.parametrize("has_python", [False, True])
def test_the_programs_of_a_prefix(tmp_path, folder, has_python):
    prefix = Venv(tmp_path / "prefix").prefix if has_python else tmp_path / "prefix"
    library(prefix / "lib/libkept.so.1")
    player = program(prefix / folder / "player", needs=[library(tmp_path / "libgone.so.1")])
    [error] = report(prefix)["findings"]
    assert (error["severity"], error["loader_message"]) == ("error", run([player]).stderr.strip())


@pytest.mark.parametrize(
    ("runpath", "problems"), [(None, [("warning", "library-not-found")]), ("$ORIGIN/../lib", [])]
)
def test_an_application_as_its_user_starts_it(tmp_path, runpath, problems):
    own = library(tmp_path / "app/lib/libown.so.1")
    tool = program(tmp_path / "app/bin/tool", needs=[own], runpath=runpath)
    assert (run([tool]).returncode == 0) == (problems == [])
    assert report(tmp_path / "app").problems == problems
    assert report(tmp_path / "app", "--library-path", own.parent).problems == []


@pytest.mark.parametrize("launcher", ["#!{}\n", "#!/bin/sh\n'''exec' \"{}\" \"$0\" \"$@\"\n' '''\n"])
def test_the_scripts_of_a_moved_venv(tmp_path, venv, launcher):
    for name in ("first", "second"):
        write(venv.prefix / "bin" / name, launcher.format(venv.python)).chmod(0o755)
    write(venv.prefix / "bin/optional", "#!/opt/no/perl\n").chmod(0o755)
    assert run([venv.prefix / "bin/first"]).returncode == 0
    assert report(venv.prefix).problems == []

    moved = venv.prefix.rename(tmp_path / "moved")
    assert run(["sh", "-c", moved / "bin/first"]).returncode != 0
    found = report(moved)
    assert found.problems == [("warning", "interpreter-not-found")]
    assert found["findings"][0]["library"] == str(venv.python)
    assert report(moved / "bin/first").problems == [("error", "interpreter-not-found")]
    assert elfcheck("snapshot", moved, "-o", tmp_path / "taken").returncode == 0
    assert report(tmp_path / "taken") == found


def test_a_stub_in_the_loaders_place(tmp_path, root):
    program(root / "tool")
    source = write(tmp_path / "stub.c", 'void _start(void) { __asm__("syscall" :: "a"(60), "D"(127)); }')
    stub = root / "lib64/ld-linux-x86-64.so.2"
    assert run(["cc", "-static", "-nostdlib", source, "-o", stub]).returncode == 0
    assert run_in_root(root, "/tool").returncode == 127
    [error] = report("--root", root, "/tool").of("error")
    assert (error["code"], error["library"]) == ("interpreter-not-found", "/lib64/ld-linux-x86-64.so.2")
    assert "nix-ld" in error["fixes"][0]["description"]
    log = b"Could not start dynamically linked executable: /tool\nNixOS cannot run such executables"
    [explained] = report("explain", "-", "--root", root, "/tool", stdin=log)["findings"]
    assert explained["message"] == error["message"]


def test_a_running_process_is_refused():
    done = elfcheck("/proc/self")
    assert (done.returncode, "running processes" in done.stderr) == (2, True)


def test_a_plain_library_with_a_modules_name(tmp_path, venv):
    library(venv.site / "hook_cu12.abi3.so", needs=[library(tmp_path / "libcudart.so.12")])
    assert report(venv.prefix).problems == []


def test_a_variable_whose_name_starts_with_an_underscore(tmp_path, venv):
    venv.package("user", 'import ctypes, os\nif os.environ.get("_user"):\n    ctypes.CDLL("libgone.so.1")\n')
    env = {"_user": "1"}
    assert run(venv.command("import user"), env).returncode != 0
    live = report(venv.prefix, env=env)
    assert live.problems == [("error", "library-not-found")]
    assert elfcheck("snapshot", venv.prefix, "-o", tmp_path / "taken", env=env).returncode == 0
    assert report(tmp_path / "taken") == live


def test_a_known_fault_that_stops_a_scenario_which_loaded_is_new(tmp_path):
    broken = library(tmp_path / "lib/libvideo.so.1", needs=[library(tmp_path / "gone/libgone.so.1")])
    unused = program(tmp_path / "bin/unused", needs=[broken], runpath="$ORIGIN/../lib")
    app = program(tmp_path / "bin/app")
    assert elfcheck("snapshot", app.parent, "-o", tmp_path / "before").returncode == 0
    assert elfcheck(app.parent, "--format", "json", "-o", tmp_path / "known.json").returncode == 1
    comparisons = [
        ["diff", tmp_path / "before", app.parent],
        [app.parent, "--baseline", tmp_path / "known.json"],
    ]
    assert [elfcheck(*each).returncode for each in comparisons] == [0, 0]

    shutil.copy(unused, app)
    for each in comparisons:
        assert [finding["status"] for finding in report(*each)["findings"]] == ["new"]


def opener(path, defines=()):
    source = OPENER % ("load", "RTLD_NOW") + "int main(int count, char** names) { return load(names[1]); }"
    return library(path, defines, source=source, flags=["-pie", "-rdynamic"])


def outcomes(found):
    return sorted((finding["severity"], finding["code"]) for finding in found["findings"])


def test_a_launcher_beside_a_program_sets_its_path(tmp_path):
    tool = program(tmp_path / "app/bin/tool.bin", needs=[library(tmp_path / "app/lib/libown.so.1")])
    launcher = write(tmp_path / "app/bin/other", "#!/bin/sh\nLD_LIBRARY_PATH=/opt exec other.bin\n")
    launcher.chmod(0o755)
    assert outcomes(report(tmp_path / "app")) == [("warning", "library-not-found")]
    write(launcher, f"#!/bin/sh\nLD_LIBRARY_PATH={tmp_path}/app/lib exec {tool}\n")
    assert run([launcher]).returncode == 0
    assert outcomes(report(tmp_path / "app")) == [("note", "library-not-found")]


def test_the_libraries_beside_programs_are_not_what_a_folder_is_for(tmp_path):
    greedy = greedy_library(tmp_path / "app/lib/libdriver.so", 65536)
    library(tmp_path / "app/lib/libextra.so.1", needs=[library(tmp_path / "libgone.so.1")])
    assert outcomes(report(tmp_path / "app")) == [("error", "library-not-found"), ("warning", "static-tls")]

    tool = program(tmp_path / "app/bin/tool", needs=[greedy], runpath="$ORIGIN/../lib")
    assert run([tool]).returncode == 0
    assert outcomes(report(tmp_path / "app")) == [("note", "library-not-found"), ("note", "static-tls")]
    assert report(tmp_path / "app", "--all").problems == [("warning", "library-not-found")]


def test_all_lowers_what_a_host_might_supply_and_hides_nothing(tmp_path):
    program(tmp_path / "app/bin/app")
    plug_in = library(tmp_path / "app/share/plugins/deep/one.so", calls=["host_function"])
    assert report(plug_in.parent).problems == [("error", "undefined-symbol")]
    [finding] = report(tmp_path / "app", "--all")["findings"]
    assert (finding["severity"], finding["symbol"]) == ("warning", "host_function")
    assert "may supply" in finding["evidence"][-1]

    host = opener(tmp_path / "app/far/from/it/host", ["host_function"])
    assert run([host, plug_in]).returncode == 0
    assert report(tmp_path / "app", "--all")["findings"] == []


def test_all_reports_a_plug_in_that_cannot_be_opened_for_its_storage(tmp_path):
    program(tmp_path / "app/bin/app")
    plug_in = greedy_library(tmp_path / "app/share/plugins/deep/one.so", 65536)
    [finding] = report(tmp_path / "app", "--all").of("warning")
    assert finding["loader_message"] == run(dlopen_command(str(plug_in))).stderr


def test_two_imports_that_together_exhaust_static_tls(venv):
    for name, size in {"first": 1000, "second": 1000, "small": 16}.items():
        greedy = greedy_library(venv.site / name / f"lib{name}.so.1", size)
        # With one soname for all, the pairs would be tried for that reason.
        venv.package(name, needs=[greedy], runpath="$ORIGIN", soname=f"{name}.so")
        assert run(venv.command(f"import {name}")).returncode == 0
    found = report(venv.prefix)
    assert sorted(finding["scenario"] for finding in found["findings"]) == [
        "import first, second",
        "import second, first",
    ]
    for finding in found["findings"]:
        assert (finding["code"], finding["underlying_code"]) == ("import-order", "static-tls")
        assert finding["loader_message"] in run(venv.command(finding["scenario"])).stderr


@pytest.mark.parametrize(
    "files", [["gone/__init__.py"], ["gone.py"], ["space/gone/__init__.py"], ["gone/core.py"]]
)
def test_a_package_whose_files_are_all_gone(venv, files):
    for name in files:
        write(venv.site / name, "")
    top = files[0].partition("/")[0]
    metadata = venv.record("gone", "1.0", "nothing")
    write(metadata / "RECORD", "".join(f"{name},,0\n" for name in files))
    assert report(venv.prefix).problems == []
    run(["rm", "-r", venv.site / top])
    assert report(venv.prefix).problems == [("warning", "files-missing")]


def test_the_addons_of_an_image_that_runs_node(tmp_path):
    root = tmp_path / "root"
    copy_with_libraries(root, "/bin/sh")
    opener(root / "bin/node", ["napi_create_int32"])
    write(root / "app/server.js", "")
    modules = root / "app/node_modules"
    library(modules / "good/build/Release/good.node", calls=["napi_create_int32"])
    library(
        modules / "good/prebuilds/linux-x64/musl.node",
        needs=[library(tmp_path / "libc.musl-x86_64.so.1")],
        flags=["-nostdlib"],
    )
    write(modules / "good/prebuilds/darwin-arm64/good.node", "not ELF")
    assert report(small_image(root, ["node", "server.js"], "/app"))["findings"] == []

    library(modules / "@scope/db/db.node", needs=[library(tmp_path / "libgone.so.1")]).chmod(0o644)
    image = small_image(root, ["node", "server.js"], "/app")
    found = report(image)
    [finding] = found["findings"]
    assert (finding["severity"], finding["chain"][0]) == ("warning", "/bin/node")
    assert finding["loader_message"] in run_in_root(root, "/bin/node", finding["object"]).stderr
    assert elfcheck("snapshot", image, "-o", tmp_path / "taken").returncode == 0
    assert report(tmp_path / "taken")["findings"][0]["message"] == finding["message"]
