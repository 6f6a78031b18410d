"""--gpu, on stand-ins whose GPU code is headers alone."""

import gzip
import tarfile

import pytest
from cli import SOURCE, elfcheck, report, verified
from gpu_code import container, source_with
from standins import extension, library, torch, write

TORCH_2_2 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"


def gpu_torch(venv, *containers, **options):
    core = torch(venv, "2.2.2", "12.1", [])
    return library(
        venv.site / "torch/lib/libtorch_cuda.so",
        needs=[core],
        rpath="$ORIGIN",
        source=source_with(*containers, **options),
    )


def kernels(path, *containers, **options):
    return library(path, source=source_with(*containers, **options))


@pytest.mark.parametrize(
    ("built", "gpu", "code"),
    [
        ("sm_80", "8.0", None),
        ("sm_80", "sm_89", None),
        ("sm_86", "sm_80", "no-kernel-image"),
        ("sm_80", "sm_90", "no-kernel-image"),
        ("sm_80 compute_80", "sm_120", "ptx-only"),
        ("compute_90", "sm_89", "no-kernel-image"),
        ("sm_90a", "sm_90", None),
        ("sm_100a compute_100a", "sm_103", "no-kernel-image"),
        ("sm_100f", "sm_103", None),
        ("compute_100f", "sm_103", "ptx-only"),
        ("compute_100f", "sm_120", "no-kernel-image"),
    ],
)
def test_which_code_runs_where(tmp_path, built, gpu, code):
    found = report(kernels(tmp_path / "libk.so", built), "--gpu", gpu)
    assert [finding["code"] for finding in found["findings"]] == [code] * bool(code)
    assert found.of("error") == []


@pytest.mark.parametrize(
    ("name", "architecture"),
    [
        ("RTX 5090", 120),
        ("rtx5090", 120),
        ("NVIDIA GeForce RTX 4070 Ti SUPER", 89),
        ("NVIDIA GeForce RTX 3060 Laptop GPU", 86),
        ("NVIDIA A100-SXM4-80GB", 80),
        ("NVIDIA A100 80GB PCIe MIG 1g.10gb", 80),
        ("NVIDIA H100 80GB HBM3", 90),
        ("NVIDIA GH200 480GB", 90),
        ("GPU 0: Tesla V100-PCIE-16GB (UUID: GPU-1)", 70),
        ("NVIDIA A10G", 86),
        ("Quadro RTX 6000", 75),
        ("NVIDIA RTX 6000 Ada Generation", 89),
        ("NVIDIA RTX A6000", 86),
        ("NVIDIA RTX PRO 6000 Blackwell Workstation Edition", 120),
        ("compute_86", 86),
        (" 12.1 ", 121),
    ],
)
def test_names(tmp_path, name, architecture):
    found = report(kernels(tmp_path / "libk.so", "sm_35"), "--gpu", name)
    assert found.only("no-kernel-image")["version"] == f"sm_{architecture}"


@pytest.mark.parametrize("name", ["RTX 5099", "", "sm_", "12", "8.10"])
def test_an_unknown_name_gets_the_nearest(name):
    done = elfcheck("/bin/sh", "--gpu", name)
    assert done.returncode == 2
    assert ("RTX 5090" if "RTX" in name else "The nearest are") in done.stderr


def test_a_frameworks_main_library_is_an_error_for_the_cards_that_it_lacks(venv):
    main = gpu_torch(venv, *[TORCH_2_2] * 20, "sm_120a", payload=8)
    assert report(venv.prefix, "--gpu", "H100", "--gpu", "RTX 4090")["findings"] == []
    [error] = report(venv.prefix, "--gpu", "H100", "--gpu", "RTX 5090", "--gpu", "B200")["findings"]
    assert (error["severity"], error["object"], error["version"]) == ("error", str(main), "sm_100, sm_120")
    assert "sm_86, sm_90, sm_120a, and no PTX" in error["evidence"][0]
    assert "CUDA 12.8 or later" in error["fixes"][0]["description"]


def test_one_warning_lists_a_packages_files_and_spares_those_for_other_cards(venv):
    write(venv.site / "fast/__init__.py", "from . import _one, _two, _hopper")
    for name, built in (("_one", "sm_80 sm_90"), ("_two", "sm_80 sm_90"), ("_hopper", "sm_90a")):
        extension(venv.site / "fast", name, source=source_with(built))
    assert report(venv.prefix, "--gpu", "A100")["findings"] == []
    [warning] = report(venv.prefix, "--gpu", "sm_120")["findings"]
    assert (warning["severity"], len(warning["files"])) == ("warning", 3)
    assert 'TORCH_CUDA_ARCH_LIST="12.0"' in warning["fixes"][1]["description"]


def test_the_stub_that_linking_leaves_is_listed_and_not_judged(tmp_path):
    path = kernels(tmp_path / "libfft.so", "sm_75", payload=592)
    found = report(path, "--gpu", "H100")
    assert found.problems == []
    assert "libfft.so is not where nvcc puts kernels" in found.only("not-analysed")["message"]
    [row] = [row for row in report("inventory", path)["inventory"] if row["path"] == str(path)]
    assert row["gpu_code"]["cubin"] == ["sm_75"]


def test_no_change_of_the_search_path_is_called_a_fix_for_missing_kernels(tmp_path):
    old, other = (kernels(tmp_path / name / "libcublas.so.12", "sm_80") for name in ("old", "other"))
    path = f"{old.parent}:{other.parent}"
    found = report("--dlopen", old.name, "--gpu", "sm_120", env={"LD_LIBRARY_PATH": path})
    assert not any(fix["verified"] for fix in found.only("no-kernel-image")["fixes"])


def test_a_driver_too_old_for_the_ptx_or_for_the_card(tmp_path):
    path = kernels(tmp_path / "libk.so", "compute_80", language=84)
    assert report(path, "--gpu", "H100", "--driver", "550.54").problems == []
    assert (
        "PTX of CUDA 12.4"
        in report(path, "--gpu", "H100", "--driver", "535.104").only("driver-too-old")["message"]
    )
    assert (
        "driver 570" in report(path, "--gpu", "RTX 5090", "--driver", "550").only("driver-too-old")["message"]
    )


def test_what_cannot_be_judged_is_said(tmp_path):
    assert report("/bin/sh", "--gpu", "H100").only("not-analysed")["severity"] == "note"
    cut = kernels(tmp_path / "libk.so", container("sm_90")[:-16])
    assert report(cut, "--gpu", "H100").problems == [("warning", "not-analysed")]
    done = elfcheck(SOURCE / "testdata/snapshots/version-1.snapshot", "--gpu", "H100")
    assert (done.returncode, "cannot tell" in done.stderr) == (2, True)


def test_a_cpu_build_fails_only_where_a_gpu_is_required(venv):
    write(venv.site / "torch/__init__.py", "from . import _C")
    extension(venv.site / "torch", "_C")
    venv.record("torch", "2.2.2", "torch")
    assert report(venv.prefix).problems == []
    assert report(venv.prefix, "--gpu", "any").problems == [("error", "cpu-fallback")]


def test_a_missing_gpu_library_fails_only_where_a_gpu_is_required(venv):
    write(venv.site / "ctranslate2/__init__.py", "from . import _ext")
    core = library(venv.site / "ctranslate2/libctranslate2.so.4")
    extension(venv.site / "ctranslate2", "_ext", needs=[core], rpath="$ORIGIN")
    venv.record("ctranslate2", "4.5.0", "ctranslate2")
    assert report(venv.prefix).problems == [("warning", "library-not-found")]
    assert report(venv.prefix, "--gpu", "any").problems == [("error", "library-not-found")]


def test_onnxruntime_over_its_gpu_build(venv):
    folder = venv.site / "onnxruntime/capi"
    write(folder.parent / "__init__.py", "from .capi import onnxruntime_pybind11_state")
    extension(folder, "onnxruntime_pybind11_state", source="char large[99999] = {1};")
    provider = library(folder / "libonnxruntime_providers_cuda.so")
    venv.record("onnxruntime-gpu", "1.20.0", "onnxruntime")
    assert report(venv.prefix, "--gpu", "any").problems == []
    provider.rename(venv.prefix / "aside")
    extension(folder, "onnxruntime_pybind11_state")
    venv.record("onnxruntime", "1.20.0", "onnxruntime")
    (venv.prefix / "aside").rename(provider)
    assert (
        "installed over onnxruntime-gpu"
        in report(venv.prefix, "--gpu", "any").only("cpu-fallback")["message"]
    )


def test_inventory_snapshots_and_diff_have_it(tmp_path, venv):
    main = gpu_torch(venv, TORCH_2_2)
    found = report("inventory", venv.prefix)
    [row] = [row for row in found["inventory"] if row["path"] == str(main)]
    assert row["gpu_code"] == {"cubin": TORCH_2_2.split(), "ptx": []}
    assert "runs on sm_50 to sm_90." in found["remarks"][0]

    elfcheck("snapshot", venv.prefix, "-o", tmp_path / "old")
    assert (
        report(tmp_path / "old", "--gpu", "12.0")["findings"]
        == report(venv.prefix, "--gpu", "12.0")["findings"]
    )
    library(main, source=source_with("sm_90 sm_120"))
    assert (
        report("diff", tmp_path / "old", venv.prefix, "--gpu", "12.0").only("no-kernel-image")["status"]
        == "fixed"
    )


def test_a_library_too_large_to_hold_is_read_as_it_streams_by(tmp_path):
    write(
        tmp_path / "section", container("sm_80 sm_90 compute_90", payload=1 << 20) * 40 + container("sm_75")
    )
    source = f'__asm__(".section .nv_fatbin, \\"a\\"; .balign 8; .incbin \\"{tmp_path}/section\\"; .text");'
    path = library(tmp_path / "lib/libk.so", source=source)
    with gzip.open(tmp_path / "lib.tar.gz", "wb", 1) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(path.parent, "lib")
    [row] = [
        row
        for row in report("inventory", tmp_path / "lib.tar.gz")["inventory"]
        if row["path"].endswith("/libk.so")
    ]
    assert row["gpu_code"] == {"cubin": ["sm_75", "sm_80", "sm_90"], "ptx": ["sm_90"]}


def test_ptx_that_the_driver_cannot_compile_is_a_warning_for_a_side_extension(venv):
    gpu_torch(venv, TORCH_2_2)
    write(venv.site / "side/__init__.py", "from . import _kernels")
    extension(venv.site / "side", "_kernels", source=source_with("compute_80", language=90))
    found = report(venv.prefix, "--gpu", "H100", "--driver", "535.104.05")
    assert found.problems == [("warning", "driver-too-old")]


def test_a_fix_is_tried_against_the_gpu_too(tmp_path):
    """The folder that has the missing library also has a copy of another, without code for the card."""
    good = kernels(tmp_path / "own/libkernels.so.1", "sm_90")
    engine = library(tmp_path / "own/libengine.so.1", needs=[good], runpath="$ORIGIN")
    kernels(tmp_path / "app/lib/libkernels.so.1", "sm_50")
    user = library(tmp_path / "app/libuser.so.1", needs=[library(tmp_path / "app/lib/libextra.so.1")])

    def sets_path(*options):
        finding = report(user, engine, *options).only("library-not-found")
        return any("LD_LIBRARY_PATH" in fix.get("env", {}) for fix in verified(finding))

    assert sets_path()
    assert not sets_path("--gpu", "sm_90")
