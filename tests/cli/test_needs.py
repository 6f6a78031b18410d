"""What has to be shipped. A copied root is judged by running the program in it."""

import os
import shutil
import subprocess
import zipfile

import pytest
from cli import ELFCHECK, elfcheck, report
from oracle import run, run_in_root
from standins import Venv, copy_with_libraries, library, program, small_image, write

OPENS = """#include <dlfcn.h>
int main(void) { return !dlopen("libcodec.so.1", RTLD_NOW); }"""


def files(found):
    return {os.path.basename(each["path"]): each for each in found["files"]}


@pytest.fixture
def app(tmp_path):
    """It links one library, and opens another that needs a third."""
    folder = tmp_path / "app"
    linked = library(folder / "lib/liblinked.so.1.2", soname="liblinked.so.1")
    (folder / "lib/liblinked.so.1").symlink_to(linked.name)
    helper = library(folder / "lib/libhelper.so.1", ["help"])
    library(folder / "lib/libcodec.so.1", calls=["help"], needs=[helper], runpath="$ORIGIN")
    library(folder / "lib/libidle.so.1")
    return library(
        folder / "bin/tool", needs=[linked], source=OPENS, runpath="$ORIGIN/../lib", flags=["-pie"]
    )


def test_the_certain_are_apart_from_the_possible(app):
    found = files(report("needs", app))
    assert found["liblinked.so.1"]["link"] == "liblinked.so.1.2"
    assert {
        name: each["certain"] for name, each in found.items() if name.startswith("lib") and ".so.1" in name
    } == {
        "liblinked.so.1": True,
        "liblinked.so.1.2": True,
        "libcodec.so.1": False,
        "libhelper.so.1": False,
    }
    assert found["libhelper.so.1"]["reason"] == "libcodec.so.1 needs it"
    assert found["tool"]["size"] == app.stat().st_size


def test_the_tree_has_what_an_opened_library_needs(app):
    [scenario] = report("tree", app)["scenarios"]
    assert [each["name"] for each in scenario["possible"]] == ["libcodec.so.1", "libhelper.so.1"]


def test_the_copy_runs_without_proc_or_variables(tmp_path, app):
    assert report("needs", app, "--copy-to", tmp_path / "root")["files"]
    done = run_in_root(tmp_path / "root", app)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_copy_out_of_an_image_with_its_script(tmp_path, app, is_compressed):
    root = tmp_path / "image"
    copy_with_libraries(root, "/bin/sh", "/bin/ls", "/bin/cat")
    shutil.copytree(app.parents[1], root / "app", symlinks=True)
    write(root / "vars", "export LD_LIBRARY_PATH=/app/lib\n")
    write(root / "start", "#!/bin/sh\nset -e\n. /vars\nls /app\nexec /app/bin/tool\n").chmod(0o755)
    image = small_image(root, ["/start"])
    if is_compressed:
        subprocess.run(["gzip", "-1", image], check=True)
        image = image.with_suffix(".tar.gz")
    report("needs", image, "--copy-to", tmp_path / "copy")
    done = run_in_root(tmp_path / "copy", "/start")
    assert done.returncode == 0, done.stderr
    assert set(files(report("needs", image, "--unused"))) == {"cat", "libidle.so.1"}


def test_a_python_script_takes_its_packages_and_their_requirements(tmp_path):
    venv = Venv(tmp_path / "env")
    inner = library(tmp_path / "system/libinner.so.1")
    for name, source, requires in (
        ("used", "from . import _native", ["late"]),
        ("late", "", []),
        ("idle", "", []),
        ("lazy", "", []),
    ):
        venv.package(name, source, needs=[inner] * (name == "late"), runpath=str(inner.parent))
        venv.record(name, "1", name, requires)
    script = write(tmp_path / "main.py", "import used\ndef later():\n    import lazy\n")
    found = report("needs", venv.prefix, script, "--copy-to", tmp_path / "root")
    certain = {each["path"]: each["certain"] for each in found["files"]}
    assert [
        certain.get(str(venv.site / name / "__init__.py")) for name in ("used", "late", "lazy", "idle")
    ] == [True, False, False, None]
    done = run_in_root(tmp_path / "root", venv.python, "-c", "import used, lazy, late._native, json, ssl")
    assert done.returncode == 0, done.stderr


def test_the_least_releases_name_what_demands_them(tmp_path):
    source = (
        "#include <unistd.h>\nint close_range(unsigned, unsigned, int); int "
        "main(void) { return close_range(9, 9, 0); }"
    )
    tool = library(tmp_path / "tool", source=source, flags=["-pie", "-Wl,-z,x86-64-v2"])
    found = report("needs", tool)
    assert found["least"] == {"glibc": "2.34", "cpu": "x86-64-v2"}
    assert found["demands"][0]["distributions"] == ["Debian 12", "Ubuntu 22.04", "RHEL 9"]
    assert found["demands"][0]["symbol"].endswith("@GLIBC_2.34")


def test_a_folder_is_told_what_comes_from_outside_and_where_it_searches(tmp_path):
    needed = library(tmp_path / "build/libbuilt.so.1")
    program(tmp_path / "dist/bin/tool", needs=[needed], runpath=f"{needed.parent}:.")
    found = report("needs", tmp_path / "dist")
    assert (files(found)["libbuilt.so.1"]["outside"], "outside" in files(found)["tool"]) == (True, False)
    assert [(each["entry"], each["relative"]) for each in found["stray_paths"]] == [
        (str(needed.parent), False),
        (".", True),
    ]


def test_the_driver_is_left_out(tmp_path):
    tool = program(tmp_path / "tool", needs=[library(tmp_path / "libcuda.so.1")], runpath="$ORIGIN")
    assert "libcuda.so.1" not in files(report("needs", tool))


def test_it_writes_only_beneath_a_new_or_empty_folder(tmp_path, app):
    kept = write(tmp_path / "full/kept", "")
    for folder, cause in (
        (kept.parent, "not a new or empty"),
        (kept, "not a new or empty"),
        (app.parents[1] / "in", "inside the target"),
    ):
        done = elfcheck("needs", app.parents[1], "--copy-to", folder)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert list(kept.parent.iterdir()) == [kept]


def test_a_link_of_the_target_leads_no_write_out_of_the_copy(tmp_path, root):
    outside = tmp_path / "outside"
    outside.mkdir()
    tool = program(root / outside.relative_to("/") / "tool")
    (root / "app").symlink_to(outside)
    report("needs", root, "/app/tool", "--copy-to", tmp_path / "copy")
    assert (list(outside.iterdir()), (tmp_path / "copy" / tool.relative_to(root)).is_file()) == ([], True)


def test_a_failed_copy_leaves_nothing(tmp_path, app):
    command = f"ulimit -f 100; exec {ELFCHECK} needs {app} --copy-to {tmp_path}/root"
    done = run(["sh", "-c", command])
    assert (done.returncode, (tmp_path / "root").exists()) == (2, False), done.stderr


def test_a_folder_of_the_host_is_checked_in_a_root(root, app):
    added = ["--root", root, "--add", f"{app.parents[1]}:/app"]
    assert report(*added).problems == []
    [error] = report("--root", root, "--add", f"{app}:/opt/", "/opt/tool").of("error")
    assert error["library"] == "liblinked.so.1"


def test_an_app_image_is_a_target(tmp_path, app):
    shutil.copytree(app.parents[1], tmp_path / "AppDir/usr", symlinks=True)
    (tmp_path / "AppDir/usr/lib/libhelper.so.1").unlink()
    write(tmp_path / "AppDir/AppRun", "#!/bin/sh\n")
    subprocess.run(
        ["mksquashfs", tmp_path / "AppDir", tmp_path / "files", "-quiet", "-no-progress"], check=True
    )
    runtime = bytearray(program(tmp_path / "runtime").read_bytes())
    runtime[8:11] = b"AI\2"
    image = write(tmp_path / "a.AppImage", bytes(runtime) + (tmp_path / "files").read_bytes())
    assert "libhelper.so.1" in [each.get("library") for each in report(image)["findings"]]


def test_of_a_jars_libraries_those_for_this_system_are_checked(tmp_path):
    gone = library(tmp_path / "libgone.so.1")
    with zipfile.ZipFile(tmp_path / "a.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "")
        jar.write(library(tmp_path / "libjni.so", needs=[gone]), "org/native/Linux/x86_64/libjni.so")
        other = library(tmp_path / "libjni.so", needs=[library(tmp_path / "libc.so.7")], flags=["-nostdlib"])
        jar.write(other, "org/native/FreeBSD/x86_64/libjni.so")
    assert [each["library"] for each in report(tmp_path / "a.jar").of("error")] == ["libgone.so.1"]


@pytest.mark.parametrize("command", ["check", "needs", "ldd", "snapshot"])
def test_each_command_has_its_own_help(command):
    text = elfcheck(command, "--help").stdout
    assert f"Example:\n  elfcheck {command} " in text
    assert ("--copy-to" in text) == (command == "needs")


def test_a_name_that_an_earlier_load_answers_goes_along(tmp_path):
    part = library(tmp_path / "libpart.so.9.1", soname="libpart.so.9")
    (tmp_path / "libpart.so.9").symlink_to(part.name)
    user = library(tmp_path / "libuser.so.1", needs=[part], runpath="$ORIGIN")
    assert "libpart.so.9" in files(report("needs", "--dlopen", part, "--dlopen", user))
