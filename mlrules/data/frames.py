"""A table as a pandas frame."""

from typing import Any

import numpy as np
import pandas as pd

from mlrules.data.table import Table

UNITS = "mlrules units"  # The key in a frame's `attrs` for the units that its numbers have lost.


def to_frame(table: Table, units: dict[str, str]) -> pd.DataFrame:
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
    frame = pd.DataFrame(columns, index=range(len(table)))
    if units:
        frame.attrs[UNITS] = units
    return frame


def as_pandas(data: Any) -> Any:
    """Any frame that offers Arrow's stream interface, such as one of Polars, as one of pandas. All else is left."""
    if isinstance(data, pd.DataFrame | pd.Series) or not hasattr(data, "__arrow_c_stream__"):
        return data
    import pyarrow as pa

    try:
        table = pa.table(data)
    except pa.ArrowInvalid:  # A single column streams too.
        return data
    for index, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):  # pandas takes only some types of codes and categories.
            plain = pa.large_string() if pa.types.is_string_view(field.type.value_type) else field.type.value_type
            table = table.set_column(index, field.name, table.column(index).cast(pa.dictionary(pa.int32(), plain)))
    return table.to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
