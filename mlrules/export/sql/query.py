"""A SELECT built from steps, each of which adds columns to those of the step before."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import wrap
from typing import NamedTuple

from mlrules.base.errors import InputError
from mlrules.base.text import printable
from mlrules.export.sql.dialects import Dialect

_TABLE_PART = r'"(?:[^"]|"")+"|[^."][^.]*'
_LONGEST_STEM = 36  # In bytes. Of the 63 that PostgreSQL keeps of a name, the rest is for a suffix and a number.
# The steps that read the cells, in their order, and what each does.
_READING_STEPS = {
    "input": "The columns of the table",
    "cells": "The cells as text",
    "parts": "Texts in one case and form, and lists cut into items",
    "folded": "Texts without markup and addresses; categories and items in one case, with single spaces",
    "features": "What the rules test. A date is its seconds since 1970",
}
_COMMENT_WIDTH = 150
_MOST_TERMS = 100  # Of a sum without brackets, as databases limit how deep an expression goes.


@dataclass
class Step:
    purpose: str
    columns: dict[str, str] = field(default_factory=dict)  # Quoted names, and their expressions.


class Decisions(NamedTuple):
    """Expressions, one for each label."""

    labels: list[str]  # 0 or 1
    chances: list[str]  # That this is right. It may be empty unless they were asked for.


def comment(text: str) -> str:
    """It runs to the end of its lines, and nothing in `text` can end one."""
    return "\n    ".join(f"-- {line}" for line in wrap(printable(text), _COMMENT_WIDTH))


class Query:
    def __init__(self, dialect: Dialect, table: str, titles: Mapping[str, str]) -> None:
        """`titles` has each input column's name as its file spells it."""
        if not re.fullmatch(rf"(?:{_TABLE_PART})(?:\.(?:{_TABLE_PART})){{0,2}}", table):
            raise InputError(f'{table!r} is no table name; write tickets, sales.tickets or "with.point"')
        parts = re.findall(_TABLE_PART, table)
        self.dialect = dialect
        self._table = [part[1:-1].replace('""', '"') if part.startswith('"') else part for part in parts]
        self._titles = titles
        self._taken = {part.casefold() for part in self._table}  # A step must not hide the table.
        self._steps = {name: Step(purpose) for name, purpose in _READING_STEPS.items()}
        self._inputs: dict[str, str] = {}
        self._expected: dict[str, str] = {}

    def _new_name(self, stem: str, suffix: str = "") -> str:
        """Short enough for PostgreSQL, and unlike all others in any case."""
        stem = printable(stem).encode()[:_LONGEST_STEM].decode(errors="ignore")
        name = first_choice = f"{stem} {suffix}".strip()
        number = 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{first_choice} {number}"
        self._taken.add(name.casefold())
        return self.dialect.name(name)

    def read(self, column: str, expected: str) -> str:
        """Take a column from the table. `expected` tells the reader its type."""
        if column not in self._inputs:
            title, seen = self._titles[column], self.dialect.as_it_sees
            if twins := [other for other in self._titles.values() if other != title and seen(other) == seen(title)]:
                raise self.dialect.refusal(f"it takes the columns {title!r} and {twins[0]!r} for one; rename one")
            # Unqualified, SQLite would take the name of an absent column for a text.
            self._inputs[column] = self.add("input", column, f"source.{self.dialect.name(title)}", "as given")
            self._expected[title] = expected
        return self._inputs[column]

    def expected_columns(self) -> list[str]:
        return [f"{printable(self.dialect.name(name))}: {printable(kind)}" for name, kind in self._expected.items()]

    def add_step(self, name: str, purpose: str) -> None:
        self._steps[name] = Step(purpose)

    def add(self, step: str, stem: str, expression: str, suffix: str = "") -> str:
        """The name of a new column, which the steps after this one can use."""
        name = self._new_name(stem, suffix or step)
        self._steps[step].columns[name] = expression
        return name

    def text(self, outputs: Sequence[tuple[str, str]]) -> str:
        """The whole query, which ends by selecting these names with their expressions."""
        result = [f"{expression} AS {self.dialect.output_name(name)}" for name, expression in outputs]
        steps = [(name, step) for name, step in self._steps.items() if step.columns]
        blocks = []
        source = ".".join(map(self.dialect.name, self._table)) + " AS source"
        available: list[str] = []
        for position, (name, step) in enumerate(steps):
            later = [expression for _, other in steps[position + 1 :] for expression in other.columns.values()]
            still_to_come = " ".join(later + result)
            available = [column for column in available if column in still_to_come]
            lines = [", ".join(available[start : start + 3]) for start in range(0, len(available), 3)]
            lines += [f"{expression} AS {column}" for column, expression in step.columns.items()]
            self._check_width(len(available) + len(step.columns))
            step_name = self._new_name(name)
            # Otherwise a database may work a column out anew for each rule that tests it.
            body = f"{step_name} AS MATERIALIZED (\n{_select(lines)}\nFROM {source}\n)"
            blocks.append(f"{comment(step.purpose)}\n{body}")
            source = step_name
            available += step.columns
        self._check_width(len(result))
        opening = "WITH\n" + ",\n\n".join(blocks) + "\n\n" if blocks else ""
        return f"{opening}{_select(result)}\nFROM {source};\n"

    def _check_width(self, n_columns: int) -> None:
        if n_columns > self.dialect.most_columns:
            limit = f"it allows {self.dialect.most_columns:,} columns in a result, and the query needs {n_columns:,}"
            raise self.dialect.refusal(f"{limit}; use duckdb, or fewer labels")


def _select(lines: Sequence[str]) -> str:
    return "SELECT\n  " + ",\n  ".join(lines)


def total(start: str, terms: Sequence[str]) -> str:
    """A sum. Each term brings its own line break and plus sign."""
    text = start + "".join(terms[:_MOST_TERMS])
    for position in range(_MOST_TERMS, len(terms), _MOST_TERMS):
        text += f"\n    + (0{''.join(terms[position : position + _MOST_TERMS])})"
    return text


def case(branches: Sequence[str]) -> str:
    """A CASE with a line for each of its WHEN and ELSE branches, and comments."""
    return "\n    ".join(["CASE", *branches]) + "\n  END"
