"""What --gpu and --driver say of the first use: tools, runtimes that are linked in, and dropped cards."""

import pytest
from cli import elfcheck, report
from standins import cudnn_8, library, program, stub_driver, torch, write

# The imports by which the CUDA runtime is known, and the end of its cudaRuntimeGetVersion.
RUNTIME_CALLS = ["mkfifo", "dlopen", "dlvsym", "shm_open", "pthread_rwlockattr_setpshared"]
GET_VERSION = '__asm__("movl $%d, (%%rdi); xor %%eax, %%eax; ret");'


def with_static_runtime(path, source):
    return library(path, calls=RUNTIME_CALLS, source=source + "int main(void) {}", flags=["-pie"])


def test_a_runtime_that_is_linked_in_is_held_against_the_driver(tmp_path):
    app = with_static_runtime(tmp_path / "app", GET_VERSION % 13000)
    assert report(app, "--driver", "535.104.05").only("driver-too-old")["version"] == "13.0"
    assert report(app, "--driver", "580.65.06").problems == []


def test_a_runtime_whose_release_cannot_be_read_is_a_gap(tmp_path):
    found = report(with_static_runtime(tmp_path / "app", ""), "--driver", "535.104.05")
    assert "unread-cuda-runtime" in [gap["reason"] for gap in found["gaps"]]


def test_a_program_that_links_the_stub_driver(tmp_path):
    app = program(tmp_path / "app", needs=[stub_driver(tmp_path / "stubs")], rpath="$ORIGIN/stubs")
    assert report(app).problems == [("warning", "stub-driver")]


def test_a_dispatcher_without_its_parts(tmp_path):
    folder = cudnn_8(tmp_path / "lib", "8.9.2", "private")
    app = program(tmp_path / "app", needs=[folder / "libcudnn.so.8"], rpath="$ORIGIN/lib")
    assert report(app, "--gpu", "any").of("error") == []
    for part in folder.glob("libcudnn_*"):
        part.unlink()
    [error] = report(app, "--gpu", "any").of("error")
    assert "libcudnn_ops_infer.so.8" in str(error)


def test_a_driver_that_has_dropped_the_card(tmp_path):
    app = program(tmp_path / "app")
    assert report(app, "--gpu", "V100", "--driver", "590.44.01").only("gpu-dropped")["severity"] == "error"
    assert report(app, "--gpu", "V100", "--driver", "580.65.06").problems == []


@pytest.mark.parametrize("name", ["TITAN X", "RTX 6000"])
def test_an_ambiguous_name_is_refused_with_the_candidates(tmp_path, name):
    done = elfcheck(program(tmp_path / "app"), "--gpu", name)
    assert done.returncode == 2
    assert done.stderr.count("sm_") >= 2, done.stderr


@pytest.mark.parametrize(("user", "severity"), [("vllm", "error"), ("other", "warning")])
def test_triton_needs_a_compiler(tmp_path, venv, user, severity):
    torch(venv, "2.2.2", "12.1", [])
    for name in ("triton", user):
        write(venv.site / name / "__init__.py", "")
        venv.record(name, "3.0.0", name)
    assert "first-use" not in str(report(venv.prefix, "--gpu", "any").problems)
    finding = report(venv.prefix, "--gpu", "any", env={"PATH": str(tmp_path)}).only("first-use")
    assert finding["severity"] == severity
    assert "Failed to find C compiler" in str(finding)
    assert "first-use" not in str(report(venv.prefix, env={"PATH": str(tmp_path)}).problems)


@pytest.mark.parametrize(("plug_in", "works"), [("0.4.30", True), ("0.4.28", False)])
def test_jax_needs_the_plug_in_of_its_own_release(venv, plug_in, works):
    venv.package("jaxlib")
    venv.record("jaxlib", "0.4.30", "jaxlib")
    venv.record("jax-cuda12-plugin", plug_in, "jax_cuda12_plugin")
    lacking = [
        each["library"]
        for each in report(venv.prefix, "--gpu", "any")["findings"]
        if each["code"] == "first-use"
    ]
    assert ("JAX" not in lacking) == works


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("RuntimeError: Failed to find C compiler. Please specify via CC environment variable.", "first-use"),
        ("libgcc_s.so.1 must be installed for pthread_cancel to work", "library-not-found"),
        (
            'qt.qpa.plugin: Could not load the Qt platform plugin "xcb" in "/env/cv2/qt/plugins" '
            "even though it was found.",
            "foreign-plug-in",
        ),
        (
            "Error: The module '/app/fast.node'\nwas compiled against a different Node.js version using\n"
            "NODE_MODULE_VERSION 108. This version of Node.js requires\nNODE_MODULE_VERSION 115.",
            "other-node",
        ),
    ],
)
def test_explain_knows_the_message(line, code):
    assert [each["code"] for each in report("explain", "-", stdin=line.encode())["findings"]] == [code]
