"""A printed command has to work where it will be pasted, and to break nothing that is installed."""

import json
import shutil

import pytest
from cli import report
from oracle import prove_fixes, run, run_after
from standins import copy_with_libraries, library, program, small_image, torch, write


def commands(finding):
    return [fix["command"] for fix in finding["fixes"]]


@pytest.fixture
def mismatched(venv):
    core = library(venv.site / "engine/libengine.so", ["engine_start"])
    venv.record("engine", "1.9", "engine")
    venv.package("app", calls=["engine_restart"], needs=[core], rpath="$ORIGIN/../engine")
    venv.record("app", "1.0", "app", ["engine==2.4"])
    return venv


def test_what_a_third_package_pins_stays(mismatched):
    write(mismatched.site / "third/__init__.py", "")
    mismatched.record("third", "1.0", "third", ["engine==1.9"])
    [error] = report(mismatched.prefix).of("error")
    assert commands(error) == [f"uv pip install 'app!=1.0' 'engine==1.9' --python {mismatched.python}"]


def test_a_frameworks_own_build_stays_and_brings_its_index(venv):
    core = torch(venv, "2.5.1+cu118", "11.8", [], defines=["c10_new"])
    venv.package("torchaudio", "import torch\nfrom . import _native", calls=["c10_old"], needs=[core])
    venv.record("torchaudio", "2.1.2", "torchaudio", ["torch==2.1.2"])
    [error] = report(venv.prefix).of("error")
    assert commands(error)[0] == (
        "uv pip install --torch-backend cu118 'torchaudio==2.5.1' 'torch==2.5.1+cu118'"
        f" --python {venv.python}"
    )


@pytest.mark.parametrize(
    ("lock", "start"), [("uv.lock", "uv add --frozen --project"), ("poetry.lock", "poetry --directory")]
)
def test_a_project_gets_the_change_in_its_own_files(tmp_path, mismatched, lock, start):
    project = write(tmp_path / "project" / lock, "").parent
    mismatched.prefix.rename(project / ".venv")
    [error] = report(project / ".venv").of("error")
    assert commands(error)[0].startswith(f"{start} {project} ")


def test_a_venv_without_pip_gets_a_pip_that_is_there(mismatched):
    for record in mismatched.site.glob("*/INSTALLER"):
        record.write_text("pip\n")
    [error] = report(mismatched.prefix).of("error")
    dry = commands(error)[0].replace("install 'engine==2.4'", "--version")
    done = run(["sh", "-c", dry])
    assert done.returncode == 0, (dry, done.stderr)


def test_an_image_without_a_shell_gets_no_run_line(tmp_path):
    root = tmp_path / "root"
    copy_with_libraries(root, "/bin/true")
    write(root / "etc/os-release", "ID=debian\nVERSION_ID=12\n")
    program(root / "bin/app", needs=[library(tmp_path / "libgomp.so.1")])
    [error] = report(small_image(root, ["app"])).of("error")
    assert not any(commands(error))


@pytest.mark.parametrize(
    ("soname", "file"),
    [("libaio.so.1", "libaio.so.1t64"), ("libcudart.so.11.0", "libcudart.so.11.7.99")],
)
def test_a_link_is_the_fix(tmp_path, soname, file):
    needed = library(tmp_path / "built" / soname)
    library(tmp_path / "app" / file, soname=file if file.endswith("t64") else soname)
    tool = program(tmp_path / "app/tool", needs=[needed], runpath="$ORIGIN")
    shutil.rmtree(needed.parent)
    [error] = report(tool).of("error")
    assert commands(error)[0].startswith("ln -s")
    prove_fixes(error, [tool], changed=tool.parent)


def test_patchelf_gives_back_a_lost_runpath(tmp_path):
    tool = program(tmp_path / "app/bin/tool", needs=[library(tmp_path / "app/lib/libown.so.1")])
    [error] = report(tool).of("error")
    [fix] = [fix for fix in error["fixes"] if fix["command"].startswith("patchelf")]
    assert run_after(fix, [tool]).returncode == 0


def test_a_conda_file_that_another_package_has_overwritten(venv):
    wanted = library(venv.prefix / "lib/libshape.so.1", ["shape_area", "x" * 9000])
    module = venv.package("shapes", calls=["shape_area"], needs=[wanted], rpath=str(wanted.parent))
    sizes = {"libshape": wanted.stat().st_size, "rival": library(wanted).stat().st_size}
    for name, path in (("libshape", wanted), ("rival", wanted), ("shapes", module)):
        inside = str(path.relative_to(venv.prefix))
        paths = [
            {"_path": inside, "path_type": "hardlink", "size_in_bytes": sizes.get(name, path.stat().st_size)}
        ]
        record = {"channel": "conda-forge", "files": [inside], "paths_data": {"paths": paths}}
        write(venv.prefix / f"conda-meta/{name}-1.0-0.json", json.dumps(record))
    [error] = report(venv.prefix).of("error")
    assert any("both install libshape.so.1" in line for line in error["evidence"])
    assert "libshape" in commands(error)[0]
