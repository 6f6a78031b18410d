"""The verdict does not depend on how a layer is stored, and layers merge as under a real overlay mount."""

import io
import json
import random
import subprocess
import tarfile

import pytest
from images import compile_c, compile_library, elfcheck, run
from test_entry_points import SETS_PATH

PADDING = "# " + "x" * 70 + "\n"
LOADS = "import ctypes\nctypes.CDLL('libown.so.1')\n"


def padded(chance, text):
    return PADDING * chance.choice([0, 20, 1200]) + text


@pytest.mark.parametrize("seed", range(8))
def test_a_root_is_equal_in_all_its_forms(image, tmp_path, seed):
    chance = random.Random(seed)
    app = tmp_path / "app"
    library = compile_library(app / "lib/libown.so.1", "int own(void) { return 0; }")
    compile_c(app / "bin/app", "int own(void); int main(void) { return own(); }", library)
    loads = seed % 2 == 0
    first, second = chance.sample(["vars", "setup.env", "a.inc", "local.bash", "settings"], 2)
    (app / first).write_text(padded(chance, f". /opt/app/{second}\n"))
    (app / second).write_text(padded(chance, SETS_PATH if loads else ""))
    (app / "start").write_text("#!/bin/sh\n" + padded(chance, f'. /opt/app/{first}\nexec "$@"\n'))
    (app / "start").chmod(0o755)
    (app / "blob").write_text(padded(chance, LOADS) + PADDING * 20)
    (app / "main.py").symlink_to("blob")
    image.add(app, "/opt/app")
    image.configure(
        ["/opt/app/start", *(["python3", "/opt/app/main.py"] if seed % 4 < 2 else ["/opt/app/bin/app"])]
    )
    assert (image.start().returncode == 0) == loads

    forms = [image.layout, image.export("docker-archive"), image.export("oci", "--dest-compress-format=zstd")]
    reports = [json.loads(elfcheck(form).output) for form in forms]
    assert [report["verdict"] for report in reports] == ["passes" if loads else "fails"] * len(forms)
    assert all(report["gaps"] == reports[0]["gaps"] for report in reports)
    # A pipe cannot be read again, so it may have to say that it does not know.
    piped = json.loads(elfcheck("-", stdin=image.export("oci-archive").read_bytes()).output)
    assert piped["verdict"] == reports[0]["verdict"] or len(piped["gaps"]) > len(reports[0]["gaps"])
    assert piped["verdict"] != "fails" or not loads


def test_a_folder_that_a_layer_implies_hides_a_lower_link(image, tmp_path):
    layer = tmp_path / "layer.tar"
    with tarfile.open(layer, "w") as tar:
        tar.addfile(tarfile.TarInfo("lib/extra"), io.BytesIO())
    lower = image.unpack() / "rootfs"
    run("umoci", "raw", "add-layer", "--image", image.reference, layer)
    upper, merged = tmp_path / "upper", tmp_path / "merged"
    for folder in (upper, merged):
        folder.mkdir()
    run("tar", "-C", upper, "-xf", layer)
    mount = f"mount -t overlay overlay -o lowerdir={upper}:{lower} {merged}"
    script = f"{mount} && ls {merged}/lib && chroot {merged} /bin/bash -c true"
    real = subprocess.run(["unshare", "-rm", "sh", "-c", script], capture_output=True, text=True)
    assert (real.stdout, real.returncode) == ("extra\n", 127), real.stderr
    assert set(elfcheck(image.layout).codes("error")) == {"interpreter-not-found"}
