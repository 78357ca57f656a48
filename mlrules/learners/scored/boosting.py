"""Choosing additive rules under a budget of conditions.

Each label is a logistic regression on its rules. Every label proposes its best next rule; the
proposal that gains most for each condition is bought; and other labels that profit join its head.
"""

from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mlrules.kernels.newton import fit_weights
from mlrules.learners.scored.bodies import BodySearch, Term


class Fit(NamedTuple):
    """One label's regression. Rows that the same terms cover form a group, so a refit never visits rows."""

    terms: tuple[Term, ...]
    weights: np.ndarray  # The intercept, then the terms'.
    loss: float
    penalty: float  # On the squared weights.
    group: np.ndarray  # For each row.
    patterns: np.ndarray  # uint8, groups × (1 + terms)
    offsets: np.ndarray  # For each group: the log-odds that earlier rules have given it.

    def slopes(self, y: np.ndarray) -> np.ndarray:
        """Each row's gradient + curvature·i."""
        p = expit((self.patterns * self.weights).sum(axis=1) + self.offsets)
        return (1j * p * (1 - p) - p)[self.group] + y

    def refitted(self, y: np.ndarray) -> "Fit":
        counts = np.column_stack([np.bincount(self.group), np.bincount(self.group, y)])
        weights = self.weights.copy()
        return self._replace(
            weights=weights, loss=fit_weights(self.patterns, counts, self.offsets, weights, self.penalty)
        )

    def with_term(self, y: np.ndarray, term: Term) -> "Fit | None":
        """None if it has this term already."""
        if any(term.body == own.body for own in self.terms):
            return None
        halves = 2 * self.group + term.covers
        exists = np.bincount(halves) > 0
        parent, is_covered = np.divmod(np.flatnonzero(exists), 2)
        patterns = np.column_stack([self.patterns[parent], is_covered.astype(np.uint8)])
        group, weights = (exists.cumsum() - 1)[halves], np.append(self.weights, 0)
        return Fit((*self.terms, term), weights, 0, self.penalty, group, patterns, self.offsets[parent]).refitted(y)


def first_fit(y: np.ndarray, offsets: np.ndarray) -> Fit:
    """The intercept alone."""
    # Rules are picked for looking good, so a frequent label needs its weights shrunk hard; a rare one
    # would then never be predicted. The constants were chosen on the development sets (docs/scored-rules.md).
    penalty = min(0.3 + 0.15 * len(y) * float(y.var()), 40.0)
    levels, group = np.unique(offsets, return_inverse=True)
    return Fit((), np.zeros(1), 0, penalty, group, np.ones((len(levels), 1), np.uint8), levels).refitted(y)


class Booster:
    def __init__(
        self, search: BodySearch, Y: np.ndarray, offsets: np.ndarray, usable: np.ndarray, max_head: int
    ) -> None:
        """`offsets` is labels × rows; `usable`, labels × features."""
        self.search, self.usable, self.max_head = search, usable, max_head
        self.truth = np.ascontiguousarray(Y.T, dtype=float)
        self.fits = list(map(first_fit, self.truth, offsets))
        self.slopes = np.array([fit.slopes(y) for fit, y in zip(self.fits, self.truth, strict=True)])
        self.totals = self.slopes.sum(axis=1)
        # Even a weak penalty must not let the Newton gain of a few rows run away.
        self.damping = np.array([max(1.0, fit.penalty) for fit in self.fits])
        self.proposals: dict[int, Fit] = {}
        self.worth = np.zeros(len(self.fits))  # Each proposal's gain for each of its conditions.

    def learn(self, room: int) -> list[Fit]:
        for label in range(len(self.fits)):
            self.propose(label, room)
        while room > 0 and self.worth.max() > self.search.price:
            label = int(self.worth.argmax())
            term = self.proposals[label].terms[-1]
            if len(term.body) <= room:
                room -= len(term.body)
                self.adopt(label, self.proposals[label])
                self.share(term, label)
            self.propose(label, room)
        return self.fits

    def propose(self, label: int, room: int) -> None:
        self.appraise(label, self.search.best_term(self.slopes[label], self.damping[label], self.usable[label], room))

    def appraise(self, label: int, term: Term | None) -> None:
        self.proposals.pop(label, None)
        self.worth[label] = 0
        if term and (new := self.fits[label].with_term(self.truth[label], term)):
            self.proposals[label], self.worth[label] = new, (self.fits[label].loss - new.loss) / len(term.body)

    def adopt(self, label: int, fit: Fit) -> None:
        self.fits[label], self.slopes[label] = fit, fit.slopes(self.truth[label])
        self.totals[label] = self.slopes[label].sum()

    def share(self, term: Term, owner: int) -> None:
        """Add to the rule's head the labels that gain from its body as much as a condition costs."""
        is_most = term.covers.mean() > 0.5  # Then the other rows are quicker to add up.
        sums = self.slopes.compress(term.covers ^ is_most, axis=1).sum(axis=1)
        sums = self.totals - sums if is_most else sums
        may_use = self.usable[:, [condition.index for condition in term.body]].all(axis=1)
        promise = may_use * sums.real**2 / (sums.imag + self.damping)
        others = (label for label in np.argsort(-promise, kind="stable").tolist() if label != owner)
        for label in islice(others, self.max_head - 1):
            new = self.fits[label].with_term(self.truth[label], term) if promise[label] > self.search.price else None
            if new and self.fits[label].loss - new.loss > self.search.price:
                self.adopt(label, new)
                self.renew(label)

    def renew(self, label: int) -> None:
        """After a label has joined another's rule. A search is costly, and needed only if its proposal suffered."""
        before, old = self.worth[label], self.proposals.get(label)
        self.appraise(label, old.terms[-1] if old else None)
        if old and self.worth[label] < 0.7 * before:
            self.propose(label, self.search.max_length)
