"""A test of a feature or of a label, as rules and trees use it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mlrules.data.table import Feature
from mlrules.models.model import Model, Plain, require

_TESTS = {"<=": np.less_equal, ">=": np.greater_equal, ">": np.greater, "=": np.equal, "in": np.isin}
_OPPOSITES = {"<=": ">", ">=": "<", ">": "<=", "=": "!=", "in": "not in"}


class Condition(Plain, frozen=True):
    """A test of the feature, or with `on_label` the label, at `index`. Nominal values are positions."""

    index: int
    operator: Literal["<=", ">=", ">", "=", "in"]
    value: float | tuple[int, ...]
    on_label: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        """A missing value fails every test."""
        return _TESTS[self.operator](values, self.value)  # type: ignore[operator]

    def text(self, model: Model, negated: bool = False) -> str:
        is_yes = bool(self.value) != negated
        if self.on_label:
            return f"[{'' if is_yes else 'not '}{model.labels[self.index]}]"
        feature, operator = model.features[self.index], _OPPOSITES[self.operator] if negated else self.operator
        if feature.word:
            return f'{feature.word[0]} {"mentions" if is_yes else "does not mention"} "{feature.word[1]}"'
        if isinstance(self.value, tuple):
            return f"{feature.name} {operator} {{{', '.join(map(feature.show, self.value))}}}"
        if negated and len(feature.values) == 2:
            return f"{feature.name} = {feature.show(1 - self.value)}"
        return f"{feature.name} {operator} {feature.show(self.value)}"

    def check(self, model: Model) -> None:
        require(0 <= self.index < len(model.labels if self.on_label else model.features), "conditions on known columns")
        feature = Feature("", "nominal", ("0", "1")) if self.on_label else model.features[self.index]
        values = self.value if isinstance(self.value, tuple) else (self.value,)
        require(
            (self.operator == "in") == isinstance(self.value, tuple) and not (self.on_label and self.operator == "in"),
            "a list of values only after 'in'",
        )
        if feature.kind == "nominal":
            require(
                self.operator in ("=", "in") and all(v in range(len(feature.values)) for v in values), "declared values"
            )
        self.text(model)  # Fails for a date outside the calendar.


def one_of(index: int, values: Sequence[int]) -> Condition:
    """The test that a nominal feature has one of these values."""
    return Condition(index, "=", float(values[0])) if len(values) == 1 else Condition(index, "in", tuple(values))
