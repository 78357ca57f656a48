"""The sorted form of a table, from which every learner's search starts."""

from typing import NamedTuple

import numpy as np

from mlrules.data.table import Table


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
    feature_of = np.repeat(np.arange(len(common), dtype=np.int32), np.diff(start))
    is_unsorted = np.zeros(len(common), bool)
    is_unsorted[feature_of[1:][~(values[1:] >= values[:-1]) & (feature_of[1:] == feature_of[:-1])]] = True
    for feature in np.flatnonzero(is_unsorted).tolist():
        own = slice(start[feature], start[feature + 1])
        order = values[own].argsort()
        rows[own], values[own] = rows[own][order], values[own][order]
    above = start[:-1] + np.bincount(feature_of[values < common[feature_of]], minlength=len(common))
    missing = start[1:] - np.bincount(feature_of[np.isnan(values)], minlength=len(common))
    n_values = np.array([len(feature.values) for feature in table.features], np.int64)
    return Columns(start, above, missing, rows, values, common, n_values, len(table))


def _sparse_entries(table: Table) -> tuple[np.ndarray, ...]:
    X = table.X.tocsc(copy=True)
    X.sum_duplicates()
    X.eliminate_zeros()
    return X.indptr.astype(np.int64), X.indices.astype(np.int32), X.data, np.zeros(X.shape[1])


def _dense_entries(X: np.ndarray) -> tuple[np.ndarray, ...]:
    # Any value would do as the common one. A sample's median finds a dominant one; failing that, every row is listed.
    sample = np.sort(X[:: len(X) // 15 + 1], axis=0).astype(np.float64)
    median = sample[len(sample) // 2]
    common = np.where(2 * (sample == median).sum(axis=0) >= len(sample), median, -np.inf)
    listed = np.ascontiguousarray((common != X).T)
    cells = np.flatnonzero(listed)
    start = np.searchsorted(cells, np.arange(X.shape[1] + 1) * len(X)).astype(np.int64)
    features = np.repeat(np.arange(X.shape[1]), np.diff(start))
    rows = cells - features * len(X)
    return start, rows.astype(np.int32), X[rows, features].astype(np.float64, copy=False), common
