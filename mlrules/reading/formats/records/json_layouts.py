"""Finding the table in a JSON value: a list of records, perhaps under a key, or another of pandas' `orient`s."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mlrules.base.errors import InputError, listing, unknown
from mlrules.base.notices import note
from mlrules.reading.content import Content
from mlrules.reading.formats.records.columns import INDEX, NamedValues, by_key

_AS_RECORDS = "write an object for each row (in pandas, orient='records')"


class Layout(NamedTuple):
    """A table's columns, and what its rows are called in messages."""

    columns: list[NamedValues]
    lines: Sequence[int]
    line_word: str = "record"
    row_names: list[Any] | None = None  # The file's names for its rows, unless they are mere numbers.


def find_layout(value: Any, content: Content) -> Layout:
    """The table in the one value of a file."""
    if isinstance(value, list):
        return _of_list(value)
    if not isinstance(value, dict):
        raise InputError(f"holds a single value and no table; {_AS_RECORDS}")
    if isinstance(value.get("columns"), list) and _is_list_of(value.get("data"), list):
        return _of_split(value)
    if isinstance(value.get("schema"), dict) and _is_list_of(value.get("data"), dict):
        return _of_table(value)
    if _is_grid(value):
        return _of_grid(value)
    if _is_lists_by_column(value):
        return Layout(list(value.items()), _numbers(next(iter(value.values()))))
    tables = dict(_lists_of_rows(value))
    if tables:
        return _of_list(_choose(tables, content))
    if _is_list_of(list(value.values()), dict) and len(value) > 1:
        return _of_named_records(value)
    return _of_list([value])


def of_rows(rows: list[Any], lines: Sequence[int], line_word: str) -> Layout:
    """From objects, or from lists of which the first has the column names."""
    if rows and isinstance(rows[0], list):
        if not _is_list_of(rows[0], str):
            raise InputError(f"{line_word} {lines[0]} holds values without column names; {_AS_RECORDS}")
        return _of_lists(rows[0], rows[1:], lines[1:], line_word)
    for line, row in zip(lines, rows, strict=True):
        if not isinstance(row, dict):
            raise InputError(f"{line_word} {line}: expected an object in braces, found {row!r:.40}; {_AS_RECORDS}")
    return Layout(by_key(rows), lines, line_word)


def _of_list(rows: list[Any]) -> Layout:
    return of_rows(rows, _numbers(rows), "record")


def _numbers(rows: Sequence[Any]) -> range:
    return range(1, len(rows) + 1)


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _of_lists(names: list[Any], rows: list[Any], lines: Sequence[int], line_word: str) -> Layout:
    for line, row in zip(lines, rows, strict=True):
        if not isinstance(row, list) or len(row) != len(names):
            raise InputError(f"{line_word} {line}: expected a list of {len(names)} values; complete or remove the row")
    return Layout([(str(name), [row[index] for row in rows]) for index, name in enumerate(names)], lines, line_word)


def _of_split(value: dict[str, Any]) -> Layout:
    """pandas' orient="split"."""
    rows, index = value["data"], value.get("index")
    layout = _of_lists(value["columns"], rows, _numbers(rows), "record")
    if isinstance(index, list) and len(index) == len(rows):
        return _with_row_names(layout, index)
    return layout


def _of_table(value: dict[str, Any]) -> Layout:
    """pandas' orient="table", which writes an index without a name as a column."""
    layout = _of_list(value["data"])
    columns = dict(layout.columns)
    if value["schema"].get("primaryKey") != [INDEX] or INDEX not in columns:
        return layout
    index = columns.pop(INDEX)
    return _with_row_names(layout._replace(columns=list(columns.items())), index)


def _with_row_names(layout: Layout, names: list[Any]) -> Layout:
    return layout if _are_numbers(names) else layout._replace(row_names=names)


def _are_numbers(keys: Iterable[Any]) -> bool:
    return all(re.fullmatch("[0-9]+", str(key)) for key in keys)


def _is_grid(value: dict[str, Any]) -> bool:
    """Whether it is an object of objects, by row and column or the other way round."""
    inner = list(value.values())
    if not _is_list_of(inner, dict):
        return False
    have_same_keys = all(other.keys() == inner[0].keys() for other in inner)
    return _are_numbers(value) or (have_same_keys and (len(inner) > 1 or _are_numbers(inner[0])))


def _of_grid(value: dict[str, Any]) -> Layout:
    """pandas' orient="index" or orient="columns". Rows have numbers for keys, or a column has one type."""
    inner = list(value.values())
    rows_are_outer, rows_are_inner = _are_numbers(value), _are_numbers(inner[0])
    if rows_are_outer == rows_are_inner:
        rows_are_outer = all(_has_one_type(values) for _, values in by_key(inner))
        rows_are_inner = all(_has_one_type(column.values()) for column in inner)
    if rows_are_outer == rows_are_inner:
        raise InputError(f"does not show whether its outer keys name rows or columns; {_AS_RECORDS}")
    if rows_are_outer:
        return _of_named_records(value)
    keys = list(inner[0])
    columns = [(name, [column.get(key) for key in keys]) for name, column in value.items()]
    return _with_row_names(Layout(columns, _numbers(keys)), keys)


def _of_named_records(value: dict[str, Any]) -> Layout:
    return _with_row_names(_of_list(list(value.values())), list(value))


def _has_one_type(values: Iterable[Any]) -> bool:
    return len({float if type(value) is int else type(value) for value in values if value is not None}) <= 1


def _is_lists_by_column(value: dict[str, Any]) -> bool:
    """Whether it is an object with a list of cells for each column."""
    lists = list(value.values())
    if not _is_list_of(lists, list) or len(set(map(len, lists))) > 1:
        return False
    return not all(_is_list_of(cells, dict) or _is_list_of(cells, list) for cells in lists)


def _lists_of_rows(value: dict[str, Any], path: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each list that could be the table, with the keys that lead to it."""
    for key, inner in value.items():
        if isinstance(inner, dict):
            yield from _lists_of_rows(inner, f"{path}{key}.")
        elif _is_list_of(inner, dict) or _is_list_of(inner, list):
            yield path + key, inner


def _choose(tables: dict[str, list[Any]], content: Content) -> list[Any]:
    key = next(iter(tables))
    if len(tables) > 1:
        if content.part is None:
            raise InputError(
                f"has records under several keys ({listing(tables)}); choose one by adding #{key} to the path"
            )
        if content.part not in tables:
            raise unknown("key", content.part, tables)
        key = content.part
    content.notices.append(note(f"the rows were read from the key {key!r}"))
    return tables[key]
