"""Bringing new rows into the form that a model was trained on."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from mlrules.data.labels import match_columns
from mlrules.data.table import Feature, Table, from_columns
from mlrules.errors import InputError, listing


def conform(table: Table, features: Sequence[Feature]) -> Table:
    """The table with exactly these features, found by name. An unseen category becomes missing."""
    if table.features == tuple(features):
        return table
    found = match_columns([f.name for f in features], [f.name for f in table.features])
    if absent := [repr(f.name) for f, index in zip(features, found, strict=True) if index is None]:
        raise InputError(f"the model needs the column {listing(absent)}; add it, or correct its name")
    columns = [(f, _convert(table, index, f)) for f, index in zip(features, found, strict=True) if index is not None]
    conformed = from_columns(columns, len(table))
    return Table(sparse.csr_array(conformed.X), conformed.features) if table.is_sparse else conformed


def _convert(table: Table, index: int, wanted: Feature) -> np.ndarray:
    given, values = table.features[index], table.column(index)
    if wanted.kind == "nominal":
        cells = table.strings(index)
        distinct = list(set(cells))
        codes = dict(zip(distinct, match_columns(distinct, wanted.values), strict=True))
        return np.array([codes[cell] for cell in cells], dtype=float)
    if given.kind != wanted.kind and not np.isnan(values).all():
        raise InputError(f"column {wanted.name!r} is {given.kind} here, but was {wanted.kind} in training")
    return values
