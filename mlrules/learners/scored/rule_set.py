"""One label's rules so far, with their regression."""

import math
from typing import NamedTuple

import numpy as np

from mlrules.kernels.histograms import UNUSABLE, Doubts
from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.regression import Regression, log_loss, penalty_for
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Words

# On large data a new term leaves the other weights as they are, and so ever further from their best. After so many
# terms, all weights are refitted.
_MOST_APPENDED = 8
_PENALTY_DRIFT = 0.15  # The penalty follows the curvature only in steps of this share, as each takes a refit.
# The best of many words always seems to gain something, about the logarithm of their number. These are shares of
# that. Most words that fit by chance have few points, or speak against the label.
_DOUBTS = Doubts(strong=0.6, weak=0.6, against=2.0)
_FEW_WORDS = 20  # Among so many, the price is guard enough.


class Slopes(NamedTuple):
    """Where the loss goes down."""

    gradients: np.ndarray  # For each row: target − p.
    hessians: np.ndarray  # For each row: p(1 − p).
    curvature: float  # Their sum.
    penalty: float
    doubts: Doubts


class RuleSet:
    def __init__(
        self, features: SearchFeatures, label: int, target: np.ndarray, offsets: np.ndarray, emphasis: float = 1
    ) -> None:
        """`offsets` are the log-odds that given rules add, and `emphasis` is how many times a gain counts."""
        self.features, self.table, self.label, self.emphasis = features, features.table, label, emphasis
        self.regression = Regression.of_intercept(target, offsets)
        log_n_words = math.log(max(features.n_telling(label) / _FEW_WORDS, 1))
        self._doubts = Doubts(*(share * log_n_words for share in _DOUBTS))
        self.priors: dict[Term, float] = {}  # The terms whose weights are shrunk towards this, and not towards 0.

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.regression.terms

    @property
    def open_terms(self) -> list[Term]:
        """Those that must earn their place."""
        return [term for term in self.terms if term not in self.priors]

    @property
    def size(self) -> int:
        return sum(term.size for term in self.terms)

    def weight(self, term: Term) -> float:
        return self.regression.weight(term) + self.priors.get(term, 0)

    def gain(self, trial: Regression) -> float:
        return self.emphasis * (self.regression.loss - trial.loss)

    def slopes(self) -> Slopes:
        p = self.regression.probabilities()
        hessians = p * (1 - p)
        curvature = hessians.sum() + 1e-9
        return Slopes(self.regression.target - p, hessians, curvature, self.regression.penalty, self._doubts)

    def row_gains(self, term: Term) -> np.ndarray:
        """With all weights fixed, what each row would gain from the term's full points."""
        regression, weight = self.regression, self.weight(term)
        without = regression.margins - weight * term.dense(len(self.table))
        losses = log_loss(regression.target, without) - log_loss(regression.target, without + weight)
        return self.emphasis * losses

    def adopt(self, trial: Regression) -> None:
        if trial.n_appended >= _MOST_APPENDED:
            trial = trial.settled()
        p = trial.probabilities()
        penalty = penalty_for(float((p * (1 - p)).sum()))
        has_drifted = abs(penalty - trial.penalty) > _PENALTY_DRIFT * trial.penalty
        self.regression = trial.with_penalty(penalty) if has_drifted else trial

    def settle(self) -> None:
        """Refit all weights. Otherwise the gain from that would be credited to the next trial."""
        if self.regression.n_appended:
            self.adopt(self.regression.settled())

    def add_with_prior(self, term: Term, prior: float) -> None:
        self.priors[term] = prior
        self.adopt(self.regression.shifted(term, prior).with_term(term).settled())

    def remove(self, term: Term) -> None:
        trial = self.regression.without(term)
        self.adopt(trial.shifted(term, -self.priors.pop(term)) if term in self.priors else trial)

    def try_replacing(self, old: Term, new: Term, least_gain: float) -> Term:
        """Put another body in a rule's place, if that gains enough. Returns the rule as it then is."""
        if not self.may_take(new):
            return old
        trial = self.regression.with_replaced(old, new)
        if self.gain(trial) <= least_gain:
            return old
        self.adopt(trial)
        return new

    def doubt(self, term: Term, weight: float) -> float:
        return self._doubts.of(weight) if term.has_words else 0.0

    def may_take(self, new: Term) -> bool:
        return bool(len(new.rows)) and all(term.body != new.body for term in self.terms)

    def use_alone(self, use: np.ndarray) -> np.ndarray:
        """`use` for a first condition. A word gives points by itself only once, in any form."""
        alone = use.copy()
        for term in self.terms:
            if isinstance(term.body[0], Words) and len(term.body) == 1:
                for word in term.body[0].words:
                    alone[self.features.alike(word)] = UNUSABLE
        return alone
