"""Turning scores into label sets: the thresholds that do best on the training rows."""

from typing import Literal

import numpy as np

Objective = Literal["micro_f1", "macro_f1", "hamming_accuracy"]
NEVER = 2.0  # Above every probability.


def tune_thresholds(truth: np.ndarray, scores: np.ndarray, objective: Objective) -> np.ndarray:
    """For each label, the score from which on to predict it. Only macro F1 needs them to differ."""
    if objective == "macro_f1":
        by_label = zip(truth.T, scores.T, strict=True)
        thresholds = [_best_threshold(present, scored, objective) for present, scored in by_label]
        return np.array(thresholds)
    n_labels = truth.shape[1]
    return np.full(n_labels, _best_threshold(truth.ravel(), scores.ravel(), objective))


def proportional_cut(truth: np.ndarray, scores: np.ndarray) -> float:
    """PCut: the one threshold that predicts as nearly as many labels as are present; the highest on ties.

    >>> proportional_cut(np.array([[1, 0], [0, 1]]), np.array([[0.9, 0.75], [0.25, 0.1]]))
    0.5
    """
    levels, sizes = np.unique(scores, return_counts=True)
    n_predicted = np.concatenate([[0], sizes[::-1].cumsum()])
    n_levels = int(np.abs(n_predicted - np.count_nonzero(truth)).argmin())
    return _cut_below(levels[::-1], n_levels)


def _best_threshold(truth: np.ndarray, scores: np.ndarray, objective: Objective) -> float:
    """Midway between the last score that is worth predicting and the next; the highest on ties."""
    levels, sizes = np.unique(scores, return_counts=True)
    positives = np.bincount(np.searchsorted(levels, scores[truth > 0]), minlength=len(levels))
    # From the highest score down: the outcome of predicting everything down to each level.
    levels = levels[::-1]
    tp = positives[::-1].cumsum()
    n_predicted = sizes[::-1].cumsum()
    if objective == "hamming_accuracy":
        fp = n_predicted - tp
        worth = tp - fp  # The errors saved, against predicting nothing.
    else:
        worth = 2 * tp / (n_predicted + positives.sum())  # F1
    last = int(worth.argmax())
    if worth[last] <= 0:
        return _cut_below(levels, 0)
    return _cut_below(levels, last + 1)


def _cut_below(levels: np.ndarray, n_levels: int) -> float:
    """The threshold that the first `n_levels` of these descending scores reach. Margins may lie outside 0 to 1."""
    if n_levels == 0:
        return max(NEVER, 2 * float(levels[0]))
    if n_levels == len(levels):
        return min(0.0, float(levels[-1]))
    return float(levels[n_levels - 1] + levels[n_levels]) / 2
