"""Findings with one cause are shown as one, and the views fit a terminal."""

import json

import pytest
from cli import elfcheck, report
from oracle import run, run_after
from standins import NOW, cudnn_8, library, nvidia_library, program, write


def preloaded(tmp_path, venv, count=12):
    good = library(venv.prefix / "lib/libbase.so.1", ["work"])
    for number in range(count):
        venv.package(f"user{number}", calls=["work"], needs=[good], rpath=str(good.parent))
    return library(tmp_path / "old/libbase.so.1")


def test_one_bad_preload_is_one_cause_with_one_fix(tmp_path, venv):
    arguments = [venv.prefix, "--preload", preloaded(tmp_path, venv)]
    found = report(*arguments)
    [group] = found["groups"]
    assert (group["cause"], group["findings"]) == (f"{arguments[2]} is preloaded", list(range(12)))
    assert (group["fix"]["env"], group["fix"]["verified"], group["fix_ends"]) == (
        {"LD_PRELOAD": None},
        True,
        12,
    )
    text = elfcheck(*arguments).stdout
    assert text.startswith("cause: ")
    assert text.count("\n") < 40
    html = elfcheck(*arguments, "--format", "html").stdout
    assert (
        html.index(str(venv.prefix))
        < html.index("--preload")
        < html.index("is preloaded")
        < html.index("<article")
    )


def test_two_releases_of_one_component_are_one_cause(tmp_path):
    folders = [
        cudnn_8(tmp_path / name, release, name) for name, release in (("new", "8.9.7"), ("old", "8.9.2"))
    ]
    found = report(*folders)
    [group] = found["groups"]
    assert "cuDNN" in group["cause"]
    assert len(group["findings"]) == len(found.problems) > 1


def test_several_causes_end_with_fixes_that_work_together(tmp_path):
    one = library(tmp_path / "lib/libone.so.1", ["one"])
    two = library(tmp_path / "good/libtwo.so.1", ["two"])
    library(tmp_path / "bad/libtwo.so.1")
    tools = [
        program(tmp_path / "bin/first", ["one"], [one]),
        program(tmp_path / "bin/second", ["two"], [two], runpath=str(two.parent), flags=[NOW]),
    ]
    env = {"LD_LIBRARY_PATH": str(tmp_path / "bad")}
    joint = report(*tools, env=env)["joint_fix"]
    assert joint["verified"]
    for tool in tools:
        assert run([tool], env).returncode != 0
        assert (
            run_after(
                {"command": " && ".join(fix["command"] for fix in joint["fixes"])}, [tool], env
            ).returncode
            == 0
        )
    assert "(verified together)" in elfcheck(*tools, env=env).stdout


def test_notes_alone_end_with_a_pass(tmp_path):
    tool = library(tmp_path / "tool", source="int main(void) {}", flags=["-pie", "-static-pie"])
    assert elfcheck(tool, "/bin/sh").stdout.endswith("No failure found in 2 scenarios (1 note).\n")


def test_a_long_tree_is_folded_to_the_failing_chains(tmp_path, venv):
    preloaded(tmp_path, venv, 40)
    venv.package("broken", needs=[library(tmp_path / "libgone.so.1")])
    folded = elfcheck("tree", venv.prefix).stdout
    assert "libgone.so.1 => not loaded" in folded
    assert folded.count("\n") < 70 < elfcheck("tree", "-v", venv.prefix).stdout.count("\n")


def test_inventory_reads_releases_from_copied_files_and_fits_a_terminal(tmp_path):
    folder = tmp_path / "nvidia/all/lib"
    nvidia_library(folder / "libnvJitLink.so.12", ["__nvJitLinkCreate_12_0", "__nvJitLinkCreate_12_4"])
    for name in ("libnvrtc.so.12", "libnvrtc-builtins.so.12.1", "libcupti.so.12"):
        nvidia_library(folder / name)
    store = '__asm__("movl $12010, (%rdi); xor %eax, %eax; ret");'
    nvidia_library(folder / "libcudart.so.12", source=store)
    write(tmp_path / "nvidia/all/bin/nvcc", "#!/bin/sh\n")
    rows = [row for row in report("inventory", folder)["inventory"] if row["path"].startswith(str(folder))]
    assert {row["component"]: row["version"] for row in rows} == {
        "CUDA runtime": "12.1",
        "nvJitLink": "12.4",
        "NVRTC": "12.1",
        "CUPTI": "12",
    }
    lines = elfcheck("inventory", folder).stdout.splitlines()
    assert max(len(line) for line in lines if "/" not in line and not line.startswith("assumed")) <= 100


@pytest.mark.parametrize("links", [False, True])
def test_a_prefix_with_only_a_wrapper_for_nvcc_or_links_is_no_toolkit(tmp_path, links):
    write(tmp_path / "local/bin/nvcc", "#!/bin/sh\n")
    if links:
        write(tmp_path / "local/cuda-12.1/bin/nvcc", "")
        library(tmp_path / "local/cuda-12.1/lib64/libcudart.so.12.1.105")
        (tmp_path / "local/lib64").symlink_to("cuda-12.1/lib64")
    rows = report("inventory", library(tmp_path / "local/lib/libx.so").parent)["inventory"]
    assert str(tmp_path / "local") not in [row["path"] for row in rows]


def test_sarif_has_what_code_scanning_requires_and_fingerprints_outlast_a_move(tmp_path):
    def results(folder):
        tool = program(tmp_path / folder / "tool", needs=[library(tmp_path / "libgone.so")])
        [run_] = json.loads(elfcheck(tool, "--dlopen", "libnone.so", "--format", "sarif").stdout)["runs"]
        assert all(
            rule["fullDescription"]["text"] and rule["help"]["text"]
            for rule in run_["tool"]["driver"]["rules"]
        )
        for result in run_["results"]:
            location = result["locations"][0]["physicalLocation"]
            assert location["artifactLocation"]["uri"]
            assert set(location["region"]) == {"startLine", "startColumn", "endLine", "endColumn"}
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in run_["results"]]

    assert results("here") == results("there") != []
