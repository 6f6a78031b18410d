"""What a package's own code loads. The real interpreter judges each verdict and each message."""

import json
import subprocess
import textwrap

import pytest
from cli import elfcheck, report
from oracle import files_loaded_by, run
from standins import Venv, extension, library, write

PRELUDE = """import contextlib, ctypes, ctypes.util, glob, importlib, os, pathlib, platform, sys, sysconfig
HERE = os.path.dirname(__file__)
GONE = "libgone.so.1"
GOOD = HERE + "/libgood.so.1"
"""

FAILING = {
    "plain": "ctypes.CDLL(GONE)",
    "after a semicolon": "a = 1; ctypes.cdll.LoadLibrary(GONE)",
    "in a one-line suite": "if sys.platform == 'linux': ctypes.PyDLL(GONE)",
    "in a handler": "try: import not_installed\nexcept ImportError: ctypes.CDLL(GONE)",
    "in finally": "try: pass\nfinally: ctypes.CDLL(GONE)",
    "the wrong handler": "try: ctypes.CDLL(GONE)\nexcept ImportError: pass",
    "formatted": "ctypes.CDLL('lib%s.so.{}'.format(f'{2 - 1}') % 'gone')",
    "from a table": "ctypes.CDLL({'Linux': GONE, 'Darwin': 'x.dylib'}[platform.system()])",
    "from a variable": "ctypes.CDLL(os.environ.get('UNSET', GONE))",
    "in a method": """
        class Loader:
            def __init__(self, name): self.name = name
            @property
            def library(self): return ctypes.CDLL(self.name)
        Loader(GONE).library
    """,
    "candidates of a generator": """
        def names():
            yield "gone.dll"
            yield from (f"libgone.so.{n}" for n in range(2, 0, -1))
        def load():
            for name in names():
                try: return ctypes.CDLL(name)
                except OSError: continue
            raise ImportError("install gone")
        load()
    """,
    "a loop's else": """
        for name in ["libgone.so.2", GONE]:
            with contextlib.suppress(OSError):
                ctypes.CDLL(name)
                break
        else:
            raise RuntimeError("none of them")
    """,
    "a search that finds nothing": "if ctypes.util.find_library('gone') is None: raise OSError('no gone')",
    "None for the program": "ctypes.CDLL(ctypes.util.find_library('gone')).gone_start",
    "a missing function": "ctypes.CDLL(GOOD).newer_function.restype = None",
    "a handle that stays None": """
        try: handle = ctypes.CDLL(GONE)
        except OSError: handle = None
        handle.start()
    """,
    "local symbols": "ctypes.CDLL(GOOD)\nfrom . import _user",
    "a pattern": r"""
        import re
        for name in ("notes", GONE): re.match(r"lib.*\.so(\.\d+)?$", name) and ctypes.CDLL(name)
    """,
    "a file that is executed": "exec(open(HERE + '/settings.py').read())\nctypes.CDLL(CONFIGURED)",
    "a name that stays unbound": "try: handle = ctypes.CDLL(GONE)\nexcept OSError: pass\nhandle",
    "a library that is no module": "from . import plain",
    "a fallback that is not there": "try: from . import _broken\nexcept ImportError: import _broken",
    "either name": "name = 'gone.so.2' if os.getpid() == 0 else 'gone.so.1'\nctypes.CDLL(f'lib{name}')",
    "a later success": """
        try: ctypes.CDLL(GONE); works = True
        except OSError: works = False
        ctypes.CDLL(GOOD)
        if not works: raise ImportError("no gone")
    """,
    "either way to import it": "if os.getpid(): from . import _broken\nelse: import _broken",
    "import_module": "importlib.import_module('._broken', __name__)",
    "raised again": """
        try: from . import _broken
        except ImportError as error: raise RuntimeError(f"{error}; reinstall") from None
    """,
}

WORKING = {
    "a fallback": "try: from . import _broken\nexcept ImportError: _broken = None",
    "built-ins after a fallback": "try: from . import _broken\nexcept ImportError: float(ord('a'))",
    "a fallback, and then a registry that is not followed": """
        try: from . import _broken
        except ImportError: pass
        KINDS = {}
        class Base:
            def __init_subclass__(cls): KINDS[cls.__name__] = cls
        class Text(Base): pass
        if "Text" not in KINDS: raise RuntimeError("no such kind")
    """,
    "a later candidate": """
        for name in (GONE, GOOD):
            try: handle = ctypes.CDLL(name)
            except (ValueError, OSError): pass
        handle.good_function
    """,
    "another system": "if os.name == 'nt': ctypes.CDLL(GONE)\nelif sys.version_info < (3, 6): import _broken",
    "an else": "if hasattr(sys, 'path') or True: pass\nelse: ctypes.CDLL(GONE)",
    "never called": "def later(): ctypes.CDLL(GONE)",
    "only as a script": "if __name__ == '__main__': ctypes.CDLL(GONE)",
    "a cached loader that is asked again": """
        import functools
        names = [GONE, GOOD]
        @functools.cache
        def load(kind): return ctypes.CDLL(names.pop())
        load("good"), load("good")
    """,
    "a glob": "for path in glob.glob(HERE + '/libg*.so*'): ctypes.CDLL(path)",
    "pathlib": "ctypes.CDLL(next(pathlib.Path(__file__).resolve().parent.glob('libgood*')))",
    "a probe": "NEWER = hasattr(ctypes.CDLL(GOOD), 'newer_function')",
    "global symbols": "ctypes.CDLL(GOOD, mode=ctypes.RTLD_GLOBAL)\nfrom . import _user",
    "lazy flags": "sys.setdlopenflags(os.RTLD_LAZY)\nfrom . import _user",
    "a context manager": """
        @contextlib.contextmanager
        def quietly():
            try: yield
            except OSError: pass
        with quietly(): ctypes.CDLL(GONE)
    """,
}


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """Gives the environment, after making the source that of its one package."""
    folder = tmp_path_factory.mktemp("source")
    venv = Venv(folder / "env")
    package = venv.site / "sample"
    library(package / "libgood.so.1", ["good_function"])
    library(package / "plain.so")
    write(package / "settings.py", "CONFIGURED = GONE")
    extension(package, "_user", calls=["good_function"])
    extension(package, "_broken", needs=[library(folder / "build/libgone.so.1")])

    def with_source(source):
        write(package / "__init__.py", PRELUDE + textwrap.dedent(source))
        return venv

    return with_source


@pytest.mark.parametrize("name", FAILING)
@pytest.mark.parametrize("options", [(), ("--import", "sample")], ids=["default", "import"])
def test_a_load_that_ends_the_import_is_one_error(sample, name, options):
    venv = sample(FAILING[name])
    real = run(venv.command("import sample"))
    [error] = report(venv.prefix, *options)["findings"]
    assert error["severity"] == "error"
    assert error["program_message"] == real.stderr.splitlines()[-1]
    assert error["source_file"] == str(venv.site / "sample/__init__.py")


@pytest.mark.parametrize("name", WORKING)
def test_an_import_that_works_loads_the_same_files(sample, name):
    venv = sample(WORKING[name])
    real = files_loaded_by(venv.command("import sample"))
    found = report(venv.prefix, "--import", "sample")
    lazy_call = [("warning", "undefined-symbol")] * (name == "lazy flags")
    assert found.problems == report(venv.prefix).problems == lazy_call
    own = str(venv.site)
    assert {path for path in found.loaded("import sample") if path.startswith(own)} == {
        path for path in real if path.startswith(own)
    }


def test_the_finding_names_the_line_and_every_candidate(sample):
    venv = sample(FAILING["candidates of a generator"])
    error = report(venv.prefix).only("library-not-found")
    lines = (venv.site / "sample/__init__.py").read_text().splitlines()
    assert "return ctypes.CDLL(name)" in lines[error["source_line"] - 1]
    assert error["library"] == "libgone.so.2"
    assert "libgone.so.1" in elfcheck(venv.prefix).stdout


def test_an_unknown_condition_makes_a_warning(sample):
    venv = sample("if os.getpid() == 0: ctypes.CDLL(GONE)")
    assert report(venv.prefix).problems == [("warning", "library-not-found")]


def test_the_targets_variables_steer_the_code(sample, tmp_path):
    venv = sample("ctypes.CDLL(os.environ.get('SAMPLE_LIBRARY', GONE))")
    env = {"SAMPLE_LIBRARY": "libm.so.6", "UNRELATED": "kept private"}
    assert run(venv.command("import sample"), env).returncode == 0
    assert report(venv.prefix, env=env).problems == []
    elfcheck("snapshot", venv.prefix, "-o", tmp_path / "snapshot", env=env)
    assert report(tmp_path / "snapshot").problems == []
    body = (tmp_path / "snapshot").read_bytes().partition(b"\n")[2]
    assert (
        b"UNRELATED" not in subprocess.run(["zstd", "-d"], input=body, capture_output=True, check=True).stdout
    )


def test_find_library_does_not_search_as_dlopen_does(sample, tmp_path):
    venv = sample("if not ctypes.util.find_library('side'): raise ImportError('no side')")
    env = {"LD_LIBRARY_PATH": str(library(tmp_path / "libside.so.1").parent)}
    assert run(venv.command("import sample"), env).returncode == 1
    assert report(venv.prefix, env=env).problems == [("error", "library-not-found")]
    (tmp_path / "libside.so").symlink_to("libside.so.1")
    assert run(venv.command("import sample"), env).returncode == 0
    assert report(venv.prefix, env=env).problems == []


@pytest.mark.parametrize(
    ("source", "reason", "is_cut_short"),
    [
        ("def broken(:\nctypes.CDLL(GONE)", "unreadable-source", True),
        ("x = " + "[" * 5000 + "]" * 5000, "unreadable-source", True),
        ("def again(): again(); again(); ctypes.CDLL(GOOD)\nagain()", "unfollowed-call", False),
        ("while True:\n  while True: ctypes.CDLL(GOOD)\n" * 200, "step-limit", True),
        ("ctypes.CDLL(str(os.getpid()))", "computed-library", False),
        ("importlib.import_module(str(os.getpid()))", "computed-import", False),
        ("try: {}['key']\nexcept KeyError: import not_installed", "module-not-installed", False),
    ],
    ids=["broken", "nested", "recursive", "endless", "unknown library", "unknown module", "absent module"],
)
def test_source_that_cannot_be_followed_is_a_gap(sample, source, reason, is_cut_short):
    done = elfcheck(sample(source).prefix, "--import", "sample", "--format", "json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdict"]) == ((2, "incomplete") if is_cut_short else (0, "passes"))
    assert [finding["code"] for finding in found["findings"]] == ["not-analysed"] * is_cut_short
    gap = next(gap for gap in found["gaps"] if gap["reason"] == reason)
    assert (gap["scenario"], gap["cut_short"]) == ("import sample", is_cut_short)
    assert gap["file"].endswith("sample/__init__.py")
    assert gap["message"] in found["assumptions"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: ("# coding: latin-1\n" + text).encode("latin-1"),
    ],
    ids=["bom and crlf", "latin-1"],
)
def test_source_in_another_encoding(sample, save):
    venv = sample("")
    write(venv.site / "sample/__init__.py", save("import ctypes\nctypes.CDLL('libcafé.so')\n"))
    [error] = report(venv.prefix)["findings"]
    assert error["program_message"] == run(venv.command("import sample")).stderr.splitlines()[-1]


def test_a_module_that_the_user_names_is_never_optional(sample):
    venv = sample("")
    assert report(venv.prefix, "--import", "sample")["findings"] == []
    assert report(venv.prefix, "--import", "sample._broken").problems == [("error", "library-not-found")]


def test_a_module_whose_file_is_gone(venv):
    module = venv.package("gutted", "import gutted._native")
    venv.record("gutted", "1.0", "gutted")
    module.unlink()
    error = report(venv.prefix).only("module-not-found")
    assert error["program_message"] == run(venv.command("import gutted")).stderr.splitlines()[-1]
    assert error["object"] == str(module)


def test_a_folder_that_a_pth_files_code_adds(tmp_path, venv):
    extension(venv.site / "hidden/kit", "_native", needs=[library(tmp_path / "libgone.so.1")])
    write(venv.site / "hidden/kit/__init__.py", "from . import _native")
    write(venv.site / "kit.pth", f"import sys, os; sys.path.append(os.path.join('{venv.site}', 'hidden'))\n")
    [error] = report(venv.prefix, "--import", "kit")["findings"]
    assert error["loader_message"] in run(venv.command("import kit")).stderr


def test_a_script_is_followed_in_its_own_order_with_its_local_modules(tmp_path, sample):
    venv = sample("")
    write(
        tmp_path / "setup_libraries.py", f"import ctypes\nctypes.CDLL('{venv.site}/sample/libgood.so.1', 256)"
    )
    for order, works in (("setup_libraries, sample._user", True), ("sample._user, setup_libraries", False)):
        script = write(
            tmp_path / "train.py", f"def main():\n  import {order}\nif __name__ == '__main__':\n  main()"
        )
        assert (run([venv.python, script]).returncode == 0) == works
        found = report(script, venv.prefix)
        assert [finding["code"] for finding in found["findings"]] == ([] if works else ["undefined-symbol"])


def test_a_snapshot_gives_the_same_findings(sample, tmp_path):
    venv = sample(FAILING["a loop's else"])
    elfcheck("snapshot", venv.prefix, "-o", tmp_path / "snapshot")
    assert report(tmp_path / "snapshot")["findings"] == report(venv.prefix)["findings"] != []
