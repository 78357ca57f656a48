"""Rows as CSV or ARFF text. No cell ever becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import arff
import numpy as np

from mlrules.base.text import to_cell


def csv_text(rows: Iterable[Iterable[Any]], separator: str = ",") -> str:
    """None is an empty cell. Every line ends in a line feed."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(cell: Any) -> Any:
    return to_cell(cell.replace("\r", "\n")) if isinstance(cell, str) else cell


def csv_text_by_column(columns: Iterable[Sequence[Any] | np.ndarray], separator: str = ",") -> str:
    """As `csv_text`, for many rows. A column is all text or all numbers. An array of integers has only 0 and 1."""
    fields: list[Sequence[str]] = []
    for are_flags, group in groupby(columns, _are_flags):
        if are_flags:
            fields.append(_flag_fields(np.column_stack(list(group)), separator))
        else:
            fields += [_fields(cells, separator) for cells in group]
    if not len(fields[0]):
        return ""
    if len(fields) == 1:  # An empty line would not count as a row.
        return "\n".join([field or '""' for field in fields[0]]) + "\n"
    return "\n".join(map(separator.join, zip(*fields, strict=True))) + "\n"


def _are_flags(cells: Sequence[Any] | np.ndarray) -> bool:
    return isinstance(cells, np.ndarray) and cells.dtype.kind in "iu"


def _flag_fields(flags: np.ndarray, separator: str) -> list[str]:
    """Each row of a 0/1 matrix as one text."""
    characters = np.full((len(flags), 2 * flags.shape[1]), ord(separator), np.uint8)
    characters[:, ::2] = flags + ord("0")
    characters[:, -1] = ord("\n")
    return characters.tobytes().decode().splitlines()


def _fields(cells: Sequence[Any] | np.ndarray, separator: str) -> Sequence[str]:
    if isinstance(cells, np.ndarray):
        bits, codes = np.unique(cells.astype(float).view(np.int64), return_inverse=True)  # 0.0 is not -0.0.
        return np.array(list(map(str, bits.view(float).tolist())), dtype=object)[codes].tolist()
    if not cells or not isinstance(cells[0], str):
        return list(map(str, cells))
    needs_quotes = re.compile(f'["\n{separator}]').search
    written = {}
    for cell in filter(re.compile(rf"""\A['\s=+\-@]|["\r\n{separator}]""").search, set(cells)):
        text = _csv_cell(cell)
        written[cell] = '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text
    return list(map(written.get, cells, cells)) if written else cells


def arff_text(
    relation: str, attributes: Iterable[tuple[str, str | Sequence[str]]], rows: Iterable[Sequence[Any] | dict[int, Any]]
) -> str:
    """An attribute has a type or its categories. None is a missing value, and a dictionary is a sparse row.

    liac-arff encodes each name and value. Its writer of whole files is not used: that escapes nothing in names, turns
    "?" and "" into missing values, and leaves braces bare, so that a row which starts with one reads as sparse.
    """
    lines = [f"@RELATION {_value(relation)}"]
    for name, kind in attributes:
        declared = kind if isinstance(kind, str) else "{" + ",".join(map(_value, kind)) + "}"
        lines.append(f"@ATTRIBUTE {_value(name)} {declared}")
    return "\n".join([*lines, "@DATA", arff_rows(rows)])


def arff_rows(rows: Iterable[Sequence[Any] | dict[int, Any]]) -> str:
    lines = []
    for row in rows:
        if isinstance(row, dict):
            lines.append("{" + ",".join(f"{index} {_value(cell)}" for index, cell in row.items()) + "}")
        else:
            lines.append(",".join(map(_value, row)))
    return "\n".join([*lines, ""])


def _value(cell: Any) -> str:
    """A number or a plain word as it is; any other text in single quotes."""
    if cell is None:
        return "?"
    if not isinstance(cell, str) or re.fullmatch(r"[\w.-]+", cell):
        return str(cell)
    encoded = arff.encode_string(cell)
    return encoded if encoded.startswith("'") else f"'{encoded}'"
