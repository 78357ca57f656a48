"""One training set, and whatever the learners that are fitted on it have in common."""

from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mlrules.data.categories import narrowed_features
from mlrules.data.dataset import Dataset
from mlrules.data.matching import conform
from mlrules.data.table import Table
from mlrules.data.words import with_word_features
from mlrules.kernels.columns import Columns, sort_columns
from mlrules.kernels.trees.nodes import Places, make_places

T = TypeVar("T")


class _Part(NamedTuple):
    value: Any
    seconds: float  # Without the time of the parts it uses.
    uses: set[Hashable]  # Itself included.


class Training:
    """The rows to learn from, with the categories and words that these rows alone give."""

    def __init__(self, data: Dataset, with_dates: bool = False) -> None:
        """New rows lie beyond the dates of training, so only those that the user has asked for become features."""
        self.data = data  # The same rows as they were read, for a learner that splits them again.
        self.Y = np.ascontiguousarray(data.Y, dtype=np.uint8)
        self.labels = data.label_names
        self.parents = data.parents  # The data file's own label hierarchy.
        self.groups = data.groups
        table, schema = data.table, data.schema
        if not with_dates and (dates := schema.unasked_dates):
            table = table.select([index for index, name in enumerate(table.names) if name not in dates])
        if narrowed := narrowed_features(table, slice(None), schema.inferred):
            table = conform(table, [narrowed.get(index, feature) for index, feature in enumerate(table.features)])
            schema = schema.with_categories(narrowed.values())
        if table.texts:
            features = [
                feature for feature in with_word_features(table, schema.tokenisers) if not data.forbids(feature)
            ]
            table = schema.encode(table, features)
        self.table, self.schema = table, schema
        self._parts: dict[Hashable, _Part] = {}
        self._used: set[Hashable] = set()
        self._seconds = 0.0

    @classmethod
    def of(cls, table: Table, Y: np.ndarray, labels: tuple[str, ...]) -> "Training":
        """For a table that is taken as it is."""
        return cls(Dataset("", table, Y, labels), with_dates=True)

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """The result of `make`, computed once. `key` must hold every setting that it depends on."""
        if key not in self._parts:
            outer, self._used = self._used, {key}
            start, inner_start = perf_counter(), self._seconds
            try:
                value = make()
                seconds = perf_counter() - start - (self._seconds - inner_start)
                self._seconds += seconds
                self._parts[key] = _Part(value, seconds, self._used)
            finally:
                self._used = outer
        self._used |= self._parts[key].uses
        return self._parts[key].value

    def timed(self, make: Callable[[], T]) -> tuple[T, float]:
        """The result of `make`, and the seconds it would have taken with nothing computed before."""
        key = object()
        value = self.shared(key, make)
        seconds = sum(self._parts[part].seconds for part in self._parts[key].uses)
        del self._parts[key]
        return value, seconds

    @property
    def columns(self) -> Columns:
        return self.shared("columns", lambda: sort_columns(self.table))

    @property
    def places(self) -> Places:
        return self.shared("places", lambda: make_places(self.columns))
