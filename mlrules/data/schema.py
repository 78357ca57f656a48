"""How a table's columns were read. A data set and a model carry it, so that new rows are read in the same way."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from mlrules.base.notices import Notice
from mlrules.data.matching import conform
from mlrules.data.table import Feature, Kind, Table
from mlrules.data.tokenisers import Tokeniser, newest_version

Role = Literal["feature", "identifier", "group", "left_out"]
# A number's decimal mark; the order in a date, or what it counts if it is a number. Empty if no cell has shown which.
Style = Literal[
    "", "decimal_point", "decimal_comma", "day_first", "month_first", "serial", "digits", "seconds", "milliseconds"
]
STYLES = {
    "numeric": ("decimal_point", "decimal_comma"),
    "date": ("day_first", "month_first", "serial", "digits", "seconds", "milliseconds"),
}


class Profile(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """What a column was like in the training rows, so that new rows can be told to be unlike them.

    It holds only shares and rounded ranges, which tell nothing of any one row.
    """

    blank: float = 0.0  # The share of blank cells.
    tested: float = 0.0  # Of the other cells, the share with a category, word or item that the model names.
    extremes: tuple[float, float] | None = None  # The least and the greatest number.
    bulk: tuple[float, float] | None = None  # The same without the outer hundredth at each end.


def rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """A range that holds this one, with ends on a grid of 3 to 30 steps across it.

    >>> rounded_outwards(18250.5, 987654.3), rounded_outwards(295.3, 304.5), rounded_outwards(4711, 4711)
    ((0.0, 1000000.0), (295.0, 305.0), (4000.0, 5000.0))
    """
    width = (high / 3 - low / 3) or abs(low)
    if not 1e-300 < width < 1e300:
        return (0.0, 0.0) if width < 1 else (-1e308, 1e308)
    exponent = math.floor(math.log10(width))
    step = 10.0**exponent
    return round(math.floor(low / step) * step, -exponent) + 0.0, round(math.ceil(high / step) * step, -exponent) + 0.0


class Column(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """One column of the input. Field names are those of the model file format."""

    name: str
    kind: Kind | Literal["list"] = "numeric"
    role: Role = "feature"
    reason: str = ""  # Why it is no feature.
    is_set: bool = False  # Whether the user or the format named its kind, so that it is never left out unasked.
    style: Style = ""
    last_year: int = 0  # For dates: the latest year that two digits stand for, if that does not move with the calendar.
    unit: str = ""
    categories: tuple[str, ...] = ()
    has_others: bool = False  # As in `Feature`.
    is_inferred: bool = False  # Whether the categories were collected from the cells, not declared by the file.
    tokeniser: int = 0  # For text and lists: the version of the rules that cut it into words or items.
    separators: str = ""  # For lists: the characters that divide the items.
    title: str = ""  # The input column's name as the file spells it, if that has more spaces.
    part_of: str = ""  # The input column, if that has several units and this holds its numbers in one of them.
    profile: Profile | None = None  # Only in a model's schema.

    @classmethod
    def of(cls, feature: Feature, unit: str = "") -> "Column":
        """The column of a feature whose format declares its kind."""
        if feature.kind == "text":
            return cls(feature.name, "text", tokeniser=newest_version("text"))
        return cls(feature.name, feature.kind, unit=unit, categories=feature.values, has_others=feature.has_others)

    @property
    def input_name(self) -> str:
        """Of the input's column from which this one is read."""
        return self.part_of or self.name

    @property
    def feature(self) -> Feature:
        """The column as a `Table` holds it. There, a list is a text in JSON."""
        kind = "text" if self.kind == "list" else self.kind
        return Feature(self.name, kind, self.categories, has_others=self.has_others)


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: tuple[Column, ...] = ()  # In the input's order, without the labels.
    labels: dict[str, Any] = {}  # How the labels were given, in the form of `load`'s `labels`.
    blank_tags: Literal["none", "unknown"] | None = None  # What a row with only blanks for labels means, if known.
    is_positional: bool = False  # Whether the columns had no names, as in an array.
    renamed: dict[str, str] = {}  # Labels as a file calls them, with their names here.
    reading: dict[str, str | int] = {}  # The user's other options that a later file needs too.

    @classmethod
    def of(cls, features: Sequence[Feature], is_positional: bool = False) -> "Schema":
        return cls(tuple(map(Column.of, features)), is_positional=is_positional)

    def input_names(self) -> dict[str, str]:
        """For each column, that of the input from which it is read."""
        return {column.name: column.input_name for column in self.columns}

    def with_role(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    @property
    def identifiers(self) -> list[Column]:
        """The columns by which a person knows a row, and which so are copied into predictions."""
        return [column for column in self.columns if column.role in ("identifier", "group")]

    @property
    def unasked_dates(self) -> list[str]:
        return [column.name for column in self.with_role("feature") if column.kind == "date" and not column.is_set]

    @property
    def units(self) -> dict[str, str]:
        return {column.name: column.unit for column in self.columns if column.unit}

    @property
    def inferred(self) -> set[str]:
        return {column.name for column in self.columns if column.is_inferred}

    @property
    def tokenisers(self) -> dict[str, Tokeniser]:
        columns = self.with_role("feature")
        return {column.name: Tokeniser(column.kind, column.tokeniser) for column in columns if column.tokeniser}

    def with_categories(self, features: Iterable[Feature]) -> "Schema":
        """The schema with the categories of these features in their columns."""
        by_name = {feature.name: feature for feature in features}
        columns = list(self.columns)
        for position, column in enumerate(columns):
            if feature := by_name.get(column.name):
                columns[position] = replace(column, categories=feature.values, has_others=feature.has_others)
        return replace(self, columns=tuple(columns))

    def encode(
        self,
        table: Table,
        features: Sequence[Feature],
        used: Collection[int] | None = None,
        notices: list[Notice] | None = None,
    ) -> Table:
        """Typed columns as a model's `features`: its categories' positions, and its words. See `conform`."""
        return conform(table, features, used, notices, self.tokenisers)
