"""Escaping, so that users' text stays text wherever it is shown."""

import hashlib
import re
from collections.abc import Collection

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9.]+")


def printable(text: str) -> str:
    """One line without control characters, safe for a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def printable_lines(text: str) -> str:
    """As `printable`, but the lines stay apart."""
    if text.replace("\n", "").isprintable():
        return text
    return "\n".join(map(printable, text.split("\n")))


def markdown(text: str) -> str:
    """One line in which nothing is read as Markdown."""
    # An underscore between letters or digits is never markup, and names are full of them.
    return re.sub(r"[\\`*\[\]<>|#~&$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def to_cell(text: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def from_cell(text: str) -> str:
    """The inverse of `to_cell`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def file_name(text: str, plain: bool = True) -> str:
    """A file name for `text` that stays in its folder; if `plain`, one fit for LaTeX and links too.

    Different texts get different names.
    """
    if plain:
        unsafe, longest = r"[^A-Za-z0-9_.-]+", 100
    else:
        unsafe, longest = r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f]+', 60
    safe = re.sub(unsafe, "-", text).strip(".- ")[:longest]
    if safe == text:
        return safe
    digest = hashlib.sha256(text.encode()).hexdigest()[:6]
    return f"{safe or 'name'}-{digest}"


def unused_name(name: str, taken: Collection[str]) -> str:
    """The name, with as many underscores appended as it takes to be none of the `taken`."""
    while name in taken:
        name += "_"
    return name


def count(n: int, noun: str) -> str:
    """A number with its noun: "1 row", "1,200 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
