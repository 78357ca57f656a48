"""Finding the next condition of a scored rule, from histograms of one label's gradients."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrules.kernels.bits import unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel

EQUAL, UP_TO, ABOVE, CODE, MISSING, RISING, FALLING = range(7)
# What a search may do with a feature. A word is tested only for being mentioned.
UNUSABLE, ANY_TEST, PRESENCE_ONLY, BLANKS_ONLY = range(4)
GAIN, FEATURE, KIND, FIRST_BIN, LAST_BIN = range(5)  # The fields of a finding.
CATEGORY, STEP, RAMP = range(3)  # The findings of a search, the plainest first.

# The shares of the rows below each edge: sixteenths, and finer in the tails.
_TAIL = (0.002, 0.005, 0.01, 0.025)
EDGES = np.array([*_TAIL, *(np.arange(1, 16) / 16), *(1 - share for share in reversed(_TAIL))])
_FEW_VALUES = 16  # Up to this many, each value has its own bin.
_MOST_CODES = 12
_NARROWEST_RAMP = 0.2  # As a share of the rows. A narrower one is a step fitted to noise.
_OUTERMOST_END = 0.012
FEWEST_RAMP_BINS = 5
# Where many rows are blank, a condition covers at most this share of the others. One that most known values pass
# would be a way to say that the value is known, as "shorter than 150 minutes" says "a film".
MANY_BLANKS, USUAL_SHARE = 0.1, 0.55
_TIE = 1 + 1e-9


class Histograms(NamedTuple):
    """The table row by row, as bins. Each feature's last bin is for its missing values."""

    start: np.ndarray  # int64[rows + 1]
    bin: np.ndarray  # uint32[entries]; common values are not listed
    first: np.ndarray  # int64[features + 1]: feature f owns the bins first[f]:first[f + 1]
    common: np.ndarray  # int64[features]: the bin of the common value, or -1
    is_nominal: np.ndarray  # bool[features]
    is_code: np.ndarray  # bool[features]: whether it has a few whole numbers, each with its own bin
    low: np.ndarray  # float64[bins]: the least value in the bin
    high: np.ndarray  # float64[bins]: the greatest
    centre: np.ndarray  # float64[bins]: the mean
    rank: np.ndarray  # float64[bins]: the share of the feature's known values that lie below the bin's middle
    size: np.ndarray  # float64[bins]: its rows


class Label(NamedTuple):
    inverse_curvature: float
    penalty: float


class Doubts(NamedTuple):
    """What is taken off a word's gain, by whether it speaks for the label."""

    in_favour: float
    against: float

    def of(self, weight: float) -> float:
        return self.in_favour if weight > 0 else self.against


def make_histograms(columns: Columns) -> Histograms:
    n_features = len(columns.common)
    most_bins = np.minimum(np.diff(columns.start) + 1, np.maximum(columns.n_values, len(EDGES) + 3)) + 1
    figures = np.zeros((5, int(most_bins.sum())))
    first, common = np.zeros(n_features + 1, np.int64), np.full(n_features, -1)
    bin_of_entry = np.empty(len(columns.rows), np.int32)
    _cut_into_bins(columns, EDGES, first, common, bin_of_entry, figures)
    by_row = sparse.csc_array((bin_of_entry, columns.rows, columns.start), shape=(columns.n_rows, n_features)).tocsr()
    start, bins = by_row.indptr.astype(np.int64), by_row.data.view(np.uint32)
    figures = figures[:, : first[-1]].copy()
    is_whole = (figures[0] == figures[1]) & (figures[0] % 1 == 0)
    is_code = np.logical_and.reduceat(is_whole, first[:-1]) & (np.diff(first) <= _MOST_CODES + 1)
    return Histograms(start, bins, first, common, columns.n_values > 0, is_code, *figures)


@kernel(allocates=False)
def _cut_into_bins(
    columns: Columns,
    edges: np.ndarray,
    first: np.ndarray,
    common: np.ndarray,
    bin_of_entry: np.ndarray,
    figures: np.ndarray,
) -> None:
    """Overwrite the last four. The rows of `figures` are those of `Histograms` from `low` on."""
    low, high, centre, rank, size = figures[0], figures[1], figures[2], figures[3], figures[4]
    for f in range(len(common)):
        start, above, missing = columns.start[f], columns.above[f], columns.missing[f]
        n_common = columns.n_rows - (columns.start[f + 1] - start)
        n_known = missing - start + n_common
        keeps_values_apart = columns.n_values[f] > 0 or _has_few_values(columns.values, start, missing)
        b, n_below, edge = first[f] - 1, 0, 0
        # The listed values in order, with the common value in its place among them.
        for position in range(start, missing + 1):
            is_common = position == above
            if is_common and n_common == 0:
                continue
            entry = position if position < above else position - 1
            value = columns.common[f] if is_common else columns.values[entry]
            is_due = edge < len(edges) and n_below >= edges[edge] * n_known
            if n_below == 0 or (value > high[b] and (keeps_values_apart or is_due or is_common)):
                b += 1
                low[b], rank[b] = value, n_below
                while edge < len(edges) and n_below >= edges[edge] * n_known:
                    edge += 1
            n_rows = n_common if is_common else 1
            high[b] = value
            size[b] += n_rows
            centre[b] += (value - centre[b]) * (n_rows / size[b])
            n_below += n_rows
            if is_common:
                common[f] = b
            else:
                bin_of_entry[entry] = b
        for known in range(first[f], b + 1):
            rank[known] = (rank[known] + size[known] / 2) / n_known
        for entry in range(missing, columns.start[f + 1]):
            bin_of_entry[entry] = b + 1
        size[b + 1] = columns.n_rows - n_known
        first[f + 1] = b + 2


@kernel(inner=True, allocates=False)
def _has_few_values(values: np.ndarray, start: int, stop: int) -> bool:
    n_values = 1
    for entry in range(start + 1, stop):
        if values[entry] != values[entry - 1]:
            n_values += 1
            if n_values > _FEW_VALUES:
                return False
    return True


@kernel(allocates=False)
def fill_histograms(
    histograms: Histograms, rows: np.ndarray, gradients: np.ndarray, hessians: np.ndarray, sums: np.ndarray
) -> None:
    """Overwrite `sums` (complex128[bins]) with each bin's Σ gradient + Σ hessian·i over `rows` (int32).

    As one complex number, the two take one addition instead of two, and that is nearly all the time of a search.
    """
    for b in range(len(sums)):
        sums[b] = 0
    total = 0j
    for row in rows:
        both = complex(gradients[unsigned(row)], hessians[unsigned(row)])
        total += both
        for entry in range(unsigned(histograms.start[row]), unsigned(histograms.start[row + 1])):
            sums[histograms.bin[entry]] += both
    for f in range(len(histograms.common)):
        if histograms.common[f] >= 0:
            listed = 0j
            for b in range(unsigned(histograms.first[f]), unsigned(histograms.first[f + 1])):
                listed += sums[b]
            sums[unsigned(histograms.common[f])] += total - listed  # Listed values may share this bin.


@kernel()
def find_best(
    histograms: Histograms,
    sums: np.ndarray,
    use: np.ndarray,
    curvature: float,
    penalty: float,
    doubts: Doubts,
    found: np.ndarray,
) -> None:
    """Overwrite `found` (float64[3, 5]) with the best category or word, step and ramp; a gain of 0 means none.

    `use` (uint8[features]) says how each feature may be tested, and `curvature` is the sum of all rows' hessians.
    On a tie the earlier feature wins.
    """
    found[CATEGORY, GAIN], found[STEP, GAIN], found[RAMP, GAIN] = 0.0, 0.0, 0.0
    label = Label(1 / curvature, penalty)
    running = np.empty((len(EDGES) + 5, 5))
    for f in range(len(use)):
        first, missing = histograms.first[f], histograms.first[f + 1] - 1
        if use[f] == UNUSABLE:
            continue
        if use[f] == PRESENCE_ONLY:
            if missing - first == 2:
                _offer_word(found, sums[first + 1], label, doubts, f, first + 1)
            continue
        has_values = missing - first > 1 and use[f] == ANY_TEST
        if has_values and histograms.is_nominal[f]:
            for b in range(first, missing):
                _offer_crisp(found, sums[b], label, f, EQUAL, b)
        elif has_values:
            most = USUAL_SHARE if histograms.size[missing] > MANY_BLANKS * (len(histograms.start) - 1) else 1.0
            known, below = 0j, 0j
            for b in range(first, missing):
                known += sums[b]
            for b in range(first, missing - 1):
                below += sums[b]
                if histograms.rank[b] < most:
                    _offer_crisp(found, below, label, f, UP_TO, b)
                if histograms.rank[b + 1] > 1 - most:
                    _offer_crisp(found, known - below, label, f, ABOVE, b)
                if b > first and histograms.is_code[f]:
                    _offer_crisp(found, sums[b], label, f, CODE, b)
            if missing - first >= FEWEST_RAMP_BINS:
                _offer_ramps(histograms, sums, f, most, label, running, found)
        if histograms.size[missing] > 0:
            _offer_crisp(found, sums[missing], label, f, MISSING, missing)


@kernel(inner=True, allocates=False)
def _offer(found: np.ndarray, gradient: float, spread: float, f: int, kind: int, first_bin: int, last_bin: int) -> None:
    """The Newton gain is gradient² / (2 · spread). Most offers lose, and are told so without a division."""
    which = RAMP if kind >= RISING else CATEGORY if kind == EQUAL else STEP
    if gradient * gradient > 2 * _TIE * found[which, GAIN] * spread:
        found[which, GAIN], found[which, FEATURE], found[which, KIND] = gradient * gradient / (2 * spread), f, kind
        found[which, FIRST_BIN], found[which, LAST_BIN] = first_bin, last_bin


@kernel(inner=True, allocates=False)
def _spread(hessian: float, squared: float, label: Label) -> float:
    """The curvature of a term with these sums of hessian·share and hessian·share², if the intercept moves too."""
    return max(squared - hessian * hessian * label.inverse_curvature, 0.0) + label.penalty


@kernel(inner=True, allocates=False)
def _offer_crisp(found: np.ndarray, covered: complex, label: Label, f: int, kind: int, b: int) -> None:
    _offer(found, covered.real, _spread(covered.imag, covered.imag, label), f, kind, b, b)


@kernel(inner=True, allocates=False)
def _offer_word(found: np.ndarray, covered: complex, label: Label, doubts: Doubts, f: int, b: int) -> None:
    weight = covered.real / _spread(covered.imag, covered.imag, label)
    doubt = doubts.in_favour if weight > 0 else doubts.against
    gain = weight * covered.real / 2 - doubt
    if gain > _TIE * found[CATEGORY, GAIN]:
        found[CATEGORY, GAIN], found[CATEGORY, FEATURE], found[CATEGORY, KIND] = gain, f, EQUAL
        found[CATEGORY, FIRST_BIN], found[CATEGORY, LAST_BIN] = b, b


@kernel(inner=True, allocates=False)
def _offer_ramps(
    histograms: Histograms,
    sums: np.ndarray,
    f: int,
    most: float,
    label: Label,
    running: np.ndarray,
    found: np.ndarray,
) -> None:
    """Ramps from the centre of one bin to that of another, with every row taken to lie at its bin's centre."""
    first, n_bins = histograms.first[f], histograms.first[f + 1] - 1 - histograms.first[f]
    origin = histograms.centre[first + n_bins // 2]  # Measured from here, squares keep their precision.
    # running[b] sums g, g·x, h, h·x and h·x² over the bins before b, so that each ramp takes a few steps.
    for moment in range(5):
        running[0, moment] = 0
    for b in range(n_bins):
        x, g, h = histograms.centre[first + b] - origin, sums[first + b].real, sums[first + b].imag
        running[b + 1, 0], running[b + 1, 1] = running[b, 0] + g, running[b, 1] + g * x
        running[b + 1, 2], running[b + 1, 3] = running[b, 2] + h, running[b, 3] + h * x
        running[b + 1, 4] = running[b, 4] + h * x * x
    all_g, all_h = running[n_bins, 0], running[n_bins, 2]
    stride = 2 if n_bins > _FEW_VALUES else 1  # Finer ends only fit noise.
    for foot in range(stride - 1, n_bins, stride):
        if histograms.rank[first + foot] < _OUTERMOST_END:
            continue
        for top in range(foot + 2, n_bins, stride):
            width = histograms.rank[first + top] - histograms.rank[first + foot]
            if width < _NARROWEST_RAMP or histograms.rank[first + top] > 1 - _OUTERMOST_END:
                continue
            x = histograms.centre[first + foot] - origin
            slope = 1 / (histograms.centre[first + top] - histograms.centre[first + foot])
            g, gx = running[top, 0] - running[foot, 0], running[top, 1] - running[foot, 1]
            h, hx = running[top, 2] - running[foot, 2], running[top, 3] - running[foot, 3]
            hxx = running[top, 4] - running[foot, 4]
            beyond_h = all_h - running[top, 2]
            gradient = slope * (gx - x * g) + all_g - running[top, 0]
            hessian = slope * (hx - x * h) + beyond_h
            squared = slope * slope * (hxx - 2 * x * hx + x * x * h) + beyond_h
            below = (histograms.rank[first + foot] + histograms.rank[first + top]) / 2
            if 1 - below < most:
                _offer(found, gradient, _spread(hessian, squared, label), f, RISING, first + foot, first + top)
            if below < most:
                spread = _spread(all_h - hessian, all_h - 2 * hessian + squared, label)
                _offer(found, all_g - gradient, spread, f, FALLING, first + foot, first + top)
