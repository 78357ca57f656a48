"""Suggesting which columns are labels, from their names and their cells."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from mlrules.base.errors import InputError
from mlrules.data.names import fold
from mlrules.reading.cells.written import Cells
from mlrules.reading.labels.flags import read_label_columns
from mlrules.reading.labels.long_format import hold_one_tag_each, starts_with_number, stem
from mlrules.reading.labels.separators import find_divider
from mlrules.reading.labels.tags import sort_cells
from mlrules.reading.labels.words import FLAGS, MOST_FLAG_SPELLINGS, are_flags, word_of
from mlrules.reading.source import Source

_NAMES_OF_LISTS = ("tags", "labels", "categories", "topics")
_NAMES_OF_TAGS = ("tag", "label", "genres", "genre", "keywords", "classes", "category", "topic")
_SAMPLE_ROWS = 2000
_MOST_SLIPS = 3
_LEAST_SHARE_OF_LISTS = 0.05  # Of the rows, those that must have several tags.


class Guess(NamedTuple):
    """What to suggest to the user. It is never applied unasked."""

    labels: dict[str, Any] | None  # A setting with which the table can be read.
    faults: dict[str, str]  # For each further column that looks like a label, why it cannot yet be one.


def guess_labels(source: Source) -> Guess:
    setting = _likeliest_setting(source)
    if setting is None or "names" not in setting or hold_one_tag_each(source, setting["names"]):
        return Guess(setting, {})
    columns = [source.cells(name) for name in setting["names"]]
    has_none = np.logical_and.reduce([(cells.distinct == "")[cells.codes] for cells in columns])
    names, faults = [], {}
    for name in setting["names"]:
        try:
            read_label_columns(replace(source, notices=[]), [name], {}, has_none)
            names.append(name)
        except InputError as error:
            faults[name] = str(error)
    return Guess({"names": names} if names else None, faults)


def _likeliest_setting(source: Source) -> dict[str, Any] | None:
    flags = [name for name in source.names if _is_label_column(source, name)]
    is_flag = set(flags)
    others = [name for name in source.names if name not in is_flag]
    if named := _named(others, _NAMES_OF_LISTS):
        return {"tag_column": named}
    if numbered := _numbered_tag_columns(source, others):
        return {"tag_column": numbered[0]} if numbered[0] in source.repeated else {"names": numbered}
    flags = _at_an_edge(source.names, is_flag) or flags
    # One or two columns of yes and no are as likely to be features.
    if len(flags) < 3 and (likeliest := _likeliest_list(source, others)):
        return {"tag_column": likeliest}
    if len(flags) < 2 and (named := _named(others, _NAMES_OF_TAGS)):
        return {"tag_column": named}
    return {"names": flags} if flags else None


def _named(names: list[str], wanted: tuple[str, ...]) -> str | None:
    by_folded = {fold(name): name for name in reversed(names)}
    return next((by_folded[name] for name in wanted if name in by_folded), None)


def _is_label_column(source: Source, name: str) -> bool:
    """Whether it says yes or no, but for a few slips."""
    feature = source.declared_feature(name)
    if feature and feature.kind == "numeric" and len(np.unique(source.declared_column(name))) > MOST_FLAG_SPELLINGS:
        return False
    column = source.cells(name)
    if len(column.counts) > MOST_FLAG_SPELLINGS:  # Asking for `distinct` would turn a long column into text.
        return False
    cells = column.distinct
    if len(cells) == 2 and "" in cells and fold(name).rstrip("])").endswith(fold(max(cells))):
        return True  # The option's own wording.
    is_slip = np.array([cell != "" and word_of(cell) not in FLAGS for cell in cells])
    n_slips = column.counts[is_slip].sum()
    are_few = n_slips <= min(_MOST_SLIPS, len(source) // 8)
    return are_few and are_flags(cells[~is_slip])


def _at_an_edge(names: list[str], flags: set[str]) -> list[str]:
    """The label columns with which the table ends or starts, if those are most of them."""
    last = list(takewhile(flags.__contains__, reversed(names)))[::-1]
    first = list(takewhile(flags.__contains__, names))
    run = max(last, first, key=len)
    return run if 2 * len(run) > len(flags) else []


def _numbered_tag_columns(source: Source, names: list[str]) -> list[str]:
    by_stem = defaultdict(list)
    for name in names:
        by_stem[stem(name)].append(name)
    for name in _NAMES_OF_LISTS + _NAMES_OF_TAGS:
        if hold_one_tag_each(source, by_stem[name]):
            return by_stem[name]
    return []


def _likeliest_list(source: Source, names: list[str]) -> str | None:
    """The column in which most rows list several tags that recur."""
    rows = np.unique(np.linspace(0, len(source) - 1, _SAMPLE_ROWS).astype(int))
    shares = {
        name: _share_of_lists(source.cells(name).take(rows), name)
        for name in names
        if not starts_with_number(source, name)
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] >= _LEAST_SHARE_OF_LISTS else None


def _share_of_lists(cells: Cells, name: str) -> float:
    """The share of rows with several tags; or 0 unless the tags are few, and combine in several ways."""
    listed, plain = sort_cells(cells.distinct.tolist(), name, [])
    divider = find_divider(plain.values(), name, [])
    listed |= {cell: divider.split(text) for cell, text in plain.items()}
    n_rows_with: Counter[str] = Counter()
    n_rows_with_several = 0
    for cell, count in zip(cells.distinct, cells.counts.tolist(), strict=True):
        n_rows_with.update(dict.fromkeys(listed[cell], count))
        if len(listed[cell]) > 1:
            n_rows_with_several += count
    # In "Austin, Texas" or "1,5" each part keeps its place, while a tag is first in one cell and later in another.
    first = {tags[0] for tags in listed.values() if tags}
    later = {tag for tags in listed.values() for tag in tags[1:]}
    has_words = any(character.isalpha() for tag in first & later for character in tag)
    are_few = 3 * len(n_rows_with) <= n_rows_with.total()
    return n_rows_with_several / len(cells.codes) if has_words and are_few else 0
