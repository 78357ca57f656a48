"""A table as every format hands it on: before any column is called a label, and before any cell is typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from mlrules.base.notices import Notice
from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature, Table, from_columns, side_by_side
from mlrules.reading.cells.written import Cells


@dataclass
class Source:
    """Each column is either `declared`, with a kind that the format gives it, or `written` as text."""

    names: list[str]
    lines: Sequence[Any] | np.ndarray  # For messages: the line of each row, from 1.
    declared: Table | None = None
    written: dict[str, Cells] = field(default_factory=dict)
    usual_style: str = "decimal_point"  # To assume for numbers where no cell shows it; "" for no assumption.
    labels: dict[str, Any] | None = None  # The `labels` setting that the file itself implies.
    settings: dict[str, str] = field(default_factory=dict)  # Likewise of `columns`; the user's come first.
    parents: dict[str, list[str]] = field(default_factory=dict)  # Its own label hierarchy.
    repeated: set[str] = field(default_factory=set)  # Names that the file gives to several columns.
    titles: dict[str, str] = field(default_factory=dict)  # The file's own spelling of the names that were tidied.
    units: dict[str, str] = field(default_factory=dict)  # Of declared numbers.
    blank_lines: list[int] = field(default_factory=list)  # Rows without any value, which are not among the `lines`.
    has_skipped_rows: bool = False  # Others, between the header and the last row.
    stores_numbers: bool = False  # Whether it writes its own numbers with a point, whatever style its text cells have.
    absent_is_zero: bool = False  # Whether the format leaves out columns that are all zero.
    blank_is_unknown: bool = False  # Whether a missing cell was marked so on purpose, as ARFF's ? is.
    line_word: str = "line"
    notices: list[Notice] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, lines: Sequence[Any] | np.ndarray | None = None, **details: Any) -> "Source":
        """For a format that declares all its columns."""
        if lines is None:
            return cls(table.names, range(len(table)), table, line_word="row", **details)
        return cls(table.names, lines, table, **details)

    @classmethod
    def of_dataset(cls, data: Dataset) -> "Source":
        source = cls.of(data.table, range(1, len(data) + 1), line_word="row", units=data.schema.units)
        if data.aside is not None:
            source.names = data.table.names + data.aside.names
            source.written = {name: Cells.of(data.aside.strings(at)) for at, name in enumerate(data.aside.names)}
        return source

    @classmethod
    def joined(cls, parts: Sequence["Source"]) -> "Source":
        """Runs of rows of one table, with the notices of the last. They declare only numbers and dates."""
        if len(parts) == 1:
            return parts[0]
        declared, written = [], {}
        for name in parts[0].names:
            if feature := next(filter(None, (part.declared_feature(name) for part in parts)), None):
                # Such a column is written only in a run in which it is empty.
                values = [
                    np.full(len(run), np.nan) if name in run.written else run.declared_column(name) for run in parts
                ]
                declared.append((feature, np.concatenate(values)))
            else:
                written[name] = Cells.joined([part.written[name] for part in parts])
        lines = np.concatenate([np.asarray(part.lines, np.int64) for part in parts])
        table = from_columns(declared, len(lines)) if declared else None
        return replace(parts[-1], lines=lines, declared=table, written=written, blank_lines=[])

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    @cached_property
    def _declared_at(self) -> dict[str, int]:
        return {} if self.declared is None else {name: index for index, name in enumerate(self.declared.names)}

    def declared_feature(self, name: str) -> Feature | None:
        if self.declared is None or name not in self._declared_at or name in self.written:
            return None
        return self.declared.features[self._declared_at[name]]

    def cells(self, name: str) -> Cells:
        """Any column as text."""
        if self.declared is None or name in self.written:
            return self.written[name]
        return Cells.of_distinct(*self.declared.distinct(self._declared_at[name]))

    def take(self, rows: np.ndarray) -> "Source":
        return replace(
            self,
            lines=np.asarray(self.lines)[rows],
            declared=None if self.declared is None else self.declared.take(rows),
            written={name: cells.take(rows) for name, cells in self.written.items()},
        )

    def select(self, names: Sequence[str]) -> "Source":
        """Only these columns."""
        written = {name: self.written[name] for name in names if name in self.written}
        others = [self._declared_at[name] for name in names if name not in written]
        declared = self.declared.select(others) if self.declared is not None and others else None
        return replace(self, names=list(names), written=written, declared=declared)

    def with_blank_rows(self) -> "Source":
        """The formats that have any write all their columns."""
        if not self.blank_lines:
            return self
        lines = np.concatenate([self.lines, self.blank_lines])
        order = lines.argsort()
        written = {}
        for name, cells in self.written.items():
            codes = np.concatenate([cells.codes, np.full(len(self.blank_lines), len(cells.distinct))])
            written[name] = Cells(np.append(cells.distinct, ""), codes[order])
        return replace(self, lines=lines[order], written=written, blank_lines=[])

    def declared_column(self, name: str) -> np.ndarray:
        assert self.declared is not None
        return self.declared.column(self._declared_at[name])

    def as_table(self, names: Sequence[str] | None = None) -> Table:
        """The named columns, by default all, with the written ones as text."""
        names = self.names if names is None else names
        texts = [(Feature(name, "text"), self.written[name].strings()) for name in names if name in self.written]
        return self.assemble(names, texts)

    def assemble(self, names: Sequence[str], typed: Sequence[tuple[Feature, np.ndarray]]) -> Table:
        """The named columns, in that order: the `typed` ones, and the others as they are declared."""
        table = from_columns(typed, len(self))
        typed_names = set(table.names)
        others = [self._declared_at[name] for name in names if name not in typed_names]
        if self.declared is None or not others:
            return table
        if not typed:
            return self.declared.select(others)
        table = side_by_side(table, self.declared.select(others))
        position = {name: index for index, name in enumerate(table.names)}
        return table.select([position[name] for name in names])
