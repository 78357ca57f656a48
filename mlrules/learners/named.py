"""The learners by name: each is a setting of one of a few estimators."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from mlrules.base.errors import unknown

if TYPE_CHECKING:  # A report's legend reads the names, and should not wait for the algorithms to load.
    from mlrules.learners.estimator import Learner


class Named(NamedTuple):
    """What a learner's name stands for: an estimator, and the parameters that it is given."""

    title: str  # In the papers' notation.
    about: str
    home: str  # The estimator's module in this package, and its class.
    params: dict[str, Any]

    @property
    def estimator(self) -> type["Learner"]:
        module, _, name = self.home.rpartition(".")
        return getattr(import_module(f"{__package__}.{module}"), name)


def _named(title: str, about: str, home: str, **params: Any) -> Named:
    return Named(title, about, home, params)


def _tree_learners() -> dict[str, Named]:
    """A tree and a forest for each hierarchy of the hierarchy paper, such as "forest_single"."""
    trees = "trees.forest.PredictiveClusteringTrees"
    models = [
        _named("Tree", "one tree", trees),
        _named("Forest", "100 trees", trees, n_trees=100, bootstrap=True, max_features="sqrt"),
    ]
    hierarchies = [
        ("flat", "flat_MLC", "without a label hierarchy"),
        ("single", "AggSingle", "hierarchy by single linkage"),
        ("complete", "AggComplete", "hierarchy by complete linkage"),
        ("pct", "ClusterPCTs", "hierarchy by a clustering tree"),
    ]
    learners = {}
    for model in models:
        for hierarchy, title, about in hierarchies:
            learners[f"{model.title.lower()}_{hierarchy}"] = Named(
                title=f"{model.title} {title}",
                about=f"{model.about}, {about}",
                home=trees,
                params={**model.params, "hierarchy": hierarchy},
            )
    return learners


_BR = "ripper.binary_relevance.BinaryRelevance"
_STACKED = "ripper.stacking.StackedBinaryRelevance"
_SECO = "ripper.seco.MultiLabelSeCo"
# The reading that gives the rules paper's tables.
_GIBBS: dict[str, Any] = {"start": "gibbs", "heads": "both", "optimizations": 0, "iterations": 100}

LEARNERS = {
    "br_pos": _named("BR⁺", "RIPPER for each label", _BR),
    "br_both": _named("BR±", "a list of positive and negative rules for each label", _BR, heads="both"),
    "sbr_pos_abstain": _named("SBR⁺?", "BR⁺, stacked; labels start unknown", _STACKED),
    "sbr_pos_default": _named("SBR⁺d", "BR⁺, stacked; labels start at their default", _STACKED, start="default"),
    "sbr_both_abstain": _named("SBR±?", "BR±, stacked; labels start unknown", _STACKED, heads="both"),
    "sbr_both_default": _named(
        "SBR±d", "BR±, stacked; labels start at their default", _STACKED, heads="both", start="default"
    ),
    "sbr_y_abstain": _named("SBR⁺y/?", "SBR⁺? that revises by labels alone", _STACKED, inputs="labels"),
    "sbr_y_default": _named(
        "SBR⁺y/d", "SBR⁺d that revises by labels alone", _STACKED, inputs="labels", start="default"
    ),
    "sbr_gibbs": _named("SBR Gibbs", "stacked ± rules; random starts vote", _STACKED, **_GIBBS),
    "seco_pos": _named("SeCo⁺", "one decision list for all labels", _SECO),
    "seco_pos_opt": _named("SeCo⁺opt", "SeCo⁺ with optimised rules", _SECO, optimizations=2),
    "seco_both": _named("SeCo±", "one decision list of positive and negative rules", _SECO, heads="both"),
    "seco_both_opt": _named("SeCo±opt", "SeCo± with optimised rules", _SECO, heads="both", optimizations=2),
    "pcr": _named(
        "PCR", "rules that each predict a whole label set", "trees.clustering_rules.PredictiveClusteringRules"
    ),
    **_tree_learners(),
    "scored_rules": _named(
        "Scored rules", "a short list of rules that add up points", "scored.scored_rules.ScoredRules"
    ),
    "br_logistic": _named("BR logistic", "logistic regression for each label", "baselines.relevance.LogisticRelevance"),
    "cc": _named("CC", "a chain of classifiers", "baselines.chains.ClassifierChain"),
    "ecc": _named("ECC", "an ensemble of 10 chains", "baselines.chains.ChainEnsemble"),
    "lp": _named("LP", "label powerset: a class for each label set", "baselines.powerset.LabelPowerset"),
    "rakel": _named("RAkEL", "label powersets on random subsets of 3 labels", "baselines.powerset.RAkEL"),
    "mlknn": _named("ML-kNN", "Bayes' rule on the labels of 10 neighbours", "baselines.neighbours.MLkNN"),
    "homer": _named("HOMER", "a hierarchy of classifiers over label clusters", "baselines.homer.HOMER"),
    "baseline": _named("Baseline", "ignores the features", "baselines.prior.Baseline"),
}


def make_learner(name: str, /, **params: Any) -> "Learner":
    """The scikit-learn estimator of this name, with any parameters changed.

    Parameters
    ----------
    name : one of the names that `mlrules learners` lists, such as "scored_rules".
    **params : parameters of its estimator, which replace those that the name stands for.

    Examples
    --------
    >>> make_learner("sbr_y_default", random_state=1)
    StackedBinaryRelevance(inputs='labels', random_state=1, start='default')
    """
    if name not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    named = LEARNERS[name]
    return with_parameters(named.estimator(**named.params), params)


def with_parameters(learner: "Learner", params: Mapping[str, Any]) -> "Learner":
    """An unfitted learner like this one, but for these parameters."""
    known = learner.parameter_names()
    for parameter in params:
        if parameter not in known:
            raise unknown("parameter", parameter, known)
    changed = type(learner)(**(learner.get_params(deep=False) | dict(params)))
    changed.check_parameters()
    return changed
