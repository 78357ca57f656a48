"""Turning scores into label sets. Every rule for a threshold is read off one sweep down the scores."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

Objective = Literal["micro_f1", "macro_f1", "hamming_accuracy"]
ThresholdRule = Literal["own", "tuned", "pcut"] | float
NEVER = 2.0  # Above every probability.
# With which a precision that was asked for must be reached. At 0.95, a fifth of the labels miss theirs on small
# tables, as the luckiest of many thresholds is taken.
CONFIDENCE = 0.99
_STARVED, _GOOD_ENOUGH = 0.5, 0.25  # A recall, and a precision.
_FEWEST_RIGHT = 8


class _Sweep(NamedTuple):
    """From the highest score down: the outcome of predicting everything down to each level."""

    levels: np.ndarray
    n_predicted: np.ndarray
    n_right: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, scores: np.ndarray) -> "_Sweep":
        levels, sizes = np.unique(scores.ravel("K"), return_counts=True)
        positives = np.bincount(np.searchsorted(levels, scores[truth > 0]), minlength=len(levels))
        return cls(levels[::-1], sizes[::-1].cumsum(), positives[::-1].cumsum())

    def cut_below(self, n_levels: int) -> float:
        """The threshold that the first `n_levels` reach: midway to the next. Margins may lie outside 0 to 1."""
        if n_levels == 0:
            return max(NEVER, 2 * float(self.levels[0]))
        if n_levels == len(self.levels):
            return min(0.0, float(self.levels[-1]))
        return float(self.levels[n_levels - 1] + self.levels[n_levels]) / 2


def tune_thresholds(truth: np.ndarray, scores: np.ndarray, objective: Objective) -> np.ndarray:
    """For each label, the score from which on to predict it. Only macro F1 needs them to differ."""
    if objective == "macro_f1":
        by_label = zip(truth.T, scores.T, strict=True)
        thresholds = [_best_threshold(present, scored, objective) for present, scored in by_label]
        return np.array(thresholds)
    n_labels = truth.shape[1]
    return np.full(n_labels, _best_threshold(truth, scores, objective))


def _best_threshold(truth: np.ndarray, scores: np.ndarray, objective: Objective) -> float:
    """The highest on ties."""
    sweep = _Sweep.of(truth, scores)
    if objective == "hamming_accuracy":
        n_wrong = sweep.n_predicted - sweep.n_right
        worth = sweep.n_right - n_wrong  # The errors saved, against predicting nothing.
    else:
        worth = 2 * sweep.n_right / (sweep.n_predicted + sweep.n_right[-1])  # F1
    last = int(worth.argmax())
    return sweep.cut_below(last + 1 if worth[last] > 0 else 0)


def with_starved_lowered(shared: np.ndarray, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """A label that the shared threshold would seldom give gets a lower one, if its scores are good enough there.

    It goes down as far as macro F1 gains more than micro F1 loses.
    """
    is_predicted = scores >= shared
    n_both = truth.sum() + is_predicted.sum()
    micro_f1 = 2 * truth[is_predicted].sum() / max(n_both, 1)
    thresholds = shared.copy()
    for label, (present, scored) in enumerate(zip(truth.T, scores.T, strict=True)):
        if present[is_predicted[:, label]].sum() >= _STARVED * present.sum():
            continue
        sweep = _Sweep.of(present, scored)
        for_macro = 2 * sweep.n_right / (sweep.n_predicted + present.sum()) / len(shared)
        for_micro = (2 * sweep.n_right - micro_f1 * sweep.n_predicted) / n_both  # To first order.
        is_good = (sweep.n_right >= _FEWEST_RIGHT) & (sweep.n_right >= _GOOD_ENOUGH * sweep.n_predicted)
        worth = np.where(is_good & (sweep.levels > 0), for_macro + for_micro, 0)
        if worth.max() > 0:
            thresholds[label] = min(shared[label], sweep.cut_below(int(worth.argmax()) + 1))
    return thresholds


def proportional_cut(truth: np.ndarray, scores: np.ndarray) -> float:
    """PCut: the one threshold that predicts as nearly as many labels as are present; the highest on ties.

    >>> proportional_cut(np.array([[1, 0], [0, 1]]), np.array([[0.9, 0.75], [0.25, 0.1]]))
    0.5
    """
    sweep = _Sweep.of(truth, scores)
    n_predicted = np.concatenate([[0], sweep.n_predicted])
    return sweep.cut_below(int(np.abs(n_predicted - sweep.n_right[-1]).argmin()))


class Cut(NamedTuple):
    """A threshold for a least precision, and its record on the rows that it was chosen by."""

    threshold: float  # NEVER if the precision is not reached. The record is then that of the surest threshold.
    precision: float
    recall: float
    bound: float  # What the precision is at least, with `CONFIDENCE`.

    @property
    def is_reached(self) -> bool:
        return self.threshold < NEVER


def cut_for_precision(truth: np.ndarray, scores: np.ndarray, wanted: float) -> Cut:
    """Of the thresholds whose precision is surely enough, that with the most recall; on ties, the highest."""
    sweep = _Sweep.of(truth, scores)
    n_wrong = sweep.n_predicted - sweep.n_right
    # Clopper and Pearson's bound, which is undefined where no row is right.
    bounds = np.nan_to_num(betaincinv(sweep.n_right, n_wrong + 1, 1 - CONFIDENCE))
    is_enough = bounds >= wanted
    last = int(np.where(is_enough, sweep.n_right, 0).argmax() if is_enough.any() else bounds.argmax())
    return Cut(
        threshold=sweep.cut_below(last + 1 if is_enough.any() else 0),
        precision=float(sweep.n_right[last] / sweep.n_predicted[last]),
        recall=float(sweep.n_right[last] / max(sweep.n_right[-1], 1)),
        bound=float(bounds[last]),
    )
