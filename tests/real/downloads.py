"""Real packages, in a cache outside the checkout. A download that fails is a failure."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

_BASE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "elfcheck"
CACHE = Path(os.environ.get("ELFCHECK_CACHE") or _BASE) / "real"


@contextlib.contextmanager
def _cached(folder, install):
    """What was not there before is deleted afterwards, as all of it together takes 40 GB."""
    is_new = not (folder / ".complete").exists()
    try:
        if is_new:
            shutil.rmtree(folder, ignore_errors=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            install()
            (folder / ".complete").touch()
        yield folder
    finally:
        if is_new and not os.environ.get("ELFCHECK_KEEP_DOWNLOADS"):
            shutil.rmtree(folder, ignore_errors=True)


def conda(*specs, dependencies=False):
    prefix = CACHE / "conda" / "+".join(specs).replace("=", "-")

    def install():
        tool = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        assert tool, "the real cases need micromamba, mamba or conda"
        command = [tool, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge"]
        # The tool's own package cache would keep a second copy.
        packages = Path(f"{prefix}.packages")
        try:
            subprocess.run(
                [*command, *([] if dependencies else ["--no-deps"]), *specs],
                env=os.environ | {"CONDA_PKGS_DIRS": str(packages)},
                check=True,
            )
        finally:
            shutil.rmtree(packages, ignore_errors=True)

    return _cached(prefix, install)


def _uv(*arguments):
    # Environments that are kept share their files through uv's cache. Otherwise it would only outlast them.
    cache = ["--cache-dir", CACHE / "uv"] if os.environ.get("ELFCHECK_KEEP_DOWNLOADS") else ["--no-cache"]
    subprocess.run(["uv", "pip", "install", "-q", "--native-tls", *cache, *arguments], check=True)


def venv(name, *requirements, then=None):
    """`then` is installed afterwards, whatever the others require."""
    prefix = CACHE / "envs" / name

    def install():
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", prefix], check=True)
        _uv("--python", prefix / "bin/python", *requirements)
        if then:
            _uv("--python", prefix / "bin/python", then)

    return _cached(prefix, install)


def wheel(requirement, *options):
    """A site-packages that holds this wheel alone."""
    site = CACHE / "wheels" / requirement.replace("==", "-") / "site-packages"
    return _cached(
        site,
        lambda: _uv("--python", "/usr/bin/python3", "--no-deps", "--target", site, requirement, *options),
    )


def debian(name, *packages):
    """A Debian 12 root."""
    root = CACHE / "roots" / name
    command = ["mmdebstrap", "--quiet", "--variant=apt", f"--include={','.join(packages)}", "bookworm", root]
    return _cached(root, lambda: subprocess.run(command, check=True))


@contextlib.contextmanager
def scratch_copy(folder):
    """Of hard links, so files may be removed and added but not changed."""
    copy = CACHE / "scratch" / folder.name
    shutil.rmtree(copy.parent, ignore_errors=True)
    copy.parent.mkdir(parents=True)
    subprocess.run(["cp", "-al", folder, copy], check=True)
    try:
        yield copy
    finally:
        shutil.rmtree(copy.parent)
