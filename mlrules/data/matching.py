"""Bringing typed columns into the form that a model was trained on."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from mlrules.base.errors import InputError, listing
from mlrules.data.names import NO, YES, fold, match_names
from mlrules.data.table import Feature, Table, dense_table, sparse_table
from mlrules.data.tokenisers import Tokeniser
from mlrules.data.words import rows_by_word


def conform(
    table: Table,
    features: Sequence[Feature],
    used: Collection[int] | None = None,
    notices: list[str] | None = None,
    tokenisers: Mapping[str, Tokeniser] | None = None,
) -> Table:
    """The table with exactly these features, found by name. An unseen category becomes missing.

    Only the features at the `used` positions, by default all, are worked out; the others are zero.
    """
    if table.features == tuple(features):
        return table
    positions = range(len(features)) if used is None else sorted(used)
    wanted = list(dict.fromkeys(features[position].column for position in positions))
    found = dict(zip(wanted, find_needed(wanted, table.names), strict=True))

    @cache
    def words_of(column: str) -> dict[str, list[int]]:
        return rows_by_word(table.strings(found[column]), (tokenisers or {})[column])

    def columns() -> Iterator[tuple[int, np.ndarray]]:
        for position in positions:
            feature = features[position]
            if feature.word:
                column, word = feature.word
                cells = np.zeros(len(table))
                cells[words_of(column).get(fold(word) if feature.is_item else word, [])] = 1
            else:
                cells = _convert(table, found[feature.name], feature, [] if notices is None else notices)
            yield position, cells

    if table.is_sparse or any(feature.word for feature in features):
        return sparse_table(features, columns(), len(table))
    return dense_table(features, columns(), len(table))


def find_needed(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the columns that a model needs."""
    found = match_names(wanted, names)
    if absent := [repr(name) for name, index in zip(wanted, found, strict=True) if index is None]:
        raise InputError(f"the model needs the column {listing(absent)}; add it, or correct its name")
    return [index for index in found if index is not None]


def _convert(table: Table, index: int, wanted: Feature, notices: list[str]) -> np.ndarray:
    given = table.features[index]
    if wanted.kind == "text":
        return table.strings(index)
    if wanted.kind == "nominal" and (given.kind, given.values) != ("nominal", wanted.values):
        return _positions(table, index, wanted, notices)
    values = table.column(index)
    if given.kind == wanted.kind or (given.kind != "text" and np.isnan(values).all()):
        return values
    raise InputError(f"column {wanted.name!r} is {given.kind} here, but was {wanted.kind} in training; convert it")


def _positions(table: Table, index: int, wanted: Feature, notices: list[str]) -> np.ndarray:
    """For each cell, the position of its category among those of `wanted`, or NaN."""
    cells, codes = table.distinct(index)
    positions = dict(zip(cells, match_names(cells, wanted.values, exclusive=False), strict=True))
    positions |= by_truth(cells, wanted.values)
    unmatched = [cell for cell, position in positions.items() if position is None and cell]
    if unmatched:
        positions |= _by_last_period(unmatched, wanted.values)
    if unmatched and table.features[index].kind == "numeric":
        positions |= _by_number(unmatched, wanted.values)
    if unseen := [repr(cell) for cell in sorted(unmatched) if positions[cell] is None]:
        notices.append(
            f"column {wanted.name!r} has values that training had not, which count as missing: {listing(unseen, 5)}"
        )
    positions[""] = None
    return np.array([positions[cell] for cell in cells], dtype=float)[codes]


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


def _by_number(cells: Sequence[str], categories: Sequence[str]) -> dict[str, int]:
    """pandas reads the code 02134 as the number 2134."""
    positions: dict[float, list[int]] = {}
    for position, category in enumerate(categories):
        with suppress(ValueError):
            positions.setdefault(float(category), []).append(position)
    return {cell: positions[float(cell)][0] for cell in cells if len(positions.get(float(cell), [])) == 1}
