"""The model of the baseline."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Line, Model, Prediction, Section, require


class PriorModel(Model, frozen=True, tag="prior"):
    """Gives every row the same `predicted` labels, and their `frequencies` as scores."""

    frequencies: tuple[float, ...]
    predicted: tuple[bool, ...]

    def predict(self, table: Table) -> Prediction:
        for_each_row = (len(table), 1)
        labels = np.tile(np.array(self.predicted, np.uint8), for_each_row)
        return Prediction(labels, np.tile(self.frequencies, for_each_row))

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
        is_complete = len(self.frequencies) == len(self.predicted) == len(self.labels)
        require(is_complete, "an entry for each label")
        require(all(0 <= share <= 1 for share in self.frequencies), "frequencies from 0 to 1")

    def how_to_read(self) -> str:
        return "This baseline ignores the features and predicts the same labels for every row."

    def sections(self, label: int | None = None) -> list[Section]:
        lines = []
        for shown in self.shown_labels(label):
            verdict = "always" if self.predicted[shown] else "never"
            note = f"present in {self.frequencies[shown]:.1%}"
            lines.append(Line(f"{verdict} {self.labels[shown]}", note))
        return [Section("Labels", lines)]
