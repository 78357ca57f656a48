"""Predictive clustering rules, as CLUS learns them."""

from typing import Any, Literal

import numpy as np

from mlrules.base.parameters import PositiveCount
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.training import Training
from mlrules.learners.trees.beam_search import BeamSearch
from mlrules.models.condition import Body
from mlrules.models.lists.cluster_list import ClusteringRuleList, ClusterRule


class PredictiveClusteringRules(RuleLearner):
    """A decision list whose rules cover similar label sets and predict their majority.

    Parameters
    ----------
    heuristic : "plain" minimises the labels' dispersion times the coverage, which gives many tiny
        rules and the rules paper's figures. "relative", CLUS's default, first subtracts the
        training set's dispersion, which gives few large ones.
    beam_width : how many bodies the search keeps.
    min_covered : the fewest examples that a rule must cover.
    max_rules : the most rules.
    random_state : unused; the search is deterministic.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> Y = [[x > 19, x > 19] for [x] in X]
    >>> model = PredictiveClusteringRules(heuristic="relative").fit(X, Y)
    >>> print(model.rules_.sections()[0].lines[1].text)
    otherwise y0, y1

    References
    ----------
    Loza Mencía and Janssen (2016), section 6.1.
    """

    def __init__(
        self,
        *,
        heuristic: Literal["plain", "relative"] = "plain",
        beam_width: PositiveCount = 10,
        min_covered: PositiveCount = 3,
        max_rules: PositiveCount = 1000,
        random_state: Any = None,
    ) -> None:
        self.heuristic = heuristic
        self.beam_width = beam_width
        self.min_covered = min_covered
        self.max_rules = max_rules
        self.random_state = random_state

    def relative_cost(self) -> float:
        return 10

    def _learn(self, training: Training, seed: int) -> ClusteringRuleList:
        is_relative = self.heuristic == "relative"
        search = BeamSearch(training, is_relative, self.beam_width, self.min_covered)
        remaining = np.arange(len(training.Y), dtype=np.int32)
        rules: list[ClusterRule] = []
        while len(remaining) and len(rules) < self.max_rules:
            body = search.best_body(remaining)
            if not body:
                break
            is_covered = search.passes(body, remaining)
            rules.append(_rule(body, training.Y[remaining[is_covered]]))
            remaining = remaining[~is_covered]
        # The default speaks for the examples left over or, if there are none, for all.
        default = _rule((), training.Y[remaining] if len(remaining) else training.Y)
        return ClusteringRuleList(training.table.features, training.labels, tuple(rules), default)


def _rule(body: Body, Y: np.ndarray) -> ClusterRule:
    """The rule whose covered examples have the labels `Y`."""
    counts = Y.sum(axis=0)
    occurring = np.flatnonzero(counts).tolist()
    return ClusterRule(body, len(Y), tuple((label, int(counts[label])) for label in occurring))
