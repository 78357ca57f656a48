"""Between pyarrow's arrays and NumPy's, as buffers. `pyarrow.array`, `scalar` and `to_numpy` would import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

POOL = pa.system_memory_pool()  # pyarrow's own keeps what is freed, so that NumPy cannot use it again.


def to_numpy(array: pa.Array, dtype: type) -> np.ndarray:
    """A read-only view of an array of numbers without nulls."""
    if not len(array):
        return np.zeros(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array)]


def strings(cells: Sequence[str] | np.ndarray) -> pa.Array:
    encoded = [cell.encode(errors="replace") for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def from_numpy(numbers: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])


def characters_of(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all cells, and where each starts and the last ends."""
    _, offsets, characters = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return np.frombuffer(characters or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Which cells the pattern matches as a whole."""
    found = pc.match_substring_regex(cells, rf"\A(?:{pattern})\z")
    return to_numpy(found.cast(pa.uint8()), np.uint8).astype(bool)


def keep(cells: pa.Array, is_kept: np.ndarray) -> pa.Array:
    if is_kept.all():
        return cells
    bits = pa.py_buffer(np.packbits(is_kept, bitorder="little"))
    return pc.filter(cells, pa.Array.from_buffers(pa.bool_(), len(is_kept), [None, bits]), memory_pool=POOL)
