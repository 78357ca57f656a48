"""Predictive clustering rules, as CLUS learns them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from mlrules.base.parameters import PositiveCount
from mlrules.kernels.nodes import make_node, make_targets
from mlrules.kernels.splits import DISPERSION, Criterion, make_scratch, offer_tests
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.training import Training
from mlrules.models.cluster_list import ClusteringRuleList, ClusterRule
from mlrules.models.condition import Condition, one_of
from mlrules.models.rule import Body


class PredictiveClusteringRules(RuleLearner):
    """A decision list whose rules cover examples with similar label sets and predict their majority.

    Parameters
    ----------
    heuristic : "plain" minimises the labels' dispersion times the coverage, which gives many tiny rules
        and the rules paper's figures. "relative", CLUS's default, first subtracts the training set's
        dispersion, which gives few large ones.
    beam_width : how many bodies the search keeps.
    min_covered : the fewest examples that a rule must cover.
    max_rules : the most rules.
    random_state : unused; the search is deterministic.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> model = PredictiveClusteringRules(heuristic="relative").fit(X, [[x > 19, x > 19] for [x] in X])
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

    def _cost(self) -> float:
        return 10

    def _learn(self, training: Training, seed: int) -> ClusteringRuleList:
        search = BeamSearch(training, self.heuristic == "relative", self.beam_width, self.min_covered)
        remaining = everyone = np.arange(len(training.Y), dtype=np.int32)
        rules: list[ClusterRule] = []
        while len(remaining) and len(rules) < self.max_rules and (body := search.best_body(remaining)):
            is_covered = search.passes(body, remaining)
            rules.append(_rule(body, training.Y[remaining[is_covered]]))
            remaining = remaining[~is_covered]
        default = _rule((), training.Y[remaining if len(remaining) else everyone])
        return ClusteringRuleList(training.table.features, training.labels, tuple(rules), default)


def _rule(body: Body, Y: np.ndarray) -> ClusterRule:
    counts = Y.sum(axis=0)
    return ClusterRule(body, len(Y), tuple((label, int(counts[label])) for label in np.flatnonzero(counts).tolist()))


@dataclass
class _Member:
    score: float
    body: Body
    is_expanded: bool = False


class BeamSearch:
    """Scores are minus the labels' sum of squares, which is the dispersion times the coverage up to a factor."""

    def __init__(self, training: Training, is_relative: bool, width: int, min_covered: int) -> None:
        self.training, self.width = training, width
        Y, columns = training.Y, training.columns
        self.targets = make_targets(Y, np.ones(Y.shape[1]))
        self.label_rows = sparse.csr_array(Y, dtype=np.int64)
        self.node, self.scratch = make_node(self.targets), make_scratch(columns, Y.shape[1])
        self.criterion = Criterion(
            DISPERSION, float(min_covered), float(Y.var(axis=0).sum()) * is_relative, np.empty(0)
        )
        self.first_value = np.cumsum([0, *columns.n_values])
        self.margin = 1e-6 * Y.size / 4  # CLUS's 10⁻⁶, on our scale.
        # No body beats a pure one under the plain heuristic, and later ones are no shorter.
        self.enough = np.inf if is_relative else -1e-9

    def best_body(self, remaining: np.ndarray) -> Body:
        counts = self.label_rows[remaining].sum(axis=0)
        score = (counts**2).sum() / len(remaining) - counts.sum() + self.criterion.bonus * len(remaining)
        beam = [_Member(score, ())]
        while score < self.enough and (fresh := [member for member in beam if not member.is_expanded]):
            for member in reversed(fresh):
                member.is_expanded = True
                for offer in self.offers(member, remaining, beam):
                    if offer.score >= self.enough:
                        return offer.body
                    if all(set(offer.body) != set(other.body) for other in beam if other.score == offer.score):
                        beam.append(offer)
                        beam.sort(key=lambda member: -member.score)
                        del beam[self.width :]
        return min(beam, key=lambda member: (-round(member.score, 9), len(member.body))).body

    def offers(self, member: _Member, remaining: np.ndarray, beam: list[_Member]) -> Iterator[_Member]:
        """The member's refinement by each feature, if it can enter the beam as that stands by then."""
        columns, rows = self.training.columns, remaining[self.passes(member.body, remaining)]
        scores, thresholds, sides, subsets = offer_tests(
            columns, self.training.places, self.targets, rows, self.node, self.criterion, self.scratch, self.enough
        )

        def bar() -> float:
            return min(beam[-1].score + self.margin, self.enough - 1e-9) if len(beam) == self.width else -np.inf

        least = bar()
        features = np.flatnonzero(scores > least)
        for f, score in zip(features.tolist(), scores[features].tolist(), strict=True):
            if score <= least:
                continue
            if columns.n_values[f]:
                condition = one_of(f, subsets[self.first_value[f] : self.first_value[f + 1]].nonzero()[0].tolist())
            else:
                condition = Condition(f, ">" if sides[f] else "<=", float(thresholds[f]))
            yield _Member(round(score, 9), (*member.body, condition))
            least = bar()

    def passes(self, body: Body, rows: np.ndarray) -> np.ndarray:
        passing = np.ones(len(rows), bool)
        for condition in body:
            passing &= condition.holds(self.training.table.column(condition.index)[rows])
        return passing
