"""Feature values with their names and kinds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
from scipy import sparse

Kind = Literal["numeric", "nominal", "date", "text"]
EPOCH = datetime(1970, 1, 1)


class Feature(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One column. A nominal cell holds its position in `values`, a date its seconds since 1970."""

    name: str
    kind: Kind = "numeric"
    values: tuple[str, ...] = ()
    word: tuple[str, str] | None = None  # For a feature that tells whether a text column has a word: both.

    @property
    def column(self) -> str:
        """The column that a user's table must have for this feature."""
        return self.word[0] if self.word else self.name

    @property
    def counts_from_zero(self) -> bool:
        """Whether each nominal value, as in {0,1}, is its own position."""
        return all(value == str(position) for position, value in enumerate(self.values))

    def show(self, value: float) -> str:
        """A cell as a person writes it; numbers in the shortest form that reads back exactly."""
        if self.kind == "nominal":
            return self.values[int(value)]
        if self.kind == "date":
            return str(EPOCH + timedelta(seconds=value)).removesuffix(" 00:00:00")
        return repr(float(value) + 0.0).removesuffix(".0")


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
    def by_column(self) -> Any:
        return self.X.tocsc() if self.is_sparse else self.X

    def column(self, index: int) -> np.ndarray:
        if not self.is_sparse:
            return self.X[:, index]
        stored = slice(*self.by_column.indptr[index : index + 2])
        values = np.zeros(len(self))
        values[self.by_column.indices[stored]] = self.by_column.data[stored]
        return values

    def strings(self, index: int) -> np.ndarray:
        """A column as text, with "" for missing."""
        feature = self.features[index]
        if feature.kind == "text":
            return self.texts[feature.name]
        distinct, codes = np.unique(self.column(index), return_inverse=True)
        return np.array(["" if np.isnan(v) else feature.show(v) for v in distinct], dtype=object)[codes]

    def count_missing(self) -> np.ndarray:
        """The number of missing cells in each column."""
        if self.is_sparse:
            return np.bincount(self.X.indices[np.isnan(self.X.data)], minlength=len(self.features))
        return np.isnan(self.X).sum(axis=0)

    def take(self, rows: np.ndarray) -> "Table":
        return Table(self.X[rows], self.features, {name: cells[rows] for name, cells in self.texts.items()})

    def select(self, columns: Sequence[int]) -> "Table":
        features = tuple(self.features[index] for index in columns)
        texts = {f.name: self.texts[f.name] for f in features if f.kind == "text"}
        # A run of columns needs no copy.
        is_run = len(columns) > 0 and list(columns) == list(range(columns[0], columns[-1] + 1))
        X = self.X[:, slice(columns[0], columns[-1] + 1) if is_run else list(columns)]
        return Table(X if self.is_sparse or is_run else np.ascontiguousarray(X), features, texts)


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
    X = np.zeros((n_rows, len(columns)), order="F")
    texts = {}
    for index, (feature, cells) in enumerate(columns):
        if feature.kind == "text":
            texts[feature.name] = np.asarray(cells, dtype=object)
        else:
            X[:, index] = cells
    return Table(np.ascontiguousarray(X), tuple(feature for feature, _ in columns), texts)
