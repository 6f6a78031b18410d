"""Real targets that work as their makers ship them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

import downloads


@dataclass(frozen=True)
class Target:
    name: str
    fetch: Callable[[], AbstractContextManager[Path]]
    # Each is one check of the same download: a folder beneath it, then options.
    checks: tuple[tuple[str, ...], ...] = ((".",),)
    is_root: bool = False
    # Quick enough for CI.
    is_small: bool = False

    def also(self, *check):
        return replace(self, checks=(*self.checks, check))

    def small(self):
        return replace(self, is_small=True)


def venv(name, *requirements):
    return Target(name, lambda: downloads.venv(name, *requirements))


def conda(name, *specs):
    return Target(name, lambda: downloads.conda(*specs, dependencies=True))


def debian(name, *packages):
    return Target(name, lambda: downloads.debian(name, *packages), is_root=True).also(".", "--all")


H100 = ("--gpu", "H100", "--driver", "580.65.06")

GPU_STACKS = [
    venv("torch-1.13", "torch==1.13.1", "numpy<2"),
    venv("torch-2.2", "torch==2.2.2", "numpy<2").also(".", *H100),
    venv("vllm", "vllm==0.36.0").also(".", *H100),
    venv("sglang", "sglang==0.5.23"),
    venv("torch-newest", "torch", "torchvision"),
    venv("tensorflow", "tensorflow[and-cuda]"),
    venv("jax", "jax[cuda12]"),
    venv("cupy", "cupy-cuda12x[ctk]"),
    venv("onnxruntime", "onnxruntime-gpu[cuda,cudnn]"),
    venv("cudf", "cudf-cu12"),
]

OTHER_ENVIRONMENTS = [
    venv("scientific", "numpy", "scipy", "pandas"),
    venv("learning", "scikit-learn", "xgboost", "numba"),
    venv("pictures", "opencv-python-headless", "pillow", "matplotlib"),
    venv("tables", "pyarrow", "polars", "duckdb"),
    venv("web", "cryptography", "lxml", "psycopg2-binary", "grpcio", "pydantic", "uvloop").small(),
    venv("speech", "faster-whisper", "soundfile"),
    conda("conda-scientific", "python=3.12", "numpy", "scipy", "pillow"),
]

PREFIXES = [
    conda("julia", "julia=1.12.5"),
    conda("r-base", "r-base=4.6.1"),
    conda("rust", "rust"),
    conda("go", "go-nocgo"),
    conda("gcc", "gxx_linux-64"),
    conda("clang", "clang"),
    conda("openjdk", "openjdk"),
    conda("nodejs", "nodejs"),
    conda("ruby", "ruby"),
    conda("postgresql", "postgresql"),
    conda("ffmpeg", "ffmpeg"),
    conda("git", "git").small(),
    conda("cmake", "cmake"),
    conda("openmpi", "openmpi"),
]

CUDA_FOLDERS = [
    conda("nsight-compute", "nsight-compute=2026.1.0.9").also("nsight-compute-2026.1.0"),
    conda("nvcc", "cuda-nvcc"),
    conda("cudnn", "cudnn=9").also("lib"),
    conda("cuda-libraries", "libcusolver", "libcufft", "cuda-cudart", "nccl").also("lib"),
]

DEBIAN_ROOTS = [
    debian("debian-base", "bash"),
    debian("debian-python", "python3-numpy", "python3-pil", "python3-yaml"),
    debian("debian-servers", "apache2", "php", "nginx", "postgresql"),
    debian("debian-tools", "g++", "gdb", "git", "make", "zsh", "gawk", "sudo"),
    debian("debian-languages", "nodejs", "ruby", "lua5.4", "lua-socket", "tcl"),
]

TARGETS = GPU_STACKS + OTHER_ENVIRONMENTS + PREFIXES + CUDA_FOLDERS + DEBIAN_ROOTS
