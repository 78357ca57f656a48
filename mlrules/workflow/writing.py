"""Writing a table as CSV, TSV, xlsx, ARFF, JSON Lines or Parquet. No cell ever becomes a formula."""

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from mlrules.base.errors import InputError
from mlrules.base.files import write_error
from mlrules.base.outputs import write_output
from mlrules.base.tables import arff_text, csv_text
from mlrules.base.text import printable, to_cell
from mlrules.reading.cells.written import Cells
from mlrules.reading.labels.tags import read_tags, refuse_flags
from mlrules.reading.source import Source

_TABLE_NAME = "predictions"  # Of the worksheet, and of the ARFF relation.
TAGS = "predicted tags"  # Its name tells it from a column of true tags.
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
# Each is a name with its cells, which are all str, all 0/1 int, or all float.
OutputColumns = Sequence[tuple[str, Sequence[Any]]]
TagWriter = Callable[[Sequence[str]], str]  # Makes one cell of a row's labels.

_ENDINGS = (".csv", ".tsv", ".xlsx", ".arff", ".jsonl", ".parquet")
_SPOOL_BYTES = 2**24  # Of delimited text that waits in memory; more goes to a temporary file.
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
    """Each piece as delimited text, with the header in the first only."""
    for index, columns in enumerate(pieces):
        yield csv_text(_rows(columns) if index else [_header(columns), *_rows(columns)], separator)


def _header(columns: OutputColumns) -> Sequence[str]:
    return [name for name, _ in columns]


def _rows(columns: OutputColumns) -> list[Sequence[Any]]:
    return list(zip(*(cells for _, cells in columns), strict=True))


def _to_workbook(columns: OutputColumns) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(_TABLE_NAME)

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, _in_workbook(text))
        cell.data_type = "s"  # Text, even if it starts with "=".
        return cell

    content = io.BytesIO()
    try:
        for row in [_header(columns), *_rows(columns)]:
            sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    finally:
        book.save(content)  # Also closes the temporary file of the rows.
    return content.getvalue()


def _in_workbook(text: str) -> str:
    """What XML cannot hold is shown by its code. Excel would decode _x0041_, unless the underscore is encoded."""
    legal = _NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", legal)


def check_fits(path: Path, n_rows: int, columns: OutputColumns) -> None:
    """Refuse what a worksheet would cut."""
    if path.suffix.lower() != ".xlsx":
        return
    if n_rows >= _MOST_SHEET_ROWS or len(columns) > _MOST_SHEET_COLUMNS:
        raise InputError(
            f"{path}: a worksheet holds at most {_MOST_SHEET_ROWS - 1:,} rows and {_MOST_SHEET_COLUMNS:,} columns; "
            "write a .csv file"
        )
    for name, cells in columns:
        for row, cell in enumerate([name, *cells]):
            may_be_long = isinstance(cell, str) and 7 * len(cell) > _MOST_CELL_CHARACTERS
            if may_be_long and len(_in_workbook(cell).encode("utf-16-le")) > 2 * _MOST_CELL_CHARACTERS:
                raise InputError(
                    f"{path}: row {row} of column {name!r:.60} is longer than the {_MOST_CELL_CHARACTERS:,} "
                    "characters that a worksheet's cell holds; write a .csv file"
                )


def _to_arff(columns: OutputColumns) -> str:
    attributes = [(name, _ARFF_TYPES[type(cells[0])]) for name, cells in columns]
    return arff_text(_TABLE_NAME, attributes, _rows(columns))


def _to_json_lines(columns: OutputColumns) -> str:
    """An object for each row, with the column names as its keys."""
    names = _header(columns)
    return "".join(json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) + "\n" for row in _rows(columns))


def _to_parquet(columns: OutputColumns) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.table([pa.array(cells) for _, cells in columns], names=_header(columns))
    content = io.BytesIO()
    pq.write_table(table, content)
    return content.getvalue()


def check_ending(path: Path) -> None:
    """Refuse a name that does not tell the format."""
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"{path}: cannot tell the format; end the name in one of {', '.join(_ENDINGS)}")


def write_table(path: Path, pieces: Iterable[OutputColumns]) -> None:
    """Write the file whole or not at all, in the format that its name ends in. Each piece holds some of the rows."""
    check_ending(path)
    ending = path.suffix.lower()
    try:
        if ending in _SEPARATORS:
            _write_text(path, as_csv(pieces, _SEPARATORS[ending]), is_for_excel=True)
        elif ending == ".jsonl":
            _write_text(path, map(_to_json_lines, pieces), is_for_excel=False)
        else:
            columns = _joined(pieces)
            check_fits(path, len(columns[0][1]), columns)
            encode: Any = {".xlsx": _to_workbook, ".arff": _to_arff, ".parquet": _to_parquet}[ending]
            write_output(path, encode(columns))
    except OSError as error:  # In a temporary file.
        raise write_error(path, error) from None


def _write_text(path: Path, texts: Iterable[str], is_for_excel: bool) -> None:
    """All of it is made first, so that a command which is killed meanwhile leaves nothing behind."""
    mark = b""
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        for text in texts:
            spool.write(text.encode())
            if is_for_excel and not text.isascii():  # Without a byte order mark, Excel garbles all beyond ASCII.
                mark = BOM_UTF8
        spool.seek(0)
        write_output(path, chain([mark], iter(partial(spool.read, _SPOOL_BYTES), b"")))


def _joined(pieces: Iterable[OutputColumns]) -> OutputColumns:
    """The columns of all rows at once."""
    whole: list[tuple[str, list[Any]]] = []
    for columns in pieces:
        whole = whole or [(name, []) for name, _ in columns]
        for (_, all_cells), (_, cells) in zip(whole, columns, strict=True):
            all_cells.extend(cells)
    return whole
