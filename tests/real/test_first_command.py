"""Breaks real environments as users do, pastes the first command that elfcheck prints, and imports again."""

import os
import shutil
import subprocess

import downloads
import pytest
from cli import report
from oracle import PYTHON, run, run_after
from standins import driver_for

# The installers that a command names need the caller's settings to reach their indexes.
OUTSIDE = {name: value for name, value in os.environ.items() if not name.startswith(("LD_", "PYTHON"))} | {
    "UV_NATIVE_TLS": "1",
    "UV_CACHE_DIR": str(downloads.CACHE / "uv"),
    "CONDA_PKGS_DIRS": str(downloads.CACHE / "conda-packages"),
    "DEBIAN_FRONTEND": "noninteractive",
}


@pytest.fixture(scope="module", autouse=True)
def _empty_caches():
    yield
    for name in () if os.environ.get("ELFCHECK_KEEP_DOWNLOADS") else ("UV_CACHE_DIR", "CONDA_PKGS_DIRS"):
        shutil.rmtree(OUTSIDE[name], ignore_errors=True)


@pytest.fixture
def folder(request):
    """On the caches' filesystem, so that installers link their files."""
    path = downloads.CACHE / "mended" / "".join(filter(str.isalnum, request.node.name))
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    yield path
    shutil.rmtree(path, ignore_errors=True)


def shell(script, **variables):
    subprocess.run(["bash", "-ec", script], env=OUTSIDE | variables, check=True, stdout=subprocess.DEVNULL)


def mend(target, command):
    assert run(command).returncode != 0, "the environment is not broken"
    found = report(*target)
    first = next((fix for finding in found["findings"] for fix in finding["fixes"] if fix["command"]), None)
    assert first, found["findings"]
    print(first["command"])
    done = run_after(first, command, OUTSIDE)
    assert done.returncode == 0, (first["command"], done.stderr[-2000:])


REPLACE = 'replace() { rm "$1"; cat > "$1"; }; '
CUDNN = "import torch; torch.backends.cudnn.version()"
CUBLAS = "import ctranslate2, ctypes; ctypes.CDLL('libcublas.so.12')"
OLD_TORCH = "add torch==2.2.2 'numpy<2'"
WHEELS = {
    "small: a deleted library": ("add numpy; rm $SITE/numpy.libs/libscipy_openblas*", "import numpy"),
    "small: a deleted module": ("add psutil; rm $SITE/psutil/_psutil_linux*.so", "import psutil"),
    "a deleted folder of libraries": ("add pillow; rm -r $SITE/pillow.libs", "import PIL.Image"),
    "a file cut short": (
        "add lxml; file=$(echo $SITE/lxml/etree*.so); head -c 20 $file >$SITE/cut; replace $file <$SITE/cut",
        "import lxml.etree",
    ),
    "wheels for another Python": (
        "uv pip install -q --python-version 3.12 --target $SITE markupsafe regex; add six",
        "import regex",
    ),
    "onnxruntime removed beside its GPU build": (
        "add onnxruntime-gpu; add onnxruntime; remove onnxruntime",
        "import onnxruntime; onnxruntime.get_device()",
    ),
    "onnxruntime over its GPU build": (
        "add onnxruntime-gpu; add onnxruntime",
        "import onnxruntime; assert 'CUDAExecutionProvider' in onnxruntime.get_available_providers()",
    ),
    "opencv removed beside the headless one": (
        "add opencv-python-headless; add opencv-python; remove opencv-python",
        "import cv2; cv2.imread",
    ),
    "CTranslate2 without cuBLAS": ("add ctranslate2", CUBLAS),
}
# An older release, as an old requirements file names it, with today's dependencies.
OLD_RELEASES = {
    f"{requirement} with today's dependencies": (f"add {requirement}", f"import {module}")
    for requirement, module in {
        "flask==2.0.3": "flask",
        "flask==1.1.4": "flask",
        "jinja2==2.11.3": "jinja2",
        "flask-login==0.6.2": "flask_login",
        "flask-wtf==0.14.3": "flask_wtf",
        "flask-sqlalchemy==2.5.1": "flask_sqlalchemy",
        "flask-restx==0.5.1": "flask_restx",
        "quart==0.18.3": "quart",
        "pandas==2.0.3": "pandas",
        "scikit-learn==1.2.2": "sklearn",
        "h5py==3.8.0": "h5py",
        "matplotlib==3.7.1": "matplotlib",
        "opencv-python-headless==4.9.0.80": "cv2",
        "pyarrow==14.0.1": "pyarrow",
        "librosa==0.9.2": "librosa",
        "flask==2.1.3": "flask",
        "numexpr==2.8.4": "numexpr",
    }.items()
}
TORCH = {
    "an older NCCL": (f"{OLD_TORCH}; add --no-deps nvidia-nccl-cu12==2.18.1", "import torch"),
    "no cuDNN wheel": (f"{OLD_TORCH}; remove nvidia-cudnn-cu12", "import torch"),
    "no NVIDIA wheels": (f"{OLD_TORCH}; remove $(cd $SITE; ls -d nvidia_* | cut -d- -f1)", "import torch"),
    "cu11 added and removed": (
        f"{OLD_TORCH}; add --no-deps nvidia-cudnn-cu11==8.5.0.96; remove nvidia-cudnn-cu11",
        CUDNN,
    ),
    "cu11 over cu12": (f"{OLD_TORCH}; add --no-deps nvidia-cudnn-cu11==8.5.0.96", CUDNN),
    "another torch under torchvision": (
        f"{OLD_TORCH}; add pillow requests setuptools==75.8.0; add --no-deps torchvision==0.16.2",
        "import torchvision; torchvision.extension._assert_has_ops()",
    ),
    "another torch under torchaudio": (f"{OLD_TORCH}; add --no-deps torchaudio==2.1.2", "import torchaudio"),
    "an old torchaudio beside the right torchvision": (
        f"{OLD_TORCH} torchvision==0.17.2; add --no-deps torchaudio==2.1.2",
        "import torchaudio, torchvision; torchvision.extension._assert_has_ops()",
    ),
    "cu12 added and removed beside cu13": (
        "add torch; both='nvidia-cudnn-cu12 nvidia-nccl-cu12'; add --no-deps $both; remove $both",
        "import torch",
    ),
    "an older NCCL under the newest torch": (
        "add torch; add --no-deps nvidia-nccl-cu13==2.27.7",
        "import torch",
    ),
    "another torch under vLLM": (
        "add vllm; add torch==2.9.1 torchvision torchaudio",
        "import torch, vllm._C_stable_libtorch",
    ),
}


@pytest.mark.parametrize(
    ("installer", "name"),
    [*(("uv", name) for name in WHEELS | OLD_RELEASES | TORCH), *(("pip", name) for name in WHEELS)],
)
def test_wheels(folder, installer, name):
    breakage, code = (WHEELS | OLD_RELEASES | TORCH)[name]
    subprocess.run([PYTHON, "-m", "venv", *(["--without-pip"] * (installer == "uv")), folder], check=True)
    python = folder / "bin/python"
    tools = {
        "uv": 'add() { uv pip install -q "$@"; }; remove() { uv pip uninstall -q "$@"; }; ',
        "pip": 'add() { $PYTHON -m pip install -q --no-compile "$@"; }; '
        'remove() { $PYTHON -m pip uninstall -qy "$@"; }; ',
    }
    [site] = folder.glob("lib/python3*/site-packages")
    shell(REPLACE + tools[installer] + breakage, VIRTUAL_ENV=str(folder), PYTHON=str(python), SITE=str(site))
    if needs_driver := list(site.glob("vllm/_C_stable_libtorch.*so")):
        driver_for(folder, needs_driver)
        code = f"import ctypes; ctypes.CDLL('{folder}/libcuda.so.1'); {code}"
    mend([folder], [python, "-c", code])


def test_a_venv_without_pip_or_uv(folder):
    subprocess.run([PYTHON, "-m", "venv", folder], check=True)
    python = folder / "bin/python"
    shell(f"{python} -m pip install -q flask==2.0.3; {python} -m pip uninstall -qy pip")
    mend([folder], [python, "-c", "import flask"])


def test_a_uv_project_stays_mended_after_its_next_sync(folder):
    shell(f"uv init -q --bare --python {PYTHON} {folder}; uv add -q --project {folder} pandas==2.0.3")
    command = [folder / ".venv/bin/python", "-c", "import pandas"]
    mend([folder / ".venv"], command)
    shell(f"uv sync -q --project {folder}")
    assert run(command).returncode == 0


CONDA = {
    "geos removed by force": ("shapely", "remove geos", "import shapely"),
    "PROJ removed by force": ("pyproj", "remove proj", "import pyproj"),
    "libspatialindex removed by force": ("rtree", "remove libspatialindex", "import rtree"),
    "a deleted library": ("pyzmq", "rm $PREFIX/lib/libsodium*", "import zmq"),
    "an older geos by force": ("shapely", "add --no-deps geos=3.9", "import shapely"),
}


@pytest.mark.parametrize("name", CONDA)
def test_conda(folder, name):
    package, breakage, code = CONDA[name]
    tools = """
        add() { micromamba install -qy -p $PREFIX --override-channels -c conda-forge "$@"; }
        remove() { micromamba remove -qy -p $PREFIX --force "$@"; }
        micromamba create -qy -p $PREFIX --override-channels -c conda-forge python=3.12 $PACKAGE
    """
    shell(tools + breakage, PREFIX=str(folder), PACKAGE=package)
    mend([folder], [folder / "bin/python", "-c", code])


@pytest.fixture(scope="module")
def slim():
    root = downloads.CACHE / "slim"
    shutil.rmtree(root, ignore_errors=True)
    root.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["mmdebstrap", "--quiet", "--variant=apt", "--include=python3", "bookworm", root], check=True
    )
    yield root
    shutil.rmtree(root)


SYSTEM = {
    "psycopg": "psycopg",
    "python-magic": "magic",
    "pyzbar": "pyzbar.pyzbar",
    "weasyprint": "weasyprint",
    "sounddevice": "sounddevice",
    "lightgbm": "lightgbm",
    "opencv-python": "cv2",
    "pyodbc": "pyodbc",
}


@pytest.mark.parametrize("package", SYSTEM)
def test_slim_debian(folder, slim, package):
    subprocess.run(["cp", "-a", slim, folder], check=True)
    site = folder / "usr/local/lib/python3.11/dist-packages"
    shell(f"uv pip install -q --python {PYTHON} --target {site} {package}")
    mend(["--root", folder, PYTHON], ["chroot", folder, PYTHON, "-c", f"import {SYSTEM[package]}"])
