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
from mlrules.base.progress import Update, task_if
from mlrules.reading.content import Content, Format, Runs, sample_of
from mlrules.reading.formats.sheets.dialect import Dialect, guess_separator
from mlrules.reading.formats.sheets.grid import Grid
from mlrules.reading.formats.sheets.header import Row, TableHead, find_head, top_rows
from mlrules.reading.formats.sheets.sheet import Sheet, read_sheet
from mlrules.reading.source import Source

# In characters.
_PIECE_SIZE = 2**21
_PIECE_SIZE_BY_COLUMN = 2**11  # Each column of each piece has its fixed cost.
_PROGRESS_SIZE = 2**24
_MOST_RESERVED_BYTES = 2**28
_MOST_MISFITS = 1000  # More cannot all be notes below the table.


def read_delimited(content: Content) -> Source:
    """The table in a text, whose separator is guessed unless the user or the first line names it."""
    text, table = content.text, _Table(content)
    grids = []
    with task_if(len(text) > _PROGRESS_SIZE, f"Reading {content.name}") as update:
        for grid in table.grids():
            grids.append(grid)
            limits.check_table(sum(map(len, grids)), len(grid.columns))
            update(table.n_read, 2 * len(text))  # Reading the cells takes as long again.
        source = read_sheet(table.head, Grid.joined(grids), content.notices)
    return replace(source, usual_style=table.usual_style)


def _in_pieces(content: Content) -> Runs:
    table = _Table(content)
    sheet = Sheet(table.head, table.grids)

    def runs(update: Update) -> Iterator[Source]:
        for piece in sheet.pieces(list(content.notices)):
            yield replace(piece, usual_style=table.usual_style)

    return runs


class _Table:
    """What the start of a text says about the table in it."""

    def __init__(self, content: Content) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
        self._content, self._n_skipped = content, 0
        self.n_read = 0  # Characters that `grids` has parsed.
        separator = content.options.separator
        if excel_hint := re.match(r'"?sep=(.)"?[^\w\n]*\n', content.text, re.IGNORECASE):
            separator = separator or excel_hint[1]
            self._n_skipped = excel_hint.end() - 1  # Its line break stays, so that lines keep their numbers.
        sample = sample_of([content.text])[self._n_skipped :]
        separator = separator or guess_separator(sample)
        if not content.blocks and len(content.text) > limits.SHEET_CELLS:
            limits.check(content.text.count(separator) + content.text.count("\n"), limits.SHEET_CELLS, "cells")
        self.dialect = Dialect.of(self._texts(), separator)
        # Spreadsheets write semicolons where the comma is the decimal mark.
        self.usual_style = "" if separator == ";" and ";" in sample else "decimal_point"
        self._top = top_rows(self._first_rows())
        self.head = find_head(self._top)

    def _texts(self) -> Iterator[str]:
        texts = self._content.texts()
        yield next(texts)[self._n_skipped :]
        yield from texts

    def _first_rows(self) -> Iterator[Row]:
        for line, piece in self.dialect.pieces(self._texts(), size=2**14):
            limits.check(piece.count(self.dialect.plain_separator, 0, piece.index("\n")), limits.COLUMNS, "columns")
            yield from self.dialect.rows(piece, line)

    def grids(self) -> Iterator[Grid]:
        """The rows below the head, a run at a time. There is at least one."""
        body = _Body(self.dialect, self.head, self._top)
        yield Grid.of_rows([], body.width)
        size = max(_PIECE_SIZE, body.width * _PIECE_SIZE_BY_COLUMN)
        for line, piece in self.dialect.pieces(self._texts(), size, body.first_line):
            body.bare_lines = []
            self.n_read += len(piece)
            yield replace(body.read_piece(piece, line), misfits=body.misfits, bare_lines=body.bare_lines)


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

    def read_piece(self, piece: str, first_line: int) -> Grid:
        data = b"\n" + piece.encode()  # pyarrow would drop a byte order mark at the very start.
        columns, irregular = self._parse(data)
        is_end = np.frombuffer(data, np.uint8) == ord("\n")
        if (is_end[1:] & is_end[:-1]).any():
            line_lengths = np.diff(np.flatnonzero(is_end))
            self.bare_lines += (first_line + np.flatnonzero(line_lengths == 1)).tolist()

        is_regular = np.ones(len(columns[0]) + len(irregular), bool)
        is_regular[list(irregular)] = False
        heights = np.ones(len(is_regular), np.int64)
        if len(heights) < np.count_nonzero(is_end) - 1:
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
        grid = Grid.joined([grid, Grid.of_rows(rows, self.width)])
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


FORMAT = Format(lambda content: True, read_delimited, _in_pieces)  # Any text may be a table.
