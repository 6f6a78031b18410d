"""Real frameworks beside a system CUDA that does not suit them. Each verified fix is applied to a copy."""

import shutil
import subprocess

import downloads
import pytest
from cli import elfcheck, partial, report, verified
from oracle import prove_fixes, run
from standins import driver_for, nvidia_library


@pytest.fixture(scope="module")
def torch_2_2():
    with downloads.venv("torch-2.2", "torch==2.2.2", "numpy<2") as prefix:
        yield prefix


def judge_cudnn_clash(prefix, library_path, training):
    env = {"LD_LIBRARY_PATH": library_path}
    command = [prefix / "bin/python", *training]
    [error] = report(prefix, env=env).of("error")
    assert error["when"] == "at the first backward pass"
    assert run([prefix / "bin/python", "-c", "import torch"], env).returncode == 0
    assert error["program_message"].splitlines()[0] in run(command, env).stderr.splitlines()
    prove_fixes(error, command, env, prefix, copy="-al")
    # The calls in the code alone lead to the same.
    unaided = report(prefix, "--no-recipes", env=env)
    [warning] = [each for each in unaided.of("warning") if each.get("object") == error["object"]]
    assert warning["loader_message"] == error["loader_message"]
    # Only a recipe knows what else may fail afterwards.
    assert verified(warning) == [{key: fix[key] for key in fix if key != "leaves"} for fix in verified(error)]
    return error


def test_cudnn_8_9_7_over_torchs_8_9_2(tmp_path, torch_2_2, training):
    with downloads.conda("cudnn=8.9.7.29=hbc23b4c_3") as cudnn, downloads.scratch_copy(torch_2_2) as prefix:
        error = judge_cudnn_clash(prefix, f"{cudnn}/lib", training)
        env = {"LD_LIBRARY_PATH": f"{cudnn}/lib"}
        assert elfcheck("snapshot", prefix, "-o", tmp_path / "taken", env=env).returncode == 0
    assert report(tmp_path / "taken").of("error") == [error]
    assert len(verified(error)) == 3
    assert error["symbol"].startswith("_ZN5cudnn3cnn34layerNormFwd_execute_internal_impl")
    assert "pip uninstall nvidia-cudnn-cu12" in verified(error)[-1]["command"]


def test_cudnn_8_8_over_torchs_8_7(tmp_path, torch_2_2, training):
    """torch's build for CUDA 11.8 is not on PyPI, so the one for 12.1 is given that build's cuDNN and pin."""
    with (
        downloads.wheel("nvidia-cudnn-cu11==8.7.0.84") as own,
        downloads.wheel("nvidia-cudnn-cu11==8.8.1.3") as system,
        downloads.conda("cudatoolkit=11.7.1") as toolkit,
        downloads.scratch_copy(torch_2_2) as prefix,
    ):
        [site] = prefix.glob("lib/python*/site-packages")
        for old in (site / "nvidia/cudnn", *site.glob("nvidia_cudnn*")):
            shutil.rmtree(old)
        subprocess.run(["cp", "-al", own / "nvidia/cudnn", site / "nvidia"], check=True)
        subprocess.run(["cp", "-al", *own.glob("*.dist-info"), site], check=True)
        metadata = site / "torch-2.2.2.dist-info/METADATA"
        text = metadata.read_text()
        metadata.unlink()
        metadata.write_text(text.replace("cudnn-cu12", "cudnn-cu11").replace("8.9.2.26", "8.7.0.84"))
        # The wheel's cuDNN finds CUDA 11's cuBLAS beside itself, as in that build.
        for library in toolkit.glob("lib/libcublas*.so.11"):
            (site / "nvidia/cublas/lib" / library.name).symlink_to(library)
        for library in site.glob("nvidia/cublas/lib/*.so.11"):
            (site / "nvidia/cudnn/lib" / library.name).symlink_to(library)
        driver_for(tmp_path, own.glob("nvidia/cudnn/lib/libcudnn_*"))
        folders = f"{system}/nvidia/cudnn/lib:{site}/nvidia/cublas/lib:{tmp_path}"
        error = judge_cudnn_clash(prefix, folders, training)
    assert error["symbol"] == "_ZN10cask_cudnn2kr8isAmpereEPNS0_5spa_tERKi"
    assert error["program_message"].endswith("GET was unable to find an engine to execute this computation")


def test_torch_1_13_under_an_older_toolkit():
    with (
        downloads.venv("torch-1.13", "torch==1.13.1") as prefix,
        downloads.conda("cudatoolkit=11.2.2") as toolkit,
    ):
        env = {"LD_LIBRARY_PATH": f"{toolkit}/lib"}
        command = [prefix / "bin/python", "-c", "import torch"]
        [error] = report(prefix, env=env).of("error")
        assert run(command, env).stderr.endswith(f"OSError: {error['loader_message']}\n")
        assert error["loader_message"].endswith("cublasLtGetStatusString, version libcublasLt.so.11")
        [site] = prefix.glob("lib/python*/site-packages")
        assert [fix["env"]["LD_LIBRARY_PATH"] for fix in verified(error)] == [
            None,
            f"{site}/nvidia/cublas/lib:{toolkit}/lib",
        ]
        prove_fixes(error, command, env)


def test_torch_2_14_when_both_nccls_are_too_old():
    """The system's copy has what libtorch_python.so misses, but not all that libtorch_cuda.so does."""
    with (
        downloads.venv("torch-2.14-old-nccl", "torch==2.14.0", then="nvidia-nccl-cu13==2.27.7") as original,
        downloads.wheel("nvidia-nccl-cu13==2.28.9") as system,
        downloads.scratch_copy(original) as prefix,
    ):
        env = {"LD_LIBRARY_PATH": f"{system}/nvidia/nccl/lib"}
        command = [prefix / "bin/python", "-c", "import torch"]
        incurable, curable = report(prefix, env=env).of("error")
        assert run(command, env).stderr.endswith(f"ImportError: {incurable['loader_message']}\n")
        assert verified(incurable) + verified(curable) == []

        # A preload would end one of the two errors, but the required release mends the cause of both.
        assert partial(curable) == []
        for error in (incurable, curable):
            assert "install 'nvidia-nccl-cu13==2.30.7'" in error["fixes"][0]["command"]


def test_vllm_over_an_older_torch_with_no_driver(tmp_path):
    module = "vllm._C_stable_libtorch"
    with downloads.venv("vllm-old-torch", "vllm==0.35.0", then="torch==2.9.1") as prefix:
        driver_for(tmp_path, prefix.glob("lib/python*/site-packages/vllm/_C_stable_libtorch.*so"))
        env = {"LD_LIBRARY_PATH": str(tmp_path)}
        real = run([prefix / "bin/python", "-c", f"import torch, {module}"], env)
        [with_driver] = report(prefix, "--import", module, env=env).of("error")
        assert real.stderr.endswith(f"ImportError: {with_driver['loader_message']}\n")
        [without] = report(prefix, "--import", module).of("error")
        assert without["symbols"] == with_driver["symbols"]


def test_tensorflow_2_1_with_an_older_cudnn(tmp_path):
    """cuDNN 7.5.1 is not to be had, so it is a stand-in. TensorFlow refuses it only on a GPU."""
    specs = ("python=3.7", "pip", "cudatoolkit=10.1", "cudnn=7.6.5")
    with downloads.conda(*specs, dependencies=True) as prefix:
        install = [prefix / "bin/python", "-m", "pip", "install", "-q", "--no-cache-dir", "--prefer-binary"]
        subprocess.run([*install, "tensorflow==2.1.0", "protobuf<3.20"], check=True)
        assert run([prefix / "bin/python", "-c", "import tensorflow"]).returncode == 0
        assert report(prefix).problems == []

        source = "unsigned long cudnnGetVersion(void) { return 7501; }"
        old = nvidia_library(tmp_path / "libcudnn.so.7", source=source)
        [error] = report(prefix, "--preload", old).of("error")
        assert error["program_message"] == (
            "Loaded runtime CuDNN library: 7.5.1 but source was compiled with: 7.6.4."
        )
