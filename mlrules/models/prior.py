"""The model of the baseline."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Line, Model, Prediction, Section, require


class PriorModel(Model, frozen=True, tag="prior"):
    frequencies: tuple[float, ...]
    predicted: tuple[bool, ...]

    def predict(self, table: Table) -> Prediction:
        rows = (len(table), 1)
        return Prediction(np.tile(np.array(self.predicted, np.uint8), rows), np.tile(self.frequencies, rows))

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        reasons = {
            label: f"present in {share:.0%} of the training rows"
            for label, share in enumerate(self.frequencies)
            if self.predicted[label]
        }
        return repeat(reasons, len(table))

    def used_features(self) -> set[int]:
        return set()

    def check(self) -> None:
        super().check()
        require(len(self.frequencies) == len(self.predicted) == len(self.labels), "an entry for each label")
        require(all(0 <= share <= 1 for share in self.frequencies), "frequencies from 0 to 1")

    def how_to_read(self) -> str:
        return "This baseline ignores the features and predicts the same labels for every row."

    def sections(self, label: int | None = None) -> list[Section]:
        lines = [
            Line(f"{'always' if self.predicted[own] else 'never'} {name}", f"present in {self.frequencies[own]:.1%}")
            for own, name in enumerate(self.labels)
            if label in (None, own)
        ]
        return [Section("Labels", lines)]
