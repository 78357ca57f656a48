"""What a comparison says of each pair of learners, and the groups that follow from that."""

from itertools import combinations
from string import ascii_letters
from typing import NamedTuple

import numpy as np

from mlrules.report.statistics.bayes import Posterior
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.significance import nemenyi_p_value


class PairResult(NamedTuple):
    """Two learners, as the first sees them."""

    first: str
    second: str
    lead: float  # The mean difference where both have a score; positive if the first is better.
    wins: int  # Counted over the data sets, or over the folds if there is only one.
    ties: int
    losses: int
    p_value: float | None  # Corrected for the number of pairs.
    interval: tuple[float, float] | None  # For the lead.
    posterior: Posterior | None
    verdict: str  # "better", "worse", "equivalent", or "open" if the test shows none of these.


def in_order(comparison: Comparison) -> list[str]:
    """The tested learners, from the best average rank down."""
    return [learner for learner in comparison.average_ranks.index if learner in comparison.tested.columns]


def pair_results(comparison: Comparison) -> list[PairResult]:
    """The control against each other learner, or else every pair, with the better rank first."""
    if not comparison.has_test:
        return []
    learners = in_order(comparison)
    if control := comparison.control:
        return [_result(comparison, control, other) for other in learners if other != control]
    return [_result(comparison, first, second) for first, second in combinations(learners, 2)]


def differing_from_control(comparison: Comparison) -> list[str]:
    """The learners that the test shows to be better or worse than the control. The comparison must have one."""
    return [pair.second for pair in pair_results(comparison) if pair.verdict in ("better", "worse")]


def _result(comparison: Comparison, first: str, second: str) -> PairResult:
    decision = comparison.decision
    assert decision
    a, b = comparison.tested.columns.get_indexer([first, second]).tolist()
    differences = np.round(comparison.tested[first].to_numpy() - comparison.tested[second].to_numpy(), 12)
    means = comparison.exact_means.loc[comparison.ranked_on]
    direction = 1 if comparison.metric.higher_is_better else -1

    p_value = decision.p_values.get((a, b), decision.p_values.get((b, a)))
    if decision.pair_test == "nemenyi":
        gap = round(comparison.average_ranks[second] - comparison.average_ranks[first], 12)
        p_value = nemenyi_p_value(gap, len(comparison.average_ranks), len(comparison.ranked_on))
    interval = decision.intervals.get((a, b))
    if (b, a) in decision.intervals:
        low, high = decision.intervals[b, a]
        interval = -high, -low
    posterior = decision.posteriors.get((a, b))
    if (b, a) in decision.posteriors:
        posterior = decision.posteriors[b, a].mirrored()

    if (a, b) in decision.significant_pairs:
        verdict = "better"
    elif (b, a) in decision.significant_pairs:
        verdict = "worse"
    elif posterior and posterior.equivalent > 1 - comparison.alpha:
        verdict = "equivalent"
    else:
        verdict = "open"
    return PairResult(
        first=first,
        second=second,
        lead=direction * float((means[first] - means[second]).mean()),
        wins=int((differences > 0).sum()),
        ties=int((differences == 0).sum()),
        losses=int((differences < 0).sum()),
        p_value=p_value,
        interval=interval,
        posterior=posterior,
        verdict=verdict,
    )


def groups(comparison: Comparison) -> list[list[str]]:
    """Groups such that two learners share one exactly if the test does not tell them apart.

    Nemenyi's are stretches of neighbours in rank. Other tests need not follow the ranks, so a group may skip a learner.
    """
    learners = in_order(comparison)
    differing = {frozenset(pair) for pair in comparison.significant_pairs}

    def fits(learner: str, group: list[str]) -> bool:
        return learner not in group and all({learner, member} not in differing for member in group)

    found: list[list[str]] = []
    for first, second in combinations(learners, 2):
        if {first, second} in differing or any(first in group and second in group for group in found):
            continue
        group = [first, second]
        for learner in learners:
            if fits(learner, group):
                group.append(learner)
        found.append(sorted(group, key=learners.index))
    return found


def group_letters(comparison: Comparison) -> dict[str, str]:
    """For each learner, the letters of its groups. One that differs from all others has a letter to itself."""
    learners = in_order(comparison)
    found = groups(comparison)
    found += [[learner] for learner in learners if not any(learner in group for group in found)]
    found.sort(key=lambda group: learners.index(group[0]))
    lettered = list(zip(ascii_letters[: len(found)], found, strict=True))
    return {learner: "".join(letter for letter, group in lettered if learner in group) for learner in learners}
