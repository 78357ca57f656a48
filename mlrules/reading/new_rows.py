"""Applying a schema: the one way from new rows, in a file, a frame or an array, to a model's features."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from mlrules.base.errors import InputError
from mlrules.data.matching import find_needed
from mlrules.data.names import match_names
from mlrules.data.needs import needs_of
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature, Table
from mlrules.reading.checks.drift import unlike_training
from mlrules.reading.columns.typed import Typing, parse_columns
from mlrules.reading.options import set_column
from mlrules.reading.source import Source


def needed_columns(schema: Schema, features: Sequence[Feature], used: Collection[int], names: Sequence[str]) -> Typing:
    """For each of these `names` that the `used` features need, the schema's columns that come from it."""
    by_name = {column.name: column for column in schema.columns}
    present = set(names)
    wanted: Typing = {}
    for name in needs_of(features, used).columns:
        column = by_name[name]
        if column.part_of and name not in present:  # A data set has the parts themselves.
            wanted[column.part_of] = [other for other in schema.columns if other.part_of == column.part_of]
        else:
            wanted[name] = [column]
    found = find_needed(list(wanted), names)
    return {names[index]: columns for index, columns in zip(found, wanted.values(), strict=True)}


def apply_schema(
    schema: Schema,
    source: Source,
    features: Sequence[Feature],
    used: Collection[int],
    settings: Mapping[str, str] | None = None,
) -> Table:
    """The rows as a model's `features`. Only the `used` ones are read, each as its column was in training.

    `settings` are the user's `columns`, which can tell the style of a column's numbers or dates in this file.
    The source gets a notice for each column in which the rows are unlike the training rows.
    """
    if source.declared is not None and source.declared.features == tuple(features) and source.units == schema.units:
        source.notices.extend(unlike_training(schema, source.declared, source.declared, used))
        return source.declared
    if source.absent_is_zero:
        present = set(source.names)
        used = [position for position in used if features[position].column in present]
    table, encoded = encode_rows(schema, source, features, used, settings or {})
    source.notices.extend(unlike_training(schema, table, encoded, used))
    return encoded


def encode_rows(
    schema: Schema, source: Source, features: Sequence[Feature], used: Collection[int], settings: Mapping[str, str]
) -> tuple[Table, Table]:
    """The needed columns as they are read, and the `features` that they give."""
    needed = needed_columns(schema, features, used, source.names)
    if twice := source.repeated.intersection(needed):
        raise InputError(f"several columns are named {min(twice)!r}; rename or remove all but one")
    table = read_as_trained(source, needed, settings)
    return table, schema.encode(table, features, used, source.notices)


def read_as_trained(source: Source, trained: Typing, settings: Mapping[str, str]) -> Table:
    return parse_columns(source, *with_settings(trained, settings))


def with_settings(trained: Typing, settings: Mapping[str, str]) -> tuple[Typing, dict[str, Column]]:
    """The columns in the styles that the user has set, and the wish for each."""
    typing, names = dict(trained), list(trained)
    wishes = {name: Column(name) for name in names}  # Training has settled the kinds, so no other is suggested.
    for setting, index in zip(settings.values(), match_names(list(settings), names), strict=True):
        if index is not None:
            name = names[index]
            wishes[name] = wish = set_column(name, setting)
            if wish.style and wish.kind == typing[name][0].kind:
                typing[name] = [replace(column, style=wish.style) for column in typing[name]]
    return typing, wishes
