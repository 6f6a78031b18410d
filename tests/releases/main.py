"""Installs old releases with today's dependencies, and new ones with one dependency forced old.

The real import judges the default check. A failure counts as caught if it is an error that has the real
exception's type, and the name that the real message is about. An error for an import that works fails.
"""

import argparse
import collections
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import downloads
from cli import elfcheck
from oracle import run

SMALL = {"flask==2.0.3", "jinja2==2.11.3", "cftime==1.6.2", "requests==2.25.1", "gunicorn==20.1.0"}


def last_exception(text):
    lines = re.findall(r"^[A-Za-z_][\w.]*(?:Error|Exception|Conflict|NotFound)\b.*", text, re.MULTILINE)
    return lines[-1] if lines else text.strip().rpartition("\n")[2]


def is_same_failure(real, predicted):
    real_type, _, message = real.partition(": ")
    if real_type.rpartition(".")[2] != predicted.partition(":")[0].rpartition(".")[2]:
        return False
    names = re.findall(r"['`]([\w.]+)['`]", message) or message.split()[:1]
    return all(name in predicted for name in names[:2])


def judge(line):
    """Gives the outcome, and a line that tells more."""
    module, requirement, *forced = line.split()
    name = "+".join([requirement, *forced]).replace("==", "-")
    try:
        with downloads.venv(
            f"releases/{name}", "--only-binary=:all:", requirement, then=next(iter(forced), None)
        ) as prefix:
            real = run([prefix / "bin/python", "-c", f"import {module}"])
            done = elfcheck(prefix, "--no-fixes", "--format", "json")
    except subprocess.CalledProcessError:
        return "not installable", line
    findings = json.loads(done.stdout)["findings"] if done.stdout else []
    top = module.partition(".")[0]
    errors = [finding for finding in findings if finding["severity"] == "error"]
    own = [
        each
        for each in errors
        if {f"import {top}", f"import {top}.*"} & {each["scenario"], *each.get("also_in", [])}
    ]
    if real.returncode == 0:
        return ("false error", f"{line}: {own[0]['message']}") if own else ("works", line)
    exception = last_exception(real.stderr)
    predicted = [each.get("program_message", each.get("loader_message", "")) for each in own]
    if any(is_same_failure(exception, each) for each in predicted):
        return "caught", line
    return (
        "other error" if own else "missed"
    ), f"{line}: {exception[:150]} | {' '.join(predicted[:1])[:150]}"


def main():
    parser = argparse.ArgumentParser(prog="tests/releases/compare", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the lines that hold one of these")
    parser.add_argument("--held-out", action="store_true", help="those that nothing is tuned on")
    parser.add_argument("--small", action="store_true", help="a few small ones, all of which must be right")
    arguments = parser.parse_args()
    text = Path(__file__).with_name("held-out.txt" if arguments.held_out else "environments.txt").read_text()
    lines = [line for line in text.splitlines() if not line.startswith("#")]
    if arguments.small:
        lines = [line for line in lines if line.split()[1] in SMALL]
    lines = [line for line in lines if not arguments.words or any(word in line for word in arguments.words)]
    counts = collections.Counter()
    with ThreadPoolExecutor(2) as pool:
        for outcome, detail in pool.map(judge, lines):
            counts[outcome] += 1
            if outcome not in ("works", "caught"):
                print(f"{outcome}: {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items())))
    is_exact = counts["works"] + counts["caught"] == len(lines)
    return 1 if counts["false error"] or (arguments.small and not is_exact) else 0


if __name__ == "__main__":
    sys.exit(main())
