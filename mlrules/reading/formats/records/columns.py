"""From columns of typed and nested values, as JSON and Parquet hold them, to a source.

An object becomes a column for each key, such as `customer.age`. A list, or a mapping of tags, is written as JSON.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.data.names import fold
from mlrules.data.table import Feature, from_columns, show_number
from mlrules.reading.cells.items import PATH_KEYS
from mlrules.reading.cells.written import Cells
from mlrules.reading.content import Content
from mlrules.reading.formats.naming import unique_names
from mlrules.reading.source import Source

INDEX = "index"  # The column for row names that have no title of their own.
_USUAL_TAG_COLUMNS = {"tag", "tags", "label", "labels", "cats", "categories", "topics", "classes"}


class Measured(NamedTuple):
    """Numbers or dates that need no reading, with NaN for missing."""

    kind: Any
    values: np.ndarray


NamedValues = tuple[str, list[Any]]
NamedColumn = tuple[str, Cells | Measured]


def by_key(records: Sequence[dict[Any, Any]]) -> list[NamedValues]:
    """A column for each key that any record has."""
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_table(len(records), len(keys))
    return [(str(key), [record.get(key) for record in records]) for key in keys]


def flattened(columns: Iterable[NamedValues], content: Content) -> Iterator[NamedValues]:
    """The columns, with each one that holds objects replaced by a column for each key."""
    for n_columns, (name, values) in enumerate(_leaves(columns, _label_names(content)), 1):
        limits.check_table(len(values), n_columns)
        yield name, values


def _leaves(columns: Iterable[NamedValues], label_names: set[str]) -> Iterator[NamedValues]:
    for name, values in columns:
        if not _holds_objects(values) or _holds_tags(fold(name), values, label_names):
            yield name, values
            continue
        objects = [value if isinstance(value, dict) else {} for value in values]
        yield from _leaves([(f"{name}.{key}", inner) for key, inner in by_key(objects)], label_names)


def _holds_objects(values: list[Any]) -> bool:
    has_object = dict in set(map(type, values))
    # Some programs write an empty object as [] or "".
    return has_object and all(isinstance(value, dict) or value in (None, "", []) for value in values)


def _label_names(content: Content) -> set[str]:
    """The names and patterns in the user's `labels` setting."""
    setting = content.options.labels
    if not isinstance(setting, Mapping):  # A wrong setting is refused once the labels are read.
        return set()
    names: set[str] = set()
    for value in setting.values():
        listed = value if isinstance(value, list | tuple) else [value]
        names.update(fold(str(name)) for name in listed)
    return names


def _holds_tags(name: str, values: list[Any], label_names: set[str]) -> bool:
    """Whether a column of objects stays whole.

    The name decides wherever it can, so that a few new rows get the same columns as the training rows did.
    """
    if name in label_names:
        return True
    if any(label.startswith(f"{name}.") for label in label_names):
        return False
    objects = [value for value in values if isinstance(value, dict) and value]
    if objects and all(value.keys() <= set(PATH_KEYS) for value in objects):  # As Label Studio writes them.
        return True
    return name in _USUAL_TAG_COLUMNS and all(flag in (0, 1, None) for value in objects for flag in value.values())


def as_column(values: list[Any]) -> Cells | Measured:
    """Whole numbers are written, since a long identifier would lose digits as a float."""
    kinds = set(map(type, values)) - {type(None)}
    if float in kinds and kinds <= {int, float}:
        try:
            return Measured("numeric", np.array(values, dtype=float))
        except OverflowError:
            pass  # As text, the number gets a message with its place.
    return Cells.of(list(map(as_text, values)))


def as_text(value: Any) -> str:
    """A value as a cell of a CSV file would have it."""
    if value is None:
        return ""
    if isinstance(value, float):
        return "" if math.isnan(value) else show_number(value)
    if isinstance(value, dict):
        value = {str(key): inner for key, inner in value.items() if inner is not None}
    if isinstance(value, list):
        value = [item for item in value if item is not None]
    if isinstance(value, dict | list):
        return _whole_characters(json.dumps(value, ensure_ascii=False, default=as_text))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, Decimal):
        return format(value, "f")
    return _whole_characters(str(value))


def _whole_characters(text: str) -> str:
    """JSON can hold half an emoji, where a text was cut short. UTF-8 cannot."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def source_of(columns: Sequence[NamedColumn], lines: Sequence[int], line_word: str, content: Content) -> Source:
    """The source with these columns. `lines` and `line_word` name its rows in messages."""
    if not lines or not columns:
        raise InputError("has no rows with values; export the table again")
    titles = [" ".join(as_text(name).split()) or f"column {position}" for position, (name, _) in enumerate(columns, 1)]
    names, repeated = unique_names(titles, content.notices)
    source = Source(names, lines, repeated=repeated, line_word=line_word, notices=content.notices)
    for name, (title, _) in zip(names, columns, strict=True):
        if title != name == " ".join(title.split()):
            source.titles[name] = title
    declared = []
    for name, (_, column) in zip(names, columns, strict=True):
        if isinstance(column, Cells):
            source.written[name] = column
        elif np.isinf(column.values).any():
            where = source.where(int(np.isinf(column.values).argmax()))
            raise InputError(f"{where}: column {name!r} has infinity; replace it with a number or with null")
        elif np.isnan(column.values).all():  # An empty column tells nothing of its kind.
            source.written[name] = Cells.of([""] * len(lines))
        else:
            declared.append((Feature(name, column.kind), column.values))
    if declared:
        source.declared = from_columns(declared, len(lines))
    return source
