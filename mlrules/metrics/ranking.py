"""Measures of how each row's scores order its labels.

The textbook forms do not depend on the order of the labels. As in scikit-learn, labels that tie all
get the worst of their ranks.
"""

import numpy as np
from scipy.stats import rankdata


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> float:
    """NaN for nothing."""
    return float(np.average(values, weights=weights)) if len(values) else float("nan")


def relevant_ranks(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each relevant cell, its rank in its row and its rank among the row's relevant cells; 0 elsewhere."""
    among_all = rankdata(-scores, "max", axis=1)
    among_relevant = rankdata(np.where(truth, -scores, np.inf), "max", axis=1)
    return among_all * truth, among_relevant * truth


def row_precisions(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each row's average precision; 1 for a row with nothing relevant."""
    among_all, among_relevant = relevant_ranks(truth, scores)
    n_relevant = truth.sum(axis=1)
    return np.where(n_relevant, (among_relevant / np.maximum(among_all, 1)).sum(axis=1) / np.maximum(n_relevant, 1), 1)


def one_error(truth: np.ndarray, scores: np.ndarray) -> float:
    """How often the top label is irrelevant; of several that tie, the share that is."""
    is_top = scores == scores.max(axis=1, keepdims=True)
    return mean((is_top & (truth == 0)).sum(axis=1) / is_top.sum(axis=1))


def coverage(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(relevant_ranks(truth, scores)[0].max(axis=1))


def ranking_loss(truth: np.ndarray, scores: np.ndarray) -> float:
    among_all, among_relevant = relevant_ranks(truth, scores)
    n_relevant = truth.sum(axis=1, dtype=np.int64)
    return mean((among_all - among_relevant).sum(axis=1) / np.maximum(n_relevant * (truth.shape[1] - n_relevant), 1))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(row_precisions(truth, scores))
