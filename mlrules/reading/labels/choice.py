"""Which columns are labels, and reading them in whichever layout they have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlrules.base.errors import InputError, place, unknown
from mlrules.data.names import find_columns, match_names
from mlrules.reading.formats.mulan_xml import read_label_xml
from mlrules.reading.labels.blanks import Meaning, blank_rows, settle_blanks
from mlrules.reading.labels.flags import read_label_columns
from mlrules.reading.labels.long_format import find_examples, hold_one_tag_each, with_repeats
from mlrules.reading.labels.separators import Divider
from mlrules.reading.labels.tags import read_tags, refuse_flags, tag_matrix
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

# Each way to select the labels, with the type of its value and that type in words.
_EXPECTED = {
    "names": (list | tuple, "a list of column names"),
    "first": (int, "a number of columns"),
    "last": (int, "a number of columns"),
    "pattern": (str, 'a pattern such as "tag_*"'),
    "tag_column": (str | list | tuple, "a column name"),
    "xml": (str | Path, "a path"),
}
# What reading a file has settled. `Schema.labels` holds these beside the way to select the labels,
# and so is a setting that reads another file in the same way.
_SETTLED = {
    "tag_separator": str,  # The text between two tags.
    "tag_marks": str,  # Or characters of which each divides tags.
    "example_column": str,  # The identifier that the rows of one example share.
    "answer_column": str,  # The column that says whether such a row's tag applies.
    "wordings": dict,  # For a label column, the words that tick it.
}


@dataclass(frozen=True)
class Selection:
    """The columns that a setting picks."""

    columns: list[int]  # In the file's order.
    parents: Mapping[str, str] = field(default_factory=dict)


class Labels(NamedTuple):
    source: Source  # With one row for each example.
    columns: list[str]
    Y: np.ndarray
    names: tuple[str, ...]
    setting: dict[str, Any]  # For `Schema.labels`.
    parents: Mapping[str, str] = {}
    blank_tags: Meaning | None = None  # What rows with only blanks were taken for.


def check_setting(setting: Any) -> tuple[str, Any]:
    """The way in which a `labels` setting selects columns, and its value."""
    ways = []
    if isinstance(setting, Mapping):
        ways = [key for key, value in setting.items() if not _is_settled(key, value)]
    if len(ways) != 1:
        raise InputError(f"labels needs exactly one of {', '.join(_EXPECTED)}, such as {{last: 3}}")
    key, value = ways[0], setting[ways[0]]
    if key not in _EXPECTED:
        raise unknown("way to select labels", key, _EXPECTED)
    kind, wanted = _EXPECTED[key]
    if not isinstance(value, kind) or isinstance(value, bool) or not value:
        raise InputError(f"labels: {key} needs {wanted}, not {value!r}")
    return key, value


def _is_settled(key: str, value: Any) -> bool:
    return key in _SETTLED and isinstance(value, _SETTLED[key])


def select_labels(setting: Any, names: Sequence[str]) -> Selection:
    """The columns that a `labels` setting picks from `names`."""
    key, value = check_setting(setting)
    if key == "tag_column" and isinstance(value, str):
        is_pattern = "*" in value and match_names([value], names) == [None]
        return select_labels({"pattern": value} if is_pattern else {"names": [value]}, names)
    if key in ("names", "tag_column"):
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


def setting_for_test_file(setting: Mapping[str, Any], trained: Mapping[str, Any]) -> Mapping[str, Any]:
    """The `setting` with all that the training file has settled. `trained` is that file's `Schema.labels`."""
    if "tag_column" in trained:
        return trained
    # The names may differ, as where a format lists only the labels that occur.
    return {**setting, **{key: value for key, value in trained.items() if key in _SETTLED}}


def read_labels(source: Source, options: ReadingOptions) -> Labels:
    """The labels that `options.labels` selects, as 0 and 1."""
    way, value = check_setting(options.labels)
    setting = options.labels or {}
    selection = select_labels(setting, source.names)
    chosen = [source.names[index] for index in selection.columns]
    columns = with_repeats(source, chosen)
    is_blank = blank_rows(source, columns, options.blank_tags)
    meaning = settle_blanks(source, is_blank, options.blank_tags)
    if meaning == "unknown" and is_blank.any():
        source = source.take(np.flatnonzero(~is_blank))
    if way == "tag_column" or hold_one_tag_each(source, columns):
        is_pattern = isinstance(value, str) and "*" in value  # Another file may have more such columns, or fewer.
        called = value if is_pattern else chosen[0] if len(chosen) == 1 else chosen
        return _read_tag_columns(source, columns, called, options)._replace(blank_tags=meaning)
    if twice := source.repeated.intersection(columns):
        raise InputError(f"several columns have the label's name {min(twice)!r}; rename or remove all but one")
    has_none = is_blank if options.blank_tags == "none" else np.zeros(len(source), bool)
    Y, wordings = read_label_columns(source, columns, setting.get("wordings", {}), has_none)
    settled: dict[str, Any] = {"names": columns}
    if wordings:
        settled["wordings"] = wordings
    return Labels(source, columns, Y, tuple(columns), settled, selection.parents, meaning)


def _read_tag_columns(source: Source, columns: list[str], called: str | list[str], options: ReadingOptions) -> Labels:
    """`called` is how `tag_column` names these columns."""
    setting = options.labels or {}
    divider = Divider(options.tag_separator) if options.tag_separator else Divider.of_setting(setting)
    if divider is None:
        refuse_flags(source, columns)
    tags = read_tags(source, columns, divider)
    settled = {"tag_column": called, **tags.divider.as_setting()}
    if len(columns) == 1 and (examples := find_examples(source, columns[0], tags, options)):
        applies = np.ones(len(source), bool)
        if examples.answer:
            answers, _ = read_label_columns(source, [examples.answer], {}, has_none=~applies)
            applies = answers[:, 0] > 0
            settled["answer_column"] = examples.answer
            columns = [*columns, examples.answer]
        tags = replace(
            tags, cells=tags.cells[applies], examples=examples.of_row[applies], n_examples=len(examples.first_rows)
        )
        source = source.take(examples.first_rows)
        settled["example_column"] = examples.column
    may_merge = options.rename_labels or (options.earlier and options.earlier.schema.renamed)
    Y, names = tag_matrix(tags, columns[0], 0 if may_merge else options.min_label_rows, source.notices)
    return Labels(source, columns, Y, names, settled)
