"""Tests for comparing learners over several data sets (Demšar 2006)."""

import math
from collections.abc import Iterable
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import stats

from mlrules.report.statistics.chance import N_SHUFFLES, rank_sum_distribution, signed_rank_probabilities

_DECIMALS = 12  # Means that are equal on paper can differ in the last bits.
_MOST_EXACT_DIFFERENCES = 200

Pair = tuple[int, int]  # Two columns of a table of scores.


class Friedman(NamedTuple):
    """Friedman's test.

    Only `p_value` decides; the two approximations are for comparison with papers.
    """

    statistic: float
    p_value: float
    iman_davenport: float  # Infinite if all data sets rank the learners alike.
    iman_davenport_p_value: float
    chi_square_p_value: float
    method: str  # Of `p_value`: "exact", "permutation" or "chi-square".


def rank_rows(values: np.ndarray, higher_is_better: bool) -> np.ndarray:
    """1 for the best of each row; ties share their mean rank. NaN stays NaN."""
    rounded = np.round(values, _DECIMALS)
    return stats.rankdata(-rounded if higher_is_better else rounded, axis=1, nan_policy="omit")


def untied_rows(ranks: np.ndarray) -> np.ndarray:
    """The data sets on which some learners differ. The others are no evidence."""
    return ranks[(ranks != ranks[:, :1]).any(axis=1)]


def friedman(ranks: np.ndarray) -> Friedman | None:
    """The tie-corrected test on ranks (data sets × learners); None if every row is all ties."""
    n_datasets, n_learners = ranks.shape
    centred = ranks - (n_learners + 1) / 2
    if not centred.any():
        return None
    freedom = n_learners - 1
    statistic = float(freedom * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    chi_square_p_value = float(stats.chi2.sf(statistic, freedom))
    p_value, method = _friedman_p_value(ranks, chi_square_p_value)

    disagreement = n_datasets * freedom - statistic  # Zero if all data sets rank alike.
    iman_davenport = (n_datasets - 1) * statistic / disagreement if disagreement > 1e-9 else math.inf
    return Friedman(
        statistic=statistic,
        p_value=p_value,
        iman_davenport=iman_davenport,
        iman_davenport_p_value=float(stats.f.sf(iman_davenport, freedom, freedom * (n_datasets - 1))),
        chi_square_p_value=chi_square_p_value,
        method=method,
    )


def _friedman_p_value(ranks: np.ndarray, chi_square_p_value: float) -> tuple[float, str]:
    """The best p-value that is quick to get, and the name of its method."""
    doubled = _doubled(untied_rows(ranks))
    distribution = rank_sum_distribution(doubled)
    if distribution is None:
        return chi_square_p_value, "chi-square"
    observed = (doubled.sum(axis=0) ** 2).sum()
    as_extreme = float(distribution.weights[distribution.values >= observed].sum())
    if distribution.is_exact:
        # Rounded, lest a p-value that equals α on paper fall below it in the last bits.
        return float(f"{as_extreme:.12g}"), "exact"
    p_value = (as_extreme + 1) / (N_SHUFFLES + 1)  # The observed table counts as a shuffle.
    if as_extreme == 0 and chi_square_p_value < p_value:
        # Shuffles cannot measure so small a p-value, and this far out the approximation errs upwards.
        return chi_square_p_value, "chi-square"
    return p_value, "permutation"


def _doubled(ranks: np.ndarray) -> np.ndarray:
    """Twice the ranks, which makes shared ranks such as 1.5 whole."""
    return np.rint(2 * ranks).astype(np.int64)


def critical_distance(n_learners: int, n_datasets: int, alpha: float) -> float:
    """The least difference in average rank that Nemenyi's test calls significant."""
    return _nemenyi_quantile(n_learners, alpha) * _rank_standard_error(n_learners, n_datasets)


def _rank_standard_error(n_learners: int, n_datasets: int) -> float:
    """Of the gap between two average ranks, if all learners are equally good."""
    return math.sqrt(n_learners * (n_learners + 1) / (6 * n_datasets))


def rank_p_value(gap: float, n_learners: int, n_datasets: int) -> float:
    """Two-sided, for one gap in average rank, before any correction."""
    return float(2 * stats.norm.sf(abs(gap) / _rank_standard_error(n_learners, n_datasets)))


@cache
def nemenyi_p_value(gap: float, n_learners: int, n_datasets: int) -> float:
    """The α at which this gap in average rank would be the critical distance."""
    z = abs(gap) / _rank_standard_error(n_learners, n_datasets)
    return float(stats.studentized_range.sf(z * math.sqrt(2), n_learners, np.inf))


@cache
def _nemenyi_quantile(n_learners: int, alpha: float) -> float:
    return float(stats.studentized_range.ppf(1 - alpha, n_learners, np.inf) / math.sqrt(2))


def wilcoxon_holm(values: np.ndarray, pairs: Iterable[Pair] | None = None) -> dict[Pair, float]:
    """The signed-rank test's p-values after Holm's correction.

    The keys are these pairs of columns, by default all, with the higher first.
    """
    raw = {}
    for a, b in pairs or combinations(range(values.shape[1]), 2):
        ranks = _signed_ranks(np.round(values[:, a] - values[:, b], _DECIMALS))
        pair = (a, b) if ranks.sum() >= 0 else (b, a)
        raw[pair] = _signed_rank_p_value(ranks)
    return holm(raw)


def holm(p_values: dict[Pair, float]) -> dict[Pair, float]:
    """From the smallest up, multiply each p-value by the number left, and keep them in order."""
    corrected = {}
    largest = 0.0
    for n_done, pair in enumerate(sorted(p_values, key=lambda pair: p_values[pair])):
        n_left = len(p_values) - n_done
        largest = max(largest, n_left * p_values[pair])
        corrected[pair] = min(1.0, largest)
    return corrected


def _signed_ranks(differences: np.ndarray) -> np.ndarray:
    """The doubled rank of each difference that is not zero, with its sign.

    As in Demšar, zeros take the lowest ranks and give half to each side, where they cancel; of an odd number of
    zeros, one is ignored.
    """
    nonzero = differences[differences != 0]
    n_zeros = len(differences) - len(nonzero)
    n_split = n_zeros - n_zeros % 2
    sizes = np.abs(nonzero)
    rising = np.sort(sizes)
    lowest_rank = n_split + np.searchsorted(rising, sizes, "left") + 1
    highest_rank = n_split + np.searchsorted(rising, sizes, "right")
    return np.sign(nonzero).astype(np.int64) * (lowest_rank + highest_rank)


def _signed_rank_p_value(ranks: np.ndarray) -> float:
    """Two-sided: the share of all choices of signs that give one side at least this lead."""
    lead = abs(int(ranks.sum()))
    if len(ranks) > _MOST_EXACT_DIFFERENCES:
        return float(2 * stats.norm.sf(lead / np.linalg.norm(ranks)))
    sizes = sorted(np.abs(ranks).tolist())
    smaller_side = (sum(sizes) - lead) // 2
    probabilities = signed_rank_probabilities(tuple(sizes))
    return min(1.0, 2 * float(probabilities[: smaller_side + 1].sum()))
