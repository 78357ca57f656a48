"""The rules so far, and every label's regression on them."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from mlrules.learners.scored.regression import Regression, penalty_for
from mlrules.learners.scored.search import Slopes
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Body

# On large data a new term leaves the other weights as they are, and so ever further from their best. After so many
# terms, all weights are refitted.
_MOST_APPENDED = 8
_PENALTY_DRIFT = 0.15  # A label's penalty follows its curvature only in steps of this share, as each takes a refit.
Trial = Mapping[int, Regression]  # The labels that a change to one rule touches, refitted.


class Goals(NamedTuple):
    """What the regressions are fitted to."""

    targets: np.ndarray  # labels × rows
    offsets: np.ndarray  # labels × rows: the log-odds that earlier rules have given
    emphasis: np.ndarray  # How many times each label's gains count.

    @classmethod
    def of(cls, Y: np.ndarray, offsets: np.ndarray | None = None, emphasis: np.ndarray | None = None) -> "Goals":
        targets = np.ascontiguousarray(Y.T, dtype=float)
        offsets = np.zeros(targets.shape) if offsets is None else offsets
        return cls(targets, offsets, np.ones(len(targets)) if emphasis is None else emphasis)


class Ledger:
    """Holds the rules that have been bought, and keeps the regressions and the budget in step with them."""

    def __init__(self, goals: Goals, budget: int) -> None:
        targets, offsets, emphasis = goals
        self.emphasis = emphasis
        self.budget = budget
        self.heads: dict[Term, list[int]] = {}  # The labels of each rule.
        self.regressions = list(map(Regression.of_intercept, targets, offsets))
        self.gradients, self.hessians = np.empty(targets.shape), np.empty(targets.shape)
        self.curvatures, self.penalties = np.empty(len(targets)), np.empty(len(targets))
        self.is_changed = np.ones(len(targets), bool)  # Since the label last searched for a rule.
        self._n_conditions = 0  # A rule counts under each of its labels, as it is printed.
        self._by_body: dict[Body, Term] = {}
        self.adopt(dict(enumerate(self.regressions)))

    @property
    def room(self) -> int:
        """The conditions that the budget has left."""
        return self.budget - self._n_conditions

    def rule_with(self, body: Body) -> Term | None:
        return self._by_body.get(body)

    def slopes(self, label: int) -> Slopes:
        return Slopes(self.gradients[label], self.hessians[label], self.curvatures[label], self.penalties[label])

    def gain(self, trial: Trial) -> float:
        return sum(self.emphasis[label] * (self.regressions[label].loss - new.loss) for label, new in trial.items())

    def add(self, term: Term, label: int, trial: Regression) -> None:
        """Give a label a new rule, or a place in the head of one that exists."""
        if term not in self.heads:
            self._enter(term, [])
        self.heads[term].append(label)
        self._n_conditions += term.size
        self.adopt({label: trial})

    def remove(self, term: Term, trial: Trial) -> None:
        """Take the trial's labels out of the rule's head. A rule with no label left is gone."""
        self._leave(term, trial.keys())
        self.adopt(trial)

    def can_take(self, new: Term, old: list[Term]) -> bool:
        """Whether the budget lets a label leave the `old` rules for a `new` one."""
        freed = sum(term.size for term in old)
        return new in old or (new not in self.heads and new.size <= self.room + freed)

    def exchange(self, old: list[Term], new: Term, label: int, trial: Regression) -> None:
        """Move a label from the `old` rules to the `new` one."""
        for term in old:
            self._leave(term, [label])
        self.add(new, label, trial)

    def try_replacing(self, old: Term, new: Term, least_gain: float) -> bool:
        """Put another body in a rule's place, if that gains enough, fits the budget and repeats no rule."""
        is_repeated = new.body == old.body or new.body in self._by_body
        if not len(new.rows) or is_repeated or (new.size - old.size) * len(self.heads[old]) > self.room:
            return False
        trial = {label: self.regressions[label].with_replaced(old, new) for label in self.heads[old]}
        if self.gain(trial) <= least_gain:
            return False
        self._enter(new, self._strike(old))
        self.adopt(trial)
        return True

    def settle(self, labels: Iterable[int]) -> None:
        """Refit all weights of these labels. Otherwise the gain from that would be credited to the next trial."""
        unsettled = [label for label in labels if self.regressions[label].n_appended]
        self.adopt({label: self.regressions[label].settled() for label in unsettled})

    def _enter(self, term: Term, head: list[int]) -> None:
        self.heads[term] = head
        self._by_body[term.body] = term
        self._n_conditions += term.size * len(head)

    def _leave(self, term: Term, labels: Collection[int]) -> None:
        self._n_conditions -= term.size * len(labels)
        self.heads[term] = [label for label in self.heads[term] if label not in labels]
        if not self.heads[term]:
            self._strike(term)

    def _strike(self, term: Term) -> list[int]:
        """Delete the rule, and return its head."""
        self._by_body.pop(term.body, None)
        self._n_conditions -= term.size * len(self.heads[term])
        return self.heads.pop(term)

    def adopt(self, trial: Trial) -> None:
        for label, regression in trial.items():
            if regression.n_appended >= _MOST_APPENDED:
                regression = regression.settled()
            p = regression.probabilities()
            penalty = penalty_for(float((p * (1 - p)).sum()))
            if abs(penalty - regression.penalty) > _PENALTY_DRIFT * regression.penalty:
                regression = regression.with_penalty(penalty)
                p = regression.probabilities()
            self.regressions[label] = regression
            self.gradients[label] = regression.target - p
            self.hessians[label] = p * (1 - p)
            self.curvatures[label] = self.hessians[label].sum() + 1e-9
            self.penalties[label] = regression.penalty
            self.is_changed[label] = True
