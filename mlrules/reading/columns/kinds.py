"""The kinds of column. Each accepts or declines a column in training, and then parses its cells, also in new rows.

All that accepting settles is noted in the `Column`. So what a new cell is read as never depends on the other rows.
"""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import note, warning
from mlrules.base.remedies import how_to_read
from mlrules.data.matching import category_positions
from mlrules.data.names import alphabetical, name_words, usual_spellings
from mlrules.data.schema import Column
from mlrules.data.tokenisers import newest_version
from mlrules.data.words import is_free_text
from mlrules.reading.cells.dates import COUNTS
from mlrules.reading.cells.units import CURRENCIES, convertible, is_same_unit, usual_units
from mlrules.reading.cells.written import MISSING, Cells, Readings
from mlrules.reading.columns.lists import choose_separators, is_written_as_lists, looks_like_lists, read_lists
from mlrules.reading.source import Source

_FEW_VALUES = 20  # So few may well be categories, as "2 years" is beside "10+ years".
_YEARS_AHEAD = 20  # How far into the future a year of two digits may lie, unless it is one of birth.
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob", "geburtsdatum"}
_DATE_NAME = re.compile(
    r"(?<!\bto )\b(\w*dat(e|um)|dates|fecha|datetime|timestamp|deadline|dob|birthday)\b(?<!candidate)(?<!mandate)"
    r"|\w (at|on)$|^(day|time|created|updated|modified|opened|closed|due|born|start|end)( time)?$"
)


class Cue(NamedTuple):
    """A column in training, and what is known of it beforehand."""

    source: Source
    name: str
    wish: Column | None = None  # As the user or the format has set it.

    @property
    def cells(self) -> Cells:
        return self.source.cells(self.name)

    def error(self, is_at_fault: np.ndarray, cause: str, remedy: str) -> "CellError":
        """About the first of these cells, which are counted without the blank ones."""
        cells = self.cells
        row = cells.first_row(is_at_fault)
        return CellError(f"{self.source.where(row)}: column {self.name!r} has {cells.cell(row)!r:.60}{cause}; {remedy}")

    def is_mostly(self, is_chosen: np.ndarray) -> bool:
        cells = self.cells
        if is_chosen.all():
            return bool(cells.counts.any(where=~cells.is_blank))
        n_rows = cells.counts[~cells.is_blank]
        return bool(2 * n_rows[is_chosen].sum() > n_rows.sum())


class CellError(InputError):
    """A cell is not plainly what the rest of its column is."""


class Kind:
    def accept(self, cue: Cue) -> list[Column]:
        """The columns that it makes of this one: mostly one, and none if it declines. A wish is never declined."""
        raise NotImplementedError

    def parse(self, cue: Cue, column: Column, siblings: Sequence[Column]) -> np.ndarray:
        """The column's cells as a `Table` holds them. `siblings` are all that come from the same input column."""
        raise NotImplementedError


class _Measured(Kind):
    """Numbers and dates, which can be written in two styles."""

    noun: str

    def readings(self, cue: Cue, column: Column) -> Readings:
        raise NotImplementedError

    def proven_style(self, cue: Cue, column: Column) -> str:
        """The style that the cells themselves show, if only one fits them."""
        fitting = self.readings(cue, column).fitting
        return fitting[0] if len(fitting) == 1 else ""

    def in_style(self, cue: Cue, column: Column) -> np.ndarray:
        """The values of the cells that are not blank."""
        readings = self.readings(cue, column)
        if column.style:
            return self._in_known_style(cue, column, readings)
        fitting = readings.fitting
        if not fitting:
            is_unread = min((~np.isfinite(values) for values in readings.by_style.values()), key=np.count_nonzero)
            raise self.unreadable(cue, is_unread)
        first, second = readings.by_style.values()
        is_doubtful = np.isfinite(first) & np.isfinite(second) & (first != second)
        if not is_doubtful.any():
            return readings.by_style[fitting[0]]
        if cue.source.usual_style in fitting and not cue.cells.has_comma:
            return readings.by_style[cue.source.usual_style]
        one, other = readings.by_style
        remedy = f"{how_to_read(cue.name, self.setting(column, one))}, or the same with {self.setting(column, other)}"
        raise cue.error(is_doubtful, ", which can be read in two ways", remedy)

    def _in_known_style(self, cue: Cue, column: Column, readings: Readings) -> np.ndarray:
        values = readings.by_style[column.style]
        if cue.source.stores_numbers and "decimal_point" in readings.by_style:
            values = np.where(np.isnan(values), readings.by_style["decimal_point"], values)
        is_unread = ~np.isfinite(values)
        if not is_unread.any():
            return values
        [other] = set(readings.by_style) - {column.style}
        if not np.isfinite(readings.by_style[other][is_unread]).all():
            raise self.unreadable(cue, is_unread & ~np.isfinite(readings.by_style[other]))
        remedy = f"correct the cell or, if the whole column is written so, {how_to_read(cue.name, other)}"
        raise cue.error(is_unread, f", but its {self.noun} are read in the style {column.style}", remedy)

    def setting(self, column: Column, style: str) -> str:
        """The value of `columns` that gives this style."""
        return style

    def unreadable(self, cue: Cue, is_unread: np.ndarray) -> CellError:
        otherwise = "" if cue.wish else f", or {how_to_read(cue.name, 'nominal')} if they are categories"
        cause = f" where {self.noun} in one style are expected"
        return cue.error(is_unread, cause, f"correct the cell or leave it empty{otherwise}")


def _wrong_kind(cue: Cue, given: str, column: Column) -> InputError:
    return InputError(f"column {cue.name!r} is {given} here, but must be {column.kind}; convert it")


class Number(_Measured):
    noun = "numbers"

    def readings(self, cue: Cue, column: Column) -> Readings:
        return cue.cells.as_numbers

    def accept(self, cue: Cue) -> list[Column]:
        """A column with several units, such as "90 min" and "2 Seasons", gives a number for each."""
        column = cue.wish or Column(cue.name)
        declared = cue.source.declared_feature(cue.name)
        if declared and declared.kind == "numeric":
            return [replace(column, unit=cue.source.units.get(cue.name, ""))]
        readings = cue.cells.as_numbers
        if not cue.wish and not cue.is_mostly(readings.is_readable):
            return []
        if readings.units is None or not cue.is_mostly(readings.units != ""):
            self._note_leading_zeros(cue)
            currencies = CURRENCIES.intersection([] if readings.units is None else readings.units)
            return [replace(column, unit=min(currencies, default=""))]
        units = usual_units(readings.units)
        names = [f"{cue.name} ({unit})" for unit in units]
        if not cue.wish and (not self._are_measurements(cue, units) or set(names) & set(cue.source.names)):
            return []
        if cue.wish or len(units) == 1:
            return [replace(column, unit=units[0] if units else "")]
        text = f"has several units, so it gives a number for each: {listing(names)}"
        if mixed := convertible(units):
            remedy = f"it mixes units of one quantity ({listing(mixed)}), and one of them would give better rules"
            cue.source.notices.append(warning(text, remedy, column=cue.name))
        else:
            cue.source.notices.append(note(text, column=cue.name))
        return [Column(name, unit=unit, part_of=cue.name) for name, unit in zip(names, units, strict=True)]

    def _are_measurements(self, cue: Cue, units: list[str]) -> bool:
        readings, filled = cue.cells.as_numbers, cue.cells.filled
        are_codes = set(map(str.lower, units)) <= {"b", "d"} and not any(" " in cell for cell in filled)  # As 3D is.
        if not units or are_codes:
            return False
        is_tidy = readings.is_readable.all() and readings.units is not None and readings.units.all()
        return bool(is_tidy) or len(filled) > _FEW_VALUES or not units[0].isalpha()

    def _note_leading_zeros(self, cue: Cue) -> None:
        if not cue.wish and cue.cells.has_leading_zeros:
            remedy = f"if they are codes, {how_to_read(cue.name, 'nominal')}"
            cue.source.notices.append(note("has leading zeros but is read as numbers", remedy, column=cue.name))

    def parse(self, cue: Cue, column: Column, siblings: Sequence[Column]) -> np.ndarray:
        declared = cue.source.declared_feature(cue.name)
        if declared and declared.kind == "date":
            raise _wrong_kind(cue, "date", column)
        if declared and declared.kind == "numeric":
            values = cue.source.declared_column(cue.name)
            unit = cue.source.units.get(cue.name, "")
            if unit != column.unit and not np.isnan(values).all():
                is_filled = ~cue.cells.is_blank
                self._check_unit(cue, unit, np.ones(is_filled.sum(), bool), siblings, is_alone=True)
            return values
        values, units = self.in_style(cue, column), cue.cells.as_numbers.units
        if units is None and not column.unit:
            return cue.cells.spread(values)
        units = np.full(len(values), "", dtype=object) if units is None else units
        found = list(dict.fromkeys(units))
        is_alone = all(is_same_unit(unit, found[0]) for unit in found)
        is_ours = np.ones(len(values), bool)
        for unit in found:
            has_unit = units == unit
            if not any(is_same_unit(unit, sibling.unit) for sibling in siblings):
                self._check_unit(cue, unit, has_unit, siblings, is_alone)
            elif not is_same_unit(unit, column.unit):
                is_ours[has_unit] = False
        return cue.cells.spread(np.where(is_ours, values, np.nan))

    def _check_unit(
        self, cue: Cue, unit: str, has_unit: np.ndarray, siblings: Sequence[Column], is_alone: bool
    ) -> None:
        """Refuse numbers in a unit that is not the column's, unless only one of the two is named and no scale."""
        expected = siblings[0].unit
        if is_same_unit(unit, expected) or (not unit and expected in CURRENCIES and not is_alone):
            return
        cause = f", but its numbers are in {' or '.join(sibling.unit for sibling in siblings) or 'no unit'}"
        if (unit and expected) or len(siblings) > 1 or not is_alone:
            raise cue.error(has_unit, cause, "convert the cell or leave it empty")
        if "%" in (unit, expected):
            if cue.wish and cue.wish.is_set and not cue.wish.style:
                return
            remedy = f"write {'30% for 0.3' if expected else '30% as training did'}"
            raise cue.error(has_unit, cause, f"{remedy} or, if 30 stands for 30%, {how_to_read(cue.name, 'numeric')}")
        text = f"is in {unit or 'no unit'} here, and was in {expected or 'no unit'} in training"
        cue.source.notices.append(warning(text, "its numbers are taken as they stand", column=cue.name))


class Date(_Measured):
    noun = "dates"

    def readings(self, cue: Cue, column: Column) -> Readings:
        is_of_birth = not _BIRTH_WORDS.isdisjoint(name_words(cue.name))
        return cue.cells.as_dates(column.last_year or date.today().year + (0 if is_of_birth else _YEARS_AHEAD))

    def setting(self, column: Column, style: str) -> str:
        return f"date_{style}" if column.is_set else style

    def accept(self, cue: Cue) -> list[Column]:
        column = cue.wish or Column(cue.name, "date")
        declared = cue.source.declared_feature(cue.name)
        if declared and declared.kind == "date":
            return [column]
        if (cue.wish or is_date_name(cue.name)) and (style := self._counted_in(cue)):
            if not cue.wish:
                remedy = f"if they are plain numbers, {how_to_read(cue.name, 'numeric')}"
                cue.source.notices.append(note("holds dates that are written as numbers", remedy, column=cue.name))
            return [replace(column, style=style)]
        if cue.wish:
            return [column]
        if declared or cue.is_mostly(cue.cells.as_numbers.is_readable):
            return []
        return [column] if cue.is_mostly(self.readings(cue, column).is_readable) else []

    def _numbers(self, cue: Cue) -> np.ndarray:
        """For each row; NaN where it has no number."""
        declared = cue.source.declared_feature(cue.name)
        if declared and declared.kind == "numeric":
            return cue.source.declared_column(cue.name)
        with_point, with_comma = cue.cells.as_numbers.by_style.values()
        return cue.cells.spread(np.where(np.isnan(with_point), with_comma, with_point))

    def _counted_in(self, cue: Cue) -> Any:
        """The style in which the column's numbers count dates, or "". A few may be stand-ins, such as 0."""
        numbers = self._numbers(cue)
        numbers = numbers[~np.isnan(numbers)]
        for style, count in COUNTS.items():
            within = numbers[(count.least <= numbers) & (numbers <= count.most)]
            if len(within) > 0.9 * len(numbers) and np.isfinite(count.to_seconds(within)).all():
                return style
        return ""

    def parse(self, cue: Cue, column: Column, siblings: Sequence[Column]) -> np.ndarray:
        declared = cue.source.declared_feature(cue.name)
        if declared and declared.kind == "date":
            return cue.source.declared_column(cue.name)
        if column.style not in COUNTS:
            if declared and declared.kind == "numeric":
                raise _wrong_kind(cue, "numeric", column)
            return cue.cells.spread(self.in_style(cue, column))
        count, numbers = COUNTS[column.style], self._numbers(cue)
        seconds = count.to_seconds(np.where((numbers > 0) & (numbers <= count.most), numbers, np.nan))
        if declared and not (numbers > count.most).any():
            return seconds
        # A spreadsheet may have saved the same column with its dates written out, in whole or in part.
        cells = cue.cells
        one, other = map(cells.spread, self.readings(cue, column).by_style.values())
        written = np.where(np.isnan(one) | np.isnan(other) | (one == other), np.fmax(one, other), np.nan)
        seconds = np.where(np.isnan(numbers), written, seconds)
        is_unread = np.isnan(seconds) & (numbers != 0) & ~cells.is_blank[cells.codes]
        if is_unread.any():
            raise self.unreadable(cue, np.isin(np.flatnonzero(~cells.is_blank), cells.codes[is_unread]))
        return seconds


def _count_values(cells: Cells) -> Counter[str]:
    """The number of rows with each value that is not missing."""
    counts: Counter[str] = Counter()
    for cell, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        if count and cell not in MISSING:
            counts[cell] += count
    return counts


class List(Kind):
    def accept(self, cue: Cue) -> list[Column]:
        cells = cue.cells
        if not cue.wish and not is_written_as_lists(cells):
            if not (looks_like_lists(cells) and is_free_text(_count_values(cells))):
                return []
            remedy = f"if it is running text, {how_to_read(cue.name, 'words')}"
            cue.source.notices.append(note("is read as a list of items", remedy, column=cue.name))
        column = cue.wish or Column(cue.name, "list")
        return [replace(column, tokeniser=newest_version("list"), separators=choose_separators(cells))]

    def parse(self, cue: Cue, column: Column, siblings: Sequence[Column]) -> np.ndarray:
        return read_lists(cue.cells, column.separators)


class Text(Kind):
    def accept(self, cue: Cue) -> list[Column]:
        if not cue.wish and not is_free_text(_count_values(cue.cells)):
            return []
        return [replace(cue.wish or Column(cue.name, "text"), tokeniser=newest_version("text"))]

    def parse(self, cue: Cue, column: Column, siblings: Sequence[Column]) -> np.ndarray:
        return cue.cells.strings()


class Category(Kind):
    def accept(self, cue: Cue) -> list[Column]:
        column = cue.wish or Column(cue.name, "nominal")
        declared = cue.source.declared_feature(cue.name)
        if declared and declared.kind == "nominal":
            return [replace(column, categories=declared.values)]
        spelling = usual_spellings(_count_values(cue.cells), cue.name, cue.source.notices)
        return [replace(column, categories=tuple(alphabetical(spelling.values())), is_inferred=True)]

    def parse(self, cue: Cue, column: Column, siblings: Sequence[Column]) -> np.ndarray:
        cells, marks = cue.cells, MISSING.difference(column.categories)
        values = ["" if cell in marks else cell for cell in cells.distinct]
        return category_positions(values, column.feature, cue.source.notices)[cells.codes]


# By `Column.kind`. A column is offered to them in this order.
KINDS: dict[str, Kind] = {"date": Date(), "numeric": Number(), "list": List(), "text": Text(), "nominal": Category()}


def settle_styles(accepted: Sequence[tuple[Cue, Column]]) -> list[Column]:
    """Give numbers and dates the style that their cells show or, where both fit, that of the file's other columns."""
    proven = {}
    for cue, column in accepted:
        kind = KINDS[column.kind]
        declared = cue.source.declared_feature(cue.name)
        if isinstance(kind, _Measured) and not column.style and not (declared and declared.kind == column.kind):
            proven[column.name] = kind.proven_style(cue, column)
    columns = []
    for cue, column in accepted:
        kind = KINDS[column.kind]
        if isinstance(kind, _Measured) and column.name in proven:
            style: Any = proven[column.name] or _likelier_style(cue, kind.readings(cue, column), set(proven.values()))
            column = replace(column, style=style)
        columns.append(column)
    return columns


def _likelier_style(cue: Cue, readings: Readings, shown: set[str]) -> str:
    """Empty where the style makes no difference, or nothing tells it."""
    one, other = readings.by_style.values()
    if len(readings.fitting) < 2 or np.array_equal(one, other):
        return ""
    if not (styles := shown.intersection(readings.fitting)) and not cue.cells.has_comma:
        styles = {cue.source.usual_style}.intersection(readings.fitting)
    return styles.pop() if len(styles) == 1 else ""


def is_date_name(name: str) -> bool:
    return bool(_DATE_NAME.search(" ".join(name_words(name))))
