"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from mlrules.reading.cells.units import is_known

_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
# A sign, a currency, the digits, a unit; or the same in an accountant's brackets.
_PARTS = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)(?P<before>[$€£¥]?) ?(?P<inner>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?)"
    r"(?P<trailing>-?)(?P<after> ?[%$€£¥]| ?°[CF]?| [^\W\d_][^\s\d()]{0,19}|[^\W\d_]{1,20}\.?|)(?(open)\))"
)
WHOLE_OR_THOUSANDS = re.compile(r"[-+]?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})")
LONGEST_NUMBER = 99


def _style(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    """The digits of a number with these marks. Groups may have two digits, as in India."""
    gap = f"[{group_mark}' ]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}"
    return re.compile(rf"(?:[0-9]*|{grouped})(?:[{decimal_mark}][0-9]*)?(?:[eE].*)?")


_STYLES = {".": _style(".", ","), ",": _style(",", ".")}


def read_numbers(cells: Sequence[str]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The cells read with "." and with "," as the decimal mark, NaN where that gives no number; and their units."""
    readings = {mark: np.full(len(cells), np.nan) for mark in _STYLES}
    units = np.full(len(cells), "", dtype=object)
    for index, cell in enumerate(cells):
        if len(cell) > LONGEST_NUMBER or cell[:1].isalpha():
            continue
        parts = _PARTS.fullmatch(unicodedata.normalize("NFKC", cell).translate(_SIGNS))
        if not parts:
            continue
        unit = parts["after"].strip().removesuffix(".")
        if parts["after"][:1].isalpha() and not is_known(unit):  # Without a gap it is a code, such as 4K.
            continue
        units[index] = parts["before"] + unit
        for mark, style in _STYLES.items():
            if style.fullmatch(parts["digits"]):
                readings[mark][index] = _value(parts, mark)
    return readings, units


def _value(parts: re.Match[str], decimal_mark: str) -> float:
    ungrouped = re.sub(rf"[^0-9eE+\-{decimal_mark}]", "", parts["digits"])
    size = float(ungrouped.replace(",", "."))
    has_minus = "-" in (parts["sign"], parts["inner"], parts["trailing"])
    return -size if has_minus or parts["open"] else size


def read_plain_numbers(cells: np.ndarray) -> np.ndarray | None:
    """The quick way, for a column that Python itself reads; None if it needs a closer look."""
    try:
        values = cells.astype(float)
    except ValueError:
        return None
    joined = "".join(cells)
    # Python also reads "nan", "inf" and "1_000".
    if not np.isfinite(values).all() or "_" in joined:
        return None
    points_may_mark_thousands = "." in joined and all(map(WHOLE_OR_THOUSANDS.fullmatch, cells))
    return None if points_may_mark_thousands else values
