"""Identifiers, and the other columns that cannot be features."""

import re
from collections.abc import Collection

import numpy as np

from mlrules.data.names import NAMED_ID, name_words
from mlrules.data.table import Table
from mlrules.data.tokenisers import count_unspaced
from mlrules.reading.cells.written import MISSING, is_blank

_NAMED_COUNTER = re.compile(r"(^|[\W_])(key|no|nr|num|number|#)\.?$|^(index|row|column \d+|unnamed.*)$", re.IGNORECASE)
# In fewer rows, a category may well be different each time by chance.
_ROWS_TO_TELL = 20
_MANY_ROWS = 100
_FEWEST_IDENTITIES = 10  # A column with fewer values is a category, even if it is called region_id.
# Someone who has several rows, and whom new rows will not be about.
_NAMED_PERSON = re.compile(
    r"(customer|cust|client|patient|user|member|account|respondent|participant|person|employee|student|household)"
    r" ?(no|nr|num|number|#|key|code|ref|name|id)?"
)
_CODE = re.compile(r"[\w.+-]*[0-9@][\w.@+-]*", re.ASCII)
_NAMED_VARIABLE = re.compile(r"[a-hj-mo-z]\d*")  # As in a formula, such as x or t; but i and n count.

IDENTIFIER = "an identifier"
FREE_TEXT = "free text"


def unusable_columns(table: Table, settled: Collection[str] = (), may_repeat: bool = False) -> dict[str, str]:
    """The reason for each column that is left out, other than those that the user has `settled`.

    With `may_repeat`, an identifier may be that of someone with many rows.
    """
    reasons = {}
    for index, feature in enumerate(table.features):
        if feature.name in settled:
            continue
        if _is_identifier(table, index) or (may_repeat and _is_shared_identifier(table, index)):
            reasons[feature.name] = IDENTIFIER
        elif feature.kind == "text":
            reasons[feature.name] = FREE_TEXT
        elif feature.kind == "nominal" and not feature.values:
            reasons[feature.name] = "empty"
    return reasons


def _is_identifier(table: Table, index: int) -> bool:
    """Named like one and mostly different, or different in every row and unfit to be anything else."""
    feature, n_rows = table.features[index], len(table)
    if feature.kind == "date":
        return False
    if feature.kind == "nominal" and 2 * len(feature.values) <= n_rows:
        return False
    named_as_id = bool(NAMED_ID.search(feature.name))
    named_as_counter = bool(_NAMED_COUNTER.search(feature.name))
    if feature.kind == "numeric":
        if _counts_rows(table, index):
            return True
        if not (named_as_id or named_as_counter):
            return False
        has_fractions = np.nan_to_num(table.column(index) % 1).any()
        if has_fractions:
            return False
    distinct = np.unique(table.column(index)) if feature.kind == "numeric" else set(table.strings(index))
    if named_as_id:
        return 2 * len(distinct) > n_rows
    if len(distinct) != n_rows:
        return False
    if named_as_counter:
        return True
    return n_rows >= _ROWS_TO_TELL and not any(_is_wording(cell) for cell in distinct)


def _is_shared_identifier(table: Table, index: int) -> bool:
    """Named like one and with many values, or made of too many codes to be categories."""
    feature = table.features[index]
    if feature.kind == "date" or (feature.kind == "nominal" and len(feature.values) < _FEWEST_IDENTITIES):
        return False
    if feature.kind == "text" and len(table) >= _ROWS_TO_TELL:
        codes = (cell for cell in table.strings(index) if not is_blank(cell))
        if next(codes, None) and all(map(_CODE.fullmatch, codes)):
            return True
    if not NAMED_ID.search(feature.name) and not _NAMED_PERSON.fullmatch(" ".join(name_words(feature.name))):
        return False
    # In a sparse table, "id" is a word that is counted.
    if feature.kind == "numeric" and (table.is_sparse or np.nan_to_num(table.column(index) % 1).any()):
        return False
    return table.codes(index).max() + 1 >= _FEWEST_IDENTITIES


def _is_wording(cell: str) -> bool:
    return " " in cell or cell.startswith("[") or count_unspaced(cell) > 1


def _counts_rows(table: Table, index: int) -> bool:
    """Whether numbers, whatever their name, only count the rows. The fewer the rows, the plainer that must be."""
    n_rows = len(table)
    if n_rows < _ROWS_TO_TELL or len(table.features) == 1 or _NAMED_VARIABLE.fullmatch(table.features[index].name):
        return False
    if table.is_sparse and index > 0:
        return False
    values = table.column(index)
    if values[0] % 1 or values[-1] != values[0] + n_rows - 1 or (np.diff(values) != 1).any():
        return False
    signs = [index == 0, n_rows >= _MANY_ROWS, values[0] in (0, 1)]
    return sum(signs) >= 2


def count_blanks(table: Table, index: int) -> int:
    if table.features[index].kind == "text":
        return sum(1 for cell in table.strings(index) if cell in MISSING)
    return int(np.isnan(table.column(index)).sum())
