"""A file's bytes, and the way from bytes to text."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import chardet

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.base.notices import Notice, note, tell
from mlrules.base.progress import Update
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
SAMPLE_SIZE = 2**22  # So much of a file tells its format, encoding and separator.
_BLOCK_BYTES = 2**21
_LINE_BEYOND_ASCII = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*+[\r\n]")

Blocks = Callable[[int], Iterator[bytes]]  # Gives a file from its start, in blocks of a size.
Runs = Callable[[Update], Iterator[Source]]  # It may report its progress, if it does not read the `Blocks`.


@dataclass
class Content:
    """What a format is given: an unpacked file, and how the user wants it read."""

    data: bytes
    name: str = ""
    part: str | None = None  # The sheet, from a path that ends in #name.
    options: ReadingOptions = field(default_factory=ReadingOptions)
    notices: list[Notice] = field(default_factory=list)
    blocks: Blocks | None = None  # For a file that is not held in memory. `data` and `text` are then only its start.
    path: Path | None = None  # Of such a file, unless it is compressed.

    @cached_property
    def text(self) -> str:
        if self.blocks:
            return sample_of(self.texts())
        return decode(self.data, self.notices, self.options.encoding, self.options.earlier_encoding)

    def texts(self) -> Iterator[str]:
        """All of the text, in runs of whole lines."""
        return _decoded(self.blocks(_BLOCK_BYTES), self._encoding) if self.blocks else iter([self.text])

    @cached_property
    def _encoding(self) -> str:
        assert self.blocks
        name = _find_encoding(self.blocks, self.notices, self.options.encoding, self.options.earlier_encoding)
        for _ in _decoded(self.blocks(_BLOCK_BYTES), name):
            pass  # That a file is no text comes before any fault in its rows.
        return name


class Format(NamedTuple):
    recognises: Callable[[Content], bool]
    read: Callable[[Content], Source]
    # For a content with `blocks`: a function that gives its rows, a run at a time, whenever it is called;
    # or None if this file must be read at once. Only the last run has the notices and `has_skipped_rows`.
    in_pieces: Callable[[Content], Runs | None] | None = None


def sample_of(texts: Iterable[str]) -> str:
    """The first lines, up to that which passes the `SAMPLE_SIZE`."""
    sample = ""
    for text in texts:
        sample += text
        if len(sample) > SAMPLE_SIZE:
            break
    return sample[: sample.find("\n", SAMPLE_SIZE) + 1 or None]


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

    def blocks(size: int) -> Iterator[bytes]:
        return (data[start : start + size] for start in range(0, len(data), size))

    name = _find_encoding(blocks, notices, encoding, expected)
    return "".join(filter(None, _decoded([data], name)))  # A single part is joined without a copy.


def _how_to_decode() -> str:
    return f"if it has another encoding, {how_to('encoding', 'NAME')}"


def _find_encoding(blocks: Blocks, notices: list[Notice], encoding: str | None, expected: str | None) -> str:
    if encoding or _is_utf8(blocks(SAMPLE_SIZE)):
        return encoding or "utf-8"
    sample = _telling_bytes(blocks(SAMPLE_SIZE))
    name = chardet.detect(sample, max_bytes=len(sample) or 1, include_encodings=_ENCODINGS)["encoding"]
    if name and name.lower().startswith("utf"):
        return name
    if name and not expected and not sample.isascii():
        notices.append(note(f"{GUESSED_ENCODING} {name}", _how_to_decode()))
    return expected or name or "utf-8"


def _is_utf8(blocks: Iterable[bytes]) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        return not any("\0" in decoder.decode(block) for block in blocks) and not decoder.decode(b"", final=True)
    except UnicodeError:
        return False


def _telling_bytes(blocks: Iterator[bytes]) -> bytes:
    """All of a small file, the start of one in UTF-16, and otherwise the first lines that go beyond ASCII."""
    first, second = next(blocks), next(blocks, b"")
    if not second or b"\0" in first:
        return first
    sample = rest = b""
    for block in chain([first, second], blocks, [b"\n"]):
        lines = rest + block
        end = max(lines.rfind(b"\n"), lines.rfind(b"\r")) + 1 or len(lines)
        lines, rest = lines[:end], lines[end:]
        if not lines.isascii():
            sample += b"".join(_LINE_BEYOND_ASCII.findall(lines)) or lines
        if len(sample) > SAMPLE_SIZE:
            break
    return sample or first


def _decoded(blocks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Runs of whole lines."""
    decoder = codecs.getincrementaldecoder(encoding)()
    rest, marks = "", "\ufeff"  # There may be a second byte order mark.
    try:
        for block in _with_byte_order(blocks, encoding):
            text = (rest + decoder.decode(block)).lstrip(marks)
            marks = "" if text else marks
            # The last carriage returns may belong to a line feed in the next block.
            end = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
            rest = text[end:]
            if len(rest) > limits.LINE_CHARACTERS:
                _plain_lines(rest)  # Refuses an endless line.
            if end:
                yield _plain_lines(text[:end])
        yield _plain_lines(rest + decoder.decode(b"", final=True)).rstrip("\x1a")  # DOS's end of file.
    except UnicodeError:
        raise InputError(f"is not text in the encoding {encoding}; {_how_to_decode()}") from None


def _with_byte_order(blocks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Block by block, Python decodes UTF-16 and UTF-32 only after a byte order mark."""
    marks = {
        "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
        "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    }.get(codecs.lookup(encoding).name)
    for index, block in enumerate(blocks):
        yield marks[0] + block if marks and index == 0 and not block.startswith(marks) else block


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
    return text


def _check_line_length(text: str) -> None:
    start = 0
    while len(text) - start > limits.LINE_CHARACTERS:
        end = text.rfind("\n", start, start + limits.LINE_CHARACTERS + 1)
        if end < 0:
            limits.check(limits.LINE_CHARACTERS + 1, limits.LINE_CHARACTERS, "characters in one line")
        start = end + 1
