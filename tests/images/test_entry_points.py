"""What a container's command comes to. Each case is judged by running it in the unpacked root."""

import json
import shutil
import subprocess

import pytest
from images import LIBRARIES, compile_c, compile_library, elfcheck

NVIDIA_ENTRYPOINT = """#!/bin/bash
shopt -s nullglob extglob
_SCRIPT_DIR="$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")"
declare -a _PARTS=( "${_SCRIPT_DIR}/entrypoint.d"/*@(.txt|.sh) )
for _file in "${_PARTS[@]}"; do
  case "${_file}" in
    *.txt) cat "${_file}";;
    *.sh) source "${_file}";;
  esac
done
if [[ $# -eq 0 ]]; then
  exec "/bin/bash"
else
  exec "$@"
fi
"""
SETS_PATH = "export LD_LIBRARY_PATH=/opt/app/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\n"
APP = "/opt/app/bin/app"

# The files to add, and the command. With `{}` as SETS_PATH the program loads, and with nothing it does not.
CASES = {
    "nvidia": (
        {"opt/nvidia/nvidia_entrypoint.sh": NVIDIA_ENTRYPOINT, "opt/nvidia/entrypoint.d/10-a.sh": "{}"},
        ["/opt/nvidia/nvidia_entrypoint.sh", APP],
    ),
    "export and exec": ({"entry.sh": '#!/bin/sh\nset -e\n{}exec "$@"\n'}, ["/entry.sh", APP]),
    "own exec": ({"entry.sh": "#!/bin/sh\n{}cd /opt/app\nexec bin/app\n"}, ["/entry.sh"]),
    "source": (
        {"opt/vars": "{}", "entry.sh": '#!/bin/bash\nsource /opt/vars\nexec "$@"\n'},
        ["/entry.sh", APP],
    ),
    "login shell": ({"etc/profile.d/app.sh": "{}"}, ["bash", "-lc", APP]),
    "tini": ({"entry.sh": '#!/bin/sh\n{}exec "$@"\n'}, ["tini", "-s", "-g", "--", "/entry.sh", APP]),
    "function": ({"entry.sh": '#!/bin/sh\nmain() {\n{}exec "$@"\n}\nmain "$@"\n'}, ["/entry.sh", APP]),
    "after a program": (
        {"entry.sh": '#!/bin/sh\nmkdir /tmp/a || exit 1\n{}mkdir /tmp/b && exec "$@" || exec sh\n'},
        ["/entry.sh", APP],
    ),
    "ldconfig": (
        {"entry.sh": '#!/bin/sh\n/sbin/ldconfig\n{}exec env A=b "$@"\n'},
        ["/entry.sh", APP],
    ),
}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    library = compile_library(folder / "lib/libown.so.1", "int own(void) { return 0; }")
    compile_c(folder / "bin/app", "int own(void); int main(void) { return own(); }", library)
    return folder


def add_text(image, path, text):
    source = image.folder / "text"
    source.write_text(text)
    source.chmod(0o755)
    image.add(source, f"/{path}")


@pytest.mark.parametrize("loads", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_the_verdict_is_that_of_running_the_command(image, app, name, loads):
    files, command = CASES[name]
    image.add(app, "/opt/app")
    image.add(shutil.which("tini"), "/usr/bin/tini")
    for path, text in files.items():
        add_text(image, path, text.replace("{}", SETS_PATH if loads else ""))
    image.configure(command)

    real, verdict = image.start(), elfcheck(image.layout)
    assert (real.returncode == 0) == loads, real.stderr
    assert [each["loader_message"] for each in verdict.findings("error")] == real.stderr.splitlines()


def test_a_venvs_activate_chooses_the_python(image, tmp_path):
    venv = tmp_path / "venv"
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    activate = venv / "bin/activate"
    activate.write_text(activate.read_text().replace(str(venv), "/venv"))
    [site] = venv.glob("lib/*/site-packages")
    (site / "mine.py").write_text("import ctypes\nctypes.CDLL('libabsent.so.1')\n")
    image.add(venv, "/venv")
    add_text(image, "entry.sh", '#!/bin/bash\nsource /venv/bin/activate\nexec "$@"\n')
    image.configure(["/entry.sh", "python", "-m", "mine"])

    [error] = elfcheck(image.layout).findings("error")
    assert error["loader_message"] in image.start().stderr


def test_a_script_that_cannot_be_followed_is_stated(image, app):
    image.add(app, "/opt/app")
    add_text(image, "entry.sh", "#!/usr/bin/perl\nexec @ARGV;\n")
    image.configure(["/entry.sh", APP])

    verdict = elfcheck(image.layout)
    assert [each["loader_message"] for each in verdict.findings("error")] == image.start().stderr.splitlines()
    assert any("/entry.sh" in line for line in json.loads(verdict.output)["assumptions"])


@pytest.mark.parametrize(
    ("script", "is_stated"),
    [('mkdir /tmp/a && {}\nexec "$@"', True), ('mkdir /tmp/a && {} && exec "$@"', False)],
)
def test_a_variable_that_depends_on_a_programs_success(image, app, script, is_stated):
    image.add(app, "/opt/app")
    add_text(image, "entry.sh", "#!/bin/sh\n" + script.format(SETS_PATH.strip()))
    image.configure(["/entry.sh", APP])
    verdict = elfcheck(image.layout)
    assert image.start().returncode == 0
    assert verdict.findings("error") == []
    assert any("Only running" in each for each in json.loads(verdict.output)["assumptions"]) == is_stated


def test_the_runtime_brings_nvidia_smi(image):
    image.configure(["nvidia-smi"], "NVIDIA_VISIBLE_DEVICES=all")
    assert elfcheck(image.layout).codes("error") == []


@pytest.fixture
def as_user(image):
    add_text(image, "etc/passwd", "root:x:0:0::/root:/bin/sh\nann:x:1234:1234::/home/ann:/bin/sh\n")
    subprocess.run(["umoci", "config", "--image", image.reference, "--config.user=ann"], check=True)
    return image


def test_home_comes_from_the_user(as_user):
    add_text(
        as_user,
        "home/ann/.local/lib/python3.11/site-packages/mine.py",
        "import ctypes\nctypes.CDLL('libabsent.so.1')\n",
    )
    as_user.configure(["python3", "-m", "mine"])

    [error] = elfcheck(as_user.layout).findings("error")
    assert error["loader_message"] in as_user.start().stderr


def test_a_library_that_the_user_cannot_read(as_user, app, tmp_path):
    private = shutil.copy(app / "lib/libown.so.1", tmp_path / "libown.so.1")
    private.chmod(0o600)
    as_user.add(app / "bin", "/opt/app/bin")
    as_user.add(private, f"{LIBRARIES}/libown.so.1")
    as_user.configure([APP])

    [error] = elfcheck(as_user.layout).findings("error")
    assert error["loader_message"] == as_user.start().stderr.strip()
    assert error["fixes"][0]["verified"]
    assert "chmod a+r" in error["fixes"][0]["command"]


def test_no_fix_opens_a_home_folder(as_user, app):
    as_user.add(app / "bin", "/opt/app/bin")
    as_user.add(app / "lib/libown.so.1", "/root/lib/libown.so.1")
    as_user.configure([APP], "LD_LIBRARY_PATH=/root/lib")

    [error] = elfcheck(as_user.layout).findings("error")
    assert [fix for fix in error["fixes"] if "chmod" in fix["command"]] == []
    assert "home folder /root" in error["rejected_fixes"][0]["reason"]


def test_gosu_changes_who_reads(image, app, tmp_path):
    private = shutil.copy(app / "lib/libown.so.1", tmp_path / "libown.so.1")
    private.chmod(0o600)
    image.add(app / "bin", "/opt/app/bin")
    image.add(private, f"{LIBRARIES}/libown.so.1")
    image.add(shutil.which("gosu"), "/usr/bin/gosu")
    image.configure(["gosu", "nobody", APP])

    [error] = elfcheck(image.layout).findings("error")
    assert error["loader_message"] == image.start(with_proc=True).stderr.strip()


def check_script(image, app, shell, lines):
    image.add(app, "/opt/app")
    add_text(image, "entry.sh", f'#!/bin/{shell}\n{lines}\nexec "$@"\n')
    image.configure(["/entry.sh", APP])
    verdict = elfcheck(image.layout)
    problems = [(level, code) for level in ("error", "warning") for code in verdict.codes(level)]
    return (
        image.start().returncode == 0,
        problems,
        [gap["reason"] for gap in json.loads(verdict.output)["gaps"]],
    )


# The shell, the lines, whether it starts, the findings, and a gap that it must have.
SCRIPTS = {
    "ldconfig with a folder": ("sh", "/sbin/ldconfig /opt/app/lib", True, [], None),
    "ldconfig in another script": ("sh", "sh -c '/sbin/ldconfig /opt/app/lib'", True, [], None),
    "it writes ld.so.conf.d": (
        "sh",
        "echo /opt/app/lib >/etc/ld.so.conf.d/app.conf\n/sbin/ldconfig",
        True,
        [("warning", "library-not-found")],
        "changed-files",
    ),
    "it links a library": (
        "sh",
        f"ln -s /opt/app/lib/libown.so.1 {LIBRARIES}/",
        True,
        [("warning", "library-not-found")],
        "changed-files",
    ),
    "a guard on a variable": ("sh", f': "${{MODEL:?}}"\n{SETS_PATH}', False, [], "run-time-variable"),
    "a guard on a volume": (
        "sh",
        f"[ -d /models ] || exit 1\n{SETS_PATH}",
        False,
        [("warning", "entry-point")],
        None,
    ),
    "set -u": (
        "bash",
        "set -u\nexport LD_LIBRARY_PATH=/opt/app/lib:$LD_LIBRARY_PATH",
        False,
        [("warning", "entry-point")],
        None,
    ),
    "source under dash": (
        "sh",
        f"set -e\nsource /etc/profile\n{SETS_PATH}",
        False,
        [("error", "entry-point")],
        None,
    ),
    "pipefail under dash": ("sh", f"set -o pipefail\n{SETS_PATH}", False, [("error", "entry-point")], None),
    "an array under dash": ("sh", f"a=(1 2)\n{SETS_PATH}", False, [("error", "entry-point")], None),
    "a path with a carriage return": (
        "sh",
        "export LD_LIBRARY_PATH=/opt/app/lib\r",
        False,
        [("error", "library-not-found")],
        None,
    ),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_what_a_script_does_before_its_program(image, app, name):
    shell, lines, starts, problems, gap = SCRIPTS[name]
    really_starts, found, gaps = check_script(image, app, shell, lines)
    assert (really_starts, found) == (starts, problems)
    assert gap is None or gap in gaps


def test_a_command_that_installs_first_gets_no_error(image):
    add_text(image, "main.py", "import absent\n")
    add_text(image, "usr/bin/pip", "#!/usr/bin/python3\n")
    image.configure(["sh", "-c", "pip install absent && python3 /main.py"])
    verdict = elfcheck(image.layout)
    assert (verdict.codes("error"), verdict.codes("warning")) == ([], ["module-not-found"])
    assert "runs pip" in verdict.findings("warning")[0]["evidence"][-1]


@pytest.mark.parametrize(("user", "starts"), [("ghost", False), ("nobody:ghosts", False), ("4321", True)])
def test_a_user_that_the_image_does_not_have(image, user, starts):
    subprocess.run(["umoci", "config", "--image", image.reference, f"--config.user={user}"], check=True)
    assert elfcheck(image.layout).codes("error") == ([] if starts else ["entry-point"])
