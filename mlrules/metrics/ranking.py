"""Measures of how each row's scores order its labels.

The textbook forms do not depend on the order of the labels. As in scikit-learn, labels that tie all
get the worst of their ranks.
"""

from functools import partial

import numpy as np
from scipy.stats import rankdata

from mlrules.metrics.metric import Measure, Metric, Outcome, ZeroDivision


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The mean, or NaN if there are no values."""
    return float(np.average(values, weights=weights)) if len(values) else float("nan")


def relevant_ranks(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each relevant cell, its rank in its row and its rank among the row's relevant cells; 0 elsewhere."""
    among_all = rankdata(-scores, "max", axis=1)
    among_relevant = rankdata(np.where(truth, -scores, np.inf), "max", axis=1)
    return np.where(truth, among_all, 0), np.where(truth, among_relevant, 0)


def row_precisions(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's average precision; 1 for a row with nothing relevant."""
    among_all, among_relevant = relevant_ranks(truth, scores)
    n_relevant = truth.sum(axis=1)
    precisions = among_relevant / np.maximum(among_all, 1)
    averages = precisions.sum(axis=1) / np.maximum(n_relevant, 1)
    return np.where(n_relevant > 0, averages, 1)


def one_error(truth: np.ndarray, scores: np.ndarray) -> float:
    """How often the top label is irrelevant; of several that tie, the share that is."""
    is_top = scores == scores.max(axis=1, keepdims=True)
    n_wrong = np.count_nonzero(is_top & (truth == 0), axis=1)
    return mean(n_wrong / np.count_nonzero(is_top, axis=1))


def coverage(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean rank of a row's last relevant label; 0 for a row without one."""
    among_all, _ = relevant_ranks(truth, scores)
    return mean(among_all.max(axis=1))


def ranking_loss(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean share of a row's pairs of a relevant and an irrelevant label that are in the wrong order."""
    among_all, among_relevant = relevant_ranks(truth, scores)
    n_relevant = truth.sum(axis=1, dtype=np.int64)
    n_pairs = n_relevant * (truth.shape[1] - n_relevant)
    n_wrong = (among_all - among_relevant).sum(axis=1)
    return mean(n_wrong / np.maximum(n_pairs, 1))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(row_precisions(truth, scores))


def precision_at(k: int, truth: np.ndarray, scores: np.ndarray) -> float:
    """The share of a row's top `k` places that relevant labels take, on average over all ways to break ties."""
    first_rank = rankdata(-scores, "min", axis=1)
    n_tied = rankdata(-scores, "max", axis=1) - first_rank + 1
    n_places_left = k - first_rank + 1
    chance_of_a_place = np.clip(n_places_left / n_tied, 0, 1)
    return mean((truth * chance_of_a_place).sum(axis=1) / k)


def _of_rows(title: str, measure: Measure, *, higher_is_better: bool, is_share: bool = True) -> Metric:
    """A row with none of the labels, or with all, has nothing to rank. The conventions of other tools keep it."""

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        truth, scores = outcome.truth, outcome.scores
        if zero_division in ("absent", "skip"):
            can_be_ranked = truth.any(axis=1) & ~truth.all(axis=1)
            truth, scores = truth[can_be_ranked], scores[can_be_ranked]
        return measure(truth, scores) if len(truth) else float("nan")

    return Metric(title, higher_is_better, compute, is_share, uses_scores=True)


METRICS = {
    "one_error": _of_rows("One-error", one_error, higher_is_better=False),
    "coverage": _of_rows("Coverage", coverage, higher_is_better=False, is_share=False),
    "ranking_loss": _of_rows("Ranking loss", ranking_loss, higher_is_better=False),
    "average_precision": _of_rows("Average precision", average_precision, higher_is_better=True),
    "precision_at_1": _of_rows("Precision at 1", partial(precision_at, 1), higher_is_better=True),
    "precision_at_3": _of_rows("Precision at 3", partial(precision_at, 3), higher_is_better=True),
    "precision_at_5": _of_rows("Precision at 5", partial(precision_at, 5), higher_is_better=True),
}
