"""Growing the bodies that one label might buy next."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from mlrules.kernels import histograms as kernels
from mlrules.kernels.histograms import ABOVE, CRISP, EQUAL, MISSING, RAMP, RISING, UP_TO
from mlrules.learners.scored.terms import Term, body_cost, roundest
from mlrules.learners.training import Training
from mlrules.models.condition import AnyCondition, Body, Categories, Missing, Ramp, Threshold, one_of

_RIVAL = 0.3  # The share of the best estimate from which a second body is tried too.
_SURE_CURVATURE = 100  # With so much left to explain, the estimates are good and no second body is tried.
_WORTH_GROWING = 1.3  # A body grows on only if its last condition multiplied its gain by this.
_SURCHARGE = 2.0  # In log-likelihood, for each step; see `BodySearch.surcharge`.
_MANY_BLANKS = 0.1  # As a share of the rows.


class Slopes(NamedTuple):
    """Where one label's loss goes down."""

    gradients: np.ndarray  # For each row: target − p.
    hessians: np.ndarray  # For each row: p(1 − p).
    curvature: float  # Their sum.
    penalty: float


class Refinement(NamedTuple):
    """A condition to add to a term, and the Newton gain of the two together."""

    gain: float
    parent: Term
    condition: AnyCondition


class BodySearch:
    """Finds bodies on one training set, by the gains that histograms of a label's gradients promise."""

    def __init__(self, training: Training) -> None:
        self.table = training.table
        self.bins = training.shared("histograms", lambda: kernels.make_histograms(training.columns))
        self.everything = Term.everything(len(self.table))
        self._sums = np.empty(len(self.bins.low), np.complex128)
        self._condition = cache(self._make_condition)
        self._found = np.empty((2, 5))

    def best_terms(self, slopes: Slopes, use: np.ndarray, alone: np.ndarray, max_length: int) -> Iterator[Term]:
        """The body with the best estimated gain for its cost and, since estimates are rough, its nearest rival.

        `use` says how each feature may be tested, and `alone` the same for a first condition.
        """
        candidates = list(self._grow(slopes, use, alone, max_length))
        worths = [self._worth(candidate) for candidate in candidates]
        n_offered = 0
        n_wanted = 2 if slopes.curvature < _SURE_CURVATURE else 1
        for position in np.argsort(np.negative(worths), kind="stable").tolist():
            if n_offered == n_wanted or (n_offered and worths[position] < _RIVAL * max(worths)):
                return
            term = self._finished(candidates[position])
            # A blank fails every condition. If a conjunction covered most rows, a blank would make a row stand out.
            if len(term.body) == 1 or 2 * term.shares.sum() <= len(self.table):
                n_offered += 1
                yield term

    def _worth(self, candidate: Refinement) -> float:
        body = (*candidate.parent.body, candidate.condition)
        return (candidate.gain - self.surcharge(body)) / body_cost(len(body))

    def surcharge(self, body: Body) -> float:
        """A step where a ramp was possible must gain more, as it has more places to fit noise in."""
        steps = [condition.index for condition in body if isinstance(condition, Threshold)]
        n_bins = [self.bins.first[index + 1] - self.bins.first[index] for index in steps]
        return _SURCHARGE * sum(1 for n in n_bins if n > kernels.FEWEST_RAMP_BINS)

    def has_exact_bins(self, condition: Threshold | Ramp) -> bool:
        """Whether a step was already chosen among all the values of its feature."""
        bins = slice(self.bins.first[condition.index], self.bins.first[condition.index + 1])
        return isinstance(condition, Threshold) and np.array_equal(self.bins.low[bins], self.bins.high[bins])

    def _grow(self, slopes: Slopes, use: np.ndarray, alone: np.ndarray, max_length: int) -> Iterator[Refinement]:
        """Crisp conditions are added greedily, and a ramp may end the body at any length."""
        pending = [(0.0, self.everything)]
        while pending:
            gain_so_far, term = pending.pop()
            crisp, ramp = self._best_conditions(term, slopes, use if term.body else alone)
            if ramp and ramp.gain > gain_so_far:
                yield ramp
            if not crisp or crisp.gain <= gain_so_far * (1 + 1e-6):
                continue
            yield crisp
            if len(term.body) + 1 == max_length or crisp.gain < _WORTH_GROWING * gain_so_far:
                continue
            sides = [crisp.condition]
            # A first condition and its opposite gain the same, and either may be the one to build on.
            if not term.body and (opposite := self._opposite(crisp.condition)):
                sides.append(opposite)
            for side in sides:
                longer = term.narrowed((side,), self.table)
                if term.body or len(longer.rows) < 0.95 * len(term.rows):  # Else it is the first search again.
                    pending.append((crisp.gain, longer))

    def _best_conditions(self, term: Term, slopes: Slopes, use: np.ndarray) -> list[Refinement | None]:
        """The best crisp condition to add to the term, and the best ramp; None where nothing gains."""
        kernels.fill_histograms(self.bins, term.rows, slopes.gradients, slopes.hessians, self._sums)
        kernels.find_best(self.bins, self._sums, use, slopes.curvature, slopes.penalty, self._found)
        candidates: list[Refinement | None] = []
        for gain, feature, kind, first_bin, last_bin in (self._found[CRISP].tolist(), self._found[RAMP].tolist()):
            if gain > 1e-6:
                condition = self._condition(int(feature), int(kind), int(first_bin), int(last_bin))
                candidates.append(Refinement(gain, term, condition))
            else:
                candidates.append(None)
        return candidates

    def sum_by_word(
        self, rows: np.ndarray, first: np.ndarray, second: np.ndarray, words: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each of the features `words`, the sums of two values over those `rows` that mention it."""
        kernels.fill_histograms(self.bins, rows, first, second, self._sums)
        sums = self._sums[self.bins.first[words + 1] - 2]  # The last bin before that of the missing values.
        return sums.real, sums.imag

    def _make_condition(self, feature: int, kind: int, first_bin: int, last_bin: int) -> AnyCondition:
        if kind == MISSING:
            return Missing(feature)
        if kind == EQUAL:
            return one_of(self.table.features, feature, [int(self.bins.low[first_bin])])
        if kind in (UP_TO, ABOVE):
            cut = self.cut_between(feature, float(self.bins.high[first_bin]), float(self.bins.low[first_bin + 1]))
            return Threshold(feature, ">" if kind == ABOVE else "<=", cut)
        foot, top = self._round_ends(feature, first_bin, last_bin)
        return _ramp(feature, foot, top, is_rising=kind == RISING)

    def cut_between(self, feature: int, low: float, high: float) -> float:
        return low if self.table.features[feature].kind == "date" else roundest(low, high)

    def _round_ends(self, feature: int, first_bin: int, last_bin: int) -> tuple[float, float]:
        """Each end may move by a tenth of the ramp's length, though not out of the values that occur."""
        foot, top = float(self.bins.centre[first_bin]), float(self.bins.centre[last_bin])
        if self.table.features[feature].kind == "date":
            return float(self.bins.low[first_bin]), float(self.bins.high[last_bin])
        least, most = self.bins.low[self.bins.first[feature]], self.bins.high[self.bins.first[feature + 1] - 2]
        leeway = top / 10 - foot / 10
        if foot - leeway == foot or top + leeway == top:  # Too close together for their size to be rounded.
            return foot, top
        highest = float(np.nextafter(min(top + leeway, most), np.inf))
        foot, top = roundest(max(foot - leeway, float(least)), foot + leeway), roundest(top - leeway, highest)
        return self._whole_if_values_are(feature, foot, top)

    def _whole_if_values_are(self, feature: int, low: float, high: float) -> tuple[float, float]:
        """Nobody speaks of the year 2014.6."""
        bins = slice(self.bins.first[feature], self.bins.first[feature + 1] - 1)
        if (self.bins.low[bins] % 1).any() or (self.bins.high[bins] % 1).any() or round(low) == round(high):
            return low, high
        return float(round(low)), float(round(high))

    def ramp_over(self, stairs: list[Threshold | Ramp]) -> Ramp | None:
        """The ramp that spans steps and ramps which face the same way on one feature."""
        ends = np.hstack([(stair.foot, stair.top) if isinstance(stair, Ramp) else stair.value for stair in stairs])
        low, high = float(ends.min()), float(ends.max())
        leeway = high / 4 - low / 4
        if low - leeway == low or high + leeway == high or self.table.features[stairs[0].index].kind == "date":
            return None
        low, high = roundest(low - leeway, low + leeway / 4), roundest(high - leeway / 4, high + leeway)
        low, high = self._whole_if_values_are(stairs[0].index, low, high)
        return _ramp(stairs[0].index, low, high, stairs[0].faces_up)

    def _opposite(self, condition: AnyCondition) -> AnyCondition | None:
        if isinstance(condition, Threshold):
            return Threshold(condition.index, "<=" if condition.faces_up else ">", condition.value)
        if isinstance(condition, Ramp):
            return Ramp(condition.index, condition.top, condition.foot)
        if isinstance(condition, Categories) and len(self.table.features[condition.index].values) == 2:
            return Categories(condition.index, (1 - condition.values[0],))
        return None

    def _finished(self, candidate: Refinement) -> Term:
        """A lone condition is turned to its rarer side, so that a usual row, and a blank, get no points."""
        term = candidate.parent.narrowed((candidate.condition,), self.table)
        # Where many rows are blank, the two sides are different rules, and the search has chosen between them.
        bin_of_blanks = self.bins.first[candidate.condition.features[0] + 1] - 1
        has_blanks = self.bins.size[bin_of_blanks] > _MANY_BLANKS * len(self.table)
        if candidate.parent.body or has_blanks or 2 * term.shares.sum() <= len(self.table):
            return term
        opposite = self._opposite(candidate.condition)
        return self.everything.narrowed((opposite,), self.table) if opposite else term


def _ramp(feature: int, low: float, high: float, is_rising: bool) -> Ramp:
    return Ramp(feature, low, high) if is_rising else Ramp(feature, high, low)
