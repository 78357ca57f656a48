"""Parquet. pyarrow is imported only once such a file is at hand."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.base.progress import Update
from mlrules.reading.cells.dates import to_seconds
from mlrules.reading.cells.written import Cells
from mlrules.reading.content import Content, Format, Runs
from mlrules.reading.formats.archives import PARQUET_START
from mlrules.reading.formats.records.columns import (
    INDEX,
    Measured,
    NamedColumn,
    as_column,
    as_text,
    flattened,
    source_of,
)
from mlrules.reading.source import Source

_UNNAMED_INDEX = "__index_level_"
_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_799)  # In seconds since 1970.
_PIECE_ROWS = 20_000
_PIECE_CELLS = 2**21


def _is_parquet(content: Content) -> bool:
    # A text may start with these letters too, but has no zero bytes.
    return content.data.startswith(PARQUET_START) and b"\0" in content.data


def read_parquet(content: Content) -> Source:
    """The table, with pandas' index in front unless it only counts the rows."""
    with _refusing_damage():
        return _source(_read_within_limits(content.data), 1, content)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError, LookupError, TypeError, AttributeError) as error:
        # The last three come from damage to the notes that pandas and others leave in the file.
        raise InputError(f"is not a readable Parquet file ({error!s:.100}); export it again") from None


def _source(table: Any, first_row: int, content: Content) -> Source:
    rows = range(first_row, first_row + table.num_rows)
    arrays, has_row_names = _with_index_first(table)
    columns: list[NamedColumn] = []
    for name, array in arrays:
        columns += _columns(name, array, _class_names(table, name), content, rows)
    source = source_of(columns, rows, "row", content)
    if has_row_names:
        source.settings[source.names[0]] = "identifier"
    return source


def _in_pieces(content: Content) -> Runs | None:
    """Only where the file's schema alone settles its columns."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if content.path is None:
        return None
    with _refusing_damage():
        metadata, schema = pq.read_metadata(content.path), pq.read_schema(content.path)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        has_counted_index = any(isinstance(entry, dict) and entry.get("name") for entry in index)
    has_objects = any(pa.types.is_struct(kind) or pa.types.is_map(kind) for kind in schema.types)
    has_extensions = any(isinstance(kind, pa.BaseExtensionType) for kind in schema.types)
    if has_counted_index or has_objects or has_extensions or not metadata.num_rows:
        return None
    limits.check(metadata.num_columns, limits.COLUMNS, "columns")
    step = min(_PIECE_ROWS, _PIECE_CELLS // max(metadata.num_columns, 1))

    def runs(update: Update) -> Iterator[Source]:
        n_read = 0
        with _refusing_damage(), pq.ParquetFile(content.path, buffer_size=2**16, pre_buffer=False) as file:
            for batch in file.iter_batches(step, use_threads=False):
                batch.validate(full=True)
                limits.check(batch.nbytes, limits.FILE_BYTES, "bytes once unpacked")
                table = pa.Table.from_batches([batch]).replace_schema_metadata(schema.metadata)
                yield _source(table, n_read + 1, replace(content, notices=[]))
                n_read += len(table)
                update(n_read, metadata.num_rows)

    return runs


def _read_within_limits(data: bytes) -> Any:
    """Texts are read as dictionaries, so that a long one in a million rows is measured before it is repeated."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(data))
    limits.check_table(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    n_values = n_bytes = 0
    in_full = set()  # The columns that cannot be read as dictionaries.
    for group in groups:
        for index in range(metadata.num_columns):
            chunk = group.column(index)
            n_values += chunk.num_values
            n_bytes += max(chunk.total_uncompressed_size, chunk.num_values * metadata.schema.column(index).length)
            if not chunk.has_dictionary_page or any("DELTA" in encoding for encoding in chunk.encodings):
                in_full.add(index)
    limits.check(n_values, limits.SHEET_CELLS, "cells")
    limits.check(n_bytes, limits.FILE_BYTES, "bytes once unpacked")
    coded = [index for index in range(metadata.num_columns) if index not in in_full]
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=coded)
    parts, n_bytes = [], 0
    for index in range(len(groups)):
        part = file.read_row_group(index, use_threads=False)
        part.validate(full=True)
        n_bytes += sum(_unpacked_bytes(chunk) for column in part.columns for chunk in column.chunks)
        limits.check(n_bytes, limits.FILE_BYTES, "bytes once unpacked")
        parts.append(part)
    return pa.concat_tables(parts) if parts else file.schema_arrow.empty_table()


def _unpacked_bytes(array: Any) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_dictionary(array.type) and not pa.types.is_primitive(array.type.value_type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_unpacked_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _unpacked_bytes(array.values)
    return array.nbytes


def _with_index_first(table: Any) -> tuple[list[tuple[str, Any]], bool]:
    """The columns in the order of pandas' CSV export, and whether the first holds row names without a title."""
    import pyarrow as pa

    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index: list[tuple[str, Any]] = []
    others: list[tuple[str, Any]] = []
    has_row_names = False
    for entry in described:
        if isinstance(entry, dict) and entry.get("name") and entry["name"] not in table.column_names:
            numbers = range(entry["start"], entry["stop"], entry["step"])  # Stored only as its ends.
            if len(numbers) == table.num_rows:
                index.append((str(entry["name"]), pa.chunked_array([numbers], pa.int64())))
    for name, array in zip(table.column_names, table.columns, strict=True):
        if not name.startswith(_UNNAMED_INDEX):
            group = index if name in described else others
            group.append((name, array))
        elif not pa.types.is_integer(array.type):
            index.insert(0, (INDEX, array))
            has_row_names = True
    return index + others, has_row_names


def _class_names(table: Any, column: str) -> dict[int, str]:
    """Hugging Face stores tags as numbers, and their names in a note."""
    note = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    feature = note.get("info", {}).get("features", {}).get(column, {})
    item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    if not isinstance(item, dict) or item.get("_type") != "ClassLabel":
        return {}
    return dict(enumerate(item.get("names", [])))


def _columns(
    name: str, array: Any, class_names: dict[int, str], content: Content, rows: range
) -> Iterator[NamedColumn]:
    """One column, or for a struct one for each field."""
    import pyarrow as pa

    if not pa.types.is_nested(array.type) and not class_names:
        yield name, _plain_column(name, array, rows)
        return
    values = array.to_pylist()
    if pa.types.is_map(array.type):
        values = [None if pairs is None else dict(pairs) for pairs in values]
    elif class_names:
        values = [_named(value, class_names) for value in values]
    for inner_name, inner in flattened([(name, values)], content):
        yield inner_name, as_column(inner)


def _named(value: Any, class_names: dict[int, str]) -> Any:
    if isinstance(value, list):
        return [class_names.get(number, number) for number in value]
    return None if value == -1 else class_names.get(value, value)  # -1 stands for a row that is not yet labelled.


def _plain_column(name: str, array: Any, rows: range) -> Cells | Measured:
    import pyarrow as pa

    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return as_column(array.to_pylist())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _dates(name, array.to_numpy(), rows)
    if pa.types.is_duration(kind):
        return Measured("numeric", array.to_numpy() / np.timedelta64(1, "s"))
    if pa.types.is_float64(kind):
        return Measured("numeric", array.to_numpy())
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale > 0):
        # By way of their digits, or a single-precision 0.1 would be 0.10000000149.
        return Measured("numeric", array.cast(pa.string()).cast(pa.float64()).to_numpy())
    if pa.types.is_null(kind):
        return Cells.of([""] * len(array))
    if pa.types.is_dictionary(kind):  # It may list values that no row has.
        array = array.cast(kind.value_type)
    coded = array.dictionary_encode(null_encoding="encode").combine_chunks()
    texts = Cells.of(list(map(as_text, coded.dictionary.to_pylist())))
    return Cells(texts.distinct, texts.codes[coded.indices.to_numpy()])


def _dates(name: str, stamps: np.ndarray, rows: range) -> Measured:
    seconds = to_seconds(stamps)
    earliest, latest = _YEARS_1_TO_9999
    is_beyond = (seconds < earliest) | (seconds > latest)
    if is_beyond.any():
        raise InputError(
            f"row {rows[is_beyond.argmax()]}: column {name!r} has a date past the years 1 to 9999; correct it"
        )
    return Measured("date", seconds)


FORMAT = Format(_is_parquet, read_parquet, _in_pieces)
