"""Activation scripts of real packages give the variables that the real shell has after them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import downloads
from oracle import PYTHON

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from judge import differences, predicted, prepare, really

# Installed without their dependencies, since only their scripts are wanted.
CONDA = [
    *("conda", "gcc_linux-64", "gxx_linux-64", "gfortran_linux-64", "binutils_linux-64", "clang_linux-64"),
    *("cuda-nvcc", "cuda-nvcc_linux-64", "rust_linux-64", "libxml2", "libglib", "proj", "libgdal-core"),
    *(
        "libudunits2",
        "libarrow",
        "openmpi",
        "esmf",
        "ruby",
    ),
    *("libpdal-core", "magics", "nvcc_linux-64"),
]
DEBIAN = ["environment-modules", "lmod", "bash-completion", "virtualenvwrapper", "gawk", "flatpak"]


def shell(script):
    subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.DEVNULL)


def install(folder):
    """Gives the scripts."""
    conda, tools = folder / "conda", folder / "tools"
    for package in CONDA:
        shell(
            f"micromamba create -qy -p {conda}/{package} --no-deps "
            f"--override-channels -c conda-forge {package}"
        )
    shell(f"{PYTHON} -m venv --without-pip {folder}/venv; uv venv -q --python {PYTHON} {folder}/uv")
    shell(f"uv venv -q --relocatable --python {PYTHON} {folder}/relocatable")
    shell(
        f"{PYTHON} -m venv {tools}; {tools}/bin/pip install -q virtualenv colcon-core "
        "colcon-bash colcon-cmake colcon-library-path"
    )
    shell(f"{tools}/bin/virtualenv -q --no-seed {folder}/virtualenv")
    (folder / "ros/src").mkdir(parents=True)
    (folder / "ros/src/CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.10)\nproject(robot C)\nadd_library(robot "
        "SHARED a.c)\ninstall(TARGETS robot)\n"
    )
    (folder / "ros/src/a.c").write_text("int robot;\n")
    shell(f"cd {folder}/ros; {tools}/bin/colcon build --paths src")
    (folder / "debian").mkdir()
    shell(
        f"cd {folder}/debian; apt-get download -qq {' '.join(DEBIAN)}; for each in "
        "*.deb; do dpkg-deb -x $each .; done"
    )
    patterns = [
        "conda/*/etc/conda/activate.d/*.sh",
        "conda/*/etc/profile.d/*.sh",
        "*/bin/activate",
        "ros/install/*setup.*sh",
        "ros/install/robot/share/robot/package.*sh",
        "debian/etc/profile.d/*.sh",
    ]
    scripts = sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return [*scripts, Path("/etc/profile")]


def test_activation_scripts():
    folder = downloads.CACHE / "scripts"
    shutil.rmtree(folder, ignore_errors=True)
    shells = prepare(folder)
    variables = {
        "PATH": f"{folder}/bin:/usr/bin:/bin",
        "HOME": str(folder),
    }
    try:
        exact, in_part, wrong = [], [], []
        for script in install(folder):
            command = [shells["bash"], "-c", f". {script}; exec {folder}/bin/app"]
            prefix = {"CONDA_PREFIX": str(script.parents[3])} if script.parent.name == "activate.d" else {}
            launch = {"command": command, "variables": variables | prefix, "folder": str(folder)}
            [found] = predicted([launch])
            real = really(launch)
            faults = differences(real, found) if real else ["does not start"] * ("failure" not in found)
            is_stated = bool(found["gaps"] or found["uncertain"])
            is_exact = not faults and not found["uncertain"]
            (exact if is_exact else in_part if is_stated else wrong).append(
                (
                    str(script.relative_to(folder) if script.is_relative_to(folder) else script),
                    faults,
                    found["gaps"],
                    found["uncertain"],
                )
            )
            assert found.get("failure") != "error" or not real, script
        print(len(exact), "exact;", len(in_part), "in part:", *in_part, sep="\n")
        assert wrong == []
        assert len(exact) >= 25
    finally:
        if not os.environ.get("ELFCHECK_KEEP_DOWNLOADS"):
            shutil.rmtree(folder)
