"""Labels with a column each, however their cells say yes and no."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.base.notices import note
from mlrules.base.remedies import how_to
from mlrules.data.names import fold
from mlrules.data.table import Table
from mlrules.reading.cells.written import MISSING, Cells
from mlrules.reading.labels.words import (
    FLAGS,
    NO_TAGS,
    TICKED,
    UNTICKED,
    excerpt,
    refuse_vectors,
    word_of,
)
from mlrules.reading.source import Source

_UNKNOWN = {fold(cell) for cell in MISSING} | NO_TAGS | {"na", "unknown", "maybe", "unsure", "missing", "tbd"}
_NUMBER = re.compile(r"[-+]?[0-9][-0-9.,:/ ]*")
_MOST_SPELLINGS = 200  # Of yes and no in one column.


def read_label_columns(
    source: Source, columns: Sequence[str], settled_wordings: Mapping[str, str], has_none: np.ndarray
) -> tuple[np.ndarray, dict[str, str]]:
    """The 0/1 matrix, and the wording of each column that is ticked with words of its own.

    The rows in `has_none` are blank, and known to have no labels.
    """
    limits.check_labels(len(source), len(columns))
    Y = np.zeros((len(source), len(columns)), np.uint8)
    worded: dict[str, Cells] = {}
    declared = [name for name in columns if name not in source.written]
    table = source.as_table(declared)
    position = {name: index for index, name in enumerate(declared)}
    has_zeros = False
    for index, name in enumerate(columns):
        values = _as_bits(table, position[name]) if name in position else None
        if values is None:
            worded[name] = source.cells(name)
        else:
            Y[:, index] = values
            has_zeros = has_zeros or not values.all()
    words = {name: set(map(word_of, _occurring(cells)[:_MOST_SPELLINGS])) for name, cells in worded.items()}
    if has_zeros or any("0" in found for found in words.values()):
        for name, cells in worded.items():
            if "-1" in words[name]:
                raise _uncertain(source, name, cells)
    has_flags = len(worded) < len(columns) or any(found & FLAGS for found in words.values())
    wordings = _wordings(source, worded, has_flags, settled_wordings)
    for index, name in enumerate(columns):
        if name in worded:
            Y[:, index] = _read_column(source, name, worded[name], wordings.get(name), has_none)
    return Y, wordings


def _as_bits(table: Table, index: int) -> np.ndarray | None:
    """A declared column that already holds only 0 and 1; None for any other."""
    feature = table.features[index]
    if feature.kind != "numeric" and feature.values != ("0", "1"):
        return None
    values = table.column(index)
    return values if ((values == 0) | (values == 1)).all() else None


def _is_named_in(wording: str, column: str) -> bool:
    """Whether a column's name holds the wording, as "Topic [billing]" holds "Billing"."""
    return bool(re.search(rf"(?<!\w){re.escape(fold(wording))}(?!\w)", fold(column)))


def _occurring(cells: Cells) -> np.ndarray:
    return cells.distinct[cells.counts > 0]


def _uncertain(source: Source, name: str, cells: Cells) -> InputError:
    is_minus_one = np.array([word_of(cell) == "-1" for cell in cells.distinct])
    return InputError(
        f"{source.where(int(is_minus_one[cells.codes].argmax()))}: label {name!r} has the value -1, "
        "but the labels also use 0, so it may mean 'uncertain'; replace each -1 with 0 or 1, or remove those rows"
    )


def _wordings(
    source: Source, columns: Mapping[str, Cells], has_flags: bool, settled: Mapping[str, str]
) -> dict[str, str]:
    """The words that tick a column, where a survey has written the chosen option itself."""
    wordings = {name: settled[name] for name in columns if name in settled}
    unnamed = []
    for name, cells in columns.items():
        if name in settled or len(cells.distinct) > _MOST_SPELLINGS:
            continue
        by_word = {word_of(cell): cell for cell in _occurring(cells)}
        others = by_word.keys() - UNTICKED - {""}
        if len(others) != 1 or others <= TICKED:
            continue
        (word,) = others
        # Words that are not in the name could be a slip, unless all the labels are written in this way.
        is_option = word not in _UNKNOWN and not _NUMBER.fullmatch(word) and by_word.keys() == {word, ""}
        if _is_named_in(word, name) and word != "?":
            wordings[name] = by_word[word]
        elif is_option and not has_flags:
            wordings[name] = by_word[word]
            unnamed.append(f"{by_word[word]!r} in {name!r}")
    if unnamed:
        source.notices.append(note(f"these were read as yes, and blanks as no: {listing(unnamed, 3)}"))
    return wordings


def _read_column(source: Source, name: str, cells: Cells, wording: str | None, has_none: np.ndarray) -> np.ndarray:
    meaning = dict.fromkeys(TICKED, 1) | dict.fromkeys(UNTICKED, 0)
    if wording is not None:
        meaning[word_of(wording)] = 1
    words = [word_of(cell) for cell in cells.distinct]
    # Where a column only ever ticks, a blank means no. Beside a written no, it means unknown.
    says_no = any(meaning.get(word) == 0 for word, count in zip(words, cells.counts, strict=True) if count)
    if not says_no and not source.blank_is_unknown:
        meaning[""] = 0
    values = np.array([meaning.get(word, -1) for word in words], np.int8)[cells.codes]
    values[has_none] = 0
    is_unread = values < 0
    if is_unread.any():
        raise _unreadable(source, name, cells, is_unread)
    return values


def _unreadable(source: Source, name: str, cells: Cells, is_unread: np.ndarray) -> InputError:
    refuse_vectors(name, _occurring(cells))
    is_filled = ~cells.is_blank[cells.codes]
    remedy = "write 0/1, yes/no, true/false or x/blank"
    if 2 * np.count_nonzero(is_unread & is_filled) > np.count_nonzero(is_filled):  # More than a slip.
        is_unread = is_unread & is_filled
        remedy = f"if the column holds tags, {how_to('labels', {'tag_column': name})}. Otherwise {remedy}"
    row = int(is_unread.argmax())
    cell = cells.cell(row)
    found = "is missing" if cell in ("", "?") else f"has the value {excerpt(cell)}"
    if cell in ("", "?"):
        remedy += f". To leave out the rows that lack all their labels, {how_to('blank_tags', 'unknown')}"
    return InputError(f"{source.where(row)}: label {name!r} {found}; {remedy}")
