"""Naming a setting in a message, in the terms of whoever reads it: a keyword, a config's key or a flag."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple


class Terms(NamedTuple):
    verb: str
    setting: Callable[[str, Any], str]  # Of a Python keyword and its value, which is None for just the name.


def _as_keyword(key: str, value: Any) -> str:
    if key == "params":
        return ", ".join(_as_keyword(*setting) for setting in value.items())
    return key if value is None else f"{key}={value!r}"


def as_config_key(key: str, value: Any) -> str:
    return f"`{key}`" if value is None else f"`{key}: {json.dumps(value, ensure_ascii=False)}`"


PYTHON, CONFIG = Terms("pass", _as_keyword), Terms("set", as_config_key)
_terms = ContextVar("terms", default=PYTHON)


@contextmanager
def worded_in(terms: Terms) -> Iterator[None]:
    token = _terms.set(terms)
    try:
        yield
    finally:
        _terms.reset(token)


def option(key: str, value: Any = None) -> str:
    """The setting as its reader would write it.

    >>> option("holdout", 0.2), option("encoding")
    ('holdout=0.2', 'encoding')
    """
    return _terms.get().setting(key, value)


def how_to(key: str, value: Any = None) -> str:
    """The same with its verb."""
    return f"{_terms.get().verb} {option(key, value)}"


def how_to_read(column: str, kind: str) -> str:
    return how_to("columns", {column: kind})
