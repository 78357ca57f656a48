"""Telling the data from the other rows of a CSV file or a worksheet."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlrules.base.arrow import characters_of, keep, matches, to_numpy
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
_IS_ALPHANUMERIC = np.array([bytes([code]).isalnum() for code in range(256)])

Grids = Callable[[], Iterable[Grid]]  # Gives rows, a run at a time, whenever it is called.


def read_sheet(head: TableHead, grid: Grid, notices: list[Notice]) -> Source:
    """The table, without blank and ruled lines, repeated headers, totals and notes."""
    [source] = Sheet(head, lambda: [grid]).pieces(notices)
    return source


@dataclass
class _Run:
    """Some rows of data, and the lines of the other rows around them."""

    body: Grid
    blank: np.ndarray
    bare: np.ndarray  # Of the blank ones, those without even separators.
    repeats: list[int] = field(default_factory=list)
    footers: list[int] = field(default_factory=list)
    word_for_total: str | None = None  # With which the last row starts, though it is data.
    is_last: bool = False


class Sheet:
    """A table that comes in pieces. It is read in the same way wherever they are cut."""

    def __init__(self, head: TableHead, grids: Grids) -> None:
        self._head, self._header, self._grids = head, head.header, grids
        self._titles: dict[int, str] | None = None

    def pieces(self, notices: list[Notice]) -> Iterator[Source]:
        """The last one gets the notices."""
        for run in self._runs():
            if self._titles is None:
                self._titles = self._find_titles([run] if run.is_last else self._runs(), len(run.body.columns))
            last = int(run.body.lines[-1])
            if run.is_last:
                notices += self._notices(run)
            source = _named(self._header, self._titles, run.body, notices if run.is_last else [])
            is_above_end = run.blank < last if run.is_last else np.ones(len(run.blank), bool)
            is_row = ~np.isin(run.blank, run.bare)
            if len(source.names) == 1:  # There, an empty line is all that a blank row has.
                is_row |= is_above_end
            source.blank_lines = run.blank[is_row & is_above_end if run.footers else is_row].tolist()
            if run.is_last:
                source.has_skipped_rows = bool(self._head.further_lines) or any(line < last for line in run.repeats)
            else:
                source.notices.clear()
            yield source

    def _notices(self, run: _Run) -> Iterator[Notice]:
        if word := run.word_for_total:
            yield note(f"line {run.body.lines[-1]} starts with {word!r} but adds nothing up, so it was read as a row")
        if self._head.further_lines:
            skipped = listing(self._head.further_lines)
            yield note(f"further header rows (questions or units) were skipped: line {skipped}")
        if others := sorted([*self._head.title_lines, *run.repeats, *run.footers]):
            yield note(f"titles, notes, totals or repeated headers were skipped: line {listing(others)}")

    def _find_titles(self, runs: Iterable[_Run], width: int) -> dict[int, str]:
        """By the column's position. One with neither title nor values is left out."""
        titles = {index: " ".join(from_cell(clean(self._header.cell(index))).split()) for index in range(width)}
        runs = iter(runs)
        while not all(titles.values()) and (run := next(runs, None)):
            for index, title in titles.items():
                if not title and any(map(clean, pc.unique(run.body.columns[index]).to_pylist())):
                    titles[index] = f"column {index + 1}"
        return {index: title for index, title in titles.items() if title}

    def _sorted(self, grid: Grid) -> _Run:
        header = self._header
        may_be_ruled = grid.all_cells(lambda index, cells: _may_be_ruled(cells))
        is_blank = may_be_ruled.copy()
        is_blank[may_be_ruled] = grid.keep(may_be_ruled).is_blank()
        is_ruled = grid.confirmed(may_be_ruled & ~is_blank, lambda row: row.is_empty)
        may_be_header = grid.all_cells(lambda index, cells: _contain(cells, header.cell(index)))
        is_header = grid.confirmed(may_be_header, header.repeats)
        body = grid.keep(~(is_blank | is_ruled | is_header))
        return _Run(body, grid.lines[is_blank], np.asarray(grid.bare_lines, np.int64), grid.lines[is_header].tolist())

    def _runs(self) -> Iterator[_Run]:
        """The last rows are held back until it is known whether they end the table."""
        runs = map(self._sorted, self._grids())
        held, fault = next(runs), None
        for run in runs:
            cut = len(held.body) - 1
            while cut > 0 and _may_be_footer(held.body.row(cut), self._header):
                cut -= 1
            if cut > 0:
                body, line = held.body.part(0, cut), held.body.lines[cut]
                # As in a table that is read at once, a fault in the quotes further down comes first.
                if not (fault := fault or _first_misfit(body)):
                    yield _Run(body, held.blank[held.blank < line], held.bare)
                blank, bare = held.blank[held.blank > line], held.bare[held.bare > line]
                held = _Run(held.body.part(cut), blank, bare, held.repeats)
            blank, bare = np.append(held.blank, run.blank), np.append(held.bare, run.bare)
            held = _Run(Grid.joined([held.body.part(0), run.body]), blank, bare, held.repeats + run.repeats)
        if fault:
            raise fault
        yield self._ended(held)

    def _ended(self, run: _Run) -> _Run:
        """The last run, without its footers."""
        if not len(run.body):
            raise InputError(f"has column names in line {self._header.line}, but no rows below them")

        def above() -> Iterator[Grid]:
            """All rows above the last. Only a total needs them, so they are read again."""
            first = run.body.lines[0]
            earlier = takewhile(lambda grid: not len(grid) or grid.lines[0] < first, self._grids())
            bodies = (self._sorted(grid.keep(grid.lines < first)).body for grid in earlier)
            return filter(len, chain(bodies, [run.body.part(0, -1)]))

        while len(run.body) > 1 and _ends_in_footer(run.body, above, self._header):
            run.footers.append(int(run.body.lines[-1]))
            run.body = run.body.part(0, -1)
        if fault := _first_misfit(run.body):
            raise fault
        run.word_for_total = _word_for_total(run.body.row(len(run.body) - 1), above)
        run.is_last = True
        return run


def _first_misfit(body: Grid) -> InputError | None:
    lines = body.lines[np.isin(body.lines, list(body.misfits))].tolist()
    return InputError(f"line {lines[0]}: {body.misfits[lines[0]]}") if lines else None


def _may_be_ruled(cells: pa.Array) -> np.ndarray:
    """Most cells start with a letter or a digit, or with a sign and a digit. That spares them the pattern."""
    characters, offsets = characters_of(cells)
    may_be = np.ones(len(cells), bool)
    if len(characters):
        starts, ends = offsets[:-1], offsets[1:]
        has_sign = characters.take(starts, mode="clip") == ord("-")
        after_sign = np.where(has_sign, starts + 1, starts)
        is_alphanumeric = _IS_ALPHANUMERIC.take(characters.take(after_sign, mode="clip"))
        may_be = (after_sign >= ends) | ~is_alphanumeric
    may_be[may_be] = matches(keep(cells, may_be), _MAY_BE_RULED)
    return may_be


def _contain(cells: pa.Array, text: str) -> np.ndarray:
    return to_numpy(pc.find_substring(cells, text), np.int32) >= 0


def _named(header: Row, titles: dict[int, str], body: Grid, notices: list[Notice]) -> Source:
    names, repeated = unique_names(list(titles.values()), notices)
    source = Source(names, body.lines, repeated=repeated, notices=notices)
    for name, index in zip(names, titles, strict=True):
        source.written[name] = cells_of(body.columns[index])
        if header.cell(index) and header.cells[index] != name == titles[index]:
            source.titles[name] = header.cells[index]
    return source


def _first_cell(row: Row) -> str:
    """The first that is not blank."""
    return next((cell.strip() for cell in row.cells if cell.strip()), "")


def _word_for_total(last: Row, above: Grids) -> str | None:
    """The word for a total that starts the last row, unless it is also a value further up."""
    word = _first_cell(last)
    if not _TOTAL.fullmatch(word):
        return None
    return None if any(matches(cells, f" *{word} *").any() for grid in above() for cells in grid.columns) else word


def _is_lone_phrase(row: Row, header: Row) -> bool:
    return row.n_filled == 1 and " " in row.cell(0) and header.n_filled > 2


def _may_be_footer(row: Row, header: Row) -> bool:
    return bool(_TOTAL.fullmatch(_first_cell(row))) or _is_lone_phrase(row, header)


def _ends_in_footer(body: Grid, above: Grids, header: Row) -> bool:
    """Whether the last row is a total or a note, rather than data."""
    last, previous = body.row(len(body) - 1), body.row(len(body) - 2)
    if _TOTAL.fullmatch(_first_cell(last)):
        # The word can also be a category, such as a brand. A real total has gaps, or adds up.
        if not _word_for_total(last, above):
            return False
        is_full = any(last.n_filled >= grid.n_filled().min() for grid in above())
        return not is_full or _adds_up(last, above)
    # A note is a phrase that stands alone and apart.
    return _is_lone_phrase(last, header) and (last.line > previous.line + 1 or previous.n_filled == 1)


def _adds_up(last: Row, above: Grids) -> bool:
    """Whether some cell of the last row is the sum of several numbers above it."""
    sums, counts = np.zeros((2, len(last.cells), 2))  # By column, and by the style of the numbers.
    for grid in above():
        for index, cells in enumerate(map(cells_of, grid.columns)):
            values = np.nan_to_num(_in_both_styles(cells))
            sums[index] += values.sum(axis=1)
            counts[index] += np.count_nonzero(values, axis=1)
    totals = np.array([_in_both_styles(Cells.of([cell]))[:, 0] for cell in last.cells])
    return bool(((counts > 1) & np.isclose(sums, totals, rtol=0.01)).any())  # Cells are rounded.


def _in_both_styles(cells: Cells) -> np.ndarray:
    return np.array([cells.spread(values) for values in cells.as_numbers.by_style.values()])
