"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.sheet import Row, read_sheet
from mlrules.reading.source import Source

# On a tie the earlier wins: commas also occur inside numbers and lists of tags.
_SEPARATORS = "\t;|,"


def read_delimited(content: Content) -> Source:
    text = content.text
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    if told := re.match(r'"?sep=(.)"?[^\w\n]*\n', text, re.IGNORECASE):  # Excel's hint.
        separator, text = told[1], text[told.end() - 1 :]
    else:
        separator = _guess_separator(text)
    limits.check(text.count(separator), limits.SHEET_CELLS, "cells")
    # Semicolons are what spreadsheets write where the comma is the decimal mark.
    usual_style = "" if separator == ";" and ";" in text else "decimal_point"
    return read_sheet(_rows(text, separator), usual_style, True, content.notices)


def _guess_separator(text: str) -> str:
    """The one that cuts the most rows into the same number of cells."""

    def regularity(separator: str) -> tuple[float, bool]:
        reader = csv.reader(io.StringIO(text[: 2**22]), delimiter=separator, skipinitialspace=True)
        rows = [cells for cells in islice(reader, 200) if "".join(cells).strip()]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        is_plain = not any('"' in cell for cells in rows for cell in cells)
        return max(widths.values(), default=0) / max(len(rows), 1), is_plain

    if re.fullmatch(r"[^,;|\t\n]+(\n+-?[0-9.]+(,[0-9]+)?)+\s*", text):
        return ";"  # One column of numbers, in which a comma is a decimal mark.
    best = max(_SEPARATORS, key=regularity)
    if regularity(best)[0] == 0:
        return " " if regularity(" ")[0] == 1 else ","
    return best


def _rows(text: str, separator: str) -> Iterator[Row]:
    # Padding after a closing quote is harmless, but the strict parser that catches open quotes rejects it.
    text = (
        re.sub(rf'(?m)(?<=[^"]") +(?=$|{re.escape(separator)})', "", text)
        if separator != " " and '" ' in text
        else text
    )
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
