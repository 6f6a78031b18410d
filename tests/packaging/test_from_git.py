"""The ways of getting elfcheck that compile it from a git URL. Each takes minutes."""

from delivery import EXAMPLES, MISSING, SOURCE, assert_command_and_module_work, install_in_fresh_venv, run

COMMIT = run("git", "rev-parse", "HEAD", cwd=SOURCE).strip()

# FetchContent_MakeAvailable is a download followed by add_subdirectory, so this tries both.
PARENT = f"""
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
include(FetchContent)
FetchContent_Declare(elfcheck GIT_REPOSITORY file://{SOURCE} GIT_TAG {COMMIT})
FetchContent_MakeAvailable(elfcheck)
add_executable(check {EXAMPLES}/check.cpp)
target_link_libraries(check PRIVATE elfcheck::elfcheck)
"""


def test_pip_install(broken, tmp_path):
    assert_command_and_module_work(install_in_fresh_venv(tmp_path, f"git+file://{SOURCE}@{COMMIT}"), broken)


def test_fetch_content(broken, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PARENT)
    lief = "OFF" if "WITH_LIEF:BOOL=OFF" in (SOURCE / "build/CMakeCache.txt").read_text() else "ON"
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "build", f"-DELFCHECK_WITH_LIEF={lief}")
    run("cmake", "--build", tmp_path / "build")
    assert MISSING in run(tmp_path / "build/check", broken, status=1)
