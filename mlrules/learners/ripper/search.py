"""The features that rules may test, in the form that the kernels search."""

import struct
from collections.abc import Sequence
from copy import copy
from typing import Self, cast

import msgspec
import numpy as np

from mlrules.data.table import Feature
from mlrules.kernels.bins import make_bins, set_label, with_labels
from mlrules.kernels.bits import to_bits, to_words
from mlrules.kernels.columns import Columns
from mlrules.kernels.grow import LINE, OPERATORS, grow_body
from mlrules.learners.training import Training
from mlrules.models.condition import AnyCondition, Body, Comparison, HasLabel, Threshold, one_of

_USUAL_LINES = 64  # Room for the conditions of nearly any rule.
_WORDS_BEFORE_ROWS = 3  # A condition's line starts with its feature, operator and value.


# A struct is several times quicker to make than a named tuple.
class Test(msgspec.Struct, frozen=True, gc=False):
    """A condition during learning."""

    feature: int
    operator: int
    value: float
    passing: int  # Among all training rows.


class Search:
    """Finds the conditions of rules on one training set.

    Labels can be added as features that are 0, 1 or missing, so one RIPPER serves all learners.
    They are numbered from `n_features` on.
    """

    def __init__(self, columns: Columns, features: Sequence[Feature]) -> None:
        self.features = features
        self.bins, n_distinct = make_bins(columns)
        self.n_features = len(columns.common)
        self.n_words = len(self.bins.bits)
        self.every_row = (1 << columns.n_rows) - 1
        self._n_declared = int(columns.n_values.sum())
        self._n_distinct = n_distinct[columns.n_values == 0]
        self._log2 = np.log2(np.arange(1, columns.n_rows + 2))
        self._line = struct.Struct(LINE.format(8 * self.n_words))
        self._usable = np.ones(self.n_features, bool)

    @staticmethod
    def of(training: Training) -> "Search":
        """The search over the features, made once for all learners on this training set."""
        return training.shared("search", lambda: Search(training.columns, training.table.features))

    def with_labels(self, n_labels: int) -> Self:
        """A search that may also test labels, once `set_label` has given them values."""
        wider = copy(self)
        wider.bins = with_labels(self.bins, n_labels)
        wider._usable = np.ones(self.n_features + n_labels, bool)
        return wider

    def set_label(self, label: int, present: int, known: int) -> None:
        """Give a label's feature its values. It is missing outside the `known` rows."""
        absent = known & ~present
        set_label(self.bins, self.n_features + label, self.words(absent), self.words(known))

    def for_label(self, label: int) -> Self:
        """A view that cannot test the label it is learning."""
        if len(self._usable) == self.n_features:
            return self
        view = copy(self)
        view._usable = self._usable.copy()
        view._usable[self.n_features + label] = False
        return view

    def words(self, rows: int) -> np.ndarray:
        """A set of rows as the array of 64-bit words that the kernels take."""
        return to_words(rows, self.n_words)

    def n_possible_conditions(self, n_examples: int) -> int:
        """Declared values of nominal features, and twice the distinct values of numeric ones."""
        n_labels = np.count_nonzero(self._usable) - self.n_features
        n_numeric_values = np.minimum(self._n_distinct, n_examples).sum()
        return self._n_declared + 2 * int(n_numeric_values + n_labels)

    def grow(self, examples: int, positives: np.ndarray, min_positives: int, watched: int | None = None) -> list[Test]:
        """The conditions that information gain picks, one after another, on these examples.

        `positives` are given as words, since they stay the same over many calls.
        The conditions end early with the first that leaves no negative among the `watched` rows.
        """
        words = self.words(examples)
        watched_words = words if watched is None else self.words(watched)
        n_lines = _USUAL_LINES
        while True:
            body = np.empty((n_lines, _WORDS_BEFORE_ROWS + len(words)), np.uint64)
            length = grow_body(
                self.bins, self._usable, self._log2, words, watched_words, positives, min_positives, body
            )
            if length < n_lines:
                break
            n_lines *= 4  # It may have been cut short.
        lines = self._line.iter_unpack(body[:length].tobytes())
        return [
            Test(feature, operator, value, int.from_bytes(passing, "little"))
            for feature, operator, value, passing in lines
        ]

    def body(self, tests: tuple[Test, ...]) -> Body:
        """The tests as a model's conditions."""
        return tuple(map(self._condition, tests))

    def _condition(self, test: Test) -> AnyCondition:
        if test.feature >= self.n_features:
            return HasLabel(test.feature - self.n_features, 1 if test.value else 0)
        if self.features[test.feature].kind == "nominal":
            return one_of(self.features, test.feature, [int(test.value)])
        return Threshold(test.feature, cast(Comparison, OPERATORS[test.operator]), test.value)


def label_rows(training: Training) -> list[int]:
    """For each label, the rows that have it."""

    def pack() -> list[int]:
        return [to_bits(column) for column in np.ascontiguousarray(training.Y.T)]

    return training.shared("label rows", pack)
