"""JSON and JSON Lines: from bytes to values, and from rows of values to a source."""

import json
import re
from collections import Counter
from typing import Any

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.base.notices import Notice, note
from mlrules.base.progress import Update, task_if
from mlrules.reading.cells.dates import COUNTS
from mlrules.reading.content import Content, Format
from mlrules.reading.formats.records import label_studio
from mlrules.reading.formats.records.columns import INDEX, Measured, as_column, flattened, source_of
from mlrules.reading.formats.records.json_layouts import Layout, find_layout, of_rows
from mlrules.reading.source import Source

_START = re.compile(r"""[\s\ufeff\x1e]*(\{\s*["'}]|\[\s*(\{|\[|\]\s*$))""")
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.(gz|bz2|xz|zip))?$", re.IGNORECASE)
_LINES_NAME = re.compile(r"\.(jsonl|ndjson)\b", re.IGNORECASE)
# Between records: also a comma, the mark of a JSON sequence, and what joining files leaves.
_GAP = re.compile(r"[\s,\x1e\x1a\ufeff]*")
_RECORD_PER_LINE = re.compile(r"[^\[\n][^\n]*\n(\s*\n)?\{")
_DATE_NAME = re.compile(r"(\b|_)(date|datetime|time|timestamp|created|updated|modified|at)(\b|_)", re.IGNORECASE)
_PROGRESS_SIZE = 2**24  # In characters.
_DAY = 86_400_000  # In milliseconds, like the next.
_YEARS_2000_TO_2040 = (9.46e11, 2.21e12)


def _is_json(content: Content) -> bool:
    start = content.data[:4096].decode(json.detect_encoding(content.data), errors="ignore")
    return bool(_START.match(start) or _JSON_NAME.search(content.name))


def read_json(content: Content) -> Source:
    """The table in one JSON value, or in a value for each row."""
    text = _decode(content)
    if len(text) > limits.SHEET_CELLS:  # Parsing so many values would take minutes, and gigabytes.
        limits.check(text.count(",") + text.count("}\n"), limits.SHEET_CELLS, "cells")
    with task_if(len(text) > _PROGRESS_SIZE, f"Reading {content.name}") as update:
        return _source(_layout(text, content, update), content)


def _layout(text: str, content: Content, update: Update) -> Layout:
    values, lines = _parse(text, update)
    _check_nesting(values)
    if not values:
        raise InputError("is empty; it needs a JSON object for each row")
    is_named_lines = isinstance(values[0], dict) and _LINES_NAME.search(content.name)
    if len(values) > 1 or is_named_lines:
        return of_rows(values, lines, "line")
    return find_layout(values[0], content)


def _source(layout: Layout, content: Content) -> Source:
    columns, tag_columns = label_studio.simplify(layout.columns, content.notices)
    typed = [
        (name, _epoch_dates(name, values, content.notices) or as_column(values))
        for name, values in flattened(columns, content)
    ]
    row_names = None if INDEX in dict(typed) else layout.row_names
    if row_names is not None:
        typed.insert(0, (INDEX, as_column(row_names)))
    source = source_of(typed, layout.lines, layout.line_word, content)
    if row_names is not None:
        source.settings[INDEX] = "identifier"
    if len(tag_columns) == 1:
        source.labels = {"tag_column": tag_columns[0]}
    return source


def _decode(content: Content) -> str:
    """JSON tells its own encoding, and its one line may be as long as the file."""
    if content.options.encoding:
        return content.text
    try:
        return content.data.decode(json.detect_encoding(content.data))
    except UnicodeError:
        return content.text


def _parse(text: str, update: Update) -> tuple[list[Any], list[int]]:
    """The values that follow each other in the text, and the line in which each starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_object, strict=False)
    values: list[Any] = []
    lines = []
    line, previous, start = 1, 0, _skip_gap(text, 0)
    while start < len(text):
        line += text.count("\n", previous, start)
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that is cut short is noticed only in the next one.
            where = line if values or _RECORD_PER_LINE.match(text, start) else error.lineno
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise InputError(f"line {where}: is not valid JSON ({cause}); correct it, or export it again") from None
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:  # A repeated key, or a number with thousands of digits.
            raise InputError(f"in the JSON that starts in line {line}: {error}") from None
        values.append(value)
        lines.append(line)
        if len(lines) % 10_000 == 0:
            update(end, 2 * len(text))  # Making columns of the values takes as long again.
        previous, start = start, _skip_gap(text, end)
    return values, lines


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Left to itself, the parser would keep only the last value of a repeated key."""
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"an object has the key {key!r:.60} twice; rename one, or put the values in a list")
    return record


def _check_nesting(values: list[Any]) -> None:
    level = [value for value in values if isinstance(value, dict | list)]
    for _ in range(limits.NESTING):
        contents = (value.values() if isinstance(value, dict) else value for value in level)
        level = [inner for content in contents for inner in content if type(inner) in (dict, list)]
    if level:
        raise _too_deep()


def _too_deep() -> InputError:
    return InputError(f"too many levels of nesting: the limit is {limits.NESTING}; export a flatter table")


def _epoch_dates(name: str, values: list[Any], notices: list[Notice]) -> Measured | None:
    """pandas writes dates as milliseconds since 1970. They are told by the column's name, or by falling on midnight."""
    if set(map(type, values)) - {type(None)} != {int}:
        return None
    numbers = [value for value in values if value is not None]
    least, most, _ = COUNTS["milliseconds"]
    if not least < max(map(abs, numbers)) < most:
        return None
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name)
    if _DATE_NAME.search(words) or all(number % _DAY == 0 for number in numbers):
        notices.append(note(f"column {name!r} was read as dates, in milliseconds since 1970"))
        return Measured("date", np.array(values, dtype=float) / 1000)
    least, most = _YEARS_2000_TO_2040
    if least < min(numbers) and max(numbers) < most:
        notices.append(
            note(
                f"column {name!r} is read as numbers; if they are dates in milliseconds since 1970, "
                "write them as text (in pandas, date_format='iso')"
            )
        )
    return None


FORMAT = Format(_is_json, read_json)
