"""What kind of feature a column of text cells is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mlrules.base.errors import InputError, listing
from mlrules.data.names import NAMED_ID, fold
from mlrules.data.table import Feature, Table, from_columns
from mlrules.data.words import is_free_text
from mlrules.reading.dates import read_dates
from mlrules.reading.numbers import read_numbers, read_plain_numbers
from mlrules.reading.source import Habit, Source

_MISSING = {"", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
# Among words these are values: NA is also Namibia.
_MISSING_AMONG_NUMBERS = {
    "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "\\n", "-", "--", "–", "—", ".",
}  # fmt: skip
_MARKS = {"decimal_point": ".", "decimal_comma": ","}
_WANTS = dict.fromkeys(["numeric", *_MARKS], "number") | dict.fromkeys(["date", "day_first", "month_first"], "date")


def clean(cell: str) -> str:
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")


@dataclass
class _Column:
    name: str
    cells: np.ndarray  # The distinct ones, in order of appearance.
    codes: np.ndarray  # Each row's position in `cells`.
    hint: str | None
    units: set[str] = field(default_factory=set)  # Filled with `readings`.

    @cached_property
    def is_blank(self) -> np.ndarray:
        return np.array([cell in _MISSING or cell.lower() in _MISSING_AMONG_NUMBERS for cell in self.cells], bool)

    @cached_property
    def readings(self) -> dict[str, np.ndarray]:
        """The ways to read the cells that are not blank as numbers or dates; none if they are words."""
        cells, wanted = self.cells[~self.is_blank], _WANTS.get(self.hint or "")
        if self.hint and not wanted:
            return {}
        plain = read_plain_numbers(cells) if wanted != "date" and self.hint != "decimal_comma" else None
        if plain is not None:
            has_point = any("." in cell for cell in cells)
            return {".": plain} | ({} if has_point else {",": plain}) if len(cells) or wanted else {}
        n_rows = np.bincount(self.codes)[~self.is_blank]
        for kind in ("number", "date"):
            if wanted in (None, kind):
                if kind == "number":
                    readings, self.units = read_numbers(cells.tolist())
                else:
                    readings = read_dates(cells.tolist())
                if wanted or 2 * n_rows[~np.isnan(np.fmax(*readings.values()))].sum() > n_rows.sum():
                    chosen = _MARKS.get(self.hint or "", self.hint)
                    return {chosen: readings[chosen]} if chosen in readings else readings
        return {}

    @property
    def fitting(self) -> list[str]:
        return [way for way, values in self.readings.items() if np.isfinite(values).all()]

    def first(self, among_values: np.ndarray, lines: np.ndarray) -> str:
        """The place and content of the first cell for which the mask over the cells that are not blank holds."""
        code = np.flatnonzero(~self.is_blank)[among_values.argmax()]
        return f"line {lines[(self.codes == code).argmax()]}: column {self.name!r} has {self.cells[code]!r:.60}"


def type_columns(source: Source, grid: np.ndarray, hints: Mapping[str, str], usual_mark: str | None) -> Table:
    """`usual_mark` is the decimal mark to assume if no cell of the file shows which it is."""
    columns = []
    for name, cells in zip(source.names, grid.T, strict=True):
        codes, distinct = pd.factorize(cells)
        columns.append(_Column(name, np.array(list(map(clean, distinct)), dtype=object), codes, hints.get(name)))
    # What one column shows about the file's habits settles the doubtful ones.
    shown = {column.fitting[0] for column in columns if len(column.fitting) == 1}
    typed = [
        _as_values(column, shown, usual_mark, source) if column.readings else _as_words(column, source.notices)
        for column in columns
    ]
    return from_columns(typed, len(grid))


def _as_values(column: _Column, shown: set[str], usual_mark: str | None, source: Source) -> tuple[Feature, np.ndarray]:
    readings, ways = column.readings, column.fitting
    is_number = "." in readings or "," in readings
    if not ways:
        unread = min((~np.isfinite(values) for values in readings.values()), key=np.count_nonzero)
        otherwise = "" if column.hint else f", or {how_to_set(column.name, 'nominal')} if they are categories"
        raise InputError(
            f"{column.first(unread, source.lines)} where {'numbers' if is_number else 'dates'} in one style are "
            f"expected; correct the cell or leave it empty{otherwise}"
        )
    earlier = source.habits.get(column.name)
    if (differ := readings[ways[0]] != readings[ways[-1]]).any():
        assumed = {earlier.way if earlier else None, None if "," in "".join(column.cells) else usual_mark}
        ways = [way for way in ways if way in shown] or [way for way in ways if way in assumed]
        if len(ways) != 1:
            first, second = _MARKS if is_number else readings
            raise InputError(
                f"{column.first(differ, source.lines)}, which can be read in two ways; "
                f"{how_to_set(column.name, first)}, or the same with {second}"
            )
    habit = Habit(ways[0] if len(ways) == 1 else "", max(column.units, default="") if is_number else "")
    if earlier and earlier.unit != habit.unit and not column.is_blank.all():
        change = (
            f"column {column.name!r} is in {habit.unit or 'no unit'} here, and was in "
            f"{earlier.unit or 'no unit'} in training"
        )
        if earlier.unit and habit.unit:
            raise InputError(f"{change}; convert it")
        source.notices.append(f"warning: {change}; its numbers are taken as they stand")
    is_settled = column.hint or (NAMED_ID.search(column.name) and 2 * len(column.cells) > len(column.codes))
    if is_number and not is_settled and any(cell[:1] == "0" and cell[1:].isdigit() for cell in column.cells):
        source.notices.append(
            f"column {column.name!r} has leading zeros but is read as numbers; if they are codes, "
            f"{how_to_set(column.name, 'nominal')}"
        )
    source.habits[column.name] = habit
    values = np.full(len(column.cells), np.nan)
    values[~column.is_blank] = readings[ways[0]]
    return Feature(column.name, "numeric" if is_number else "date"), values[column.codes]


def _as_words(column: _Column, notices: list[str]) -> tuple[Feature, np.ndarray]:
    counts: Counter[str] = Counter()
    for cell, count in zip(column.cells, np.bincount(column.codes).tolist(), strict=True):
        if cell not in _MISSING:
            counts[cell] += count
    if len(column.units) > 1 and len(counts) > 10 and all(cell[0].isdigit() for cell in counts):
        notices.append(
            f"column {column.name!r} is not read as numbers, because it mixes units: {listing(sorted(column.units), 4)}"
        )
    if column.hint == "text" or (not column.hint and is_free_text(counts)):
        return Feature(column.name, "text"), column.cells[column.codes]
    spelling = usual_spellings(counts, column.name, notices)
    values = sorted(set(spelling.values()), key=lambda value: (value.casefold(), value))
    position = {value: float(index) for index, value in enumerate(values)}
    codes = np.array([position[spelling[cell]] if cell in spelling else np.nan for cell in column.cells])
    return Feature(column.name, "nominal", tuple(values)), codes[column.codes]


def usual_spellings(counts: Mapping[str, int], column: str, notices: list[str]) -> dict[str, str]:
    """For each value, the most frequent of those that differ from it only in case, spacing or a last period."""

    def key(value: str) -> str:
        # In a short code, case may matter.
        return fold(value).removesuffix(".") if len(value) > 2 or fold(value) == "no" else value

    usual: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        usual.setdefault(key(value), value)
    if merged := [f"{value!r} as {usual[key(value)]!r}" for value in counts if usual[key(value)] != value]:
        notices.append(f"in column {column!r}, spellings were merged: {listing(merged, 3)}")
    return {value: usual[key(value)] for value in counts}


def how_to_set(column: str, kind: str) -> str:
    name = column if re.fullmatch(r"[\w.-]+", column) else f'"{column}"'
    return f"pass --column {name}={kind} (in a config, columns: {{{name}: {kind}}})"
