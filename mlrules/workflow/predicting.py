"""Applying a stored model to a file: the work of `predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlrules.base.errors import InputError, place
from mlrules.base.notices import tell, warning
from mlrules.base.progress import task_if
from mlrules.base.remedies import how_to
from mlrules.base.text import unused_name
from mlrules.data.names import find_columns, match_names
from mlrules.data.table import Table
from mlrules.models.confidence import COLUMN, confidences
from mlrules.models.file import ModelFile
from mlrules.models.judgement import Calibration
from mlrules.models.model import Model
from mlrules.reading.checks.identifiers import IDENTIFIER, unusable_columns
from mlrules.reading.formats.choice import read_source
from mlrules.reading.loading import is_catalog_name, load_named
from mlrules.reading.new_rows import apply_schema
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source
from mlrules.workflow.explaining import short_explanations
from mlrules.workflow.writing import TAGS, OutputColumns, TagWriter, tag_writer

# Rows are predicted in pieces, so that memory does not grow with the file.
_MOST_ROWS = 50_000  # Of a piece.
_MOST_CELLS = 2**22  # Of a piece's features and labels.


class OutputWishes(NamedTuple):
    """Which columns `predict` makes."""

    scores: bool = False
    explain: bool = False
    as_tags: bool = False  # One column of tags, in place of a 0/1 column for each label.
    calibration: Calibration | None = None  # For a column with the confidence.


@dataclass(frozen=True)
class NewRows:
    """All rows of a file. They are typed together, since any cell may settle how its column is read."""

    table: Table  # Only the features that the model uses.
    positions: np.ndarray  # Of those, among the model's features.
    identifiers: OutputColumns
    kept: OutputColumns = ()  # Further columns to copy.
    source: Source | None = None

    def piece(self, model: Model, start: int, stop: int) -> tuple[Table, OutputColumns]:
        """Some rows with all of the model's features, and their cells of the columns to copy."""
        used = self.table.X[start:stop]
        shape = (used.shape[0], len(model.features))
        if self.table.is_sparse or any(feature.word for feature in model.features):
            used = sparse.csr_array(used)
            indices = self.positions[used.indices].astype(used.indices.dtype)
            X = sparse.csr_array((used.data, indices, used.indptr), shape=shape)
        else:
            X = np.zeros(shape)
            X[:, self.positions] = used
        copied = [(name, cells[start:stop]) for name, cells in [*self.identifiers, *self.kept]]
        return Table(X, model.features), copied


def read_rows(
    file: ModelFile, data: str, options: ReadingOptions, data_dir: Path | None, keep: Sequence[str] = ()
) -> NewRows:
    """The rows in the model's terms, their identifier columns, and the columns named in `keep`."""
    positions = np.array(sorted(file.model.used_features()), dtype=np.intp)
    features = [file.model.features[position] for position in positions]
    if is_catalog_name(data):
        source = Source.of_dataset(load_named(data, data_dir))
        table = apply_schema(file.schema, source, features, range(len(features)))
        tell(*source.notices, about=data)
        with place(data):
            return NewRows(table, positions, [], _as_written(source, _to_keep(source, keep)), source)
    with place(data):
        source = read_source(Path(data), options, [column.name for column in file.schema.with_role("feature")])
        source = source.with_blank_rows()
        table = apply_schema(file.schema, source, features, range(len(features)), options.columns)
        to_keep = _to_keep(source, keep)
    identifiers = _identifiers(file, source)
    if source.has_skipped_rows and not identifiers:
        text = "totals and repeated headers get no prediction, so the output does not line up with this file"
        source.notices.append(warning(text, "remove them, or add an id column"))
    tell(*source.notices, about=data)
    kept = _as_written(source, [name for name in to_keep if name not in identifiers])
    return NewRows(table, positions, _as_written(source, identifiers), kept, source)


def _to_keep(source: Source, keep: Sequence[str]) -> list[str]:
    """The source's own spelling of each name, once."""
    names = list(dict.fromkeys(source.names[index] for index in find_columns(keep, source.names)))
    if twice := source.repeated.intersection(names):
        raise InputError(f"several columns are named {min(twice)!r}; rename or remove all but one")
    return names


def _as_written(source: Source, names: Sequence[str]) -> OutputColumns:
    return [(name, source.cells(name).strings().tolist()) for name in names]


def _identifiers(file: ModelFile, source: Source) -> list[str]:
    """The columns that were identifiers in training or, if it has none of them, those that look like one."""

    def present(names: list[str]) -> list[str]:
        return [source.names[index] for index in match_names(names, source.names) if index is not None]

    if known := present([column.name for column in file.schema.identifiers]):
        return known
    taken = set(present([*(column.name for column in file.schema.with_role("feature")), *file.model.labels]))
    others = source.as_table([name for name in source.names if name not in taken])
    return [name for name, reason in unusable_columns(others).items() if reason == IDENTIFIER]


def predict_in_pieces(model: Model, rows: NewRows, wishes: OutputWishes) -> Iterator[OutputColumns]:
    """The output for one run of rows after another."""
    if not wishes.as_tags and (clashes := [name for name, _ in rows.kept if name in model.labels]):
        raise InputError(
            f"cannot keep {clashes[0]!r}: the predictions have a column of that name; "
            f"rename it, or {how_to('as_tags', True)}"
        )
    n_rows = len(rows.table)
    n_dense_features = 0 if rows.table.is_sparse else len(model.features)
    step = int(np.clip(_MOST_CELLS // (n_dense_features + len(model.labels)), 1, _MOST_ROWS))
    write_tags = None
    if wishes.as_tags:  # A reader tells from the whole column what divides its tags, so all rows settle the form.
        tag_sets: set[tuple[str, ...]] = set()
        for start in range(0, n_rows, step):
            table, _ = rows.piece(model, start, start + step)
            tag_sets.update(_tags_by_row(model, model.predict(table).labels))
        write_tags = tag_writer(sorted(tag_sets))
    with task_if(n_rows > step, f"Predicting {n_rows:,} rows") as update:
        for start in range(0, n_rows, step):
            table, copied = rows.piece(model, start, start + step)
            source = None
            if wishes.explain and rows.source is not None:
                source = rows.source.take(np.arange(start, start + len(table)))
            yield _prediction_columns(model, table, copied, wishes, source, write_tags)
            update(start + len(table), n_rows)


def _tags_by_row(model: Model, predicted: np.ndarray) -> list[tuple[str, ...]]:
    names = np.array(model.labels, dtype=object)
    return [tuple(names[row > 0]) for row in predicted]


def _prediction_columns(
    model: Model,
    rows: Table,
    copied: OutputColumns,
    wishes: OutputWishes,
    source: Source | None,
    write_tags: TagWriter | None,
) -> OutputColumns:
    """The `copied` columns, the labels, and what else is wished for. `source` has the rows as they were written."""
    prediction = model.predict(rows)
    columns = list(copied)
    taken = {name for name, _ in copied}

    def add(name: str, cells: list[Any]) -> None:
        name = unused_name(name, taken)
        taken.add(name)
        columns.append((name, cells))

    if write_tags:
        add(TAGS, list(map(write_tags, _tags_by_row(model, prediction.labels))))
    else:
        columns += zip(model.labels, prediction.labels.T.tolist(), strict=True)
        taken.update(model.labels)
    if wishes.calibration:
        add(COLUMN, confidences(wishes.calibration, model, rows, prediction).tolist())
    if wishes.scores:
        for label, cells in zip(model.labels, prediction.scores.T.round(4).tolist(), strict=True):
            add(f"{label} score", cells)
    if wishes.explain:
        add("explanation", short_explanations(model, rows, source))
    return columns
