"""A file's bytes, and the way from bytes to text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import chardet

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.base.notices import Notice, note, tell
from mlrules.base.remedies import how_to
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

# With every encoding to choose from, short Western files are misread.
_ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-32",
    "cp1252",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
    "big5",
]
GUESSED_ENCODING = "the file was read as"


@dataclass
class Content:
    """What a format is given: an unpacked file, and how the user wants it read."""

    data: bytes
    name: str = ""
    part: str | None = None  # The sheet, from a path that ends in #name.
    options: ReadingOptions = field(default_factory=ReadingOptions)
    notices: list[Notice] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.notices, self.options.encoding, self.options.earlier_encoding)


class Format(NamedTuple):
    recognises: Callable[[Content], bool]
    read: Callable[[Content], Source]


def read_bytes(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        limits.check(path.stat().st_size, limit, "bytes")
        with path.open("rb") as file:
            data = file.read() if path.is_file() else file.read(limit + 1)  # A pipe has no size.
    except FileNotFoundError:
        raise InputError("no such file; check the path") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    limits.check(len(data), limit, "bytes")
    return data


def decode(data: bytes, notices: list[Notice], encoding: str | None = None, expected: str | None = None) -> str:
    """The text, with plain line ends. The `expected` encoding is that of any file that is not Unicode."""
    remedy = f"if it has another encoding, {how_to('encoding', 'NAME')}"
    name = encoding or chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)["encoding"]
    if expected and not encoding and not (name or "").lower().startswith("utf"):
        name = encoding = expected
    try:
        text = data.decode(name or "utf-8")
    except UnicodeError:
        raise InputError(f"is not text in the encoding {name or 'utf-8'}; {remedy}") from None
    if name and not encoding and not name.lower().startswith("utf") and not data.isascii():
        notices.append(note(f"{GUESSED_ENCODING} {name}", remedy))
    return _plain_lines(text)


def decode_typed(data: bytes, about: object = "") -> str:
    """The text of a config or another file that a person writes, for which no setting names the encoding."""
    notices: list[Notice] = []
    try:
        text = decode(data, notices)
    except InputError:
        raise InputError("is not text in a known encoding; save it as UTF-8") from None
    remedy = "if it has another encoding, save it as UTF-8"
    tell(*(note(notice.text, remedy) for notice in notices), about=about)
    return text


def _plain_lines(text: str) -> str:
    if "\0" in text:
        remedy = f"save it as UTF-8 or, if it is UTF-16 without a byte order mark, {how_to('encoding', 'utf-16-le')}"
        raise InputError(f"is not a text file (it contains zero bytes); {remedy}")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    _check_line_length(text)
    return text.lstrip("\ufeff").rstrip("\x1a")  # A second byte order mark, and DOS's end of file.


def _check_line_length(text: str) -> None:
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        end = text.rfind("\n", start, start + limits.LINE_CHARACTERS + 1)
        if end < 0:
            limits.check(limits.LINE_CHARACTERS + 1, limits.LINE_CHARACTERS, "characters in one line")
        start = end + 1
