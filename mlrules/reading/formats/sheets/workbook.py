"""Excel workbooks."""

import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any
from xml.etree import ElementTree

from mlrules.base import limits
from mlrules.base.errors import InputError, listing, unknown
from mlrules.base.notices import Notice, note
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.archives import WORKBOOK_PART, ZIP_START
from mlrules.reading.formats.sheets.header import N_TOP_ROWS, Row, find_head, top_rows
from mlrules.reading.formats.sheets.merged_cells import fill_merged
from mlrules.reading.source import Source

_MOST_ROWS = 2**20  # Excel's own limit.
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')
_ENCODED = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)  # Control characters, and the underscore.
# In a number format: quoted and escaped text, padding, and colours, conditions or locales.
_LITERAL = re.compile(r'"[^"]*"|\\.')
_NOT_DIGITS = re.compile(rf"{_LITERAL.pattern}|[_*].|\[[^\]]*\]")


def read_workbook(content: Content) -> Source:
    """The table on one sheet, with the stored results of its formulas."""
    import openpyxl

    from mlrules.reading.formats.sheets.grid import Grid
    from mlrules.reading.formats.sheets.sheet import read_sheet

    data, notices = content.data, content.notices
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheet = _choose(book.worksheets, content.part, notices)
            xml = _sheet_xml(zipfile.ZipFile(io.BytesIO(data)), sheet.title)
            limits.check(xml.count(b"<row "), _MOST_ROWS, "rows for a worksheet")  # Before the slow reading.
            formula = _UNCOMPUTED.search(xml)
            rows = list(_rows(sheet))
            fill_merged(rows, xml)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook makes openpyxl raise nearly anything.
        raise InputError(f"is not a readable workbook ({error!s:.100}); save it again as xlsx or CSV") from None
    if formula:
        raise InputError(
            f"cell {formula[1].decode()} holds a formula without its result; open the file in a spreadsheet and save it"
        )
    head = find_head(top_rows(rows))
    # Empty rows at the end are there for their formats only.
    last_line = max(row.line for row in rows if row.n_filled)
    grid = Grid.of_rows(rows[head.last_line : last_line], max(len(row.cells) for row in rows))
    source = read_sheet(head, grid, notices)
    source.stores_numbers = True
    return source


def _sheet_xml(archive: zipfile.ZipFile, title: str) -> bytes:
    """A sheet as it is stored. Through openpyxl, a formula without a result looks like an empty cell."""
    types = ElementTree.fromstring(archive.read(WORKBOOK_PART))
    main_parts = (
        part.attrib["PartName"] for part in types.iterfind("{*}Override") if ".main+" in part.attrib["ContentType"]
    )
    book = next(main_parts, "xl/workbook.xml").lstrip("/")
    sheets = ElementTree.fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == title)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    folder, name = posixpath.split(book)
    links = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return archive.read(posixpath.normpath(posixpath.join(folder, target)).lstrip("/"))


def _choose(sheets: list[Any], name: str | None, notices: list[Notice]) -> Any:
    """The sheet of this name; without a name, the one visible sheet that holds a table."""
    by_name = {sheet.title: sheet for sheet in sheets}
    if name is not None:
        if name not in by_name:
            raise unknown("sheet", name, by_name)
        return by_name[name]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tables = [sheet for sheet in visible if _holds_table(sheet)]
    if len(tables) > 1:
        names = listing(sheet.title for sheet in tables)
        raise InputError(f"has tables on several sheets ({names}); choose one by adding #{tables[0].title} to the path")
    sheet = (tables or visible)[0]
    if len(visible) > 1:
        notices.append(note(f"only the sheet {sheet.title!r} was read"))
    return sheet


def _holds_table(sheet: Any) -> bool:
    """Whether several of its first rows have several cells."""
    wide_rows = [row for row in islice(_rows(sheet), N_TOP_ROWS) if row.n_filled > 1]
    return len(wide_rows) > 1


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut the table short.
    n_cells = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        n_cells += len(cells)
        limits.check(n_cells, limits.SHEET_CELLS, "cells")
        limits.check(line, _MOST_ROWS, "rows for a worksheet")
        is_empty = all(cell.value is None for cell in cells)
        yield Row(line, [] if is_empty else [_text(cell) for cell in cells])


def _text(cell: Any) -> str:
    """The cell as a CSV export would have it, but with all its digits."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return _number_text(value, cell.number_format)
    text = _ENCODED.sub(lambda code: chr(int(code[1], 16)), str(value))
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _number_text(value: int | float, number_format: str) -> str:
    """A stored number, with the percent sign or the leading zeros that its format shows."""
    if "%" in number_format:
        if "%" in _NOT_DIGITS.sub("", number_format):
            percent = float(Decimal(repr(value)) * 100)
            return _with_unmistakable_point(percent) + "%"
        if "%" in "".join(_LITERAL.findall(number_format)):  # Shown after the number as it is stored.
            return _with_unmistakable_point(value) + "%"
    if isinstance(value, float):
        return _with_unmistakable_point(value)
    if re.fullmatch("00+", number_format):
        return str(value).zfill(len(number_format))
    return str(value)


def _with_unmistakable_point(value: float) -> str:
    """The number as text, with 1.234 written as 1.2340.

    Beside text cells with decimal commas, a point before three digits would mark thousands.
    """
    text = str(value)
    _, _, decimals = text.partition(".")
    if len(decimals) == 3 and decimals.isdigit():
        return text + "0"
    return text


# Any other zip archive has been unpacked by now.
FORMAT = Format(lambda content: content.data.startswith(ZIP_START), read_workbook)
