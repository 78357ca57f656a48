"""A list column in SQL, as an array of its items."""

from collections.abc import Collection

from mlrules.data.schema import Column
from mlrules.export.sql.dialects import Dialect
from mlrules.export.sql.folding import Folding
from mlrules.export.sql.query import Query, case
from mlrules.reading.cells.items import BRACKETS, EMPTY_LISTS
from mlrules.reading.cells.written import MISSING

_BETWEEN_ITEMS = "\x01"
_NO_ITEMS = sorted({*MISSING, *EMPTY_LISTS, "\\N"})
_PLAINLY_QUOTED = r"""(?:"[^"\\]*"|'[^'\\]*')"""
_JSON_TEXT = r'"(?:[^"\\]|\\["\\nrtu])*"'
_SPACE = r"[ \t\r\n]*"
_ANYTHING = r"(?:.|\n)*"


def items_of(query: Query, column: Column, cell: str, wanted: Collection[str]) -> str:
    """An array of the cell's items, folded as far as the `wanted` ones need."""
    dialect = query.dialect
    dialect.require_patterns(f"cut column {column.name!r} into items")
    joined = query.add("parts", column.name, _joined_items(dialect, column, cell))
    folding = Folding(dialect, wanted)
    is_rare = f"WHEN {folding.is_rare(joined)}\n      THEN {dialect.stop(column.name, cell)}"
    folded = query.add("folded", column.name, case([is_rare, f"ELSE trim({folding.folded(dialect.nfc(joined))})"]))
    tight = dialect.replace(folded, f" ?{dialect.escape(ord(_BETWEEN_ITEMS))} ?", _BETWEEN_ITEMS)
    return f"string_to_array({tight}, {dialect.literal(_BETWEEN_ITEMS)})"


def _joined_items(dialect: Dialect, column: Column, cell: str) -> str:
    """As `lists.read_lists`, for plain cells and for lists as JSON and Python write them."""
    between = dialect.escape(ord(_BETWEEN_ITEMS))
    separators = dialect.escaped(column.separators) + between
    brackets = "".join([*BRACKETS, *BRACKETS.values()])
    no_brackets = f"[^{dialect.escaped(brackets)}]*"
    spans = []
    beyond_us = [between, f"^<{_ANYTHING}>$", rf"^(?:c|list|array|set|frozenset)\({_ANYTHING}\)$"]
    for opening, closing in BRACKETS.items():
        start, end = dialect.escaped(opening), dialect.escaped(closing)
        spans.append(f"{start}{no_brackets}{end}")
        other_bracket = f"[{dialect.escaped(brackets.replace(closing, ''))}]"
        beyond_us += [f"^{start}{_ANYTHING}{end}$", f"{start}{no_brackets}{other_bracket}{_ANYTHING}{end}"]
    quoted = dialect.find_all(cell, _PLAINLY_QUOTED, _BETWEEN_ITEMS)
    unquoted = dialect.replace(quoted, f"^.|.{between}.|.$", _BETWEEN_ITEMS)
    from_json = f"array_to_string({dialect.json_items(cell)}, {dialect.literal(_BETWEEN_ITEMS)})"
    plain = dialect.find_all(cell, f"(?:{'|'.join(spans)}|[^{separators}])+", _BETWEEN_ITEMS)
    return case(
        [
            f"WHEN {cell} IS NULL OR {cell} IN ({dialect.literals(_NO_ITEMS)}) THEN ''",
            f"WHEN {dialect.matches(cell, _list_of(_PLAINLY_QUOTED))} THEN {unquoted}",
            f"WHEN {dialect.matches(cell, _list_of(_JSON_TEXT))} THEN {from_json}",
            f"WHEN {dialect.matches(cell, '|'.join(beyond_us))} THEN {dialect.stop(column.name, cell)}",
            f"ELSE {plain}",
        ]
    )


def _list_of(item: str) -> str:
    return rf"^\[{_SPACE}(?:{item}{_SPACE},?{_SPACE})*\]$"
