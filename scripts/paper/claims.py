"""The rules paper's main claims, each with a verdict computed from our results."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlrules.metrics import METRICS
from mlrules.report.statistics.comparison import compare
from scripts.paper.evidence import METHOD, SMALL, Evidence

RULE = (
    "A claim holds if at least three quarters of its checks pass, holds in part from one half, and otherwise "
    "does not hold. The checks compare means; rules-paper.md has the significance tests."
)


class Finding(NamedTuple):
    """Whether each check of a claim passed, and the results in words."""

    checks: Sequence[bool]
    evidence: str

    @property
    def verdict(self) -> str:
        if not len(self.checks):
            return "Not tested"
        share = np.mean(self.checks)
        if share >= 0.75:
            return "Holds"
        if share >= 0.5:
            return "Holds in part"
        return "Does not hold"


def _tally(checks: Sequence[bool]) -> str:
    """How many checks passed, as in "3 of 4"."""
    return f"{np.count_nonzero(checks)} of {len(checks)}"


def stacking_is_best(evidence: Evidence) -> Finding:
    """For micro and for macro F1: a stacked learner has the best average rank."""
    checks = []
    leaders = []
    for metric in ("micro_f1", "macro_f1"):
        ranks = compare(evidence.small, metric, METHOD).average_ranks
        best = ranks.idxmin()
        checks.append(best.startswith("sbr"))
        leaders.append(f"{evidence.small.title(best)} in {METRICS[metric].title} ({ranks[best]:.2f})")
    return Finding(checks, f"Best average rank on the small sets: {', '.join(leaders)}.")


def br_trades_recall_for_precision(evidence: Evidence) -> Finding:
    """For each data set and stacked variant: BR has the higher precision and the lower recall."""

    def lead(metric: str) -> np.ndarray:
        means = compare(evidence.without_seco, metric, METHOD).means.dropna()
        return (means[["br_pos"]].to_numpy() - means[["sbr_pos_abstain", "sbr_pos_default"]].to_numpy()).ravel()

    more_precise = list(lead("micro_precision") > 0)
    less_recall = list(lead("micro_recall") < 0)
    text = (
        f"Against SBR⁺? and SBR⁺d, BR⁺ has the higher micro precision in {_tally(more_precise)} cases and the lower "
        f"recall in {_tally(less_recall)}."
    )
    return Finding(more_precise + less_recall, text)


def gibbs_is_poor(evidence: Evidence) -> Finding:
    """For each data set: Gibbs sampling has a lower micro F1 than stacking with ± lists."""
    comparison = compare(evidence.without_seco, "micro_f1", METHOD)
    checks = list(comparison.means.sbr_gibbs < comparison.means.sbr_both_abstain)
    place = list(comparison.average_ranks.index).index("sbr_gibbs") + 1
    text = (
        f"Its micro F1 is below that of SBR±? on {_tally(checks)} sets; it ranks "
        f"{place} of {len(comparison.average_ranks)}."
    )
    return Finding(checks, text)


def genbase_is_independent(evidence: Evidence) -> Finding:
    """Under a tenth of genbase's conditions test labels, and fewer than on any other data set."""
    by_dataset = {
        dataset: evidence.statistics(dataset, "sbr_pos", "stacked").get("share_label_conditions")
        for dataset in evidence.rules.manifest.datasets
    }
    shares = pd.Series(by_dataset).dropna()
    if "genbase" not in shares or len(shares) < 2:
        return Finding([], "Needs genbase and another set.")
    genbase = shares["genbase"]
    others = shares.drop("genbase")
    text = (
        f"{genbase:.0%} of the conditions in its stacked SBR⁺ lists test labels, "
        f"against {others.min():.0%} to {others.max():.0%} elsewhere."
    )
    return Finding([genbase < 0.1, genbase < others.min()], text)


def seco_is_smaller(evidence: Evidence) -> Finding:
    """For each small set and SeCo variant: it has fewer conditions than the stacked model."""

    def is_smaller(heads: str) -> list[bool]:
        checks = []
        for variant, dataset in product((f"seco_{heads}", f"seco_{heads}_opt"), SMALL):
            seco = evidence.statistics(dataset, variant)
            stacked = evidence.statistics(dataset, f"sbr_{heads}")
            if seco and stacked:
                checks.append(seco["conditions_per_label"] < stacked["conditions_per_label"])
        return checks

    both = is_smaller("both")
    positive = is_smaller("pos")
    text = (
        "Fewer conditions than the stacked model with the same heads "
        f"in {_tally(both)} cases for ± and {_tally(positive)} for +."
    )
    return Finding(both + positive, text)


CLAIMS: dict[str, Callable[[Evidence], Finding]] = {
    "Stacking has the best F1": stacking_is_best,
    "BR is more precise and has less recall": br_trades_recall_for_precision,
    "Gibbs sampling is poor for rules": gibbs_is_poor,
    "genbase has almost no dependencies": genbase_is_independent,
    "SeCo's models are smaller": seco_is_smaller,
}
