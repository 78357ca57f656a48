"""A file's bytes, and the way from bytes to text."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

# With every encoding to choose from, short Western files are misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_HOW_TO_NAME = "name it with --encoding NAME (in a config or in Python, encoding)"
ENCODING_NOTICE = f"the file was read as Windows-1252; if it has another encoding, such as UTF-8, {_HOW_TO_NAME}"


@dataclass
class Content:
    """What a format is given: an unpacked file, and how the user wants it read."""

    data: bytes
    name: str = ""
    part: str | None = None  # The sheet, from a path that ends in #name.
    options: ReadingOptions = field(default_factory=ReadingOptions)
    notices: list[str] = field(default_factory=list)

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.notices, self.options.encoding)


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


def decode(data: bytes, notices: list[str], encoding: str | None = None) -> str:
    """The text, with plain line ends."""
    candidates = [encoding] if encoding else _ENCODINGS
    # With a finite threshold, a table full of symbols such as ✓ counts as no text at all.
    best = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=math.inf).best()
    if best is None and encoding:
        raise InputError(f"is not text in the encoding {encoding}; correct --encoding, or leave it out")
    if best is None:
        raise InputError(f"is not text in UTF-8, UTF-16 or Windows-1252; if it has another encoding, {_HOW_TO_NAME}")
    if best.encoding == "cp1252" and not encoding and not data.isascii():
        notices.append(ENCODING_NOTICE)
    return _plain_lines(str(best))


def _plain_lines(text: str) -> str:
    if "\0" in text:
        raise InputError("is not a text file (it contains zero bytes); save it as UTF-8 text")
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
