import shutil

import pytest
from images import Image


@pytest.fixture(scope="session")
def debian(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debian")
    yield Image.debian(folder)
    shutil.rmtree(folder)


@pytest.fixture
def image(debian, tmp_path):
    """A copy of the Debian image for one test to change."""
    yield debian.copy_to(tmp_path)
    shutil.rmtree(tmp_path)
