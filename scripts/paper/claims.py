"""The papers' main claims, each with a verdict computed from our results."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlrules.metrics import METRICS
from mlrules.report.comparison import compare
from scripts.paper.evidence import SMALL, Evidence
from scripts.paper.hierarchy import METHODS

RULE = (
    "A claim holds if at least three quarters of its checks pass, holds in part from one half, and otherwise "
    "does not hold."
)


class Finding(NamedTuple):
    checks: Sequence[bool]
    evidence: str

    @property
    def verdict(self) -> str:
        if not len(self.checks):
            return "Not tested"
        share = np.mean(self.checks)
        return "Holds" if share >= 0.75 else "Holds in part" if share >= 0.5 else "Does not hold"


def _of(checks: Sequence[bool]) -> str:
    return f"{sum(checks)} of {len(checks)}"


def stacking_is_best(evidence: Evidence) -> Finding:
    ranks = {metric: compare(evidence.small, metric, 0.01).average_ranks for metric in ("micro_f1", "macro_f1")}
    leaders = [
        f"{evidence.small.title(own.index[0])} in {METRICS[metric].title} ({own.iloc[0]:.2f})"
        for metric, own in ranks.items()
    ]
    return Finding(
        [own.index[0].startswith("sbr") for own in ranks.values()],
        f"Best average rank on the small sets: {', '.join(leaders)}.",
    )


def br_trades_recall_for_precision(evidence: Evidence) -> Finding:
    def lead(metric: str) -> np.ndarray:
        means = compare(evidence.without_seco, metric, 0.01).means.dropna()
        return (means[["br_pos"]].to_numpy() - means[["sbr_pos_abstain", "sbr_pos_default"]].to_numpy()).ravel()

    precise, short = list(lead("micro_precision") > 0), list(lead("micro_recall") < 0)
    text = (
        f"Against SBR⁺? and SBR⁺d, BR⁺ has the higher micro precision in {_of(precise)} cases and the lower "
        f"recall in {_of(short)}."
    )
    return Finding(precise + short, text)


def gibbs_is_poor(evidence: Evidence) -> Finding:
    c = compare(evidence.without_seco, "micro_f1", 0.01)
    checks = list(c.means.sbr_gibbs < c.means.sbr_both_abstain)
    place = list(c.average_ranks.index).index("sbr_gibbs") + 1
    text = (
        f"Its micro F1 is below that of SBR±?, which has the same rules, on {_of(checks)} sets; it ranks "
        f"{place} of {len(c.average_ranks)}."
    )
    return Finding(checks, text)


def genbase_is_independent(evidence: Evidence) -> Finding:
    datasets = evidence.rules.manifest.datasets
    shares = pd.Series(
        {d: evidence.statistics(d, "sbr_pos", "stacked").get("share_label_conditions") for d in datasets}
    ).dropna()
    if "genbase" not in shares or len(shares) < 2:
        return Finding([], "Needs genbase and another set.")
    own = shares.pop("genbase")
    text = (
        f"{own:.0%} of the conditions in its stacked SBR⁺ lists test labels, against {shares.min():.0%} to "
        f"{shares.max():.0%} elsewhere."
    )
    return Finding([own < 0.1, own < shares.min()], text)


def seco_is_smaller(evidence: Evidence) -> Finding:
    def smaller(seco: str, stacked: str) -> list[bool]:
        pairs = [
            [evidence.statistics(d, learner).get("conditions_per_label") for learner in (seco, stacked)] for d in SMALL
        ]
        return [ours < theirs for ours, theirs in pairs if ours is not None and theirs is not None]

    both, positive = (smaller(f"seco_{h}", f"sbr_{h}") + smaller(f"seco_{h}_opt", f"sbr_{h}") for h in ("both", "pos"))
    text = (
        f"Fewer conditions than the stacked model with the same heads in {_of(both)} cases for ± and "
        f"{_of(positive)} for +."
    )
    return Finding(both + positive, text)


def _gain(evidence: Evidence, kind: str, metric: str, prefix: str = "") -> pd.Series:
    """For each data set, by how many points the hierarchical models beat the flat one on average."""
    means = evidence.tree_scores.loc[prefix + metric].ours.unstack().dropna()
    lead = means[[f"{kind}_{method}" for method in METHODS]].mean(axis=1) - means[f"{kind}_flat"]
    return 100 * lead * (1 if METRICS[metric].higher_is_better else -1)


def hierarchies_help_trees_more(evidence: Evidence) -> Finding:
    metrics = [
        "hamming_loss",
        "one_error",
        "ranking_loss",
        "average_precision",
        "macro_auroc",
        "macro_auprc",
        "weighted_auprc",
        "pooled_auprc",
    ]
    trees, forests = (
        pd.concat([_gain(evidence, kind, metric) for metric in metrics]).to_numpy() for kind in ("tree", "forest")
    )
    checks = list(trees > np.maximum(forests, 0))
    text = (
        f"By the textbook measures, hierarchies help a tree, and more than a forest, in {_of(checks)} cases. "
        f"The mean gain is {trees.mean():+.1f} points for trees and {forests.mean():+.1f} for forests."
    )
    return Finding(checks, text)


def flat_models_overfit(evidence: Evidence) -> Finding:
    metrics = ("hamming_loss", "average_precision", "pooled_auprc")
    cases = [(kind, metric) for kind in ("tree", "forest") for metric in metrics]
    on_training, on_test = (
        pd.concat([_gain(evidence, *case, prefix) for case in cases]).to_numpy() for prefix in ("train_", "")
    )
    checks = list(on_test > on_training)
    text = (
        f"The flat model loses more from training to test rows than the hierarchical ones in {_of(checks)} cases, "
        f"by {(on_test - on_training).mean():+.1f} points on average; it fits the training rows better in "
        f"{_of(list(on_training < 0))}."
    )
    return Finding(checks, text)


CLAIMS: dict[str, Callable[[Evidence], Finding]] = {
    "Stacking has the best F1": stacking_is_best,
    "BR is more precise and has less recall": br_trades_recall_for_precision,
    "Gibbs sampling is poor for rules": gibbs_is_poor,
    "genbase has almost no dependencies": genbase_is_independent,
    "SeCo's models are smaller": seco_is_smaller,
    "Hierarchies help single trees more than forests": hierarchies_help_trees_more,
    "Flat models overfit more": flat_models_overfit,
}
