"""Features cut into bins of neighbouring values, with a bitset for each bin's upper edge.

Popcounts over these bitsets give exact counts at every edge. That is the whole search for a nominal
or binary feature; for a numeric one it tells which few bins are worth a look inside.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import FULL, ZERO, add
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel

_N_BINS = 16  # More cost more counting, fewer more scanning: 8 is a fifth slower on cal500.
EVERY_ROW = 0  # The column of `bits` that closes each feature without missing values.


class Bins(NamedTuple):
    """Feature f owns the bins first[f]:first[f + 1], in rising order; a constant feature owns none."""

    first: np.ndarray  # int64[features + 1]
    is_nominal: np.ndarray  # bool[features]; each observed value is then a bin
    column: np.ndarray  # uint32[bins]: the column of `bits` with the rows in this bin or a lower one
    value: np.ndarray  # float64[bins]: the bin's one value, or NaN if it has several
    entries: np.ndarray  # int64[bins, 2]: where `rows` and `values` list a bin with several values
    bits: np.ndarray  # uint64[words, columns]; words outermost, so that empty words can be skipped
    rows: np.ndarray  # int32[entries]; this and the next as in `Columns`
    values: np.ndarray  # float64[entries]


def make_bins(columns: Columns) -> tuple[Bins, np.ndarray]:
    """The bins, and each feature's number of distinct values."""
    first, value, entries, n_distinct = cut_into_bins(columns, max(columns.n_rows // _N_BINS, 4))
    has_bins = np.diff(first) > 0
    is_complete = columns.missing == columns.start[1:]
    last_bin = first[1:] - 1
    needs_column = np.ones(len(value), bool)
    needs_column[last_bin[has_bins & is_complete]] = False
    column = np.where(needs_column, np.cumsum(needs_column), EVERY_ROW).astype(np.uint32)
    n_words = (columns.n_rows + 63) // 64
    bits = np.zeros((n_words, np.count_nonzero(needs_column) + 1), np.uint64)
    bins = Bins(first, columns.n_values > 0, column, value, entries, bits, columns.rows, columns.values)
    _fill(bins, columns, np.empty((2, len(bits)), np.uint64))
    return bins, n_distinct


def with_labels(bins: Bins, n_labels: int) -> Bins:
    """The bins with the labels as further nominal features, all missing until `set_label` is called."""
    return bins._replace(
        first=np.append(bins.first, bins.first[-1] + 2 * np.arange(1, n_labels + 1)),
        is_nominal=np.append(bins.is_nominal, np.ones(n_labels, bool)),
        column=np.append(bins.column, bins.bits.shape[1] + np.arange(2 * n_labels)).astype(np.uint32),
        value=np.append(bins.value, np.tile([0.0, 1.0], n_labels)),
        entries=np.vstack([bins.entries, np.zeros((2 * n_labels, 2), np.int64)]),
        bits=np.hstack([bins.bits, np.zeros((len(bins.bits), 2 * n_labels), np.uint64)]),
    )


def set_label(bins: Bins, feature: int, absent: np.ndarray, known: np.ndarray) -> None:
    """Overwrite a label's bins with the rows (uint64[words]) where it is absent, and where it is known."""
    column = bins.column[bins.first[feature]]
    bins.bits[:, column] = absent
    bins.bits[:, column + 1] = known


@kernel()
def cut_into_bins(columns: Columns, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Cut each feature into bins of about `size` entries, never between equal values.

    Returns `first`, `value` and `entries` of `Bins`, and the numbers of distinct values (int64[features]).
    """
    values = columns.values
    n_features = len(columns.common)
    first = np.zeros(n_features + 1, np.int64)
    n_distinct = np.zeros(n_features, np.int64)
    value = np.empty(len(values) + n_features)
    entries = np.empty((len(value), 2), np.int64)
    n_bins = 0
    for f in range(n_features):
        start, above, missing, stop = columns.start[f], columns.above[f], columns.missing[f], columns.start[f + 1]
        step = 1 if columns.n_values[f] else size
        for e in range(start, missing):
            # Branch-free on purpose: repeated values come at random.
            n_distinct[f] += e == start or values[e] != values[e - 1]
        n_bins = _append_bins(values, start, above, step, value, entries, n_bins)
        if stop - start < columns.n_rows:  # The rows that are not listed form a bin.
            value[n_bins] = columns.common[f]
            entries[n_bins, 0] = entries[n_bins, 1] = above
            n_distinct[f] += 1
            n_bins += 1
        n_bins = _append_bins(values, above, missing, step, value, entries, n_bins)
        if n_distinct[f] == 1 and missing == stop:  # A constant feature gives its bin back.
            n_bins = first[f]
        first[f + 1] = n_bins
    return first, value[:n_bins].copy(), entries[:n_bins].copy(), n_distinct


@kernel(inner=True, allocates=False)
def _append_bins(
    values: np.ndarray, low: int, stop: int, step: int, value: np.ndarray, entries: np.ndarray, n_bins: int
) -> int:
    """Write the bins of values[low:stop] to `value` and `entries` after the first `n_bins`. Returns the new total."""
    while low < stop:
        high = min(low + step, stop)
        while high < stop and values[high] == values[high - 1]:
            high += 1
        value[n_bins] = values[low] if values[low] == values[high - 1] else np.nan
        entries[n_bins, 0], entries[n_bins, 1] = low, high
        n_bins += 1
        low = high
    return n_bins


@kernel(allocates=False)
def _fill(bins: Bins, columns: Columns, scratch: np.ndarray) -> None:
    """Overwrite `bins.bits`, and `scratch` (uint64[2, words])."""
    so_far, listed = scratch[0], scratch[1]
    for w in range(len(so_far)):
        bins.bits[w, EVERY_ROW] = FULL
    for f in range(len(columns.common)):
        for w in range(len(so_far)):
            so_far[w] = listed[w] = ZERO
        for e in range(columns.start[f], columns.start[f + 1]):
            add(listed, bins.rows[e])
        for b in range(bins.first[f], bins.first[f + 1]):
            for e in range(bins.entries[b, 0], bins.entries[b, 1]):
                add(so_far, bins.rows[e])
            if bins.value[b] == columns.common[f]:
                for w in range(len(so_far)):
                    so_far[w] |= ~listed[w]
            if bins.column[b] != EVERY_ROW:
                for w in range(len(so_far)):
                    bins.bits[w, bins.column[b]] = so_far[w]
