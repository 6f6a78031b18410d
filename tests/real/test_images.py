"""Real torch beside a clashing system cuDNN, as an image and as a snapshot."""

import json
import shutil
import subprocess

import downloads
import pytest
from images import Image, elfcheck

# Training makes none of cuDNN's version checks, so one that fails must not end the script before the clash.
PAST_VERSION_CHECKS = "import runpy, sys; sys.exit = print; sys.argv.pop(0); runpy.run_path(sys.argv[0])"


@pytest.fixture(scope="module")
def torch():
    with downloads.venv("torch-2.2", "torch==2.2.2", "numpy<2") as prefix:
        yield prefix


@pytest.fixture(scope="module")
def cudnn():
    with downloads.conda("cudnn=8.9.7.29=hbc23b4c_3") as prefix:
        yield prefix / "lib"


def test_image_gives_the_error_of_a_chroot_and_a_fix_that_works_there(torch, cudnn, training, tmp_path):
    try:
        image = Image.debian(tmp_path)
        image.add(torch, "/opt/venv")
        image.add(cudnn, "/usr/local/cuda/lib64")
        for path in training:
            image.add(path, f"/app/{path.name}")
        command = [
            "/opt/venv/bin/python",
            "-c",
            PAST_VERSION_CHECKS,
            *(f"/app/{path.name}" for path in training),
        ]
        image.configure(command, "LD_LIBRARY_PATH=/usr/local/cuda/lib64")

        error = elfcheck(image.layout).findings("error")[0]
        real = image.start(with_proc=True)
        assert real.returncode != 0
        assert error["loader_message"] in real.stdout + real.stderr
        assert "COPY lib /usr/local/cuda/lib64" in json.dumps(error)
        # Only the libraries' own bytes tell these releases: no package record came with the copy.
        assert {"cuDNN 8.9.7", "cuDNN 8.9.2"} <= {file.get("release", "")[:11] for file in error["files"]}

        fix = error["fixes"][0]
        assert fix["verified"] and fix["command"].startswith("ENV ")
        image.configure(command, *(f"{name}={value or ''}" for name, value in fix["env"].items()))
        fixed = image.start(with_proc=True)
        assert (fixed.returncode, fixed.stdout) == (0, ""), fixed.stderr
        assert elfcheck(image.layout).findings("error") == []
    finally:
        shutil.rmtree(tmp_path)


def test_snapshot_is_small_and_gives_the_same_report(torch, cudnn, tmp_path):
    snapshot = tmp_path / "torch.snapshot"
    assert elfcheck("snapshot", torch, "--library-path", cudnn, "-o", snapshot).status == 0
    at_home = elfcheck(torch, "--library-path", cudnn)
    assert at_home.codes("error")[0] == "undefined-symbol"
    assert elfcheck(snapshot).output == at_home.output
    assert snapshot.stat().st_size * 100 < int(subprocess.check_output(["du", "-sb", torch]).split()[0])
