"""Checks real targets that work. An error fails, and so does a warning that the real loader does not confirm.

The findings and gaps of each are compared with those in results/, so that a change shows what it has moved.
"""

import argparse
import collections
import difflib
import json
import sys
from pathlib import Path

from cli import elfcheck
from confirm import is_confirmed
from targets import TARGETS

RESULTS = Path(__file__).parent / "results"
MOST_LINES = 10
# They rest on the GPU code of a file, which no loader looks at.
GPU_CODES = {"no-kernel-image", "driver-too-old"}


def name_of(path):
    return Path(path).name or "-"


def line_for(finding):
    # A bundle that its launcher completes has a note for each library of each file.
    if finding["severity"] == "note":
        return f"note[{finding['code']}] {name_of(finding.get('object', ''))}"
    lacks = finding.get("symbol") or name_of(finding.get("library", ""))
    return f"{finding['severity']}[{finding['code']}] {name_of(finding.get('object', ''))} {lacks}"


def lines_for(report):
    """Without folders and line numbers, which differ between machines and releases."""
    lines = [f"verdict: {report['verdict']}"]
    lines += sorted({line_for(finding) for finding in report["findings"]})
    places = {(gap["reason"], gap["cut_short"], gap["message"]) for gap in report["gaps"]}
    counts = collections.Counter((reason, is_cut) for reason, is_cut, _ in places)
    lines += [f"gap {reason}{' (cut short)' * is_cut}: {n}" for (reason, is_cut), n in sorted(counts.items())]
    return lines


def objections_to(report, folder, target):
    for finding in report["findings"]:
        if finding["severity"] == "note" or finding["code"] == "not-analysed":
            continue
        if finding["severity"] == "error":
            yield f"an error: {finding['message']}"
        elif finding["code"] not in GPU_CODES and not is_confirmed(finding, folder, target.is_root):
            yield f"a warning that the loader does not confirm: {finding['message']}"


def check(target):
    """Gives the lines to store, and what is wrong."""
    lines, objections = [], []
    with target.fetch() as folder:
        for within, *options in target.checks:
            arguments = [folder / within, *options]
            done = elfcheck(*arguments, "--no-fixes", "--format", "json")
            if done.returncode == 2:
                objections.append(f"exit status 2: {done.stderr.strip()}")
                continue
            report = json.loads(done.stdout)
            lines += ["$ elfcheck " + " ".join([within, *options]), *lines_for(report)]
            objections += objections_to(report, folder, target)
            is_clean = all(finding["severity"] == "note" for finding in report["findings"])
            if is_clean and len(elfcheck(*arguments).stdout.splitlines()) > MOST_LINES:
                objections.append(f"more than {MOST_LINES} lines of text")
    return lines, objections


def main():
    parser = argparse.ArgumentParser(prog="tests/healthy/check", description=__doc__)
    parser.add_argument("names", nargs="*", help="the targets to check; by default all")
    parser.add_argument("--small", action="store_true", help="only those that are quick to download")
    parser.add_argument("--store", action="store_true", help="write the results to results/")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {target.name for target in TARGETS}:
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    chosen = [
        target
        for target in TARGETS
        if (not arguments.names or target.name in arguments.names)
        and (target.is_small or not arguments.small)
    ]
    failed = 0
    for target in chosen:
        lines, objections = check(target)
        print(f"{target.name}: {'FAILED' if objections else 'ok'}", flush=True)
        for objection in objections:
            print(f"  {objection}")
        failed += bool(objections)
        stored = RESULTS / f"{target.name}.txt"
        before = stored.read_text().splitlines() if stored.exists() else None
        if before is not None:
            for line in difflib.unified_diff(before, lines, "stored", "now", n=0, lineterm=""):
                print(f"  {line}")
        if arguments.store:
            RESULTS.mkdir(exist_ok=True)
            stored.write_text("".join(line + "\n" for line in lines))
    print(f"{len(chosen) - failed} of {len(chosen)} targets pass")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
