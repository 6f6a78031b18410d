"""The dlopen calls that are read from machine code, and what they lead to."""

import html
import json
import re
import shutil
import subprocess

import pytest
from cli import elfcheck, report, verified
from oracle import prove_fixes, run, run_after
from standins import OPENER, VERSIONED, library, program, torch

PRELUDE = """
void* dlopen(const char*, int);
char* getenv(const char*);
int snprintf(char*, unsigned long, const char*, ...);
char *strchr(const char*, int), *strrchr(const char*, int);
char *strstr(const char*, const char*), *strdup(const char*);
int strcmp(const char*, const char*);
#define APART __attribute__((noinline))
"""
C_CASES = {
    "direct": ('void* h; void f(void) { h = dlopen("liba.so.1", 2); }', {"liba.so.1"}),
    "tail call": ('void* f(void) { return dlopen("liba.so.1", 2); }', {"liba.so.1"}),
    "wrappers": (
        """APART static void* inner(const char* n) { void* h = dlopen(n, 1); return h ? h : getenv("X"); }
        APART void* outer(const char* n) { return inner(n); }
        void* f(void) { return outer("liba.so.1") ? outer("libb.so.2") : 0; }""",
        {"liba.so.1", "libb.so.2"},
    ),
    "table": (
        """static const char* const names[] = {"liba.so.3", "liba.so.2", "liba.so", 0};
        void* f(void) { void* h = 0;
            for (int i = 0; !h && names[i]; ++i) h = dlopen(names[i], 2); return h; }""",
        {"liba.so.3", "liba.so.2", "liba.so"},
    ),
    "choice": ('void* f(int x) { return dlopen(x ? "liba.so" : "libb.so", 2); }', {"liba.so", "libb.so"}),
    "constant format": (
        """void* f(void) { char n[64]; snprintf(n, 64, "lib%s.so.%d", "a", 12); return dlopen(n, 2); }""",
        {"liba.so.12"},
    ),
    "pattern": (
        """void* f(void) { char n[64];
            snprintf(n, 64, "libnet-%s.so", getenv("N")); return dlopen(n, 2); }""",
        {"libnet-*.so"},
    ),
    "list that is cut apart": (
        """void* f(void) { void* h = 0;
            for (char *next, *n = strdup("liba.so.8:libb.so"); n && !h; n = next) {
                if ((next = strchr(n, ':'))) *next++ = 0;
                h = dlopen(n, 2); }
            return h; }""",
        {"liba.so.8", "libb.so"},
    ),
    "end that is cut off": (
        """void* f(void) { char *a = strdup("liba.so.8"), *b = strdup("libb.so+x"), *end;
            if ((end = strrchr(a, '.'))) *end = 0;
            if ((end = strstr(b, "+x"))) *end = 0;
            return dlopen(a, 2) ? dlopen(b, 2) : 0; }""",
        {"liba.so", "libb.so"},
    ),
    "cut at an unknown place": (
        'void* f(long at) { char* n = strdup("liba.so:libb.so"); n[at] = 0; return dlopen(n, 2); }',
        {None},
    ),
    "way that a comparison rules out": (
        """APART void* open(const char* n, const char* is_path) {
            return strcmp(is_path, "true") ? dlopen("libplain.so", 2) : dlopen(n, 1); }
        void* f(void) { return open("plain", "false"); }""",
        {"libplain.so"},
    ),
    "way that a sign rules out": (
        """APART void* open(const char* n, int at) {
            return at < 0 ? dlopen("libplain.so", 2) : dlopen(n, 1); }
        void* f(void) { return open("plain", -1); }""",
        {"libplain.so"},
    ),
    "suffix from a function": (
        """APART const char* suffix(void) { return ".so.3"; }
        void* f(void) { char n[64]; snprintf(n, 64, "liba%s", suffix()); return dlopen(n, 2); }""",
        {"liba.so.3"},
    ),
    "null pointer": (
        """APART void* open(const char* n) {
            char p[64]; snprintf(p, 64, "lib%s.so", n); return dlopen(p, 2); }
        void* f(void) { return open(0); }""",
        {"lib*.so"},
    ),
    "unknown beside a decoy": (
        'void* f(void) { getenv("libdecoy.so"); return dlopen(getenv("PLUGIN"), 2); }',
        {None},
    ),
}
LEVELS = ["-O0", "-O1", "-O2", "-Os", "-O2 -fno-plt"]
COMPILERS = {
    "gcc": "cc",
    "clang": "clang -fuse-ld=lld",
    "aarch64": "clang --target=aarch64-linux-gnu -fuse-ld=lld",
}


def calls_in(path, *options):
    done = elfcheck("tree", *options, path, "--format", "json")
    assert done.returncode != 2, done.stderr
    calls = [call for each in json.loads(done.stdout)["scenarios"] for call in each["dlopens"]]
    return {c["name"] for c in calls if c["origin"] == "code" and c["caller"].endswith(path.name)}


def build(path, compiler, source):
    command = [*compiler.split(), "-shared", "-fPIC", "-s", "-o", path, "-"]
    subprocess.run(command, input=source.encode(), check=True)
    return path


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_each_way_to_pass_a_name(tmp_path, compiler, level):
    command = f"{COMPILERS[compiler]} {level} -nostdlib -xc"
    options = []
    if compiler == "aarch64":
        (tmp_path / "lib").mkdir()
        for name in ("ld-linux-aarch64.so.1", "libc.so.6"):
            shutil.copy(f"/usr/aarch64-linux-gnu/lib/{name}", tmp_path / "lib")
        options = ["--root", tmp_path]
    for name, (source, expected) in C_CASES.items():
        path = build(tmp_path / "libcaller.so", command, PRELUDE + source)
        assert calls_in(path.relative_to(tmp_path) if options else path, *options) == expected, name


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -D_GLIBCXX_USE_CXX11_ABI=0"])
def test_a_string_made_from_a_literal(tmp_path, flags):
    source = """#include <dlfcn.h>
        #include <string>
        __attribute__((noinline)) void* open(const std::string& name) { return dlopen(name.c_str(), 2); }
        bool f() { return open("liba.so") && open("libmuch_longer_than_the_object.so.1"); }"""
    path = build(tmp_path / "libcaller.so", f"c++ {flags} -xc++", source)
    assert calls_in(path) == {"liba.so", "libmuch_longer_than_the_object.so.1"}


def opener(path, *names, **options):
    calls = " || ".join(f'open_one("{name}")' for name in names)
    source = OPENER % ("open_one", "RTLD_NOW") + f"int {path.stem[3:]}(void) {{ return {calls}; }}"
    return library(path, source=source.replace("int open_one", "static int open_one"), **options)


def test_an_absent_library_is_only_listed(tmp_path):
    app = program(
        tmp_path / "app", ["first"], [opener(tmp_path / "libfirst.so", "libabsent.so.4")], runpath="$ORIGIN"
    )
    assert report(app)["findings"] == []
    assert "libabsent.so.4" not in elfcheck(app).stdout
    for command in (["tree"], ["-v"]):
        assert "libabsent.so.4" in elfcheck(*command, app).stdout, command
    assert "libfirst.so" in elfcheck("why", "libabsent.so.4", app).stdout


def test_a_log_makes_an_absent_library_an_error_of_its_caller(tmp_path):
    first = opener(tmp_path / "libfirst.so", "libabsent.so.4")
    library(tmp_path / "lib/libabsent.so.4")
    app = program(tmp_path / "app", ["first"], [first], runpath="$ORIGIN")
    (tmp_path / "log").write_text(run([app]).stderr)
    assert report(app)["findings"] == []
    explained = report("explain", tmp_path / "log", app)
    assert explained.problems == [("error", "library-not-found")]
    [error] = explained["findings"]
    assert error["object"] == str(first)
    assert error["loader_message"] in (tmp_path / "log").read_text()
    [fix] = verified(error)
    assert run_after(fix, [app]).stderr == ""


def test_explain_names_each_caller_that_the_log_may_mean(tmp_path):
    callers = [opener(tmp_path / f"lib{name}.so", "libabsent.so.4") for name in ("first", "second")]
    app = program(tmp_path / "app", ["second"], callers, runpath="$ORIGIN")
    (tmp_path / "log").write_text(run([app]).stderr)
    shown = elfcheck("explain", tmp_path / "log", app).stdout
    assert f"needs it   {callers[0]}" in shown
    assert f"It may also have been {callers[1]}." in shown


def test_the_graph_the_tree_and_the_page_show_a_call_with_its_origin(tmp_path):
    library(tmp_path / "libpart.so")
    first = opener(tmp_path / "libfirst.so", "libpart.so", runpath="$ORIGIN")
    app = program(tmp_path / "app", ["first"], [first], runpath="$ORIGIN")
    graph = elfcheck("graph", app).stdout
    nodes = {label: node for node, label in re.findall(r'(n\d+) \[label="([^"]+)"', graph)}
    assert f'{nodes["libfirst.so"]} -> {nodes["libpart.so"]} [style=dotted, label="code"]' in graph
    edge = f"libfirst.so may open libpart.so => {tmp_path}/libpart.so [code]"
    assert edge in elfcheck("tree", app).stdout
    assert edge in html.unescape(elfcheck(app, "--format", "html").stdout)


def test_a_missing_dependency_of_what_is_opened_is_a_warning(tmp_path):
    gone = library(tmp_path / "libgone.so.1")
    library(tmp_path / "libpart.so", needs=[gone])
    gone.unlink()
    first = opener(tmp_path / "libfirst.so", "libpart.so", runpath="$ORIGIN")
    app = program(tmp_path / "app", ["first"], [first], runpath="$ORIGIN")
    found = report(app)
    assert found.problems == [("warning", "library-not-found")]
    assert found["findings"][0]["loader_message"] in run([app]).stderr


@pytest.mark.parametrize("has_versioned", [True, False])
def test_a_name_without_its_version_counts_only_where_the_one_with_it_is_absent(tmp_path, has_versioned):
    gone = library(tmp_path / "libgone.so.1")
    library(tmp_path / "libpart.so", needs=[gone])
    gone.unlink()
    if has_versioned:
        library(tmp_path / "libpart.so.9")
    source = (
        OPENER % ("one", "RTLD_NOW") + 'int first(void) { return one("libpart.so.9") && one("libpart.so"); }'
    )
    first = library(tmp_path / "libfirst.so", source=source, runpath="$ORIGIN")
    app = program(tmp_path / "app", ["first"], [first], runpath="$ORIGIN")
    assert ("libgone.so.1" in run([app]).stderr) != has_versioned
    assert report(app).problems == ([] if has_versioned else [("warning", "library-not-found")])
    scenario = report("tree", app)["scenarios"][-1]
    assert str(tmp_path / "libpart.so") in [call.get("path") for call in scenario["dlopens"]]


@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
def test_two_callers_resolve_one_soname_differently(tmp_path, order):
    old, new = tmp_path / "old", tmp_path / "new"
    library(old / "libcore.so.8", ["older"], flags=[VERSIONED])
    core = library(new / "libcore.so.8", ["newer"], flags=[VERSIONED])
    library(new / "libtrain.so.8", calls=["newer"], needs=[core], runpath="$ORIGIN")
    callers = {
        "first": opener(tmp_path / "libfirst.so", "libcore.so.8", rpath="$ORIGIN/old"),
        "second": opener(tmp_path / "libsecond.so", "libtrain.so.8", runpath="$ORIGIN/new"),
    }
    source = "int first(void), second(void); int main(void) { return first() || second(); }"
    app = library(
        tmp_path / "app",
        needs=[callers[name] for name in order],
        source=source,
        runpath="$ORIGIN",
        flags=["-pie"],
    )
    found = report(app)
    assert found.problems == [("warning", "undefined-symbol")]
    [warning] = found["findings"]
    assert warning["provider"] == f"{old}/libcore.so.8"
    assert warning["loader_message"] in run([app]).stderr
    prove_fixes(warning, [app], changed=old)


def test_a_snapshot_keeps_the_calls(tmp_path):
    first = opener(tmp_path / "libfirst.so", "libabsent.so.4")
    assert elfcheck("snapshot", first, "-o", tmp_path / "kept").returncode == 0
    first.unlink()
    assert "libabsent.so.4" in elfcheck("tree", tmp_path / "kept").stdout


def test_code_with_countless_paths_is_given_up_on(tmp_path):
    branches = "".join(f"if (v[{i}]) n[{i % 60}] = {97 + i % 26};" for i in range(300))
    functions = "".join(
        f"void* f{i}(volatile int* v) {{ char n[64] = {{0}}; "
        f"for (;;) {{ {branches} if (dlopen(n, 2)) return 0; }} }}"
        for i in range(60)
    )
    path = build(tmp_path / "libmaze.so", "cc -O0 -xc", PRELUDE + functions)
    assert len(calls_in(path)) <= 512


def test_calls_are_found_throughout_code_that_several_threads_share(tmp_path):
    # Each filler moves what follows into another task, and to another place within its chunk.
    source = (
        PRELUDE + "__attribute__((noinline)) static void* open_it(const char* n) { return dlopen(n, 2); }"
    )
    for i in range(4):
        source += f"""void filler{i}(void) {{ __asm__(".fill {(4 << 20) + 21841 * i}, 1, 0x90"); }}
            void* f{i}(void) {{ return open_it("lib{i}.so"); }}"""
    path = build(tmp_path / "libwide.so", "cc -O1 -fno-toplevel-reorder -xc", source)
    for jobs in ("-j1", "-j4"):
        assert calls_in(path, jobs) == {f"lib{i}.so" for i in range(4)}


@pytest.mark.parametrize(("callers", "first"), [(200, "(char*)v"), (300, '"libfirst.so"')])
def test_the_last_of_many_callers_of_a_wrapper(tmp_path, callers, first):
    source = (
        PRELUDE + "__attribute__((noinline)) static void* open_it(const char* n) { return dlopen(n, 2); }"
    )
    for i, name in enumerate([first, *["(char*)v"] * callers, '"liblast.so"']):
        source += f"extern volatile long v; void* f{i}(void) {{ return open_it({name}); }}"
    path = build(tmp_path / "libmany.so", "cc -O1 -fno-toplevel-reorder -xc", source + "volatile long v;")
    assert "liblast.so" in calls_in(path)


def test_a_wrapper_whose_callers_are_not_followed_leaves_a_gap(tmp_path):
    source = (
        PRELUDE + "__attribute__((noinline)) static void* open_it(const char* n) { return dlopen(n, 2); }"
    )
    source += "".join(f"void* f{i}(void) {{ return open_it(0); }}" for i in range(300))
    source += 'void* last(void) { return open_it("liblast.so"); }'
    path = build(tmp_path / "libmany.so", "cc -O1 -fno-toplevel-reorder -xc", source)
    assert [gap["reason"] for gap in report(path)["gaps"]] == ["computed-dlopen"]


def test_a_frameworks_own_code_is_searched(venv):
    folder = venv.site / "torch/lib"
    gone = library(folder / "libgone.so.1")
    library(folder / "libtransport.so", needs=[gone])
    gone.unlink()
    library(folder / "libbroken.so", calls=["nowhere"])
    caller = opener(folder / "libcaller.so", "libtransport.so", "libbroken.so", runpath="$ORIGIN")
    torch(venv, "2.2.2", "12.1", [caller])
    assert report(venv.prefix).problems == [("warning", "undefined-symbol")]
    assert "libcaller.so is assumed not to open libtransport.so" in " ".join(
        report(venv.prefix)["assumptions"]
    )
    assert ("warning", "library-not-found") in report("tree", venv.prefix).problems


@pytest.mark.parametrize(("entries", "gaps"), [(8, []), (9, ["computed-dlopen"])])
def test_a_wrapper_in_too_many_tables_leaves_a_gap(tmp_path, entries, gaps):
    source = "__attribute__((noinline)) static void* open_it(const char* n) { return dlopen(n, 2); }"
    source += f'void* table[] = {{{"open_it, " * entries}}}; void* f(void) {{ return open_it("liba.so"); }}'
    path = build(tmp_path / "libtables.so", "cc -O1 -Wl,-z,nocombreloc -xc", PRELUDE + source)
    assert [gap["reason"] for gap in report(path)["gaps"]] == gaps
