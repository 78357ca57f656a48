"""Writing a table as CSV, TSV, xlsx, ARFF, JSON Lines or Parquet. No cell ever becomes a formula."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.files import write_error
from mlrules.base.outputs import write_output
from mlrules.base.progress import task_if
from mlrules.base.tables import arff_rows, arff_text, csv_text, csv_text_by_column
from mlrules.base.text import printable, to_cell
from mlrules.reading.cells.written import Cells
from mlrules.reading.labels.tags import read_tags, refuse_flags
from mlrules.reading.source import Source

_TABLE_NAME = "predictions"  # Of the worksheet, and of the ARFF relation.
TAGS = "predicted tags"  # Its name tells it from a column of true tags.
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
# Each is a name with its cells, which are all str, all 0/1 int, or all float. Numbers may be an array.
OutputColumns = Sequence[tuple[str, Any]]
TagWriter = Callable[[Sequence[str]], str]  # Makes one cell of a row's labels.

_ENDINGS = (".csv", ".tsv", ".xlsx", ".arff", ".jsonl", ".parquet")
_SPOOL_BYTES = 2**24  # Of output that waits in memory; more goes to a temporary file.
_CELLS_AT_ONCE = 2**22
_SHEET_CELLS_AT_ONCE = 2**16  # A worksheet is written so slowly that progress needs smaller steps.
# Excel's limits.
_MOST_SHEET_COLUMNS = 2**14
_MOST_SHEET_ROWS = 2**20  # With the header.
_MOST_CELL_CHARACTERS = 2**15 - 1
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ARFF_TYPES: dict[type, Any] = {str: "STRING", int: ["0", "1"], float: "NUMERIC"}


def _plain_tags(tags: Sequence[str]) -> str:
    return "; ".join(tags)


def _listed_tags(tags: Sequence[str]) -> str:
    return json.dumps(tags, ensure_ascii=False)


def tag_writer(tag_sets: Collection[tuple[str, ...]]) -> TagWriter:
    """How to write a column of these sets of tags: as "a; b" if that reads back, else as JSON lists."""
    cells = [_plain_tags(tags) for tags in tag_sets]
    if any(cell != to_cell(printable(cell)) for cell in cells):
        return _listed_tags
    source = Source([TAGS], range(len(cells)), written={TAGS: Cells.of(cells)})
    try:
        if any(cells):
            refuse_flags(source, [TAGS])
        read = read_tags(source, [TAGS], None)
    except InputError:
        return _listed_tags
    reads_back = [tuple(read.of_cell[cell]) for cell in read.cells] == list(tag_sets)
    return _plain_tags if reads_back else _listed_tags


def as_csv(pieces: Iterable[OutputColumns], separator: str = ",") -> Iterator[str]:
    """The header, and each piece, as delimited text."""
    for index, columns in enumerate(pieces):
        if index == 0:
            yield csv_text([_header(columns)], separator)
        yield csv_text_by_column([cells for _, cells in columns], separator)


def rows_at_once(path: Path | None, n_columns: int) -> int:
    """For a piece of this output."""
    is_workbook = path is not None and path.suffix.lower() == ".xlsx"
    return max((_SHEET_CELLS_AT_ONCE if is_workbook else _CELLS_AT_ONCE) // n_columns, 1)


def in_pieces(path: Path, columns: OutputColumns) -> Iterator[OutputColumns]:
    """For `write_table`, with progress."""
    n_rows, step = len(columns[0][1]), rows_at_once(path, len(columns))
    check_fits(path, n_rows, len(columns))
    with task_if(n_rows > step, f"Writing {n_rows:,} rows") as update:
        for start in range(0, max(n_rows, 1), step):
            yield [(name, cells[start : start + step]) for name, cells in columns]
            update(min(start + step, n_rows), n_rows)


def _header(columns: OutputColumns) -> Sequence[str]:
    return [name for name, _ in columns]


def as_list(cells: Any) -> list[Any]:
    return cells.tolist() if isinstance(cells, np.ndarray) else cells


def _rows(columns: OutputColumns) -> list[Sequence[Any]]:
    return list(zip(*(as_list(cells) for _, cells in columns), strict=True))


def _write_workbook(path: Path, pieces: Iterable[OutputColumns], file: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(_TABLE_NAME)
    n_lines = n_cells = 0

    def text_cell(text: str, name: str) -> Any:
        text = _in_workbook(text)
        may_be_long = 2 * len(text) > _MOST_CELL_CHARACTERS
        if may_be_long and len(text.encode("utf-16-le")) > 2 * _MOST_CELL_CHARACTERS:
            raise InputError(
                f"{path}: row {n_lines} of column {name!r:.60} is longer than the {_MOST_CELL_CHARACTERS:,} "
                "characters that a worksheet's cell holds; write a .csv file"
            )
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # Text, even if it starts with "=".
        return cell

    try:
        for columns in pieces:
            names, rows = _header(columns), _rows(columns)
            check_fits(path, max(n_lines - 1, 0) + len(rows), len(names))
            for row in rows if n_lines else [names, *rows]:
                cells = zip(row, names, strict=True)
                sheet.append([text_cell(cell, name) if isinstance(cell, str) else cell for cell, name in cells])
                n_lines += 1
        n_cells = n_lines * len(names)
    finally:
        packing = task_if(n_cells > 10 * _SHEET_CELLS_AT_ONCE, f"Packing {path.name}")
        # `book.save` would leave its archive open if the disk is full.
        with packing, ZipFile(file, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()  # Also closes the temporary file of the rows.


def _in_workbook(text: str) -> str:
    """What XML cannot hold is shown by its code. Excel would decode _x0041_, unless the underscore is encoded."""
    legal = _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", legal)


def check_fits(path: Path, n_rows: int, n_columns: int) -> None:
    """Refuse what a worksheet would cut."""
    if path.suffix.lower() != ".xlsx":
        return
    if n_rows >= _MOST_SHEET_ROWS or n_columns > _MOST_SHEET_COLUMNS:
        raise InputError(
            f"{path}: a worksheet holds at most {_MOST_SHEET_ROWS - 1:,} rows and {_MOST_SHEET_COLUMNS:,} columns; "
            "write a .csv file"
        )


def _as_arff(pieces: Iterable[OutputColumns]) -> Iterator[str]:
    for index, columns in enumerate(pieces):
        rows = _rows(columns)
        if index == 0:
            kinds = [_ARFF_TYPES[type(cell)] for cell in rows[0]]
            yield arff_text(_TABLE_NAME, zip(_header(columns), kinds, strict=True), [])
        yield arff_rows(rows)


def _to_json_lines(columns: OutputColumns) -> str:
    """An object for each row, with the column names as its keys."""
    names = _header(columns)
    return "".join(json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) + "\n" for row in _rows(columns))


def _write_parquet(pieces: Iterable[OutputColumns], file: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.table([pa.array(as_list(cells)) for _, cells in columns], _header(columns)) for columns in pieces)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def check_ending(path: Path) -> None:
    """Refuse a name that does not tell the format."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"{path}: cannot tell the format; end the name in one of {', '.join(_ENDINGS)}")


def write_table(path: Path, pieces: Iterable[OutputColumns]) -> None:
    """Write the file whole or not at all, in the format that its name ends in. Each piece holds some of the rows."""
    check_ending(path)
    ending = path.suffix.lower()
    mark = b""
    # All of it is made first, so that a command which is refused or killed meanwhile leaves nothing behind.
    with spooled(path) as spool:
        if ending == ".xlsx":
            _write_workbook(path, pieces, spool)
        elif ending == ".parquet":
            _write_parquet(pieces, spool)
        else:
            for text in _as_text(pieces, ending):
                spool.write(text.encode())
                if ending in _SEPARATORS and not text.isascii():  # Without it, Excel garbles all beyond ASCII.
                    mark = BOM_UTF8
        spool.seek(0)
        write_output(path, chain([mark], iter(partial(spool.read, _SPOOL_BYTES), b"")))


def _as_text(pieces: Iterable[OutputColumns], ending: str) -> Iterator[str]:
    if ending in _SEPARATORS:
        return as_csv(pieces, _SEPARATORS[ending])
    return map(_to_json_lines, pieces) if ending == ".jsonl" else _as_arff(pieces)


def once_complete(texts: Iterable[str]) -> Iterator[str]:
    """Runs of whole lines, of which the first is given only when the last has been made."""
    with spooled("the output") as spool:
        for text in texts:
            spool.write(text.encode())
        spool.seek(0)
        while lines := spool.read(2**20) + spool.readline():
            yield lines.decode()


@contextmanager
def spooled(output: Path | str) -> Iterator[IO[bytes]]:
    """A temporary file, in which some of the `output` waits."""
    try:
        with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
            yield spool
    except OSError as error:
        raise write_error(output, error) from None
