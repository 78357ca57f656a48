"""What every fitted model is: immutable data that can predict and describe itself."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from mlrules.base.text import printable
from mlrules.data.table import Feature, Table


class Prediction(NamedTuple):
    labels: np.ndarray  # uint8, rows × labels
    scores: np.ndarray  # float64, rows × labels; higher means more likely present


class Line(NamedTuple):
    text: str
    note: str = ""  # Its record on the training data.
    number: int | None = None  # By which explanations refer to it.
    depth: int = 0


class Section(NamedTuple):
    title: str
    lines: list[Line]


class Plain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a model. Field names are those of the model file format."""


class Model(Plain, frozen=True, tag_field="kind"):
    features: tuple[Feature, ...]
    labels: tuple[str, ...]

    def predict(self, table: Table) -> Prediction:
        """`table` must have exactly this model's features."""
        raise NotImplementedError

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        """For each row, why each of its predicted labels is predicted."""
        raise NotImplementedError

    def used_features(self) -> set[int]:
        return set(range(len(self.features)))

    def check(self) -> None:
        """Raise ValueError unless all parts fit together. Kernels trust their indices, so loading calls this."""
        names = [feature.name for feature in self.features]
        require(bool(self.labels) and len(set(names)) == len(names), "labels, and distinct feature names")
        require(
            all(f.kind != "text" and (f.kind == "nominal" or not f.values) for f in self.features), "valid features"
        )

    def size(self) -> dict[str, int]:
        """The measures of size that go into scores.csv."""
        return {}

    def label_order(self) -> list[int]:
        """The order in which CLUS's measures break ties between labels."""
        return list(range(len(self.labels)))

    def how_to_read(self) -> str:
        raise NotImplementedError

    def sections(self, label: int | None = None) -> list[Section]:
        """The model in words; with `label`, the part that concerns it."""
        raise NotImplementedError

    def text(self, label: int | None = None) -> str:
        parts = [printable(self.how_to_read())]
        for title, lines in self.sections(label):
            parts.append("\n".join([printable(title), *map(plain_line, lines)]))
        return "\n\n".join(parts)

    def __str__(self) -> str:
        return self.text()


def require(condition: bool | np.bool_, what: str) -> None:
    if not condition:
        raise ValueError(f"expected {what}")


def plain_line(line: Line) -> str:
    number = "" if line.number is None else f"{line.number:>3}. "
    return printable(f"  {number}{'|  ' * line.depth}{line.text}" + (f"  ({line.note})" if line.note else ""))
