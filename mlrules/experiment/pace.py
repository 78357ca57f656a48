"""How long a run has to go, learned from the units that have finished."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import geometric_mean

from mlrules.experiment.plan import Task
from mlrules.store import Slot

_Cell = tuple[str, str]  # A learner and a data set.
_LEAST_SECONDS = 1e-4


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
    return slot.learner, slot.dataset


class Pace:
    """A unit is expected to take as long as those of its learner on its data set have.

    Until one of those has finished, the plan's guess is scaled by how far off it was for that learner, and for that
    data set.
    """

    def __init__(self, tasks: Sequence[Task], time_limit: float | None) -> None:
        self._most_seconds = time_limit or float("inf")
        self._guesses = {_cell(job.slot): task.cost / len(task.jobs) or 1.0 for task in tasks for job in task.jobs}
        self._n_left = Counter(_cell(job.slot) for task in tasks for job in task.jobs)
        self._n_timed: Counter[_Cell] = Counter()
        self._seconds: dict[_Cell, float] = defaultdict(float)

    def add(self, slot: Slot, seconds: float) -> None:
        """Note a unit that has ended, well or badly."""
        cell = _cell(slot)
        self._n_left[cell] -= 1
        self._n_timed[cell] += 1
        self._seconds[cell] += max(seconds, _LEAST_SECONDS)

    def seconds_left(self, elapsed: float) -> float:
        """By the clock, given that the units so far took `elapsed` on however many workers. Needs one unit."""
        expected = self._expected_seconds()
        work_left = sum(n_left * expected[cell] for cell, n_left in self._n_left.items())
        return elapsed * work_left / sum(self._seconds.values())

    def _expected_seconds(self) -> dict[_Cell, float]:
        expected = {cell: self._seconds[cell] / n_timed for cell, n_timed in self._n_timed.items()}
        rates = {cell: seconds / self._guesses[cell] for cell, seconds in expected.items()}
        usual_rate = geometric_mean(rates.values())
        learner_rates = _means_by_name([(learner, rate) for (learner, _), rate in rates.items()])
        dataset_factors = _means_by_name(
            [(dataset, rate / learner_rates[learner]) for (learner, dataset), rate in rates.items()]
        )
        for (learner, dataset), guess in self._guesses.items():
            seconds = guess * learner_rates.get(learner, usual_rate) * dataset_factors.get(dataset, 1.0)
            expected.setdefault((learner, dataset), min(seconds, self._most_seconds))
        return expected


def _means_by_name(pairs: list[tuple[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: geometric_mean(group) for name, group in values.items()}
