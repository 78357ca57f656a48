"""What every fitted model is: immutable data that can predict."""

from typing import NamedTuple

import msgspec
import numpy as np

from mlrules.data.table import Feature, Table


class Prediction(NamedTuple):
    labels: np.ndarray  # uint8, rows × labels
    scores: np.ndarray  # float64, rows × labels; higher means more likely present


class Plain(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a model. Field names are those of the model file format."""


class Model(Plain, frozen=True, tag_field="kind"):
    features: tuple[Feature, ...]
    labels: tuple[str, ...]

    def predict(self, table: Table) -> Prediction:
        """`table` must have exactly this model's features."""
        raise NotImplementedError

    def size(self) -> dict[str, int]:
        """The measures of size that go into scores.csv."""
        return {}

    def lines(self) -> list[str]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n".join(self.lines())
