"""From a source to a data set and its schema. Files and frames take the same steps."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.notices import Notice, note, place_of, tell
from mlrules.base.remedies import how_to_read
from mlrules.data.dataset import Dataset
from mlrules.data.names import find_columns, match_names
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Table
from mlrules.reading.checks.grouping import group_column, with_groups
from mlrules.reading.checks.identifiers import FREE_TEXT, IDENTIFIER, unusable_columns
from mlrules.reading.checks.leakage import label_summaries
from mlrules.reading.columns.typed import Typing, all_columns, parse_columns, settle_columns, type_leniently
from mlrules.reading.labels.choice import read_labels, setting_for_test_file
from mlrules.reading.labels.renaming import all_renames, renamed
from mlrules.reading.labels.words import frequent_labels
from mlrules.reading.new_rows import read_as_trained
from mlrules.reading.options import ReadingOptions, set_column
from mlrules.reading.source import Source

_SETTINGS = {"numeric": "numeric", "nominal": "nominal", "date": "date", "text": "words", "list": "list"}


def build_dataset(name: str, source: Source, options: ReadingOptions, first_part: Dataset | None = None) -> Dataset:
    """The labels, and all other columns typed; those of a test file as in its `first_part`. `finish` comes next."""
    if first_part:
        setting = setting_for_test_file(options.labels or {}, first_part.schema.labels)
        options = replace(options, labels=setting, blank_tags=first_part.schema.blank_tags)
    labels = read_labels(source, options)
    source, is_label = labels.source, set(labels.columns)
    wishes = _set_columns(source, options)
    if both := is_label.intersection(wishes) - {labels.setting.get("answer_column")}:
        raise InputError(f"{min(both)!r} is a label, so it cannot be given a kind of column")
    names = [other for other in source.names if other not in is_label]
    if first_part:
        columns, table = _type_like(first_part.schema, source, names)
    else:
        wishes = _as_earlier(source, names, options) | wishes
        typing = settle_columns(source, names, wishes)
        columns, table = all_columns(typing), parse_columns(source, typing, wishes)
    if source.titles:
        columns = [msgspec.structs.replace(c, title=source.titles.get(c.input_name, "")) for c in columns]
    schema = Schema(tuple(columns), labels.setting, labels.blank_tags)
    data = Dataset(name, table, labels.Y, labels.names, {}, schema, tuple(source.notices))
    return data.with_hierarchy({child: [parent] for child, parent in labels.parents.items()} or source.parents)


def _type_like(trained: Schema, source: Source, names: Sequence[str]) -> tuple[list[Column], Table]:
    """A test file's columns are read as in training, but it may have further categories."""
    by_input: Typing = {}
    for column in trained.columns:
        by_input.setdefault(column.input_name, []).append(column)
    nominal = {name: columns[0] for name, columns in by_input.items() if columns[0].kind == "nominal"}
    anew = settle_columns(source, [name for name in names if name in nominal or name not in by_input], nominal)
    typing = {name: anew.get(name) or by_input[name] for name in names}
    return all_columns(typing), read_as_trained(source, typing, {})


def _as_earlier(source: Source, names: Sequence[str], options: ReadingOptions) -> dict[str, Column]:
    """The kinds and roles that these columns had for the earlier model, as far as they were its last word."""
    columns = options.earlier.schema.columns if options.earlier else ()
    wishes = {}
    for column, index in zip(columns, match_names([column.name for column in columns], names), strict=True):
        if index is None or column.reason in ("forbidden", "empty") or (column.role == "group" and options.groups):
            continue
        name = names[index]
        if column.role != "feature" or column.is_set or not source.declared_feature(name):
            wishes[name] = Column(name, column.kind, column.role, column.reason, column.is_set, column.style)
    return wishes


def with_final_labels(data: Dataset, options: ReadingOptions) -> Dataset:
    """Renamed, and then without the rare ones."""
    schema, known = options.earlier or (Schema(), ())
    labels = list(dict.fromkeys([*data.label_names, *known]))
    data = renamed(data, all_renames(schema.renamed, options.rename_labels, labels))
    data = data.with_schema(msgspec.structs.replace(data.schema, reading=options.to_keep()))
    return _without_rare_labels(data, options.min_label_rows)


def _without_rare_labels(data: Dataset, min_rows: int) -> Dataset:
    """Leave out the labels that fewer than `min_rows` rows have. The test rows of a given split do not count."""
    if not min_rows:
        return data
    notices = list(data.noticed)
    counts = data.Y[: data.n_train].sum(axis=0)
    rows = "rows" if data.n_train is None else "training rows"
    kept = frequent_labels(data.label_names, counts, min_rows, notices, rows)
    names = tuple(data.label_names[index] for index in kept)
    dropped = set(data.label_names).difference(names)
    above = {child: [one for one in parents if one not in dropped] for child, parents in data.all_parents.items()}
    data = data.with_hierarchy({child: parents for child, parents in above.items() if child not in dropped})
    return replace(data, Y=data.Y.take(kept, axis=1), label_names=names, noticed=tuple(notices))


def dataset_of_frames(source: Source, Y: np.ndarray, label_names: Sequence[str]) -> Dataset:
    """For `fit(X, Y)`, which takes no options."""
    typing = settle_columns(source, source.names, {})
    table = parse_columns(source, typing, {})
    schema = Schema(tuple(all_columns(typing)), {"names": list(label_names)})
    return finish(Dataset("", table, Y, tuple(label_names), {}, schema, tuple(source.notices)), ReadingOptions())


def dataset_without_labels(name: str, source: Source, options: ReadingOptions) -> Dataset:
    """For `describe`, before the user has said which columns are labels."""
    columns, table = type_leniently(source, source.names, _set_columns(source, options))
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


def finish(data: Dataset, options: ReadingOptions, is_published: bool = False) -> Dataset:
    """Set aside the columns that are no features, find the rows that belong together, and tell the user.

    A published data set keeps the features and the splits that others have used.
    """
    notices = list(data.noticed)
    data = data.with_roles(column for column in data.schema.columns if column.role != "feature")
    settled = {column.name for column in data.schema.columns if column.is_set}
    if (name := data.schema.labels.get("example_column")) in data.table.names and name not in settled:
        column = next(column for column in data.schema.columns if column.name == name)
        data = data.with_roles([msgspec.structs.replace(column, role="identifier", reason=IDENTIFIER)])
    reasons = unusable_columns(data.table, settled, may_repeat=not is_published)
    if options.text == "words":
        reasons = {name: reason for name, reason in reasons.items() if reason != FREE_TEXT}
    data = _leaving_out(data, reasons, notices)
    if not is_published:
        summaries = {name: how for name, how in label_summaries(data).items() if name not in settled}
        data = _leaving_out(
            data, {name: f"a summary of the labels: it {how}" for name, how in summaries.items()}, notices
        )
    data = with_groups(data, is_published, notices)
    tell(*notices, about=data.name or "X")
    return replace(data, noticed=tuple(dict.fromkeys(notices)))


def _leaving_out(data: Dataset, reasons: dict[str, str], notices: list[Notice]) -> Dataset:
    """How such a column was typed is of no interest any more, so the notices on that go."""
    places = set(map(place_of, reasons))
    notices[:] = [notice for notice in notices if notice.place not in places]
    left_out = []
    for column in data.schema.columns:
        if reason := reasons.get(column.name):
            is_usable = reason not in (IDENTIFIER, "empty")
            remedy = f"to learn from it, {how_to_read(column.name, _SETTINGS[column.kind])}" if is_usable else ""
            notices.append(note(f"was left out: it is {reason}", remedy, column=column.name))
            role = "identifier" if reason == IDENTIFIER else "left_out"
            left_out.append(msgspec.structs.replace(column, role=role, reason=reason))
    return data.with_roles(left_out)
