"""Applying a stored model to a file: the work of `predict`."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
from scipy import sparse

from mlrules.applying.writing import OutputColumns, to_csv, to_json_lines, writer_for
from mlrules.base.errors import place
from mlrules.base.files import write_atomically, write_error
from mlrules.base.progress import log, task_if
from mlrules.data.names import match_names
from mlrules.data.table import Table
from mlrules.models.file import ModelFile
from mlrules.models.model import Model
from mlrules.reading.formats.choice import read_source
from mlrules.reading.loading import is_catalog_name, load_named
from mlrules.reading.new_rows import apply_schema
from mlrules.reading.options import ReadingOptions
from mlrules.reading.screening import IDENTIFIER, unusable_columns
from mlrules.reading.source import Source

_ROWS_TO_EXPLAIN = 2000  # At once. Explaining keeps every round of every row.
_MOST_ROWS = 50_000  # Of a piece.
_MOST_CELLS = 2**22  # Of a piece's features and labels.
_SPOOL_BYTES = 2**24


@dataclass(frozen=True)
class NewRows:
    """All rows of a file. They are typed together, since any cell may settle how its column is read."""

    table: Table  # Only the features that the model uses.
    positions: np.ndarray  # Of those, among the model's features.
    identifiers: OutputColumns

    def piece(self, model: Model, start: int, stop: int) -> tuple[Table, OutputColumns]:
        """Some rows with all of the model's features, and their identifiers."""
        used = self.table.X[start:stop]
        shape = (used.shape[0], len(model.features))
        if self.table.is_sparse or any(feature.word for feature in model.features):
            used = sparse.csr_array(used)
            indices = self.positions[used.indices].astype(used.indices.dtype)
            X = sparse.csr_array((used.data, indices, used.indptr), shape=shape)
        else:
            X = np.zeros(shape)
            X[:, self.positions] = used
        return Table(X, model.features), [(name, cells[start:stop]) for name, cells in self.identifiers]


def read_rows(file: ModelFile, data: str, options: ReadingOptions, data_dir: Path | None) -> NewRows:
    """The rows in the model's terms, and their identifier columns."""
    positions = np.array(sorted(file.model.used_features()), dtype=np.intp)
    features = [file.model.features[position] for position in positions]
    if is_catalog_name(data):
        source = Source.of(load_named(data, data_dir).table)
        return NewRows(apply_schema(file.schema, source, features, range(len(features))), positions, [])
    with place(data):
        source = read_source(Path(data), options, [column.name for column in file.schema.with_role("feature")])
        table = apply_schema(file.schema, source, features, range(len(features)), options.columns)
    identifiers = _identifiers(file, source)
    if source.has_skipped_rows and not identifiers:
        source.notices.append(
            "warning: skipped rows get no prediction, so the output does not line up with this file. "
            "Remove them, write ? for missing values, or add an id column"
        )
    for notice in source.notices:
        log.warning("%s: %s", data, notice)
    return NewRows(table, positions, [(name, source.cells(name).strings().tolist()) for name in identifiers])


def _identifiers(file: ModelFile, source: Source) -> list[str]:
    """The columns that were identifiers in training or, if it has none of them, those that look like one."""

    def present(names: list[str]) -> list[str]:
        return [source.names[index] for index in match_names(names, source.names) if index is not None]

    if known := present([column.name for column in file.schema.with_role("identifier")]):
        return known
    taken = set(present([*(column.name for column in file.schema.with_role("feature")), *file.model.labels]))
    others = source.as_table([name for name in source.names if name not in taken])
    return [name for name, reason in unusable_columns(others).items() if reason == IDENTIFIER]


def predict_in_pieces(model: Model, rows: NewRows, scores: bool, explain: bool) -> Iterator[OutputColumns]:
    """The output for one run of rows after another."""
    n_rows = len(rows.table)
    n_dense_features = 0 if rows.table.is_sparse else len(model.features)
    step = int(np.clip(_MOST_CELLS // (n_dense_features + len(model.labels)), 1, _MOST_ROWS))
    with task_if(n_rows > step, f"Predicting {n_rows:,} rows") as update:
        for start in range(0, n_rows, step):
            table, identifiers = rows.piece(model, start, start + step)
            yield prediction_columns(model, table, identifiers, scores, explain)
            update(start + len(table), n_rows)


def as_csv(pieces: Iterable[OutputColumns], separator: str = ",") -> Iterator[str]:
    """The text of each piece, with the header in the first only."""
    for index, columns in enumerate(pieces):
        header = to_csv([(name, []) for name, _ in columns], separator) if index else ""
        yield to_csv(columns, separator).removeprefix(header)


def write_pieces(path: Path, pieces: Iterable[OutputColumns]) -> None:
    """Write the file whole or not at all. xlsx, ARFF and Parquet are made from all rows at once."""
    if path.suffix.lower() == ".jsonl":
        write_atomically(path, (to_json_lines(columns).encode() for columns in pieces))
        return
    separator = {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower())
    if separator is None:
        write_atomically(path, writer_for(path)(_joined(pieces)))
        return
    # Spreadsheets need a byte order mark if any text goes beyond ASCII, which only the last piece settles.
    mark = b""
    try:
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            for text in as_csv(pieces, separator):
                spool.write(text.encode())
                if not text.isascii():
                    mark = BOM_UTF8
            spool.seek(0)
            write_atomically(path, chain([mark], iter(partial(spool.read, _SPOOL_BYTES), b"")))
    except OSError as error:
        raise write_error(path, error) from None


def _joined(pieces: Iterable[OutputColumns]) -> OutputColumns:
    joined: list[tuple[str, list[Any]]] = []
    for columns in pieces:
        joined = joined or [(name, []) for name, _ in columns]
        for (_, all_cells), (_, cells) in zip(joined, columns, strict=True):
            all_cells.extend(cells)
    return joined


def prediction_columns(
    model: Model, rows: Table, identifiers: OutputColumns, scores: bool, explain: bool
) -> OutputColumns:
    prediction = model.predict(rows)
    columns: list[tuple[str, Any]] = list(zip(model.labels, prediction.labels.T.tolist(), strict=True))
    taken = {*model.labels, *(name for name, _ in identifiers)}

    def add(name: str, cells: list[Any]) -> None:
        while name in taken:
            name += "_"
        taken.add(name)
        columns.append((name, cells))

    if scores:
        for label, cells in zip(model.labels, prediction.scores.T.round(4).tolist(), strict=True):
            add(f"{label} score", cells)
    if explain:
        add("explanation", _explanations(model, rows))
    return [*identifiers, *columns]


def _explanations(model: Model, rows: Table) -> list[str]:
    explanations = []
    for part in np.array_split(np.arange(len(rows)), len(rows) // _ROWS_TO_EXPLAIN + 1):
        for reasons in model.explain(rows.take(part)):
            explanations.append(" | ".join(f"{model.labels[label]}: {why}" for label, why in reasons.items()))
    return explanations
