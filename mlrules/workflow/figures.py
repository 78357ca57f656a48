"""The figures that `fit` and `evaluate` both give: for each label, and for each level of confidence."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mlrules.models.judgement import LabelCounts, SureRows

if TYPE_CHECKING:
    import pandas as pd

_LEVELS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.5, 0.0)
_LABEL_FIGURES = ["present", "predicted", "correct", "precision", "recall", "f1"]


class TextTable(NamedTuple):
    """For a reader, in a terminal or a notebook. The first column names the rows."""

    header: list[str]
    rows: list[list[Any]]


def percent(share: float | None) -> str:
    return "-" if share is None or math.isnan(share) else f"{share:.1%}"


def count_labels(names: Sequence[str], truth: np.ndarray, predicted: np.ndarray) -> dict[str, LabelCounts]:
    counts = (np.count_nonzero(cells, axis=0).tolist() for cells in (truth, predicted, truth * predicted))
    return {name: LabelCounts(*of_label) for name, *of_label in zip(names, *counts, strict=True)}


def label_figures(counts: LabelCounts) -> dict[str, Any]:
    """A share of no rows is 0."""
    return {
        "present": counts.n_present,
        "predicted": counts.n_predicted,
        "correct": counts.n_right,
        "precision": counts.n_right / max(counts.n_predicted, 1),
        "recall": counts.n_right / max(counts.n_present, 1),
        "f1": 2 * counts.n_right / max(counts.n_present + counts.n_predicted, 1),
    }


def as_label_frame(figures: Mapping[str, dict[str, Any]]) -> "pd.DataFrame":
    """From each label's `label_figures`."""
    import pandas as pd

    return pd.DataFrame(list(figures.values()), pd.Index(list(figures), name="label"), _LABEL_FIGURES)


def count_sure_rows(confidences: np.ndarray, is_right: np.ndarray) -> tuple[SureRows, ...]:
    """From the highest level down to 0."""
    reaching = {level: is_right[confidences >= level] for level in _LEVELS}
    return tuple(SureRows(level, len(rows), int(rows.sum())) for level, rows in reaching.items())


def sure_rows_table(levels: Sequence[SureRows]) -> TextTable:
    """A level that adds no rows to the one above is left out."""
    rows = []
    n_above = 0
    for level in levels:
        if level.n_rows > n_above:
            name = f"{level.confidence:g} or more" if level.confidence else "any"
            tagged, right = level.n_rows / levels[-1].n_rows, level.n_right / level.n_rows
            rows.append([name, f"{level.n_rows:,}", percent(tagged), percent(right)])
        n_above = level.n_rows
    return TextTable(["Confidence", "Rows tagged", "Of all rows", "Wholly right"], rows)
