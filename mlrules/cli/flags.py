"""The library's settings as flags, for its messages."""

import csv
import io
import os
import shlex
import subprocess
from typing import Any

from mlrules.base.remedies import Terms

_NAMES = {"columns": "--column", "params": "--param", "rename_labels": "--rename-label", "earlier": "--from"}


def as_flag(key: str, value: Any) -> str:
    """What to type, quoted so that it runs as it stands.

    >>> as_flag("columns", {"zip": "nominal"}), as_flag("force", True), as_flag("blank_tags", None)
    ('--column zip=nominal', '--force', '--blank-tags')
    """
    if key == "labels" and value:
        [(way, columns)] = value.items()
        flag = "--tag-column" if way == "tag_column" else "--labels"
        return f"{flag} {_quoted(columns if isinstance(columns, str) else _joined(columns))}"
    flag = _NAMES.get(key, f"--{key.replace('_', '-')}")
    if value is None or value is True:
        return flag
    if isinstance(value, dict):
        return " ".join(f"{flag} {_quoted(f'{name}={setting}')}" for name, setting in value.items())
    return f"{flag} {_quoted(str(value))}"


def _joined(names: list[str]) -> str:
    """A lone name with a star is quoted too, or it would be taken for a pattern."""
    text = io.StringIO()
    quoting: Any = csv.QUOTE_ALL if len(names) == 1 and "*" in names[0] else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="", quoting=quoting).writerow(names)
    return text.getvalue()


def _quoted(argument: str) -> str:
    return subprocess.list2cmdline([argument]) if os.name == "nt" else shlex.quote(argument)


FLAGS = Terms("pass", as_flag)
