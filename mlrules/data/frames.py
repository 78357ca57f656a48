"""Between tables and pandas frames."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from mlrules.base.errors import InputError
from mlrules.data.table import Feature, Table, from_columns
from mlrules.data.words import is_free_text
from mlrules.reading.dates import to_seconds


def to_frame(table: Table) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for index, feature in enumerate(table.features):
        values = table.column(index)
        if feature.kind == "nominal":
            codes = np.nan_to_num(values, nan=-1).astype(int)
            columns[feature.name] = pd.Categorical.from_codes(codes, list(feature.values))
        elif feature.kind == "date":
            columns[feature.name] = pd.to_datetime(np.round(values * 1e6), unit="us")
        elif feature.kind == "text":
            columns[feature.name] = table.texts[feature.name]
        else:
            columns[feature.name] = pd.arrays.SparseArray(values, fill_value=0) if table.is_sparse else values
    return pd.DataFrame(columns, index=range(len(table)))


def from_frame(frame: pd.DataFrame) -> Table:
    """Numbers are numeric features, timestamps dates, free text words, and everything else nominal."""
    names = [name if isinstance(name, str) else f"x{name}" for name in frame.columns]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"two columns are named {twice!r}; rename one")
    if names and all(isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in frame.dtypes):
        table = Table(sparse.csr_array(frame.sparse.to_coo(), dtype=float), tuple(map(Feature, names)))
    else:
        cells = (cells for _, cells in frame.items())
        table = from_columns(list(map(_from_series, names, cells)), len(frame))
    if np.isinf(table.X.data if table.is_sparse else table.X).any():
        raise InputError("X contains infinity; replace it with a number or with NaN for missing")
    return table


def _from_series(name: str, cells: pd.Series) -> tuple[Feature, np.ndarray]:
    cells, content = cells.infer_objects(), types.infer_dtype(cells)
    if content in ("date", "datetime", "period"):
        cells = cells.dt.start_time if content == "period" else pd.to_datetime(cells, utc=True)
    elif content in ("decimal", "timedelta", "timedelta64"):
        cells = cells.astype(float) if content == "decimal" else pd.to_timedelta(cells).dt.total_seconds()
    elif cells.dtype == object and not all(map(types.is_hashable, cells)):
        raise InputError(f"column {name!r} holds lists or the like; give each cell one value")
    if types.is_datetime64_any_dtype(cells):
        return Feature(name, "date"), to_seconds(pd.to_datetime(cells, utc=True).dt.tz_localize(None).to_numpy())
    if types.is_numeric_dtype(cells) and not types.is_bool_dtype(cells):
        return Feature(name), cells.to_numpy(dtype=float, na_value=np.nan)
    if content == "string" and is_free_text(cells.value_counts().to_dict()):
        return Feature(name, "text"), cells.fillna("").to_numpy(dtype=object)
    categories = cells.astype("category").cat
    codes = categories.codes.to_numpy()
    # A column of integers turns into floats as soon as one cell is missing.
    values = (Feature(name).show(v) if isinstance(v, float) else str(v) for v in categories.categories)
    return Feature(name, "nominal", tuple(values)), np.where(codes < 0, np.nan, codes)
