"""Everything loads and binds, but to another copy than the one that a file was built with."""

import subprocess

import pytest
from cli import report, verified
from oracle import run
from standins import extension, library, program, write

GLOBAL_IMPORT = """
import os, sys
flags = sys.getdlopenflags()
sys.setdlopenflags(os.RTLD_GLOBAL | os.RTLD_NOW)
from . import _native
sys.setdlopenflags(flags)
"""
AT_LOAD = "void abort(void); __attribute__((constructor)) static void start(void) { if (%s) abort(); }"


def imports(venv, modules):
    return run(venv.command(f"import {modules}")).returncode == 0


@pytest.fixture
def two_pools(venv):
    venv.package("alpha", GLOBAL_IMPORT)
    extension(venv.site / "alpha", "_native", source="int pool_size(void) { return 1; }")
    venv.package("beta")
    own = "int pool_size(void) { return 2; }" + AT_LOAD % "pool_size() != 2"
    extension(venv.site / "beta", "_native", source=own)
    for name in ("alpha", "beta"):
        venv.record(name, "1.0", name)
    return venv


def test_a_global_import_captures_a_later_packages_own_function(two_pools):
    assert not imports(two_pools, "alpha, beta")
    warning = report(two_pools.prefix, "--import", "alpha", "--import", "beta").only("captured-symbols")
    assert warning["severity"] == "warning"
    assert "/beta/" in warning["object"] and "/alpha/" in warning["provider"]

    assert imports(two_pools, "beta, alpha")
    assert report(two_pools.prefix, "--import", "beta", "--import", "alpha").problems == []


def test_the_default_check_finds_the_pair_and_the_order_that_works(two_pools):
    [warning] = report(two_pools.prefix).of("warning")
    assert warning["scenario"] == "import alpha, beta"
    [fix] = verified(warning)
    assert run(["sh", "-c", fix["command"]]).returncode == 0


def test_a_static_libstdcxx_shares_the_numbers_of_its_facets(venv):
    code = """#include <cstdlib>
        #include <sstream>
        static bool formats() { std::ostringstream s; s << 42UL; return s.str() == "42"; }
        static int start = formats() ? 0 : (abort(), 1);"""
    load = "import ctypes\nctypes.CDLL(__path__[0] + '/libpart.so')\n"
    shared = "import ctypes\nctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)\n"
    for name, source, flags in (("gamma", load, ["-static-libstdc++"]), ("delta", shared + load, [])):
        part = write(venv.site / name / "__init__.py", source).with_name("libpart.so")
        command = ["c++", "-shared", "-fPIC", "-xc++", "-", *flags, "-o", part]
        subprocess.run(command, input=code.encode(), check=True)
        venv.record(name, "1.0", name)
    for first, second in (("gamma", "delta"), ("delta", "gamma")):
        problems = report(venv.prefix, "--import", first, "--import", second).problems
        works = imports(venv, f"{first}, {second}")
        assert works == (first == "delta")
        assert problems == ([] if works else [("warning", "captured-symbols")])


@pytest.mark.parametrize("flags", [[], ["-Wl,--default-symver"]])
def test_two_sonames_of_one_library_clash_unless_their_symbols_have_versions(tmp_path, flags):
    old = library(tmp_path / "libcodec.so.1", source="int codec_size(void) { return 1; }", flags=flags)
    new = library(tmp_path / "libcodec.so.2", source="long codec_size(void) { return 2; }", flags=flags)
    check = "long codec_size(void);" + AT_LOAD % "codec_size() != 2"
    user = library(tmp_path / "libuser.so", source=check, needs=[new], rpath="$ORIGIN")
    app = program(tmp_path / "app", needs=[old, user], rpath="$ORIGIN")
    assert (run([app]).returncode == 0) == bool(flags)
    assert (("warning", "captured-symbols") in report(app).problems) == (not flags)


@pytest.mark.parametrize("is_split", [False, True])
def test_a_library_that_is_also_linked_into_a_larger_one(tmp_path, is_split):
    def functions(body):
        return "".join(f"int squeeze_{index}(void) {{ {body} }}" for index in range(10))

    alone = library(tmp_path / "libsqueeze.so", source=functions("return 1;"))
    newer = functions("volatile int two = 2; return two;") + "int squeeze_more(void) { return 2; }"
    toolkit = library(tmp_path / "libtoolkit.so", source=newer + "int draw(void) { return 1; }")
    other = "squeeze_more" if is_split else "squeeze_1"
    calls = f"int squeeze_0(void), {other}(void), draw(void);"
    source = calls + AT_LOAD % f"!draw() || squeeze_0() != {other}()"
    user = library(tmp_path / "libuser.so", source=source, needs=[toolkit], rpath="$ORIGIN")
    app = program(tmp_path / "app", needs=[alone, user], rpath="$ORIGIN")
    assert (run([app]).returncode != 0) == is_split
    assert [each["code"] for each in report(app)["findings"]] == (["captured-symbols"] if is_split else [])


@pytest.mark.parametrize(("name", "codes"), [("strlcpy", []), ("stream_open", ["captured-symbols"])])
def test_a_string_function_may_come_from_any_library(tmp_path, name, codes):
    first = library(tmp_path / "libfirst.so", source=f"int {name}(void) {{ return 1; }}")
    own = f"int {name}(void) {{ volatile int one = 1; return one; }} int call(void) {{ return {name}(); }}"
    app = program(
        tmp_path / "app", needs=[first, library(tmp_path / "libuser.so", source=own)], rpath="$ORIGIN"
    )
    assert [each["code"] for each in report(app)["findings"]] == codes


def test_an_allocator_and_a_preload_replace_symbols_on_purpose(tmp_path):
    own = "int hook(void) { return 1; } int call(void) { return hook(); }"
    user = library(
        tmp_path / "libuser.so", source=own + "void* valloc(long n) { return 0; } void* p = valloc;"
    )
    allocator = library(tmp_path / "liballocator.so", source="void* valloc(long n) { return (void*)n; }")
    preload = library(tmp_path / "libhook.so", source="int hook(void) { return 2; }")
    app = program(tmp_path / "app", needs=[allocator, user], rpath="$ORIGIN")
    assert report(app, env={"LD_PRELOAD": str(preload)}).problems == []


@pytest.mark.parametrize("release", ["2.8.0", "2.9.1"])
def test_an_exact_pin_across_a_native_link(venv, release):
    source = f"int frame_layout(void) {{ return {release[2]}; }}"
    frame = library(venv.site / "frame/libframe.so", source=source)
    venv.record("frame", release, "frame")
    venv.package("vision")
    check = "int frame_layout(void);" + AT_LOAD % "frame_layout() != 8"
    extension(venv.site / "vision", "_native", source=check, needs=[frame], rpath="$ORIGIN/../frame")
    venv.record("vision", "0.23.0", "vision", ["frame==2.8.0"])
    works = imports(venv, "vision")
    assert works == (release == "2.8.0")
    found = report(venv.prefix)
    assert [each["code"] for each in found["findings"]] == ([] if works else ["broken-pin"])


@pytest.mark.parametrize(("last", "is_quiet"), [(24, True), (32, False)])
def test_one_captured_symbol_is_quiet_where_all_common_ones_are_alike(tmp_path, last, is_quiet):
    tables = "char used[8] = {1}; char second[16] = {1}; char third[%d] = {1};"
    client = library(tmp_path / "libclient.so.0", ["connect_to"], source=tables % last)
    server = library(tmp_path / "libserver.so.0", [f"listen_{i}" for i in range(40)], source=tables % 24)
    source = "extern char used[]; int use_it(void) { return used[0]; }"
    user = library(tmp_path / "libuser.so.1", needs=[server], source=source, runpath="$ORIGIN")
    app = program(tmp_path / "app", needs=[client, user], runpath="$ORIGIN")
    assert report(app).problems == ([] if is_quiet else [("warning", "captured-symbols")])
