"""Real hosts of plug-ins: healthy, and with one dependency removed. Also the calls of real programs."""

import json
import os
import re
import subprocess

import downloads
import pytest
from cli import elfcheck, report
from oracle import dlopen_command, run

LIB = "/usr/lib/x86_64-linux-gnu"
JDK = "/usr/lib/jvm/java-17-openjdk-amd64"
PACKAGES = [
    *["openjdk-17-jre", "r-base-core", "nodejs", "node-sqlite3", "qt5ct", "mesa-utils"],
    *["libgl1-mesa-dri", "openssl", "python3", "vulkan-tools", "clinfo", "ocl-icd-libopencl1"],
    *["vainfo", "vdpauinfo", "systemd", "udev", "ffmpeg", "mpg123"],
    *["alsa-utils", "openal-info", "hwloc-nox", "libhwloc-plugins", "sqlite3", "curl"],
    *["sudo", "libsdl2-2.0-0", "libglfw3", "libepoxy0", "libwaffle-1-0", "waffle-utils"],
    *["p11-kit", "libnss3-tools", "gnutls-bin", "odbcinst"],
]


@pytest.fixture(scope="module")
def debian():
    with downloads.debian("hosts", *PACKAGES) as root:
        yield root


def inside(root, script):
    """With /proc, by which the JVM finds its own folder."""
    setting = f'mount -t proc proc {root}/proc && exec chroot {root} sh -c "$0"'
    return run(["unshare", "-rmpf", "sh", "-c", setting, script])


def opening(*paths):
    loads = "; ".join(f"ctypes.CDLL('{path}', ctypes.RTLD_GLOBAL)" for path in paths)
    return f'python3 -c "import ctypes; {loads}"'


HOSTS = {
    "JVM": (
        f"{JDK}/lib",
        "liblcms2.so.2",
        opening(*(f"{JDK}/lib/{n}.so" for n in ("server/libjvm", "libjava", "liblcms"))),
    ),
    "R": ("/usr/lib/R/library/grDevices/libs/cairo.so", "libtiff.so.6", "Rscript -e 'svg(\"/tmp/a.svg\")'"),
    "Node": (
        f"{LIB}/nodejs/sqlite3/lib/binding/napi-v6-linux-glibc-x64/node_sqlite3.node",
        "libsqlite3.so.0",
        "node -e 'require(\"sqlite3\")'",
    ),
    "Qt": ("/usr/bin/qt5ct", "libxcb-xinerama.so.0", "QT_DEBUG_PLUGINS=1 QT_QPA_PLATFORM=xcb qt5ct"),
    "Mesa": (f"{LIB}/libEGL_mesa.so.0", "libLLVM-15.so.1", "EGL_LOG_LEVEL=debug eglinfo"),
    "OpenSSL": (
        f"{LIB}/ossl-modules/legacy.so",
        "libcrypto.so.3",
        "openssl list -provider legacy -providers",
    ),
}


@pytest.mark.parametrize("name", HOSTS)
def test_debians_host(debian, name):
    target, library, script = HOSTS[name]
    assert report("--root", debian, target).problems == []
    with downloads.scratch_copy(debian) as root:
        (root / LIB[1:] / library).unlink()
        real = inside(root, script)
        # The JVM's folder has programs, beside which a library that none of them loads is otherwise a note.
        found = report("--root", root, target, *(["--all"] if name == "JVM" else []))
    messages = {each.get("loader_message", "") for each in found["findings"] if each["severity"] != "note"}
    assert messages == {f"{library}: cannot open shared object file: No such file or directory"}
    assert messages.pop() in real.stderr + real.stdout


def test_mkl():
    with downloads.conda("mkl=2023.2", dependencies=True) as prefix:
        assert report(prefix / "lib").problems == []
        with downloads.scratch_copy(prefix) as copy:
            (copy / "lib/libtbb.so.12").unlink()
            layer = copy / "lib/libmkl_tbb_thread.so.2"
            [error] = report(layer).of("error")
            assert error["loader_message"] == run(dlopen_command(f"{layer},lazy")).stderr


def test_pyinstaller(tmp_path):
    (tmp_path / "app.py").write_text("import numpy")
    with downloads.venv("pyinstaller", "pyinstaller", "numpy") as prefix:
        subprocess.run([prefix / "bin/pyinstaller", "--log-level=ERROR", "app.py"], cwd=tmp_path, check=True)
    folder = tmp_path / "dist/app"
    assert run([folder / "app"]).returncode == 0
    assert report(folder).problems == report(folder / "app").problems == []
    for path in list(folder.rglob("libgfortran*")):
        path.unlink()
    assert report(folder / "app")["findings"][0]["loader_message"] in run([folder / "app"]).stderr


def calling(library, *functions):
    calls = "; ".join(f"l.{function}" for function in functions)
    return (
        f"python3 -c \"from ctypes import *; l = CDLL('{library}'); b = create_string_buffer(4096); {calls}\""
    )


PROGRAMS = [
    *["eglinfo", "glxinfo", "vulkaninfo", "clinfo", "vainfo", "vdpauinfo"],
    *["openal-info", "qt5ct", "lstopo-no-graphics", "hwloc-info"],
    "java -version",
    "keytool -list -cacerts -storepass changeit",
    "Rscript -e 'solve(diag(2))'",
    "node -e 'require(\"sqlite3\")'",
    "openssl list -provider legacy -providers",
    "p11-kit list-modules",
    "p11tool --list-tokens",
    "certutil -N -d /tmp --empty-password",
    "sudo -V",
    "aplay -L",
    "mpg123 --list-modules",
    "journalctl -g x",
    "systemd-creds has-tpm2",
    "systemd-cryptenroll --fido2-device=list",
    "systemd-cryptenroll --tpm2-device=list",
    "systemd-dissect /etc/passwd",
    "wflinfo -p surfaceless_egl -a gles2",
    "wflinfo -p glx -a gl",
    "wflinfo -p gbm -a gl",
    "wflinfo -p wayland -a gl",
    *(f"ffmpeg -init_hw_device {kind}" for kind in ("cuda", "vulkan", "opencl", "qsv")),
    *(f"ffmpeg -f lavfi -i nullsrc -t 0.1 -c:v {codec} -f null -" for codec in ("h264_nvenc", "hevc_nvenc")),
    calling("libSDL2-2.0.so.0", "SDL_Init(0x7231)"),
    calling("libglfw.so.3", "glfwInit()", "glfwVulkanSupported()"),
    calling("libepoxy.so.0", "epoxy_has_egl()", "epoxy_has_glx(None)"),
    calling("libEGL.so.1", "eglGetDisplay(None)"),
]
CUDA = {
    "cuda_runtime/lib/libcudart.so.12": "cudaGetDeviceCount(b)",
    "cublas/lib/libcublas.so.12": "cublasCreate_v2(b)",
    "cudnn/lib/libcudnn.so.8": "cudnnCreate(b)",
    "cufft/lib/libcufft.so.11": "cufftPlan1d(b, 8, 41, 1)",
    "cusparse/lib/libcusparse.so.12": "cusparseCreate(b)",
    "nccl/lib/libnccl.so.2": "ncclGetUniqueId(b)",
    "cuda_cupti/lib/libcupti.so.12": "cuptiActivityEnable(1)",
}


def literal_calls(log, root):
    """glibc's own modules are loaded by an inner function, which is no call of dlopen."""
    pairs = re.findall(r"file=(\S+) \[0\];  dynamically loaded by (\S+) \[0\]", log)
    made = {(name, os.path.join("/usr/bin", caller)) for name, caller in pairs}
    return {
        (caller, name)
        for name, caller in made
        if not caller.endswith("/libc.so.6") and name.encode() + b"\0" in read_inside(root, caller)
    }


def read_inside(root, path):
    return subprocess.run(["chroot", root, "cat", path], capture_output=True).stdout


def names_found(root, caller):
    done = elfcheck("tree", "--no-recipes", "--root", root, caller, "--format", "json")
    calls = [call for each in json.loads(done.stdout)["scenarios"] for call in each["dlopens"]]
    name = os.path.basename(caller)
    return {call["name"] for call in calls if os.path.basename(call["caller"]) == name}


def test_calls_of_real_programs_are_found(debian):
    calls = set()
    for script in PROGRAMS:
        log = inside(debian, f"LD_DEBUG=files timeout 20 {script} </dev/null").stderr
        calls |= {(str(debian), *call) for call in literal_calls(log, debian)}
    with downloads.venv("torch-2.2", "torch==2.2.2", "numpy<2") as prefix:
        [site] = prefix.glob("lib/*/site-packages")
        scripts = [calling(f"{site}/nvidia/{library}", call) for library, call in CUDA.items()]
        for script in [*scripts, f"{prefix}/bin/python -c 'import torch; torch.cuda.is_available()'"]:
            log = run(["sh", "-c", script], {"LD_DEBUG": "files"}).stderr
            calls |= {("/", *call) for call in literal_calls(log, "/")}
        found = {(root, caller): names_found(root, caller) for root, caller, _ in calls}
    missed = sorted(call for call in calls if call[2] not in found[call[:2]])
    print(len(PROGRAMS) + len(CUDA) + 1, "programs,", len(calls), "calls, missed:", *missed, sep="\n")
    assert len(missed) <= len(calls) / 10


def test_the_real_loader_confirms_each_failed_load_on_a_whole_system(debian):
    findings = [
        each
        for each in report("--root", debian, "--all", "/usr")["findings"]
        if each["severity"] != "note" and each["code"] != "captured-symbols"
    ]
    # Debian leaves out the libraries of libcaca's OpenGL plug-in.
    assert findings
    for finding in findings:
        missing = finding["loader_message"].removesuffix(
            ": cannot open shared object file: No such file or directory"
        )
        assert f"\t{missing} => not found" in inside(debian, f"ldd {finding['object']}").stdout
    # The call itself, which stops at the first library that is missing.
    opens = calling("libcaca.so.0", "caca_create_display(None)")
    log = inside(debian, f"CACA_DRIVER=gl LD_DEBUG=files {opens}").stderr
    assert re.search(r"file=libGLU.so.1 \[0\];  needed by \S+/libgl_plugin.so", log)
