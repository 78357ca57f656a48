"""The ranking measures and areas as CLUS computes them. Ties follow the order of the columns."""

import numpy as np

from mlrules.metrics import areas, ranking
from mlrules.metrics.metric import Measure, Metric, Outcome, ZeroDivision
from mlrules.metrics.ranking import mean


def one_error(truth: np.ndarray, scores: np.ndarray, predicted: np.ndarray) -> float:
    """How often the top label's thresholded prediction is wrong."""
    is_wrong = truth != predicted
    top_labels = scores.argmax(axis=1)
    return mean(is_wrong[np.arange(len(truth)), top_labels])


def coverage(truth: np.ndarray, scores: np.ndarray) -> float:
    """Rows without a label are left out."""
    labelled = truth.any(axis=1)
    if not labelled.any():
        return float("nan")
    return ranking.coverage(truth[labelled], scores[labelled])


def _without_ties(scores: np.ndarray) -> np.ndarray:
    """Scores in the same order, in which the earlier of two tied labels is higher."""
    best_first = np.argsort(-scores, axis=1, kind="stable")
    ranks = np.argsort(best_first, axis=1)
    return -ranks


def ranking_loss(truth: np.ndarray, scores: np.ndarray) -> float:
    return ranking.ranking_loss(truth, _without_ties(scores))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    """Rows without a label are left out."""
    precisions = ranking.row_precisions(truth, _without_ties(scores))
    return mean(precisions[truth.any(axis=1)])


def macro_auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    """A label for which the area is undefined counts as 0.5."""
    return mean(np.nan_to_num(areas.label_aurocs(truth, scores), nan=0.5))


def _area(truth: np.ndarray, scores: np.ndarray) -> float:
    """Trapezoids under the curve with a point for every true positive, and false positives interpolated."""
    if not truth.any():
        return 0.0
    # A level is the examples that share a score, from the highest score down.
    _, level = np.unique(-scores, return_inverse=True)
    positives = np.bincount(level, truth).astype(int)
    sizes = np.bincount(level)
    # For each true positive: the examples that come with it, and all that are covered once it is.
    step = np.repeat(sizes / np.maximum(positives, 1), positives)
    tp = np.arange(1, len(step) + 1)
    still_in_level = np.repeat(positives.cumsum(), positives) - tp
    covered = np.repeat(sizes.cumsum(), positives) - still_in_level * step
    precision_after = tp / covered
    precision_before = (tp - 1) / np.maximum(covered - step, 1e-9)
    if positives[0]:
        precision_before[0] = precision_after[0]  # Flat from the first point to recall 0.
    return mean((precision_before + precision_after) / 2)


def _label_areas(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.array([_area(truth[:, label], scores[:, label]) for label in range(truth.shape[1])])


def macro_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(_label_areas(truth, scores))


def weighted_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    if not truth.any():
        return float("nan")
    return mean(_label_areas(truth, scores), truth.sum(axis=0))


def pooled_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return _area(truth.ravel(), scores.ravel())


def _in_order(matrix: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    return matrix if order is None else matrix[:, order]


def _compute_one_error(outcome: Outcome, zero_division: ZeroDivision) -> float:
    """The one measure that needs the predictions as well as the scores."""
    order = outcome.order
    return one_error(
        _in_order(outcome.truth, order), _in_order(outcome.scores, order), _in_order(outcome.predicted, order)
    )


def _variant(textbook: Metric, measure: Measure) -> Metric:
    """The textbook metric, but computed by `measure` with the labels in CLUS's order."""

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        return measure(_in_order(outcome.truth, outcome.order), _in_order(outcome.scores, outcome.order))

    return textbook._replace(title=f"{textbook.title} as in CLUS", compute=compute)


METRICS = {
    "clus_one_error": ranking.METRICS["one_error"]._replace(title="One-error as in CLUS", compute=_compute_one_error),
    "clus_coverage": _variant(ranking.METRICS["coverage"], coverage),
    "clus_ranking_loss": _variant(ranking.METRICS["ranking_loss"], ranking_loss),
    "clus_average_precision": _variant(ranking.METRICS["average_precision"], average_precision),
    "clus_macro_auroc": _variant(areas.METRICS["macro_auroc"], macro_auroc),
    "clus_macro_auprc": _variant(areas.METRICS["macro_auprc"], macro_auprc),
    "clus_weighted_auprc": _variant(areas.METRICS["weighted_auprc"], weighted_auprc),
    "clus_pooled_auprc": _variant(areas.METRICS["pooled_auprc"], pooled_auprc),
}
