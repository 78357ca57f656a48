"""Growing the bodies that one label might buy next."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mlrules.kernels import histograms as kernels
from mlrules.kernels.histograms import ABOVE, CODE, EQUAL, MISSING, RISING, UP_TO
from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.rule_set import Slopes
from mlrules.learners.scored.terms import Term, body_cost, roundest
from mlrules.models.condition import AnyCondition, Body, Categories, Flag, Missing, Ramp, Threshold, one_of

_RIVAL = 0.3  # The share of the best estimate from which a second body is tried too.
_SURE_CURVATURE = 100  # With so much left to explain, the estimates are good and no second body is tried.
_SURCHARGE = 2.0  # In log-likelihood, for each step; see `BodySearch.surcharge`.
_PLAIN_ENOUGH = 0.85  # A category with this share of a number's gain, on nearly the same rows, is taken for it.
_SAME_ROWS = 0.7  # As a correlation.
_SAME_BLANKS = 0.97  # As a share of the rows that have either.


class Refinement(NamedTuple):
    """A condition to add to a term, and the Newton gain of the two together."""

    gain: float
    parent: Term
    condition: AnyCondition


class BodySearch:
    """Finds bodies on one training set, by the gains that histograms of a label's gradients promise."""

    def __init__(self, features: SearchFeatures) -> None:
        self.table, self.bins = features.table, features.bins
        self.everything = Term.everything(self.table)
        self.order = cache(self._order)
        self._condition = cache(self._make_condition)
        self._n_cuts = (np.diff(self.bins.first) - 2).tolist()

    def best_terms(
        self, slopes: Slopes, use: np.ndarray, alone: np.ndarray, max_length: int, is_rejected: Callable[[Term], bool]
    ) -> Iterator[Term]:
        """The body with the best estimated gain for its cost and, since estimates are rough, its nearest rival.

        `use` says how each feature may be tested, and `alone` the same for a first condition.
        """
        candidates = sorted(self._grow(slopes, use, alone, max_length), key=self.worth, reverse=True)
        n_offered = 0
        n_wanted = 2 if slopes.curvature < _SURE_CURVATURE else 1
        for candidate in candidates:
            if n_offered == n_wanted or (n_offered and self.worth(candidate) < _RIVAL * self.worth(candidates[0])):
                return
            if (term := self._finished(candidate)) and not is_rejected(term):
                n_offered += 1
                yield term

    def worth(self, candidate: Refinement) -> float:
        body = (*candidate.parent.body, candidate.condition)
        return (candidate.gain - self.surcharge(body)) / body_cost(len(body))

    def surcharge(self, body: Body) -> float:
        """One of many steps or categories must gain more, as it has more places to fit noise in."""
        total = 0.0
        for condition in body:
            n_cuts = self._n_cuts[condition.features[0]]
            if isinstance(condition, Threshold) and n_cuts >= kernels.FEWEST_RAMP_BINS - 1:
                total += _SURCHARGE
            elif isinstance(condition, Categories):
                total += math.log(max(n_cuts, 1))
        return total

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
            if len(term.body) + 1 >= max_length:
                continue
            sides = [crisp.condition]
            # A first condition and its opposite gain the same, and either may be the one to build on.
            if not term.body and (opposite := self.opposite(crisp.condition)):
                sides.append(opposite)
            for side in sides:
                longer = term.narrowed((side,), self.table)
                if term.body or len(longer.rows) < 0.95 * len(term.rows):  # Else it is the first search again.
                    pending.append((crisp.gain, longer))

    def _best_conditions(
        self, term: Term, slopes: Slopes, use: np.ndarray
    ) -> tuple[Refinement | None, Refinement | None]:
        """The best crisp condition to add to the term, and the best ramp; None where nothing gains."""
        found = np.empty((3, 5))
        sums = self.sums(term.rows, slopes.gradients, slopes.hessians)
        if slopes.closed_bins:
            sums[slopes.closed_bins] = 0
        kernels.find_best(self.bins, sums, use, slopes.curvature, slopes.penalty, slopes.doubts, found)
        category, step, ramp = (
            Refinement(gain, term, self._condition(*map(int, where))) if gain > 1e-6 else None
            for gain, *where in found.tolist()
        )
        if category:
            step, ramp = (None if self._stands_in(other, category) else other for other in (step, ramp))
        return max(filter(None, (category, step)), key=self.worth, default=None), ramp

    def _stands_in(self, number: Refinement | None, category: Refinement) -> bool:
        """Whether a condition on a number says little more than the category does."""
        if number is None or not _PLAIN_ENOUGH * number.gain <= category.gain < 2 * number.gain:
            return False
        rows = number.parent.rows
        one, other = (found.condition.shares(self.table)[rows].astype(float) for found in (number, category))
        one, other = one - one.mean(), other - other.mean()
        return bool((one @ other) ** 2 >= _SAME_ROWS**2 * (one @ one) * (other @ other))

    def category_like(self, blanks: Missing) -> AnyCondition | None:
        """The category that has nearly the same rows, if any."""
        rows, ones = np.flatnonzero(blanks.shares(self.table)).astype(np.int32), np.ones(len(self.table))
        n_both = self.sums(rows, ones, ones).real
        overlaps = n_both / (len(rows) + self.bins.size - n_both)
        for b in np.flatnonzero(overlaps >= _SAME_BLANKS).tolist():
            feature = int(np.searchsorted(self.bins.first, b, "right")) - 1
            is_category = self.table.features[feature].kind == "nominal" and not self.table.features[feature].word
            if is_category and b < self.bins.first[feature + 1] - 1:
                return self._condition(feature, EQUAL, b, b)
        return None

    def sums(self, rows: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For each bin, the sums of two values over those `rows` that lie in it, as one complex number."""
        sums = np.empty(len(self.bins.low), np.complex128)
        kernels.fill_histograms(self.bins, rows, first, second, sums)
        return sums

    def _order(self, index: int) -> np.ndarray:
        """The rows by rising value of a feature, with the blanks last."""
        return np.argsort(self.table.column(index), kind="stable").astype(np.int32)

    def _make_condition(self, feature: int, kind: int, first_bin: int, last_bin: int) -> AnyCondition:
        if kind == MISSING:
            return Missing(feature)
        if kind == EQUAL:
            return one_of(self.table.features, feature, [int(self.bins.low[first_bin])])
        if kind == CODE:
            return Threshold(feature, "=", float(self.bins.low[first_bin]))
        if kind in (UP_TO, ABOVE):
            cut = self.cut_between(feature, float(self.bins.high[first_bin]), float(self.bins.low[first_bin + 1]))
            return Threshold(feature, ">" if kind == ABOVE else "<=", cut)
        foot, top = self._round_ends(feature, first_bin, last_bin)
        return Ramp(feature, foot, top) if kind == RISING else Ramp(feature, top, foot)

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
        if not self._has_whole_values(feature) or round(low) == round(high):
            return low, high
        return float(round(low)), float(round(high))

    def _has_whole_values(self, feature: int) -> bool:
        bins = slice(self.bins.first[feature], self.bins.first[feature + 1] - 1)
        return not (self.bins.low[bins] % 1).any() and not (self.bins.high[bins] % 1).any()

    def ramps_over(self, ends: Sequence[float], feature: int) -> list[Ramp]:
        """Rising and falling, and reaching a little beyond the outermost values, since steps lie within a slope."""
        low, high = min(ends), max(ends)
        leeway = high / 4 - low / 4
        if low - leeway == low or high + leeway == high or self.table.features[feature].kind == "date":
            return []
        low, high = roundest(low - leeway, low + leeway / 4), roundest(high - leeway / 4, high + leeway)
        low, high = self._whole_if_values_are(feature, low, high)
        return [Ramp(feature, low, high), Ramp(feature, high, low)]

    def stretched(self, ramp: Ramp) -> Ramp:
        """With its top further out by about a third."""
        if self.table.features[ramp.index].kind == "date":
            return ramp
        length = ramp.top - ramp.foot
        low, high = sorted((ramp.top + 0.25 * length, ramp.top + 0.45 * length))
        return Ramp(ramp.index, ramp.foot, roundest(low, high)) if low < high < math.inf else ramp

    def as_step(self, ramp: Ramp) -> Threshold:
        """Near its middle."""
        low, high = sorted((0.6 * ramp.foot + 0.4 * ramp.top, 0.4 * ramp.foot + 0.6 * ramp.top))
        cut = self.cut_between(ramp.index, low, high)
        if self._has_whole_values(ramp.index):
            cut = float(math.floor(cut))
        return Threshold(ramp.index, ">" if ramp.faces_up else "<=", cut)

    def opposite(self, condition: AnyCondition) -> AnyCondition | None:
        if isinstance(condition, Threshold) and condition.operator != "=":
            return Threshold(condition.index, "<=" if condition.faces_up else ">", condition.value)
        if isinstance(condition, Ramp):
            return Ramp(condition.index, condition.top, condition.foot)
        if isinstance(condition, Categories) and len(self.table.features[condition.index].values) == 2:
            return Categories(condition.index, (1 - condition.values[0],))
        return None

    def _finished(self, candidate: Refinement) -> Term | None:
        """A lone condition is turned to its rarer side, so that a usual row, and a blank, get no points."""
        term = candidate.parent.narrowed((candidate.condition,), self.table)
        if 2 * term.shares.sum() <= len(self.table):
            return term
        if len(term.body) > 1:
            return None  # A blank fails every condition, and so would make a row stand out.
        opposite = self.opposite(term.body[0])
        if opposite is None:
            return term
        return self.everything.narrowed((opposite,), self.table)

    def plainly(self, condition: AnyCondition) -> AnyCondition:
        """A step that leaves a single code says which, and one on a column of 0 and 1 says yes or no."""
        if not isinstance(condition, Threshold) or not self.bins.is_code[condition.index]:
            return condition
        codes = self.bins.low[self.bins.first[condition.index] : self.bins.first[condition.index + 1] - 1]
        passing = codes[(codes > condition.value) == condition.faces_up]
        if condition.operator == "=" or len(passing) != 1 or self.table.features[condition.index].kind == "date":
            return condition
        if codes.tolist() == [0, 1]:
            return Flag(condition.index, bool(passing[0]))
        return Threshold(condition.index, "=", float(passing[0]))
