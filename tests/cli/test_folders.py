"""Library folders copied from another machine."""

import os
import shutil

import pytest
from cli import report, verified
from oracle import dlopen_command, prove_fixes, run
from standins import library, nvidia_library, write


def blas(folder, symbols):
    light = nvidia_library(folder / "libblasLt.so.11", symbols)
    nvidia_library(folder / "libblas.so.11", [], symbols, [light])
    return folder


def test_wheel_layouts_are_found(tmp_path):
    core = nvidia_library(tmp_path / "nvidia/cu13/lib/libcore.so.13", ["core"])
    nvidia_library(tmp_path / "nvidia/dnn/lib/libdnn.so.9", [], ["core"], [core])
    found = report(tmp_path / "nvidia")
    assert found["findings"] == []
    assert str(core) in found.loaded("dlopen libdnn.so.9")
    assert any("taken from this host" in assumption for assumption in found["assumptions"])


def test_the_order_given_is_the_search_path(tmp_path):
    new = blas(tmp_path / "new", ["create", "status"])
    old = nvidia_library(tmp_path / "old/libblasLt.so.11", ["create"]).parent
    env = {"LD_LIBRARY_PATH": f"{old}:{new}"}

    [error] = report(old, new)["findings"]
    assert error["loader_message"] == run(dlopen_command("libblas.so.11"), env).stderr
    prove_fixes(error, dlopen_command("libblas.so.11"), env)

    [warning] = report(new, old)["findings"]
    assert (warning["code"], warning["loader_message"]) == ("incompatible-copies", error["loader_message"])
    assert (warning["object"], warning["provider"]) == (f"{new}/libblas.so.11", f"{old}/libblasLt.so.11")


def test_no_fix_swaps_the_library_being_checked_for_another(tmp_path):
    elsewhere = blas(tmp_path / "elsewhere", ["create"])
    checked = blas(tmp_path / "checked", ["create", "status"])
    nvidia_library(checked / "libblasLt.so.11", ["create"])
    [error] = report(checked, env={"LD_LIBRARY_PATH": str(elsewhere)}).of("error")
    assert verified(error) == []


def test_identical_copies_are_no_finding(tmp_path):
    first = blas(tmp_path / "first", ["create"])
    assert report(first, shutil.copytree(first, tmp_path / "second"))["findings"] == []


def test_links_copied_as_whole_files_are_no_finding(tmp_path):
    real = library(tmp_path / "libz9.so.1.2.3", soname="libz9.so.1")
    shutil.copy(real, tmp_path / "libz9.so.1")
    shutil.copy(real, tmp_path / "libz9.so")
    found = report(tmp_path)
    assert (found["findings"], len(found["scenarios"])) == ([], 1)


@pytest.mark.parametrize("left", [None, "", "{}.2.3"])
def test_lost_and_flattened_links_are_restored_together(tmp_path, left):
    folder = tmp_path / "lib64"
    base = library(folder / "libbase.so.1.2.3", soname="libbase.so.1")
    middle = library(folder / "libmiddle.so.1.2.3", needs=[base], soname="libmiddle.so.1")
    library(folder / "libtop.so.1", needs=[middle])
    for name in ("libbase.so.1", "libmiddle.so.1") if left is not None else ():
        write(folder / name, left.format(name))
    env = {"LD_LIBRARY_PATH": str(folder)}

    found = report(folder)
    [error] = [each for each in found.of("error") if each["scenario"] == "dlopen libtop.so.1"]
    assert error["loader_message"] == run(dlopen_command("libtop.so.1"), env).stderr
    assert any("symlink" in line for line in error["evidence"])
    assert found.only("broken-link")["severity"] == "warning"
    prove_fixes(error, dlopen_command("libtop.so.1"), env, folder)


def test_a_damaged_file_that_nothing_loads_is_a_note(tmp_path):
    whole = library(tmp_path / "libwhole.so.1")
    write(tmp_path / "libcut.so.1", whole.read_bytes()[:200])
    os.mkfifo(tmp_path / "libpipe.so.1")
    os.symlink("libloop.so.1", tmp_path / "libloop.so.1")
    found = report(tmp_path)
    assert found.problems == []
    assert found.only("damaged-file")["object"] == f"{tmp_path}/libcut.so.1"


def test_no_program_of_this_machine_gets_a_false_error():
    found = report("/usr/bin")
    assert len(found["scenarios"]) > 100
    for error in found.of("error"):
        real = run(["ldd", "-r", os.path.realpath(error["scenario"])])
        assert "not found" in real.stdout + real.stderr or "undefined" in real.stdout, error["message"]


@pytest.mark.parametrize("last_needs", ["libm.so.6", "lib0000.so", "lib9999.so"])
def test_a_long_chain_is_loaded_once_not_from_each_link(tmp_path, last_needs):
    after = library(tmp_path / "build/libNEXT.so", flags=["-nostdlib"])
    template = library(tmp_path / "build/libSELF.so", needs=[after], flags=["-nostdlib"]).read_bytes()
    names = [f"lib{number:04}.so" for number in range(2000)]
    for name, needed in zip(names, [*names[1:], last_needs], strict=True):
        linked = template.replace(b"libSELF.so", name.encode())
        write(tmp_path / "chain" / name, linked.replace(b"libNEXT.so", needed.encode().ljust(10, b"\0")))
    found = report(tmp_path / "chain")
    [scenario] = found["scenarios"]
    assert set(names) <= {file["name"] for file in scenario["loaded"]}
    assert found.problems == ([("error", "library-not-found")] if last_needs == "lib9999.so" else [])
