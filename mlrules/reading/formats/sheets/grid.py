"""The cells of a CSV file or a worksheet below its header, held by column in pyarrow's arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from mlrules.base import limits
from mlrules.base.arrow import POOL, keep, matches, strings
from mlrules.reading.formats.sheets.header import Row

_BLANK = r"[\s\pZ]*"


@dataclass(frozen=True)
class Grid:
    columns: list[pa.Array]  # Of strings.
    lines: np.ndarray  # In which each row starts.
    # By line, why a row does not fit the header. That is an error unless the row turns out to be a note.
    misfits: dict[int, str] = field(default_factory=dict)
    bare_lines: Sequence[int] | np.ndarray = ()  # Empty lines that do not even have the separators of a row.

    @classmethod
    def of_rows(cls, rows: Sequence[Row], width: int) -> "Grid":
        limits.check_table(len(rows), width)
        padded = [row.cells[:width] + [""] * (width - len(row.cells)) for row in rows]
        columns = [strings([cells[index] for cells in padded]) for index in range(width)]
        return cls(columns, np.array([row.line for row in rows], np.int64))

    @classmethod
    def joined(cls, grids: Sequence["Grid"]) -> "Grid":
        """Uses the grids up, so that each column's pieces are let go as soon as they are joined."""
        columns = []
        while grids[0].columns:
            columns.append(pa.concat_arrays([grid.columns.pop() for grid in grids], memory_pool=POOL))
        misfits = {line: cause for grid in grids for line, cause in grid.misfits.items()}
        bare_lines = [line for grid in grids for line in grid.bare_lines]
        return cls(columns[::-1], np.concatenate([grid.lines for grid in grids]), misfits, bare_lines)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> Row:
        return Row(int(self.lines[index]), [cells[index].as_py() for cells in self.columns])

    def keep(self, is_kept: np.ndarray) -> "Grid":
        return replace(self, columns=[keep(cells, is_kept) for cells in self.columns], lines=self.lines[is_kept])

    def part(self, start: int, stop: int | None = None) -> "Grid":
        return replace(self, columns=[cells[start:stop] for cells in self.columns], lines=self.lines[start:stop])

    def all_cells(self, test: Callable[[int, pa.Array], np.ndarray]) -> np.ndarray:
        """Which rows pass the test in every column, which it is given with its position. Most fail in the first."""
        is_left = np.ones(len(self), bool)
        for index, cells in enumerate(self.columns):
            if not is_left.any():
                break
            is_left[is_left] = test(index, keep(cells, is_left))
        return is_left

    def confirmed(self, is_candidate: np.ndarray, test: Callable[[Row], bool]) -> np.ndarray:
        """Which of a few rows pass a slow test."""
        is_confirmed = np.zeros(len(self), bool)
        for index in np.flatnonzero(is_candidate).tolist():
            is_confirmed[index] = test(self.row(index))
        return is_confirmed

    def is_blank(self) -> np.ndarray:
        return self.all_cells(lambda index, cells: matches(cells, _BLANK))

    def n_filled(self) -> np.ndarray:
        return np.sum([~matches(cells, _BLANK) for cells in self.columns], axis=0)
