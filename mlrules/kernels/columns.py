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
        first, varies = self.start[:-1], self.missing > self.start[:-1]
        has_common = (np.diff(self.start) < self.n_rows)[varies]
        varies[varies] = has_common | (self.values[first[varies]] != self.values[self.missing[varies] - 1])
        return varies


def sort_columns(table: Table) -> Columns:
    start, rows, values, common = _sparse_entries(table) if table.is_sparse else _dense_entries(table.X)
    above, missing, is_unsorted = _survey(start, values, common)
    for feature in np.flatnonzero(is_unsorted).tolist():
        own = slice(start[feature], start[feature + 1])
        order = values[own].argsort()
        rows[own], values[own] = rows[own].take(order), values[own].take(order)
    n_values = np.array([len(feature.values) for feature in table.features], np.int64)
    return Columns(start, above, missing, rows, values, common, n_values, len(table))


@kernel()
def _survey(start: np.ndarray, values: np.ndarray, common: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's `above` and `missing` once it is sorted, and whether it needs sorting."""
    above, missing, is_unsorted = start[:-1].copy(), start[1:].copy(), np.zeros(len(common), np.bool_)
    for f in range(len(common)):
        n_below, n_missing, n_falls, previous = 0, 0, 0, -np.inf
        for value in values[start[f] : start[f + 1]]:
            n_below += value < common[f]
            n_missing += np.isnan(value)
            n_falls += not value >= previous
            previous = value
        above[f], missing[f], is_unsorted[f] = start[f] + n_below, start[f + 1] - n_missing, n_falls > 0
    return above, missing, is_unsorted


def _sparse_entries(table: Table) -> tuple[np.ndarray, ...]:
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
    # Any value would do as the common one. A sample's median finds a dominant one; failing that, every row is listed.
    sample = np.sort(X[:: len(X) // 15 + 1], axis=0).astype(np.float64)
    median = sample[len(sample) // 2]
    common = np.where(2 * (sample == median).sum(axis=0) >= len(sample), median, -np.inf)
    start = np.append(0, np.count_nonzero(common != X, axis=0).cumsum())
    rows, values = np.empty(start[-1], np.int32), np.empty(start[-1])
    _list_entries(np.require(X, np.float64, ["C", "W"]), common, start[:-1].copy(), rows, values)
    return start, rows, values, common


@kernel(allocates=False)
def _list_entries(X: np.ndarray, common: np.ndarray, ends: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    """Append each cell that is not its feature's common value at that feature's end."""
    for row in range(len(X)):
        for f in range(len(common)):
            if X[row, f] != common[f]:
                rows[ends[f]], values[ends[f]] = row, X[row, f]
                ends[f] += 1
