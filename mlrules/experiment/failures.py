"""Learners' errors and warnings: where they arose, and telling each just once."""

import site
import sysconfig
import traceback
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from warnings import WarningMessage

import mlrules
from mlrules.base.progress import log
from mlrules.base.text import count
from mlrules.store import Failure, Slot

_MOST_WARNINGS = 5  # Shown for one learner.


def failure_of(slot: Slot, error: BaseException) -> Failure:
    """The record of a unit that raised `error`."""
    message = one_line(f"{type(error).__name__}: {error}")
    return Failure(slot, message, "".join(traceback.format_exception(error)), place=place_of(error))


def place_of(error: BaseException) -> str:
    """The last line of the user's code that ran, or else of another library's. Empty if only ours did."""
    if isinstance(error, SyntaxError):  # Its message has the place.
        return ""
    frames = traceback.extract_tb(error.__traceback__)
    foreign = [frame for frame in frames if not _lies_in(frame.filename, [Path(mlrules.__file__).parent])]
    if not foreign:
        return ""
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    users = [frame for frame in foreign if not _lies_in(frame.filename, libraries)]
    frame = (users or foreign)[-1]
    return f"{frame.filename}, line {frame.lineno}"


def _lies_in(file: str, folders: Iterable[str | Path]) -> bool:
    """Python's frozen modules, and compiled ones whose frames name a .pyx file, count as lying in any folder."""
    if file.startswith("<frozen") or file.endswith(".pyx"):
        return True
    return any(Path(file).is_relative_to(folder) for folder in folders)


def one_line(text: str) -> str:
    return " ".join(text.split())


def warnings_by_place(caught: Iterable[WarningMessage]) -> dict[str, str]:
    """The first warning from each line of code. Later ones mostly differ in a number."""
    texts: dict[str, str] = {}
    for warning in caught:
        text = one_line(f"{warning.category.__name__}: {warning.message}")
        texts.setdefault(f"{warning.filename}, line {warning.lineno}", text)
    return texts


def describe(failure: Failure) -> str:
    text = f"{failure.slot.describe()}: {failure.message}"
    return f"{text} ({failure.place})" if failure.place else text


class FailureLog:
    """Logs an error when it first occurs, and keeps the warnings for the end of the run."""

    def __init__(self) -> None:
        self._told: set[tuple[str, ...]] = set()
        self._n_failed: Counter[str] = Counter()
        self._warnings: dict[str, dict[str, str]] = {}  # For each learner, the first text from each place.
        self._n_warned: Counter[tuple[str, str]] = Counter()

    def add_failure(self, failure: Failure, grid: str) -> None:
        slot = failure.slot
        self._n_failed[slot.learner] += 1
        kind: tuple[str, ...]
        if failure.time_limit is not None:
            kind = (slot.learner, slot.dataset, failure.message)
        elif failure.place:  # One fault, although its message may hold each fold's own numbers.
            kind = (grid, failure.place, failure.message.partition(":")[0])
        else:
            kind = (grid, failure.message)
        if kind not in self._told:
            self._told.add(kind)
            log.warning("Failed: %s", describe(failure))

    def add_warnings(self, learner: str, by_place: Mapping[str, str]) -> None:
        for place, text in by_place.items():
            self._warnings.setdefault(learner, {}).setdefault(place, text)
            self._n_warned[learner, place] += 1

    def sum_up(self, manifest_path: Path) -> None:
        """Log the warnings, and how often each learner failed."""
        for learner, by_place in self._warnings.items():
            lines = [
                f"  in {count(self._n_warned[learner, place], 'unit')}: {text} ({place})"
                for place, text in by_place.items()
            ]
            if len(lines) > _MOST_WARNINGS:
                lines[_MOST_WARNINGS:] = [f"  and {len(lines) - _MOST_WARNINGS} more"]
            log.warning("warning: %s warned\n%s", learner, "\n".join(lines))
        for learner, n_failed in self._n_failed.items():
            log.info("%s failed in %s; %s has the details.", learner, count(n_failed, "unit"), manifest_path)


def overrun(slot: Slot, limit: float) -> Failure:
    """The record of a unit that was stopped."""
    return Failure(slot, f"stopped at the time limit of {limit:g} s; raise time_limit to try again", time_limit=limit)
