"""Rows as CSV or ARFF text. No cell ever becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import arff

from mlrules.base.text import to_cell


def csv_text(rows: Iterable[Iterable[Any]], separator: str = ",") -> str:
    """None is an empty cell. Every line ends in a line feed."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _csv_cell(cell: Any) -> Any:
    return to_cell(cell.replace("\r", "\n")) if isinstance(cell, str) else cell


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
    lines.append("@DATA")
    for row in rows:
        if isinstance(row, dict):
            lines.append("{" + ",".join(f"{index} {_value(cell)}" for index, cell in row.items()) + "}")
        else:
            lines.append(",".join(map(_value, row)))
    return "\n".join(lines) + "\n"


def _value(cell: Any) -> str:
    """A number or a plain word as it is; any other text in single quotes."""
    if cell is None:
        return "?"
    if not isinstance(cell, str) or re.fullmatch(r"[\w.-]+", cell):
        return str(cell)
    encoded = arff.encode_string(cell)
    return encoded if encoded.startswith("'") else f"'{encoded}'"
