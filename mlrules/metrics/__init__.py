"""Evaluation measures by name. Each knows its direction."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mlrules.errors import unknown
from mlrules.metrics import bipartition
from mlrules.metrics.bipartition import ZeroDivision


class Outcome(NamedTuple):
    """What a learner made of some rows. Each matrix is rows × labels."""

    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray


class Metric(NamedTuple):
    title: str
    higher_is_better: bool
    # None for what is recorded during the fit instead of computed from predictions.
    compute: Callable[[Outcome, ZeroDivision], float] | None
    is_share: bool = True  # Between 0 and 1, and shown in percent.


def _averaged(average: str, measure: str) -> Metric:
    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        axis = bipartition.AXES[average]
        return float(bipartition.ratios(measure, outcome.truth, outcome.predicted, axis, zero_division).mean())

    return Metric(f"{average.capitalize()} {measure.replace('f1', 'F1')}", True, compute)


METRICS: dict[str, Metric] = {
    "hamming_accuracy": Metric(
        "Hamming accuracy", True, lambda o, _: 1 - bipartition.hamming_loss(o.truth, o.predicted)
    ),
    "hamming_loss": Metric("Hamming loss", False, lambda o, _: bipartition.hamming_loss(o.truth, o.predicted)),
    "subset_accuracy": Metric("Subset accuracy", True, lambda o, _: bipartition.subset_accuracy(o.truth, o.predicted)),
    **{
        f"{average}_{measure}": _averaged(average, measure)
        for average in bipartition.AXES
        for measure in ("precision", "recall", "f1")
    },
}
RECORDED = {
    "fit_seconds": Metric("Fit time in seconds", False, None, is_share=False),
    "n_rules": Metric("Rules", False, None, is_share=False),
    "n_conditions": Metric("Conditions", False, None, is_share=False),
}
# The rules paper's eight.
DEFAULT_METRICS = (
    "hamming_accuracy",
    "subset_accuracy",
    *(f"{average}_{measure}" for average in ("micro", "macro") for measure in ("precision", "recall", "f1")),
)


def get_metric(name: str) -> Metric:
    known = METRICS | RECORDED
    if name not in known:
        raise unknown("metric", name, known)
    return known[name]


def evaluate(names: Iterable[str], outcome: Outcome, zero_division: ZeroDivision) -> dict[str, float]:
    computed = {name: get_metric(name).compute for name in names}
    return {name: compute(outcome, zero_division) for name, compute in computed.items() if compute}
