"""Areas under the ROC and precision-recall curves. A label for which an area is undefined is skipped."""

import numpy as np
from scipy.stats import rankdata

from mlrules.metrics.ranking import mean, row_precisions


def label_aurocs(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """NaN for a label without positives or without negatives."""
    P = truth.sum(axis=0, dtype=np.int64)
    pairs = P * (len(truth) - P)
    wins = (rankdata(scores, axis=0) * truth).sum(axis=0) - P * (P + 1) / 2
    return np.where(pairs, wins / np.maximum(pairs, 1), np.nan)


def macro_auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    areas = label_aurocs(truth, scores)
    return mean(areas[~np.isnan(areas)])


def macro_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return mean(row_precisions(truth.T, scores.T)[truth.any(axis=0)])


def weighted_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    occurs = truth.any(axis=0)
    return mean(row_precisions(truth.T, scores.T)[occurs], truth.sum(axis=0)[occurs])


def pooled_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    return macro_auprc(truth.reshape(-1, 1), scores.reshape(-1, 1))
