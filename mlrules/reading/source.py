"""A data file as every reader hands it on, and the way from bytes to text."""

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.data.table import Table

# UTF-32's marks come first: one of them starts like UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


class Habit(NamedTuple):
    """How a column of numbers or dates is written."""

    way: str  # The decimal mark, "day_first" or "month_first"; "" if the cells do not show it.
    unit: str


@dataclass
class Source:
    """All the columns of a file, before any of them is called a label."""

    names: list[str]
    lines: np.ndarray  # The line of each row, from 1, for messages.
    # Takes the kinds that some columns must have; a format that declares its kinds ignores them.
    to_table: Callable[[Mapping[str, str]], Table]
    labels: dict[str, Any] | None = None  # The `labels` setting that the file itself implies.
    parents: dict[str, str] = field(default_factory=dict)
    repeated: set[str] = field(default_factory=set)  # Names that the file gives to several columns.
    # Before `to_table`, those of the training file, to settle doubts; after it, this file's own.
    habits: dict[str, Habit] = field(default_factory=dict)
    has_skipped_rows: bool = False  # Between the header and the last row.
    declares_categories: bool = False
    absent_is_zero: bool = False  # Whether the format leaves out columns that are all zero.
    notices: list[str] = field(default_factory=list)


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        limits.check(path.stat().st_size, limit, "bytes")
        with path.open("rb") as file:
            data = file.read() if path.is_file() else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError("no such file; check the path") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    limits.check(len(data), limit, "bytes")
    return data


def decode(data: bytes, notices: list[str], has_lines: bool = True) -> str:
    """Text with plain line ends: by the byte order mark, else UTF-8, else Windows-1252."""
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), None)
    head = data[:200]
    if encoding is None and head.count(0) > len(head) / 3:
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding:
            raise InputError(f"is not valid {encoding} text (byte {error.start}); save it as UTF-8") from None
        text = data.decode("cp1252", errors="replace")
        notices.append("the file is not UTF-8, so it was read as Windows-1252")
    if "\0" in text:
        raise InputError("is not a text file (it contains zero bytes); save it as UTF-8 text")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if has_lines:
        _check_line_length(text)
    return text.lstrip("\ufeff").rstrip("\x1a")


def _check_line_length(text: str) -> None:
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        end = text.rfind("\n", start, start + limits.LINE_CHARACTERS + 1)
        if end < 0:
            limits.check(limits.LINE_CHARACTERS + 1, limits.LINE_CHARACTERS, "characters in one line")
        start = end + 1
