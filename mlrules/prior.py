"""The model of the baseline."""

import numpy as np

from mlrules.data.table import Table
from mlrules.model import Model, Prediction


class PriorModel(Model, frozen=True, tag="prior"):
    frequencies: tuple[float, ...]
    predicted: tuple[bool, ...]

    def predict(self, table: Table) -> Prediction:
        rows = (len(table), 1)
        return Prediction(np.tile(np.array(self.predicted, np.uint8), rows), np.tile(self.frequencies, rows))

    def lines(self) -> list[str]:
        return [f"{label}: {share:.1%}" for label, share in zip(self.labels, self.frequencies, strict=True)]
