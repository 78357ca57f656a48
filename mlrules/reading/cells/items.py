"""The items that one cell lists, in the forms that programs write them. Nothing here looks at other cells."""

import ast
import json
import re
import warnings
from contextlib import suppress
from functools import cache
from typing import Any

from mlrules.data.names import NO, YES

BRACKETS = {"(": ")", "[": "]", "{": "}", "（": "）", "【": "】"}
_CLOSING = set(BRACKETS.values())
_BRACKET = re.compile(f"[{re.escape(''.join([*BRACKETS, *_CLOSING]))}]")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_QUOTED_ITEM = re.compile(rf"[ub]?({_QUOTED})|np\.str_\(({_QUOTED})\)", re.DOTALL)
_QUOTED_AFTER_MARK = re.compile(rf"(?:^|(?<=[,;|]))\s*{_QUOTED}(?=\s*(?:[,;|]|$))", re.DOTALL)
EMPTY_LISTS = {"set()", "frozenset()", "character(0)"}
# R's vectors, and what Python and NumPy print around a list.
_CALL = re.compile(r"(?:c|list)(\(.*\))|(?:array|list|set|frozenset)\(([\[{].*[\]}])(?:,\s*dtype=[^()]*)?\)", re.DOTALL)
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
_NUMBERS = re.compile(r"(?:(?:-?[0-9]+(?:\.[0-9]*)?|True|False)(?:\s+|$))+")
_NULLS = {"NULL", "null", "None", "NA", "nan"}
_NAME_KEYS = ("name", "label", "tag", "tag_name", "display_name", "title", "value", "text")
PATH_KEYS = ("choices", "taxonomy")  # Label Studio's, under which a tag may be the path to a node.
_LIST_KEYS = (*PATH_KEYS, "labels", "tags", "value")


def parse_list(cell: str) -> list[str] | None:
    """The items of a bracketed cell, or None if it is no list.

    >>> parse_list("['a' 'b']"), parse_list('{a,"b c"}'), parse_list('{"a": 1, "b": 0}'), parse_list("[ui] menu")
    (['a', 'b'], ['a', 'b c'], ['a'], None)
    """
    text = cell.strip()
    if text in EMPTY_LISTS:
        return []
    if not text.endswith((")", "]", "}", ">")):
        return None
    if call := _CALL.fullmatch(text):
        text = call[1] or call[2]
    if _ANGLED.fullmatch(text):
        items: list[str] | None = re.findall(r"<([^<>]+)>", text)
    elif BRACKETS.get(text[0]) == text[-1]:
        items = _bracketed_items(text)
    else:
        return None
    if items is None:
        return None
    return [item.strip() for item in items if item.strip()]


def split_at(cell: str, marks: str) -> list[str]:
    """The parts of a plain cell between any of the characters `marks`, except those inside brackets.

    >>> split_at("Billing (card, invoice), outage", ",;")
    ['Billing (card, invoice)', 'outage']
    """
    return split_outside(cell, any_of(marks), bracketed_spans(cell))


@cache
def any_of(marks: str) -> re.Pattern[str]:
    """The pattern for one of these characters. Without any, it never matches."""
    return re.compile(f"[{re.escape(marks)}]" if marks else "(?!)")


def split_outside(text: str, separator: re.Pattern[str], spans: list[range]) -> list[str]:
    """The stripped parts of `text` that are not empty. A separator within one of `spans` does not divide."""
    if spans:
        protected = bytearray(len(text))
        reached = 0
        for span in sorted(spans, key=lambda span: span.start):
            start = max(span.start, reached)
            reached = max(reached, span.stop)
            protected[start:reached] = b"\1" * (reached - start)
        cuts = [match for match in separator.finditer(text) if not protected[match.start()]]
        starts = [0, *(cut.end() for cut in cuts)]
        stops = [*(cut.start() for cut in cuts), len(text)]
        parts = [text[start:stop] for start, stop in zip(starts, stops, strict=True)]
    else:
        parts = separator.split(text)
    return [part for part in map(str.strip, parts) if part]


def bracketed_spans(text: str) -> list[range]:
    """The positions that each pair of brackets takes up. A bracket without a partner, as in ":(", has none."""
    spans = []
    opened: list[int] = []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in BRACKETS:
            opened.append(bracket.start())
        elif opened and BRACKETS[text[opened[-1]]] == bracket[0]:
            spans.append(range(opened.pop(), bracket.end()))
    return spans


def quoted_spans(text: str) -> list[range]:
    """The positions of the items that stand in quotes. An apostrophe inside an item opens nothing."""
    if '"' not in text and "'" not in text:
        return []
    return [range(*match.span()) for match in _QUOTED_AFTER_MARK.finditer(text)]


def unquoted(item: str) -> str:
    """An item without the quotes around it, if it has any, and with its escapes resolved."""
    match = _QUOTED_ITEM.fullmatch(item)
    if not match:
        return item
    literal = match[1] or match[2]
    if "\\" not in literal:
        return literal[1:-1]
    value = _literal(literal)
    return value if isinstance(value, str) else literal[1:-1]


def _bracketed_items(text: str) -> list[str] | None:
    inside = text[1:-1].strip()
    # Before Python's own parser, which would join NumPy's ['a' 'b'] into one item.
    if not _QUOTED_ITEM.sub("", inside).strip(", \t\r\n"):
        return [unquoted(match[0]) for match in _QUOTED_ITEM.finditer(inside)]
    if _NUMBERS.fullmatch(inside):
        return inside.split()
    if "'" in inside or '"' in inside or inside.startswith("["):
        value = _literal(text)
        if value is not None:
            with suppress(RecursionError):
                return _items_of(value)
            return None
    return _bare_items(text)


def _bare_items(text: str) -> list[str] | None:
    """Of a list in which only some items, or none, have quotes, as PostgreSQL writes it."""
    inside = text[1:-1]
    outline = text[0] + _QUOTED_AFTER_MARK.sub("", inside) + text[-1]
    if range(len(outline)) not in bracketed_spans(outline):
        return None  # The first bracket closes early, as in "[ui] menu [old]".
    spans = quoted_spans(inside) + bracketed_spans(inside)
    items = split_outside(inside, any_of(",，"), spans)
    if len(items) == 1:
        items = split_outside(inside, any_of(";|"), spans)
    if any(item[0] in "'\"" and not _QUOTED_ITEM.fullmatch(item) for item in items):
        return None  # Cut short, or otherwise damaged.
    pairs = [re.fullmatch(r"(.+?)\s*[:=]\s*([01](?:\.0)?|true|false)", item, re.IGNORECASE) for item in items]
    if text[0] == "{" and all(pairs):
        return _items_of_mapping({pair[1]: pair[2] for pair in pairs if pair})
    return [unquoted(item) for item in items if item not in _NULLS]


def _literal(text: str) -> Any:
    """The value that JSON or Python writes so, or None."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text, parse_int=str, parse_float=str, strict=False)
        json.dumps(value, ensure_ascii=False).encode()  # Half of a surrogate pair could never be written out.
        return value
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of unknown escapes.
        if not re.search(r"\\u[dD][89a-fA-F]", text):
            return ast.literal_eval(text)
    return None


def _items_of(value: Any) -> list[str] | None:
    if isinstance(value, dict):
        return _items_of_mapping(value)
    if not isinstance(value, list | tuple | set):
        return [] if value is None else [str(value)]
    if isinstance(value, set):
        value = sorted(value, key=str)
    if any(isinstance(item, list | tuple) for item in value):
        if len(value) == 1 and all(isinstance(item, str) and not item.isdigit() for item in value[0]):  # Nested.
            return _items_of(value[0])
        is_pairs = all(isinstance(item, list | tuple) and len(item) == 2 for item in value)
        return _items_of_mapping({str(key): flag for key, flag in value}) if is_pairs else None
    items = []
    for item in value:
        found = _items_of(item)
        if found is None:
            return None
        items += found
    return items


def _items_of_mapping(mapping: dict[Any, Any]) -> list[str] | None:
    """The keys that are marked 1, or else the choices or the name of an object."""
    flags = {str(key): str(value).lower().removesuffix(".0") for key, value in mapping.items()}
    by_key = {str(key).lower(): value for key, value in mapping.items()}
    names = [by_key[key] for key in _NAME_KEYS if isinstance(by_key.get(key), str)]
    is_short_name = bool(names) and names[0].isalpha() and len(names[0]) == 1  # {"name": "x"} ticks nothing.
    if set(flags.values()) <= YES | NO and not is_short_name:
        return [key for key, flag in flags.items() if flag in YES]
    for key in PATH_KEYS:
        if isinstance(by_key.get(key), list) and any(isinstance(path, list) for path in by_key[key]):
            return list(map(tag_of_path, by_key[key]))
    for key in _LIST_KEYS:
        if isinstance(by_key.get(key), list | dict):
            return _items_of(by_key[key])
    if names and not re.fullmatch(r"[01]\.[0-9]+", names[0]):  # That would be a score.
        return names[:1]
    return None


def tag_of_path(path: Any) -> str:
    return "/".join(map(str, path)) if isinstance(path, list) else str(path)
