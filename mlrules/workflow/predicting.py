"""Applying a stored model to a file: the work of `predict`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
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
from mlrules.reading.formats.choice import Pieces, read_pieces
from mlrules.reading.loading import is_catalog_name, load_named
from mlrules.reading.options import ReadingOptions
from mlrules.reading.pieces import EncodedRows, first_rows
from mlrules.reading.source import Source
from mlrules.workflow.explaining import short_explanations
from mlrules.workflow.writing import TAGS, OutputColumns, as_list, check_fits, rows_at_once, spooled, tag_writer

# Rows are predicted in pieces, so that memory does not grow with the file.
_MOST_ROWS = 50_000  # Of a piece.
_MOST_CELLS = 2**22  # Of a piece's features and labels.

_TagSets = dict[tuple[str, ...], int]  # Each with its number, which is its position.


class OutputWishes(NamedTuple):
    """Which columns `predict` makes."""

    scores: bool = False
    explain: bool = False
    as_tags: bool = False  # One column of tags, in place of a 0/1 column for each label.
    calibration: Calibration | None = None  # For a column with the confidence.


@dataclass(frozen=True)
class NewRows:
    """The rows of a file, and which of its columns are copied."""

    name: str
    encoded: EncodedRows  # Only the features that the model uses.
    positions: np.ndarray  # Of those, among the model's features.
    identifiers: list[str]
    kept: list[str]  # Further columns to copy.

    def pieces(self, model: Model, most_rows: int, as_written: bool) -> Iterator["_Piece"]:
        with place(self.name):
            for source, table in self.encoded:
                copied = [(name, source.cells(name).strings()) for name in [*self.identifiers, *self.kept]]
                n_dense_features = 0 if table.is_sparse else len(model.features)
                step = int(np.clip(_MOST_CELLS // (n_dense_features + len(model.labels)), 1, most_rows))
                for start in range(0, len(table), step):
                    stop = min(start + step, len(table))
                    yield _Piece(
                        self._with_all_features(model, table.X[start:stop]),
                        [(name, cells[start:stop].tolist()) for name, cells in copied],
                        source.take(np.arange(start, stop)) if as_written else None,
                    )

    def _with_all_features(self, model: Model, used: Any) -> Table:
        shape = (used.shape[0], len(model.features))
        if sparse.issparse(used) or any(feature.word for feature in model.features):
            used = sparse.csr_array(used)
            indices = self.positions[used.indices].astype(used.indices.dtype)
            X = sparse.csr_array((used.data, indices, used.indptr), shape=shape)
        else:
            X = np.zeros(shape)
            X[:, self.positions] = used
        return Table(X, model.features)


class _Piece(NamedTuple):
    table: Table
    copied: OutputColumns
    source: Source | None  # The same rows as they were written.


def read_rows(
    file: ModelFile, data: str, options: ReadingOptions, data_dir: Path | None, keep: Sequence[str]
) -> NewRows:
    """The rows in the model's terms, their identifier columns, and the columns named in `keep`."""
    positions = np.array(sorted(file.model.used_features()), dtype=np.intp)
    features = [file.model.features[position] for position in positions]
    if is_catalog_name(data):
        source = Source.of_dataset(load_named(data, data_dir))
        encoded = EncodedRows(file.schema, source, features, range(len(features)), {})
        tell(*encoded.notices, about=data)
        with place(data):
            return NewRows(data, encoded, positions, [], _to_keep(encoded, keep))
    with place(data):
        trained = [column.name for column in file.schema.with_role("feature")]
        rows = _with_blank_rows(read_pieces(Path(data), options, trained))
        encoded = EncodedRows(file.schema, rows, features, range(len(features)), options.columns)
        to_keep = _to_keep(encoded, keep)
        identifiers = _identifiers(file, rows, encoded.names)
    if encoded.has_skipped_rows and not identifiers:
        text = "totals and repeated headers get no prediction, so the output does not line up with this file"
        encoded.notices.append(warning(text, "remove them, or add an id column"))
    tell(*encoded.notices, about=data)
    return NewRows(data, encoded, positions, identifiers, [name for name in to_keep if name not in identifiers])


def _with_blank_rows(rows: Source | Pieces) -> Source | Pieces:
    if isinstance(rows, Source):
        return rows.with_blank_rows()
    return lambda description: map(Source.with_blank_rows, rows(description))


def _to_keep(encoded: EncodedRows, keep: Sequence[str]) -> list[str]:
    """The file's own spelling of each name, once."""
    names = list(dict.fromkeys(encoded.names[index] for index in find_columns(keep, encoded.names)))
    if twice := encoded.repeated.intersection(names):
        raise InputError(f"several columns are named {min(twice)!r}; rename or remove all but one")
    return names


def _identifiers(file: ModelFile, rows: Source | Pieces, all_names: list[str]) -> list[str]:
    """The columns that were identifiers in training or, if it has none of them, those that look like one."""

    def present(names: list[str]) -> list[str]:
        return [all_names[index] for index in match_names(names, all_names) if index is not None]

    if known := present([column.name for column in file.schema.identifiers]):
        return known
    taken = set(present([*(column.name for column in file.schema.with_role("feature")), *file.model.labels]))
    if not (names := [name for name in all_names if name not in taken]):
        return []
    others = first_rows(rows, names).as_table()
    return [name for name, reason in unusable_columns(others).items() if reason == IDENTIFIER]


def predict_in_pieces(
    model: Model, rows: NewRows, wishes: OutputWishes, output: Path | None
) -> Iterator[OutputColumns]:
    """The columns of the `output`, for one run of rows after another."""
    n_rows = len(rows.encoded)
    n_columns = len(rows.identifiers) + len(rows.kept) + (1 if wishes.as_tags else len(model.labels))
    n_columns += len(model.labels) * wishes.scores + wishes.explain + bool(wishes.calibration)
    if output:
        check_fits(output, n_rows, n_columns)
    if not wishes.as_tags and (clashes := [name for name in rows.kept if name in model.labels]):
        raise InputError(
            f"cannot keep {clashes[0]!r}: the predictions have a column of that name; "
            f"rename it, or {how_to('as_tags', True)}"
        )
    most_rows = min(rows_at_once(output, n_columns), _MOST_ROWS)

    def shown(verb: str, pieces: Iterable[OutputColumns]) -> Iterator[OutputColumns]:
        n_done = 0
        with task_if(n_rows > most_rows, f"{verb} {n_rows:,} rows") as update:
            for columns in pieces:
                yield columns
                n_done += len(columns[0][1])
                update(n_done, n_rows)

    tag_sets: _TagSets = {}
    pieces = rows.pieces(model, most_rows, as_written=wishes.explain)
    predicted = shown("Predicting", (_prediction_columns(model, piece, wishes, tag_sets) for piece in pieces))
    if not wishes.as_tags:
        yield from predicted
        return
    # A reader tells from the whole column what divides its tags, so all rows settle the form. Till then they wait.
    with spooled(output or "the output") as spool:
        sizes = [spool.write(_packed(columns)) for columns in predicted]
        cells = list(map(tag_writer(sorted(tag_sets)), tag_sets))
        spool.seek(0)
        for columns in shown("Writing", (msgspec.msgpack.decode(spool.read(size)) for size in sizes)):
            _, tags = columns[len(rows.identifiers) + len(rows.kept)]
            tags[:] = map(cells.__getitem__, tags)
            yield columns


def _packed(columns: OutputColumns) -> bytes:
    return msgspec.msgpack.encode([(name, as_list(cells)) for name, cells in columns])


def _numbered(model: Model, predicted: np.ndarray, tag_sets: _TagSets) -> list[int]:
    """For each row, the number of its set of tags. New sets are added to the `tag_sets`."""
    bits = np.ascontiguousarray(np.packbits(predicted > 0, axis=1))
    _, examples, codes = np.unique(bits.view(f"V{bits.shape[1]}").ravel(), return_index=True, return_inverse=True)
    names = np.array(model.labels, dtype=object)
    numbers = [tag_sets.setdefault(tuple(names[row > 0]), len(tag_sets)) for row in predicted[examples]]
    return np.array(numbers)[codes].tolist()


def _prediction_columns(model: Model, piece: _Piece, wishes: OutputWishes, tag_sets: _TagSets) -> OutputColumns:
    """The copied columns, the labels, and what else is wished for. Tags are given by their number in `tag_sets`."""
    prediction = model.predict(piece.table)
    columns = list(piece.copied)
    taken = {name for name, _ in columns}

    def add(name: str, cells: Any) -> None:
        name = unused_name(name, taken)
        taken.add(name)
        columns.append((name, cells))

    if wishes.as_tags:
        add(TAGS, _numbered(model, prediction.labels, tag_sets))
    else:
        columns += zip(model.labels, prediction.labels.T, strict=True)
        taken.update(model.labels)
    if wishes.calibration:
        add(COLUMN, confidences(wishes.calibration, model, piece.table, prediction))
    if wishes.scores:
        for label, cells in zip(model.labels, prediction.scores.T.round(4), strict=True):
            add(f"{label} score", cells)
    if wishes.explain:
        add("explanation", short_explanations(model, piece.table, piece.source))
    return columns
