"""The model of the baseline."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.models.model import Line, Model, Prediction, Reason, Section, cells_of, require


class PriorModel(Model, frozen=True, tag="prior"):
    """Gives every row the same `predicted` labels, and their `frequencies` as scores."""

    frequencies: tuple[float, ...]
    predicted: tuple[bool, ...]

    def _predict(self, table: Table) -> Prediction:
        for_each_row = (len(table), 1)
        labels = np.tile(np.array(self.predicted, np.uint8), for_each_row)
        return Prediction(labels, np.tile(self.frequencies, for_each_row))

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        for row, label in cells_of(wanted):
            text = f"present in {self.frequencies[label]:.0%} of the training rows"
            yield Reason(row, label, None, None, int(self.predicted[label]), text)

    def deciding_at(self, threshold: float) -> Self:
        return replace(self, predicted=tuple(share >= threshold for share in self.frequencies))

    def feature_uses(self) -> Counter[int]:
        return Counter()

    def check(self) -> None:
        super().check()
        is_complete = len(self.frequencies) == len(self.predicted) == len(self.labels)
        require(is_complete, "an entry for each label")
        require(all(0 <= share <= 1 for share in self.frequencies), "frequencies from 0 to 1")

    def _how_to_read(self) -> str:
        return "This baseline ignores the features and predicts the same labels for every row."

    def sections(self, label: int | None = None) -> list[Section]:
        lines = []
        for shown in self.shown_labels(label):
            verdict = "always" if self.predicted[shown] else "never"
            note = f"present in {self.frequencies[shown]:.1%}"
            lines.append(Line(f"{verdict} {self.labels[shown]}", note))
        return [Section("Labels", lines)]
