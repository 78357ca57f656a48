"""What every fitted model is: immutable data that can predict and describe itself."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from mlrules.base.text import printable
from mlrules.data.table import Feature, Table

MOST_ROWS = 2**53  # Beyond this, a float no longer holds every count exactly.


class Prediction(NamedTuple):
    """What a model says about some rows."""

    labels: np.ndarray  # uint8, rows × labels
    scores: np.ndarray  # float64, rows × labels; higher means more likely present


class Reason(NamedTuple):
    """One reason why a row gets a label."""

    row: int
    label: int
    rule: int | None  # Its number in the printed model.
    points: float | None  # What a scored rule adds.
    verdict: int | None  # 1 where this reason alone gives the label.
    text: str


class Line(NamedTuple):
    """One line of a model in words, such as a rule or a node of a tree."""

    text: str
    note: str = ""  # Its record on the training data.
    number: int | None = None  # By which explanations refer to it.
    depth: int = 0


class Section(NamedTuple):
    """Lines under a heading."""

    title: str
    lines: list[Line]


class Plain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a model. Field names are those of the model file format."""


class Model(Plain, frozen=True, tag_field="kind"):
    """A fitted model. Each kind has a tag, which names it in model files."""

    features: tuple[Feature, ...]
    labels: tuple[str, ...]

    def predict(self, table: Table) -> Prediction:
        """`table` must have exactly this model's features."""
        raise NotImplementedError

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        """For each row, why each of its predicted labels is predicted."""
        raise NotImplementedError

    def reasons(self, table: Table) -> Iterator[Reason]:
        """What `explain` says, in parts that a program can use."""
        deciders = self.deciders(table)
        for row, explanations in enumerate(self.explain(table)):
            for label, text in explanations.items():
                rule = None if deciders is None else int(deciders[row, label]) + 1
                yield Reason(row, label, rule, points=None, verdict=1, text=text)

    def deciders(self, table: Table) -> np.ndarray | None:
        """For each row and label, the position of the rule that decides it; None if no single rule does."""
        return None

    def used_features(self) -> set[int]:
        """The positions of the features that prediction may look at."""
        return set(range(len(self.features)))

    def check(self) -> None:
        """Raise ValueError unless all parts fit together.

        Kernels trust their indices, so loading calls this.
        """
        names = [feature.name for feature in self.features]
        are_distinct = len(set(names)) == len(names)
        require(bool(self.labels) and are_distinct, "labels, and distinct feature names")
        for feature in self.features:
            has_stray_values = feature.values and feature.kind != "nominal"
            require(feature.kind != "text" and not has_stray_values, "valid features")

    def size(self) -> dict[str, int]:
        """The measures of size that go into scores.csv."""
        return {}

    def label_order(self) -> list[int]:
        """The order in which CLUS's measures break ties between labels."""
        return list(range(len(self.labels)))

    def how_to_read(self) -> str:
        """A sentence or two that tell a reader how the sections give a prediction."""
        raise NotImplementedError

    def sections(self, label: int | None = None) -> list[Section]:
        """The model in words; with `label`, the part that concerns it."""
        raise NotImplementedError

    def sections_by_rule(self, label: int | None = None) -> list[Section]:
        """With each rule once, for a model whose `sections` repeat a rule under each of its labels."""
        return self.sections(label)

    def shown_labels(self, label: int | None) -> list[int]:
        """The labels that `sections` is asked for: this one, or with None all."""
        return [index for index in range(len(self.labels)) if label in (None, index)]

    def text(self, label: int | None = None, by_rule: bool = False) -> str:
        """The model as plain text; with `label`, the part that concerns it."""
        parts = [printable(self.how_to_read())]
        for title, lines in self.sections_by_rule(label) if by_rule else self.sections(label):
            parts.append("\n".join([printable(title), *map(plain_line, lines)]))
        return "\n\n".join(parts)

    def __str__(self) -> str:
        return self.text()


def require(condition: bool | np.bool_, what: str) -> None:
    """Raise ValueError, saying `what` was expected, unless the condition holds."""
    if not condition:
        raise ValueError(f"expected {what}")


def plain_line(line: Line) -> str:
    """The line for a terminal, with its number, indentation and note."""
    number = "" if line.number is None else f"{line.number:>3}. "
    indent = "|  " * line.depth
    note = f"  ({line.note})" if line.note else ""
    return printable(f"  {number}{indent}{line.text}{note}")
