"""Formats that are recognised only to say what to do with them."""

import re
from typing import NamedTuple, NoReturn

from mlrules.base.errors import InputError
from mlrules.reading.content import Content, Format


class _Refusal(NamedTuple):
    what: str
    remedy: str = "save the table as CSV or xlsx"

    def error(self) -> InputError:
        return InputError(f"is {self.what}, which is not supported; {self.remedy}")


_ONE_TABLE = "put features and labels side by side in one table with column names, and save it as CSV"
_MATLAB = _Refusal("a MATLAB file", f"{_ONE_TABLE} (in MATLAB, with array2table and writetable)")
NUMPY = _Refusal("a NumPy file", f"{_ONE_TABLE}, or open it with numpy.load and pass the arrays to a learner's fit")
_R = _Refusal("an R data file", 'open it in R and save the table with write.csv(table, "data.csv", row.names = FALSE)')
_BY_START = {
    rb"\xd0\xcf\x11\xe0": _Refusal("an old or a password-protected Excel file"),
    rb"%PDF": _Refusal("a PDF file"),
    rb"\x28\xb5\x2f\xfd": _Refusal("compressed with zstd", "unpack it first"),
    rb"Rar!": _Refusal("a RAR archive", "unpack it first"),
    rb"7z\xbc\xaf": _Refusal("a 7z archive", "unpack it first"),
    rb"MATLAB \d\.\d MAT-file|# Created by Octave|Octave-1-[LB]": _MATLAB,
    rb"\x93NUMPY": NUMPY,
    rb"RD[XAB][23]\r?\n|X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n(131840|197888)\r?\n": _R,
    rb"\x89HDF\r\n": _Refusal("an HDF5 file", _ONE_TABLE),
    rb"ARROW1\0|FEA1\0": _Refusal("an Arrow or Feather file", "save the table as Parquet or CSV"),
    rb"\x80[\2\3][c}\](]|\x80[\4\5]\x95": _Refusal("a Python pickle", "save the table as Parquet or CSV"),
    rb"SQLite format 3\0": _Refusal("an SQLite database", "export the table as CSV"),
}


def _refusal(content: Content) -> _Refusal | None:
    for start, refusal in _BY_START.items():
        if re.match(start, content.data):
            return refusal
    if content.name.lower().endswith(".mat") and b"\0\0" in content.data[:20]:  # Version 4 has no signature.
        return _MATLAB
    return None


def _refuse(content: Content) -> NoReturn:
    refusal = _refusal(content)
    assert refusal is not None
    raise refusal.error()


FORMAT = Format(lambda content: _refusal(content) is not None, _refuse)
