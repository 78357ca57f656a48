"""From a source to a data set and its schema. Files and frames take the same steps."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.base.progress import log
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.data.names import find_columns
from mlrules.data.schema import Column, Schema
from mlrules.reading.duplicates import count_duplicates
from mlrules.reading.giveaways import label_summaries
from mlrules.reading.grouping import columns_aside, group_column, group_numbers
from mlrules.reading.kinds import as_list_notice, type_columns
from mlrules.reading.label_words import frequent_labels
from mlrules.reading.labels import read_labels, setting_for_test_file
from mlrules.reading.options import ReadingOptions, how_to_set, set_column
from mlrules.reading.screening import FREE_TEXT, IDENTIFIER, copied_labels, count_blanks, unusable_columns
from mlrules.reading.source import Source
from mlrules.reading.values import check_unit, leading_zeros_notice


def build_dataset(name: str, source: Source, options: ReadingOptions, first_part: Dataset | None = None) -> Dataset:
    """The labels, and all other columns typed; those of a test file as in its `first_part`. `finish` comes next."""
    if first_part:
        options = replace(options, labels=setting_for_test_file(options.labels or {}, first_part.schema.labels))
    labels = read_labels(source, options)
    source, label_columns = labels.source, labels.columns
    expected = _set_columns(source, options)
    if both := set(expected).intersection(label_columns):
        raise InputError(f"{min(both)!r} is a label, so it cannot be given a kind of column")
    trained = {column.name: column for column in first_part.schema.columns} if first_part else {}
    is_label = set(label_columns)
    columns, table = type_columns(
        source, [other for other in source.names if other not in is_label], expected | trained
    )
    position = {feature: index for index, feature in enumerate(table.names)}
    for column in columns:
        if column.name in trained and column.name in source.written and column.name in position:
            check_unit(trained[column.name], column, table.column(position[column.name]), source.notices)
    schema = Schema(tuple(columns), labels.setting)
    return Dataset(name, table, labels.Y, labels.names, labels.parents or source.parents, schema, tuple(source.notices))


def without_rare_labels(data: Dataset, min_rows: int) -> Dataset:
    """Leave out the labels that fewer than `min_rows` rows have. The test rows of a given split do not count."""
    if not min_rows:
        return data
    notices = list(data.notices)
    counts = data.Y[: data.n_train].sum(axis=0)
    rows = "rows" if data.n_train is None else "training rows"
    kept = frequent_labels(data.label_names, counts, min_rows, notices, rows)
    names = tuple(data.label_names[index] for index in kept)
    dropped = set(data.label_names).difference(names)
    parents = {child: parent for child, parent in data.parents.items() if dropped.isdisjoint((child, parent))}
    return replace(data, Y=data.Y.take(kept, axis=1), label_names=names, parents=parents, notices=tuple(notices))


def dataset_of_frames(source: Source, Y: np.ndarray, label_names: Sequence[str]) -> Dataset:
    """For `fit(X, Y)`, which takes no options. So it uses free text, and takes doubtful cells as words."""
    columns, table = type_columns(source, source.names, {}, is_lenient=True)
    schema = Schema(tuple(columns), {"names": list(label_names)})
    data = Dataset("", table, Y, tuple(label_names), schema=schema, notices=tuple(source.notices))
    return finish(data, ReadingOptions(text="words"))


def dataset_without_labels(name: str, source: Source, options: ReadingOptions) -> Dataset:
    """For `describe`, before the user has said which columns are labels."""
    columns, table = type_columns(source, source.names, _set_columns(source, options), is_lenient=True)
    no_labels = np.zeros((len(source), 0), np.uint8)
    return finish(Dataset(name, table, no_labels, (), {}, Schema(tuple(columns)), tuple(source.notices)), options)


def _set_columns(source: Source, options: ReadingOptions) -> dict[str, Column]:
    """The columns that the user or the format has settled, under the source's names for them."""
    names = [source.names[index] for index in find_columns(list(options.columns), source.names)]
    settings = source.settings | dict(zip(names, options.columns.values(), strict=True))
    columns = {name: set_column(name, setting) for name, setting in settings.items()}
    if options.groups is not None:
        column = group_column(options.groups, source.names)
        columns[column.name] = column
    return columns


def finish(data: Dataset, options: ReadingOptions) -> Dataset:
    """Leave out the columns that are no features, and tell the user all that was noticed."""
    settled = {column.name: column for column in data.schema.columns if column.is_set}
    left_out = {name: column for name, column in settled.items() if column.role != "feature"}
    if (name := data.schema.labels.get("example_column")) in data.table.names and name not in settled:
        left_out[name] = settled[name] = Column(name, "text", "identifier", IDENTIFIER)
    notices = list(data.notices)
    for name, reason in unusable_columns(data.table, settled).items():
        if reason == FREE_TEXT and options.text == "words":
            continue
        left_out[name] = Column(name, "text", "identifier" if reason == IDENTIFIER else "left_out", reason)
        notices = [notice for notice in notices if notice not in (leading_zeros_notice(name), as_list_notice(name))]
        remedy = _how_to_use_text(name, data.schema) if reason == FREE_TEXT else ""
        notices.append(f"column {name!r} was left out: it is {reason}{remedy}")
    identifiers = {name for name, column in left_out.items() if column.role == "identifier"}
    if n_duplicates := count_duplicates(data, identifiers):
        notices.append(
            f"warning: {count(n_duplicates, 'duplicate row')} among {len(data):,}: the same as an earlier row, "
            "identifiers aside. A copy among the test rows flatters a model; remove them unless they are separate cases"
        )
    aside = columns_aside(data.table, identifiers, options.date_column)
    data = replace(data, groups=group_numbers(data, notices), aside=aside)
    if left_out:
        data = _without(data, left_out)
    notices += _giveaway_warnings(data)
    for notice in notices:
        log.warning("%s: %s", data.name or "X", notice)
    return replace(data, notices=tuple(notices))


def _giveaway_warnings(data: Dataset) -> list[str]:
    warnings = []
    copies = dict(copied_labels(data))
    if copies:
        pairs = listing((f"feature {column!r} copies the label {label!r}" for column, label in copies.items()), 2)
        warnings.append(f"warning: {pairs}. If new rows will not have it, {how_to_set(next(iter(copies)), 'ignore')}")
    for column, how in label_summaries(data).items():
        if column not in copies:
            warnings.append(
                f"warning: feature {column!r} gives the labels away: it {how}. "
                f"If new rows will not have it, {how_to_set(column, 'ignore')}"
            )
    return warnings


def _how_to_use_text(name: str, schema: Schema) -> str:
    if any(column.name == name and column.kind == "list" for column in schema.columns):
        return f". To learn from the items that it lists, {how_to_set(name, 'list')}"
    return f". To learn from its words, {how_to_set(name, 'words')}"


def _without(data: Dataset, left_out: dict[str, Column]) -> Dataset:
    kept = [index for index, name in enumerate(data.table.names) if name not in left_out]
    columns = tuple(left_out.get(column.name, column) for column in data.schema.columns)
    schema = msgspec.structs.replace(data.schema, columns=columns)
    n_blank = {name: count_blanks(data.table, index) for index, name in enumerate(data.table.names) if name in left_out}
    return replace(data, table=data.table.select(kept), schema=schema, n_blank=n_blank)
