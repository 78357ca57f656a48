"""The features that rules may test, in the form that the kernels search."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from mlrules.condition import Condition
from mlrules.kernels.bins import make_bins, set_label, with_labels
from mlrules.kernels.bits import from_words, to_bits, to_words
from mlrules.kernels.columns import Columns
from mlrules.kernels.grow import OPERATORS, grow_body, make_workspace
from mlrules.rules.rule import Body
from mlrules.training import Training


class Test(NamedTuple):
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
        self._n_values = columns.n_values
        self._n_distinct = np.where(columns.n_values > 0, 0, n_distinct)
        self._log2 = np.log2(np.arange(1, columns.n_rows + 2))
        self._use(np.ones(self.n_features, bool))

    @staticmethod
    def of(training: Training) -> "Search":
        return training.shared("search", lambda: Search(training.columns))

    def _use(self, usable: np.ndarray) -> Self:
        self._usable = usable
        self._work = make_workspace(self.bins, self._log2)
        return self

    def with_labels(self, n_labels: int) -> Self:
        """A search that may also test labels, once `set_label` has given them values."""
        wider = copy(self)
        wider.bins = with_labels(self.bins, n_labels)
        return wider._use(np.ones(self.n_features + n_labels, bool))

    def set_label(self, label: int, present: int, known: int) -> None:
        set_label(self.bins, self.n_features + label, self.words(known & ~present), self.words(known))

    def for_label(self, label: int) -> Self:
        """A view that cannot test the label it is learning, with a workspace of its own."""
        usable = self._usable.copy()
        usable[self.n_features + label : self.n_features + label + 1] = False
        return copy(self)._use(usable)

    def words(self, rows: int) -> np.ndarray:
        return to_words(rows, self.n_words)

    def n_possible_conditions(self, n_examples: int) -> int:
        """Declared values of nominal features, and twice the distinct values of numeric ones."""
        of_features = self._n_values.sum() + 2 * np.minimum(self._n_distinct, n_examples).sum()
        return int(of_features + 2 * self._usable[self.n_features :].sum())

    def grow(self, examples: int, positives: int, min_positives: int) -> list[Test]:
        found = grow_body(
            self.bins, self._usable, self.words(examples), self.words(positives), min_positives, self._work
        )
        return [Test(f, operator, value, from_words(rows)) for f, operator, value, rows in found]

    def body(self, tests: tuple[Test, ...]) -> Body:
        return tuple(map(self._condition, tests))

    def _condition(self, test: Test) -> Condition:
        on_label = test.feature >= self.n_features
        index = test.feature - self.n_features * on_label
        return Condition(index, OPERATORS[test.operator], test.value, on_label)  # type: ignore[arg-type]


def label_rows(training: Training) -> list[int]:
    """For each label, the rows that have it."""
    return training.shared("label rows", lambda: [to_bits(own) for own in np.ascontiguousarray(training.Y.T)])
