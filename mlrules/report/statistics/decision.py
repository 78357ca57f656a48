"""Which learners differ. Every verdict, diagram and JSON report takes that from here."""

import math
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from mlrules.report.statistics.bayes import Posterior, signed_rank_posterior
from mlrules.report.statistics.resampled import MeanDifference
from mlrules.report.statistics.significance import (
    Friedman,
    Pair,
    critical_distance,
    friedman,
    holm,
    rank_p_value,
    rank_rows,
    untied_rows,
    wilcoxon_holm,
)


@dataclass(frozen=True)
class Decision:
    """What the tests say of a table of scores. A pair is two of its columns, the better first."""

    deciding_test: str  # Whether any learners differ: "friedman", or else the test of pairs itself.
    p_value: float | None  # The deciding test's; None for "bayes".
    learners_differ: bool
    pair_test: str  # "nemenyi", "holm" (on average ranks, against a control), "wilcoxon", "corrected_t" or "bayes".
    significant_pairs: list[Pair]  # Empty unless the learners differ.
    friedman: Friedman | None = None
    p_values: dict[Pair, float] = field(default_factory=dict)  # After Holm's correction.
    intervals: dict[Pair, tuple[float, float]] = field(default_factory=dict)
    posteriors: dict[Pair, Posterior] = field(default_factory=dict)
    n_untied: int = 0  # The data sets on which not all learners tie.
    n_needed: int = 0  # With fewer of those, no scores could make a pair significant.

    @property
    def has_too_few_datasets(self) -> bool:
        return self.n_untied < self.n_needed


def tested_pairs(n_learners: int, control: int | None) -> list[Pair]:
    """Every pair of columns, or the control with each other one."""
    if control is None:
        return list(combinations(range(n_learners), 2))
    return [(control, other) for other in range(n_learners) if other != control]


def _better_first(pairs: list[Pair], merits: np.ndarray) -> list[Pair]:
    return [(a, b) if merits[a] >= merits[b] else (b, a) for a, b in pairs]


def decide(scores: np.ndarray, alpha: float, pair_test: str, control: int | None = None) -> Decision:
    """Test a complete table of data sets × two or more learners, in which higher is better."""
    n_datasets, n_learners = scores.shape
    ranks = rank_rows(scores, higher_is_better=True)
    average_ranks = ranks.mean(axis=0)
    overall = friedman(ranks) if n_datasets > 1 else None
    pairs = _better_first(tested_pairs(n_learners, control), -average_ranks)
    if n_learners == 2:
        pair_test = "wilcoxon"
    elif pair_test == "nemenyi" and control is not None:
        pair_test = "holm"

    p_values = {}
    if pair_test == "nemenyi":
        distance = critical_distance(n_learners, n_datasets, alpha)
        significant = _pairs_further_apart(average_ranks, distance)
    else:
        if pair_test == "wilcoxon":
            p_values = wilcoxon_holm(scores, pairs)
        else:
            gaps = {(a, b): average_ranks[b] - average_ranks[a] for a, b in pairs}
            p_values = holm({pair: rank_p_value(gap, n_learners, n_datasets) for pair, gap in gaps.items()})
        significant = [pair for pair, p_value in p_values.items() if p_value < alpha]

    # Holm's correction alone keeps the level, and Friedman's test would let the other learners veto a control's pair.
    if n_learners == 2 or (pair_test == "wilcoxon" and control is not None):
        deciding_test = "wilcoxon"
        p_value = min(p_values.values())
    else:
        deciding_test = "friedman"
        p_value = overall.p_value if overall else 1.0
    learners_differ = p_value < alpha
    return Decision(
        deciding_test=deciding_test,
        p_value=p_value,
        learners_differ=learners_differ,
        pair_test=pair_test,
        significant_pairs=significant if learners_differ else [],
        friedman=overall,
        p_values=p_values,
        n_untied=len(untied_rows(ranks)),
        n_needed=datasets_needed(n_learners, alpha, pair_test, len(pairs)),
    )


def _pairs_further_apart(average_ranks: np.ndarray, distance: float) -> list[Pair]:
    best_first = np.argsort(average_ranks, kind="stable").tolist()
    return [(a, b) for a, b in combinations(best_first, 2) if average_ranks[b] - average_ranks[a] > distance]


def decide_by_bayes(scores: np.ndarray, alpha: float, rope: float, control: int | None) -> Decision:
    """As `decide`, by the Bayesian signed-rank test."""
    pairs = tested_pairs(scores.shape[1], control)
    posteriors = {(a, b): signed_rank_posterior(scores[:, a] - scores[:, b], rope) for a, b in pairs}
    return _from_posteriors(posteriors, alpha)


def decide_on_folds(
    scores: np.ndarray, test_to_training: float, alpha: float, rope: float | None = None, control: int | None = None
) -> Decision:
    """Test one data set's table of folds × learners. With a `rope`, the test is the Bayesian one."""
    pairs = _better_first(tested_pairs(scores.shape[1], control), scores.mean(axis=0))
    differences = {(a, b): MeanDifference.of(scores[:, a] - scores[:, b], test_to_training) for a, b in pairs}
    if rope is not None:
        return _from_posteriors({pair: difference.posterior(rope) for pair, difference in differences.items()}, alpha)
    p_values = holm({pair: difference.p_value() for pair, difference in differences.items()})
    significant = [pair for pair, p_value in p_values.items() if p_value < alpha]
    return Decision(
        deciding_test="corrected_t",
        p_value=min(p_values.values()),
        learners_differ=bool(significant),
        pair_test="corrected_t",
        significant_pairs=significant,
        p_values=p_values,
        intervals={pair: difference.interval(alpha) for pair, difference in differences.items()},
    )


def _from_posteriors(posteriors: dict[Pair, Posterior], alpha: float) -> Decision:
    """A learner counts as better if that has a probability above 1 - α."""
    oriented = {}
    for (a, b), posterior in posteriors.items():
        if posterior.better >= posterior.worse:
            oriented[a, b] = posterior
        else:
            oriented[b, a] = posterior.mirrored()
    credible = [pair for pair, posterior in oriented.items() if posterior.better > 1 - alpha]
    return Decision(
        deciding_test="bayes",
        p_value=None,
        learners_differ=bool(credible),
        pair_test="bayes",
        significant_pairs=credible,
        posteriors=oriented,
    )


def datasets_needed(n_learners: int, alpha: float, pair_test: str, n_pairs: int) -> int:
    """The fewest data sets on which one of `n_pairs` can be significant, if all rank the learners alike."""
    n_datasets = 2
    while not _agreement_is_significant(n_learners, n_datasets, alpha, pair_test, n_pairs):
        n_datasets += 1
    return n_datasets


def _agreement_is_significant(n_learners: int, n_datasets: int, alpha: float, pair_test: str, n_pairs: int) -> bool:
    """Whether the best and the worst learner differ if all data sets rank the learners alike."""
    friedman_p_value = 1 / math.factorial(n_learners) ** (n_datasets - 1)
    if friedman_p_value >= alpha:
        return False
    if pair_test == "nemenyi":
        return critical_distance(n_learners, n_datasets, alpha) < n_learners - 1
    if pair_test == "wilcoxon":
        smallest_p_value = 2.0 ** (1 - n_datasets)
    else:
        smallest_p_value = rank_p_value(n_learners - 1, n_learners, n_datasets)
    return n_pairs * smallest_p_value < alpha  # Holm's factor for the smallest p-value.
