"""Conditions, rules and rule lists, and applying them to a table."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from mlrules.data.table import Table
from mlrules.model import Model, Plain, Prediction

UNKNOWN = -1  # A label that is not decided. Like a missing feature, it fails every condition.


class Condition(Plain, frozen=True):
    """A test of the feature, or with `on_label` the label, at `index`. Nominal values are positions."""

    index: int
    operator: Literal["<=", ">=", ">", "=", "in"]
    value: float | tuple[int, ...]
    on_label: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        tests = {"<=": np.less_equal, ">=": np.greater_equal, ">": np.greater, "=": np.equal, "in": np.isin}
        return tests[self.operator](values, self.value)  # type: ignore[operator]


Body = tuple[Condition, ...]


class Rule(Plain, frozen=True):
    """label = value ← body. Of the training rows that it decided, `covered`, it got `correct` right."""

    body: Body
    label: int
    value: Literal[0, 1]
    covered: int = 0
    correct: int = 0

    @property
    def score(self) -> float:
        """The probability that the label is present, from the Laplace-smoothed precision."""
        precision = (self.correct + 1) / (self.covered + 2)
        return precision if self.value else 1 - precision


class RuleList(Plain, frozen=True):
    """The rules of one label. The first that fires decides; if none does, the default."""

    rules: tuple[Rule, ...]
    default: Rule

    def __iter__(self) -> Iterator[Rule]:
        return iter((*self.rules, self.default))

    def __len__(self) -> int:
        return len(self.rules) + 1


class Matcher:
    """Tells which rows of one table a body covers, testing the features of each body only once."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._by_features: dict[Body, np.ndarray] = {}

    def by_features(self, body: Body) -> np.ndarray:
        """The rows that pass the conditions on features, as indices."""
        if body not in self._by_features:
            passing = np.ones(len(self.table), bool)
            for condition in body:
                if not condition.on_label:
                    passing &= condition.holds(self.table.column(condition.index))
            self._by_features[body] = np.flatnonzero(passing)
        return self._by_features[body]

    def covered(self, body: Body, state: np.ndarray) -> np.ndarray:
        """The rows that pass all conditions, given each label's `state` (labels × rows)."""
        rows = self.by_features(body)
        for condition in body:
            if condition.on_label and len(rows):
                rows = rows[state[condition.index][rows] == condition.value]
        return rows


class RuleModel(Model, frozen=True):
    def all_rules(self) -> Sequence[Rule]:
        """Every rule that prediction uses, defaults included."""
        raise NotImplementedError

    def deciders(self, table: Table) -> np.ndarray:
        """For each label and row, the position in `all_rules` of the rule that decides it."""
        raise NotImplementedError

    def predict(self, table: Table) -> Prediction:
        rules, deciders = self.all_rules(), np.ascontiguousarray(self.deciders(table).T)
        values = np.array([rule.value for rule in rules], np.uint8)
        return Prediction(values[deciders], np.array([rule.score for rule in rules])[deciders])

    def size(self) -> dict[str, int]:
        lengths = [len(rule.body) for rule in self.all_rules() if rule.body]
        return {"n_rules": len(lengths), "n_conditions": sum(lengths)}

    def lines(self) -> list[str]:
        def text(c: Condition) -> str:
            if c.on_label:
                return f"[{'' if c.value else 'not '}{self.labels[c.index]}]"
            feature = self.features[c.index]
            return f"{feature.name} {c.operator} {feature.show(c.value)}"  # type: ignore[arg-type]

        return [
            f"{'' if r.value else 'not '}{self.labels[r.label]} <- {' and '.join(map(text, r.body)) or 'otherwise'}"
            for r in self.all_rules()
        ]
