"""The kinds of condition. Each says which rows it fits and how it reads.

A new kind is a class here and an entry in `AnyCondition`. The rules file and the SQL refuse it until they know it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Feature, Table
from mlrules.data.words import PLACES
from mlrules.models.model import Model, Plain, require

Comparison = Literal["<", "<=", ">", ">=", "="]
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "=": np.equal}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!="}


class Moves(NamedTuple):
    """Where features have moved to in a model and, by a feature's old position, its categories."""

    features: Mapping[int, int]
    categories: Mapping[int, Mapping[int, int]]


class Condition(Plain, frozen=True, tag_field="kind"):
    """A test of a row. A missing value fails every test but `Missing`."""

    @property
    def tells_value(self) -> bool:
        """Whether to read it is to know what a row that it fits has there."""
        return False

    @property
    def features(self) -> tuple[int, ...]:
        """The positions of the features that it tests."""
        raise NotImplementedError

    @property
    def categories(self) -> Mapping[int, Sequence[int]]:
        """By feature, the categories that it names."""
        return {}

    @property
    def size(self) -> int:
        """How many conditions it is for a reader."""
        return 1

    def shares(self, table: Table) -> np.ndarray:
        """How far each row meets it: True or False, or for a ramp from 0 to 1."""
        raise NotImplementedError

    def text(self, model: Model, negated: bool = False) -> str:
        """The condition in words, or with `negated` its opposite."""
        raise NotImplementedError

    def implies(self, other: "Condition") -> bool:
        """Whether it is the same test as the other, or a tighter one of the same sort."""
        return self == other

    def renumbered(self, moves: Moves) -> Self:
        raise NotImplementedError

    def check(self, model: Model) -> None:
        """Raise ValueError unless this condition makes sense in the model."""
        require(all(0 <= index < len(model.features) for index in self.features), "conditions on known columns")


class _OnOneFeature(Condition, frozen=True):
    index: int

    @property
    def features(self) -> tuple[int, ...]:
        return (self.index,)

    def renumbered(self, moves: Moves) -> Self:
        return replace(self, index=moves.features[self.index])


class _OnNumber(_OnOneFeature, frozen=True):
    def check(self, model: Model) -> None:
        super().check(model)
        require(model.features[self.index].kind != "nominal", "thresholds on numbers and dates only")
        self.text(model)  # Fails for a date outside the calendar.


class Threshold(_OnNumber, frozen=True, tag="threshold"):
    """A step on a number or a date."""

    operator: Comparison
    value: float

    @property
    def faces_up(self) -> bool:
        """Whether it holds for high values rather than low ones."""
        return self.operator in (">", ">=")

    def shares(self, table: Table) -> np.ndarray:
        return _COMPARISONS[self.operator](table.column(self.index), self.value)

    def text(self, model: Model, negated: bool = False) -> str:
        feature = model.features[self.index]
        return f"{feature.name} {_OPPOSITES[self.operator] if negated else self.operator} {feature.show(self.value)}"

    def implies(self, other: Condition) -> bool:
        if not isinstance(other, Threshold) or (self.index, self.operator) != (other.index, other.operator):
            return False
        return self == other or bool(_COMPARISONS[other.operator](self.value, other.value))


class Ramp(_OnNumber, frozen=True, tag="ramp"):
    """It holds by degrees: not at all at its `foot`, and fully at its `top`, which may be the lower of the two."""

    foot: float
    top: float

    @property
    def faces_up(self) -> bool:
        return self.top > self.foot

    def shares(self, table: Table) -> np.ndarray:
        climbed = table.column(self.index) - self.foot
        climbed /= self.top - self.foot
        climbed.clip(0, 1, out=climbed)
        climbed[np.isnan(climbed)] = 0
        return climbed

    def text(self, model: Model, negated: bool = False) -> str:
        feature = model.features[self.index]
        direction = "to" if self.faces_up else "down to"
        return f"{feature.name} from {feature.show(self.foot)} {direction} {feature.show(self.top)}"

    def check(self, model: Model) -> None:
        require(0 < abs(self.top - self.foot) < math.inf, "a ramp with two ends")
        super().check(model)


class Flag(_OnNumber, frozen=True, tag="flag"):
    """A column of 0 and 1 says yes, or says no."""

    is_set: bool

    @property
    def tells_value(self) -> bool:
        return True

    def shares(self, table: Table) -> np.ndarray:
        return table.column(self.index) == self.is_set

    def text(self, model: Model, negated: bool = False) -> str:
        return f"{model.features[self.index].name} = {'yes' if self.is_set != negated else 'no'}"


class Missing(_OnOneFeature, frozen=True, tag="missing"):
    def shares(self, table: Table) -> np.ndarray:
        return np.isnan(table.column(self.index))

    def text(self, model: Model, negated: bool = False) -> str:
        return f"{model.features[self.index].name} is {'not ' if negated else ''}missing"


class Categories(_OnOneFeature, frozen=True, tag="categories"):
    """The feature has one of the categories at these positions or, if `negated`, any other."""

    values: tuple[int, ...]
    negated: bool = False

    @property
    def tells_value(self) -> bool:
        return len(self.values) == 1 and not self.negated

    @property
    def categories(self) -> Mapping[int, Sequence[int]]:
        return {self.index: self.values}

    def shares(self, table: Table) -> np.ndarray:
        codes = table.column(self.index)
        is_named = codes == self.values[0] if len(self.values) == 1 else np.isin(codes, self.values)
        return ~is_named & ~np.isnan(codes) if self.negated else is_named

    def text(self, model: Model, negated: bool = False) -> str:
        feature = model.features[self.index]
        names = [feature.values[value] for value in self.values]
        is_negated = self.negated != negated
        if len(names) > 1:
            listed = ", ".join(f'"{name}"' if "," in name else name for name in names)
            return f"{feature.name} is {'none' if is_negated else 'one'} of: {listed}"
        if negated and is_negated and len(feature.values) == 2 and not feature.has_others:
            return f"{feature.name} = {feature.values[1 - self.values[0]]}"
        return f"{feature.name} {'!=' if is_negated else '='} {names[0]}"

    def implies(self, other: Condition) -> bool:
        if not isinstance(other, Categories) or (self.index, self.negated) != (other.index, other.negated):
            return False
        fewer, more = (other, self) if self.negated else (self, other)
        return set(fewer.values) <= set(more.values)

    def renumbered(self, moves: Moves) -> Self:
        position = moves.categories.get(self.index)
        values = self.values if position is None else tuple(position[value] for value in self.values)
        return replace(self, index=moves.features[self.index], values=values)

    def check(self, model: Model) -> None:
        super().check(model)
        feature = model.features[self.index]
        are_declared = all(0 <= value < len(feature.values) for value in self.values)
        require(bool(self.values) and are_declared and not feature.word, "declared values")


class Words(Condition, frozen=True, tag="words"):
    """One of the words with these features is mentioned or, if `negated`, none.

    The words may stand in any of `n_texts` columns, and each then has that many features in a row.
    """

    words: tuple[int, ...]
    n_texts: int = 1
    negated: bool = False

    @property
    def tells_value(self) -> bool:
        return len(self.words) == 1

    @property
    def features(self) -> tuple[int, ...]:
        return self.words

    @property
    def size(self) -> int:
        """Each word of a group counts as a condition."""
        return len(self.words) // self.n_texts

    def group(self, model: Model) -> tuple[list[str], list[str]]:
        """The columns, and the words."""
        pairs = [model.features[index].word or ("", "") for index in self.words]
        return [column for column, _ in pairs[: self.n_texts]], [word for _, word in pairs[:: self.n_texts]]

    def shares(self, table: Table) -> np.ndarray:
        is_mentioned = table.has_any(self.words)
        return ~is_mentioned if self.negated else is_mentioned

    def text(self, model: Model, negated: bool = False) -> str:
        columns, words = self.group(model)
        subject = " or ".join(columns)
        verb = "include" if model.features[self.words[0]].is_item else "mention"
        listed = ", ".join(f'"{word}"' for word in words) + PLACES[model.features[self.words[0]].place]
        is_negated = self.negated != negated
        if len(words) > 1:
            return f"{subject} {verb}s {'none' if is_negated else 'any'} of: {listed}"
        return f"{subject} does not {verb} {listed}" if is_negated else f"{subject} {verb}s {listed}"

    def renumbered(self, moves: Moves) -> Self:
        return replace(self, words=tuple(moves.features[word] for word in self.words))

    def check(self, model: Model) -> None:
        super().check(model)
        features = [model.features[word] for word in self.words]
        require(all(feature.word for feature in features) and 0 < self.n_texts <= len(features), "a group of words")
        require(len({feature.place for feature in features}) == 1, "one place for all words of a group")
        columns, words = self.group(model)
        expected = [(column, word) for word in words for column in columns]
        require([feature.word for feature in features] == expected, "each word of a group in each of its columns")


class HasLabel(Condition, frozen=True, tag="label"):
    """The label is known to be present (`value` 1) or absent (0). Only the model knows that, not the table."""

    label: int
    value: Literal[0, 1]

    @property
    def features(self) -> tuple[int, ...]:
        return ()

    def text(self, model: Model, negated: bool = False) -> str:
        name = model.labels[self.label]
        return f"[{name}]" if bool(self.value) != negated else f"[not {name}]"

    def renumbered(self, moves: Moves) -> Self:
        return self

    def check(self, model: Model) -> None:
        require(0 <= self.label < len(model.labels), "conditions on known labels")


AnyCondition = Threshold | Ramp | Flag | Missing | Categories | Words | HasLabel
Body = tuple[AnyCondition, ...]


def one_of(features: Sequence[Feature], index: int, values: Sequence[int]) -> Categories | Words:
    """The test that a nominal feature has one of these values. A word's feature has the two values no and yes."""
    if features[index].word:
        return Words((index,), negated=not values[0])
    return Categories(index, tuple(values))


def label_tests(body: Body) -> list[HasLabel]:
    return [condition for condition in body if isinstance(condition, HasLabel)]
