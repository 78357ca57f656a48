"""Which columns tell of a label. The test for words is in `evidence`."""

import numpy as np
from scipy.special import ndtr

from mlrules.kernels.histograms import ANY_TEST, BLANKS_ONLY, UNUSABLE, Histograms, fill_histograms
from mlrules.learners.evidence import discoveries, exact_p

_INDEPENDENT_CUTS = 6  # The cuts of one number say much the same, and count as at most so many tests.


class Screen:
    """A feature's p-value is that of its best test, times their number.

    Each category is a test, and so are the blanks. A number has one for each cut, and one for the trend of its ranks.
    """

    def __init__(self, bins: Histograms, n_features: int) -> None:
        """Only the first `n_features` are tested."""
        self.bins, self.n_rows = bins, len(bins.start) - 1
        self.firsts, self.n_bins = bins.first[:n_features], bins.first[n_features]
        n_bins = np.diff(bins.first[: n_features + 1])
        self.feature = np.repeat(np.arange(n_features), n_bins)  # Of each bin.
        self.is_known = np.ones(self.n_bins, bool)
        self.is_known[self.firsts + n_bins - 1] = False
        self.is_cut = self.is_known & ~bins.is_nominal[self.feature]
        sizes = bins.size[: self.n_bins]
        self.n_covered = self._covered(sizes)
        self.n_known = self._by_feature(sizes * self.is_known)
        n_cuts = n_bins - 2
        has_trend = ~bins.is_nominal[:n_features] & (n_cuts > 1)
        self.ranks = (bins.rank[: self.n_bins] - 0.5) * (self.is_cut & has_trend[self.feature])
        self.spreads = self._by_feature(sizes * self.ranks**2)
        self.n_tests = np.where(has_trend, 2 * np.minimum(n_cuts, _INDEPENDENT_CUTS), np.maximum(n_cuts, 1))

    def _by_feature(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.feature, values, len(self.firsts))

    def _covered(self, counts: np.ndarray) -> np.ndarray:
        """From the rows in each bin, those that its test covers."""
        running = counts.cumsum()
        before = (running - counts)[self.firsts][self.feature]
        return np.where(self.is_cut, running - before, counts)

    def use(self, truth: np.ndarray, level: float) -> np.ndarray:
        """The kernel's code for each feature. Blanks are tested apart, or they would vouch for the values."""
        use = np.full(len(self.firsts), UNUSABLE, np.uint8)
        rows = np.flatnonzero(truth).astype(np.int32)
        if not len(self.firsts) or len(rows) in (0, self.n_rows):
            return use
        sums, ones = np.empty(len(self.bins.low), np.complex128), np.ones(self.n_rows)
        fill_histograms(self.bins, rows, ones, ones, sums)
        present = sums.real[: self.n_bins]
        known_present = self._by_feature(present * self.is_known)
        n_present = np.where(self.is_known, known_present[self.feature], len(rows)).astype(np.intp)
        n_rows = np.where(self.is_known, self.n_known[self.feature], self.n_rows).astype(np.intp)
        of_tests = exact_p(self._covered(present), self.n_covered, n_present, n_rows) * self.n_tests[self.feature]
        share = known_present / np.maximum(self.n_known, 1)
        variances = share * (1 - share) * self.spreads
        z = np.abs(self._by_feature(present * self.ranks)) / np.sqrt(np.where(variances > 0, variances, np.inf))
        of_values = np.minimum(np.minimum.reduceat(np.where(self.is_known, of_tests, 1), self.firsts), 4 * ndtr(-z))
        use[discoveries(np.minimum(of_values, of_tests[~self.is_known]), len(use), level)] = BLANKS_ONLY
        use[discoveries(of_values, len(use), level)] = ANY_TEST
        return use
