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
    rows: np.ndarray
    values: np.ndarray


def make_bins(columns: Columns) -> tuple[Bins, np.ndarray]:
    """The bins, and each feature's number of distinct values."""
    first, value, entries, n_distinct = cut_into_bins(columns, max(columns.n_rows // _N_BINS, 4))
    has_bins = np.diff(first) > 0
    needs_column = np.ones(len(value), bool)
    needs_column[first[1:][has_bins & (columns.missing == columns.start[1:])] - 1] = False
    column = (np.cumsum(needs_column) * needs_column).astype(np.uint32)
    bits = np.zeros(((columns.n_rows + 63) // 64, needs_column.sum() + 1), np.uint64)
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
    column = bins.column[bins.first[feature]]
    bins.bits[:, column], bins.bits[:, column + 1] = absent, known


@kernel()
def cut_into_bins(columns: Columns, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Cut each feature into bins of about `size` entries, never between equal values."""
    values, n_features = columns.values, len(columns.common)
    first, n_distinct = np.zeros(n_features + 1, np.int64), np.zeros(n_features, np.int64)
    value = np.empty(len(values) + n_features)
    entries = np.empty((len(value), 2), np.int64)
    b = 0
    for f in range(n_features):
        start, above, missing = columns.start[f], columns.above[f], columns.missing[f]
        step = 1 if columns.n_values[f] else size
        for e in range(start, missing):
            n_distinct[f] += e == start or values[e] != values[e - 1]
        for side in range(2):
            low, stop = (above, missing) if side else (start, above)
            if side and columns.start[f + 1] - start < columns.n_rows:
                value[b], entries[b, 0], entries[b, 1] = columns.common[f], above, above
                n_distinct[f] += 1
                b += 1
            while low < stop:
                high = min(low + step, stop)
                while high < stop and values[high] == values[high - 1]:
                    high += 1
                value[b] = values[low] if values[low] == values[high - 1] else np.nan
                entries[b, 0], entries[b, 1] = low, high
                b, low = b + 1, high
        if n_distinct[f] == 1 and missing == columns.start[f + 1]:
            b = first[f]
        first[f + 1] = b
    return first, value[:b].copy(), entries[:b].copy(), n_distinct


@kernel(allocates=False)
def _fill(bins: Bins, columns: Columns, scratch: np.ndarray) -> None:
    """Write `bins.bits`."""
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
