"""Columns that must not become features."""

import re

import numpy as np

from mlrules.data.table import Table

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|no|nr|number|index|row|#)\.?$)|[a-z]I[dD]$")
# In fewer rows, a category may well be different each time by chance.
_ROWS_TO_TELL = 20

IDENTIFIER = "an identifier"
FREE_TEXT = "free text"


def unusable_columns(table: Table) -> dict[str, str]:
    """The reason for each column that is left out."""
    reasons = {}
    for index, feature in enumerate(table.features):
        if _is_identifier(table, index):
            reasons[feature.name] = IDENTIFIER
        elif feature.kind == "text":
            reasons[feature.name] = FREE_TEXT
    return reasons


def _is_identifier(table: Table, index: int) -> bool:
    """Different in every row, and either named like an identifier or unfit to be anything else."""
    feature, n = table.features[index], len(table)
    if feature.kind == "date" or (feature.kind == "nominal" and len(feature.values) < max(n, 3)):
        return False
    is_named = bool(_IDENTIFIER_NAME.search(feature.name))
    if feature.kind == "numeric":
        if not is_named or n < 3:
            return False
        values = table.column(index)
        return bool((values == np.floor(values)).all()) and len(np.unique(values)) == n
    cells = table.strings(index)
    if feature.kind == "text" and not is_named and any(" " in cell for cell in cells):
        return False
    return (is_named or n >= _ROWS_TO_TELL) and len(set(cells)) == n
