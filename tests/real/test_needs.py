"""Real programs do real work in the roots that `needs --copy-to` writes."""

import json
import os
import re
import shutil
import subprocess
import sys

import downloads
import pytest
from cli import ELFCHECK, report
from oracle import PYTHON, run
from test_first_command import shell

PACKAGES = """curl git postgresql-client ffmpeg nginx-light sqlite3 jq openssl xz-utils zstd
    gawk lua5.4 openssh-client libxml2-utils python3-numpy pax-utils python3-pyelftools"""
THREADS = """import threading, numpy
done = []
worker = threading.Thread(target=lambda: done.append(numpy.linalg.det(numpy.eye(3) * 2)))
worker.start(); worker.join(); print(round(done[0]))
"""
NGINX = """pid /work/pid; user root; events {}
http { access_log off; client_body_temp_path /work; proxy_temp_path /work;
       fastcgi_temp_path /work; uwsgi_temp_path /work; scgi_temp_path /work; }"""
# What to run in /work, and what its output must hold.
WORK = {
    "/usr/bin/curl": ("-s file:///work/text", "hello"),
    "/usr/bin/git": ("hash-object /work/text", "ce013625"),
    "/usr/lib/postgresql/15/bin/psql": ("-U a -h /work a", "connection to server on socket"),
    "/usr/bin/ffmpeg": ("-f lavfi -i testsrc=d=1:s=64x64 -c:v libx264 -f null -", "frame=   25"),
    "/usr/sbin/nginx": ("-t -e stderr -c /work/nginx.conf", "test is successful"),
    "/usr/bin/sqlite3": (":memory: select(6*7)", "42"),
    "/usr/bin/jq": ("-n 6*7", "42"),
    "/usr/bin/openssl": ("sha256 /work/text", "5891b5b5"),
    "/usr/bin/xz": ("-kfvT2 /work/text", "text:"),
    "/usr/bin/zstd": ("-f /work/text", "text.zst"),
    "/usr/bin/gawk": ("-M BEGIN{print(2^70)}", "1180591620717411303424"),
    "/usr/bin/lua5.4": ("-e print(6*7)", "42"),
    "/usr/bin/perl": ("-e print(6*7)", "42"),
    "/usr/bin/bash": ("-c times", "0m"),
    "/usr/bin/iconv": ("-f UTF-8 -t EBCDIC-US /work/text -o /work/out --verbose", "text"),
    "/usr/bin/getent": ("hosts localhost", "localhost"),
    "/usr/bin/ssh-keygen": ("-t ed25519 -N secret -f /work/key", "SHA256"),
    "/usr/bin/xmllint": ("--encode KOI8-R /work/a.xml", "KOI8-R"),
    "/usr/bin/tar": ("-cvf /work/a.tar /work/text", "text"),
    "/usr/bin/grep": ("-P h.l+o /work/text", "hello"),
    "/usr/bin/python3": ("/work/threads.py", "8"),
}


def fill(work):
    work.mkdir()
    for name, text in {
        "text": "hello\n",
        "a.xml": "<a/>",
        "threads.py": THREADS,
        "nginx.conf": NGINX,
    }.items():
        (work / name).write_text(text)


@pytest.fixture(scope="module")
def system():
    root = downloads.CACHE / "programs"
    shutil.rmtree(root, ignore_errors=True)
    root.parent.mkdir(parents=True, exist_ok=True)
    include = "--include=" + ",".join(PACKAGES.split())
    subprocess.run(["mmdebstrap", "--quiet", "--variant=essential", include, "bookworm", root], check=True)
    fill(root / "work")
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    yield root
    shutil.rmtree(root)


def in_root(root, command):
    """Gives the output, and the names of the libraries that were loaded."""
    script = 'mount --bind /dev/null "$0/dev/null"; exec chroot "$0" "$@"'
    (root / "dev").mkdir(exist_ok=True)
    if not (root / "dev/null").exists():
        (root / "dev/null").touch()
    done = run(["unshare", "-m", "sh", "-c", script, root, *command], {"LD_DEBUG": "files"})
    last = done.stderr.rpartition("transferring control: chroot")[2]
    return done.stdout + done.stderr, set(re.findall(r"calling init: \S*/(\S+)", last))


@pytest.mark.parametrize("path", WORK)
def test_a_program_works_in_its_copy(system, tmp_path, path):
    words, expected = WORK[path]
    command = [path, *words.split()]
    copy = tmp_path / "copy"
    found = report("needs", system, *(command if "python" in path else [path]), "--copy-to", copy)
    # A program's data is for its packager to add.
    shutil.rmtree(copy / "work", ignore_errors=True)
    fill(copy / "work")
    for name in ("passwd", "group", "hosts"):
        (copy / "etc").mkdir(exist_ok=True)
        shutil.copy(system / "etc" / name, copy / "etc")
    output, _ = in_root(copy, command)
    assert expected in output, output[-2000:]

    loaded = in_root(system, command)[1]
    assert loaded <= {os.path.basename(each["path"]) for each in found["files"]}
    listed = run(["chroot", system, "/usr/bin/python3", "/usr/bin/lddtree", "-l", path]).stdout.split()
    by_lddtree = set(map(os.path.basename, listed))
    print(f"{path}: loads {len(loaded)}, of which lddtree lists {len(loaded & by_lddtree)}")
    shutil.rmtree(copy)


WHEELS = """numpy scipy pandas pillow lxml cryptography pyyaml markupsafe regex psutil cffi greenlet msgpack
    orjson ujson pydantic-core rpds-py aiohttp yarl multidict grpcio protobuf pyzmq h5py shapely kiwisolver
    contourpy tokenizers safetensors zstandard"""


def test_the_least_glibc_is_auditwheels(tmp_path):
    shell(
        f"{sys.executable} -m pip download -q --no-deps --only-binary :all: -d "
        f"{tmp_path} {' '.join(WHEELS.split())}"
    )
    shell(f"{PYTHON} -m venv {tmp_path}/tools; {tmp_path}/tools/bin/pip install -q auditwheel")
    different = {}
    for wheel in tmp_path.glob("*.whl"):
        shown = run([tmp_path / "tools/bin/auditwheel", "show", wheel]).stdout
        theirs = max(
            re.findall(r"GLIBC_(2[.\d]+)", shown),
            key=lambda each: list(map(int, each.split("."))),
            default=None,
        )
        ours = json.loads(run([ELFCHECK, "needs", wheel, "--format", "json"]).stdout)["least"].get("glibc")
        if ours != theirs:
            different[wheel.name] = (ours, theirs)
    assert (len(list(tmp_path.glob("*.whl"))), different) == (30, {})


TRAINS = """import torch
model = torch.nn.Conv2d(1, 2, 3)
optimiser = torch.optim.Adam(model.parameters())
model(torch.ones(1, 1, 5, 5)).sum().backward()
optimiser.step()
print("trained", torch.linalg.inv(torch.eye(2)).numpy().sum())
"""


def test_a_torch_root_runs_without_what_is_unused(system):
    shell(
        f"uv venv -q --python {PYTHON} {system}/venv; VIRTUAL_ENV={system}/venv uv pip "
        "install -q torch==2.2.2 'numpy<2' pandas pillow"
    )
    (system / "work/train.py").write_text(TRAINS)
    command = ["/venv/bin/python", "/work/train.py"]
    unused = report("needs", system, *command, "--unused")["files"]
    for each in unused:
        (system / each["path"][1:]).unlink()
    print(f"removed {len(unused)} files, {sum(each['size'] for each in unused) / 1e6:.0f} MB")
    assert {"pandas", "pillow", "ffmpeg"} <= {each.get("package") for each in unused}
    assert "trained 2.0" in in_root(system, command)[0]


CUDNN = r"""#include <cudnn.h>
#include <stdio.h>
__global__ void kernel() {}
int main() {
  printf("cuDNN %zu %d %d\n", cudnnGetVersion(), cudnnGraphVersionCheck(), cudnnOpsVersionCheck());
}
"""


def test_a_program_from_nvcc_takes_the_parts_of_cudnn(tmp_path):
    """Without a GPU, the most that it can do is have the dispatcher open its parts."""
    with downloads.conda("cuda-nvcc=12", "cudnn=9", dependencies=True) as prefix:
        (tmp_path / "main.cu").write_text(CUDNN)
        tool, copy = tmp_path / "tool", downloads.CACHE / "copy"
        options = f"-ccbin g++ -I {prefix}/include -L {prefix}/lib -lcudnn -Xlinker -rpath={prefix}/lib"
        shell(f"{prefix}/bin/nvcc {tmp_path}/main.cu -o {tool} {options}")
        try:
            found = report("needs", tool, "--copy-to", copy)
            output, loaded = in_root(copy, [tool])
        finally:
            shutil.rmtree(copy, ignore_errors=True)
        expected = run([tool]).stdout
        assert expected.endswith(" 0 0\n") and expected in output
        # The dispatcher tries a part's whole release before its soname.
        assert {"libcudnn_graph", "libcudnn_ops"} <= {name.partition(".")[0] for name in loaded}
        assert found["least"]["driver"].startswith("525.")
