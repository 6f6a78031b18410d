"""What one package needs of another at import. The real interpreter judges each verdict and each message."""

import re
import zipfile

import pytest
from cli import SOURCE, elfcheck, report
from oracle import run
from standins import extension, write


def read_cases():
    for path in sorted((SOURCE / "tests/python/cases").glob("[a-z]*.md")):
        for case in path.read_text().split("\n## ")[1:]:
            yield pytest.param(case, id=case.partition("\n")[0])


def last_line(venv, module="app"):
    return run(venv.command(f"import {module}")).stderr.splitlines()[-1]


@pytest.mark.parametrize("case", list(read_cases()))
def test_cpython_confirms_the_case(venv, case):
    for path, text in re.findall(r"^```py (\S+)\n(.*?)^```", case, re.MULTILINE | re.DOTALL):
        write(venv.site / path, text)
    for name, version in re.findall(r"^Installed: (\S+) (\S+)", case, re.MULTILINE):
        venv.record(name, version, name)
    # Debian's own sitecustomize would hide a case's.
    env = {"PYTHONPATH": str(venv.site)} if "sitecustomize" in case else {}
    real = run(venv.command("import app"), env)
    errors = report(venv.prefix, env=env).of("error")
    if failure := re.search(r"^Fails with ([\w-]+): `(.*)`", case, re.MULTILINE):
        assert real.stderr.splitlines()[-1].startswith(failure[2])
        assert [(each["code"], each["program_message"]) for each in errors] == [
            (failure[1], real.stderr.splitlines()[-1])
        ]
    else:
        assert (real.returncode, errors) == (0, [])


@pytest.fixture
def mismatched(venv):
    write(venv.site / "app/__init__.py", "from . import views")
    write(venv.site / "app/views.py", "import os\nfrom lib.urls import url_quote")
    write(venv.site / "lib/__init__.py", "")
    write(venv.site / "lib/urls.py", "def _url_quote(): pass")
    venv.record("app", "2.0.3", "app", ["lib>=2.0"])
    venv.record("lib", "3.1.0", "lib")
    return venv


def test_the_finding_names_both_releases_and_what_allowed_them(mismatched):
    [error] = report(mismatched.prefix)["findings"]
    assert error["message"] == "app 2.0.3 needs lib.urls.url_quote, which lib 3.1.0 does not have"
    assert (error["source_file"], error["source_line"]) == (str(mismatched.site / "app/views.py"), 2)
    assert error["evidence"] == [
        "The imports lead there: app -> app.views.",
        "app 2.0.3 requires lib>=2.0, which allows 3.1.0.",
        "lib.urls has _url_quote.",
        "To have releases tried, fetch some and check again with --find-links wheels: "
        "pip download --no-deps --only-binary :all: --python-version 3.11 -d wheels 'lib<3'",
    ]
    assert not any(fix["verified"] for fix in error["fixes"])
    assert "--upgrade app" in elfcheck(mismatched.prefix).stdout


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("from lib.urls import url_quote", "name-not-found"),
        ("import lib.urls\nlib.urls.url_quote", "name-not-found"),
        ("import lib.old", "module-not-found"),
    ],
)
def test_explain_finds_the_real_traceback_on_the_target(mismatched, source, code):
    write(mismatched.site / "app/views.py", source)
    log = run(mismatched.command("import app")).stderr.encode()
    assert report("explain", "-", stdin=log).problems == [("error", code)]
    [found] = report("explain", "-", mismatched.prefix, stdin=log)["findings"]
    assert found["message"] == report(mismatched.prefix).only(code)["message"]
    other = log.replace(b"url_quote", b"url_other").replace(b"lib.old", b"lib.other")
    assert report("explain", "-", mismatched.prefix, stdin=other).problems == [("warning", code)]


def test_why_takes_a_dotted_name(mismatched):
    [missing] = report("why", "lib.urls.url_quote", mismatched.prefix)["lookups"]
    assert missing["chain"] == [str(mismatched.site / "app/views.py")]
    assert [(each["path"], each["reason"]) for each in missing["candidates"]] == [
        (str(mismatched.site / "lib/urls.py"), "lacks it, and has _url_quote")
    ]
    [found] = report("why", "lib.urls", mismatched.prefix)["lookups"]
    assert found["result"] == str(mismatched.site / "lib/urls.py")


def test_a_refused_release_is_mended_by_the_one_that_is_required(mismatched):
    source = "import lib\nif int(lib.__version__[0]) < 4: raise ImportError('lib is too old')"
    write(mismatched.site / "app/views.py", source)
    write(mismatched.site / "lib/__init__.py", "__version__ = '3.1.0'")
    mismatched.record("app", "2.0.3", "app", ["lib>=4"])
    error = report(mismatched.prefix).only("version-refused")
    assert error["program_message"] == last_line(mismatched)
    assert "'lib>=4'" in error["fixes"][0]["command"]


def test_a_snapshot_gives_the_same_link_error(mismatched, tmp_path):
    elfcheck("snapshot", mismatched.prefix, "-o", tmp_path / "snapshot")
    assert report(tmp_path / "snapshot")["findings"] == report(mismatched.prefix)["findings"] != []


def test_a_snapshot_that_cuts_own_source_makes_no_name_a_missing_one(venv, tmp_path):
    write(venv.site / "app/__init__.py", "import own\nown.plain, own.guarded")
    venv.record("app", "1.0", "app")
    write(tmp_path / "project/own.py", "def plain(): pass\nif True:\n    def guarded(): pass")
    env = {"PYTHONPATH": str(tmp_path / "project")}
    assert run(venv.command("import app"), env).returncode == 0
    elfcheck("snapshot", venv.prefix, "-o", tmp_path / "snapshot", env=env)
    assert report(tmp_path / "snapshot")["findings"] == report(venv.prefix, env=env)["findings"] == []


@pytest.mark.parametrize("source", ["from collections import Mapping", "import inspect\ninspect.getargspec"])
def test_a_name_that_the_standard_library_has_dropped(venv, source):
    write(venv.site / "app/__init__.py", source)
    error = report(venv.prefix).only("name-not-found")
    # Python's traceback adds a suggestion to the exception's text.
    assert last_line(venv).startswith(error["program_message"])


def test_names_that_the_standard_library_makes_as_it_starts(venv):
    source = """
from ssl import PROTOCOL_TLS_CLIENT
from socket import AF_INET
from re import IGNORECASE, NOFLAG
from http.client import NOT_FOUND
from inspect import CO_GENERATOR
from hashlib import sha256
from multiprocessing import Pool
from os import getpid
from collections import abc, deque
from concurrent.futures import ThreadPoolExecutor
"""
    write(venv.site / "app/__init__.py", source)
    assert run(venv.command("import app")).returncode == 0
    assert report(venv.prefix)["findings"] == []


@pytest.mark.parametrize(("name", "is_there"), [("get_kind", True), ("old", False)])
def test_a_name_that_a_cython_module_does_not_spell(venv, name, is_there):
    strings = 'const char names[] = "cython_runtime\\0__test__\\0lib._native.get_kind";'
    write(venv.site / "lib/__init__.py", "from ._native import *")
    extension(venv.site / "lib", "_native", source=strings)
    write(venv.site / "app/__init__.py", f"from lib import {name}")
    assert report(venv.prefix).problems == ([] if is_there else [("error", "name-not-found")])


def test_a_module_that_its_packages_c_code_names_may_get_names_from_it(venv):
    write(venv.site / "lib/__init__.py", "from . import _native")
    extension(venv.site / "lib", "_native", source='const char filled[] = "\\0lib.kinds";')
    write(venv.site / "lib/kinds.py", "")
    write(venv.site / "app/__init__.py", "from lib.kinds import Text")
    assert report(venv.prefix).problems == []


def test_a_package_that_only_lacks_an_extra_is_a_note_unless_it_is_asked_for(venv):
    write(venv.site / "app/__init__.py", "import plots")
    venv.record("app", "1.0", "app", ['plots; extra == "drawing"'])
    assert [(each["severity"], each["code"]) for each in report(venv.prefix)["findings"]] == [
        ("note", "module-not-found")
    ]
    assert report(venv.prefix, "--import", "app").problems == [("error", "module-not-found")]


def test_a_single_file_beside_a_package_is_not_taken_for_the_way_in(venv):
    write(venv.site / "usb/__init__.py", "")
    write(venv.site / "libusb.py", "import absent")
    record = venv.record("libusb", "1.0", "usb") / "RECORD"
    write(record, record.read_text() + "libusb.py,,\n")
    assert report(venv.prefix).problems == []


def test_a_module_in_a_zip_file_is_followed(mismatched):
    with zipfile.ZipFile(mismatched.site / "bundle.egg", "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("zipped/__init__.py", "from . import inner")
        bundle.writestr("zipped/inner.py", "from lib.urls import url_quote")
    write(mismatched.site / "bundle.pth", "bundle.egg\n")
    write(mismatched.site / "app/views.py", "import zipped")
    error = report(mismatched.prefix).only("name-not-found")
    assert error["source_file"] == str(mismatched.site / "bundle.egg/zipped/inner.py")
    assert error["program_message"] == last_line(mismatched)


def test_a_zip_file_that_cannot_be_read_is_a_gap_and_no_error(venv):
    write(venv.site / "bundle.egg", "PK and no more")
    write(venv.site / "bundle.pth", "bundle.egg\n")
    write(venv.site / "app/__init__.py", "import zipped")
    done = elfcheck(venv.prefix, "--format", "json")
    assert '"zipped-module"' in done.stdout
    assert "module-not-found" not in done.stdout


COSTLY = "def costly(n):\n    for _ in range(60): n = n + 1\n    return n\ncostly(0)\n"


def test_a_link_error_behind_a_call_that_was_left_out_is_a_warning_that_names_it(mismatched):
    write(mismatched.site / "app/views.py", COSTLY + "if costly(1): from lib.urls import url_quote")
    assert "url_quote" in last_line(mismatched)
    found = report(mismatched.prefix)
    assert found.problems == [("warning", "name-not-found")]
    assert "a call at " + str(mismatched.site / "app/views.py:5") in " ".join(
        found["findings"][0]["evidence"]
    )


def test_a_link_error_under_a_condition_of_the_machine_is_not_reported(mismatched):
    write(mismatched.site / "app/views.py", "import os\nif os.getpid() == 1: from lib.urls import url_quote")
    assert report(mismatched.prefix)["findings"] == []


def test_a_gap_says_where_its_unknown_value_arose(venv):
    write(
        venv.site / "app/__init__.py",
        "import ctypes, os\nfrom .names import NAME\nctypes.CDLL(f'lib{NAME}.so')",
    )
    write(venv.site / "app/names.py", "import socket\nNAME = socket.gethostname().lower()")
    [gap] = [gap for gap in report(venv.prefix)["gaps"] if gap["reason"] == "computed-library"]
    assert f"what {venv.site}/app/names.py:2 gets from code or data that is not followed" in gap["message"]


IMPORT_ARRAY = (
    "numpy.core._multiarray_umath\\0_ARRAY_API is not PyCapsule object\\0multiarray failed to import"
)
FOR_NUMPY_2 = IMPORT_ARRAY + "\\0numpy._core._multiarray_umath"
SIZE_CHECK = "numpy\\0flatiter\\0size changed, may indicate binary incompatibility"


@pytest.mark.parametrize(
    ("numpy", "texts", "dtype_size", "message"),
    [
        ("2.1.0", IMPORT_ARRAY, 0, "ImportError: numpy.core.multiarray failed to import"),
        ("1.26.4", IMPORT_ARRAY, 0, None),
        ("2.1.0", FOR_NUMPY_2, 0, None),
        ("2.1.0", SIZE_CHECK, 96, "ValueError: numpy.dtype size changed"),
        ("2.1.0", SIZE_CHECK, 32, None),
        ("1.26.4", SIZE_CHECK, 96, None),
        (
            "1.26.4",
            FOR_NUMPY_2 + "\\0compiled against NumPy C-API version 0x%x (NumPy 2.0)",
            0,
            "ImportError: numpy._core.multiarray failed to import",
        ),
    ],
)
def test_numpys_c_interface(venv, numpy, texts, dtype_size, message):
    """tests/releases/compare holds these against real modules."""
    write(venv.site / "numpy/__init__.py", "")
    venv.record("numpy", numpy, "numpy")
    source = f"""const char texts[] = "{texts}";
        void* PyImport_ImportModule(const char*);
        void import_type(void* module, const char* package, const char* name, long size) {{}}
        void check(void) {{
          void* numpy = PyImport_ImportModule("numpy");
          import_type(numpy, "numpy", "dtype", {dtype_size});
          import_type(numpy, "numpy", "flatiter", 2632);
        }}"""
    write(venv.site / "app/__init__.py", "from . import _native")
    extension(venv.site / "app", "_native", source=source)
    errors = report(venv.prefix).of("error")
    assert [(each["code"], each["program_message"][: len(message)]) for each in errors] == (
        [("numpy-mismatch", message)] if message else []
    )


def test_the_attributes_of_a_library_object_itself_are_no_symbols(venv):
    source = "import ctypes\nctypes.CDLL(None)._FuncPtr\nassert not hasattr(ctypes.cdll, '_private')"
    write(venv.site / "app/__init__.py", source)
    assert run(venv.command("import app")).returncode == 0
    assert report(venv.prefix)["findings"] == []


def test_a_parameter_that_is_gone(venv):
    write(venv.site / "engine/__init__.py", "def start(size):\n    return size\n")
    write(venv.site / "app/__init__.py", "import engine\nengine.start(length=1)\n")
    venv.record("engine", "2.0", "engine")
    venv.record("app", "1.0", "app", ["engine"])
    real = run(venv.command("import app"))
    assert report(venv.prefix).only("parameter-not-found")["program_message"] == real.stderr.splitlines()[-1]
