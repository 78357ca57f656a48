"""Tests for comparing learners over several data sets (Demšar 2006)."""

import math
from itertools import accumulate, combinations
from typing import NamedTuple

import numpy as np
from scipy import stats


class Friedman(NamedTuple):
    statistic: float
    p_value: float
    iman_davenport: float  # Infinite if all data sets rank the learners alike.
    iman_davenport_p_value: float


def rank_rows(values: np.ndarray, higher_is_better: bool) -> np.ndarray:
    """1 for the best of each row; ties share their mean rank. NaN stays NaN."""
    # Means that are equal on paper can differ in the last bits.
    rounded = np.round(values, 12)
    return stats.rankdata(-rounded if higher_is_better else rounded, axis=1, nan_policy="omit")


def friedman(ranks: np.ndarray) -> Friedman | None:
    """The tie-corrected test on ranks (data sets × learners); None if every row is all ties."""
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    if not centred.any():
        return None
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    rest = n * (k - 1) - statistic
    f = (n - 1) * statistic / rest if rest > 1e-9 else math.inf
    p_value = float(stats.chi2.sf(statistic, k - 1))
    return Friedman(statistic, p_value, f, float(stats.f.sf(f, k - 1, (k - 1) * (n - 1))))


def critical_distance(n_learners: int, n_datasets: int, alpha: float) -> float:
    """The least difference in average rank that Nemenyi's test calls significant."""
    q = stats.studentized_range.ppf(1 - alpha, n_learners, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(n_learners * (n_learners + 1) / (6 * n_datasets)))


def wilcoxon_holm(values: np.ndarray) -> dict[tuple[int, int], float]:
    """For each pair of columns, the higher first: the signed-rank test's p-value after Holm's correction."""
    raw = {}
    for a, b in combinations(range(values.shape[1]), 2):
        differences = np.round(values[:, a] - values[:, b], 12)
        differences = differences[differences != 0]
        lead = np.sign(differences) @ stats.rankdata(np.abs(differences))
        raw[(a, b) if lead >= 0 else (b, a)] = (
            float(stats.wilcoxon(differences).pvalue) if len(differences) > 1 else 1.0
        )
    rising = sorted(raw, key=raw.__getitem__)
    corrected = accumulate((min(1.0, (len(raw) - index) * raw[pair]) for index, pair in enumerate(rising)), max)
    return dict(zip(rising, corrected, strict=True))
