"""Long columns of cells that pyarrow holds, read as numbers or dates without a Python object for each."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlrules.base.arrow import POOL, characters_of, from_numpy, keep, matches, to_numpy
from mlrules.reading.cells.dates import ISO_DAY, ISO_TIME
from mlrules.reading.cells.numbers import LONGEST_NUMBER, WHOLE_OR_THOUSANDS
from mlrules.reading.cells.written import Cells, Readings

_SAMPLE_SIZE = 2000
_FEW_DISTINCT = 500  # In the sample. Such a column is quicker to read by its distinct cells.
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_DECIMAL_COMMA = rf"-?[0-9]+(?:,[0-9]+)?{_EXPONENT}"
_WHOLE_OR_COMMA_THOUSANDS = rf"-?(?:[0-9]+|[1-9][0-9]{{0,2}},[0-9]{{3}}){_EXPONENT}"
_ISO_DATE = rf"{ISO_DAY}(?:{ISO_TIME}Z?)?"


def cells_of(column: pa.Array) -> Cells:
    """From strings without nulls."""
    if len(pc.unique(column[:_SAMPLE_SIZE])) > _FEW_DISTINCT:
        in_bulk = _in_bulk(column)
        if in_bulk is not None:
            return in_bulk
    return _by_distinct(column)


def _by_distinct(column: pa.Array) -> Cells:
    encoded = pc.dictionary_encode(column, memory_pool=POOL)
    return Cells.of_distinct(encoded.dictionary.to_pylist(), to_numpy(encoded.indices, np.int32))


class _BulkCells(Cells):
    """Numbers or dates that are already read. Each row counts as a distinct cell, and is made text on demand."""

    def __init__(self, column: pa.Array, is_blank: np.ndarray, readings: Readings) -> None:
        self._column = column
        self.is_blank = is_blank
        self.counts = np.broadcast_to(1, len(column))
        self._readings = readings
        if "decimal_point" in readings.by_style:
            self.as_numbers = readings
        else:
            unread = np.broadcast_to(np.nan, int(np.count_nonzero(~is_blank)))
            self.as_numbers = Readings({"decimal_point": unread, "decimal_comma": unread})

    def as_dates(self, last_year: int) -> Readings:
        return self._readings if "day_first" in self._readings.by_style else super().as_dates(last_year)

    @cached_property
    def distinct(self) -> np.ndarray:  # type: ignore[override]
        return _by_distinct(self._column).strings()

    @cached_property
    def codes(self) -> np.ndarray:  # type: ignore[override]
        return np.arange(len(self._column))

    @property
    def has_comma(self) -> bool:
        return _count(self._column, ",") > 0

    @property
    def has_leading_zeros(self) -> bool:
        if not self.is_blank.any() and _count(self._column, ".") == len(self._column):
            return False  # Every cell has a decimal point, so none is a code.
        characters, offsets = characters_of(self._column)
        starts = offsets[:-1][np.diff(offsets) > 1]
        if not ((characters.take(starts) == ord("0")) & _is_digit(characters.take(starts + 1))).any():
            return False
        return bool(matches(self._column, "0[0-9]+").any())

    def matching(self, pattern: str) -> np.ndarray:
        return matches(self._column, pattern)[~self.is_blank]

    def take(self, rows: np.ndarray) -> Cells:
        return cells_of(pc.take(self._column, from_numpy(self.codes[rows]), memory_pool=POOL))

    def cell(self, row: int) -> str:
        return _by_distinct(self._column.slice(row, 1)).cell(0)

    def spread(self, values: np.ndarray) -> np.ndarray:
        if not self.is_blank.any():
            return np.asarray(values, float)
        by_row = np.full(len(self.is_blank), np.nan)
        by_row[~self.is_blank] = values
        return by_row


def _count(cells: pa.Array, character: str) -> int:
    characters, _ = characters_of(cells)
    return int(np.count_nonzero(characters == ord(character)))


def _is_digit(characters: np.ndarray) -> np.ndarray:
    return (characters >= ord("0")) & (characters <= ord("9"))


def _in_bulk(column: pa.Array) -> Cells | None:
    """None unless the cells are, apart from blanks, all plain numbers or all ISO dates."""
    # A quick look for text. A short cell may be a word for missing, such as #DIV/0!.
    if not matches(column[:_SAMPLE_SIZE], r"(?s).{0,9}|[-+0-9.,:eETZ ]+").all():
        return None
    if _count(column, " "):
        column = pc.ascii_trim(column, " ", memory_pool=POOL)
    characters, offsets = characters_of(column)
    lengths = np.diff(offsets)
    if not 0 < lengths.max() <= LONGEST_NUMBER:
        return None
    last = characters.take(offsets[1:] - 1)
    is_filled = (lengths > 0) & (_is_digit(last) | (last == ord("Z")))
    if not is_filled.any() or not _by_distinct(keep(column, ~is_filled)).is_blank.all():
        return None
    filled = keep(column, is_filled)
    try:
        readings = _read_dates(filled) if matches(filled[:1], _ISO_DATE)[0] else _read_numbers(filled)
    except pa.ArrowInvalid:
        return None
    return None if readings is None else _BulkCells(column, ~is_filled, readings)


def _floats(cells: pa.Array) -> np.ndarray:
    return to_numpy(pc.cast(cells, pa.float64(), memory_pool=POOL), np.float64)


def _read_numbers(cells: pa.Array) -> Readings | None:
    """As `Cells.as_numbers` reads them. Raises ArrowInvalid for a cell that is no number."""
    _floats(pc.replace_substring(cells[:_SAMPLE_SIZE], ",", "."))  # Failing is slow, so it is best done early.
    if _count(cells, ","):
        if not matches(cells, _DECIMAL_COMMA).all():
            return None
        with_comma = values = _floats(pc.replace_substring(cells, ",", "."))
        is_grouped = matches(cells, _WHOLE_OR_COMMA_THOUSANDS)
        with_point = np.full(len(cells), np.nan)
        with_point[is_grouped] = _floats(pc.replace_substring(keep(cells, is_grouped), ",", ""))
    else:
        if _count(cells, "+") and matches(cells, r"\+[-+].*").any():
            return None
        with_point = values = _floats(cells)
        with_comma = _points_as_group_marks(cells, with_point)
    if not np.isfinite(values).all():
        return None
    return Readings({"decimal_point": with_point, "decimal_comma": with_comma})


def _points_as_group_marks(cells: pa.Array, plain: np.ndarray) -> np.ndarray:
    """Numbers without commas, as read where the comma is the decimal mark."""
    n_points = _count(cells, ".")
    if n_points == 0:
        return plain
    if all(matches(part, WHOLE_OR_THOUSANDS.pattern).all() for part in (cells[:_SAMPLE_SIZE], cells)):
        return _floats(pc.replace_substring(cells, ".", ""))
    if n_points == len(cells):
        return np.broadcast_to(np.nan, len(cells))
    return np.where(to_numpy(pc.find_substring(cells, "."), np.int32) >= 0, np.nan, plain)


def _read_dates(cells: pa.Array) -> Readings | None:
    """As `Cells.as_dates` reads them. Raises ArrowInvalid for a day that the calendar lacks."""
    if not matches(cells, _ISO_DATE).all():
        return None
    stamps = pc.ascii_rtrim(cells, "Z").cast(pa.timestamp("us"))
    seconds = to_numpy(stamps, np.int64) / 1e6
    return Readings({"day_first": seconds, "month_first": seconds})
