"""Deciding what kind of column written cells are, and turning them into its values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from mlrules.base.errors import InputError, listing
from mlrules.data.names import fold
from mlrules.data.schema import Column
from mlrules.data.table import Table
from mlrules.data.words import NEWEST_TOKENISER, is_free_text
from mlrules.reading.cells import MISSING, Cells, Readings
from mlrules.reading.options import how_to_set
from mlrules.reading.source import Source


class _Written(NamedTuple):
    name: str
    cells: Cells
    expected: Column | None
    readings: Readings | None  # None for words.

    @property
    def expected_style(self) -> str:
        return self.expected.style if self.expected else ""

    @property
    def proven_style(self) -> str:
        """The style that the cells themselves show, if only one fits them."""
        fitting = self.readings.fitting if self.readings else []
        return fitting[0] if len(fitting) == 1 else ""


def type_columns(
    source: Source, names: Sequence[str], expected: Mapping[str, Column], is_lenient: bool = False
) -> tuple[list[Column], Table]:
    """The named columns and their values.

    `expected` gives the kinds that the user or the training rows have settled; the others are told from the cells.
    With `is_lenient`, cells that are neither plainly numbers nor dates are taken as words instead of being refused.
    """
    written = [_written(source, name, expected.get(name)) for name in names if _needs_typing(source, name, expected)]
    typed: dict[str, tuple[Column, np.ndarray]] = {}
    for column in written:
        if column.readings:
            try:
                typed[column.name] = _as_values(column, column.readings, written, source)
                continue
            except InputError as error:
                if not is_lenient:
                    raise
                cause = str(error).rpartition(";")[0]
                source.notices.append(f"warning: {cause}, so the column is read as words; convert it, or use load")
        typed[column.name] = _as_words(column, source.notices)
    table = source.assemble(names, [(column.feature, values) for column, values in typed.values()])
    columns = [typed[feature.name][0] if feature.name in typed else Column.of(feature) for feature in table.features]
    for index, column in enumerate(columns):
        if wish := expected.get(column.name):
            columns[index] = replace(column, role=wish.role, reason=wish.reason, is_set=wish.is_set)
    return columns, table


def _needs_typing(source: Source, name: str, expected: Mapping[str, Column]) -> bool:
    if name in source.written:
        return True
    declared = source.declared_feature(name) if name in expected else None
    return declared is not None and declared.kind != expected[name].kind


def _written(source: Source, name: str, expected: Column | None) -> _Written:
    cells = source.cells(name)
    if expected is None:
        return _Written(name, cells, None, _likeliest_readings(cells))
    if expected.kind not in ("numeric", "date"):
        return _Written(name, cells, expected, None)
    readings = cells.as_numbers if expected.kind == "numeric" else cells.as_dates
    if expected.is_style_fixed:
        readings = readings._replace(by_style={expected.style: readings.by_style[expected.style]})
    return _Written(name, cells, expected, readings)


def _likeliest_readings(cells: Cells) -> Readings | None:
    """As numbers or as dates, if that suits most of the rows."""
    n_rows = cells.counts[~cells.is_blank]

    def suits(readings: Readings) -> bool:
        return bool(2 * n_rows[readings.is_readable].sum() > n_rows.sum())

    if suits(cells.as_numbers):
        return cells.as_numbers
    return cells.as_dates if suits(cells.as_dates) else None


def _as_values(
    column: _Written, readings: Readings, others: Sequence[_Written], source: Source
) -> tuple[Column, np.ndarray]:
    fitting = readings.fitting
    if not fitting:
        raise _unreadable(column, readings, source)
    differs = readings.by_style[fitting[0]] != readings.by_style[fitting[-1]]
    if differs.any():
        fitting = _settle_doubt(column, fitting, others, source.usual_style)
        if len(fitting) != 1:
            first, second = readings.by_style
            raise InputError(
                f"{_first_cell(column, differs, source)}, which can be read in two ways; "
                f"{how_to_set(column.name, first)}, or the same with {second}"
            )
    style: Any = fitting[0] if len(fitting) == 1 else ""
    kind: Any = readings.kind
    typed = replace(column.expected or Column(column.name, kind), style=style, unit=max(readings.units, default=""))
    if column.expected is None and kind == "numeric":
        _notice_leading_zeros(column, source.notices)
    return typed, column.cells.spread(readings.by_style[fitting[0]])


def _settle_doubt(column: _Written, styles: list[str], others: Sequence[_Written], usual_style: str) -> list[str]:
    """Of two styles that both fit a column and give different values, those that there is a reason for."""
    if column.expected_style:
        # It keeps its style from training, unless a column that had the same shows the whole file to have changed.
        alike = [other for other in others if other.expected_style == column.expected_style]
        shown = {other.proven_style for other in alike} - {column.expected_style}
    else:
        shown = {other.proven_style for other in others}
    if chosen := [style for style in styles if style in shown]:
        return chosen
    assumed = {column.expected_style}
    if not column.cells.has_comma:
        assumed.add(usual_style)
    return [style for style in styles if style in assumed]


def _unreadable(column: _Written, readings: Readings, source: Source) -> InputError:
    is_unread = min((~np.isfinite(values) for values in readings.by_style.values()), key=np.count_nonzero)
    wanted = "numbers" if readings.kind == "numeric" else "dates"
    otherwise = "" if column.expected else f", or {how_to_set(column.name, 'nominal')} if they are categories"
    return InputError(
        f"{_first_cell(column, is_unread, source)} where {wanted} in one style are expected; "
        f"correct the cell or leave it empty{otherwise}"
    )


def _first_cell(column: _Written, is_chosen: np.ndarray, source: Source) -> str:
    row = column.cells.first_row(is_chosen)
    return f"{source.where(row)}: column {column.name!r} has {column.cells.cell(row)!r:.60}"


def _notice_leading_zeros(column: _Written, notices: list[str]) -> None:
    if column.cells.has_leading_zeros:
        notices.append(leading_zeros_notice(column.name))


def leading_zeros_notice(name: str) -> str:
    """A function, so that it can be taken back if the column turns out to be an identifier."""
    return f"column {name!r} has leading zeros but is read as numbers; if they are codes, {how_to_set(name, 'nominal')}"


def _as_words(column: _Written, notices: list[str]) -> tuple[Column, np.ndarray]:
    """As free text, or as categories."""
    name, cells = column.name, column.cells
    counts: Counter[str] = Counter()
    for cell, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        if cell not in MISSING:
            counts[cell] += count
    if column.expected is None:
        _notice_mixed_units(column, counts, notices)
    is_text = column.expected.kind == "text" if column.expected else is_free_text(counts)
    if is_text:
        return Column(name, "text", tokeniser=NEWEST_TOKENISER), cells.strings()
    spelling = usual_spellings(counts, name, notices)
    categories = sorted(set(spelling.values()), key=lambda category: (category.casefold(), category))
    position = {category: float(index) for index, category in enumerate(categories)}
    positions = np.array([position[spelling[cell]] if cell in spelling else np.nan for cell in cells.distinct])
    return Column(name, "nominal", categories=tuple(categories), is_inferred=True), positions[cells.codes]


def _notice_mixed_units(column: _Written, counts: Mapping[str, int], notices: list[str]) -> None:
    units = column.cells.as_numbers.units
    if len(units) > 1 and len(counts) > 10 and all(cell[0].isdigit() for cell in counts):
        notices.append(
            f"column {column.name!r} is not read as numbers, because it mixes units: {listing(sorted(units), 4)}"
        )


def usual_spellings(counts: Mapping[str, int], column: str, notices: list[str]) -> dict[str, str]:
    """For each value, the most frequent of those that differ from it only in case, spacing or a last period."""

    def key(value: str) -> str:
        if len(value) <= 2 and fold(value) != "no":  # In a short code, case may matter.
            return value
        return fold(value).removesuffix(".")

    usual: dict[str, str] = {}
    for value in sorted(counts, key=lambda value: (-counts[value], value)):
        usual.setdefault(key(value), value)
    spelling = {value: usual[key(value)] for value in counts}
    if merged := [f"{value!r} as {usual_one!r}" for value, usual_one in spelling.items() if usual_one != value]:
        notices.append(f"in column {column!r}, spellings were merged: {listing(merged, 3)}")
    return spelling


def check_unit(trained: Column, now: Column, values: np.ndarray, notices: list[str]) -> None:
    """Refuse a column whose unit is not the one that it had in training."""
    if trained.unit == now.unit or np.isnan(values).all():
        return
    change = (
        f"column {now.name!r} is in {now.unit or 'no unit'} here, and was in {trained.unit or 'no unit'} in training"
    )
    if trained.unit and now.unit:
        raise InputError(f"{change}; convert it")
    notices.append(f"warning: {change}; its numbers are taken as they stand")
