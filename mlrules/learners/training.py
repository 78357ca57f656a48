"""One training set, and whatever the learners that are fitted on it have in common."""

from collections.abc import Callable, Hashable
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mlrules.data.categories import narrowed_features
from mlrules.data.dataset import Dataset
from mlrules.data.matching import conform
from mlrules.data.table import Feature, Table
from mlrules.kernels.columns import Columns, sort_columns
from mlrules.kernels.trees.nodes import Places, make_places
from mlrules.learners.vocabulary import with_word_features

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
        self.cells, self.schema = table, schema  # With the texts as they are written.
        self._parts: dict[Hashable, _Part] = {}
        self._used: set[Hashable] = set()
        self._seconds = 0.0

    @classmethod
    def of(cls, table: Table, Y: np.ndarray, labels: tuple[str, ...]) -> "Training":
        """For a table that is taken as it is."""
        return cls(Dataset("", table, Y, labels), with_dates=True)

    @cached_property
    def plain(self) -> Table:
        """Without the texts and lists."""
        return self.cells.select([index for index, feature in enumerate(self.cells.features) if feature.kind != "text"])

    @property
    def table(self) -> Table:
        """With a feature for each word in place of the texts."""
        return self.shared("words", self._with_words) if self.cells.texts else self.cells

    def _with_words(self) -> Table:
        features = with_word_features(self.cells, self.schema.tokenisers, self.Y)
        return self.schema.encode(self.cells, [feature for feature in features if not self.data.forbids(feature)])

    def table_with(self, features: tuple[Feature, ...]) -> Table:
        """The rows with a model's features."""
        if features == self.cells.features:
            return self.cells
        if "words" in self._parts and features == self.table.features:
            return self.table
        return self.shared(features, lambda: self.schema.encode(self.data.table, features))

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
