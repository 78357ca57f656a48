"""Getting at a file through gzip, bzip2, xz and zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.reading.formats.unsupported import NUMPY

ZIP_START = b"PK\x03\x04"
PARQUET_START = b"PAR1"
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_MOST_LAYERS = 3
WORKBOOK_PART = "[Content_Types].xml"
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError, UnicodeError, OverflowError)
_NO_TABLE = re.compile(r"/$|(^|/)(\.|__MACOSX|readme)|\.xml$", re.IGNORECASE)
_HAS_NO_LINES = re.compile(PARQUET_START + rb"|[\s\0\xef\xbb\xbf\xfe\xff]*[\[{]")  # Parquet and JSON.


def unpack(data: bytes, member: str | None) -> bytes:
    """The innermost file. A workbook, which is a zip archive too, stays as it is."""
    try:
        for _ in range(_MOST_LAYERS):
            inner = _unpack_once(data, member)
            if inner is None:
                break
            data = inner
    except _DAMAGE as error:
        raise _damaged(error) from None
    return data


def _damaged(error: Exception) -> InputError:
    return InputError(f"cannot be unpacked ({error}); the file is damaged, cut short or encrypted")


class Stream:
    """The innermost file, unpacked while it is read."""

    def __init__(self, path: Path, member: str | None) -> None:
        self._path, self._member = path, member
        self.is_packed = False  # Known once it has been read from.
        self.on_progress: Callable[[float, float], None] = lambda done, total: None

    def blocks(self, size: int) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self._path.open("rb"))
                inner, n_bytes = self._opened(file, stack), self._path.stat().st_size
                self.is_packed = inner is not file
                while block := inner.read(size):
                    yield block
                    self.on_progress(file.tell(), n_bytes)
        except _DAMAGE as error:
            raise _damaged(error) from None

    def _opened(self, file: Any, stack: ExitStack) -> IO[bytes]:
        for _ in range(_MOST_LAYERS):
            start = file.read(8)
            file.seek(0)
            if openers := [opener for mark, opener in _OPENERS.items() if start.startswith(mark)]:
                file = stack.enter_context(openers[0](file))
            elif start.startswith(ZIP_START):
                archive = stack.enter_context(zipfile.ZipFile(file))
                if WORKBOOK_PART in archive.namelist():
                    file.seek(0)
                    break
                file = stack.enter_context(archive.open(_choose_member(archive.namelist(), self._member)))
        return file


def _unpack_once(data: bytes, member: str | None) -> bytes | None:
    for start, opener in _OPENERS.items():
        if data.startswith(start):
            return _read_within_limit(opener(io.BytesIO(data)))
    if not data.startswith(ZIP_START):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check(sum(entry.file_size for entry in archive.infolist()), limits.FILE_BYTES, "bytes once unpacked")
    if WORKBOOK_PART in archive.namelist():
        return None
    return archive.read(_choose_member(archive.namelist(), member))


def _choose_member(names: list[str], wanted: str | None) -> str:
    if "content.xml" in names:
        raise InputError("is an OpenDocument file, which is not supported; save the table as CSV or xlsx")
    files = [name for name in names if not _NO_TABLE.search(name)]
    if files and all(name.endswith(".npy") for name in files):
        raise NUMPY.error()
    chosen = [name for name in files if wanted in (None, name.rpartition("/")[2])]
    if len(chosen) != 1:
        raise InputError(f"holds the files {listing(files)}; choose one by adding #name to the path")
    return chosen[0]


def _read_within_limit(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    has_lines = True
    while block := stream.read(limits.LINE_CHARACTERS + 1):
        if content.tell() == 0:
            has_lines = not _HAS_NO_LINES.match(block)
        content.write(block)
        limits.check(content.tell(), limits.FILE_BYTES, "bytes once unpacked")
        if has_lines and b"\n" not in block and b"\r" not in block:  # Spares unpacking the rest of an endless line.
            limits.check(len(block), limits.LINE_CHARACTERS, "characters in one line")
    return content.getvalue()
