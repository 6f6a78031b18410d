"""Fresh installs give no error, and the simulated import loads the files that the real one does."""

import os

import downloads
from cli import report
from oracle import files_loaded_by
from standins import driver_for


def own_files(prefix, paths):
    inside = [path for path in paths if path.startswith(f"{prefix.resolve()}/") and ".so" in path]
    return {path for path in inside if "/lib-dynload/" not in path}


def libraries(paths):
    return {path for path in paths if os.path.basename(path).startswith("lib")}


def compare_import(prefix, modules, *options, imported_later=None):
    real = files_loaded_by([prefix / "bin/python", "-c", f"import {', '.join(modules)}"])
    found = report(prefix, *options, *[word for module in modules for word in ("--import", module)])
    assert found.of("error") == []
    simulated = found.loaded("import " + ", ".join(modules))

    wanted, got = own_files(prefix, real), own_files(prefix, simulated)
    print(
        modules, len(wanted), "real", len(wanted & got), "also simulated", len(got - wanted), "only simulated"
    )
    later = (
        files_loaded_by([prefix / "bin/python", "-c", f"import {imported_later}"]) if imported_later else []
    )
    assert libraries(wanted) == libraries(got) - (set(later) - wanted)

    # Wherever they lie, libraries of one name must be the same copy.
    names = {os.path.basename(path) for path in libraries(real)}
    assert {path for path in simulated if os.path.basename(path) in names} <= set(real)

    # Not every import that an extension module makes is seen. The default check loads those too.
    whole = report(prefix)
    checked = {path for scenario in whole["scenarios"] for path in whole.loaded(scenario["name"])}
    assert wanted - libraries(wanted) <= checked


def compare_training(prefix, training, env=None):
    real = files_loaded_by([prefix / "bin/python", *training], env)
    simulated = report(prefix, "--import", "torch").loaded("import torch, then use the GPU")
    # These parts of cuDNN 9 load with the first graph, which takes a GPU.
    parts = {path for path in simulated if "libcudnn" in path}
    on_gpu = {path for path in parts if "libcudnn_engines" in path or "libcudnn_heuristic" in path}
    assert parts - on_gpu <= {path for path in real if "libcudnn" in path} <= parts


def test_scientific_stack():
    with downloads.venv("scientific", "numpy", "scipy", "pandas") as prefix:
        assert report(prefix).problems == []
        for module in ("numpy", "scipy", "scipy.linalg", "pandas"):
            compare_import(prefix, [module])


def test_conda_forge():
    with downloads.conda("python=3.12", "numpy", "scipy", "pillow", dependencies=True) as prefix:
        assert report(prefix).problems == []
        compare_import(prefix, ["numpy", "PIL.Image"])


def test_torch_1_13(tmp_path, training):
    with downloads.venv("torch-1.13", "torch==1.13.1") as prefix:
        assert report(prefix).problems == []
        compare_import(prefix, ["torch"], "--no-recipes")

        driver_for(tmp_path, prefix.glob("lib/*/site-packages/nvidia/cudnn/lib/libcudnn_*"))
        compare_training(prefix, training, {"LD_LIBRARY_PATH": str(tmp_path)})


def test_torch_2_2(training):
    with downloads.venv("torch-2.2", "torch==2.2.2", "numpy<2") as prefix:
        assert report(prefix).problems == []
        compare_import(prefix, ["torch"], "--no-recipes")
        compare_training(prefix, training)


def test_newest_torch_with_torchvision(training):
    with downloads.venv("torch-newest", "torch", "torchvision") as prefix:
        assert report(prefix).problems == []
        compare_import(prefix, ["torch", "torchvision"], "--no-recipes")
        compare_training(prefix, training)


def test_tensorflow():
    with downloads.venv("tensorflow", "tensorflow[and-cuda]") as prefix:
        assert report(prefix).problems == []
        compare_import(prefix, ["tensorflow"])


def test_jax():
    with downloads.venv("jax", "jax[cuda12]") as prefix:
        assert report(prefix).problems == []
        # jaxlib's _lapack.so names it, and nothing shows that this is for its first use.
        compare_import(prefix, ["jax"], imported_later="scipy.linalg")


def test_onnxruntime_cupy_and_ctranslate2():
    with downloads.venv("others", "onnxruntime-gpu", "cupy-cuda12x", "ctranslate2") as prefix:
        assert report(prefix).of("error") == []
        for module in ("onnxruntime", "cupy", "ctranslate2"):
            compare_import(prefix, [module])
