"""Model files of earlier formats."""

from typing import Any, NamedTuple

import msgspec

from mlrules.data.schema import Column, Schema, Style
from mlrules.data.table import Feature

_STYLES: dict[str, Style] = {
    "": "",
    ".": "decimal_point",
    ",": "decimal_comma",
    "decimal_point": "decimal_point",
    "decimal_comma": "decimal_comma",
    "day_first": "day_first",
    "month_first": "month_first",
}


class _Habit(NamedTuple):
    way: str
    unit: str


class Format1Origin(msgspec.Struct):
    """Format 1 had no schema. Its features gave the kinds, and its origin the rest."""

    data: str = ""
    identifiers: tuple[str, ...] = ()
    columns: dict[str, str] = {}  # The user's settings.
    habits: dict[str, _Habit] = {}


def schema_of_format_1(origin: Format1Origin, features: tuple[Feature, ...]) -> Schema:
    columns = {name: Column(name, "text", "identifier", "an identifier") for name in origin.identifiers}
    for feature in features:
        columns[feature.column] = _column(feature, origin)
    # It did not tell an array from a frame with these very names; either is matched by name if it has them.
    is_positional = not origin.data and all(feature.name == f"x{index}" for index, feature in enumerate(features))
    return Schema(tuple(columns.values()), is_positional=is_positional)


def _column(feature: Feature, origin: Format1Origin) -> Column:
    if feature.word:
        return Column(feature.column, "text", tokeniser=1)
    habit = origin.habits.get(feature.name, _Habit("", ""))
    fixed_style = _STYLES.get(origin.columns.get(feature.name, ""), "")
    details: dict[str, Any] = {"style": fixed_style or _STYLES.get(habit.way, ""), "is_style_fixed": bool(fixed_style)}
    return Column(feature.name, feature.kind, unit=habit.unit, categories=feature.values, **details)
