"""What a metric is, what it is given, and how to make one from a plain function."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

ZeroDivision = Literal["absent", "zero", "mulan", "skip"]  # What 0/0 counts as: see `bipartition.CONVENTIONS`.
Measure = Callable[[np.ndarray, np.ndarray], float]  # Of the truth, and of either predictions or scores.


class Outcome(NamedTuple):
    """What a learner made of some rows. Each matrix is rows × labels."""

    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    order: np.ndarray | None = None  # The labels as CLUS would list them: depth-first, for a hierarchical model.
    links: np.ndarray | None = None  # The data's own hierarchy, as from `hierarchical.links_of`.


class Metric(NamedTuple):
    """A measure, and what a report must know to show it."""

    title: str
    higher_is_better: bool
    # None for what is recorded during the fit instead of computed from predictions.
    compute: Callable[[Outcome, ZeroDivision], float] | None
    is_share: bool = True  # Between 0 and 1, and shown in percent.
    uses_scores: bool = False  # Computed from the scores, not from the 0/1 predictions.
    needs_hierarchy: bool = False

    @property
    def direction(self) -> str:
        return "higher is better" if self.higher_is_better else "lower is better"


def of_predictions(title: str, measure: Measure, *, higher_is_better: bool) -> Metric:
    """The metric `measure(truth, predicted)`, which lies between 0 and 1."""

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        return measure(outcome.truth, outcome.predicted)

    return Metric(title, higher_is_better, compute)


def of_scores(title: str, measure: Measure, *, higher_is_better: bool) -> Metric:
    """The metric `measure(truth, scores)`, which lies between 0 and 1."""

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        return measure(outcome.truth, outcome.scores)

    return Metric(title, higher_is_better, compute, uses_scores=True)
