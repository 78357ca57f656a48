"""Columns that must not become features, or that deserve a warning."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from mlrules.data.dataset import Dataset
from mlrules.data.names import NAMED_ID
from mlrules.data.table import Table

_NAMED_COUNTER = re.compile(r"(^|[\W_])(key|no|nr|num|number|#)\.?$|^(index|row|column \d+|unnamed.*)$", re.IGNORECASE)
# In fewer rows, a category may well be different each time by chance.
_ROWS_TO_TELL = 20

IDENTIFIER = "an identifier"
FREE_TEXT = "free text"


def unusable_columns(table: Table, settled: Collection[str] = ()) -> dict[str, str]:
    """The reason for each column that is left out, other than those that the user has `settled`."""
    reasons = {}
    for index, feature in enumerate(table.features):
        if feature.name in settled:
            continue
        if _is_identifier(table, index):
            reasons[feature.name] = IDENTIFIER
        elif feature.kind == "text":
            reasons[feature.name] = FREE_TEXT
        elif feature.kind == "nominal" and not feature.values:
            reasons[feature.name] = "empty"
    return reasons


def _is_identifier(table: Table, index: int) -> bool:
    """Named like one and mostly different, or different in every row and unfit to be anything else."""
    feature, n = table.features[index], len(table)
    if feature.kind == "date" or (feature.kind == "nominal" and 2 * len(feature.values) <= n):
        return False
    is_id, is_counter = bool(NAMED_ID.search(feature.name)), bool(_NAMED_COUNTER.search(feature.name))
    if feature.kind == "numeric" and not ((is_id or is_counter) and not np.nan_to_num(table.column(index) % 1).any()):
        return False
    distinct = set(table.strings(index))
    if is_id:
        return 2 * len(distinct) > n
    return len(distinct) == n and (is_counter or (n >= _ROWS_TO_TELL and not any(" " in cell for cell in distinct)))


def copied_labels(data: Dataset) -> Iterator[tuple[str, str]]:
    """Each two-valued feature that tells a label exactly, with that label; but rare labels match by chance."""
    table, n = data.table, len(data)
    # A random sum over a set of rows is its fingerprint; taking the lesser makes a set and its complement alike.
    marks = np.random.default_rng(0).integers(1, 2**24, n).astype(float)

    def fingerprints(sums: np.ndarray) -> list[float]:
        return np.minimum(sums, marks.sum() - sums).tolist()

    counts = data.Y.sum(axis=0)
    of_labels = fingerprints(np.einsum("r,rl->l", marks, data.Y))
    labels = {mark: label for label, mark in enumerate(of_labels) if 5 <= counts[label] <= n - 5}
    if table.is_sparse:
        sums = marks @ (table.X != 0)
    else:
        sums = np.einsum("r,rf->f", marks, np.fmax.reduce(table.X, axis=0) == table.X)
    for index, mark in enumerate(fingerprints(sums)):
        if mark in labels and len(set(zip(table.strings(index), data.Y[:, labels[mark]], strict=True))) == 2:
            yield table.features[index].name, data.label_names[labels[mark]]
