"""One label as a logistic regression on the bodies of its rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np
from scipy.special import expit

from mlrules.kernels.newton import INTERCEPT_PENALTY, SPARING, Design, add_margins, fit_weights
from mlrules.learners.scored.terms import Term

_COSTLY_ENTRIES = 100_000  # Covered rows, summed over the terms. Beyond this, a trial fits only the new weight.


@dataclass(frozen=True, eq=False)
class Regression:
    """It never changes. A trial is a new regression, which is adopted if its `loss` is low enough."""

    target: np.ndarray  # For each row: 0 or 1, or between them if a teacher has a say.
    offsets: np.ndarray  # For each row: the log-odds that earlier rules have given it.
    terms: tuple[Term, ...]
    weights: np.ndarray  # The intercept, then the terms'.
    penalty: float
    loss: float  # The log loss and the weights' penalty.
    hessian: np.ndarray  # Of the log loss; its upper half.
    n_appended: int = 0  # The terms that were added without moving the other weights; `hessian` lacks them.
    known_margins: np.ndarray | None = None  # Where they are at hand, which spares adding up every term.

    @classmethod
    def fitted(
        cls, target: np.ndarray, offsets: np.ndarray, terms: tuple[Term, ...], start: np.ndarray, penalty: float
    ) -> "Regression":
        """With the best weights near `start`."""
        weights, hessian = start.copy(), np.empty((len(start), len(start)))
        loss = fit_weights(_design(terms), target, offsets, penalty, weights, hessian)
        return cls(target, offsets, terms, weights, penalty, loss, hessian)

    @classmethod
    def of_intercept(cls, target: np.ndarray, offsets: np.ndarray) -> "Regression":
        frequency = np.clip(target.mean(), 1e-4, 1 - 1e-4)
        intercept = np.log(frequency / (1 - frequency)) - offsets.mean()
        penalty = penalty_for(len(target) * frequency * (1 - frequency))
        return cls.fitted(target, offsets, (), np.array([intercept]), penalty)

    def _with(self, terms: tuple[Term, ...], start: np.ndarray) -> "Regression":
        return Regression.fitted(self.target, self.offsets, terms, start, self.penalty)

    def with_penalty(self, penalty: float) -> "Regression":
        return Regression.fitted(self.target, self.offsets, self.terms, self.weights, penalty)

    def settled(self) -> "Regression":
        """With every weight at its best."""
        return self._with(self.terms, self.weights) if self.n_appended else self

    @property
    def _is_large(self) -> bool:
        return sum(term.n_rows for term in self.terms) > _COSTLY_ENTRIES

    def with_term(self, term: Term) -> "Regression":
        if self._is_large:
            return self._appended(term)
        return self._with((*self.terms, term), np.concatenate([self.weights, [0.0]]))

    def _appended(self, term: Term, in_place_of: Sequence[Term] = (), weight: float = 0.0) -> "Regression":
        """Fitting only the new weight and the intercept. On large data that is several times quicker."""
        offsets = self.margins - self.weights[0]
        for old in in_place_of:
            offsets[old.rows] -= self.weight(old) * old.shares
        start = np.array([self._intercept_for(in_place_of, term, weight), weight])
        alone = Regression.fitted(self.target, offsets, (term,), start, self.penalty)
        kept = [position for position, other in enumerate(self.terms) if other not in in_place_of]
        kept_weights = self.weights[1:][kept]
        return replace(
            self,
            terms=(*(self.terms[position] for position in kept), term),
            weights=np.concatenate([alone.weights[:1], kept_weights, alone.weights[1:]]),
            loss=alone.loss + float(self._penalties(kept_weights).sum()),
            n_appended=self.n_appended + 1,
            known_margins=alone.margins,
        )

    def _intercept_for(self, gone: Sequence[Term], new: Term, weight: float) -> float:
        """One that leaves the mean log-odds as they are. A fit that starts there takes fewer steps."""
        lost = sum(self.weight(old) * float(old.shares.sum()) for old in gone) - weight * float(new.shares.sum())
        return self.weights[0] + lost / len(self.target)

    def _penalties(self, weights: np.ndarray) -> np.ndarray:
        return SPARING * np.log1p(self.penalty * weights**2 / (2 * SPARING))

    def without(self, term: Term) -> "Regression":
        position = self.terms.index(term)
        return self._with(self.terms[:position] + self.terms[position + 1 :], np.delete(self.weights, position + 1))

    def with_replaced(self, old: Term, new: Term) -> "Regression":
        if self._is_large:
            return self._appended(new, (old,), self.weight(old))
        return self._with(tuple(new if term is old else term for term in self.terms), self.weights)

    def with_joined(self, parts: Sequence[Term], whole: Term, weight: float) -> "Regression":
        """With one term in place of several. Its fit starts from `weight`."""
        if self._is_large:
            return self._appended(whole, parts, weight)
        kept = [position for position, term in enumerate(self.terms) if term not in parts]
        weights = [self._intercept_for(parts, whole, weight), *self.weights[1:][kept], weight]
        return self._with((*(self.terms[position] for position in kept), whole), np.array(weights))

    def shifted(self, term: Term, log_odds: float) -> "Regression":
        """With so much more for the term's rows, apart from its weight."""
        offsets = self.offsets + log_odds * term.dense(len(self.target))
        return Regression.fitted(self.target, offsets, self.terms, self.weights, self.penalty)

    def weight(self, term: Term) -> float:
        return float(self.weights[self.terms.index(term) + 1])

    def estimated_gain(self, term: Term) -> float:
        """How far the loss would rise without the term, by a quadratic estimate that takes no refit."""
        return float(self._estimated_gains[self.terms.index(term)])

    @cached_property
    def _estimated_gains(self) -> np.ndarray:
        hessian = np.triu(self.hessian) + np.triu(self.hessian, 1).T
        ridges = self.penalty / (1 + self.penalty * self.weights**2 / (2 * SPARING))
        ridges[0] = INTERCEPT_PENALTY
        variances = np.linalg.inv(hessian + np.diag(ridges)).diagonal()
        penalties = self._penalties(self.weights)
        # Dropping a strong weight saves more of the true penalty than of its ridge.
        return (self.weights**2 * (1 / variances + ridges) / 2 - penalties)[1:]

    @cached_property
    def margins(self) -> np.ndarray:
        """Each row's log-odds."""
        if self.known_margins is not None:
            return self.known_margins
        margins = self.offsets + self.weights[0]
        add_margins(_design(self.terms), self.weights, margins)
        return margins

    @property
    def probabilities(self) -> np.ndarray:
        return expit(self.margins)


_NO_ROWS, _NO_SHARES = np.empty(0, np.int32), np.empty(0, np.float32)


@lru_cache(1)  # A trial that is adopted is asked for its margins next.
def _design(terms: tuple[Term, ...]) -> Design:
    rows, shares = [term.rows for term in terms], [term.shares for term in terms]
    start = np.array(list(accumulate(map(len, rows), initial=0)))
    return Design(start, np.concatenate([_NO_ROWS, *rows]), np.concatenate([_NO_SHARES, *shares]))


def penalty_for(curvature: float) -> float:
    """Rules are picked for looking good, so a label with much left to explain needs its weights shrunk hard.

    A rare label would then never be predicted. `curvature` is Σ p(1 − p) over the rows.
    """
    return float(min(0.1 + 0.02 * curvature, 5))


def log_loss(target: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Of each row."""
    return np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins))) - target * margins
