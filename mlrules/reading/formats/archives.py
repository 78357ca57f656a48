"""Getting at a file through gzip, bzip2, xz and zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.reading.formats.unsupported import NUMPY

ZIP_START = b"PK\x03\x04"
PARQUET_START = b"PAR1"
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_MOST_LAYERS = 3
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
        raise InputError(f"cannot be unpacked ({error}); the file is damaged, cut short or encrypted") from None
    return data


def _unpack_once(data: bytes, member: str | None) -> bytes | None:
    for start, opener in _OPENERS.items():
        if data.startswith(start):
            return _read_within_limit(opener(io.BytesIO(data)))
    if not data.startswith(ZIP_START):
        return None
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check(sum(entry.file_size for entry in archive.infolist()), limits.FILE_BYTES, "bytes once unpacked")
    if "[Content_Types].xml" in archive.namelist():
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
