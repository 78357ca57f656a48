"""A column of cells as they are written, and the ways to read them as numbers or dates."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from mlrules.data.table import factorize
from mlrules.reading.cells.dates import read_dates
from mlrules.reading.cells.numbers import read_numbers, read_plain_numbers

MISSING = {"", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
# Among words these are values: NA is also Namibia.
MISSING_AMONG_NUMBERS = {
    "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "<na>", "\\n", "-", "--", "–", "—", ".",
}  # fmt: skip


def clean(cell: str) -> str:
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff")


def is_blank(cell: str) -> bool:
    """Whether a clean cell would be missing among numbers or dates."""
    return cell in MISSING or cell.lower() in MISSING_AMONG_NUMBERS


class Readings(NamedTuple):
    """The cells that are not blank, read in each of two styles. NaN stands where a style gives no value."""

    by_style: dict[str, np.ndarray]
    units: np.ndarray | None = None  # Of each number, with "" for none. None if no number has one.

    @property
    def fitting(self) -> list[str]:
        """The styles in which every cell can be read."""
        return [style for style, values in self.by_style.items() if np.isfinite(values).all()]

    @property
    def is_readable(self) -> np.ndarray:
        return ~np.isnan(np.fmax(*self.by_style.values()))


class Cells:
    """Each distinct cell is held, and read, only once. Cells that differed only in padding may repeat."""

    def __init__(self, distinct: np.ndarray, codes: np.ndarray) -> None:
        self.distinct = distinct  # Of str.
        self.codes = codes  # Each row's position in `distinct`.

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Cells":
        return cls.of_distinct(*factorize(cells))

    @classmethod
    def of_distinct(cls, distinct: Sequence[str], codes: np.ndarray) -> "Cells":
        return cls(np.array([clean(cell) for cell in distinct], dtype=object), codes)

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        """One below the other, in as little room as they can take."""
        distinct, positions = factorize(chain.from_iterable(part.distinct for part in parts))
        positions = positions.astype(np.min_scalar_type(len(distinct)))
        starts = accumulate((len(part.distinct) for part in parts), initial=0)
        codes = [positions[start:][part.codes] for start, part in zip(starts, parts, strict=False)]
        return Cells(np.array(distinct, dtype=object), np.concatenate(codes))

    def strings(self) -> np.ndarray:
        return self.distinct[self.codes]

    @cached_property
    def counts(self) -> np.ndarray:
        """The rows of each distinct cell."""
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def is_blank(self) -> np.ndarray:
        """Which distinct cells would be missing among numbers or dates."""
        return np.array([is_blank(cell) for cell in self.distinct], bool)

    @cached_property
    def filled(self) -> np.ndarray:
        return self.distinct[~self.is_blank]

    @property
    def has_comma(self) -> bool:
        return any("," in cell for cell in self.distinct)

    @property
    def has_leading_zeros(self) -> bool:
        return any(cell.startswith("0") and cell[1:].isdigit() for cell in self.distinct)

    def matching(self, pattern: str) -> np.ndarray:
        """Which of the cells that are not blank the pattern matches as a whole."""
        return np.array(list(map(bool, map(re.compile(pattern).fullmatch, self.filled))), bool)

    def cell(self, row: int) -> str:
        return self.distinct[self.codes[row]]

    def take(self, rows: np.ndarray) -> "Cells":
        kept, codes = np.unique(self.codes[rows], return_inverse=True)
        return Cells(self.distinct[kept], codes)

    @cached_property
    def as_numbers(self) -> Readings:
        plain = read_plain_numbers(self.filled)
        if plain is None:
            by_mark, units = read_numbers(self.filled.tolist())
            return Readings(
                {"decimal_point": by_mark["."], "decimal_comma": by_mark[","]}, units if units.any() else None
            )
        has_point = np.array(["." in cell for cell in self.filled], bool)
        return Readings({"decimal_point": plain, "decimal_comma": np.where(has_point, np.nan, plain)})

    def as_dates(self, last_year: int) -> Readings:
        """`last_year` is the latest that two digits stand for."""
        if last_year not in self._dates:
            self._dates[last_year] = Readings(read_dates(self.filled.tolist(), last_year))
        return self._dates[last_year]

    @cached_property
    def _dates(self) -> dict[int, Readings]:
        return {}

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each cell that is not blank, one for each row."""
        by_cell = np.full(len(self.distinct), np.nan)
        by_cell[~self.is_blank] = values
        return by_cell[self.codes]

    def first_row(self, is_chosen: np.ndarray) -> int:
        """The first row with one of the chosen cells, among those that are not blank."""
        return int((self.spread(is_chosen) == 1).argmax())
