"""The features that rules may test, in the form that the kernels search."""

import struct
from copy import copy
from typing import Self

import msgspec
import numpy as np

from mlrules.kernels.bins import make_bins, set_label, with_labels
from mlrules.kernels.bits import to_bits, to_words
from mlrules.kernels.columns import Columns
from mlrules.kernels.grow import LINE, OPERATORS, grow_body
from mlrules.learners.training import Training
from mlrules.models.condition import Condition
from mlrules.models.rule import Body

_USUAL_LINES = 64  # Room for the conditions of nearly any rule.


class Test(msgspec.Struct, frozen=True, gc=False):  # Several times quicker to make than a named tuple.
    """A condition during learning."""

    feature: int
    operator: int
    value: float
    passing: int  # Among all training rows.


class Search:
    """Labels can be added as features that are 0, 1 or missing, so one RIPPER serves all learners."""

    def __init__(self, columns: Columns) -> None:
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
        return training.shared("search", lambda: Search(training.columns))

    def with_labels(self, n_labels: int) -> Self:
        """A search that may also test labels, once `set_label` has given them values."""
        wider = copy(self)
        wider.bins = with_labels(self.bins, n_labels)
        wider._usable = np.ones(self.n_features + n_labels, bool)
        return wider

    def set_label(self, label: int, present: int, known: int) -> None:
        set_label(self.bins, self.n_features + label, self.words(known & ~present), self.words(known))

    def for_label(self, label: int) -> Self:
        """A view that cannot test the label it is learning."""
        if len(self._usable) == self.n_features:
            return self
        view = copy(self)
        view._usable = self._usable.copy()
        view._usable[self.n_features + label] = False
        return view

    def words(self, rows: int) -> np.ndarray:
        return to_words(rows, self.n_words)

    def n_possible_conditions(self, n_examples: int) -> int:
        """Declared values of nominal features, and twice the distinct values of numeric ones."""
        n_labels = np.count_nonzero(self._usable) - self.n_features
        return self._n_declared + 2 * int(np.minimum(self._n_distinct, n_examples).sum() + n_labels)

    def grow(self, examples: int, positives: np.ndarray, min_positives: int) -> list[Test]:
        """`positives` are given as words, since they stay the same over many calls."""
        words, n_lines = self.words(examples), _USUAL_LINES
        while True:
            body = np.empty((n_lines, 3 + len(words)), np.uint64)
            length = grow_body(self.bins, self._usable, self._log2, words, positives, min_positives, body)
            if length < n_lines:
                break
            n_lines *= 4  # It may have been cut short.
        lines = self._line.iter_unpack(body[:length].tobytes())
        return [Test(f, operator, value, int.from_bytes(rows, "little")) for f, operator, value, rows in lines]

    def body(self, tests: tuple[Test, ...]) -> Body:
        return tuple(map(self._condition, tests))

    def _condition(self, test: Test) -> Condition:
        on_label = test.feature >= self.n_features
        index = test.feature - self.n_features * on_label
        return Condition(index, OPERATORS[test.operator], test.value, on_label)  # type: ignore[arg-type]


def label_rows(training: Training) -> list[int]:
    """For each label, the rows that have it."""
    return training.shared("label rows", lambda: [to_bits(own) for own in np.ascontiguousarray(training.Y.T)])
