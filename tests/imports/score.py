"""Prints each miss, and the totals beside their aims."""

import shlex
from collections.abc import Callable
from pathlib import PurePath

from prediction import Prediction

FAILURES_AIM_PERCENT = 95
FILES_AIM_PERCENT = 98
NAMES_SHOWN = 5


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "0 of 0"


def _total(text: str, aim: str, met: bool) -> bool:
    print(f"  {text}; aim {aim}: {'met' if met else 'MISSED'}")
    return met


def _print_miss(label: str, prediction: Prediction, detail: str) -> None:
    print(f"{label} {prediction.case.title}: {detail}  ==> {shlex.join(prediction.command)}")


def _names(paths: set[str], every_path: bool) -> str:
    if every_path:
        return " ".join(sorted(paths))
    names = sorted(PurePath(path).name for path in paths)
    return " ".join(names[:NAMES_SHOWN]) + (" ..." if len(names) > NAMES_SHOWN else "")


def _files(prediction: Prediction) -> tuple[set[str], set[str]]:
    """Real and predicted. What Python loads before any import would be free points, so is left out."""
    at_start = set(prediction.case.loaded_at_start)
    return set(prediction.case.loaded or []) - at_start, prediction.loaded - at_start


def print_wrong_verdicts(predictions: list[Prediction]) -> None:
    for prediction in predictions:
        failure = prediction.case.failure
        if prediction.no_answer:
            _print_miss("no-answer", prediction, f"{prediction.no_answer}; really: {failure or 'works'}")
        elif failure and not prediction.errors:
            _print_miss("missed-failure", prediction, failure)
        elif failure and not prediction.has_real_message:
            _print_miss("other-message", prediction, f"{failure}; predicted: {prediction.messages[:2]}")
        elif not failure and prediction.errors:
            _print_miss("false-error", prediction, prediction.errors[0])


def print_wrong_files(predictions: list[Prediction], every_path: bool) -> None:
    for prediction in predictions:
        real, predicted = _files(prediction)
        for label, paths in ("missed-files", real - predicted), ("extra-files", predicted - real):
            if paths:
                _print_miss(label, prediction, f"{len(paths)}: {_names(paths, every_path)}")


def _by_kind(predictions: list[Prediction], counts: Callable[[Prediction], bool]) -> str:
    kinds = {kind: [p for p in predictions if p.case.kind == kind] for kind in ("full", "slim", "broken")}
    return ", ".join(f"{kind} {sum(map(counts, some))}/{len(some)}" for kind, some in kinds.items())


def score_verdicts(predictions: list[Prediction]) -> bool:
    """Returns whether the aims are met."""

    def has_error(prediction: Prediction) -> bool:
        return bool(prediction.errors)

    def is_caught(prediction: Prediction) -> bool:
        return prediction.has_real_message

    failing = [prediction for prediction in predictions if prediction.case.failure]
    working = [prediction for prediction in predictions if not prediction.case.failure]
    caught, false = sum(map(is_caught, failing)), sum(map(has_error, working))
    unanswered = sum(prediction.no_answer is not None for prediction in predictions)
    results = [
        _total(
            f"real failures caught: {_share(caught, len(failing))} [{_by_kind(failing, is_caught)}]",
            f"{FAILURES_AIM_PERCENT}%",
            100 * caught >= FAILURES_AIM_PERCENT * len(failing),
        ),
        _total(
            f"working imports with an error: {false} of {len(working)} [{_by_kind(working, has_error)}]",
            "0",
            false == 0,
        ),
        _total(f"cases without an answer: {unanswered}", "0", unanswered == 0),
    ]
    return all(results)


def score_files(predictions: list[Prediction]) -> bool:
    """Returns whether the aim is met."""
    pairs = [_files(prediction) for prediction in predictions]
    found = sum(len(real & predicted) for real, predicted in pairs)
    whole = sum(len(real) for real, _ in pairs)
    met = _total(
        f"really loaded files that elfcheck loads: {_share(found, whole)}",
        f"{FILES_AIM_PERCENT}%",
        100 * found >= FILES_AIM_PERCENT * whole,
    )
    print(f"  files that only elfcheck loads: {sum(len(predicted - real) for real, predicted in pairs)}")
    print("  Files are counted in the full root, without those that Python loads before any import.")
    return met
