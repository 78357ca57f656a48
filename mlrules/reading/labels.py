"""Which columns are labels, and what their cells mean."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError, listing, place, unknown
from mlrules.data.names import NO, YES, find_columns, fold
from mlrules.data.table import Table
from mlrules.reading.formats.mulan_xml import read_label_xml
from mlrules.reading.kinds import usual_spellings
from mlrules.reading.source import Source

_EXPECTED = {
    "names": (list | tuple, "a list of column names"),
    "first": (int, "a number of columns"),
    "last": (int, "a number of columns"),
    "pattern": (str, 'a pattern such as "tag_*"'),
    "tag_column": (str, "a column name"),
    "xml": (str | Path, "a path"),
}
_NO_TAGS = {"-", "--", "–", "n/a", "#n/a", "null", "none", "nan"}


@dataclass(frozen=True)
class Selection:
    """The columns that hold the labels: one for each label, or a single one with tags."""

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
    """The columns that a `labels` setting picks from `names`."""
    key, value = check_setting(setting)
    if key == "tag_column":
        return Selection(find_columns([value], names), holds_tags=True)
    if key == "names":
        return Selection(sorted(set(find_columns([str(name).strip() for name in value], names))))
    if key == "xml":
        listed, parents = read_label_xml(Path(value))
        with place(value):
            found = dict(zip(listed, find_columns(listed, names), strict=True))
        renamed = {names[found[child]]: names[found[parent]] for child, parent in parents.items()}
        return Selection(sorted(set(found.values())), parents=renamed)
    if key == "pattern":
        pattern = value.casefold()
        columns = [index for index, name in enumerate(names) if fnmatchcase(name.casefold(), pattern)]
        if not columns:
            raise InputError(f"no column matches the label pattern {value!r}")
        return Selection(columns)
    if not 0 < value <= len(names):
        raise InputError(f"cannot take the {key} {value} of {len(names)} columns as labels")
    start = 0 if key == "first" else len(names) - value
    return Selection(list(range(start, start + value)))


def guess_labels(source: Source) -> dict[str, Any] | None:
    """A `labels` setting to suggest to the user. It is never applied unasked."""
    for name in source.names:
        if fold(name) in ("tags", "labels", "categories", "topics"):
            return {"tag_column": name}
    table = source.as_table()
    names = []
    for index, name in enumerate(source.names):
        cells, _ = table.distinct(index)
        words = {fold(cell) for cell in cells}
        if words & YES and words <= YES | NO | {""}:
            names.append(name)
    return {"names": names} if names else None


def read_labels(source: Source, selection: Selection) -> tuple[np.ndarray, tuple[str, ...]]:
    """The 0/1 label matrix and the labels' names."""
    names = [source.names[index] for index in selection.columns]
    if selection.holds_tags:
        return _read_tags(source, names[0])
    table = source.as_table(names)
    Y = _empty_labels(len(source), len(names))
    for index in range(len(names)):
        Y[:, index] = _read_label(table, index, source)
    return Y, tuple(names)


def _empty_labels(n_rows: int, n_labels: int) -> np.ndarray:
    """A label matrix of zeros, unless it would be too large."""
    limits.check(n_labels, limits.LABELS, "labels")
    limits.check(n_rows * n_labels, limits.LABEL_CELLS, "label cells (rows × labels)")
    return np.zeros((n_rows, n_labels), np.uint8)


def _read_label(table: Table, index: int, source: Source) -> np.ndarray:
    """One label's column as 0 and 1, however its cells say yes and no."""
    feature, codes = table.features[index], table.column(index)
    is_plain = feature.kind == "numeric" or feature.values == ("0", "1")
    if is_plain and ((codes == 0) | (codes == 1)).all():
        return codes
    cells = table.strings(index)
    words = {cell: re.sub(r"(?<=^[01])[.,]0+$", "", fold(cell)) for cell in set(cells)}
    # Where a column only ever ticks, a blank means no. Beside a written no, it means unknown.
    only_ticks = not NO.intersection(words.values()) and not source.blank_is_unknown
    meaning = dict.fromkeys(YES, 1) | dict.fromkeys(NO, 0)
    if only_ticks:
        meaning[""] = 0
    for row, cell in enumerate(cells):
        if words[cell] not in meaning:
            found = f"has the value {cell!r}" if cell not in ("", "?") else "is missing"
            raise InputError(
                f"{source.where(row)}: label {feature.name!r} {found}; write 0/1, yes/no, true/false or x/blank"
            )
    return np.array([meaning[words[cell]] for cell in cells])


def _read_tags(source: Source, column: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """The 0/1 matrix and the names of the tags that the cells of `column` list."""
    cells, notices = source.cells(column).strings(), source.notices
    is_unknown = cells == "?"
    if is_unknown.any():
        where = source.where(int(is_unknown.argmax()))
        raise InputError(f"{where}: the tags are unknown; fill them in or remove the row")
    marks = _dividing_marks(cells, column, notices)
    if placeholders := sorted({cell for cell in cells if fold(cell) in _NO_TAGS}):
        notices.append(f"in column {column!r}, these were read as no tags: {listing(placeholders)}")
    tags = [[] if cell in placeholders else _split_tags(cell, marks) for cell in cells]
    spelling = usual_spellings(Counter(tag for row in tags for tag in row), column, notices)
    names = sorted(set(spelling.values()), key=lambda name: (name.casefold(), name))
    if not names:
        raise InputError(f"the tag column {column!r} is empty")
    position = {name: index for index, name in enumerate(names)}
    Y = _empty_labels(len(cells), len(names))
    for row, row_tags in enumerate(tags):
        Y[row, [position[spelling[tag]] for tag in row_tags]] = 1
    return Y, tuple(names)


def _dividing_marks(cells: np.ndarray, column: str, notices: list[str]) -> str:
    """The characters that stand between the tags of this column."""
    n_cells_with = Counter(mark for cell in cells for mark in ";|\n," if mark in cell)
    others = "".join(mark for mark in ";|\n" if n_cells_with[mark])
    n_with_others = sum(n_cells_with[mark] for mark in others)
    # A comma is part of a tag if most cells with several tags are divided by something else.
    if not others or n_with_others < n_cells_with[","]:
        return others + ","
    if n_cells_with[","]:
        notices.append(f"in column {column!r}, tags are divided by {others!r}, so a comma counts as part of a tag")
    return others


def _split_tags(cell: str, marks: str) -> list[str]:
    if re.fullmatch(r"""\[\s*(['"].*['"])?\s*\]""", cell):  # A list as Python or JSON writes it.
        tags = [single or double for single, double in re.findall(r"""'([^']*)'|"([^"]*)\"""", cell)]
    else:
        tags = re.split(f"[{marks}]", cell)
    return [tag.strip() for tag in tags if tag.strip()]
