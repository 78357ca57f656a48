"""From a table to the matrix that a classifier learns from. Every figure used comes from the training rows."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.sparsefuncs import mean_variance_axis

from mlrules.data.table import Table
from mlrules.learners.foreign.classifiers import complete_features, to_matrix

# Stands for what the scaled encodings need: it takes sparse rows, but no missing values.
_TAKES_SPARSE = LogisticRegression()
# With a smaller share of non-zero cells, products are quicker on a sparse matrix.
_SPARSE_BELOW = 0.2


class Scaling(NamedTuple):
    """Each column becomes (value - offset) × factor."""

    offsets: np.ndarray
    factors: np.ndarray
    is_sparse: bool  # Of the result. The values decide, so sparse and dense input give the same model.

    def apply(self, X: Any) -> Any:
        if not self.is_sparse:
            dense = X.toarray() if sparse.issparse(X) else X
            return np.ascontiguousarray((dense - self.offsets) * self.factors)
        every_row = sparse.csr_array(np.ones((X.shape[0], 1)))
        shifted = sparse.csr_array(X) - every_row @ sparse.csr_array(self.offsets[None, :])
        shifted.data *= self.factors[shifted.indices]
        return shifted


class Encoding(NamedTuple):
    """How rows become numbers: a column for each category, then no missing values, then a common scale."""

    reader: Any  # The estimator whose needs decide between a sparse and a dense matrix.
    complete: tuple[int, ...]  # See `to_matrix`.
    means: np.ndarray | None = None  # Stand in for missing values.
    scaling: Scaling | None = None

    def apply(self, table: Table) -> Any:
        X = to_matrix(table, self.reader, self.complete)
        if self.means is not None:
            X = _filled(X, self.means)
        if self.scaling is not None:
            X = self.scaling.apply(X)
        return X


def plain_encoding(estimator: Any, table: Table) -> Encoding:
    """The values as they are."""
    return Encoding(estimator, complete_features(table))


def encoding_for(classifier: Any, table: Table) -> Encoding:
    """For a user's classifier: the values as they are, with missing ones filled in only if it needs that."""
    encoding = plain_encoding(classifier, table)
    if _takes_missing(classifier):
        return encoding
    return encoding._replace(means=_means(encoding.apply(table)))


def standard_encoding(table: Table) -> Encoding:
    """For logistic regression: standardised, but for 0/1 and mostly zero columns, which get a range of 1.

    Standardising those would give a rare word a huge value, and so free it from the penalty.
    """
    encoding = encoding_for(_TAKES_SPARSE, table)
    columns = _Statistics.of(encoding.apply(table))
    is_measurement = columns.is_filled & ~columns.is_binary
    spreads = np.where(is_measurement, columns.deviations, columns.ranges)
    return encoding._replace(scaling=columns.scaling(spreads))


def range_encoding(table: Table) -> Encoding:
    """For distances: every feature has a range of 1, and any two categories are 1 apart."""
    encoding = encoding_for(_TAKES_SPARSE, table)
    columns = _Statistics.of(encoding.apply(table))
    spreads = columns.ranges.copy()
    # The columns of categories come last. Two rows that differ in a category differ in two of them.
    n_plain = sum(len(feature.values) <= 2 for feature in table.features)
    spreads[n_plain:] = np.sqrt(2)
    return encoding._replace(scaling=columns.scaling(spreads))


class _Statistics(NamedTuple):
    """What each column of a matrix is like."""

    means: np.ndarray
    deviations: np.ndarray
    ranges: np.ndarray
    shares: np.ndarray  # Of the cells that are not zero.
    is_binary: np.ndarray

    @classmethod
    def of(cls, matrix: Any) -> "_Statistics":
        X = sparse.csc_array(matrix)
        X.eliminate_zeros()
        means, variances = mean_variance_axis(X, axis=0)
        ranges = (X.max(axis=0) - X.min(axis=0)).toarray().ravel()
        n_stored = np.diff(X.indptr)
        is_binary = (X == 1).sum(axis=0) == n_stored
        return cls(means, np.sqrt(variances), ranges, n_stored / X.shape[0], is_binary)

    @property
    def is_filled(self) -> np.ndarray:
        return self.shares > 0.5

    def scaling(self, spreads: np.ndarray) -> Scaling:
        """Divides by `spreads`, and drops constant columns. It shifts no mostly zero column, which would fill it."""
        centres = np.where(self.is_binary, 1.0, self.means)
        offsets = np.where(self.is_filled, centres, 0.0)
        varies = (self.ranges > 0) & (spreads > 0)
        factors = np.divide(1.0, spreads, out=np.zeros(len(spreads)), where=varies)
        shares = np.where(self.is_filled & self.is_binary, 1 - self.shares, self.shares)
        return Scaling(offsets, factors, bool(shares.mean() < _SPARSE_BELOW))


def _takes_missing(classifier: Any) -> bool:
    if isinstance(classifier, Pipeline):  # Its tags do not tell.
        imputes = any(type(step).__module__.startswith("sklearn.impute") for _, step in classifier.steps)
        return imputes or _takes_missing(classifier[-1])
    return isinstance(classifier, BaseEstimator) and get_tags(classifier).input_tags.allow_nan


def _means(X: Any) -> np.ndarray:
    """Of each column's known values; 0 if it has none. `to_matrix` gives no sparse matrix with missing values."""
    if sparse.issparse(X):
        return np.asarray(X.mean(axis=0)).ravel()
    n_known = np.count_nonzero(~np.isnan(X), axis=0)
    return np.nansum(X, axis=0) / np.maximum(n_known, 1)


def _filled(X: Any, means: np.ndarray) -> Any:
    if sparse.issparse(X):
        return X
    return np.where(np.isnan(X), means, X)
