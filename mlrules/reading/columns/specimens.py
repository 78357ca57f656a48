"""The few rows of a column that settle how all of it is read, and what is said about it.

A style of numbers, a unit or an unknown category shows in the first cell of its sort. Further cells add nothing.
"""

from collections.abc import Hashable

import numpy as np

from mlrules.data.schema import Column
from mlrules.reading.cells.dates import COUNTS
from mlrules.reading.cells.numbers import WHOLE_OR_THOUSANDS
from mlrules.reading.cells.written import Cells, Readings
from mlrules.reading.columns.kinds import Cue, Date


def first_of_each_sort(cue: Cue, column: Column) -> dict[Hashable, int]:
    """For each sort of cell that parsing tells apart, the first row that has one."""
    if column.kind in ("text", "list") or column.has_others:
        return {}
    if column.kind == "nominal":
        codes, rows = np.unique(cue.cells.codes, return_index=True)
        return _earliest(cue.cells.distinct[codes].tolist(), rows)
    is_counted = column.style in COUNTS
    if cue.source.declared_feature(cue.name) and not is_counted:
        return _by_signs([np.isnan(cue.source.declared_column(cue.name))])
    cells = cue.cells
    if column.kind == "numeric":
        return _number_sorts(cells, column)
    signs = _signs(Date().readings(cue, column))
    if is_counted:
        count, numbers = COUNTS[column.style], np.fmax(*cells.as_numbers.by_style.values())
        is_within = (numbers > 0) & (numbers <= count.most)
        is_date = np.isfinite(count.to_seconds(np.where(is_within, numbers, np.nan)))
        signs += [np.isnan(numbers), numbers == 0, numbers > count.most, is_date]
    return _by_signs([cells.spread(sign) == 1 for sign in [*signs, np.ones(len(signs[0]))]])


def _number_sorts(cells: Cells, column: Column) -> dict[Hashable, int]:
    readings = cells.as_numbers
    signs = _signs(readings)
    if column.style != "decimal_point":  # Then it also matters what may be a mark of thousands.
        signs += [cells.matching(WHOLE_OR_THOUSANDS.pattern), cells.matching(".*,.*")]
    by_row = cells.spread(_as_number(signs))
    _, rows = np.unique(np.nan_to_num(by_row, nan=255).astype(np.uint8), return_index=True)
    sorts: dict[Hashable, int] = {(by_row[row], ""): row for row in rows.tolist() if not np.isnan(by_row[row])}
    if readings.units is None:
        return sorts
    units, codes = np.unique(readings.units, return_inverse=True)
    of_row = cells.spread(codes)
    pairs, rows = np.unique(np.nan_to_num(by_row * len(units) + of_row, nan=-1), return_index=True)
    return {(by_row[row], units[int(of_row[row])]): row for row in rows[pairs >= 0].tolist()}


def _signs(readings: Readings) -> list[np.ndarray]:
    one, other = readings.by_style.values()
    return [np.isfinite(one), np.isfinite(other), one == other]


def _as_number(signs: list[np.ndarray]) -> np.ndarray:
    """With a bit for each of up to eight signs."""
    return np.packbits(signs, axis=0, bitorder="little")[0]


def _by_signs(signs: list[np.ndarray]) -> dict[Hashable, int]:
    sorts, rows = np.unique(_as_number(signs), return_index=True)
    return _earliest(sorts.tolist(), rows)


def _earliest(sorts: list[Hashable], rows: np.ndarray) -> dict[Hashable, int]:
    return {sorts[index]: int(rows[index]) for index in np.argsort(-rows).tolist()}
