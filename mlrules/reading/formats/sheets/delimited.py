"""CSV and its relatives. The first rows are looked at one by one, to find the header, and pyarrow reads the body."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlrules.base import limits
from mlrules.base.arrow import POOL, from_numpy, to_numpy
from mlrules.base.errors import InputError
from mlrules.base.progress import task_if
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.sheets.dialect import Dialect, guess_separator
from mlrules.reading.formats.sheets.grid import Grid
from mlrules.reading.formats.sheets.header import Row, TableHead, find_head, top_rows
from mlrules.reading.formats.sheets.sheet import read_sheet
from mlrules.reading.source import Source

# In characters.
_PIECE_SIZE = 2**21
_PIECE_SIZE_BY_COLUMN = 2**11  # Each column of each piece has its fixed cost.
_PROGRESS_SIZE = 2**24
_MOST_RESERVED_BYTES = 2**28
_MOST_MISFITS = 1000  # More cannot all be notes below the table.


def read_delimited(content: Content) -> Source:
    """The table in a text, whose separator is guessed unless the user or the first line names it."""
    text = content.text
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    separator = content.options.separator
    if excel_hint := re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.IGNORECASE):
        separator = separator or excel_hint[1]
        text = text[excel_hint.end() - 1 :]  # Its line break stays, so that lines keep their numbers.
    separator = separator or guess_separator(text)
    if len(text) > limits.SHEET_CELLS:
        limits.check(text.count(separator) + text.count("\n"), limits.SHEET_CELLS, "cells")
    dialect = Dialect.of(text, separator)
    top = top_rows(_first_rows(text, dialect))
    head = find_head(top)
    source = read_sheet(head, _Body(dialect, head, top).read(text, content.name), content.notices)
    if separator == ";" and ";" in text:  # That is what spreadsheets write where the comma is the decimal mark.
        source.usual_style = ""
    return source


def _first_rows(text: str, dialect: Dialect) -> Iterator[Row]:
    line = 1
    for piece in dialect.pieces(text, size=2**14):
        limits.check(piece.count(dialect.plain_separator, 0, piece.index("\n")), limits.COLUMNS, "columns")
        yield from dialect.rows(piece, line)
        line += piece.count("\n")


class _Body:
    """Reads the rows below the head."""

    def __init__(self, dialect: Dialect, head: TableHead, top: list[Row]) -> None:
        self.dialect, self.header = dialect, head.header
        self.n_named = max(index for index, cell in enumerate(head.header.cells, 1) if cell.strip())
        self.width = len(head.header.cells)
        limits.check(self.width, limits.COLUMNS, "columns")
        # Some programs end every row in a separator, but not the header, or the other way round.
        widths = Counter(len(row.cells) for row in top if row.line > head.last_line)
        self.usual_width = max(widths, key=widths.__getitem__, default=self.width)
        self.n_read = max(self.usual_width, self.n_named)
        last = next(row for row in top if row.line == head.last_line)
        self.first_line = last.line + 1 + sum(cell.count("\n") for cell in last.cells)
        self.misfits: dict[int, str] = {}
        self.bare_lines: list[int] = []

    def read(self, text: str, name: str) -> Grid:
        start, line = 0, self.first_line
        for _ in range(line - 1):
            start = text.find("\n", start) + 1 or len(text)
        grids = [Grid.of_rows([], self.width)]
        with task_if(len(text) > _PROGRESS_SIZE, f"Reading {name}") as update:
            for piece in self.dialect.pieces(text, max(_PIECE_SIZE, self.width * _PIECE_SIZE_BY_COLUMN), start):
                grids.append(self._read_piece(piece, line))
                limits.check_table(sum(map(len, grids)), self.width)
                line += piece.count("\n")
                start += len(piece)
                update(start, len(text))
        return replace(_joined(grids), misfits=self.misfits, bare_lines=self.bare_lines)

    def _read_piece(self, piece: str, first_line: int) -> Grid:
        data = b"\n" + piece.encode()  # pyarrow would drop a byte order mark at the very start.
        columns, irregular = self._parse(data)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        self.bare_lines += (first_line + np.flatnonzero(np.diff(ends) == 1)).tolist()

        is_regular = np.ones(len(columns[0]) + len(irregular), bool)
        is_regular[list(irregular)] = False
        heights = np.ones(len(is_regular), np.int64)
        if len(heights) < len(ends) - 1:
            heights[is_regular] += sum(to_numpy(pc.count_substring(cells, "\n"), np.int32) for cells in columns)
            heights[~is_regular] += np.array([text.count("\n") for text in irregular.values()], np.int64)
        lines = first_line + np.cumsum(heights) - heights

        grid = Grid(columns, lines[is_regular])
        if self.n_read > self.width:
            spills_over = ~Grid(columns[self.width :], grid.lines).is_blank()
            for index in np.flatnonzero(spills_over).tolist():
                self._check_fit(grid.row(index))
        blanks = Grid.of_rows([Row(0, [])] * len(grid), 1).columns if self.n_read < self.width else []
        grid = Grid((columns + blanks * (self.width - self.n_read))[: self.width], grid.lines)
        if not irregular:
            return grid
        rows = [next(self.dialect.rows(text, int(lines[index]))) for index, text in irregular.items()]
        for row in rows:
            self._check_fit(row)
        grid = _joined([grid, Grid.of_rows(rows, self.width)])
        order = grid.lines.argsort()
        return Grid([cells.take(from_numpy(order)) for cells in grid.columns], grid.lines[order])

    def _parse(self, data: bytes) -> tuple[list[pa.Array], dict[int, str]]:
        """After the first line: the columns of the rows that have the usual width, and the others by position."""
        irregular: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            irregular[row.number - 2] = row.text
            return "skip"

        names = [str(index) for index in range(self.n_read)]
        # For every column of strings, pyarrow reserves room for the whole piece.
        is_wide = len(names) * len(data) > _MOST_RESERVED_BYTES
        kind = pa.dictionary(pa.int32(), pa.string()) if is_wide else pa.string()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self.dialect.plain_separator,
                quote_char='"' if self.dialect.has_quotes else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, kind), check_utf8=False),
            memory_pool=POOL,
        )
        columns = [column.chunk(0)[1:] for column in table.columns]
        if is_wide:
            return [pc.take(cells.dictionary, cells.indices, memory_pool=POOL) for cells in columns], irregular
        return [pa.concat_arrays([cells], memory_pool=POOL) for cells in columns], irregular  # Frees that room.

    def _check_fit(self, row: Row) -> None:
        if row.is_empty and len(row.cells) == 1:
            self.bare_lines.append(row.line)
        # A row that is longer than the others has its values shifted, even if the last ones are empty.
        is_shifted = len(row.cells) > max(self.width, self.usual_width) and bool(row.cell(self.width - 1))
        is_long = is_shifted or bool("".join(row.cells[self.width :]).strip())
        if row.is_empty or (len(row.cells) >= self.n_named and not is_long):
            return
        remedy = "quote any value that contains the separator" if is_long else "complete or remove the row"
        self.misfits[row.line] = f"expected {self.n_named} values, found {len(row.cells)}; {remedy}"
        if len(self.misfits) > _MOST_MISFITS or not "".join(row.cells[: self.width]).strip():
            raise InputError(f"line {min(self.misfits)}: {self.misfits[min(self.misfits)]}")


def _joined(grids: list[Grid]) -> Grid:
    """Uses the grids up, so that each column's pieces are let go as soon as they are joined."""
    columns = []
    while grids[0].columns:
        columns.append(pa.concat_arrays([grid.columns.pop() for grid in grids], memory_pool=POOL))
    return Grid(columns[::-1], np.concatenate([grid.lines for grid in grids]))


FORMAT = Format(lambda content: True, read_delimited)  # Any text may be a table.
