"""Deciding what kind of column written cells are, and turning them into its values."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from mlrules.base.errors import InputError, listing
from mlrules.data.names import fold
from mlrules.data.schema import Column
from mlrules.data.table import Table
from mlrules.data.tokenisers import newest_version
from mlrules.data.words import is_free_text
from mlrules.reading.cells import MISSING
from mlrules.reading.lists import choose_separators, is_written_as_lists, looks_like_lists, read_lists
from mlrules.reading.options import how_to_set
from mlrules.reading.source import Source
from mlrules.reading.units import Measurements, convertible
from mlrules.reading.values import Written, as_values, as_written, by_unit


def type_columns(
    source: Source, names: Sequence[str], expected: Mapping[str, Column], is_lenient: bool = False
) -> tuple[list[Column], Table]:
    """The named columns and their values.

    `expected` gives the kinds that the user or the training rows have settled; the others are told from the cells.
    With `is_lenient`, cells that are neither plainly numbers nor dates are taken as words instead of being refused.
    """
    wholes = {column.part_of for column in expected.values()}
    written: list[Written] = []
    all_names = []  # A column with several units has a name for each.
    for name in names:
        if name in wholes or _needs_typing(source, name, expected):
            parts = by_unit(source, name, expected) or [as_written(source, name, expected.get(name))]
            written += parts
            all_names += [part.name for part in parts]
        else:
            all_names.append(name)
    typed: dict[str, tuple[Column, np.ndarray]] = {}
    for column in written:
        if column.readings:
            try:
                typed[column.name] = as_values(column, column.readings, written, source)
                continue
            except InputError as error:
                if not is_lenient:
                    raise
                cause = str(error).rpartition(";")[0]
                source.notices.append(f"warning: {cause}, so the column is read as words")
        typed[column.name] = _as_words(column, source.notices)
    table = source.assemble(all_names, [(column.feature, values) for column, values in typed.values()])
    columns = [typed[feature.name][0] if feature.name in typed else Column.of(feature) for feature in table.features]
    return [_with_role(column, expected.get(column.name)) for column in columns], table


def _with_role(column: Column, wish: Column | None) -> Column:
    return column if wish is None else replace(column, role=wish.role, reason=wish.reason, is_set=wish.is_set)


def _needs_typing(source: Source, name: str, expected: Mapping[str, Column]) -> bool:
    if name in source.written:
        return True
    declared = source.declared_feature(name) if name in expected else None
    return declared is not None and declared.kind != expected[name].kind


def _as_words(column: Written, notices: list[str]) -> tuple[Column, np.ndarray]:
    """As lists, as free text, or as categories."""
    name, cells = column.name, column.cells
    counts: Counter[str] = Counter()
    for cell, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        if cell not in MISSING:
            counts[cell] += count
    is_list = column.expected.kind == "list" if column.expected else is_written_as_lists(cells)
    if column.expected is None and not is_list and is_free_text(counts) and looks_like_lists(cells):
        is_list = True
        notices.append(as_list_notice(name))
    if is_list:
        separators = (column.expected and column.expected.separators) or choose_separators(cells)
        typed = Column(name, "list", tokeniser=newest_version("list"), separators=separators)
        return typed, read_lists(cells, separators)
    if column.expected is None:
        _notice_mixed_units(column, counts, notices)
    is_text = column.expected.kind == "text" if column.expected else is_free_text(counts)
    if is_text:
        return Column(name, "text", tokeniser=newest_version("text")), cells.strings()
    spelling = usual_spellings(counts, name, notices)
    categories = sorted(set(spelling.values()), key=lambda category: (category.casefold(), category))
    position = {category: float(index) for index, category in enumerate(categories)}
    positions = np.array([position[spelling[cell]] if cell in spelling else np.nan for cell in cells.distinct])
    return Column(name, "nominal", categories=tuple(categories), is_inferred=True), positions[cells.codes]


def as_list_notice(name: str) -> str:
    """A function, so that it can be taken back if free text is left out."""
    return f"column {name!r} is read as a list of items; if it is running text, {how_to_set(name, 'words')}"


def _notice_mixed_units(column: Written, counts: Mapping[str, int], notices: list[str]) -> None:
    units = column.cells.as_numbers.units
    measurements = Measurements.of(column.cells)
    if measurements and (mixed := convertible(measurements.usual_units() or sorted(units))):
        units = frozenset(mixed)
    elif len(units) <= 1 or len(counts) <= 10 or not all(cell[0].isdigit() for cell in counts):
        return
    notices.append(
        f"warning: column {column.name!r} is not read as numbers, because it mixes units: {listing(sorted(units), 4)}; "
        "convert it to one of them"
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
