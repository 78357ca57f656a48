"""Model files of earlier formats."""

import math
from typing import Any, Literal, NamedTuple

import msgspec

from mlrules.data.schema import Column, Schema, Style, rounded_outwards
from mlrules.data.table import Feature
from mlrules.models.condition import AnyCondition, HasLabel, Missing, Ramp, Threshold, Words, one_of
from mlrules.models.model import Model, require
from mlrules.models.privacy import only_tested
from mlrules.models.rule import RuleModel

_STYLES: dict[str, Style] = {
    "": "",
    ".": "decimal_point",
    ",": "decimal_comma",
    "decimal_point": "decimal_point",
    "decimal_comma": "decimal_comma",
    "day_first": "day_first",
    "month_first": "month_first",
}


def upgraded(file: dict[str, Any]) -> dict[str, Any]:
    """The JSON of a file of format 1 or 2, as that of today's format."""
    features = msgspec.convert(file["model"]["features"], tuple[Feature, ...])
    if file["format_version"] == 1:
        origin = msgspec.convert(file["origin"], _Format1Origin)
        file["schema"] = msgspec.to_builtins(_schema_of_format_1(origin, features))
    if file["origin"]["estimator"] == "ScoredRules":
        file["origin"]["params"].pop("label_conditions", None)  # The rules that it led to are in the model.
    schema = file.setdefault("schema", {})
    for column in schema.get("columns", []):
        is_only_style = column.pop("is_style_fixed", False)
        if column.get("kind") == "date":
            column |= {"last_year": 2068, "is_set": column.get("is_set", False) and not is_only_style}
        if profile := column.get("profile"):
            ranges = {key: rounded_outwards(*profile[key]) for key in ("extremes", "bulk") if key in profile}
            column["profile"] = {"blank": profile.get("blank", 0.0), **ranges}
    schema["blank_tags"] = "none"
    _upgrade_bodies(file["model"], features)
    return file


def without_untested(model: Model, schema: Schema) -> tuple[Any, Schema]:
    """Earlier formats hold all categories, and an unknown one counts as missing. Where that matters, they must stay."""
    if not isinstance(model, RuleModel):
        return only_tested(model, schema, whole=model.used_features())
    conditions = (condition for rule in model.all_rules() for condition in rule.body)
    return only_tested(model, schema, {condition.index for condition in conditions if isinstance(condition, Missing)})


class _Format2Condition(msgspec.Struct, forbid_unknown_fields=True):
    """Formats 1 and 2 had one struct for all kinds."""

    index: int
    operator: Literal["<=", ">=", ">", "=", "in", "any", "missing", "ramp"]
    value: float | tuple[int, ...]
    on_label: bool = False
    end: float = math.nan
    n_texts: int = 1


def _upgrade_bodies(part: Any, features: tuple[Feature, ...]) -> None:
    if isinstance(part, dict) and "body" in part:
        conditions = msgspec.convert(part["body"], list[_Format2Condition])
        part["body"] = msgspec.to_builtins([_condition(old, features) for old in conditions])
    elif isinstance(part, dict) and "trees" not in part:
        _upgrade_bodies(list(part.values()), features)
    elif isinstance(part, list):
        for inner in part:
            _upgrade_bodies(inner, features)


def _condition(old: _Format2Condition, features: tuple[Feature, ...]) -> AnyCondition:
    if isinstance(old.value, tuple):
        require(old.operator in ("any", "in") and not old.on_label, "a list of values only after 'in'")
        return Words(old.value, old.n_texts) if old.operator == "any" else one_of(features, old.index, old.value)
    if old.on_label:
        require(old.operator == "=" and old.value in (0, 1), "a label to be present or absent")
        return HasLabel(old.index, 1 if old.value else 0)
    if old.operator == "missing":
        return Missing(old.index)
    if old.operator == "ramp":
        return Ramp(old.index, old.value, old.end)
    if old.operator == "=" and features[old.index].kind == "nominal":
        require(old.value in range(len(features[old.index].values)), "declared values")
        return one_of(features, old.index, [int(old.value)])
    # A person's "x < 5" was held as "<=" the float just below 5, which takes some 16 digits to write.
    above = math.nextafter(old.value, math.inf) + 0.0
    if old.operator == "<=" and math.isfinite(above) and len(repr(above)) + 4 <= len(repr(old.value)):
        return Threshold(old.index, "<", above)
    return Threshold(old.index, old.operator, old.value)  # type: ignore[arg-type]


class _Habit(NamedTuple):
    way: str
    unit: str


class _Format1Origin(msgspec.Struct):
    """Format 1 had no schema. Its features gave the kinds, and its origin the rest."""

    data: str = ""
    identifiers: tuple[str, ...] = ()
    columns: dict[str, str] = {}  # The user's settings.
    habits: dict[str, _Habit] = {}


def _schema_of_format_1(origin: _Format1Origin, features: tuple[Feature, ...]) -> Schema:
    columns = {name: Column(name, "text", "identifier", "an identifier") for name in origin.identifiers}
    for feature in features:
        columns[feature.column] = _column(feature, origin)
    # It did not tell an array from a frame with these very names; either is matched by name if it has them.
    is_positional = not origin.data and all(feature.name == f"x{index}" for index, feature in enumerate(features))
    return Schema(tuple(columns.values()), is_positional=is_positional)


def _column(feature: Feature, origin: _Format1Origin) -> Column:
    if feature.word:
        return Column(feature.column, "text", tokeniser=1)
    habit = origin.habits.get(feature.name, _Habit("", ""))
    fixed_style = _STYLES.get(origin.columns.get(feature.name, ""), "")
    style = fixed_style or _STYLES.get(habit.way, "")
    return Column(feature.name, feature.kind, style=style, unit=habit.unit, categories=feature.values)
