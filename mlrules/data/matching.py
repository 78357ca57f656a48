"""Bringing new rows into the form that a model was trained on."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

import numpy as np
from scipy import sparse

from mlrules.base.errors import InputError, listing
from mlrules.data.names import NO, YES, fold, match_names
from mlrules.data.table import Feature, Table, from_columns
from mlrules.data.words import rows_by_word


def conform(
    table: Table, features: Sequence[Feature], needed: Collection[int] | None = None, notices: list[str] | None = None
) -> Table:
    """The table with exactly these features, found by name. An unseen category becomes missing.

    A feature that is absent and not among the `needed` positions (by default all) is filled with zeros.
    """
    if table.features == tuple(features):
        return table
    wanted = list(dict.fromkeys(feature.column for feature in features))
    found = dict(zip(wanted, match_names(wanted, [f.name for f in table.features]), strict=True))
    absent = [
        features[i].column
        for i in (range(len(features)) if needed is None else sorted(needed))
        if found[features[i].column] is None
    ]
    if absent:
        raise InputError(
            f"the model needs the column {listing(map(repr, dict.fromkeys(absent)))}; add it, or correct its name"
        )
    words_of = cache(lambda index: rows_by_word(table.strings(index)))

    def columns() -> Iterator[tuple[Feature, np.ndarray]]:
        for feature in features:
            index = found[feature.column]
            if index is None or feature.word:
                cells = np.zeros(len(table))
                cells[words_of(index).get(feature.word[1], []) if feature.word and index is not None else []] = 1
            else:
                cells = _convert(table, index, feature, [] if notices is None else notices)
            yield feature, cells

    if not table.is_sparse and not any(feature.word for feature in features):
        return from_columns(list(columns()), len(table))
    rows, values, texts = [np.zeros(0, np.int32)], [np.zeros(0)], {}
    for feature, cells in columns():
        if feature.kind == "text":
            texts[feature.name], cells = cells, np.zeros(0)
        rows.append(np.flatnonzero(cells).astype(np.int32))
        values.append(cells[rows[-1]])
    starts = np.cumsum(list(map(len, rows)), dtype=np.int32)
    X = sparse.csc_array((np.concatenate(values), np.concatenate(rows), starts), shape=(len(table), len(features)))
    return Table(X.tocsr(), tuple(features), texts)


def _convert(table: Table, index: int, wanted: Feature, notices: list[str]) -> np.ndarray:
    given, values = table.features[index], table.column(index)
    if wanted.kind == "text":
        return table.strings(index)
    if given == wanted:
        return values
    if wanted.kind == "nominal":
        cells = table.strings(index)
        distinct = sorted(set(cells) - {""})
        codes = dict(zip(distinct, match_names(distinct, wanted.values, exclusive=False), strict=True))
        truths = [fold(value) in YES for value in wanted.values if fold(value) in YES | NO]
        if len(wanted.values) == 2 and sorted(truths) == [False, True]:  # TRUE, yes and 1 are one value.
            codes |= {cell: truths.index(fold(cell) in YES) for cell in distinct if fold(cell) in YES | NO}
        if unseen := [repr(cell) for cell, code in codes.items() if code is None]:
            notices.append(
                f"column {wanted.name!r} has values that training had not, which count as missing: {listing(unseen, 5)}"
            )
        return np.array([codes.get(cell) for cell in cells], dtype=float)
    if given.kind == wanted.kind or (given.kind != "text" and np.isnan(values).all()):
        return values
    if wanted.kind == "numeric" and given.kind == "nominal":  # Such as ARFF's {0,1}.
        try:
            return np.array([cell or "nan" for cell in table.strings(index)], dtype=float)
        except ValueError:
            pass
    raise InputError(f"column {wanted.name!r} is {given.kind} here, but was {wanted.kind} in training; convert it")
