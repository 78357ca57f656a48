"""Feature values with their names and kinds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
from scipy import sparse

Kind = Literal["numeric", "nominal", "date", "text"]
Place = Literal["", "start", "twice"]  # Where in a text a word counts: anywhere, among the first, or if it recurs.
EPOCH = datetime(1970, 1, 1)


class Feature(msgspec.Struct, frozen=True, gc=False, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column. A nominal cell holds its position in `values`, a date its seconds since 1970."""

    name: str
    kind: Kind = "numeric"
    values: tuple[str, ...] = ()
    # The text column and the word, if it tells whether a cell has that. It may be a phrase, and * ends a prefix.
    word: tuple[str, str] | None = None
    is_item: bool = False  # Whether that column is a list, and the word one of its items.
    has_others: bool = False  # Whether any category but the `values` counts as one more, and not as missing.
    place: Place = ""

    @property
    def column(self) -> str:
        """The column that a user's table must have for this feature."""
        if not self.word:
            return self.name
        text_column, _ = self.word
        return text_column

    @property
    def counts_from_zero(self) -> bool:
        """Whether each nominal value, as in {0,1}, is its own position."""
        return not self.has_others and all(value == str(position) for position, value in enumerate(self.values))

    def show(self, value: float) -> str:
        """A cell as a person writes it."""
        if self.kind == "nominal":
            return self.values[int(value)] if value < len(self.values) else "another value"
        if self.kind == "date":
            return str(EPOCH + timedelta(seconds=value)).removesuffix(" 00:00:00")
        return show_number(value)


def show_number(value: float) -> str:
    """In the shortest form that reads back exactly."""
    return repr(float(value) + 0.0).removesuffix(".0")  # Adding zero turns -0.0 into 0.0.


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of features.

    `X` is a float64 array or CSR matrix, with NaN for missing. A text feature's column in `X` is
    zero and its cells are in `texts`.
    """

    X: Any
    features: tuple[Feature, ...]
    texts: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.X.shape[0]

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.X)

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def by_column(self) -> Any:
        """`X` in a form from which columns are quick to take."""
        return self.X.tocsc() if self.is_sparse else self.X

    def column(self, index: int) -> np.ndarray:
        if not self.is_sparse:
            return self.X[:, index]
        starts = self.by_column.indptr
        stored = slice(starts[index], starts[index + 1])
        values = np.zeros(len(self))
        values[self.by_column.indices[stored]] = self.by_column.data[stored]
        return values

    def has_any(self, indices: Sequence[int]) -> np.ndarray:
        """For each row, whether one of these 0/1 features is 1."""
        if not self.is_sparse:
            return (self.X[:, list(indices)] == 1).any(axis=1)
        matrix, found = self.by_column, np.zeros(len(self), bool)
        for index in indices:
            stored = slice(matrix.indptr[index], matrix.indptr[index + 1])
            found[matrix.indices[stored][matrix.data[stored] == 1]] = True
        return found

    def ones(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and the feature of each cell that is 1."""
        if not self.is_sparse:
            rows, features = np.nonzero(self.X == 1)
            return rows, features
        is_one = self.X.data == 1
        return np.arange(len(self)).repeat(np.diff(self.X.indptr))[is_one], self.X.indices[is_one]

    def strings(self, index: int) -> np.ndarray:
        """A column as text, with "" for missing."""
        feature = self.features[index]
        if feature.kind == "text":
            return self.texts[feature.name]
        cells, codes = self.distinct(index)
        return np.array(cells, dtype=object)[codes]

    def distinct(self, index: int) -> tuple[list[str], np.ndarray]:
        """A column's distinct cells as text, and each row's position among them."""
        feature = self.features[index]
        if feature.kind == "text":
            return factorize(self.texts[feature.name])
        values, codes = np.unique(self.column(index), return_inverse=True)
        return ["" if np.isnan(value) else feature.show(value) for value in values], codes

    def codes(self, index: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each of the `rows`, a number from 0 that equal cells share. Unlike `distinct`, it makes no text."""
        if self.features[index].kind == "text":
            _, codes = factorize(self.strings(index)[rows])
        else:
            _, codes = np.unique(self.column(index)[rows], return_inverse=True)
        return codes

    def count_missing(self) -> np.ndarray:
        """The number of missing cells in each column."""
        if self.is_sparse:
            return np.bincount(self.X.indices[np.isnan(self.X.data)], minlength=len(self.features))
        is_missing = np.isnan(self.X)
        return is_missing.sum(axis=0) if is_missing.any() else np.zeros(len(self.features), int)

    def take(self, rows: np.ndarray) -> "Table":
        """The table of these rows."""
        texts = {name: cells[rows] for name, cells in self.texts.items()}
        return Table(self.X[rows], self.features, texts)

    def select(self, columns: Sequence[int]) -> "Table":
        """The table of these columns, in this order."""
        columns = list(columns)
        if columns == list(range(len(self.features))):
            return self
        features = tuple(self.features[index] for index in columns)
        texts = {feature.name: self.texts[feature.name] for feature in features if feature.kind == "text"}
        if columns and columns == list(range(columns[0], columns[-1] + 1)):  # A run of columns needs no copy.
            return Table(self.X[:, columns[0] : columns[-1] + 1], features, texts)
        X = self.X[:, columns]
        if self.is_sparse:
            X.sort_indices()
        else:
            X = np.ascontiguousarray(X)
        return Table(X, features, texts)


def factorize(cells: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct cells in order of appearance, and each cell's position among them."""
    positions: dict[str, int] = {}
    codes = [positions.setdefault(cell, len(positions)) for cell in cells]
    return list(positions), np.array(codes, dtype=np.intp)


def distinct_of_sorted(rising: np.ndarray) -> np.ndarray:
    return rising if len(rising) < 2 else rising[np.concatenate([[True], rising[1:] != rising[:-1]])]


def runs(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """From each start, so many numbers on.

    >>> runs(np.array([7, 0, 3]), np.array([2, 0, 3])).tolist()
    [7, 8, 3, 4, 5]
    """
    shifts = (starts + sizes - sizes.cumsum(dtype=sizes.dtype)).repeat(sizes)
    return np.arange(len(shifts), dtype=shifts.dtype) + shifts


def side_by_side(left: Table, right: Table) -> Table:
    """One table from two with the same rows."""
    if left.is_sparse or right.is_sparse:
        X = sparse.hstack([sparse.csr_array(left.X), sparse.csr_array(right.X)], format="csr")
    else:
        X = np.hstack([left.X, right.X])
    return Table(X, left.features + right.features, {**left.texts, **right.texts})


def stack_rows(first: Table, second: Table) -> Table:
    """One table from two with the same features."""
    if first.is_sparse or second.is_sparse:
        X = sparse.vstack([sparse.csr_array(first.X), sparse.csr_array(second.X)], format="csr")
    else:
        X = np.vstack([first.X, second.X])
    texts = {name: np.concatenate([cells, second.texts[name]]) for name, cells in first.texts.items()}
    return Table(X, first.features, texts)


def from_columns(columns: Sequence[tuple[Feature, np.ndarray]], n_rows: int) -> Table:
    """A dense table from each feature's cells: strings for text, else numbers."""
    features = [feature for feature, _ in columns]
    return dense_table(features, enumerate(cells for _, cells in columns), n_rows)


def dense_table(features: Sequence[Feature], columns: Iterable[tuple[int, np.ndarray]], n_rows: int) -> Table:
    """`columns` gives features' positions with their cells. A feature that it omits is zero."""
    X = np.zeros((n_rows, len(features)))
    texts = {}
    for position, cells in columns:
        if features[position].kind == "text":
            texts[features[position].name] = np.asarray(cells, dtype=object)
        else:
            X[:, position] = cells
    return Table(X, tuple(features), texts)


def sparse_table(features: Sequence[Feature], columns: Iterable[tuple[int, np.ndarray]], n_rows: int) -> Table:
    """As `dense_table`, with the positions rising. For a word, `columns` gives the rows that have it."""
    rows, values = [np.zeros(0, np.int32)], [np.zeros(0)]
    sizes = np.zeros(len(features) + 1, np.int32)
    texts = {}
    for position, cells in columns:
        if features[position].kind == "text":
            texts[features[position].name] = cells
            continue
        filled = cells if features[position].word else np.flatnonzero(cells).astype(np.int32)
        rows.append(filled)
        values.append(np.ones(len(filled)) if features[position].word else cells[filled])
        sizes[position + 1] = len(filled)
    starts = np.cumsum(sizes, dtype=np.int32)
    X = sparse.csc_array((np.concatenate(values), np.concatenate(rows), starts), shape=(n_rows, len(features)))
    return Table(X.tocsr(), tuple(features), texts)
