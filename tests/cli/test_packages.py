"""Naming the package at fault, and the command that mends it."""

import json
import os
import shutil
import tarfile

import pytest
from cli import elfcheck, report
from oracle import paste_for_root, prove_fixes, run, run_in_root
from standins import extension, library, program, torch_with_cudnn, write


def commands(finding):
    return [fix["command"] for fix in finding["fixes"]]


@pytest.fixture
def mismatched(venv):
    """`app` was built with a newer `engine`, and its reference names no library."""
    core = library(venv.site / "engine/libengine.so", ["engine_start"])
    other = library(venv.site / "engine/libother.so", ["unrelated"])
    venv.record("engine", "1.9+cpu", "engine")
    venv.package("app", calls=["engine_restart"], needs=[other, core], rpath="$ORIGIN/../engine")
    return venv


@pytest.mark.parametrize("requirement", ["engine (>=2,<3)", "engine>=2,<3; os_name == 'posix'", "kit[fast]"])
def test_an_unmet_requirement_is_the_cause(mismatched, requirement):
    mismatched.record("app", "1.0", "app", [requirement, "unused==5"])
    mismatched.record("kit", "1.0", "kit", ["engine>=2,<3; extra == 'fast'", "engine<1; extra == 'old'"])
    error, others = report(mismatched.prefix)["findings"]
    assert others["evidence"] == ["app 1.0 requires unused==5, and none is installed."]
    assert error["provider"].endswith("libengine.so")
    assert error["evidence"][0].endswith("1.0 requires engine>=2,<3, and 1.9+cpu is installed.")
    assert commands(error) == [f"uv pip install 'engine>=2,<3' --python {mismatched.python}"]
    assert not error["fixes"][0]["verified"]


def test_a_packages_own_pin_comes_before_the_range_of_one_that_it_requires(mismatched):
    mismatched.record("app", "1.0", "app", ["kit[fast]", "engine==2.4"])
    mismatched.record("kit", "1.0", "kit", ["engine>=2"])
    [error] = report(mismatched.prefix)["findings"]
    assert commands(error) == [f"uv pip install 'engine==2.4' --python {mismatched.python}"]


def test_dependencies_that_overwrite_each_other_go_before_the_release_changes(mismatched):
    library(mismatched.site / "shared/libshared.so.1")
    for name in ("shared-old", "shared-new"):
        mismatched.record(name, "1.0", "shared")
    record = next(mismatched.site.glob("shared*new*/RECORD"))
    record.write_text(record.read_text().replace("sha256=", "sha256=other"))
    mismatched.record("engine", "1.9+cpu", "engine", ["shared-old"])
    mismatched.record("app", "1.0", "app", ["engine==2.4"])
    [error] = report(mismatched.prefix).of("error")
    python = f"--python {mismatched.python}"
    assert commands(error) == [
        f"uv pip uninstall shared-old shared-new {python} && uv pip install 'engine==2.4' {python}"
    ]


def test_a_requirement_for_another_system_is_no_evidence(mismatched):
    mismatched.record("app", "1.0", "app", ["engine>=2; os_name == 'nt'"])
    [error] = report(mismatched.prefix)["findings"]
    assert error["evidence"][:-1] == [
        "libengine.so is most likely the library at fault: it defines like names, such as engine_start."
    ]
    [lookup] = report("why", "engine_restart", mismatched.prefix)["lookups"]
    assert [each["reason"] + "." for each in lookup["candidates"]] == error["evidence"][:-1]


def test_an_unmet_requirement_that_breaks_no_load_is_a_note(venv):
    venv.package("app")
    venv.record("app", "1.0", "app", ["absent>=1"])
    [note] = report(venv.prefix)["findings"]
    assert (note["code"], note["severity"]) == ("unmet-requirements", "note")


def test_a_name_from_metadata_never_becomes_an_option(venv):
    module = venv.package("app")
    write(venv.record("app", "1.0", "app") / "METADATA", "Name: --index-url=x\nVersion: 1\n")
    module.unlink()
    assert commands(report(venv.prefix).of("error")[0]) == [""]


def test_one_command_restores_all_gutted_packages(venv):
    for name in ("first", "second"):
        library(venv.site / name / f"lib{name}.so.1")
        write(venv.site / name / "__init__.py", "")
        venv.record(name, "2.0", name)
        shutil.rmtree(venv.site / name)
    [warning] = report(venv.prefix)["findings"]
    assert (warning["code"], warning["severity"]) == ("files-missing", "warning")
    assert commands(warning) == [
        f"uv pip install --force-reinstall --no-deps 'first==2.0' 'second==2.0' --python {venv.python}"
    ]


def test_a_conflict_says_which_to_keep(venv):
    for name, size in (("runtime-gpu", 9000), ("runtime", 1)):
        venv.package("runtime", f"from . import _native  # {name}", flags=[f"-Wl,--defsym=s{'x' * size}=1"])
        venv.record(name, "1.0", "runtime")
    conflict = report(venv.prefix).only("path-conflict")
    assert conflict["evidence"] == [
        "By its size, the file that is there now is that of runtime.",
        "Keep runtime-gpu: it can also use the GPU.",
    ]
    remove, install = commands(conflict)[0].split(" && ")
    assert remove.startswith("uv pip uninstall runtime ")
    assert "--force-reinstall --no-deps 'runtime-gpu==1.0'" in install


def test_a_conda_package_that_was_removed_by_force(tmp_path, venv):
    module = venv.package("shapes", needs=[library(tmp_path / "libgeos_c.so.1")])
    record = {
        "channel": "https://example.invalid/conda-forge/linux-64",
        "depends": ["__glibc >=2.17", "geos >=3.14,<3.15.0a0"],
        "files": [str(module.relative_to(venv.prefix))],
    }
    write(venv.prefix / "conda-meta/shapes-2.1-py_0.json", json.dumps(record))
    write(venv.prefix / "conda-meta/history", "# cmd: /opt/bin/mamba remove --force geos\n")
    [error] = report(venv.prefix)["findings"]
    channel = "https://example.invalid/conda-forge"
    assert commands(error) == [f"mamba install -y -p {venv.prefix} -c {channel} 'geos >=3.14,<3.15.0a0'"]


@pytest.mark.parametrize(
    ("soname", "wheel", "folder"),
    [
        ("libcufft.so.10", "nvidia-cufft-cu11==10.*", "cufft"),
        ("libnvjpeg.so.11", "nvidia-nvjpeg-cu11==11.*", "nvjpeg"),
    ],
)
def test_the_wheel_of_an_nvidia_library(tmp_path, venv, soname, wheel, folder):
    venv.package("gpu", needs=[library(tmp_path / soname)])
    [error] = report(venv.prefix)["findings"]
    assert commands(error)[0].endswith(
        f"install '{wheel}' && export LD_LIBRARY_PATH={venv.site}/nvidia/{folder}/lib"
    )


@pytest.mark.parametrize(
    ("release", "command"),
    [
        ('ID=debian\nVERSION_ID="12"', "apt-get install -y --no-remove libgl1 libglib2.0-0"),
        (
            'ID=ubuntu\r\nID_LIKE=debian\r\nVERSION_ID="24.04"',
            "apt-get install -y --no-remove libgl1 libglib2.0-0t64",
        ),
        (
            "ID=rocky\nID_LIKE='rhel centos fedora'\nVERSION_ID=9",
            "dnf install -y 'libGL.so.1()(64bit)' 'libglib-2.0.so.0()(64bit)'",
        ),
        ("ID=alpine", "apk add so:libGL.so.1 so:libglib-2.0.so.0"),
    ],
)
def test_all_missing_system_libraries_give_one_line(tmp_path, root, release, command):
    write(root / "etc/os-release", release)
    program(root / "app", needs=[library(tmp_path / name) for name in ("libGL.so.1", "libglib-2.0.so.0")])
    errors = report("--root", root, "/app").of("error")
    assert len(errors) == 2
    assert all(commands(error)[0].endswith(f"chroot {root} {command}") for error in errors)


def test_the_line_has_what_source_would_miss_next(venv):
    write(
        venv.site / "talk.py",
        "import ctypes\nctypes.CDLL('libspandsp.so.2')\nctypes.CDLL('libmpdclient.so.2')\n",
    )
    [error] = report(venv.prefix)["findings"]
    assert commands(error) == ["apt-get update && apt-get install -y --no-remove libspandsp2 libmpdclient2"]


def test_a_cuda_library_from_outside_is_a_note(tmp_path, venv):
    wheel = torch_with_cudnn(venv)
    assert report(venv.prefix)["findings"] == []
    outside = shutil.move(wheel, tmp_path / "cuda")
    shutil.rmtree(next(venv.site.glob("nvidia_cudnn*")))
    found = report(venv.prefix, env={"LD_LIBRARY_PATH": str(outside)})
    assert found.problems == []
    assert found.only("outside-library")["severity"] == "note"


def test_a_glibc_program_in_a_musl_root(tmp_path):
    program(tmp_path / "root/app")
    library(tmp_path / "root/lib/ld-musl-x86_64.so.1", flags=["-nostdlib"])
    [error] = report("--root", tmp_path / "root", "/app")["findings"]
    assert error["evidence"] == ["app is built for glibc, and this system has musl."]
    assert error["fixes"][0]["description"] == "Use a build of app for musl, or a system with glibc."


def test_a_musl_module_under_glibc(tmp_path, venv):
    extension(venv.site, "alpine", needs=[library(tmp_path / "libc.musl-x86_64.so.1")], flags=["-nostdlib"])
    [error] = report(venv.prefix)["findings"]
    assert error["evidence"][-1].endswith("is built for musl, and this system has glibc.")


def test_a_soname_that_the_system_has_moved_past(tmp_path):
    library(tmp_path / "system/libtext.so.72")
    user = library(
        tmp_path / "user.so", needs=[library(tmp_path / "old/libtext.so.70")], rpath=str(tmp_path / "system")
    )
    [error] = report(user)["findings"]
    assert error["fixes"][0]["description"].startswith(
        "The system has moved on to libtext.so.72. Rebuild user.so"
    )


def test_a_privileged_program_loses_its_origin(tmp_path):
    app = program(tmp_path / "bin/app", needs=[library(tmp_path / "lib/libown.so")], rpath="$ORIGIN/../lib")
    assert report(app)["findings"] == []
    app.chmod(0o4755)
    [warning] = report(app)["findings"]
    assert (warning["severity"], warning["scenario"]) == ("warning", f"{app}, started by another user")
    assert "has the set-user-ID bit" in warning["evidence"][-1]
    assert "Install" not in elfcheck(app, "--secure").stdout


def test_a_file_capability_counts_in_an_archive(tmp_path, root):
    program(root / "bin/app", needs=[library(root / "own/libown.so")], rpath="$ORIGIN/../own")

    def grant(entry):
        if entry.name.endswith("/app"):
            entry.pax_headers["SCHILY.xattr.security.capability"] = "\x01\0\0\x02\0\x04" + "\0" * 14
        return entry

    with tarfile.open(tmp_path / "root.tar", "w") as archive:
        archive.add(root, ".", filter=grant)
    [warning] = report(tmp_path / "root.tar", "/bin/app")["findings"]
    assert "has a file capability" in warning["evidence"][-1]


@pytest.mark.parametrize("others", ["", "# for speed\n/libfine.so\n"])
def test_a_dead_line_in_the_preload_file(root, others):
    program(root / "app")
    library(root / "libfine.so")
    preloads = write(root / "etc/ld.so.preload", f"{others}/gone/libfast.so\n")
    [fix] = report("--root", root, "/app").only("preload-ignored")["fixes"]
    assert fix["verified"]
    if others:
        assert fix["command"].endswith(f" {preloads}")
        assert run(["sh", "-c", fix["command"]]).returncode == 0
        assert preloads.read_text() == others + "\n"
    else:
        paste_for_root(fix["command"], root)
    assert run_in_root(root, "/app").stderr == ""


def test_a_stale_cache_is_named(root):
    write(root / "etc/ld.so.conf.d/own.conf", "/opt/own\n")
    program(root / "app", needs=[library(root / "opt/own/libown.so.1")])
    [error] = report("--root", root, "/app")["findings"]
    assert "own.conf lists /opt/own, but ldconfig has not been run" in error["evidence"][0]


def test_two_files_with_one_soname(tmp_path):
    real = library(tmp_path / "lib/libplug.so.0.0.0", soname="libplug.so.0", source="int state;")
    copy = shutil.copy(real, tmp_path / "lib/libplug.so.0")
    source = """#include <dlfcn.h>
        int main(int n, char** v) { return dlopen(v[1], RTLD_NOW) != dlopen("libplug.so.0", RTLD_NOW); }"""
    app = library(tmp_path / "app", source=source, needs=[copy], rpath=os.fspath(real.parent), flags=["-pie"])
    prove_fixes(report(app, "--dlopen", real).only("duplicate-soname"), [app, real], changed=real.parent)


def test_a_library_that_is_checked_alone_is_no_duplicate(tmp_path):
    copies = [library(tmp_path / name / "libplug.so.0") for name in ("own", "other")]
    env = {"LD_LIBRARY_PATH": str(copies[1].parent), "LD_PRELOAD": "libplug.so.0"}
    assert report(copies[0], env=env).problems == []
