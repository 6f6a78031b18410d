import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def training(tmp_path_factory):
    """The arguments that make an interpreter load what training with torch loads."""
    helper = tmp_path_factory.mktemp("training") / "libdlopen_from.so"
    subprocess.run(["cc", "-shared", "-o", helper, HERE / "dlopen_from.c"], check=True)
    return [HERE / "train_without_gpu.py", helper]
