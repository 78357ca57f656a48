"""The beam search that finds the body of each predictive clustering rule."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlrules.kernels.trees.nodes import make_node, make_targets
from mlrules.kernels.trees.splits import DISPERSION, Criterion, make_scratch, offer_tests
from mlrules.learners.training import Training
from mlrules.models.condition import AnyCondition, Body, Threshold, one_of

# Scores are rounded, so that those that are equal on paper tie.
_DECIMALS = 9
_ROUNDING_ERROR = 1e-9


@dataclass(eq=False)
class _Member:
    """A body in the beam, or one that is offered to it."""

    score: float
    body: Body
    among: np.ndarray  # The rows that pass all its conditions but the last.
    is_expanded: bool = False


class BeamSearch:
    """Finds bodies that cover examples with similar label sets.

    A score is minus the labels' sum of squares among the covered examples, which is the dispersion
    times the coverage up to a factor. The relative heuristic adds a bonus for each example.
    """

    def __init__(self, training: Training, is_relative: bool, width: int, min_covered: int) -> None:
        Y, columns = training.Y, training.columns
        n_labels = Y.shape[1]
        self.training = training
        self.width = width
        self.targets = make_targets(Y, np.ones(n_labels))
        self.sparse_labels = sparse.csr_array(Y, dtype=np.int64)
        self.node = make_node(self.targets)
        self.scratch = make_scratch(columns, n_labels)
        if is_relative:
            bonus = float(Y.var(axis=0).sum())  # The training set's dispersion.
            self.unbeatable = np.inf
        else:
            bonus = 0.0
            # No body beats a pure one, whose score is 0, and later ones are no shorter.
            self.unbeatable = -_ROUNDING_ERROR
        self.criterion = Criterion(DISPERSION, float(min_covered), bonus, x_log_x=np.empty(0))
        # Where each feature's values begin, in an array over all nominal values.
        self.first_value = np.cumsum([0, *columns.n_values])
        self.margin = 1e-6 * Y.size / 4  # CLUS's 10⁻⁶, on our scale.

    def best_body(self, remaining: np.ndarray) -> Body:
        """The best body for these rows, the shortest on ties. It may be the empty one."""
        empty = _Member(self.score_of_all(remaining), (), remaining)
        if empty.score >= self.unbeatable:
            return empty.body
        beam = [empty]  # The best first.
        while unexpanded := [member for member in beam if not member.is_expanded]:
            for member in reversed(unexpanded):  # The worst first, as in CLUS.
                member.is_expanded = True
                for offer in self.offers(member, beam):
                    if offer.score >= self.unbeatable:
                        return offer.body
                    self.admit(offer, beam)
        best = min(beam, key=lambda member: (-round(member.score, _DECIMALS), len(member.body)))
        return best.body

    def score_of_all(self, rows: np.ndarray) -> float:
        """The score of a body that covers all these rows."""
        counts = self.sparse_labels[rows].sum(axis=0)
        sum_of_squares = counts.sum() - (counts**2).sum() / len(rows)
        return self.criterion.bonus * len(rows) - sum_of_squares

    def admit(self, offer: _Member, beam: list[_Member]) -> None:
        """Put the offer into the beam, unless its conditions are there in another order."""
        for member in beam:
            if member.score == offer.score and set(member.body) == set(offer.body):
                return
        beam.append(offer)
        beam.sort(key=lambda member: -member.score)
        del beam[self.width :]

    def score_to_beat(self, beam: list[_Member]) -> float:
        """What an offer must exceed to enter the beam. An unbeatable one always does."""
        if len(beam) < self.width:
            return -np.inf
        return min(beam[-1].score + self.margin, self.unbeatable - _ROUNDING_ERROR)

    def offers(self, member: _Member, beam: list[_Member]) -> Iterator[_Member]:
        """The member's best refinement by each feature, if it can enter the beam by then."""
        columns = self.training.columns
        covered = member.among[self.passes(member.body[-1:], member.among)]
        scores, thresholds, is_above, is_chosen = offer_tests(
            columns,
            self.training.places,
            self.targets,
            covered,
            self.node,
            self.criterion,
            self.scratch,
            self.unbeatable,
        )
        to_beat = self.score_to_beat(beam)
        features = np.flatnonzero(scores > to_beat)
        for feature, score in zip(features.tolist(), scores[features].tolist(), strict=True):
            if score <= to_beat:
                continue
            condition: AnyCondition
            if columns.n_values[feature]:
                values = slice(self.first_value[feature], self.first_value[feature + 1])
                (chosen,) = is_chosen[values].nonzero()
                condition = one_of(self.training.table.features, feature, chosen.tolist())
            elif is_above[feature]:
                condition = Threshold(feature, ">", float(thresholds[feature]))
            else:
                condition = Threshold(feature, "<=", float(thresholds[feature]))
            yield _Member(round(score, _DECIMALS), (*member.body, condition), covered)
            to_beat = self.score_to_beat(beam)  # The caller may have admitted the offer.

    def passes(self, body: Body, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, whether the body covers it."""
        passing = np.ones(len(rows), bool)
        for condition in body:
            passing &= condition.shares(self.training.table)[rows]
        return passing
