"""Wheels of this host are laid over the target, so that a fix can name the release that works."""

import shutil
import sys
import zipfile

import pytest
from cli import elfcheck, report, verified
from oracle import run, run_after
from standins import Packages, Venv, library, write

NO_CACHE = {"UV_NO_CACHE": "1"}


def make_wheel(folder, name, version, fill, requires=(), tag="py3-none-any"):
    """`fill` is given the wheel's contents, as packages in a site folder."""
    contents = Packages(folder.parent / f"unpacked/{name}-{version}")
    fill(contents)
    metadata = contents.record(name, version, name, requires)
    write(metadata / "WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
    (metadata / "INSTALLER").unlink()
    paths = [path.relative_to(contents.site) for path in contents.site.rglob("*") if path.is_file()]
    write(metadata / "RECORD", "".join(f"{path},,\n" for path in paths))
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-{tag}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for path in paths:
            wheel.write(contents.site / path, path)
    return contents.site


def engine(*symbols):
    return lambda packages: library(packages.site / "engine/libengine.so", symbols)


def user(name, symbol, tmp_path):
    stand_in = library(tmp_path / "link/libengine.so", [symbol])
    return lambda packages: packages.package(
        name, calls=[symbol], needs=[stand_in], rpath="$ORIGIN/../engine"
    )


@pytest.fixture
def shelf(tmp_path, venv):
    """`app` needs what came with engine 2, and `tool` what went with engine 4."""
    folder = tmp_path / "wheels"
    releases = {"1": ["old"], "2": ["old", "new"], "3": ["old", "new"], "4": ["new"], "5": ["newer"]}
    for version, symbols in releases.items():
        unpacked = make_wheel(folder, "engine", version, engine(*symbols))
        if version == "1":
            shutil.copytree(unpacked, venv.site, dirs_exist_ok=True)
    for name, symbol in (("app", "new"), ("tool", "old")):
        user(name, symbol, tmp_path)(venv)
        venv.record(name, "1", name, ["engine"])
    return folder


def test_the_newest_release_that_breaks_nothing_is_pinned(venv, shelf):
    [error] = report(venv.prefix, "--find-links", shelf).of("error")
    [fix] = error["fixes"]
    assert fix["verified"]
    assert "'engine==3'" in fix["command"]
    rejected = {each["description"]: each["reason"] for each in error["rejected_fixes"]}
    assert list(rejected) == ["Install engine 5.", "Install engine 4."]
    assert "tool" in rejected["Install engine 4."]
    both = venv.command("import app, tool")
    assert run(both).returncode != 0
    done = run_after(fix, both, NO_CACHE)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", ["PIP_FIND_LINKS", "UV_FIND_LINKS"])
def test_the_installers_folders_are_searched(venv, shelf, name):
    [error] = report(venv.prefix, env={name: str(shelf)}).of("error")
    assert "'engine==3'" in verified(error)[0]["command"]


def test_a_wheel_for_another_machine_is_not_tried(venv, shelf):
    make_wheel(shelf, "engine", "6", engine("old", "new"), tag="py3-none-win_amd64")
    [error] = report(venv.prefix, "--find-links", shelf).of("error")
    assert "'engine==3'" in verified(error)[0]["command"]


def test_a_damaged_wheel_is_named_and_passed_over(venv, shelf):
    damaged = write(shelf / "engine-9-py3-none-any.whl", "no zip")
    [error] = report(venv.prefix, "--find-links", shelf).of("error")
    assert damaged.name in error["rejected_fixes"][0]["reason"]
    assert "'engine==3'" in verified(error)[0]["command"]


def test_the_user_moves_where_no_release_of_the_provider_will_do(tmp_path, venv, shelf):
    for version in "23":
        (shelf / f"engine-{version}-py3-none-any.whl").unlink()
    make_wheel(shelf, "app", "0.9", user("app", "old", tmp_path), ["engine"])
    [error] = report(venv.prefix, "--find-links", shelf).of("error")
    [fix] = verified(error)
    assert "'app==0.9'" in fix["command"]
    assert run_after(fix, venv.command("import app, tool"), NO_CACHE).returncode == 0


def test_a_missing_module_comes_from_the_newest_release_that_has_it(tmp_path, venv):
    shelf = tmp_path / "wheels"
    make_wheel(shelf, "tools", "1", lambda each: write(each.site / "resources/__init__.py", ""))
    make_wheel(shelf, "tools", "2", lambda each: write(each.site / "tools/__init__.py", ""))
    write(venv.site / "app/__init__.py", "import resources")
    venv.record("app", "1", "app")
    [error] = report(venv.prefix, "--import", "app", "--find-links", shelf).of("error")
    assert "'tools==1'" in verified(error)[0]["command"]


def test_a_folder_that_is_not_there_is_refused(tmp_path, venv):
    done = elfcheck(venv.prefix, "--find-links", tmp_path / "none")
    assert done.returncode == 2
    assert f"--find-links {tmp_path}/none: No such file" in done.stderr


def test_one_command_mends_every_cause_that_it_can(tmp_path, venv, shelf):
    make_wheel(shelf, "tools", "1", lambda each: write(each.site / "resources/__init__.py", ""))
    venv.package("other", "import resources")
    venv.record("other", "1", "other")
    first, second = report(venv.prefix, "--find-links", shelf).of("error")
    assert verified(first)[0]["command"] == verified(second)[0]["command"]
    assert run_after(verified(first)[0], venv.command("import app, tool, other"), NO_CACHE).returncode == 0


def test_without_candidates_it_says_how_to_fetch_some(venv, shelf):
    [error] = report(venv.prefix).of("error")
    assert not verified(error)
    assert any("pip download" in line and "--find-links" in line for line in error["evidence"])


def test_a_package_of_the_users_site_that_hides_the_right_one(tmp_path):
    venv = Venv(tmp_path / "env", "--system-site-packages")
    own = Packages(tmp_path / "home/.local/lib/python{}.{}/site-packages".format(*sys.version_info))
    base = Packages(tmp_path / "base")
    for packages, version, source in ((own, "1", ""), (base, "2", "new = 1")):
        write(packages.site / "engine/__init__.py", source)
        packages.record("engine", version, "engine")
    write(own.site / "later.pth", f"{base.site}\n")
    write(venv.site / "app/__init__.py", "from engine import new")
    venv.record("app", "1", "app", ["engine"])
    env = {"HOME": str(tmp_path / "home")}
    [error] = report(venv.prefix, "--import", "app", env=env).of("error")
    assert any("user" in line and "engine" in line for line in error["evidence"]), error["evidence"]


@pytest.mark.parametrize(("pointer", "is_tried"), [("http", True), ("rev", False)])
def test_uvs_cache_counts_for_what_came_from_an_index(tmp_path, venv, shelf, pointer, is_tried):
    entry = tmp_path / "cache/wheels-v5/pypi/engine/3-py3-none-any"
    write(entry.with_suffix(f".{pointer}"), "")
    entry.symlink_to(tmp_path / "unpacked/engine-3")
    [error] = report(venv.prefix, env={"UV_CACHE_DIR": str(tmp_path / "cache")}).of("error")
    assert ["'engine==3'" in fix["command"] for fix in verified(error)] == [True] * is_tried
