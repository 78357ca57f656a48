"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
# A sign, a currency, the digits, a unit; or the same in an accountant's brackets.
_PARTS = re.compile(
    r"(?P<open>\()?(?P<sign>[-+]?)(?P<before>[$€£¥]?) ?(?P<inner>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?(?:[eE][-+]?[0-9]+)?)"
    r"(?P<trailing>-?)(?P<after> ?[%$€£¥]| [^\W\d_][^\s\d()]{0,7}| ?°[CF]?|)(?(open)\))"
)
_STYLES = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{2,3}})*[{other}' ][0-9]{{3}})(?:[{mark}][0-9]*)?(?:[eE].*)?"
    )
    for mark, other in (".,", ",.")
}


def read_numbers(cells: Sequence[str]) -> tuple[dict[str, np.ndarray], set[str]]:
    """The cells read with "." and with "," as the decimal mark; NaN where that gives no number.

    Also returns the units and currencies found. They are dropped if the cells agree on one.
    """
    readings = {mark: np.full(len(cells), np.nan) for mark in _STYLES}
    units = np.full(len(cells), "", dtype=object)
    for index, cell in enumerate(cells):
        parts = len(cell) < 100 and _PARTS.fullmatch(unicodedata.normalize("NFKC", cell).translate(_SIGNS))
        if not parts:
            continue
        units[index] = parts["before"] + parts["after"].strip()
        sign = -1 if parts["open"] or "-" in parts["sign"] + parts["inner"] + parts["trailing"] else 1
        for mark, style in _STYLES.items():
            if style.fullmatch(parts["digits"]):
                readings[mark][index] = sign * float(
                    re.sub(rf"[^0-9eE+\-{mark}]", "", parts["digits"]).replace(",", ".")
                )
    # A word after some of the numbers only, as in "5 or more", is no unit.
    found = set(units[~np.isnan(np.fmax(*readings.values()))])
    if len(found) > 1 and not (len(found) == 2 and "" in found and max(found) in "$€£¥"):
        for values in readings.values():
            values[units != ""] = np.nan
    return readings, found - {""}


def read_plain_numbers(cells: np.ndarray) -> np.ndarray | None:
    """The quick way, for a column that Python itself reads and in which a point cannot mark thousands."""
    try:
        values = cells.astype(float)
    except ValueError:
        return None
    could_be_thousands = all(re.fullmatch(r"[-+]?([0-9]+|[1-9][0-9]{0,2}\.[0-9]{3})", cell) for cell in cells)
    if not np.isfinite(values).all() or "_" in (joined := "".join(cells)) or (could_be_thousands and "." in joined):
        return None
    return values
