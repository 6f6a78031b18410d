"""The installed library, as its users build against it."""

import json
import os
import re
import shutil

import pytest
from delivery import EXAMPLES, MISSING, SOURCE, first_finding, run
from standins import library

STRICT = "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"
# The build took LIEF from the cache, which the machine of an installation does not have.
HIDE = 'mount -t tmpfs none "$ELFCHECK_CACHE/lief" && exec "$@"'
WITHOUT_CACHE = ("unshare", "-rm", "sh", "-c", HIDE, "sh")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    run(*WITHOUT_CACHE, "cmake", "-S", EXAMPLES, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", STRICT)
    run(*WITHOUT_CACHE, "cmake", "--build", folder)
    return folder


def test_cpp_example(examples, broken):
    assert MISSING in run(*WITHOUT_CACHE, examples / "check_cpp", broken, status=1)
    assert "No failure found" in run(*WITHOUT_CACHE, examples / "check_cpp", "/bin/sh")


def test_the_installed_program_has_its_own_lief(prefix):
    assert "No failure" in run(*WITHOUT_CACHE, prefix / "bin/elfcheck", "--parser", "lief", "/bin/sh")
    for path in (prefix / "bin/elfcheck", *prefix.glob("lib*/**/libelfcheck.so"), *prefix.rglob("lief.so")):
        assert os.environ["ELFCHECK_CACHE"] not in run("readelf", "-d", path)


def test_the_files_that_the_example_lists_are_enough_to_run(examples, tmp_path):
    for path in run(examples / "needed_files", "/bin/ls").splitlines():
        (tmp_path / path[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / path[1:], follow_symlinks=False)
    assert "bin" in run("unshare", "-r", "chroot", tmp_path, "/bin/ls").split()


def test_the_example_names_a_symbol_that_the_real_loader_takes_over(examples, tmp_path):
    first = library(tmp_path / "libfirst.so", source="int which(void) { return 1; }")
    source = "int which(void) { return 2; } int ask(void) { return which(); }"
    second = library(tmp_path / "libsecond.so", source=source)
    main = "int ask(void); int main(void) { return ask(); }"
    tool = library(tmp_path / "tool", needs=[first, second], source=main, runpath="$ORIGIN", flags=["-pie"])
    run(tool, status=1)
    assert f"{first} takes over from {second}:\n  which\n" in run(examples / "taken_over", tool)


def test_c_example(examples, broken):
    report = run(examples / "check_c", json.dumps({"targets": [str(broken)]}), status=1)
    assert first_finding(report) == ("library-not-found", MISSING)
    options = {
        "dlopen": [{"name": "libm.so.6", "lazy": True}],
        "library_path": "",
        "preload": None,
        "jobs": 1,
    }
    assert "libm.so.6" in run(examples / "check_c", json.dumps(options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("{", "options: expected a JSON object"),
        pytest.param("[" * 50_000 + "]" * 50_000, "options: expected a JSON object", id="deep"),
        ('{"target": []}', 'options: unknown key "target"'),
        ('{"targets": "/bin/sh"}', 'options: "targets" has the wrong type'),
        ('{"dlopen": [{}]}', 'options: dlopen: a step has no "name"'),
        ('{"jobs": -1}', 'options: "jobs" is not a count'),
        ('{"targets": ["/absent"]}', "/absent: No such file or directory"),
    ],
)
def test_c_api_explains_a_refusal(examples, options, message):
    assert json.loads(run(examples / "check_c", options, status=2)) == {"error": message}


def test_pkg_config(prefix, tmp_path):
    folder = next(prefix.glob("lib*/**/pkgconfig"))
    flags = run(
        "pkg-config", "--cflags", "--libs", "elfcheck", variables={"PKG_CONFIG_PATH": str(folder)}
    ).split()
    run(
        "gcc",
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        EXAMPLES / "check.c",
        *flags,
        "-o",
        tmp_path / "c",
    )
    report = run(
        tmp_path / "c", '{"targets": ["/bin/sh"]}', variables={"LD_LIBRARY_PATH": str(folder.parent)}
    )
    assert json.loads(report)["findings"] == []


def test_only_what_the_headers_declare_is_exported(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/elfcheck").iterdir())
    shared = next(prefix.glob("lib*/**/libelfcheck.so"))
    symbols = run(
        "nm", "--dynamic", "--demangle", "--defined-only", "--format=just-symbols", shared
    ).splitlines()
    assert "elfcheck_check" in symbols
    for symbol in symbols:
        name = re.match(r"(?:[a-z ]+ for )?elfcheck::(\w+)|(elfcheck_\w+)", symbol)
        assert name and re.search(rf"ELFCHECK_API [^;(]*\b{name[1] or name[2]}\b", headers), symbol


def test_headers_need_no_other_library(prefix):
    for header in (prefix / "include/elfcheck").iterdir():
        assert not re.search(r"#include <(?!stdint).*[./].*>", header.read_text()), header


def test_no_installed_text_names_the_source_or_the_first_prefix(prefix):
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(SOURCE) not in path.read_text()
        assert str(prefix.parent) not in path.read_text()
