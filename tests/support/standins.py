"""Tiny libraries and Python environments with the names and linkage of real ones."""

import hashlib
import io
import json
import mmap
import os
import re
import subprocess
import sysconfig
import tarfile
from pathlib import Path

from oracle import PYTHON

EXTENSION_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")


def library(
    path, defines=(), calls=(), needs=(), *, source="", soname=None, rpath=None, runpath=None, flags=()
):
    """`needs` are paths of libraries. With the flag VERSIONED, symbols get the soname as their version."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    code = [source]
    for index, name in enumerate([*defines, *calls]):
        code.append(f'void f{index}(void) __asm__("{name}");')
        code.append(f"void f{index}(void) {{}}" if name in defines else "")
    uses = "".join(f"f{index}();" for index in range(len(defines), len(defines) + len(calls)))
    code.append(f"__attribute__((used)) static void use(void) {{ {uses} }}")
    link = ["--no-as-needed", "--allow-shlib-undefined"]
    if "-pie" not in flags:
        link += ["-soname", soname or path.name]
    if rpath or runpath:
        link += ["--disable-new-dtags" if rpath else "--enable-new-dtags", "-rpath", rpath or runpath]
    command = [
        "cc",
        "-fPIC",
        "-o",
        path,
        "-x",
        "c",
        "-",
        "-x",
        "none",
        *([] if "-pie" in flags else ["-shared"]),
    ]
    command += [word for option in link for word in ("-Xlinker", option)]
    built = subprocess.run(
        [*command, *flags, *needs], input=os.fsencode("\n".join(code)), capture_output=True
    )
    assert built.returncode == 0, built.stderr
    return path


VERSIONED = "-Wl,--default-symver"
NOW = "-Wl,-z,now"


def program(path, calls=(), needs=(), *, flags=(), **options):
    source = "static void use(void); int main(void) { use(); return 0; }"
    return library(path, (), calls, needs, source=source, flags=["-pie", *flags], **options)


def nvidia_library(path, *arguments, **options):
    return library(path, *arguments, runpath="$ORIGIN", flags=[VERSIONED], **options)


def stub_driver(folder):
    """As the toolkit's, it is known by the name of its source file."""
    return library(folder / "libcuda.so.1", source='char name[] = "stub.c";')


def greedy_library(path, size):
    """It takes `size` bytes of static thread-local storage."""
    source = f"""static __thread char block[{size}] __attribute__((tls_model("initial-exec")));
        char* get(void) {{ return block; }}"""
    return library(path, source=source)


def driver_for(folder, users):
    """cuDNN before 8.8 is linked against the driver, so it loads only if something defines what it calls."""
    calls = set()
    for path in users:
        # Some it takes with dlsym, so every such string counts.
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as contents:
            calls.update(name.decode() for name in re.findall(rb"\0(cu[A-Z]\w+)(?=\0)", contents))
    (folder / "libcuda.so").symlink_to(library(folder / "libcuda.so.1", sorted(calls)))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def extension(folder, name, *arguments, source="", **options):
    """A module that the real interpreter imports. It uses Py* symbols, as any does."""
    source += f"""
        struct {{ long base[5]; const char *name, *doc; long rest[6]; }}
            static definition = {{{{1}}, "{name}"}};
        void* PyModuleDef_Init(void*);
        void* PyInit_{name}(void) {{ return PyModuleDef_Init(&definition); }}
    """
    return library(Path(folder) / f"{name}{EXTENSION_SUFFIX}", *arguments, source=source, **options)


class Packages:
    def __init__(self, site):
        self.site = site

    def package(self, name, source="from . import _native", **options):
        write(self.site / name / "__init__.py", source)
        return extension(self.site / name, "_native", **options)

    def record(self, name, version, folder, requires=()):
        """Makes `folder` the contents of a distribution, as installed by uv."""
        metadata = self.site / f"{name.replace('-', '_')}-{version}.dist-info"
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {each}" for each in requires)]
        write(metadata / "METADATA", "\n".join(["Metadata-Version: 2.1", *lines, ""]))
        write(metadata / "INSTALLER", "uv\n")
        files = [path for path in [*(self.site / folder).rglob("*"), *metadata.iterdir()] if path.is_file()]
        rows = [f"{path.relative_to(self.site)},sha256={name},{path.stat().st_size}\n" for path in files]
        write(metadata / "RECORD", "".join(rows) + f"{metadata.name}/RECORD,,\n")
        return metadata


class Venv(Packages):
    def __init__(self, prefix, *options):
        subprocess.run([PYTHON, "-m", "venv", "--without-pip", *options, prefix], check=True)
        super().__init__(*prefix.glob("lib/python3*/site-packages"))
        self.prefix = prefix
        self.python = prefix / "bin/python"

    def command(self, script):
        return [self.python, "-c", script]


# As the real one, it opens a part by its bare name. `volatile` prevents a tail call, which
# would hide the caller.
OPENER = """
#include <dlfcn.h>
#include <stdio.h>
int %s(const char* name) {
  void* volatile part = dlopen(name, %s);
  if (!part) fprintf(stderr, "Could not load library %%s. Error: %%s\\n", name, dlerror());
  return !part;
}
"""


def cudnn_8(folder, release, private_symbol):
    """`private_symbol` is what cnn_train needs from cnn_infer."""
    major, minor, patch = map(int, release.split("."))

    def part(name, *arguments):
        constant = f"int cudnn_{name}_version = {major << 16 | minor << 8 | patch};"
        return nvidia_library(
            folder / f"libcudnn_{name}.so.8", *arguments, source="" if name == "cnn_train" else constant
        )

    nvidia_library(folder / "libcudnn.so.8", source=OPENER % ("dispatch", "RTLD_NOW"))
    operations = part("ops_infer")
    inference = part("cnn_infer", [private_symbol], [], [operations])
    part("cnn_train", [], [private_symbol], [inference])
    for name in ("ops_train", "adv_infer", "adv_train"):
        part(name)
    return folder


TORCH_INIT = """
import ctypes, glob, os, sys
_lib = os.path.join(os.path.dirname(__file__), "lib")
try:
    ctypes.CDLL(_lib + "/libtorch_global_deps.so", os.RTLD_GLOBAL)
except OSError:
    for _pattern in %r:
        ctypes.CDLL([path for site in sys.path for path in glob.glob(f"{site}/nvidia/{_pattern}")][0])
    ctypes.CDLL(_lib + "/libtorch_global_deps.so", os.RTLD_GLOBAL)
from . import _C

def train():
    cudnn = ctypes.CDLL("libcudnn.so.8")
    assert not cudnn.dispatch(b"libcudnn_ops_infer.so.8")
    ctypes.CDLL(_lib + "/libtorch_cuda.so").open_lazily(b"libcudnn_cnn_infer.so.8")
    for part in ("cnn_infer", "cnn_train", "ops_train", "adv_infer", "adv_train"):
        if cudnn.dispatch(f"libcudnn_{part}.so.8".encode()):
            os._exit(1)
"""


def torch(venv, release, cuda, needs, *, calls=(), requires=(), preloads=(), defines=()):
    """`needs` are libraries of nvidia-* wheels, which it finds by RPATH."""
    folder = venv.site / "torch"
    wheels = dict.fromkeys(f"$ORIGIN/../../nvidia/{path.parent.parent.name}/lib" for path in needs)
    rpath = ":".join([*wheels, "$ORIGIN"])
    core = library(folder / "lib/libc10.so", defines)
    library(folder / "lib/libtorch_global_deps.so", needs=needs, rpath=rpath)
    gpu = library(
        folder / "lib/libtorch_cuda.so",
        calls=calls,
        needs=[core, *needs],
        source=OPENER % ("open_lazily", "RTLD_LAZY"),
        rpath=rpath,
    )
    extension(folder, "_C", needs=[gpu], rpath="$ORIGIN/lib")
    write(folder / "__init__.py", TORCH_INIT % (list(preloads),))
    write(folder / "version.py", f"__version__ = '{release}'\ncuda: 'Optional[str]' = '{cuda}'\n")
    venv.record("torch", release, "torch", requires)
    return core


def torch_with_cudnn(venv, release="2.2.2", cuda="12.1", cudnn="8.9.2.26", **options):
    wheel = cudnn_8(venv.site / "nvidia/cudnn/lib", cudnn.rsplit(".", 1)[0], "_ZN5cudnn3cnn5olderEv")
    name = f"nvidia-cudnn-cu{cuda.split('.')[0]}"
    venv.record(name, cudnn, "nvidia/cudnn")
    requires = [f"{name} (=={cudnn}) ; platform_system == 'Linux'"]
    torch(venv, release, cuda, [wheel / "libcudnn.so.8"], requires=requires, **options)
    return wheel


def copy_with_libraries(root, *programs):
    """Copies programs of this host into a root, with all that they load."""
    listed = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    for path in {*programs, *re.findall(r"\s(/\S+) \(", listed)}:
        write(root / path.lstrip("/"), Path(path).read_bytes()).chmod(0o755)


def small_image(root, command, folder="/"):
    """An archive beside the root, as `docker save` writes it, with the root as its one layer."""
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as tar:
        tar.add(root, ".")
    settings = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "os": "linux",
        "config": {"Env": ["PATH=/bin"], "Cmd": command, "WorkingDir": folder},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(layer.getvalue()).hexdigest()]},
    }
    manifest = [{"Config": "config.json", "RepoTags": ["app:1"], "Layers": ["layer.tar"]}]
    members = {
        "manifest.json": json.dumps(manifest).encode(),
        "config.json": json.dumps(settings).encode(),
        "layer.tar": layer.getvalue(),
    }
    with tarfile.open(root.with_suffix(".tar"), "w") as tar:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            tar.addfile(member, io.BytesIO(contents))
    return root.with_suffix(".tar")
