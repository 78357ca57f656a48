"""Dates as people and spreadsheets write them."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

_TIME = r"(?P<time>(?:[T ,]+\d\d?:\d\d.*)?)"
_YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?){_TIME}")
# With points and a short year, 1.2.10 would pass for a date; so that form needs all six digits.
_YEAR_LAST = re.compile(rf"(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)(\d\d?)([-/.])(\d\d?)\2(?P<year>\d{{4}}|\d\d){_TIME}")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NAMED = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d\d?(?:st|nd|rd|th|\.)?[ -]{_MONTH}|"
    rf"{_MONTH} \d\d?(?:st|nd|rd|th)?),?[ -](?:\d{{4}}|\d\d){_TIME}",
    re.IGNORECASE,
)


def read_dates(cells: Sequence[str]) -> dict[str, np.ndarray]:
    """Seconds since 1970, in UTC where a zone is given, read "day_first" and "month_first"; NaN for no date."""
    day_first, month_first = ([_unambiguous(cell, order) for cell in cells] for order in (True, False))
    seconds = _parse(day_first)
    return {"day_first": seconds, "month_first": seconds if month_first == day_first else _parse(month_first)}


def to_seconds(stamps: np.ndarray) -> np.ndarray:
    return (stamps.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _unambiguous(cell: str, day_first: bool) -> str | None:
    if parts := _YEAR_FIRST.fullmatch(cell):
        year, month, day = int(parts["year"]), int(parts["month"]), int(parts["day"])
    elif parts := _YEAR_LAST.fullmatch(cell):
        year, day, month = int(parts["year"]), int(parts[1]), int(parts[3])
        if not day_first and parts[2] != ".":  # Nobody who writes points puts the month first.
            day, month = month, day
        year += 0 if len(parts["year"]) == 4 else 2000 if year < 69 else 1900
    else:
        return cell if _NAMED.fullmatch(cell) else None
    return f"{year:04}-{month:02}-{day:02}{parts['time']}" if year and 1 <= month <= 12 else None


def _parse(cells: list[str | None]) -> np.ndarray:
    texts = pd.Series(cells, dtype=object)
    seconds = np.full(len(cells), np.nan)
    for style in ("ISO8601", "mixed"):  # The first is far quicker.
        if (open_ := np.isnan(seconds) & texts.notna().to_numpy()).any():
            with warnings.catch_warnings(action="ignore"):
                stamps = pd.to_datetime(texts[open_], format=style, utc=True, errors="coerce")
            seconds[open_] = to_seconds(stamps.dt.tz_localize(None).to_numpy())
    return seconds
