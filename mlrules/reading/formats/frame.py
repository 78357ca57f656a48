"""pandas frames. Numbers, timestamps and categories are declared by their dtype; strings are typed as in a file."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from mlrules.base.errors import InputError
from mlrules.data.frames import UNITS
from mlrules.data.table import Feature, Table, from_columns, show_number
from mlrules.reading.cells.dates import to_seconds
from mlrules.reading.cells.written import Cells
from mlrules.reading.source import Source


def column_names(frame: pd.DataFrame) -> list[str]:
    names = [name if isinstance(name, str) else f"x{name}" for name in frame.columns.tolist()]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two columns are named {twice!r}; rename one")
    return names


def read_frame(frame: pd.DataFrame, names: Sequence[str] | None = None) -> Source:
    """`names` stand in for the frame's own."""
    names = column_names(frame) if names is None else list(names)
    dtypes = frame.dtypes.tolist()
    written: dict[str, Cells] = {}
    if names and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes):
        declared = Table(sparse.csr_array(frame.sparse.to_coo(), dtype=float), tuple(map(Feature, names)))
    elif all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        declared = _table(frame.to_numpy(), tuple(map(Feature, names)))
    else:
        declared = _read_by_column(frame, names, written)
    _check_finite(declared)
    for index in np.flatnonzero(declared.count_missing() == len(frame)):
        if declared.features[index].kind == "numeric":  # That is what pandas makes of an empty column.
            written[declared.names[index]] = Cells.of([""] * len(frame))
    return Source(names, frame.index, declared, written, units=dict(frame.attrs.get(UNITS, {})), line_word="row")


def read_columns(frame: pd.DataFrame, positions: Sequence[int], names: Sequence[str]) -> Source:
    """Only the columns at these rising positions, under these names."""
    labels = frame.columns.tolist()
    written = {}
    # To make a frame of some texts would take longer than to predict a row of them.
    for position, name in zip(positions, names, strict=True):
        series = frame[labels[position]]
        may_be_text = isinstance(series.dtype, pd.StringDtype | np.dtypes.ObjectDType)
        if not may_be_text or types.infer_dtype(series) != "string":
            return read_frame(frame if len(positions) == len(labels) else frame.take(positions, axis=1), names)
        written[name] = series
    cells = {name: _as_cells(series) for name, series in written.items()}
    units = dict(frame.attrs.get(UNITS, {}))
    return Source(list(names), frame.index, from_columns([], len(frame)), cells, units=units, line_word="row")


def _check_finite(table: Table) -> None:
    if np.isinf(table.X.data if table.is_sparse else table.X).any():
        raise InputError("X contains infinity; replace it with a number or with NaN for missing")


def _table(values: np.ndarray, features: tuple[Feature, ...]) -> Table:
    """Sparse if it is wide and nearly all zeros, as words are; the learners are then several times quicker."""
    n_rows, n_columns = values.shape
    if n_columns < 100 or np.count_nonzero(values) > values.size // 8:
        return Table(np.ascontiguousarray(values, dtype=float), features)
    by_column = values.T.ravel()
    places = np.flatnonzero(by_column != 0)
    starts = np.searchsorted(places, np.arange(n_columns + 1) * n_rows).astype(np.int32)
    rows = (places % max(n_rows, 1)).astype(np.int32)
    X = sparse.csc_array((by_column[places].astype(float), rows, starts), shape=values.shape)
    return Table(X.tocsr(), features)


def _read_by_column(frame: pd.DataFrame, names: Sequence[str], written: dict[str, Cells]) -> Table:
    """The columns that are declared. The others are added to `written`."""
    declared = []
    categories: dict[int, tuple[str, ...]] = {}  # By the identity of a dtype, which a wide frame's columns share.
    for position, (name, array) in enumerate(zip(names, _arrays(frame), strict=True)):
        if isinstance(array, pd.Categorical):
            key = id(array.dtype)
            if key not in categories:
                categories[key] = tuple(map(_as_text, array.categories))
            declared.append((Feature(name, "nominal", categories[key]), array.codes))
        elif isinstance(array, np.ndarray) and array.dtype.kind in "iuf":
            declared.append((Feature(name), array))
        elif column := _declared_column(name, series := frame.iloc[:, position]):
            declared.append(column)
        else:
            written[name] = _as_cells(series)
    features = tuple(feature for feature, _ in declared)
    if declared and all(feature.kind == "nominal" for feature in features):
        codes = np.array([codes for _, codes in declared]).T
        return _table(_with_gaps(codes), features)
    columns = [(feature, _with_gaps(cells) if feature.kind == "nominal" else cells) for feature, cells in declared]
    return from_columns(columns, len(frame))


def _arrays(frame: pd.DataFrame) -> Iterable[Any]:
    """Each column's cells. Only a private method gives them without a series each, which takes five times as long."""
    if hasattr(frame, "_iter_column_arrays"):
        return frame._iter_column_arrays()
    return (series.array for _, series in frame.items())


def _with_gaps(codes: np.ndarray) -> np.ndarray:
    """pandas' code for a missing category is -1."""
    return np.where(codes < 0, np.nan, codes) if codes.min(initial=0) < 0 else codes


def _declared_column(name: str, series: pd.Series) -> tuple[Feature, np.ndarray] | None:
    series = _with_plain_dtype(series)
    if types.is_bool_dtype(series):
        return Feature(name, "nominal", ("False", "True")), np.where(
            series.isna(), -1, series.to_numpy(dtype=bool, na_value=False)
        )
    if types.is_datetime64_any_dtype(series):
        stamps = pd.to_datetime(series, utc=True).dt.tz_localize(None)
        return Feature(name, "date"), to_seconds(stamps.to_numpy())
    if types.is_numeric_dtype(series):
        return Feature(name), series.to_numpy(dtype=float, na_value=np.nan)
    return None


def _with_plain_dtype(series: pd.Series) -> pd.Series:
    """Ordered objects, such as dates and decimals, as timestamps or numbers."""
    if series.dtype.kind in "biuf":
        return series
    content = types.infer_dtype(series)
    if content == "period":
        return series.infer_objects().dt.start_time
    if content in ("date", "datetime"):
        return pd.to_datetime(series, utc=True)
    if content in ("timedelta", "timedelta64"):
        return pd.to_timedelta(series).dt.total_seconds()
    if content in ("decimal", "integer", "floating", "mixed-integer-float"):
        return pd.Series(series.to_numpy(dtype=float, na_value=np.nan))
    return series


def _as_cells(series: pd.Series) -> Cells:
    if types.infer_dtype(series) != "string":
        series = series.astype(object).map(_as_text, na_action="ignore")
    if len(series) == 1:
        return Cells.of(cell if isinstance(cell, str) else "" for cell in series.tolist())
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    return Cells.of_distinct([cell if isinstance(cell, str) else "" for cell in distinct.tolist()], codes)


def _as_text(value: Any) -> str:
    if isinstance(value, float):  # A column of integers turns into floats as soon as one cell is missing.
        return show_number(value)
    if isinstance(value, set | frozenset):
        value = sorted(map(str, value))
    if isinstance(value, list | tuple | np.ndarray):
        return json.dumps([str(item) for item in value], ensure_ascii=False)
    return str(value)
