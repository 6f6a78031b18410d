"""A failure that depends on the order of imports keeps the fault that lies under it."""

import shutil

import pytest
from cli import report, verified
from oracle import prove_fixes, run
from standins import greedy_library, library


@pytest.fixture
def greedy(venv):
    """Static thread-local storage suffices for either package, but not for both."""
    for name in ("left", "right"):
        # Two copies of one library are what makes a pair worth trying.
        shared = library(venv.site / name / "libshared.so.1")
        own = greedy_library(venv.site / name / f"lib{name}.so.1", 1200)
        venv.package(name, needs=[shared, own], rpath="$ORIGIN")
        assert run(venv.command(f"import {name}")).returncode == 0
    return venv


def test_a_missing_symbol_is_the_underlying_fault(venv):
    for name, symbols in (("newer", ["work"]), ("older", [])):
        own = library(venv.site / name / "libshared.so.1", symbols)
        venv.package(name, calls=symbols, needs=[own], rpath="$ORIGIN")
    [warning] = report(venv.prefix)["findings"]
    assert warning["loader_message"] in run(venv.command("import older, newer")).stderr
    assert (warning["code"], warning["underlying_code"]) == ("import-order", "undefined-symbol")

    [error] = report(venv.prefix, "--import", "older", "--import", "newer")["findings"]
    assert error["code"] == "undefined-symbol"
    assert "underlying_code" not in error


def test_static_tls_under_an_order_is_cured_by_a_preload(greedy):
    found = report(greedy.prefix)
    assert found.problems == [("warning", "import-order")] * 2
    for warning in found["findings"]:
        command = greedy.command(warning["scenario"])
        assert warning["loader_message"] in run(command).stderr
        assert {"LD_PRELOAD": warning["provider"]} in [fix.get("env") for fix in verified(warning)]
        assert warning["underlying_code"] == "static-tls"
        prove_fixes(warning, command)


def test_explain_matches_the_underlying_fault(greedy):
    log = run(greedy.command("import right, left")).stderr
    [warning] = report("explain", "-", greedy.prefix, stdin=log.encode())["findings"]
    assert (warning["code"], warning["scenario"]) == ("import-order", "import right, left")
    assert warning["underlying_code"] == "static-tls"
    prove_fixes(warning, greedy.command("import right, left"))


def test_many_packages_that_bundle_one_soname_reach_the_limits(venv):
    bundled = library(venv.site / "p0/libx.so.1", ["x"])
    venv.package("p0", calls=["x"], needs=[bundled], runpath="$ORIGIN")
    for i in range(1, 70):
        shutil.copytree(venv.site / "p0", venv.site / f"p{i}")
    found = report(venv.prefix)
    assert found.problems == []
    assert [gap["reason"] for gap in found["gaps"]] == ["pair-limit"]
    shadowed = [file.get("shadowed", []) for scenario in found["scenarios"] for file in scenario["loaded"]]
    assert max(map(len, shadowed)) == 64
