"""A worksheet's merged cells, of which only the first holds the value that all of them show."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from mlrules.base import limits
from mlrules.reading.formats.sheets.header import N_TOP_ROWS, Row

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^<>]*?ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)""")


class _Range(NamedTuple):
    """Its first and last column and line, from 1."""

    left: int
    top: int
    right: int
    bottom: int


def fill_merged(rows: list[Row], sheet_xml: bytes) -> None:
    """Copy each merged value into the cells that show it. `rows` are all the sheet's, from line 1."""
    from openpyxl.utils import range_boundaries

    ranges = [_Range(*range_boundaries(found.decode())) for found in _MERGED.findall(sheet_xml)]
    if not ranges:
        return
    # A row with nothing of its own only makes the row above taller, and is no further example.
    filled = [row for row in rows if row.n_filled]
    lines = [row.line for row in filled]
    merged, n_cells = [], 0
    for area in ranges:
        if area.top <= len(rows) and (value := _cell(rows[area.top - 1], area.left)):
            covered = filled[bisect_left(lines, area.top) : bisect_right(lines, area.bottom)]
            n_cells += len(covered) * (area.right - area.left + 1)
            limits.check(n_cells, limits.SHEET_CELLS, "merged cells")
            merged.append((area, value, covered))
    for area, value, covered in merged:
        for row in covered:
            _set_cell(row, area.left, value)
    if merged:
        _fill_sideways(merged, header=max(filled[:N_TOP_ROWS], key=lambda row: row.n_filled))


def _fill_sideways(merged: list[tuple[_Range, str, list[Row]]], header: Row) -> None:
    """Only among the data and into named columns: titles, notes and wide columns are merged for their looks."""
    for area, value, covered in merged:
        named = [column for column in range(area.left + 1, area.right + 1) if _cell(header, column)]
        for row in covered:
            if named and row.line > header.line and row.n_filled > 1:
                for column in named:
                    _set_cell(row, column, value)


def _cell(row: Row, column: int) -> str:
    return row.cells[column - 1] if column <= len(row.cells) else ""


def _set_cell(row: Row, column: int, value: str) -> None:
    row.cells.extend([""] * (column - len(row.cells)))
    row.cells[column - 1] = value
