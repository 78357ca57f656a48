"""The ranking measures and areas as CLUS computes them. Ties follow the order of the columns."""

import numpy as np

from mlrules.metrics import areas, ranking
from mlrules.metrics.ranking import mean


def one_error(truth: np.ndarray, scores: np.ndarray, predicted: np.ndarray) -> float:
    """How often the top label's thresholded prediction is wrong."""
    return mean((truth != predicted)[np.arange(len(truth)), scores.argmax(axis=1)])


def coverage(truth: np.ndarray, scores: np.ndarray) -> float:
    labelled = truth.any(axis=1)
    return ranking.coverage(truth[labelled], scores[labelled]) if labelled.any() else float("nan")


def _without_ties(scores: np.ndarray) -> np.ndarray:
    return -np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)


def ranking_loss(truth: np.ndarray, scores: np.ndarray) -> float:
    return ranking.ranking_loss(truth, _without_ties(scores))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(ranking.row_precisions(truth, _without_ties(scores))[truth.any(axis=1)])


def macro_auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(np.nan_to_num(areas.label_aurocs(truth, scores), nan=0.5))


def _area(truth: np.ndarray, scores: np.ndarray) -> float:
    """Trapezoids under the curve with a point for every true positive, and false positives interpolated."""
    if not truth.any():
        return 0.0
    _, level = np.unique(-scores, return_inverse=True)
    positives = np.bincount(level, truth).astype(int)
    sizes = np.bincount(level)
    # For each true positive: the examples that come with it, and all that are covered once it is.
    step = np.repeat(sizes / np.maximum(positives, 1), positives)
    tp = np.arange(1, len(step) + 1)
    covered = np.repeat(sizes.cumsum(), positives) - (np.repeat(positives.cumsum(), positives) - tp) * step
    after = tp / covered
    before = (tp - 1) / np.maximum(covered - step, 1e-9)
    if positives[0]:
        before[0] = after[0]  # Flat from the first point to recall 0.
    return mean((before + after) / 2)


def macro_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(np.array(list(map(_area, truth.T, scores.T))))


def weighted_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(np.array(list(map(_area, truth.T, scores.T))), truth.sum(axis=0)) if truth.any() else float("nan")


def pooled_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return _area(truth.ravel(), scores.ravel())
