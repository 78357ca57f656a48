"""Dates as people and spreadsheets write them.

A cell is first rewritten as year-month-day, which the standard library reads. Only what is left,
such as "Mon, 3 May 21 4:05 PM", goes to pandas, which takes long to import.
"""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

_TIME = r"(?P<time>(?:[T ,]+\d\d?:\d\d.*)?)"
_YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?){_TIME}")
_YEAR_LAST = re.compile(
    # With points and a short year, 1.2.10 would pass for a date; so that form needs all six digits.
    r"(?!\d\.\d\d?\.\d\d\b|\d\d\.\d\.\d\d\b)"
    rf"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{{4}}|\d\d){_TIME}"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_NAMED = re.compile(
    r"(?P<weekday>[a-z]{3,9},? )?"
    rf"(?:(?P<day_before>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<month_after>{_MONTH})\.?"
    rf"|(?P<month_before>{_MONTH})\.? (?P<day_after>\d\d?)(?:st|nd|rd|th)?)"
    rf",?[ -](?P<year>\d{{4}}|\d\d){_TIME}",
    re.IGNORECASE,
)
# Not from the module `calendar`, whose names follow the locale.
_MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH_NUMBERS = {
    **{name: number for number, name in enumerate(_MONTH_NAMES, 1)},
    **{name[:3]: number for number, name in enumerate(_MONTH_NAMES, 1)},
    "sept": 9,
}
# The part of ISO 8601 that every supported Python and pandas read alike: the years 1700 to 2199.
ISO_DAY = r"(?:1[789]|2[01])\d\d-\d\d-\d\d"
ISO_TIME = r"[T ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6})?)?"
_ISO = re.compile(rf"{ISO_DAY}(?:{ISO_TIME}(?:Z|[-+][01]\d:?[0-5]\d)?)?", re.ASCII)
# How all of the above begin. One look at this spares identifiers and most text the others.
_START = re.compile(r"\d{1,4}(?:[-/. ]|st|nd|rd|th)|[a-z]{3,9}[.,]? (?:\d|[a-z]{3,9}\.? \d)", re.IGNORECASE)
_ONE_DIGIT_HOUR = re.compile(r" \d:\d\d(?::\d\d)?")


def read_dates(cells: Sequence[str], last_year: int) -> dict[str, np.ndarray]:
    """Seconds since 1970 for each cell, read "day_first" and "month_first"; NaN for no date.

    A time with a zone is converted to UTC. Two digits stand for a year up to `last_year`.
    """
    day_first = []
    month_first = []
    for cell in cells:
        if not _START.match(cell):
            as_day_first = as_month_first = None
        elif parts := _YEAR_LAST.fullmatch(cell):
            as_day_first, as_month_first = _both_orders(parts, last_year)
        else:
            as_day_first = as_month_first = _only_order(cell, last_year)
        day_first.append(as_day_first)
        month_first.append(as_month_first)
    seconds = _parse(day_first)
    if month_first == day_first:
        return {"day_first": seconds, "month_first": seconds}
    return {"day_first": seconds, "month_first": _parse(month_first)}


def to_seconds(stamps: np.ndarray) -> np.ndarray:
    """NumPy's dates as seconds since 1970."""
    return (stamps.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def _from_digits(numbers: np.ndarray) -> np.ndarray:
    """Of dates such as 20241231."""
    distinct, codes = np.unique(np.nan_to_num(numbers), return_inverse=True)
    texts = [f"{number // 10000:04.0f}-{number // 100 % 100:02.0f}-{number % 100:02g}" for number in distinct.tolist()]
    return np.array(list(map(_parse_iso, texts)), float)[codes]


class Count(NamedTuple):
    """A way to write a date as a number."""

    least: float  # With `most`, the numbers by which it is told: about 1920 or 1973 to 2100.
    most: float
    to_seconds: Callable[[np.ndarray], np.ndarray]


SERIAL_OF_1970, SECONDS_A_DAY = 25569, 86400
COUNTS = {
    "serial": Count(7306, 73051, lambda days: (days - SERIAL_OF_1970) * SECONDS_A_DAY),  # As spreadsheets count.
    "digits": Count(19000101, 21000101, _from_digits),
    "seconds": Count(1e8, 4.1e9, lambda seconds: seconds),
    "milliseconds": Count(1e11, 4.1e12, lambda milliseconds: milliseconds / 1000),
}


def _both_orders(parts: re.Match[str], last_year: int) -> tuple[str | None, str | None]:
    """Rewrite a date that ends in its year: first with the day in front, then with the month."""
    year = _full_year(parts["year"], last_year)
    first, second = int(parts["first"]), int(parts["second"])
    day_first = _year_month_day(year, second, first, parts["time"])
    if parts["mark"] == ".":  # Nobody who writes points puts the month first.
        return day_first, day_first
    return day_first, _year_month_day(year, first, second, parts["time"])


def _only_order(cell: str, last_year: int) -> str | None:
    """Rewrite a date that leaves no doubt about day and month; None if the cell is no date."""
    if _ISO.fullmatch(cell):
        return cell
    if parts := _YEAR_FIRST.fullmatch(cell):
        return _year_month_day(int(parts["year"]), int(parts["month"]), int(parts["day"]), parts["time"])
    if parts := _NAMED.fullmatch(cell):
        return _from_month_name(parts, last_year)
    return None


def _full_year(digits: str, last_year: int) -> int:
    return int(digits) if len(digits) == 4 else last_year - (last_year - int(digits)) % 100


def _year_month_day(year: int, month: int, day: int, time: str) -> str | None:
    if year == 0 or not 1 <= month <= 12:
        return None
    if time and _ONE_DIGIT_HOUR.fullmatch(time):
        time = f" 0{time[1:]}"
    return f"{year:04}-{month:02}-{day:02}{time}"


def _from_month_name(parts: re.Match[str], last_year: int) -> str | None:
    """Rewrite a plain date such as "September 25, 2021". Others are left to pandas, with their year in full."""
    month = _MONTH_NUMBERS.get((parts["month_before"] or parts["month_after"]).lower())
    year = _full_year(parts["year"], last_year)
    if month is None or year < 1700 or parts["weekday"] or parts["time"]:
        start, end = parts.span("year")
        return f"{parts.string[:start]}{year:04}{parts.string[end:]}"
    return _year_month_day(year, month, int(parts["day_before"] or parts["day_after"]), "")


def _parse(texts: list[str | None]) -> np.ndarray:
    """Seconds since 1970 for rewritten cells; NaN for None."""
    seconds = np.full(len(texts), np.nan)
    unusual = {}
    for index, text in enumerate(texts):
        if text is None:
            continue
        if _ISO.fullmatch(text):
            seconds[index] = _parse_iso(text)
        else:
            unusual[index] = text
    if unusual:
        seconds[list(unusual)] = _parse_with_pandas(list(unusual.values()))
    return seconds


def _parse_iso(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:  # A day that the calendar lacks.
        return math.nan
    if moment.tzinfo is None:
        moment = datetime.combine(moment, moment.time(), UTC)  # Much quicker than `replace`.
    return moment.timestamp()


def _parse_with_pandas(texts: list[str]) -> np.ndarray:
    import pandas as pd

    series = pd.Series(texts, dtype=object)
    seconds = np.full(len(texts), np.nan)
    for style in ("ISO8601", "mixed"):  # The first is far quicker.
        is_unread = np.isnan(seconds)
        if is_unread.any():
            with warnings.catch_warnings(action="ignore"):
                stamps = pd.to_datetime(series[is_unread], format=style, utc=True, errors="coerce")
            seconds[is_unread] = to_seconds(stamps.dt.tz_localize(None).to_numpy())
    return seconds
