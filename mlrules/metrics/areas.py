"""Areas under the ROC and precision-recall curves. A label for which an area is undefined is skipped."""

import numpy as np
from scipy.stats import rankdata

from mlrules.metrics.metric import of_scores
from mlrules.metrics.ranking import mean, row_precisions


def label_aurocs(truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """NaN for a label without positives or without negatives."""
    n_positives = truth.sum(axis=0, dtype=np.int64)
    n_pairs = n_positives * (len(truth) - n_positives)
    # Mann and Whitney's U: the pairs in which the positive scores higher, with a tie as half.
    rank_sums = np.where(truth, rankdata(scores, axis=0), 0).sum(axis=0)
    wins = rank_sums - n_positives * (n_positives + 1) / 2
    return np.where(n_pairs > 0, wins / np.maximum(n_pairs, 1), np.nan)


def macro_auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    areas = label_aurocs(truth, scores)
    return mean(areas[~np.isnan(areas)])


def micro_auroc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The area under one curve for all cells."""
    return macro_auroc(truth.reshape(-1, 1), scores.reshape(-1, 1))


def macro_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    """A label's area is the average precision of its ranking of the rows."""
    areas = row_precisions(truth.T, scores.T)
    return mean(areas[truth.any(axis=0)])


def weighted_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    """Each label's area counts as often as the label occurs."""
    areas = row_precisions(truth.T, scores.T)
    n_positives = truth.sum(axis=0)
    occurs = n_positives > 0
    return mean(areas[occurs], n_positives[occurs])


def pooled_auprc(truth: np.ndarray, scores: np.ndarray) -> float:
    """The area under one curve for all cells."""
    return macro_auprc(truth.reshape(-1, 1), scores.reshape(-1, 1))


METRICS = {
    "macro_auroc": of_scores("Macro AUROC", macro_auroc, higher_is_better=True),
    "micro_auroc": of_scores("Micro AUROC", micro_auroc, higher_is_better=True),
    "macro_auprc": of_scores("Macro AUPRC", macro_auprc, higher_is_better=True),
    "weighted_auprc": of_scores("Weighted AUPRC", weighted_auprc, higher_is_better=True),
    "pooled_auprc": of_scores("Pooled AUPRC", pooled_auprc, higher_is_better=True),
}
