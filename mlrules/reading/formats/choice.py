"""Telling a file's format by its content, through any compression."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.reading.formats.arff import read_arff
from mlrules.reading.formats.delimited import read_delimited
from mlrules.reading.formats.libsvm import looks_like_libsvm, read_libsvm
from mlrules.reading.formats.workbook import read_workbook
from mlrules.reading.source import Source, decode, read_bytes

_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or a password-protected Excel file",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
}


def read_source(path: Path) -> Source:
    """A path may end in #name, to choose a workbook's sheet or an archive's member."""
    part = None
    if "#" in path.name and not path.exists():
        file, _, part = path.name.rpartition("#")
        path = path.with_name(file or path.name)
    notices: list[str] = []
    try:
        data, is_workbook = _unpack(read_bytes(path), part)
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        RuntimeError,
        UnicodeError,
        OverflowError,
    ) as error:
        raise InputError(f"cannot be unpacked ({error}); the file is damaged, cut short or encrypted") from None
    if is_workbook:
        return read_workbook(data, part, notices)
    for start, what in _UNSUPPORTED.items():
        if data.startswith(start):
            raise InputError(f"is {what}, which is not supported; save the table as CSV or xlsx")
    text = decode(data, notices)
    if ".arff" in path.name.lower() or re.match(r"(?:\s*+%.*+)*+\s*@(relation|attribute)\b", text, re.IGNORECASE):
        return read_arff(text, notices)
    return (read_libsvm if looks_like_libsvm(text) else read_delimited)(text, notices)


def _unpack(data: bytes, member: str | None) -> tuple[bytes, bool]:
    """The content, and whether it is a workbook."""
    for _ in range(3):
        if opener := next((opener for start, opener in _OPENERS.items() if data.startswith(start)), None):
            data = _read_within_limit(opener(io.BytesIO(data)))
        elif data.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            limits.check(sum(entry.file_size for entry in archive.infolist()), limits.FILE_BYTES, "bytes once unpacked")
            if "[Content_Types].xml" in archive.namelist():
                return data, True
            data = archive.read(_member(archive.namelist(), member))
    return data, False


def _member(names: list[str], wanted: str | None) -> str:
    if "content.xml" in names:
        raise InputError("is an OpenDocument file, which is not supported; save the table as CSV or xlsx")
    files = [name for name in names if not re.search(r"/$|(^|/)(\.|__MACOSX|readme)|\.xml$", name, re.IGNORECASE)]
    chosen = [name for name in files if wanted in (None, name.rpartition("/")[2])]
    if len(chosen) != 1:
        raise InputError(f"holds the files {listing(files)}; choose one by adding #name to the path")
    return chosen[0]


def _read_within_limit(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while block := stream.read(limits.LINE_CHARACTERS + 1):
        content.write(block)
        limits.check(content.tell(), limits.FILE_BYTES, "bytes once unpacked")
        if b"\n" not in block and b"\r" not in block:  # Spares unpacking the rest of an endless line.
            limits.check(len(block), limits.LINE_CHARACTERS, "characters in one line")
    return content.getvalue()
