"""Loads that the caller's code does not name: the C library's own, and those of manifests and variables."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from cli import report
from oracle import run, run_in_root
from standins import copy_with_libraries, library, program, small_image, write

SYSTEM = Path("/usr/lib/x86_64-linux-gnu")


def build(root, source):
    subprocess.run(["cc", "-xc", "-", "-o", root / "app"], input=source.encode(), check=True)


def agrees(root, problem):
    """Whether the program really works, of which the report must say the same."""
    works = run_in_root(root, "/app").returncode == 0
    assert report("--root", root, "/app").problems == ([] if works else [("warning", problem)])
    return works


def test_pthread_exit_needs_libgcc(root):
    build(root, "#include <pthread.h>\nint main(void) { pthread_exit(0); }")
    assert not agrees(root, "library-not-found")
    shutil.copy(SYSTEM / "libgcc_s.so.1", root / "lib/x86_64-linux-gnu")
    assert agrees(root, "library-not-found")


def test_iconv_needs_its_modules(root):
    build(root, '#include <iconv.h>\nint main(void) { return iconv_open("UTF-8", "KOI8-R") == (iconv_t)-1; }')
    assert not agrees(root, "gconv-missing")
    shutil.copytree(SYSTEM / "gconv", root / "usr/lib/x86_64-linux-gnu/gconv")
    assert agrees(root, "gconv-missing")


def test_a_name_service_needs_its_module(root):
    build(root, '#include <pwd.h>\nint main(void) { return !getpwnam("root"); }')
    write(root / "etc/passwd", "root:x:0:0::/:/bin/sh\n")
    write(root / "etc/nsswitch.conf", "passwd: compat\n")
    assert not agrees(root, "library-not-found")
    write(root / "etc/nsswitch.conf", "passwd: compat files\n")
    assert agrees(root, "library-not-found")


@pytest.mark.parametrize(
    ("loader", "manifest", "text"),
    [
        (
            "libvulkan.so.1",
            "usr/share/vulkan/icd.d/a.json",
            json.dumps({"ICD": {"library_path": "libcard.so"}}),
        ),
        ("libEGL.so.1", "etc/glvnd/egl_vendor.d/a.json", json.dumps({"ICD": {"library_path": "libcard.so"}})),
        ("libOpenCL.so.1", "etc/OpenCL/vendors/a.icd", "libcard.so\r\n"),
    ],
)
def test_a_driver_that_a_manifest_names(root, loader, manifest, text):
    folder = root / "lib/x86_64-linux-gnu"
    program(root / "app", needs=[library(folder / loader)])
    write(root / manifest, text)
    helper = library(folder / "libhelper.so.1")
    library(folder / "libcard.so", needs=[helper])
    assert report("--root", root, "/app").problems == []
    helper.unlink()
    [warning] = report("--root", root, "/app").of("warning")
    assert (warning["library"], Path(warning["object"]).name) == ("libhelper.so.1", "libcard.so")


def test_a_variable_leads_qt_to_the_plug_in_of_another_copy(venv):
    for name, core in (("widgets", "libQt5Core.so.5"), ("vision", "libQt5Core-0a1b2c3d.so.5.15.0")):
        qt = library(venv.site / name / core)
        venv.package(name, needs=[qt], rpath="$ORIGIN")
        library(venv.site / name / "plugins/platforms/libqxcb.so", needs=[qt], rpath="$ORIGIN/../..")
        venv.record(name, "1.0", name)
    both = [venv.prefix, "--import", "vision", "--import", "widgets"]
    assert report(*both).problems == []
    setting = "import os\nos.environ['QT_QPA_PLATFORM_PLUGIN_PATH'] = __path__[0] + '/plugins'\n"
    write(venv.site / "vision/__init__.py", setting + "from . import _native")
    assert "/vision/" in report(*both).only("foreign-plug-in")["object"]
    assert report(venv.prefix, "--import", "vision").problems == []


@pytest.mark.parametrize("age", [0, 7])
def test_an_addon_for_another_node(tmp_path, age):
    node = Path(shutil.which("node")).resolve()
    version = int(run([node, "-p", "process.versions.modules"]).stdout) - age
    source = f"""void node_module_register(void*);
        void node_register_module_v{version}(void) {{}}
        static void init(void) {{}}
        static struct {{ int version, flags; void *handle, *file, *plain, *in_context, *name, *rest[2]; }}
            module = {{{version}, 0, 0, "a.c", 0, init, "fast"}};
        __attribute__((constructor)) static void start(void) {{ node_module_register(&module); }}"""
    root = tmp_path / "root"
    copy_with_libraries(root, str(node))
    library(root / "app/node_modules/fast/fast.node", source=source)
    write(root / "app/server.js", "require('fast/fast.node')")
    real = run_in_root(root, node, "/app/server.js")
    assert ("NODE_MODULE_VERSION" in real.stderr) == bool(age)
    image = small_image(root, [str(node), "server.js"], "/app")
    codes = [code for _, code in report(image).problems]
    assert codes == (["other-node"] if age else [])
