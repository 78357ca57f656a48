"""Writing a table as CSV, TSV, xlsx or ARFF. No cell ever becomes a formula."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from mlrules.base.errors import InputError
from mlrules.base.text import printable, to_cell

TABLE_NAME = "predictions"  # Of the worksheet, and of the ARFF relation.
Columns = Sequence[tuple[str, Sequence[Any]]]  # Each a name with cells that are all str, all 0/1 int, or all float.


def to_csv(columns: Columns, separator: str = ",") -> str:
    text = io.StringIO()
    for row in _rows(columns):
        cells = [to_cell(cell.replace("\r", "\n")) if isinstance(cell, str) else cell for cell in row]
        csv.writer(text, delimiter=separator, lineterminator="\n").writerow(cells)
    return text.getvalue()


def _rows(columns: Columns) -> list[Sequence[Any]]:
    return [[name for name, _ in columns], *zip(*(cells for _, cells in columns), strict=True)]


def _to_workbook(columns: Columns) -> bytes:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(columns) > 2**14 or len(columns[0][1]) >= 2**20:
        raise InputError("the table is too large for a worksheet; write a .csv file")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(TABLE_NAME)

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda match: printable(match[0]), text))
        cell.data_type = "s"
        return cell

    for row in _rows(columns):
        sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _to_arff(columns: Columns) -> str:
    def word(cell: Any) -> str:
        if not isinstance(cell, str):
            return str(cell)
        escaped = re.sub(r"[\\'%]", r"\\\g<0>", cell).replace("\n", "\\n").replace("\r", "\\r").replace("\t", "\\t")
        return cell if re.fullmatch(r"[\w.-]+", cell) else f"'{escaped}'"

    kinds = {str: "string", int: "{0,1}", float: "numeric"}
    header = [f"@attribute {word(name)} {kinds[type(cells[0])]}" for name, cells in columns]
    rows = [",".join(map(word, row)) for row in _rows(columns)[1:]]
    return "\n".join([f"@relation {TABLE_NAME}", "", *header, "", "@data", *rows, ""])


def _for_spreadsheets(text: str) -> bytes:
    # Without the byte order mark, Excel garbles everything beyond ASCII.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def writer_for(path: Path) -> Callable[[Columns], bytes | str]:
    writers: dict[str, Callable[[Columns], bytes | str]] = {
        ".csv": lambda columns: _for_spreadsheets(to_csv(columns)),
        ".tsv": lambda columns: _for_spreadsheets(to_csv(columns, "\t")),
        ".xlsx": _to_workbook,
        ".arff": _to_arff,
    }
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: cannot tell the format; end the name in one of {', '.join(writers)}")
    return writers[path.suffix.lower()]
