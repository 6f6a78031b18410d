"""NVIDIA's own libraries, opened in orders that fail."""

import downloads
import pytest
from cli import ELFCHECK, elfcheck, report
from oracle import as_options, dlopen_command, prove_fixes, run


def library_folder(spec):
    @pytest.fixture(scope="module")
    def folder():
        with downloads.conda(spec) as prefix:
            yield prefix / "lib"

    return folder


cuda_11_2 = library_folder("cudatoolkit=11.2.2")
cuda_11_7 = library_folder("cudatoolkit=11.7.1")
cudnn_8_4 = library_folder("cudnn=8.4.1.50")
cudnn_8_9 = library_folder("cudnn=8.9.7.29=hbc23b4c_3")
cusparse = library_folder("libcusparse=12.3.1.170")
jitlink_12_1 = library_folder("libnvjitlink=12.1.105")
jitlink_12_4 = library_folder("libnvjitlink=12.4.127")


def judged(steps, library_path=""):
    """The report, once its first error has been held against dlerror()."""
    env = {"LD_LIBRARY_PATH": library_path} if library_path else {}
    found = report(*as_options(*steps), env=env)
    real = run(dlopen_command(*steps), env)
    assert [error["loader_message"] for error in found.of("error")[:1]] == [real.stderr] * real.returncode
    return found


def test_nvjitlink_older_than_cusparse(cusparse, jitlink_12_1, jitlink_12_4):
    steps = [f"{cusparse}/libcusparse.so.12"]
    [error] = judged(steps, str(jitlink_12_1)).of("error")
    assert error["loader_message"].endswith("__nvJitLinkComplete_12_4, version libnvJitLink.so.12")
    assert judged(steps, str(jitlink_12_4)).problems == []

    both = f"{jitlink_12_1}:{jitlink_12_4}"
    prove_fixes(judged(steps, both).of("error")[0], dlopen_command(*steps), {"LD_LIBRARY_PATH": both})


def test_cublas_after_an_older_cublaslt(cuda_11_2, cuda_11_7):
    [error] = judged([f"{cuda_11_2}/libcublasLt.so.11", f"{cuda_11_7}/libcublas.so.11"]).of("error")
    assert error["loader_message"] == (
        f"{cuda_11_7}/libcublas.so.11: undefined symbol: cublasLtGetStatusString, version libcublasLt.so.11"
    )
    assert error["provider"] == f"{cuda_11_2}/libcublasLt.so.11"


def test_cublas_opened_lazily_loads_with_a_warning(cuda_11_2, cuda_11_7):
    found = judged([f"{cuda_11_2}/libcublasLt.so.11", f"{cuda_11_7}/libcublas.so.11,lazy"])
    assert found.problems == [("warning", "undefined-symbol")]
    assert found["findings"][0]["symbol"] == "cublasLtGetStatusString"


def test_cudnn_parts_of_two_releases(cudnn_8_4, cudnn_8_9, cuda_11_7):
    steps = [f"{cudnn_8_9}/libcudnn_cnn_infer.so.8,lazy", f"{cudnn_8_4}/libcudnn_cnn_train.so.8,lazy"]
    error = judged(steps, f"{cudnn_8_9}:{cuda_11_7}").of("error")[0]
    assert error["loader_message"] == (
        f"{cudnn_8_4}/libcudnn_cnn_train.so.8: undefined symbol: _ZTIN10cask_cudnn15ConvWgradShaderE, "
        "version libcudnn_cnn_infer.so.8"
    )


def test_cudnn_folders_warn_of_the_pairing(cudnn_8_4, cudnn_8_9, cuda_11_7):
    found = report(cudnn_8_9, cudnn_8_4, cuda_11_7)
    pair = (f"{cudnn_8_4}/libcudnn_cnn_train.so.8", f"{cudnn_8_9}/libcudnn_cnn_infer.so.8")
    [warning] = [f for f in found.of("warning") if (f["object"], f["provider"]) == pair]
    symbol = "_ZN10cask_cudnn2kr8isAmpereENS0_5spa_tE"
    assert symbol in [each["name"] for each in warning["symbols"]]
    assert symbol in elfcheck("-v", cudnn_8_9, cudnn_8_4).stdout
    assert found.of("error") == []


def test_wheel_folder_behind_an_older_toolkit(cuda_11_2):
    with downloads.wheel("nvidia-cublas-cu11==11.10.3.66") as site:
        folder = site / "nvidia/cublas/lib"
        assert report(site / "nvidia").problems == []

        # By name the toolkit's own cuBLAS loads. The wheel's fails, and that is the pairing to warn of.
        env = {"LD_LIBRARY_PATH": f"{cuda_11_2}:{folder}"}
        found = report(cuda_11_2, site / "nvidia")
        assert run(dlopen_command("libcublas.so.11"), env).returncode == 0
        assert found.of("error") == []
        real = run(dlopen_command(f"{folder}/libcublas.so.11"), env).stderr
        assert real in [warning["loader_message"] for warning in found.of("warning")]


def test_a_huge_library_is_not_read_whole(cudnn_8_9, cuda_11_7):
    library = cudnn_8_9 / "libcudnn_cnn_infer.so.8"
    assert library.stat().st_size > 500e6
    done = run(["/usr/bin/time", "-f", "%M", ELFCHECK, library, "--library-path", f"{cudnn_8_9}:{cuda_11_7}"])
    assert done.returncode == 0, done.stdout
    assert int(done.stderr) < 50 * 1024
