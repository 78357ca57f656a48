"""Turning scores into label sets: the thresholds that do best on the training rows."""

from typing import Literal

import numpy as np

Objective = Literal["micro_f1", "macro_f1", "hamming_accuracy"]
NEVER = 2.0  # Above every score.


def tune_thresholds(truth: np.ndarray, scores: np.ndarray, objective: Objective) -> np.ndarray:
    """For each label, the score from which on to predict it. Only macro F1 needs them to differ."""
    if objective == "macro_f1":
        return np.array([_best(own, scored, True) for own, scored in zip(truth.T, scores.T, strict=True)])
    return np.full(truth.shape[1], _best(truth.ravel(), scores.ravel(), objective == "micro_f1"))


def _best(truth: np.ndarray, scores: np.ndarray, by_f1: bool) -> float:
    """Midway between the last score that is worth predicting and the next; the highest on ties."""
    levels, sizes = np.unique(scores, return_counts=True)
    positives = np.bincount(np.searchsorted(levels, scores[truth > 0]), minlength=len(levels))
    tp, predicted, levels = positives[::-1].cumsum(), sizes[::-1].cumsum(), levels[::-1]
    worth = 2 * tp / (predicted + tp[-1]) if by_f1 else 2 * tp - predicted
    last = int(worth.argmax())
    if worth[last] <= 0:
        return NEVER
    return float(levels[last] + levels[last + 1]) / 2 if last + 1 < len(levels) else 0.0
