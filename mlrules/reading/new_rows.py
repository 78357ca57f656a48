"""Applying a schema: the one way from new rows, in a file, a frame or an array, to a model's features."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from mlrules.base.errors import InputError
from mlrules.data.matching import find_needed
from mlrules.data.names import match_names
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature, Table
from mlrules.reading.cells import MISSING
from mlrules.reading.kinds import check_unit, type_columns
from mlrules.reading.options import set_column
from mlrules.reading.source import Source


def needed_columns(features: Sequence[Feature], used: Collection[int]) -> list[str]:
    return list(dict.fromkeys(features[position].column for position in sorted(used)))


def apply_schema(
    schema: Schema,
    source: Source,
    features: Sequence[Feature],
    used: Collection[int],
    settings: Mapping[str, str] | None = None,
) -> Table:
    """The rows as a model's `features`. Only the `used` ones are read, each as its column was in training.

    `settings` are the user's `columns`, which can tell the style of a column's numbers or dates in this file.
    """
    if source.declared is not None and source.declared.features == tuple(features):
        return source.declared
    if source.absent_is_zero:
        present = set(source.names)
        used = [position for position in used if features[position].column in present]
    needed = needed_columns(features, used)
    names = [source.names[index] for index in find_needed(needed, source.names)]
    if twice := source.repeated.intersection(names):
        raise InputError(f"several columns are named {min(twice)!r}; rename or remove all but one")
    by_name = {column.name: column for column in schema.columns}
    trained = {name: by_name[column] for name, column in zip(names, needed, strict=True)}
    table = _read_as_trained(source, _with_styles(trained, settings or {}))
    return schema.encode(table, features, used, source.notices)


def _with_styles(trained: dict[str, Column], settings: Mapping[str, str]) -> dict[str, Column]:
    names = list(trained)
    for setting, index in zip(settings.values(), match_names(list(settings), names), strict=True):
        if index is None:
            continue
        name = names[index]
        wish = set_column(name, setting)
        if wish.is_style_fixed and wish.kind == trained[name].kind:
            trained[name] = replace(trained[name], style=wish.style, is_style_fixed=True)
    return trained


def _read_as_trained(source: Source, trained: Mapping[str, Column]) -> Table:
    """Numbers and dates are typed. Categories stay as they are written, since merging spellings needs all rows."""
    to_type = {
        name: replace(column, name=name) for name, column in trained.items() if _is_in_words(source, name, column)
    }
    columns, values = type_columns(source, list(to_type), to_type)
    typed = {}
    for index, column in enumerate(columns):
        check_unit(to_type[column.name], column, values.column(index), source.notices)
        typed[column.name] = (column.feature, values.column(index))
    for name, column in trained.items():
        if name in source.written and name not in typed:
            typed[name] = (Feature(name, "text"), _as_written(source, name, column))
    return source.assemble(list(trained), [typed[name] for name in trained if name in typed])


def _is_in_words(source: Source, name: str, trained: Column) -> bool:
    """Whether a column of numbers or dates still has to be read from text."""
    if trained.kind not in ("numeric", "date"):
        return False
    declared = source.declared_feature(name)
    return declared is None or declared.kind in ("nominal", "text")


def _as_written(source: Source, name: str, trained: Column) -> np.ndarray:
    cells = source.cells(name)
    if trained.kind == "text":
        return cells.strings()
    marks = MISSING.difference(trained.categories)
    return np.array(["" if cell in marks else cell for cell in cells.distinct], dtype=object)[cells.codes]
