"""Rows with only blanks for labels. They may have no tags, or not be tagged yet, and only the user knows which."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.notices import note
from mlrules.base.remedies import how_to, option
from mlrules.base.text import count
from mlrules.data.names import fold
from mlrules.reading.source import Source

Meaning = Literal["none", "unknown"]

_MOST_UNASKED = 0.2  # As a share of the rows. So few do little harm if they are misread.
_BLANKS = {"", "n/a", "#n/a", "<na>", "null", "(null)", "nan", "\\n"}  # As exports write an empty cell.


class BlankTagsError(InputError):
    """Too many rows are blank to guess what that means."""


def blank_rows(source: Source, columns: Sequence[str], meaning: Meaning | None) -> np.ndarray:
    """Which rows have nothing in any of the columns. A question mark says that the labels are unknown."""
    blanks = _BLANKS | {"?"} if meaning == "unknown" else _BLANKS
    is_blank = np.ones(len(source), bool)
    for name in columns:
        declared = source.declared_feature(name)
        if declared and declared.kind != "text":
            is_blank &= np.isnan(source.declared_column(name))
        else:
            cells = source.cells(name)
            is_blank &= np.array([len(cell) < 7 and fold(cell) in blanks for cell in cells.distinct])[cells.codes]
        if not is_blank.any():
            break
    return is_blank


def settle_blanks(source: Source, is_blank: np.ndarray, meaning: Meaning | None) -> Meaning | None:
    """What the blank rows are taken for. None if there are none, and the user has not said."""
    n_blank = int(is_blank.sum())
    if meaning == "unknown" and n_blank == len(source):
        raise InputError("no row has any label filled in; check which columns are the labels")
    if meaning == "unknown" and n_blank:
        source.notices.append(note(f"{count(n_blank, 'row')} of {len(source):,} are not yet tagged, and were left out"))
    if meaning or not n_blank:
        return meaning
    if _MOST_UNASKED * len(source) < n_blank < len(source):
        raise BlankTagsError(
            f"{n_blank:,} of {count(len(source), 'row')} have only blanks for labels, the first in "
            f"{source.where(int(is_blank.argmax()))}. If they have no tags, {how_to('blank_tags', 'none')}. "
            f"If they are not yet tagged, {option('blank_tags', 'unknown')} leaves them out"
        )
    return "none"
