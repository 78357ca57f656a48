"""The learners by name: each is a setting of one of a few estimators."""

from typing import Any, NamedTuple

from mlrules.base.errors import unknown
from mlrules.learners.baseline import Baseline
from mlrules.learners.estimator import Learner
from mlrules.learners.ripper.binary_relevance import BinaryRelevance
from mlrules.learners.ripper.seco import MultiLabelSeCo
from mlrules.learners.ripper.stacking import StackedBinaryRelevance as Stacked
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.learners.trees.clustering_rules import PredictiveClusteringRules
from mlrules.learners.trees.forest import PredictiveClusteringTrees


class Named(NamedTuple):
    title: str  # In the papers' notation.
    about: str
    estimator: type[Learner]
    params: dict[str, Any]


_BOTH, _DEFAULT, _ON_LABELS = {"heads": "both"}, {"start": "default"}, {"inputs": "labels"}
_OPTIMIZED = {"optimizations": 2}
_TREES: dict[str, tuple[str, dict[str, Any]]] = {
    "Tree": ("one tree", {}),
    "Forest": ("100 trees", {"n_trees": 100, "bootstrap": True, "max_features": "sqrt"}),
}
_HIERARCHIES = {
    "flat": ("flat_MLC", "without a label hierarchy"),
    "single": ("AggSingle", "hierarchy by single linkage"),
    "complete": ("AggComplete", "hierarchy by complete linkage"),
    "pct": ("ClusterPCTs", "hierarchy by a clustering tree"),
}

LEARNERS = {
    "br_pos": Named("BR⁺", "RIPPER for each label", BinaryRelevance, {}),
    "br_both": Named("BR±", "a list of positive and negative rules for each label", BinaryRelevance, _BOTH),
    "sbr_pos_abstain": Named("SBR⁺?", "BR⁺, stacked; labels start unknown", Stacked, {}),
    "sbr_pos_default": Named("SBR⁺d", "BR⁺, stacked; labels start at their default", Stacked, _DEFAULT),
    "sbr_both_abstain": Named("SBR±?", "BR±, stacked; labels start unknown", Stacked, _BOTH),
    "sbr_both_default": Named("SBR±d", "BR±, stacked; labels start at their default", Stacked, _BOTH | _DEFAULT),
    "sbr_y_abstain": Named("SBR⁺y/?", "SBR⁺? that revises by labels alone", Stacked, _ON_LABELS),
    "sbr_y_default": Named("SBR⁺y/d", "SBR⁺d that revises by labels alone", Stacked, _ON_LABELS | _DEFAULT),
    "sbr_gibbs": Named(
        "SBR Gibbs", "stacked ± rules; random starts vote", Stacked, {**_BOTH, "start": "gibbs", "iterations": 100}
    ),
    "seco_pos": Named("SeCo⁺", "one decision list for all labels", MultiLabelSeCo, {}),
    "seco_pos_opt": Named("SeCo⁺opt", "SeCo⁺ with optimised rules", MultiLabelSeCo, _OPTIMIZED),
    "seco_both": Named("SeCo±", "one decision list of positive and negative rules", MultiLabelSeCo, _BOTH),
    "seco_both_opt": Named("SeCo±opt", "SeCo± with optimised rules", MultiLabelSeCo, {**_BOTH, **_OPTIMIZED}),
    "pcr": Named("PCR", "rules that each predict a whole label set", PredictiveClusteringRules, {}),
    **{
        f"{model.lower()}_{hierarchy}": Named(
            f"{model} {title}", f"{about}, {how}", PredictiveClusteringTrees, {**params, "hierarchy": hierarchy}
        )
        for model, (about, params) in _TREES.items()
        for hierarchy, (title, how) in _HIERARCHIES.items()
    },
    "scored_rules": Named("Scored rules", "a short list of rules that add up points", ScoredRules, {}),
    "baseline": Named("Baseline", "ignores the features", Baseline, {}),
}


def make_learner(name: str, /, **params: Any) -> Learner:
    """The scikit-learn estimator of this name, with any parameters changed.

    Examples
    --------
    >>> make_learner("sbr_y_default", random_state=1)
    StackedBinaryRelevance(inputs='labels', random_state=1, start='default')
    """
    if name not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    named = LEARNERS[name]
    known = named.estimator._parameter_names()
    for parameter in params:
        if parameter not in known:
            raise unknown("parameter", parameter, known)
    learner = named.estimator(**(named.params | params))
    learner._check_parameters()
    return learner
