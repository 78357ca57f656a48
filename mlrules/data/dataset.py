"""A multi-label data set in memory."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice
from mlrules.base.remedies import how_to, option
from mlrules.data.names import fold
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature, Table, side_by_side
from mlrules.data.words import is_forbidden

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
    noticed: tuple[Notice, ...] = field(default=(), repr=False)
    n_train: int | None = None  # With a given split, the first `n_train` rows are its training part.
    groups: np.ndarray | None = field(default=None, repr=False)  # int64: rows with the same number stay on one side.
    tangled: tuple[str, ...] = field(default=(), repr=False)  # Identifiers that tie too many rows together for that.
    aside: Table | None = field(default=None, repr=False)  # The columns that are no features.
    forbidden: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)  # Columns, with words or whole.
    other_parents: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)  # Where a label has several.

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

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(map(str, self.noticed))

    def take(self, rows: np.ndarray) -> "Dataset":
        groups = None if self.groups is None else self.groups[rows]
        aside = None if self.aside is None else self.aside.take(rows)
        return replace(self, table=self.table.take(rows), Y=self.Y[rows], n_train=None, groups=groups, aside=aside)

    def column(self, name: str) -> Table:
        """The table of one column, whatever its role."""
        table = self.table if self.aside is None or name in self.table.names else self.aside
        return table.select([table.names.index(name)])

    def with_roles(self, columns: Iterable[Column]) -> "Dataset":
        """These features take their new roles. The schema then keeps nothing of their cells."""
        moved = {c.name: Column(c.name, "text", c.role, c.reason, title=c.title) for c in columns}
        if not moved:
            return self
        table = self.table.select([index for index, name in enumerate(self.table.names) if name not in moved])
        aside = self.table.select([index for index, name in enumerate(self.table.names) if name in moved])
        if self.aside is not None:
            aside = side_by_side(self.aside, aside)
        all_columns = tuple(moved.get(column.name, column) for column in self.schema.columns)
        return replace(self, table=table, aside=aside, schema=msgspec.structs.replace(self.schema, columns=all_columns))

    def forbids(self, feature: Feature) -> bool:
        """Whether this is the feature of a forbidden word or item."""
        if not feature.word or not (forbidden := self.forbidden.get(feature.column)):
            return False
        _, word = feature.word
        return fold(word) in forbidden if feature.is_item else is_forbidden(word, forbidden)

    @property
    def all_parents(self) -> dict[str, list[str]]:
        return {child: [parent, *self.other_parents.get(child, ())] for child, parent in self.parents.items()}

    def with_hierarchy(self, parents: Mapping[str, Sequence[str]]) -> "Dataset":
        """Each label's first parent makes the tree that learners follow."""
        firsts = {child: above[0] for child, above in parents.items() if above}
        others = {child: above[1:] for child, above in parents.items() if len(above) > 1}
        return replace(self, parents=firsts, other_parents=others)

    def with_absent_labels(self, names: Sequence[str]) -> "Dataset":
        """With further labels, which no row has."""
        Y = np.hstack([self.Y, np.zeros((len(self), len(names)), self.Y.dtype)])
        return replace(self, Y=Y, label_names=(*self.label_names, *names))

    def with_schema(self, schema: Schema) -> "Dataset":
        return replace(self, schema=schema)

    def to_frames(self) -> "tuple[pd.DataFrame, pd.DataFrame]":
        """Features and labels as pandas frames: categories for nominal features, 0/1 for labels."""
        import pandas as pd

        from mlrules.data.frames import to_frame

        return to_frame(self.table, self.schema.units), pd.DataFrame(self.Y.astype(int), columns=list(self.label_names))

    @cached_property
    def digest(self) -> str:
        """Of the features, labels and groups."""
        X = self.table.X
        texts = {name: cells.tolist() for name, cells in self.table.texts.items()}
        digest = hashlib.sha256(
            msgspec.json.encode([self.table.features, self.label_names, self.parents, texts, X.shape])
        )
        if self.other_parents:
            digest.update(msgspec.json.encode(self.other_parents))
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

    def require_features(self, with_dates: bool = False) -> None:
        unused = self.left_out | dict.fromkeys([] if with_dates else self.schema.unasked_dates, "a date")
        if set(self.table.names) <= unused.keys():
            reasons = listing(f"{name} is {reason}" for name, reason in unused.items())
            remedy = f" ({reasons}); name the kind of one with {option('columns')}, or" if unused else ";"
            raise InputError(f"{self.name or 'X'} has no features to learn from{remedy} add a feature column")

    def require_groups(self) -> None:
        """Refuse to split rows where it is in doubt which belong together."""
        if self.tangled:
            raise InputError(
                f"the identifiers {listing(map(repr, self.tangled))} all repeat, and between them tie most rows "
                "together, so that none can be held out; name the one whose values will be new: "
                f"{how_to('groups', self.tangled[0])}"
            )
