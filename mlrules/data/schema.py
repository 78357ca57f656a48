"""How a table's columns were read. A data set and a model carry it, so that new rows are read in the same way."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import msgspec

from mlrules.data.matching import conform
from mlrules.data.table import Feature, Kind, Table
from mlrules.data.tokenisers import Tokeniser, newest_version

Role = Literal["feature", "identifier", "group", "left_out"]
# A number's decimal mark, or the order in a date. It is empty while no cell has shown which.
Style = Literal["", "decimal_point", "decimal_comma", "day_first", "month_first"]
STYLES = {"numeric": ("decimal_point", "decimal_comma"), "date": ("day_first", "month_first")}


class Profile(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """What a column was like in the training rows, so that new rows can be told to be unlike them."""

    blank: float = 0.0  # The share of blank cells.
    extremes: tuple[float, float] | None = None  # The least and the greatest number.
    bulk: tuple[float, float] | None = None  # The same without the outer hundredth at each end.
    common_words: tuple[int, ...] = ()  # As checksums, so that the file shows no word that the model does not use.
    common_per_cell: float = 0.0  # How many of those a filled cell has on average.


class Column(msgspec.Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """One column of the input. Field names are those of the model file format."""

    name: str
    kind: Kind | Literal["list"] = "numeric"
    role: Role = "feature"
    reason: str = ""  # Why it is no feature.
    is_set: bool = False  # Whether the user or the format named its kind, so that it is never left out unasked.
    style: Style = ""
    is_style_fixed: bool = False  # By the user, so that no cell can overrule it.
    unit: str = ""
    categories: tuple[str, ...] = ()
    is_inferred: bool = False  # Whether the categories were collected from the cells, not declared by the file.
    tokeniser: int = 0  # For text and lists: the version of the rules that cut it into words or items.
    separators: str = ""  # For lists: the characters that divide the items.
    part_of: str = ""  # The input column, if that has several units and this holds its numbers in one of them.
    profile: Profile | None = None  # Only in a model's schema.

    @classmethod
    def of(cls, feature: Feature) -> "Column":
        """The column of a feature whose format declares its kind."""
        if feature.kind == "text":
            return cls(feature.name, "text", tokeniser=newest_version("text"))
        return cls(feature.name, feature.kind, categories=feature.values)

    @property
    def feature(self) -> Feature:
        """The column as a `Table` holds it. There, a list is a text in JSON."""
        return Feature(self.name, "text" if self.kind == "list" else self.kind, self.categories)


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: tuple[Column, ...] = ()  # In the input's order, without the labels.
    labels: dict[str, Any] = {}  # How the labels were given, in the form of `load`'s `labels`.
    is_positional: bool = False  # Whether the columns had no names, as in an array.

    @classmethod
    def of(cls, features: Sequence[Feature], is_positional: bool = False) -> "Schema":
        return cls(tuple(map(Column.of, features)), is_positional=is_positional)

    def with_role(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    @property
    def inferred(self) -> set[str]:
        return {column.name for column in self.columns if column.is_inferred}

    @property
    def tokenisers(self) -> dict[str, Tokeniser]:
        columns = self.with_role("feature")
        return {column.name: Tokeniser(column.kind, column.tokeniser) for column in columns if column.tokeniser}

    def with_categories(self, categories: Mapping[str, tuple[str, ...]]) -> "Schema":
        """The schema with other categories in the named columns."""
        columns = list(self.columns)
        for position, column in enumerate(columns):
            if column.name in categories:
                columns[position] = msgspec.structs.replace(column, categories=categories[column.name])
        return msgspec.structs.replace(self, columns=tuple(columns))

    def encode(
        self,
        table: Table,
        features: Sequence[Feature],
        used: Collection[int] | None = None,
        notices: list[str] | None = None,
    ) -> Table:
        """Typed columns as a model's `features`: its categories' positions, and its words. See `conform`."""
        return conform(table, features, used, notices, self.tokenisers)
