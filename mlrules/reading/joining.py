"""One data set from a training file and a test file."""

from dataclasses import replace

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice
from mlrules.data.dataset import Dataset
from mlrules.data.matching import conform
from mlrules.data.names import usual_spellings
from mlrules.data.schema import Column
from mlrules.data.table import Feature, Table, stack_rows


def join(first: Dataset, second: Dataset, absent_is_zero: bool) -> Dataset:
    """With `absent_is_zero`, each file lists only the features and labels that occur in it."""
    if not absent_is_zero:
        _check_same_columns(first, second)
    columns = _all_columns(first, second)
    features = [column.feature for column in columns]
    table = stack_rows(_widened(first.table, features), _widened(second.table, features))
    notices = list(first.noticed + second.noticed)
    second_names = _spelled_as_in(first, second.label_names, notices)
    labels = {name: index for index, name in enumerate(dict.fromkeys(first.label_names + second_names))}
    Y = np.zeros((len(first) + len(second), len(labels)), np.uint8)
    Y[: len(first), : len(first.label_names)] = first.Y
    Y[len(first) :, [labels[name] for name in second_names]] = second.Y
    schema = msgspec.structs.replace(first.schema, columns=columns)
    return replace(first, table=table, Y=Y, label_names=tuple(labels), schema=schema, noticed=tuple(notices))


def _spelled_as_in(first: Dataset, names: tuple[str, ...], notices: list[Notice]) -> tuple[str, ...]:
    """Tags, in the spelling that the training file has for them."""
    if "tag_column" not in first.schema.labels:
        return names
    preference = dict.fromkeys(names, 0) | dict.fromkeys(first.label_names, 1)
    spelling = usual_spellings(preference, first.schema.labels["tag_column"], notices)
    return tuple(spelling[name] for name in names)


def _check_same_columns(first: Dataset, second: Dataset) -> None:
    different = set(first.feature_names) ^ set(second.feature_names)
    if "names" in first.schema.labels:  # Tags may differ, but not columns.
        different |= set(first.label_names) ^ set(second.label_names)
    if different:
        raise InputError(f"its columns differ from those of the training file: {listing(sorted(different))}")


def _all_columns(first: Dataset, second: Dataset) -> tuple[Column, ...]:
    """Those of the first, with any further columns and categories of the second."""
    columns = {column.name: column for column in first.schema.columns}
    for column in second.schema.columns:
        known = columns.setdefault(column.name, column)
        categories = tuple(dict.fromkeys(known.categories + column.categories))
        columns[column.name] = msgspec.structs.replace(known, categories=categories)
    return tuple(columns.values())


def _widened(table: Table, features: list[Feature]) -> Table:
    present = set(table.names)
    return conform(table, features, [position for position, feature in enumerate(features) if feature.name in present])
