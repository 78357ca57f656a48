"""A table as a pandas frame."""

from typing import Any

import numpy as np
import pandas as pd

from mlrules.data.table import Table


def to_frame(table: Table) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    dtypes: dict[tuple[str, ...], pd.CategoricalDtype] = {}  # Shared, which makes a wide frame quick to read again.
    for index, feature in enumerate(table.features):
        values = table.column(index)
        if feature.kind == "nominal":
            if feature.values not in dtypes:
                dtypes[feature.values] = pd.CategoricalDtype(list(feature.values))
            codes = np.nan_to_num(values, nan=-1).astype(int)
            columns[feature.name] = pd.Categorical.from_codes(codes, dtype=dtypes[feature.values])
        elif feature.kind == "date":
            columns[feature.name] = pd.to_datetime(np.round(values * 1e6), unit="us")
        elif feature.kind == "text":
            columns[feature.name] = table.texts[feature.name]
        elif table.is_sparse:
            columns[feature.name] = pd.arrays.SparseArray(values, fill_value=0)
        else:
            columns[feature.name] = values
    return pd.DataFrame(columns, index=range(len(table)))
