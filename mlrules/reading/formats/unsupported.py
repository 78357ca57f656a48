"""Formats that are recognised only to say what to do with them."""

from typing import NoReturn

from mlrules.base.errors import InputError
from mlrules.reading.content import Content, Format

_BY_START = {
    b"\xd0\xcf\x11\xe0": "an old or a password-protected Excel file",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7z archive",
}


def _is_unsupported(content: Content) -> bool:
    return content.data.startswith(tuple(_BY_START))


def _refuse(content: Content) -> NoReturn:
    what = next(what for start, what in _BY_START.items() if content.data.startswith(start))
    raise InputError(f"is {what}, which is not supported; save the table as CSV or xlsx")


FORMAT = Format(_is_unsupported, _refuse)
