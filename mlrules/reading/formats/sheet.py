"""Finding the table in the rows of a CSV file or a worksheet."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.base.text import from_cell
from mlrules.reading.cells import Cells, clean
from mlrules.reading.source import Source

_VALUE = re.compile(r"[-+]?[0-9][-0-9.,/: ]*|yes|no|true|false", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
_RULE = re.compile(r"[-=_*+:| ]*|```\w*")


class Row(NamedTuple):
    """The cells of a row, and the line of the file in which it starts."""

    line: int
    cells: list[str]

    @property
    def n_filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())


def read_sheet(all_rows: Iterable[Row], usual_style: str, is_padded: bool, notices: list[str]) -> Source:
    """With `is_padded`, as in CSV, every row is expected to have a cell for every column."""
    rows, empty = list[Row](), list[Row]()
    for row in all_rows:
        if _is_empty(row):
            empty.append(row)
        else:
            rows.append(row)
    if not rows:
        raise InputError("is empty; it needs a row of column names and then the data")
    header, body, skipped = _find_table(rows, notices)
    grid = _grid(header, body, is_padded)
    titles = _titles(header, grid)
    names, repeated = _unique(list(titles.values()), notices)
    lines = np.array([row.line for row in body])
    among_data = range(header.line + 1, body[-1].line)
    empty_lines = [row.line for row in empty if row.line in among_data]
    if empty_lines:
        notices.append(f"empty rows among the data were skipped: line {listing(empty_lines)}")
    return Source(
        names,
        lines,
        written={name: Cells.of(grid[:, index]) for name, index in zip(names, titles, strict=True)},
        usual_style=usual_style,
        repeated=repeated,
        has_skipped_rows=bool(empty_lines) or any(line in among_data for line in skipped),
        notices=notices,
    )


def _find_table(rows: list[Row], notices: list[str]) -> tuple[Row, list[Row], list[int]]:
    """The header, the rows of data, and the lines of all other rows."""
    start = _header_position(rows)
    header, body = rows[start], rows[start + 1 :]
    skipped = [row.line for row in rows[:start]]
    while len(body) > 1 and _is_footer(body, header):
        skipped.append(body.pop().line)
    skipped += [row.line for row in body if row.cells == header.cells]
    body = [row for row in body if row.cells != header.cells]
    if not body:
        raise InputError(f"has column names in line {header.line}, but no rows below them")
    if word := _word_for_total(body):
        notices.append(f"line {body[-1].line} starts with {word!r} but adds nothing up, so it was read as a row")
    if skipped:
        notices.append(f"titles, notes, totals or repeated headers were skipped: line {listing(sorted(skipped))}")
    return header, body, skipped


def _titles(header: Row, grid: np.ndarray) -> dict[int, str]:
    """The title of each column, by position. One with neither title nor values is left out."""
    titles = {}
    for index, cells in enumerate(grid.T):
        written = header.cells[index] if index < len(header.cells) else ""
        title = " ".join(from_cell(clean(written)).split())
        if title:
            titles[index] = title
        elif "".join(cells).strip():
            titles[index] = f"column {index + 1}"
    return titles


def _values(row: Row) -> list[str]:
    """The cells that look like data rather than names: numbers, dates, yes and no."""
    return [cell.strip() for cell in row.cells if _VALUE.fullmatch(cell.strip())]


def _is_empty(row: Row) -> bool:
    """Also true of a ruled line."""
    text = "".join(row.cells).strip()
    if not text:
        return True
    return bool(_RULE.fullmatch(text)) and any(len(cell.strip()) > 2 for cell in row.cells)


def _header_position(rows: list[Row]) -> int:
    """The first row that is as full as any, unless that is data under a header with gaps."""
    top = rows[:50]
    most = max(row.n_filled for row in top)
    position = next(index for index, row in enumerate(top) if row.n_filled == most)

    lacks_only_first = False
    if position > 0:
        previous = top[position - 1]
        lacks_only_first = previous.n_filled == most - 1 and not previous.cells[0].strip()
    if _values(top[position]) or lacks_only_first:
        # The header is then the nearest row above that has only names and is at least half full.
        for index in reversed(range(position)):
            if 2 * top[index].n_filled >= most and not _values(top[index]):
                position = index
                break
    header = top[position]
    values = _values(header)
    # Years or positions can be names; repeated values, fractions and yes or no cannot.
    could_be_names = len(set(values)) == len(values) and all(map(str.isdigit, values))
    if 2 * len(values) > header.n_filled and not could_be_names:
        raise InputError(
            f"line {header.line} holds values where the column names should be; add a row of names above it"
        )
    return position


def _first_cell(row: Row) -> str:
    """The first that is not blank."""
    return next(cell for cell in row.cells if cell.strip()).strip()


def _word_for_total(body: list[Row]) -> str | None:
    """The word for a total that starts the last row, unless it is also a value further up."""
    word = _first_cell(body[-1])
    if _TOTAL.fullmatch(word) and not any(word in row.cells for row in body[:-1]):
        return word
    return None


def _is_footer(body: list[Row], header: Row) -> bool:
    """Whether the last row is a total or a note, rather than data."""
    last = body[-1]
    first = _first_cell(last)
    if _TOTAL.fullmatch(first):
        # The word can also be a category, such as a brand. A real total has gaps, or adds up.
        is_full = last.n_filled >= min(row.n_filled for row in body[:-1])
        return bool(_word_for_total(body)) and (not is_full or _adds_up(body))
    # A note is a phrase that stands alone and apart.
    is_apart = last.line > body[-2].line + 1 or body[-2].n_filled == 1
    is_lone_phrase = last.n_filled == 1 and " " in first and bool(last.cells[0].strip())
    return is_lone_phrase and is_apart and header.n_filled > 2


def _adds_up(body: list[Row]) -> bool:
    """Whether some cell of the last row is the sum of several numbers above it."""
    for index in range(len(body[-1].cells)):
        cells = Cells.of(row.cells[index] if index < len(row.cells) else "" for row in body)
        for values in map(cells.spread, cells.as_numbers.by_style.values()):
            above = np.nan_to_num(values[:-1])
            if np.count_nonzero(above) > 1 and np.isclose(above.sum(), values[-1], rtol=0.01):  # Cells are rounded.
                return True
    return False


def _grid(header: Row, body: list[Row], is_padded: bool) -> np.ndarray:
    """The cells as a rectangle. With `is_padded`, a row that does not fit is an error."""
    n_named = max(index for index, cell in enumerate(header.cells, 1) if cell.strip())
    width = len(header.cells) if is_padded else max(len(row.cells) for row in [header, *body])
    limits.check(width, limits.COLUMNS, "columns")
    limits.check(width * len(body), limits.SHEET_CELLS, "cells")
    grid = np.full((len(body), width), "", dtype=object)
    [(usual_width, _)] = Counter(len(row.cells) for row in body).most_common(1)
    for cells, row in zip(grid, body, strict=True):
        # A row that is longer than the others has its values shifted, even if the last ones are empty.
        spills_over = bool("".join(row.cells[width:]).strip())
        is_shifted = len(row.cells) > max(width, usual_width) and bool(row.cells[width - 1].strip())
        is_long = spills_over or is_shifted
        if is_padded and (len(row.cells) < n_named or is_long):
            remedy = "quote any value that contains the separator" if is_long else "complete or remove the row"
            raise InputError(f"line {row.line}: expected {n_named} values, found {len(row.cells)}; {remedy}")
        cells[: len(row.cells)] = row.cells[:width]
    return grid


def _unique(titles: list[str], notices: list[str]) -> tuple[list[str], set[str]]:
    """Distinct names, as in "age" and "age (2)", and the titles that were repeated."""
    names, taken, seen = [], set(titles), Counter[str]()
    for title in titles:
        name = title
        while seen[title] and name in taken:
            seen[title] += 1
            name = f"{title} ({seen[title]})"
        if name != title:
            notices.append(f"a further column named {title!r} is called {name!r}")
        seen[title] = max(seen[title], 1)
        taken.add(name)
        names.append(name)
    return names, {title for title, count in seen.items() if count > 1}
