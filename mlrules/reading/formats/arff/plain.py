"""The quick way to read ARFF rows that hold only numbers.

Such a row is a JSON array but for the brackets, and msgspec parses those exactly and faster than
pandas does. Anything unexpected raises a bare ValueError: the reader that goes word by word then
takes over, and explains any fault.
"""

import struct
from array import array

import msgspec
import numpy as np
from scipy import sparse

from mlrules.data.table import Feature, Table

_JSON_NUMBERS = msgspec.json.Decoder(tuple[float, ...])
_GAP = -1.2345678901234567e308  # Stands in for ?, as JSON has no NaN.
_NOT_NOMINAL = -1  # In place of a column's number of values.


def read_plain(rows: list[str], features: tuple[Feature, ...]) -> Table | None:
    """The table, or None if the rows need a closer look."""
    n_values = []
    for feature in features:
        if feature.kind == "numeric":
            n_values.append(_NOT_NOMINAL)
        elif feature.kind == "nominal" and feature.counts_from_zero:
            n_values.append(len(feature.values))
        else:
            return None
    read = _read_sparse if rows[0].startswith("{") else _read_dense
    try:
        X = read(rows, np.array(n_values))
    except (ValueError, struct.error):
        return None
    return Table(X, features)


def _numbers(row: str) -> tuple[float, ...]:
    """The numbers between a row's commas, with the stand-in for each ?."""
    if "?" in row:
        row = row.replace("?", repr(_GAP))
    return _JSON_NUMBERS.decode(f"[{row}]")


def _with_gaps(values: np.ndarray, rows: list[str]) -> np.ndarray:
    """Put NaN for each stand-in, unless the file itself holds that number."""
    n_gaps = sum(row.count("?") for row in rows if "?" in row)
    if n_gaps:
        is_gap = values == _GAP
        if np.count_nonzero(is_gap) != n_gaps:
            raise ValueError
        values[is_gap] = np.nan
    return values


def _read_dense(rows: list[str], n_values: np.ndarray) -> np.ndarray:
    """Rows such as 1.5,0,1. `n_values` has each nominal column's number of values."""
    n_rows, n_columns = len(rows), len(n_values)
    if sum(map(len, rows)) < n_rows * n_columns:  # Too short to be whole, so do not allocate.
        raise ValueError
    X = np.empty((n_rows, n_columns))
    layout = struct.Struct(f"{n_columns}d")
    for position, row in enumerate(rows):  # Packing is much quicker than assigning the tuple.
        layout.pack_into(X.data, position * layout.size, *_numbers(row))
    X = _with_gaps(X, rows)
    is_nominal = n_values != _NOT_NOMINAL
    _check_codes(X[:, is_nominal], n_values[is_nominal])
    return X


def _read_sparse(rows: list[str], n_values: np.ndarray) -> sparse.csr_array:
    """Rows such as {0 1.5, 2 1}, in which indices and values take turns."""
    numbers, starts = array("d"), array("i", [0])
    for row in rows:
        with_commas = row[1:-1].strip().replace(", ", ",").replace(" ", ",")
        numbers.fromlist([*_numbers(with_commas)])
        starts.append(len(numbers) // 2)
        if row[0] != "{" or row[-1] != "}" or len(numbers) % 2 != 0:
            raise ValueError
    indices, values = np.frombuffer(numbers).reshape(-1, 2).T
    _check_codes(indices, len(n_values))
    values = _with_gaps(values.copy(), rows)
    shape = (len(rows), len(n_values))
    X = sparse.csr_array((values, indices.astype(np.int32), np.array(starts)), shape=shape)
    if not X.has_canonical_format:  # An index is repeated or out of order.
        raise ValueError
    sizes = n_values[X.indices]
    is_nominal = sizes != _NOT_NOMINAL
    _check_codes(X.data[is_nominal], sizes[is_nominal])
    X.eliminate_zeros()
    return X


def _check_codes(codes: np.ndarray, sizes: np.ndarray | int) -> None:
    """Raise unless each code is NaN, or a whole number from 0 to below its size."""
    if ((codes < 0) | (codes >= sizes) | (codes > np.floor(codes))).any():
        raise ValueError
