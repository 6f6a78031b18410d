"""Python packages in a root or an image, whose own interpreter is the judge."""

import json
import shlex

import pytest
from cli import report, verified
from images import elfcheck
from oracle import paste_for_root, run_in_root
from standins import EXTENSION_SUFFIX, Packages, cudnn_8, nvidia_library, torch, torch_with_cudnn, write

SITE = "usr/local/lib/python3.11/dist-packages"
PYTHON = "/usr/bin/python3"


def for_any_python(site):
    """The image's Python need not be of the release that runs the tests."""
    for module in site.rglob(f"*{EXTENSION_SUFFIX}"):
        module.rename(str(module).removesuffix(EXTENSION_SUFFIX) + ".abi3.so")
    for record in site.glob("*.dist-info/RECORD"):
        record.write_text(record.read_text().replace(EXTENSION_SUFFIX, ".abi3.so"))


@pytest.fixture
def root(image):
    return (image.unpack() / "rootfs").rename(image.folder / "the root")


def test_a_wheel_is_removed_beneath_the_root(root):
    wheel = torch_with_cudnn(Packages(root / SITE))
    for_any_python(root / SITE)
    cudnn_8(root / "opt/cuda/lib64", "8.9.7", "newer")

    def train():
        env = {"LD_LIBRARY_PATH": "/opt/cuda/lib64"}
        return run_in_root(root, PYTHON, "-c", "import torch; torch.train()", env=env).returncode

    assert train() != 0
    [error] = report(root, "--library-path", "/opt/cuda/lib64").of("error")
    [removal] = [fix for fix in verified(error) if "env" not in fix]
    paste_for_root(removal["command"], root)
    assert [*wheel.glob("*.so*"), *(root / SITE).glob("nvidia_cudnn*")] == []
    assert train() == 0


@pytest.mark.parametrize("imports", [[], ["--import", "booster", "--import", "torch"]])
def test_an_import_order_is_run_by_the_roots_interpreter(root, imports):
    packages = Packages(root / SITE)
    new = nvidia_library(packages.site / "nvidia/nccl/lib/libnccl.so.2", ["ncclCommInit", "ncclCommRegister"])
    torch(packages, "2.2.2", "12.1", [new], calls=["ncclCommRegister"])
    old = nvidia_library(packages.site / "booster.libs/libnccl.so.2", ["ncclCommInit"])
    packages.package("booster", calls=["ncclCommInit"], needs=[old], rpath="$ORIGIN/../booster.libs")
    for_any_python(packages.site)

    [finding] = report(root, *imports).of("error" if imports else "warning")
    assert finding["loader_message"] in run_in_root(root, PYTHON, "-c", "import booster, torch").stderr
    [swap] = [fix for fix in verified(finding) if "env" not in fix]
    assert shlex.split(swap["command"])[:2] == ["chroot", str(root)]
    paste_for_root(swap["command"], root)


@pytest.mark.parametrize("has_pip", [True, False])
def test_an_images_fixes_are_dockerfile_lines(image, has_pip):
    packages = Packages(image.folder / "packages")
    torch_with_cudnn(packages)
    if has_pip:
        write(packages.site / "pip/__init__.py", "")
        packages.record("pip", "24.0", "pip")
    for_any_python(image.folder / "packages")
    image.add(image.folder / "packages", f"/{SITE}")
    image.add(cudnn_8(image.folder / "cuda", "8.9.7", "newer"), "/opt/cuda/lib64")
    image.configure([PYTHON, "-c", "import torch; torch.train()"], "LD_LIBRARY_PATH=/opt/cuda/lib64")
    assert image.start().returncode != 0

    [error] = elfcheck(image.layout).findings("error")
    assert {fix["command"].split()[0] for fix in verified(error)} == {"ENV", "RUN"}
    removal = "pip uninstall nvidia-cudnn-cu12" if has_pip else "RUN rm -r -- "
    assert removal in verified(error)[-1]["command"]


def test_a_file_that_the_users_recipe_reads_is_kept_from_a_gzip_layer(image):
    packages = Packages(image.folder / "packages")
    source = """import ctypes, json
from . import _native
def query():
    for name in json.load(open(__path__[0] + "/kernels.json")):
        ctypes.CDLL(name)
"""
    packages.package("engine", source)
    # A small file is kept whatever its name.
    write(packages.site / "engine/kernels.json", '["libm.so.6",' + " " * 100_000 + '"libkernels.so.3"]')
    for_any_python(packages.site)
    image.add(packages.site, f"/{SITE}")
    image.configure([PYTHON, "-c", "import engine; engine.query()"])
    recipe = write(
        image.folder / "engine.toml",
        'format = 1\n[[package]]\nmodule = "engine"\nsteps = [{ open = "engine/_native.*so" },\n'
        '  { names_in = "engine/kernels.json", from = "ctypes", when = "at the first query" }]\n',
    )
    [entry] = json.loads((image.layout / "index.json").read_text())["manifests"]
    manifest = json.loads((image.layout / "blobs" / entry["digest"].replace(":", "/")).read_text())
    assert manifest["layers"][-1]["mediaType"].endswith("+gzip")

    real = image.start().stderr.strip()
    for verdict in (
        elfcheck(image.unpack() / "rootfs", f"/{SITE}", "--recipe", recipe),
        elfcheck(image.layout, "--recipe", recipe),
        elfcheck("-", "--recipe", recipe, stdin=image.export("oci-archive").read_bytes()),
    ):
        [error] = verdict.findings("error")
        assert error["library"] == "libkernels.so.3"
        assert real.endswith("OSError: " + error["loader_message"])
