"""Sets of rows as bits.

Python code holds a set as an int, in which bit r stands for row r. Kernels see the same bits as
uint64 words.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from mlrules.kernels.compiler import kernel

ZERO, ONE = np.uint64(0), np.uint64(1)
FULL = ~ZERO
HALF, LOW_HALF = np.uint64(32), np.uint64(2**32 - 1)  # For two counts in one word.
# Casts. Numba has only machine integers, so to the type checker these are plain numbers.
signed: Any = np.int64
unsigned: Any = np.uint64


def to_bits(mask: np.ndarray) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def to_words(rows: int, n_words: int) -> np.ndarray:
    """The set as a read-only uint64[n_words]."""
    return np.frombuffer(rows.to_bytes(8 * n_words, "little"), np.uint64)


def from_words(words: np.ndarray) -> int:
    return int.from_bytes(words.tobytes(), "little")


def popcount(word: Any) -> Any:
    """The number of set bits. In a kernel, this is one machine instruction."""
    return unsigned(int(word).bit_count())


@intrinsic
def _ctpop(context: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


@overload(popcount)
def _compiled_popcount(word):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature.
    return lambda word: _ctpop(word)


@kernel(inner=True, allocates=False)
def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest set bit of a word that is not zero."""
    return signed(popcount(~word & (word - ONE)))


@kernel(inner=True, allocates=False)
def has(words: np.ndarray, row: int) -> int:
    """1 if the row is in the set, else 0."""
    word = words[unsigned(row) >> unsigned(6)]
    position = unsigned(row) & unsigned(63)
    return signed((word >> position) & ONE)


@kernel(inner=True, allocates=False)
def add(words: np.ndarray, row: int) -> None:
    """Put the row into the set."""
    words[unsigned(row >> 6)] |= ONE << unsigned(row & 63)
