"""A test of a feature or of a label, as rules and trees use it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mlrules.data.table import Feature
from mlrules.models.model import Model, Plain, require

Operator = Literal["<=", ">=", ">", "=", "in"]

_LABEL_AS_FEATURE = Feature("", "nominal", ("0", "1"))
_TESTS = {
    "<=": np.less_equal,
    ">=": np.greater_equal,
    ">": np.greater,
    "=": np.equal,
    "in": np.isin,
}
_OPPOSITES = {"<=": ">", ">=": "<", ">": "<=", "=": "!=", "in": "not in"}


class Condition(Plain, frozen=True):
    """A test of the feature at `index`, or with `on_label` of the label there.

    A nominal value is given by its position among the feature's declared values.
    """

    index: int
    operator: Operator
    value: float | tuple[int, ...]
    on_label: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        """A missing value fails every test."""
        return _TESTS[self.operator](values, self.value)  # type: ignore[operator]

    def text(self, model: Model, negated: bool = False) -> str:
        """The condition in words, or with `negated` its opposite."""
        asks_for_presence = bool(self.value) != negated  # Of a label or a word.
        if self.on_label:
            label = model.labels[self.index]
            return f"[{label}]" if asks_for_presence else f"[not {label}]"
        feature = model.features[self.index]
        if feature.word:
            column, word = feature.word
            if feature.is_item:
                verb = "includes" if asks_for_presence else "does not include"
            else:
                verb = "mentions" if asks_for_presence else "does not mention"
            return f'{column} {verb} "{word}"'
        operator = _OPPOSITES[self.operator] if negated else self.operator
        if isinstance(self.value, tuple):
            values = ", ".join(map(feature.show, self.value))
            return f"{feature.name} {operator} {{{values}}}"
        if negated and len(feature.values) == 2:
            other_value = 1 - self.value
            return f"{feature.name} = {feature.show(other_value)}"
        return f"{feature.name} {operator} {feature.show(self.value)}"

    def check(self, model: Model) -> None:
        """Raise ValueError unless this condition makes sense in the model."""
        n_columns = len(model.labels) if self.on_label else len(model.features)
        require(0 <= self.index < n_columns, "conditions on known columns")
        if isinstance(self.value, tuple):
            values: tuple[float, ...] = self.value
            fits_operator = self.operator == "in" and not self.on_label
        else:
            values = (self.value,)
            fits_operator = self.operator != "in"
        require(fits_operator, "a list of values only after 'in'")
        feature = _LABEL_AS_FEATURE if self.on_label else model.features[self.index]
        if feature.kind == "nominal":
            are_declared = all(value in range(len(feature.values)) for value in values)
            require(self.operator in ("=", "in") and are_declared, "declared values")
        self.text(model)  # Fails for a date outside the calendar.


def one_of(index: int, values: Sequence[int]) -> Condition:
    """The test that a nominal feature has one of these values."""
    if len(values) == 1:
        return Condition(index, "=", float(values[0]))
    return Condition(index, "in", tuple(values))
