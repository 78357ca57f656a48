"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.sheet import Row, read_sheet
from mlrules.reading.source import Source

# On a tie the earlier wins: commas also occur inside numbers and lists of tags.
_SEPARATORS = "\t;|,"


def read_delimited(content: Content) -> Source:
    """The table in a text, whose separator is guessed unless the first line names it."""
    text = content.text
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    excel_hint = re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.IGNORECASE)
    if excel_hint:
        separator = excel_hint[1]
        text = text[excel_hint.end() - 1 :]  # Its line break stays, so that lines keep their numbers.
    else:
        separator = _guess_separator(text)
    limits.check(text.count(separator), limits.SHEET_CELLS, "cells")
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    usual_style = "" if separator == ";" and ";" in text else "decimal_point"
    return read_sheet(_rows(text, separator), usual_style, is_padded=True, notices=content.notices)


class _Regularity(NamedTuple):
    """How well a separator fits a text. Greater is better, and the first field counts first."""

    share_alike: float  # Of the rows, those that have the most common number of cells.
    leaves_no_quotes: bool


def _regularity(text: str, separator: str) -> _Regularity:
    """Judged by the first rows."""
    start = io.StringIO(text[: 2**22])
    reader = csv.reader(start, delimiter=separator, skipinitialspace=True)
    rows = [cells for cells in islice(reader, 200) if "".join(cells).strip()]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return _Regularity(
        share_alike=max(widths.values(), default=0) / max(len(rows), 1),
        leaves_no_quotes=not any('"' in cell for cells in rows for cell in cells),
    )


def _guess_separator(text: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    if re.fullmatch(r"[^,;|\t\n]+(\n+-?[0-9.]+(,[0-9]+)?)+\s*", text):
        return ";"  # One column of numbers, in which a comma is a decimal mark.
    best = max(_SEPARATORS, key=lambda separator: _regularity(text, separator))
    if _regularity(text, best).share_alike > 0:
        return best
    if _regularity(text, " ").share_alike == 1:
        return " "
    return ","


def _rows(text: str, separator: str) -> Iterator[Row]:
    """Each row, with the line in which it starts."""
    if separator != " " and '" ' in text:
        # Padding after a closing quote is harmless, but the strict parser rejects it.
        text = re.sub(rf'(?m)(?<=[^"]") +(?=$|{re.escape(separator)})', "", text)
    has_quotes = separator != "\t" or not re.search(r'(?m)(^|\t)"(?!(?:[^"]|"")*"(\t|$))', text)
    quoting = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE  # Many TSV writers never quote.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting)  # type: ignore[arg-type]
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'line {line}: a quote is out of place or never closed; write a quote inside a value as ""'
        ) from None


FORMAT = Format(lambda content: True, read_delimited)  # Any text may be a table.
