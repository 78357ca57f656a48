"""What the databases write differently. All quoting is here."""

import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Literal

import regex

from mlrules.base.errors import InputError
from mlrules.data.tokenisers import ANY_LETTER, ANY_MARK, MARK, SPACED_LETTER, UNSPACED, UNSPACED_LETTER

_LONGEST_NAME = 63  # In bytes, for PostgreSQL.
_LONGEST_LITERAL = 130  # In characters. A longer text is joined from several lines.
_MOST_LOG_ODDS = 40  # Beyond this a probability is 0 or 1 anyway, and PostgreSQL stops where exp overflows.
_MOST_ARGUMENTS = 100  # Of a function. SQLite may be built to take no more than 127.


@cache
def all_characters() -> str:
    return "".join(map(chr, [*range(1, 0xD800), *range(0xE000, sys.maxunicode + 1)]))


class Dialect:
    """Methods take and give SQL, except that `name`, `literal` and patterns are plain text."""

    title: str
    double: str
    has_patterns = True
    lowers_all = False  # Whether `lower` goes beyond ASCII.
    greatest_function, least_function = "greatest", "least"
    most_columns = 2**31  # Of one SELECT.

    def refusal(self, reason: str) -> InputError:
        return InputError(f"cannot write this model for {self.title}: {reason}")

    def require_patterns(self, purpose: str) -> None:
        if not self.has_patterns:
            raise self.refusal(f"it has no regular expressions, which it takes to {purpose}; use duckdb or postgres")

    def name(self, name: str) -> str:
        if not name or "\0" in name:
            raise self.refusal(f"{name!r} cannot be a name there; rename it")
        return '"' + name.replace('"', '""') + '"'

    def output_name(self, name: str) -> str:
        return self.name(name)

    def as_it_sees(self, name: str) -> str:
        """Two names for which this is the same are one column to the database."""
        return name.lower()

    def literal(self, text: str) -> str:
        if len(text) <= _LONGEST_LITERAL:
            return self._short_literal(text)
        pieces = (text[start : start + _LONGEST_LITERAL] for start in range(0, len(text), _LONGEST_LITERAL))
        return "(\n    " + "\n    || ".join(map(self._short_literal, pieces)) + ")"

    def _short_literal(self, text: str) -> str:
        parts = []
        for is_printable, characters in groupby(text, str.isprintable):
            if is_printable:
                parts.append("'" + "".join(characters).replace("'", "''") + "'")
            else:
                parts += self.unprintable([ord(character) for character in characters])
        if len(parts) > 1:
            return self.concatenated(parts)
        return parts[0] if parts else "''"

    def unprintable(self, codes: list[int]) -> list[str]:
        return [f"chr({code})" for code in codes]

    def concatenated(self, parts: Sequence[str]) -> str:
        return f"concat({', '.join(parts)})"

    def literals(self, texts: Iterable[str]) -> str:
        lines = [""]
        for literal in map(self.literal, texts):
            if len(lines[-1]) + len(literal) > _LONGEST_LITERAL - 30 and lines[-1]:
                lines.append("")
            lines[-1] += f"{literal}, "
        return "\n      ".join(line.rstrip() for line in lines).removesuffix(",")

    def number(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0")

    def as_text(self, value: str) -> str:
        """Compared byte by byte, whatever the column's collation."""
        return f'CAST({value} AS TEXT) COLLATE "C"'

    def as_json_text(self, value: str) -> str:
        """The same, but an array is written as JSON, and a date as in ISO 8601 whatever the server's style."""
        return self.as_text(value)

    def character_class(self, pattern: str) -> str:
        """One of the tokenisers' classes of characters."""
        runs = regex.findall(f"(?:{pattern})+", all_characters(), regex.VERSION1)
        return f"[{self.ranges((run[0], run[-1]) for run in runs)}]"

    def ranges(self, ends: Iterable[tuple[str, str]]) -> str:
        """The inside of a [class]."""
        return "".join("-".join(map(self.escaped, dict.fromkeys(pair))) for pair in ends)

    def escaped(self, text: str) -> str:
        """A text that stands for itself in a pattern, or in a [class]."""
        return "".join(c if c.isalnum() and unicodedata.is_normalized("NFKC", c) else self.escape(ord(c)) for c in text)

    def has_any(self, text: str, ranges: str) -> str:
        return self.matches(text, f"[{ranges}]")

    def translate(self, text: str, changes: Mapping[str, str]) -> str:
        """With each of these characters replaced."""
        single = {old: new for old, new in changes.items() if len(new) == 1}
        if len(single) < 3 or not self.has_patterns:
            single = {}
        if single:
            old, new = self.literal("".join(single)), self.literal("".join(single.values()))
            text = f"translate({text},\n    {old},\n    {new})"
        for number, (old, new) in enumerate(change for change in changes.items() if change[0] not in single):
            gap = "\n    " if number % 4 == 3 else " "
            text = f"replace({text},{gap}{self.literal(old)}, {self.literal(new)})"
        return text

    def single_spaces(self, text: str) -> str:
        return self.replace(text, "[ _]+", " ")

    def has_type(self, value: str, kind: Literal["number", "truth"]) -> str:
        raise NotImplementedError

    def round_down(self, positive: str) -> str:
        return f"CAST(floor({positive}) AS INTEGER)"

    def greatest(self, values: Sequence[str]) -> str:
        if len(values) == 1:
            return values[0]
        if len(values) > _MOST_ARGUMENTS:
            return self.greatest([self.greatest(values[:_MOST_ARGUMENTS]), *values[_MOST_ARGUMENTS:]])
        return f"{self.greatest_function}(\n    " + ",\n    ".join(values) + ")"

    def clipped(self, value: str, low: float, high: float) -> str:
        """As a double, since PostgreSQL would work with decimals of any length."""
        raised = f"{self.greatest_function}(CAST({value} AS {self.double}), {self.number(low)})"
        return f"{self.least_function}({raised}, {self.number(high)})"

    def expit(self, log_odds: str) -> str:
        return f"1 / (1 + exp(-{self.clipped(log_odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)}))"

    def stop(self, column: str, cell: str) -> str:
        """A text by its type, but working it out ends the query with an error that shows the cell."""
        return self.error(f"{self.literal(f'mlrules cannot read a cell of {column!r}: ')} || {cell}")

    def error(self, message: str) -> str:
        raise NotImplementedError

    def nfc(self, text: str) -> str:
        raise NotImplementedError

    def escape(self, code: int) -> str:
        """A character in a pattern."""
        raise NotImplementedError

    def matches(self, text: str, pattern: str) -> str:
        raise NotImplementedError

    def replace(self, text: str, pattern: str, replacement: str) -> str:
        gap = "\n    " if len(pattern) > 40 else " "
        return f"regexp_replace({text},{gap}{self.literal(pattern)}, {self.literal(replacement)}, 'g')"

    def find_all(self, text: str, pattern: str, separator: str = " ") -> str:
        """The matches, joined into one text."""
        return f"array_to_string({self.all_matches(text, self.literal(pattern))}, {self.literal(separator)})"

    def all_matches(self, text: str, pattern_literal: str) -> str:
        raise NotImplementedError

    def json_items(self, text: str) -> str:
        raise NotImplementedError


class DuckDB(Dialect):
    title = "DuckDB"
    double = "DOUBLE"
    lowers_all = True

    def number(self, value: float) -> str:
        # Without an exponent it is a DECIMAL, which does not always become the nearest double.
        text = super().number(value)
        return f"{text}e0" if "." in text and "e" not in text else text

    def has_type(self, value: str, kind: Literal["number", "truth"]) -> str:
        types = "BOOLEAN" if kind == "truth" else "U?[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL.*[)]"
        return self.matches(f"typeof({value})", f"^(?:{types})$")

    def error(self, message: str) -> str:
        return f"error({message})"

    def nfc(self, text: str) -> str:
        return f"nfc_normalize({text})"

    def escape(self, code: int) -> str:
        return f"\\x{{{code:x}}}"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {self.literal(pattern)})"

    def all_matches(self, text: str, pattern_literal: str) -> str:
        return f"regexp_extract_all({text}, {pattern_literal})"

    def find_all(self, text: str, pattern: str, separator: str = " ") -> str:
        return f"coalesce({super().find_all(text, pattern, separator)}, '')"  # Some versions join nothing to NULL.

    def json_items(self, text: str) -> str:
        return f"CAST(CAST({text} AS JSON) AS TEXT[])"

    def as_json_text(self, value: str) -> str:
        return self.as_text(f"to_json({value}) ->> '$'")

    def character_class(self, pattern: str) -> str:
        """It knows Unicode's classes by name, but can take one from another only by negating twice."""
        return {
            SPACED_LETTER: rf"(?:[^\P{{L}}{UNSPACED}]|\pN)",
            UNSPACED_LETTER: f"[{UNSPACED}]",
            MARK: r"(?:[^\PM\x{fe0e}\x{fe0f}]|[\x{200c}\x{200d}])",
            ANY_LETTER: ANY_LETTER,
            ANY_MARK: r"[\pM]",
        }[pattern]


class Postgres(Dialect):
    title = "PostgreSQL"
    double = "DOUBLE PRECISION"
    most_columns = 1664

    def output_name(self, name: str) -> str:
        if self.as_it_sees(name) != name:
            raise self.refusal(f"it would cut the name {name!r} to {_LONGEST_NAME} bytes; shorten it")
        return self.name(name)

    def as_it_sees(self, name: str) -> str:
        return name.encode()[:_LONGEST_NAME].decode(errors="ignore")

    def _short_literal(self, text: str) -> str:
        if "\0" in text:
            raise self.refusal(f"its texts cannot hold the NUL character in {text!r:.60}; remove it from the data")
        text = text.replace("'", "''")
        if text.isprintable() and "\\" not in text:
            return f"'{text}'"
        # In this form a backslash means the same whatever standard_conforming_strings is.
        characters = (c if c.isprintable() else self.escape(ord(c)) for c in text.replace("\\", "\\\\"))
        return f"E'{''.join(characters)}'"

    def as_json_text(self, value: str) -> str:
        return self.as_text(f"to_json({value}) #>> '{{}}'")

    def has_type(self, value: str, kind: Literal["number", "truth"]) -> str:
        types = (
            ["boolean"] if kind == "truth" else ["smallint", "integer", "bigint", "numeric", "real", "double precision"]
        )
        return f"CAST(pg_typeof({value}) AS TEXT) IN ({self.literals(types)})"

    def error(self, message: str) -> str:
        return f"CAST(CAST({message} AS INTEGER) AS TEXT)"

    def nfc(self, text: str) -> str:
        return f"normalize({text}, NFC)"

    def escape(self, code: int) -> str:
        return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.literal(pattern)}"

    def all_matches(self, text: str, pattern_literal: str) -> str:
        return f"ARRAY(SELECT m[1] FROM regexp_matches({text}, {pattern_literal}, 'g') AS m)"

    def json_items(self, text: str) -> str:
        return f"ARRAY(SELECT json_array_elements_text(CAST({text} AS JSON)))"


class SQLite(Dialect):
    title = "SQLite"
    double = "REAL"
    has_patterns = False
    greatest_function, least_function = "max", "min"
    most_columns = 2000

    def unprintable(self, codes: list[int]) -> list[str]:
        starts = range(0, len(codes), _MOST_ARGUMENTS)
        return [f"char({', '.join(map(str, codes[start : start + _MOST_ARGUMENTS]))})" for start in starts]

    def concatenated(self, parts: Sequence[str]) -> str:
        return f"({' || '.join(parts)})"

    def round_down(self, positive: str) -> str:
        return f"CAST({positive} AS INTEGER)"

    def has_type(self, value: str, kind: Literal["number", "truth"]) -> str:
        return f"typeof({value}) IN ('integer', 'real')" if kind == "number" else "FALSE"

    def error(self, message: str) -> str:
        return f"json_extract('{{}}', {message})"  # The error for a bad path quotes it.

    def nfc(self, text: str) -> str:
        return text  # It has no such function, so a cell with a loose accent stops the query.

    def as_text(self, value: str) -> str:
        return f"CAST({value} AS TEXT) COLLATE BINARY"

    def escaped(self, text: str) -> str:
        return text

    def has_any(self, text: str, ranges: str) -> str:
        return f"{text} GLOB {self.literal(f'*[{ranges}]*')}"

    def single_spaces(self, text: str) -> str:
        # Each space becomes an opening and a closing mark, and those that touch cancel out.
        marked = f"replace(replace({text}, '_', ' '), ' ', char(1, 2))"
        return f"replace(replace({marked}, char(2, 1), ''), char(1, 2), ' ')"


DIALECTS: dict[str, Dialect] = {"duckdb": DuckDB(), "postgres": Postgres(), "sqlite": SQLite()}
