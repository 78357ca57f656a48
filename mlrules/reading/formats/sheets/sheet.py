"""Telling the data from the other rows of a CSV file or a worksheet."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlrules.base.arrow import matches, to_numpy
from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice, note
from mlrules.base.text import from_cell
from mlrules.reading.cells.bulk import cells_of
from mlrules.reading.cells.written import Cells, clean
from mlrules.reading.formats.naming import unique_names
from mlrules.reading.formats.sheets.grid import Grid
from mlrules.reading.formats.sheets.header import Row, TableHead
from mlrules.reading.source import Source

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_MAY_BE_RULED = r"[^0-9A-Za-z]*|\s*```\w*\s*"


def read_sheet(head: TableHead, grid: Grid, notices: list[Notice]) -> Source:
    """The table, without blank and ruled lines, repeated headers, totals and notes."""
    header = head.header
    is_blank = grid.is_blank()
    may_be_ruled = grid.all_cells(lambda index, cells: matches(cells, _MAY_BE_RULED))
    is_ruled = grid.confirmed(may_be_ruled & ~is_blank, lambda row: row.is_empty)
    is_header = grid.confirmed(grid.all_cells(lambda index, cells: _contain(cells, header.cell(index))), header.repeats)
    body = grid.keep(~(is_blank | is_ruled | is_header))
    footers = []
    while len(body) > 1 and _ends_in_footer(body, header):
        footers.append(int(body.lines[-1]))
        body = body.above_last()
    if not len(body):
        raise InputError(f"has column names in line {header.line}, but no rows below them")
    if misfits := body.lines[np.isin(body.lines, list(grid.misfits))].tolist():
        raise InputError(f"line {misfits[0]}: {grid.misfits[misfits[0]]}")

    last = int(body.lines[-1])
    repeats = grid.lines[is_header].tolist()
    if word := _word_for_total(body):
        notices.append(note(f"line {last} starts with {word!r} but adds nothing up, so it was read as a row"))
    if head.further_lines:
        skipped = listing(head.further_lines)
        notices.append(note(f"further header rows (questions or units) were skipped: line {skipped}"))
    if others := sorted([*head.title_lines, *repeats, *footers]):
        notices.append(note(f"titles, notes, totals or repeated headers were skipped: line {listing(others)}"))

    source = _named(header, [cells_of(cells) for cells in body.columns], body.lines, notices)
    blank = grid.lines[is_blank]
    is_row = ~np.isin(blank, grid.bare_lines)
    if len(source.names) == 1:  # There, an empty line is all that a blank row has.
        is_row |= blank < last
    source.blank_lines = blank[is_row & (blank < last) if footers else is_row].tolist()
    source.has_skipped_rows = bool(head.further_lines) or any(line < last for line in repeats)
    return source


def _contain(cells: pa.Array, text: str) -> np.ndarray:
    return to_numpy(pc.find_substring(cells, text), np.int32) >= 0


def _named(header: Row, columns: Sequence[Cells], lines: np.ndarray, notices: list[Notice]) -> Source:
    """A column with neither title nor values is left out."""
    titles = {}
    for index, cells in enumerate(columns):
        if title := " ".join(from_cell(clean(header.cell(index))).split()):
            titles[index] = title
        elif any(cells.distinct):
            titles[index] = f"column {index + 1}"
    names, repeated = unique_names(list(titles.values()), notices)
    source = Source(names, lines, repeated=repeated, notices=notices)
    for name, index in zip(names, titles, strict=True):
        source.written[name] = columns[index]
        if header.cell(index) and header.cells[index] != name == titles[index]:
            source.titles[name] = header.cells[index]
    return source


def _first_cell(row: Row) -> str:
    """The first that is not blank."""
    return next((cell.strip() for cell in row.cells if cell.strip()), "")


def _word_for_total(body: Grid) -> str | None:
    """The word for a total that starts the last row, unless it is also a value further up."""
    word = _first_cell(body.row(len(body) - 1))
    if _TOTAL.fullmatch(word) and not any(matches(cells[:-1], f" *{word} *").any() for cells in body.columns):
        return word
    return None


def _ends_in_footer(body: Grid, header: Row) -> bool:
    """Whether the last row is a total or a note, rather than data."""
    last, previous = body.row(len(body) - 1), body.row(len(body) - 2)
    first = _first_cell(last)
    if _TOTAL.fullmatch(first):
        # The word can also be a category, such as a brand. A real total has gaps, or adds up.
        is_full = last.n_filled >= body.above_last().n_filled().min()
        return bool(_word_for_total(body)) and (not is_full or _adds_up(body))
    # A note is a phrase that stands alone and apart.
    is_lone_phrase = last.n_filled == 1 and " " in last.cell(0) and header.n_filled > 2
    return is_lone_phrase and (last.line > previous.line + 1 or previous.n_filled == 1)


def _adds_up(body: Grid) -> bool:
    """Whether some cell of the last row is the sum of several numbers above it."""
    for cells in map(cells_of, body.columns):
        for values in map(cells.spread, cells.as_numbers.by_style.values()):
            above = np.nan_to_num(values[:-1])
            if np.count_nonzero(above) > 1 and np.isclose(above.sum(), values[-1], rtol=0.01):  # Cells are rounded.
                return True
    return False
