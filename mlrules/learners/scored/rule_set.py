"""One label's rules so far, with their regression."""

import math
from typing import NamedTuple

import numpy as np

from mlrules.kernels.histograms import UNUSABLE, Doubts
from mlrules.kernels.newton import fill_gains
from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.regression import Regression, penalty_for
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Words
from mlrules.models.lineage import Topic, recurs_in, topic_of, topics_of

# On large data a new term leaves the other weights as they are, and so ever further from their best. After so many
# terms, all weights are refitted.
_MOST_APPENDED = 8
_PENALTY_DRIFT = 0.15  # The penalty follows the curvature only in steps of this share, as each takes a refit.
# The best of many words always seems to gain something, about the logarithm of their number. These are shares of
# that. Most words that fit by chance speak against the label.
_DOUBTS = Doubts(in_favour=0.6, against=2.0)
_FEW_WORDS = 20  # Among so many, the price is guard enough.


class Slopes(NamedTuple):
    """Where the loss goes down."""

    gradients: np.ndarray  # For each row: target − p.
    hessians: np.ndarray  # For each row: p(1 − p).
    curvature: float  # Their sum.
    penalty: float
    doubts: Doubts
    closed_bins: list[int]  # No condition may name their rows.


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
        self.origins: dict[Term, int] = {}  # The terms of an earlier model; those of one rule have the same number.
        self.rejected: list[list[Topic]] = []  # What a person has struck out.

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
        p = self.regression.probabilities
        hessians = p * (1 - p)
        curvature = hessians.sum() + 1e-9
        gradients = self.regression.target - p
        return Slopes(gradients, hessians, curvature, self.regression.penalty, self._doubts, self._closed_bins())

    def row_gains(self, term: Term) -> np.ndarray:
        """With all weights fixed, what each row would gain from the term's full points."""
        regression, weight = self.regression, self.weight(term)
        without, gains = regression.margins.copy(), np.empty(len(self.table))
        without[term.rows] -= weight * term.shares
        fill_gains(regression.target, without, weight, gains)
        return self.emphasis * gains

    def adopt(self, trial: Regression) -> None:
        if trial.n_appended >= _MOST_APPENDED:
            trial = trial.settled()
        p = trial.probabilities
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
        return bool(len(new.rows)) and all(term.body != new.body for term in self.terms) and not self.is_rejected(new)

    def has_like(self, new: Term) -> bool:
        """Whether it has the same body already, or the same word by itself in any form."""
        if len(new.body) == 1 and new.has_words:
            return new.body[0].features[0] in self._words_alone()
        return any(term.body == new.body for term in self.terms)

    def is_rejected(self, term: Term) -> bool:
        if not self.rejected:
            return False
        topics = topics_of(term.body, self.table.features)
        return any(recurs_in(rejected, topics) for rejected in self.rejected)

    def _rejected_alone(self) -> list[Topic]:
        return [topics[0] for topics in self.rejected if len(topics) == 1]

    def use(self, is_screened: bool) -> np.ndarray:
        """The kernel's codes for what its rules may do with each feature."""
        use = self.features.use(self.label, is_screened)
        alone = self._rejected_alone()
        for index in np.flatnonzero(use).tolist() if alone else ():
            feature = self.table.features[index]
            if feature.word:
                is_closed = any(topic.takes_in(topic_of(Words((index,)), self.table.features)) for topic in alone)
            else:
                is_closed = Topic("categories" if feature.kind == "nominal" else "number", feature.name) in alone
            if is_closed:
                use[index] = UNUSABLE
        return use

    def _closed_bins(self) -> list[int]:
        """Those of the categories and blanks that are rejected by themselves."""
        alone = self._rejected_alone()
        if not alone:
            return []
        bins, names, closed = self.features.bins, self.table.names[: self.features.n_columns], []
        for topic in (topic for topic in alone if topic.column in names):
            index = names.index(topic.column)
            first, blanks = bins.first[index], bins.first[index + 1] - 1
            if topic.kind == "blanks":
                closed.append(blanks)
            elif topic.kind == "categories":
                values = self.table.features[index].values
                closed += [b for b in range(first, blanks) if values[int(bins.low[b])] in topic.values]
        return closed

    def use_alone(self, use: np.ndarray) -> np.ndarray:
        """`use` for a first condition. A word gives points by itself only once, in any form."""
        alone = use.copy()
        alone[self._words_alone()] = UNUSABLE
        return alone

    def _words_alone(self) -> list[int]:
        words = (
            word for term in self.terms if len(term.body) == 1 and term.has_words for word in term.body[0].features
        )
        return [alike for word in words for alike in self.features.alike(word)]
