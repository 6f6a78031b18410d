import pytest
from delivery import BUILD, MISSING, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def broken(tmp_path_factory):
    """A program whose library has been removed."""
    folder = tmp_path_factory.mktemp("broken")
    (folder / "main.c").write_text("int main(void) { return 0; }")
    run("gcc", "-shared", "main.c", f"-Wl,-soname,{MISSING}", "-o", MISSING, cwd=folder)
    run("gcc", "main.c", "-Wl,--no-as-needed", MISSING, "-o", "program", cwd=folder)
    (folder / MISSING).unlink()
    return folder / "program"
