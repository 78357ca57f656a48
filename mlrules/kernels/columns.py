"""The sorted form of a table, from which every learner's search starts."""

from typing import NamedTuple

import numpy as np

from mlrules.data.table import Table
from mlrules.kernels.compiler import kernel


class Columns(NamedTuple):
    """Each feature's entries, sorted by value with missing ones last.

    Rows that have the feature's `common` value are not listed, so sparse data stays sparse.
    Feature f owns the entries start[f]:start[f + 1]. Those before above[f] are below the common
    value, and those from missing[f] on are NaN.
    """

    start: np.ndarray  # int64[features + 1]
    above: np.ndarray  # int64[features]
    missing: np.ndarray  # int64[features]
    rows: np.ndarray  # int32[entries]
    values: np.ndarray  # float64[entries]
    common: np.ndarray  # float64[features]; -inf if every row is listed
    n_values: np.ndarray  # int64[features]: the declared values of a nominal feature, else 0
    n_rows: int

    def varies(self) -> np.ndarray:
        """For each feature, whether it has two different known values."""
        lists_a_value = self.missing > self.start[:-1]
        lowest = self.values[self.start[:-1][lists_a_value]]
        highest = self.values[self.missing[lists_a_value] - 1]
        has_common = np.diff(self.start) < self.n_rows
        varies = np.zeros(len(self.common), bool)
        varies[lists_a_value] = has_common[lists_a_value] | (lowest != highest)
        return varies


def sort_columns(table: Table) -> Columns:
    start, rows, values, common = _sparse_entries(table) if table.is_sparse else _dense_entries(table.X)
    above, missing, is_unsorted = _survey(start, values, common)
    for feature in np.flatnonzero(is_unsorted).tolist():
        entries = slice(start[feature], start[feature + 1])
        order = values[entries].argsort()
        rows[entries] = rows[entries].take(order)
        values[entries] = values[entries].take(order)
    n_values = np.array([len(feature.values) for feature in table.features], np.int64)
    return Columns(start, above, missing, rows, values, common, n_values, len(table))


@kernel()
def _survey(start: np.ndarray, values: np.ndarray, common: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's `above` and `missing` once it is sorted, and whether it needs sorting."""
    above = start[:-1].copy()
    missing = start[1:].copy()
    is_unsorted = np.zeros(len(common), np.bool_)
    for f in range(len(common)):
        n_below, n_missing, n_falls = 0, 0, 0
        previous = -np.inf
        for value in values[start[f] : start[f + 1]]:
            # Branch-free on purpose: the values are not sorted yet, so no branch could be predicted.
            n_below += value < common[f]
            n_missing += np.isnan(value)
            n_falls += not value >= previous  # NaN counts as a fall.
            previous = value
        above[f] += n_below
        missing[f] -= n_missing
        is_unsorted[f] = n_falls > 0
    return above, missing, is_unsorted


def _sparse_entries(table: Table) -> tuple[np.ndarray, ...]:
    """`start`, `rows`, `values` and `common` of `Columns`, not yet sorted."""
    X = table.X.tocsc(copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return (
        X.indptr.astype(np.int64),
        X.indices.astype(np.int32),
        X.data.astype(np.float64, copy=False),
        np.zeros(X.shape[1]),
    )


def _dense_entries(X: np.ndarray) -> tuple[np.ndarray, ...]:
    """`start`, `rows`, `values` and `common` of `Columns`, not yet sorted."""
    # Any value would do as the common one. A sample's median finds a dominant one; failing that, every row is listed.
    sample = np.sort(X[:: len(X) // 15 + 1], axis=0).astype(np.float64)
    median = sample[len(sample) // 2]
    is_dominant = 2 * np.count_nonzero(sample == median, axis=0) >= len(sample)
    common = np.where(is_dominant, median, -np.inf)
    start = np.append(0, np.count_nonzero(common != X, axis=0).cumsum())
    rows, values = np.empty(start[-1], np.int32), np.empty(start[-1])
    _list_entries(np.require(X, np.float64, ["C", "W"]), common, start[:-1].copy(), rows, values)
    return start, rows, values, common


@kernel(allocates=False)
def _list_entries(X: np.ndarray, common: np.ndarray, ends: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """Append each cell that is not its feature's common value to `rows` and `values`.

    `X` is float64[rows, features]. `ends` (int64[features]) says where each feature's next entry goes, and moves on.
    """
    for row in range(len(X)):
        for f in range(len(common)):
            if X[row, f] != common[f]:
                rows[ends[f]], values[ends[f]] = row, X[row, f]
                ends[f] += 1
