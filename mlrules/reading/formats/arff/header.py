"""ARFF's words and attribute declarations, as Weka reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlrules.base import limits
from mlrules.base.errors import InputError, place
from mlrules.data.table import Feature

# Weka treats commas as white space. The last alternative catches a quote that is never closed.
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\x00- ,{}%'"][^\x00- ,{}%]*|['"]""")
# CLUS leaves such a name bare, where Weka would see a comment start.
_NAME_WITH_PERCENT = re.compile(r"""^(\s*@attribute\s+)([^\s'"{%\\]+%[^\s'{\\]*)(?=\s+[^\s%])""", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_DATE_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|%")
_DATE_CODES = {
    "yy": "%y", "y": "%Y", "MM": "%m", "MMM": "%b", "M": "%m", "MMMM": "%B", "d": "%d", "D": "%j",
    "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "E": "%a", "EEEE": "%A",
    "Z": "%z", "X": "%z", "z": "%Z", "%": "%%",
}  # fmt: skip


@dataclass
class Header:
    """All that a file declares up to @data, which is in line `n_lines`."""

    relation: str = ""
    features: list[Feature] = field(default_factory=list)
    date_formats: dict[int, str] = field(default_factory=dict)  # For strptime; "" is ISO 8601.
    hierarchical: dict[int, list[str]] = field(default_factory=dict)  # CLUS's attribute: its nodes.
    n_lines: int = 0


def tokens(line: str) -> list[str]:
    """The words of a line, still in their quotes, without its comment."""
    words = _TOKEN.findall(line)
    if words and words[-1][0] == "%":
        words.pop()
    if "'" in words or '"' in words:
        raise InputError("a quote is never closed")
    return words


def unquote(word: str) -> str:
    """A word without its quotes, and with its escapes resolved."""
    if word[0] not in "'\"":
        return word
    return _ESCAPE.sub(_unescape, word[1:-1])


def _unescape(match: re.Match[str]) -> str:
    """The character that a backslash and its letter, octal or Unicode number stand for."""
    code = match[1]
    if len(code) == 1:
        return _ESCAPED.get(code, code)
    point = int(code[1:], 16) if code[0] == "u" else int(code, 8)
    is_surrogate = 0xD800 <= point <= 0xDFFF  # Half a character, which UTF-8 cannot hold.
    return "\ufffd" if is_surrogate else chr(point)


def read_header(lines: Iterator[str]) -> Header:
    """Consume `lines` up to and including @data."""
    header = Header()
    for number, line in enumerate(lines, 1):
        header.n_lines = number
        with place(f"line {number}"):
            words = tokens(_NAME_WITH_PERCENT.sub(r"\1'\2'", line))
            keyword = words[0].lower() if words else ""
            if keyword == "@data" and header.features:
                if words[1:]:
                    raise InputError("the rows must start on the line after @data")
                return header
            if keyword == "@relation":
                header.relation = " ".join(map(unquote, words[1:]))
            elif keyword == "@attribute":
                header.features.append(_attribute(words[1:], header))
                limits.check(len(header.features), limits.COLUMNS, "columns")
            elif keyword:
                raise InputError(f"expected @relation, @attribute or then @data, found {words[0][:40]!r}")
    raise InputError("has no @data line; the file is empty, cut short or not ARFF")


def _attribute(words: list[str], header: Header) -> Feature:
    """The feature that the words declare. A date pattern or a hierarchy goes into `header`."""
    if len(words) < 2:
        raise InputError("an @attribute needs a name and a type")
    name, kind, rest = unquote(words[0]), words[1].lower(), words[2:]
    index = len(header.features)
    if kind == "{":
        if "}" not in rest:
            raise InputError(f"the values of {name!r} lack their closing brace")
        values = tuple(map(unquote, rest[: rest.index("}")]))
        if len(set(values)) < len(values):
            raise InputError(f"attribute {name!r} declares a value twice")
        return Feature(name, "nominal", values)
    if re.match(r"(numeric|real|integer)($|[\[(])", kind):  # What follows is a range or a weight.
        return Feature(name)
    if kind == "date":
        has_pattern = bool(rest) and rest[0] != "{"
        header.date_formats[index] = _date_format(unquote(rest[0])) if has_pattern else ""
        return Feature(name, "date")
    if kind == "hierarchical":
        header.hierarchical[index] = list(map(unquote, rest))
    elif kind not in ("string", "key"):
        raise InputError(
            f"attribute {name!r} has the type {words[1]!r}; use numeric, string, date or {{values}}, "
            "and put a name with spaces in quotes"
        )
    return Feature(name, "text")


def _date_format(java: str) -> str:
    """Java's SimpleDateFormat pattern as one for strptime."""

    def translate(match: re.Match[str]) -> str:
        part = match[0]
        if part[0] == "'":
            return part[1:-1].replace("%", "%%") or "'"
        if part[0] not in _DATE_CODES:
            raise InputError(f"the date pattern {java!r} uses {part!r}, which is not supported")
        return _DATE_CODES.get(part, _DATE_CODES[part[0]])

    return _DATE_PART.sub(translate, java)
