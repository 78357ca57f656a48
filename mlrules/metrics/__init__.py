"""Evaluation measures by name. Each knows its direction."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from mlrules.base.errors import unknown
from mlrules.metrics import areas, bipartition, clus, ranking
from mlrules.metrics.bipartition import ZeroDivision


class Outcome(NamedTuple):
    """What a learner made of some rows. Each matrix is rows × labels."""

    truth: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    order: np.ndarray | None = None  # The labels as CLUS would list them: depth-first, for a hierarchical model.


class Metric(NamedTuple):
    title: str
    higher_is_better: bool
    # None for what is recorded during the fit instead of computed from predictions.
    compute: Callable[[Outcome, ZeroDivision], float] | None
    is_share: bool = True  # Between 0 and 1, and shown in percent.
    uses_scores: bool = False  # Computed from the scores, not from the 0/1 predictions.


def _averaged(average: str, measure: str) -> Metric:
    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        axis = bipartition.AXES[average]
        return float(bipartition.ratios(measure, outcome.truth, outcome.predicted, axis, zero_division).mean())

    return Metric(f"{average.capitalize()} {measure.replace('f1', 'F1')}", True, compute)


def _of_scores(
    title: str, higher_is_better: bool, textbook: Callable[..., float], as_clus: Callable[..., float]
) -> dict[str, Metric]:
    def compute_as_clus(outcome: Outcome, zero_division: ZeroDivision) -> float:
        matrices = [outcome.truth, outcome.scores] + [outcome.predicted] * (as_clus is clus.one_error)
        return as_clus(*(matrix if outcome.order is None else matrix[:, outcome.order] for matrix in matrices))

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        return textbook(outcome.truth, outcome.scores)

    is_share = textbook is not ranking.coverage
    metric = Metric(title, higher_is_better, compute, is_share, uses_scores=True)
    return {
        textbook.__name__: metric,
        f"clus_{textbook.__name__}": metric._replace(title=f"{title} as in CLUS", compute=compute_as_clus),
    }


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
    **_of_scores("One-error", False, ranking.one_error, clus.one_error),
    **_of_scores("Coverage", False, ranking.coverage, clus.coverage),
    **_of_scores("Ranking loss", False, ranking.ranking_loss, clus.ranking_loss),
    **_of_scores("Average precision", True, ranking.average_precision, clus.average_precision),
    **_of_scores("Macro AUROC", True, areas.macro_auroc, clus.macro_auroc),
    **_of_scores("Macro AUPRC", True, areas.macro_auprc, clus.macro_auprc),
    **_of_scores("Weighted AUPRC", True, areas.weighted_auprc, clus.weighted_auprc),
    **_of_scores("Pooled AUPRC", True, areas.pooled_auprc, clus.pooled_auprc),
}
RECORDED = {
    "fit_seconds": Metric("Fit time in seconds", False, None, is_share=False),
    "n_rules": Metric("Rules", False, None, is_share=False),
    "n_conditions": Metric("Conditions", False, None, is_share=False),
    "n_splits": Metric("Splits in all trees", False, None, is_share=False),
}
TRAINING = "train_"  # In front of the name of a metric, or of a stored array.
# The rules paper's eight.
DEFAULT_METRICS = (
    "hamming_accuracy",
    "subset_accuracy",
    *(f"{average}_{measure}" for average in ("micro", "macro") for measure in ("precision", "recall", "f1")),
)


def get_metric(name: str) -> Metric:
    known = METRICS | RECORDED
    if name.startswith(TRAINING) and (own := METRICS.get(name.removeprefix(TRAINING))):
        return own._replace(title=f"{own.title} on the training rows")
    if name not in known:
        raise unknown("metric", name, known)
    return known[name]


def evaluate(names: Iterable[str], outcome: Outcome, zero_division: ZeroDivision) -> dict[str, float]:
    computed = {name: get_metric(name).compute for name in names}
    return {name: compute(outcome, zero_division) for name, compute in computed.items() if compute}


def evaluate_stored(
    names: Iterable[str], arrays: Mapping[str, np.ndarray], zero_division: ZeroDivision
) -> dict[str, float]:
    """From a unit's arrays. A metric of rows that the unit has not scored is left out."""
    values: dict[str, float] = {}
    for name in names:
        prefix = TRAINING if name.startswith(TRAINING) else ""
        if len(arrays.get(f"{prefix}truth", ())):
            truth, predicted, scores = (arrays[prefix + part] for part in ("truth", "predicted", "scores"))
            values |= evaluate([name], Outcome(truth, predicted, scores, arrays["order"]), zero_division)
    return values
