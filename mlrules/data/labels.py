"""Which columns are labels, and what their cells mean."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from mlrules.data import limits
from mlrules.data.mulan_xml import read_label_xml
from mlrules.data.table import Table
from mlrules.errors import InputError, place, unknown

_EXPECTED = {
    "names": (list | tuple, "a list of column names"),
    "first": (int, "a number of columns"),
    "last": (int, "a number of columns"),
    "pattern": (str, 'a pattern such as "tag_*"'),
    "tag_column": (str, "a column name"),
    "xml": (str | Path, "a path"),
}
_PRESENT = {"1", "yes", "y", "true", "t", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "verdadero"}
_ABSENT = {"0", "no", "n", "false", "f", "nein", "falsch", "non", "faux", "falso"}
_TICKS = {"x", "✓", "✔"}


@dataclass(frozen=True)
class Selection:
    columns: list[int]  # In the file's order.
    holds_tags: bool = False
    parents: Mapping[str, str] = field(default_factory=dict)


def check_setting(setting: Any) -> tuple[str, Any]:
    """The one key and value of a `labels` setting."""
    if not isinstance(setting, Mapping) or len(setting) != 1:
        raise InputError(f"labels needs exactly one of {', '.join(_EXPECTED)}, such as {{last: 3}}")
    ((key, value),) = setting.items()
    if key not in _EXPECTED:
        raise unknown("way to select labels", key, _EXPECTED)
    kind, wanted = _EXPECTED[key]
    if not isinstance(value, kind) or isinstance(value, bool) or not value:
        raise InputError(f"labels: {key} needs {wanted}, not {value!r}")
    return key, value


def select_labels(setting: Any, names: Sequence[str]) -> Selection:
    key, value = check_setting(setting)
    if key == "tag_column":
        return Selection(find_columns([value], names), holds_tags=True)
    if key == "names":
        return Selection(sorted(set(find_columns(list(map(str, value)), names))))
    if key == "xml":
        listed, parents = read_label_xml(Path(value))
        with place(value):
            found = dict(zip(listed, find_columns(listed, names), strict=True))
        renamed = {names[found[child]]: names[found[parent]] for child, parent in parents.items()}
        return Selection(sorted(set(found.values())), parents=renamed)
    if key == "pattern":
        columns = [index for index, name in enumerate(names) if fnmatchcase(fold(name), fold(value))]
        if not columns:
            raise InputError(f"no column matches the label pattern {value!r}")
        return Selection(columns)
    if not 0 < value <= len(names):
        raise InputError(f"cannot take the {key} {value} of {len(names)} columns as labels")
    return Selection(list(range(value) if key == "first" else range(len(names) - value, len(names))))


def fold(name: str) -> str:
    """The form in which two spellings of a name are the same: case, spacing and composition aside."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name is: spelled exactly so or, if only one column fits, loosely."""
    exact = {name: index for index, name in enumerate(names)}
    loose: dict[str, int | None] = {}
    if not all(name in exact for name in wanted):
        taken = set(wanted)
        for index, name in enumerate(names):
            if name not in taken:
                loose[fold(name)] = None if fold(name) in loose else index
    return [exact[name] if name in exact else loose.get(fold(name)) for name in wanted]


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    found = match_columns(wanted, names)
    if None in found:
        raise unknown("column", wanted[found.index(None)], names)
    return [index for index in found if index is not None]


def read_labels(table: Table, selection: Selection, lines: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """The 0/1 label matrix and the labels' names."""
    if selection.holds_tags:
        return _read_tags(table.strings(selection.columns[0]))
    labels = table.select(selection.columns)
    Y = _empty_labels(len(table), len(selection.columns))
    for index in range(Y.shape[1]):
        Y[:, index] = _read_label(labels, index, lines)
    return Y, tuple(feature.name for feature in labels.features)


def _empty_labels(n_rows: int, n_labels: int) -> np.ndarray:
    limits.check(n_labels, limits.LABELS, "labels")
    limits.check(n_rows * n_labels, limits.LABEL_CELLS, "label cells (rows × labels)")
    return np.zeros((n_rows, n_labels), np.uint8)


def _read_label(table: Table, index: int, lines: np.ndarray) -> np.ndarray:
    feature, codes = table.features[index], table.column(index)
    is_plain = feature.kind == "numeric" or feature.values == ("0", "1")
    if is_plain and ((codes == 0) | (codes == 1)).all():
        return codes
    cells = table.strings(index)
    words = {cell: re.sub(r"(?<=^[01])[.,]0+$", "", fold(cell)) for cell in set(cells)}
    # Where a column only ever ticks, a blank means no. Beside a written no, it means unknown.
    only_ticks = set(words.values()) <= _TICKS | {""}
    meaning = dict.fromkeys(_PRESENT, 1) | dict.fromkeys(_ABSENT, 0) | ({"": 0} if only_ticks else {})
    for row, cell in enumerate(cells):
        if words[cell] not in meaning:
            found = f"has the value {cell!r}" if cell else "is missing"
            raise InputError(
                f"line {lines[row]}: label {feature.name!r} {found}; write 0/1, yes/no, true/false or x/blank"
            )
    return np.array([meaning[words[cell]] for cell in cells])


def _read_tags(cells: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    tags = [[tag.strip() for tag in cell.split(",") if tag.strip()] for cell in cells]
    names = sorted({tag for row in tags for tag in row})
    if not names:
        raise InputError("the tag column is empty")
    position = {name: index for index, name in enumerate(names)}
    Y = _empty_labels(len(cells), len(names))
    for row, row_tags in enumerate(tags):
        Y[row, [position[tag] for tag in row_tags]] = 1
    return Y, tuple(names)
