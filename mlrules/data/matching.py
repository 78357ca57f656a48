"""Bringing typed columns into the form that a model was trained on."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from heapq import merge
from operator import itemgetter

import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice, note
from mlrules.data.names import NO, YES, fold, match_names
from mlrules.data.needs import needs_of
from mlrules.data.table import Feature, Table, dense_table, sparse_table
from mlrules.data.tokenisers import Tokeniser


def conform(
    table: Table,
    features: Sequence[Feature],
    used: Collection[int] | None = None,
    notices: list[Notice] | None = None,
    tokenisers: Mapping[str, Tokeniser] | None = None,
) -> Table:
    """The table with exactly these features, found by name. An unknown category becomes "other", or else missing.

    Only the features at the `used` positions, by default all, are worked out; the others are zero.
    """
    if table.features == tuple(features):
        return table
    notices = [] if notices is None else notices
    needs = needs_of(features, used)
    found = dict(zip(needs.columns, find_needed(needs.columns, table.names), strict=True))
    converted = (
        (position, _convert(table, found[features[position].name], features[position], notices))
        for position in needs.plain
    )
    if not table.is_sparse and not any(feature.word for feature in features):
        return dense_table(features, converted, len(table))
    mentioned = [
        (needs.words[column][index], rows)
        for column, search in needs.searches.items()
        for index, rows in search.within(table.strings(found[column]), (tokenisers or {})[column])
    ]
    in_order = merge(converted, sorted(mentioned, key=itemgetter(0)), key=itemgetter(0))
    return sparse_table(features, in_order, len(table))


def find_needed(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the columns that a model needs."""
    found = match_names(wanted, names)
    if absent := [repr(name) for name, index in zip(wanted, found, strict=True) if index is None]:
        raise InputError(f"the model needs the column {listing(absent)}; add it, or correct its name")
    return [index for index in found if index is not None]


def _convert(table: Table, index: int, wanted: Feature, notices: list[Notice]) -> np.ndarray:
    given = table.features[index]
    if wanted.kind == "text":
        return table.strings(index)
    if wanted.kind == "nominal" and (given.kind, given.values) != ("nominal", wanted.values):
        cells, codes = table.distinct(index)
        return category_positions(cells, wanted, notices)[codes]
    values = table.column(index)
    if given.kind == wanted.kind or (given.kind != "text" and np.isnan(values).all()):
        return values
    raise InputError(f"column {wanted.name!r} is {given.kind} here, but was {wanted.kind} in training; convert it")


def category_positions(cells: Sequence[str], wanted: Feature, notices: list[Notice]) -> np.ndarray:
    """For each cell, the position of its category among those of `wanted`, or NaN."""
    positions = match_categories(cells, wanted)
    unknown = sorted(cell for cell, position in positions.items() if position is None and cell)
    if wanted.has_others:
        positions |= dict.fromkeys(unknown, len(wanted.values))
    elif unknown:
        shown = listing(map(repr, unknown), 5)
        notices.append(note(f"has values that training had not, which count as missing: {shown}", column=wanted.name))
    positions[""] = None
    return np.array([positions[cell] for cell in cells], dtype=float)


def match_categories(cells: Sequence[str], feature: Feature) -> dict[str, int | None]:
    """For each cell, the position of the category that it spells, exactly or loosely."""
    categories = feature.values
    positions = dict(zip(cells, match_names(cells, categories, exclusive=False), strict=True))
    if not feature.has_others:
        positions |= by_truth(cells, categories)
    for loosely in (_by_last_period, _by_number):
        if unmatched := [cell for cell, position in positions.items() if position is None and cell]:
            positions |= loosely(unmatched, categories)
    return positions


def spelled_alike(positions: Collection[int], categories: Sequence[str]) -> list[int]:
    """These positions, and those of the other categories that could be taken for a spelling of one of them."""
    if not positions:
        return []
    spellings = [_loosest(category) for category in categories]
    named = {spellings[position] for position in positions}
    return [position for position, spelling in enumerate(spellings) if spelling in named]


def _loosest(category: str) -> str | float:
    number = as_number(category)
    return fold(category.removesuffix(".")) if number is None else number


@lru_cache(16)  # A wide table has the same pair in every column.
def is_anonymous(categories: tuple[str, ...]) -> bool:
    """Whether the categories are only a yes and a no, or count from 0, and so tell nothing of any row."""
    return Feature("", "nominal", categories).counts_from_zero or bool(by_truth(categories, categories))


def by_truth(cells: Sequence[str], categories: Sequence[str]) -> dict[str, int]:
    """Where the categories are a yes and a no, TRUE, yes and 1 are one value."""
    if len(categories) != 2:
        return {}
    yes = [position for position, category in enumerate(categories) if fold(category) in YES]
    no = [position for position, category in enumerate(categories) if fold(category) in NO]
    if not (yes and no):
        return {}
    meaning = dict.fromkeys(YES, yes[0]) | dict.fromkeys(NO, no[0])
    return {cell: meaning[fold(cell)] for cell in cells if fold(cell) in meaning}


def _by_last_period(cells: Sequence[str], categories: Sequence[str]) -> dict[str, int | None]:
    """Training merges "Inc." with "Inc"."""
    bare_cells = [cell.removesuffix(".") for cell in cells]
    bare_categories = [category.removesuffix(".") for category in categories]
    return dict(zip(cells, match_names(bare_cells, bare_categories, exclusive=False), strict=True))


def as_number(text: str) -> float | None:
    """Only where a float holds it exactly, so that long codes stay apart."""
    return float(text) if re.fullmatch(r"-?(?=.{1,15}$)[0-9]+(\.[0-9]+)?", text) else None


def _by_number(cells: Sequence[str], categories: Sequence[str]) -> dict[str, int | None]:
    """pandas reads the code 02134 as the number 2134, and writes 1 as 1.0 once a cell is blank."""
    positions: dict[float | None, int | None] = {}
    for position, category in enumerate(categories):
        number = as_number(category)
        positions[number] = None if number is None or number in positions else position
    return {cell: positions.get(as_number(cell)) for cell in cells}
