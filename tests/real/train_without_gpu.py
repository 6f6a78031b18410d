"""Imports torch, and then makes the real libraries load cuDNN's parts in the order that training does.

Takes the path of the library built from dlopen_from.c.
"""

import ctypes
import os
import sys
from pathlib import Path

import torch


def open_as_libtorch_cuda(name):
    mappings = Path("/proc/self/maps").read_text().splitlines()
    [start] = [line.split("-")[0] for line in mappings if "r-xp" in line and "libtorch_cuda.so" in line]
    instruction = int(start, 16) + ctypes.string_at(int(start, 16), 1 << 20).index(b"\xc3")
    ctypes.CDLL(sys.argv[1]).dlopen_from(name, os.RTLD_LAZY, ctypes.c_void_p(instruction))


if "libcudnn.so.9" in Path("/proc/self/maps").read_text():
    cudnn, parts = ctypes.CDLL("libcudnn.so.9"), ["Graph", "Ops", "Cnn", "Adv"]
else:
    cudnn, parts = ctypes.CDLL("libcudnn.so.8"), ["CnnInfer", "CnnTrain", "OpsTrain", "AdvInfer", "AdvTrain"]
    cudnn.cudnnOpsInferVersionCheck()
    if torch.__version__ >= "2.1":
        open_as_libtorch_cuda(b"libcudnn_cnn_infer.so.8")
# Training does not stop at a part of another release, as these checks would, so all are made.
failed = [part for part in parts if getattr(cudnn, f"cudnn{part}VersionCheck")() != 0]
sys.exit(f"version checks failed: {failed}" if failed else 0)
