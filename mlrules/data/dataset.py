"""A multi-label data set in memory."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.data.schema import Schema
from mlrules.data.table import Table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels of the same rows, as `mlrules.load` returns them.

    Public are `name`, `label_names`, `feature_names`, `X`, `Y`, `notices` and `to_frames()`.
    """

    name: str
    table: Table = field(repr=False)
    Y: np.ndarray = field(repr=False)  # uint8, rows × labels
    label_names: tuple[str, ...]
    parents: Mapping[str, str] = field(default_factory=dict)  # The file's label hierarchy, if it has one.
    schema: Schema = field(default_factory=Schema, repr=False)  # By default, the table's own kinds.
    notices: tuple[str, ...] = ()
    n_train: int | None = None  # With a given split, the first `n_train` rows are its training part.
    groups: np.ndarray | None = field(default=None, repr=False)  # int64: rows with the same number stay in one fold.
    n_blank: Mapping[str, int] = field(default_factory=dict, repr=False)  # In each column that was left out.
    aside: Table | None = field(default=None, repr=False)  # Identifiers and dates, to make and check folds by.

    def __post_init__(self) -> None:
        if not self.schema.columns:
            schema = msgspec.structs.replace(self.schema, columns=Schema.of(self.table.features).columns)
            object.__setattr__(self, "schema", schema)

    def __len__(self) -> int:
        return len(self.Y)

    @property
    def X(self) -> np.ndarray:
        """The features as numbers: a NumPy array, or a SciPy CSR matrix if the file was sparse."""
        return self.table.X

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.table.features)

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each column that is no feature."""
        of_layout = self.schema.labels.get("example_column")  # It ties the rows of an example together.
        columns = (column for column in self.schema.columns if column.name != of_layout)
        return {column.name: column.reason for column in columns if column.role != "feature"}

    def take(self, rows: np.ndarray) -> "Dataset":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, table=self.table.take(rows), Y=self.Y[rows], n_train=None, groups=groups, aside=None)

    def with_schema(self, schema: Schema) -> "Dataset":
        return replace(self, schema=schema)

    def to_frames(self) -> "tuple[pd.DataFrame, pd.DataFrame]":
        """Features and labels as pandas frames: categories for nominal features, 0/1 for labels."""
        import pandas as pd

        from mlrules.data.frames import to_frame

        return to_frame(self.table), pd.DataFrame(self.Y.astype(int), columns=list(self.label_names))

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything that a learner can see does."""
        X = self.table.X
        texts = {name: cells.tolist() for name, cells in self.table.texts.items()}
        digest = hashlib.sha256(
            msgspec.json.encode([self.table.features, self.label_names, self.parents, texts, X.shape])
        )
        if self.table.texts:
            digest.update(msgspec.json.encode(self.schema.tokenisers))
        arrays = [X]
        if self.table.is_sparse:
            arrays = [X.data, X.indices.astype(np.int64), X.indptr.astype(np.int64)]
        if self.groups is not None:
            arrays.append(self.groups)
        for array in [*arrays, self.Y]:
            digest.update(np.ascontiguousarray(array).ravel().data)
        return digest.hexdigest()

    def require_features(self) -> None:
        if not self.table.features:
            left_out = f" (left out: {listing(self.left_out)})" if self.left_out else ""
            raise InputError(f"{self.name or 'X'} has no features to learn from{left_out}; add a feature column")
