"""Runs a script under a real shell, and has elfcheck follow the same."""

import json
import os
import subprocess
from pathlib import Path

FOLLOW = os.environ.get("FOLLOW_SCRIPTS", str(Path(__file__).parents[2] / "build/tests/bin/follow_scripts"))
MARK = b"\0started\0"
APP = r"""
#include <stdio.h>
#include <unistd.h>
extern char** environ;
int main(int count, char** words) {
  char folder[4096];
  printf("%cstarted%c%s%c%d%c", 0, 0, getcwd(folder, sizeof folder), 0, count, 0);
  for (int i = 0; i < count; ++i) printf("%s%c", words[i], 0);
  for (char** each = environ; *each; ++each) printf("%s%c", *each, 0);
}
"""
# The shells keep these for themselves.
OWN = {"_", "SHLVL", "PWD", "OLDPWD"}


def prepare(folder):
    """Gives the path of each shell. `app` tells how it was started."""
    (folder / "bin").mkdir(parents=True)
    subprocess.run(["cc", "-xc", "-", "-o", folder / "bin/app"], input=APP.encode(), check=True)
    (folder / "busybox").mkdir()
    (folder / "busybox/sh").symlink_to("/bin/busybox")
    return {"dash": "/bin/dash", "bash": "/bin/bash", "busybox": str(folder / "busybox/sh")}


def really(launch):
    """How `app` is started; None if it is not."""
    done = subprocess.run(
        launch["command"],
        env=launch["variables"],
        cwd=launch["folder"],
        input=b"",
        capture_output=True,
        timeout=60,
    )
    if MARK not in done.stdout:
        return None
    folder, count, *rest = done.stdout.rpartition(MARK)[2].decode(errors="replace").split("\0")[:-1]
    variables = dict(each.split("=", 1) for each in rest[int(count) :])
    return {"folder": folder, "name": rest[0], "arguments": rest[1 : int(count)], "variables": variables}


def predicted(launches):
    lines = "".join(json.dumps(launch) + "\n" for launch in launches)
    done = subprocess.run([FOLLOW], input=lines.encode(), stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def differences(real, found):
    """What elfcheck claims to know, and has wrong."""
    if not found.get("program", "").endswith("/app"):
        return ["program"]
    names = (set(real["variables"]) | set(found["variables"])) - OWN - set(found["uncertain"])
    wrong = [
        f"{name}: {real['variables'].get(name)!r}, not {found['variables'].get(name)!r}"
        for name in sorted(names)
        if real["variables"].get(name) != found["variables"].get(name)
    ]
    if "PWD" not in found["uncertain"] and os.path.realpath(found["folder"]) != real["folder"]:
        wrong.append("folder")
    if "\0" not in "".join(found["arguments"]) and any(
        real[key] != found[key] for key in ("name", "arguments")
    ):
        wrong.append(f"arguments: {real['arguments']}, not {found['arguments']}")
    return wrong
