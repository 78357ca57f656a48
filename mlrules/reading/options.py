"""What a user can say about how to read a table. `load`, a config's data set and the commands all take these."""

import codecs
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from mlrules.base.errors import InputError, unknown
from mlrules.base.parameters import Count, checked
from mlrules.data.schema import Column, Schema

# What each value of `columns` makes of a column.
COLUMN_SETTINGS = {
    "numeric": Column("", "numeric"),
    "nominal": Column("", "nominal"),
    "date": Column("", "date"),
    "words": Column("", "text"),
    "list": Column("", "list"),
    "identifier": Column("", "text", "identifier", "an identifier"),
    "ignore": Column("", "text", "left_out", "set to be ignored"),
    "answer": Column("", "text", "left_out", "the answer to whether a row's tag applies"),
    "decimal_point": Column("", "numeric", style="decimal_point"),
    "decimal_comma": Column("", "numeric", style="decimal_comma"),
    "day_first": Column("", "date", style="day_first"),
    "month_first": Column("", "date", style="month_first"),
    "date_day_first": Column("", "date", style="day_first"),
    "date_month_first": Column("", "date", style="month_first"),
}
_KEPT = ("encoding", "separator", "min_label_rows", "text")  # A schema shows the others by itself.
_NAMED_SEPARATORS = {
    "tab": "\t",
    "\\t": "\t",
    "space": " ",
    "newline": "\n",
    "\\n": "\n",
    "comma": ",",
    "semicolon": ";",
}


class Earlier(NamedTuple):
    schema: Schema
    labels: tuple[str, ...]


@dataclass(frozen=True)
class ReadingOptions:
    labels: Mapping[str, Any] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    separator: str | None = None  # Between a row's cells.
    tag_separator: str | None = None  # Between a cell's tags.
    min_label_rows: int = 0
    text: Literal["words", "ignore"] = "words"  # What becomes of free text that `columns` does not name.
    blank_tags: Literal["none", "unknown"] | None = None  # What a row with only blanks for labels means.
    groups: str | None = None  # The column in which rows with the same cell must stay in one fold.
    date_column: str | None = None  # The column by which the splitter date orders the rows.
    rename_labels: Mapping[str, str] = field(default_factory=dict)
    earlier: Earlier | None = None  # The model whose way of reading fills in what these options leave open.

    @classmethod
    def of(cls, **given: Any) -> "ReadingOptions":
        """From a user's values, of which None means the default."""
        return cls(**{key: value for key, value in given.items() if value is not None})

    def after(self, earlier: Earlier) -> "ReadingOptions":
        """For reading a table as that model's was read. Each file may still have an encoding of its own."""
        schema, defaults = earlier.schema, ReadingOptions()
        kept: dict[str, Any] = {
            key: value
            for key, value in schema.reading.items()
            if key in _KEPT and key != "encoding" and getattr(self, key) == getattr(defaults, key)
        }
        return dataclasses.replace(
            self,
            labels=self.labels or schema.labels or None,
            blank_tags=self.blank_tags or schema.blank_tags,
            earlier=earlier,
            **kept,
        )

    @property
    def earlier_encoding(self) -> str | None:
        name = self.earlier.schema.reading.get("encoding") if self.earlier else None
        return None if name is None else _check_encoding(str(name))

    def to_keep(self) -> dict[str, str | int]:
        """For `Schema.reading`."""
        given, defaults = dataclasses.replace(self, encoding=self.encoding or self.earlier_encoding), ReadingOptions()
        return {key: getattr(given, key) for key in _KEPT if getattr(given, key) != getattr(defaults, key)}

    def __post_init__(self) -> None:
        checked("rename_labels", self.rename_labels, dict[str, str])
        for setting in checked("columns", self.columns, dict[str, Any]).values():
            if not isinstance(setting, str) or setting not in COLUMN_SETTINGS:
                raise unknown("kind of column", setting, COLUMN_SETTINGS)
        if self.encoding is not None:
            _check_encoding(checked("encoding", self.encoding, str))
        checked("min_label_rows", self.min_label_rows, Count)
        checked("text", self.text, Literal["words", "ignore"])
        if self.blank_tags is not None:
            checked("blank_tags", self.blank_tags, Literal["none", "unknown"])
        for key in ("groups", "date_column"):
            checked(key, getattr(self, key), str | None)
        for key in ("separator", "tag_separator"):
            object.__setattr__(self, key, _separator(key, getattr(self, key)))
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\n\r'):
            raise InputError(
                f"separator cannot be {self.separator!r}: expected one character such as ; or the word tab"
            )


READING_KEYS = tuple(option.name for option in fields(ReadingOptions) if option.name != "earlier")


def set_column(name: str, setting: str) -> Column:
    """To say that the day comes first is only to say how a date is written, and not to ask for it."""
    return replace(COLUMN_SETTINGS[setting], name=name, is_set=setting not in ("day_first", "month_first"))


def _separator(key: str, given: str | None) -> str | None:
    """Those that are hard to type may be given by name."""
    if given is None:
        return None
    if not checked(key, given, str):
        raise InputError(f"{key} cannot be empty; give one such as ; or the word space")
    return _NAMED_SEPARATORS.get(given.lower(), given)


def _check_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; give a name such as utf-8, cp1251 or shift_jis") from None
    return name
