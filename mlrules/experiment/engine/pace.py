"""How long a run has to go, learned from the units that have finished."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from mlrules.experiment.plan import Task
from mlrules.store import Slot

_Cell = tuple[str, str, float]  # A learner, a data set, and the share of it that is learned from.
_LEAST_SECONDS = 1e-4  # For a unit, since times are divided by and their logarithms taken.
# A small fit is mostly overhead, so scaling it up further turns minutes into days.
_FURTHEST_EXTRAPOLATION = 20


def in_telling_order(tasks: Sequence[Task]) -> list[Task]:
    """The order in which a run soonest knows of its errors and its length.

    First comes each learner's quickest task, then one task of each learner on each data set, then the rest. The long
    ones lead, so that no core is left alone with one at the end.
    """
    longest_first = sorted(tasks, key=lambda task: -task.cost)
    quickest: dict[str, Task] = {}
    samples: dict[_Cell, Task] = {}
    for task in longest_first:
        for job in task.jobs:
            sample = samples.setdefault(_cell(job.slot), task)
            quickest[job.slot.learner] = sample
    return list(dict.fromkeys([*reversed(quickest.values()), *samples.values(), *longest_first]))


def _cell(slot: Slot) -> _Cell:
    return slot.learner, slot.dataset, slot.level.train_share


class Pace:
    """A unit is expected to take as long as those of its learner on its data set have.

    Until one of those has finished, its time is read off the learner's times on smaller and larger data sets.
    """

    def __init__(self, tasks: Sequence[Task], time_limit: float | None) -> None:
        self._most_seconds = time_limit or float("inf")
        self._guesses: dict[_Cell, float] = {}
        for task in tasks:
            cost_of_unit = task.cost / len(task.jobs) if task.cost else 1.0  # 0 has no logarithm.
            self._guesses |= {_cell(job.slot): cost_of_unit for job in task.jobs}
        self._n_left = Counter(_cell(job.slot) for task in tasks for job in task.jobs)
        self._n_timed: Counter[_Cell] = Counter()
        self._seconds: dict[_Cell, float] = defaultdict(float)
        self._timed: dict[str, set[_Cell]] = defaultdict(set)  # By learner.

    def add(self, slot: Slot, seconds: float) -> None:
        """Note a unit that has ended, well or badly."""
        cell = _cell(slot)
        self._n_left[cell] -= 1
        self._n_timed[cell] += 1
        self._timed[slot.learner].add(cell)
        self._seconds[cell] += max(seconds, _LEAST_SECONDS)

    def seconds_left(self, elapsed: float) -> float | None:
        """By the clock, given that the units so far took `elapsed` on however many workers. None if it is too early."""
        work_left = 0.0
        for cell, n_left in self._n_left.items():
            seconds = self._expected_seconds(cell) if n_left else 0.0
            if seconds is None:
                return None
            work_left += n_left * seconds
        return elapsed * work_left / sum(self._seconds.values())

    def _expected_seconds(self, cell: _Cell) -> float | None:
        if self._n_timed[cell]:
            return self._seconds[cell] / self._n_timed[cell]
        learner, _, _ = cell
        guess = self._guesses[cell]
        # Other learners' times stand in while this one has none on data of about this size.
        for timed in (self._timed[learner], set(self._seconds)):
            points = sorted((self._guesses[other], self._seconds[other] / self._n_timed[other]) for other in timed)
            if points and guess <= _FURTHEST_EXTRAPOLATION * points[-1][0]:
                log_guesses, log_seconds = np.log(points).T
                seconds = float(np.exp(np.interp(np.log(guess), log_guesses, log_seconds)))
                beyond_largest = max(1.0, guess / points[-1][0])
                return min(seconds * beyond_largest, self._most_seconds)
        return None
