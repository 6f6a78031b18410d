"""A fix is verified if the finding is gone, its scenarios load, and no other scenario is worse."""

import os

import pytest
from cli import elfcheck, partial, report, verified
from oracle import dlopen_command, prove_fixes, run, run_after
from standins import NOW, library, nvidia_library, program, stub_driver, torch


def about(found, name):
    [finding] = [each for each in found["findings"] if name in (each.get("library"), each.get("symbol"))]
    return finding


def test_a_copy_that_ends_one_error_of_two_is_a_partial_fix(tmp_path, venv):
    """The system's NCCL is newer than the wheel's, and still too old for torch."""
    wheel = library(venv.site / "nvidia/nccl/lib/libnccl.so.2", ["ncclCommInit"])
    venv.record("nvidia-nccl-cu13", "2.27.7", "nvidia/nccl")
    torch(venv, "2.14.0", "13.0", [wheel], calls=["ncclOfLaterRelease"])
    needs = [venv.site / "torch/lib/libtorch_cuda.so", wheel]
    [module] = venv.site.glob("torch/_C.*")
    library(module, calls=["ncclOfNextRelease"], needs=needs, rpath="$ORIGIN/lib")
    system = library(tmp_path / "cuda/lib64/libnccl.so.2", ["ncclCommInit", "ncclOfNextRelease"])
    env = {"LD_LIBRARY_PATH": str(system.parent)}

    found = report(venv.prefix, env=env)
    assert [verified(error) for error in found.of("error")] == [[], []]
    preload, removal = partial(about(found, "ncclOfNextRelease"))
    assert preload["env"] == {"LD_PRELOAD": str(system)}
    assert "uninstall nvidia-nccl-cu13" in removal["command"]
    text = elfcheck(venv.prefix, env=env).stdout
    # The report leads with the change of packages, which is not known to fail.
    assert (text.count("(partial)"), text.count("(verified)")) == (0, 0)
    assert "pip install --upgrade nvidia-nccl-cu13" in text
    for fix in (preload, removal):
        assert "libtorch_cuda.so" in fix["leaves"]
        real = run_after(fix, venv.command("import torch"), env)
        assert about(found, "ncclOfLaterRelease")["loader_message"] in real.stderr


def test_a_folder_that_holds_one_of_two_missing_libraries_is_a_partial_fix(tmp_path):
    needs = [library(tmp_path / "app/lib/libnear.so.1"), library(tmp_path / "build/libgone.so.1")]
    tool = program(tmp_path / "app/bin/tool", needs=needs)
    error = about(report(tool), "libnear.so.1")
    assert verified(error) == []
    [fix] = partial(error)
    assert "libgone.so.1" in fix["leaves"]
    assert "libgone.so.1: cannot open" in run_after(fix, [tool]).stderr


def test_every_scenario_of_the_finding_must_load(tmp_path):
    user = library(tmp_path / "libuser.so.1", needs=[library(tmp_path / "app/lib/libnear.so.1")])
    gone = library(tmp_path / "build/libgone.so.1")
    cured = program(tmp_path / "app/bin/cured", needs=[user], runpath=str(tmp_path))
    broken = program(tmp_path / "app/bin/broken", needs=[user, gone], runpath=str(tmp_path))
    error = about(report(cured, broken), "libnear.so.1")
    assert (error["scenario"], error["also_in"]) == (str(cured), [str(broken)])
    assert verified(error) == []
    [fix] = partial(error)
    assert [run_after(fix, [tool]).returncode for tool in (cured, broken)] == [0, 127]


def test_an_error_in_an_unrelated_scenario_does_not_count(tmp_path):
    cured = program(tmp_path / "app/bin/cured", needs=[library(tmp_path / "app/lib/libnear.so.1")])
    broken = program(tmp_path / "app/bin/broken", needs=[library(tmp_path / "build/libgone.so.1")])
    error = about(report(cured, broken), "libnear.so.1")
    assert [fix.get("leaves") for fix in verified(error)] == [None]
    prove_fixes(error, [cured])


def test_a_verified_fix_tells_of_a_lazy_call_that_still_fails(tmp_path):
    lazy = library(tmp_path / "liblazy.so.1", calls=["never_called"])
    tool = program(tmp_path / "tool", needs=[lazy], runpath="$ORIGIN")
    env = {"LD_PRELOAD": str(tmp_path / "libgone.so")}
    [fix] = verified(report(tool, "--preload", env["LD_PRELOAD"]).only("preload-ignored"))
    assert "liblazy.so.1" in fix["leaves"]
    assert (run_after(fix, [tool], env).returncode, run_after(fix, [tool]).stderr) == (0, "")
    assert "undefined symbol: never_called" in run_after(fix, [tool], {"LD_BIND_NOW": "1"}).stderr


def test_a_fix_that_uncovers_a_failing_lazy_call_is_partial(tmp_path):
    near = library(tmp_path / "app/lib/libnear.so.1", calls=["never_called"])
    tool = program(tmp_path / "app/bin/tool", needs=[near])
    [error] = report(tool).of("error")
    [fix] = partial(error)
    assert "libnear.so.1" in fix["leaves"]
    assert run_after(fix, [tool]).returncode == 0
    assert "undefined symbol: never_called" in run_after(fix, [tool], {"LD_BIND_NOW": "1"}).stderr


def test_a_fix_that_brings_a_new_failure_is_rejected(tmp_path):
    near = library(tmp_path / "app/lib/libnear.so.1")
    private = library(tmp_path / "private/libp.so.1", ["work"])
    library(tmp_path / "app/lib/libp.so.1")
    broken = program(tmp_path / "app/bin/broken", needs=[near])
    healthy = program(
        tmp_path / "app/bin/healthy", ["work"], [private], runpath=str(private.parent), flags=[NOW]
    )
    [error] = report(broken, healthy).of("error")
    assert verified(error) + partial(error) == []
    [rejected] = error["rejected_fixes"]
    assert str(healthy) in rejected["reason"]
    assert [run([healthy], env).returncode for env in ({}, {"LD_LIBRARY_PATH": str(near.parent)})] == [0, 127]


def test_a_known_fault_may_not_spread_to_a_healthy_scenario(tmp_path):
    """With the first folder off the path, `healthy` meets the very fault that `spoilt` has already."""
    first, second = tmp_path / "first", tmp_path / "second"
    good = library(second / "libp.so.1", ["work"])
    library(first / "libp.so.1")
    shadowed = program(tmp_path / "bin/shadowed", ["work"], [good], flags=[NOW])
    bad = library(second / "libq.so.1", calls=["gone"], flags=[NOW])
    healthy = program(tmp_path / "bin/healthy", needs=[library(first / "libq.so.1")])
    spoilt = program(tmp_path / "bin/spoilt", needs=[bad], rpath=str(second))
    env = {"LD_LIBRARY_PATH": f"{first}:{second}"}

    error = about(report(shadowed, healthy, spoilt, env=env), "work")
    assert f"Take {first} off LD_LIBRARY_PATH." in [fix["description"] for fix in error["rejected_fixes"]]
    assert run([healthy], {"LD_LIBRARY_PATH": str(second)}).returncode != 0
    prove_fixes(error, ["sh", "-c", f"{shadowed} && {healthy}"], env)


@pytest.mark.parametrize("under_torch", [False, True])
def test_a_second_stub_folder_takes_the_place_of_the_first(tmp_path, venv, under_torch):
    stubs = [stub_driver(tmp_path / toolkit / "stubs") for toolkit in "AB"]
    driver = library(tmp_path / "driver/libcuda.so.535.54.03", ["cuInit"], soname="libcuda.so.1")
    os.symlink(driver.name, driver.parent / "libcuda.so.1")
    runtime = nvidia_library(venv.site / "nvidia/cuda_runtime/lib/libcudart.so.12")
    torch(venv, "2.2.2", "12.1", [runtime])
    target = venv.prefix if under_torch else runtime
    env = {"LD_LIBRARY_PATH": ":".join(str(path.parent) for path in [*stubs, driver])}

    finding = report(target, env=env).only("stub-driver")
    assert partial(finding) == []
    script = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit"
    prove_fixes(finding, venv.command(script), env, stubs[0].parent)


def test_a_second_old_copy_takes_the_place_of_the_first(tmp_path):
    good = library(tmp_path / "new/libp.so.1", ["work"])
    old = [library(tmp_path / folder / "libp.so.1") for folder in "AB"]
    user = library(tmp_path / "libuser.so", calls=["work"], needs=[good])
    env = {"LD_LIBRARY_PATH": ":".join(str(path.parent) for path in [*old, good])}
    warning = report("--dlopen", f"{user},lazy", env=env).only("undefined-symbol")
    assert partial(warning) == []
    prove_fixes(warning, dlopen_command(user), env)
