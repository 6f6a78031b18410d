"""Asks the real loader whether a finding is true."""

import re
from pathlib import Path

from oracle import dlopen_command, run


def _loader_output(path, root):
    """What the loader says when it binds every symbol of the file, without running it."""
    return run(["chroot", root, "ldd", "-r", path] if root else ["ldd", "-r", path])


def _lacking_name(finding):
    match finding.get("underlying_code", finding["code"]):
        case "library-not-found":
            return f"{finding['library']} => not found"
        case "undefined-symbol":
            return f"undefined symbol: {finding['symbol']}"
        case "version-not-found":
            return f"version `{finding['version']}' not found"
    return None


def _import_fails(finding, prefix):
    if finding["code"] == "import-order":
        statement = finding["scenario"].removesuffix(", then use the GPU")
    elif finding.get("when", "").startswith("at import "):
        statement = finding["when"].removeprefix("at ")
    else:
        return None
    done = run([prefix / "bin/python", "-c", statement])
    return done.returncode != 0 and (finding.get("symbol") or finding.get("library", "")) in done.stderr


def _is_captured(finding, prefix):
    statement = finding["scenario"].removesuffix(", then use the GPU")
    is_import = statement.startswith("import ")
    command = [prefix / "bin/python", "-c", statement] if is_import else ["ldd", "-r", finding["chain"][0]]
    traced = run(command, {"LD_DEBUG": "bindings", "LD_BIND_NOW": "1"})
    user, captor = (re.escape(Path(finding[key]).name) for key in ("object", "provider"))
    return (
        re.search(rf"binding file \S*{user} \S+ to \S*{captor} ", traced.stdout + traced.stderr) is not None
    )


def is_confirmed(finding, folder, is_root):
    """False also for a finding that the loader cannot judge."""
    if finding["code"] == "captured-symbols":
        return not is_root and _is_captured(finding, folder)
    if not is_root and (fails := _import_fails(finding, folder)) is not None:
        return fails
    if (name := _lacking_name(finding)) is None:
        return False
    is_opened_later = (
        finding["scenario"].endswith(", then use the GPU") and finding["code"] == "library-not-found"
    )
    if is_opened_later and not is_root:
        return run(dlopen_command(finding["library"])).returncode != 0
    # The first library of the chain is the one that was opened, and its search paths may count.
    opened = [path for path in finding["chain"] if path.startswith("/")] or [finding["object"]]
    for path in (opened[0], finding["object"]):
        done = _loader_output(path, folder if is_root else None)
        if name in done.stdout + done.stderr:
            return True
    return False
