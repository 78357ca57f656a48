"""Random draws inside kernels.

The generator is SplitMix64 with its state in a one-element array, because handing a NumPy
Generator to a kernel takes longer than most of our kernels run.
"""

import numpy as np

from mlrules.kernels.bits import FULL, ONE, ZERO, popcount, signed, unsigned
from mlrules.kernels.compiler import kernel


def random_stream(*key: int) -> np.ndarray:
    """A generator's state; different keys give independent streams."""
    # NumPy would make the same array of the key, but more slowly.
    return np.random.SeedSequence(np.array(key, np.uint32) if max(key) < 2**32 else key).generate_state(1, np.uint64)


@kernel(inner=True, allocates=False)
def draw_below(stream: np.ndarray, bound: int) -> int:
    """A number from 0 to `bound` - 1. Advances `stream` (uint64[1])."""
    stream[0] += unsigned(0x9E3779B97F4A7C15)
    mixed = (stream[0] ^ (stream[0] >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return signed((mixed >> unsigned(32)) * unsigned(bound) >> unsigned(32))


@kernel(allocates=False)
def sample_rows(
    rows: np.ndarray, positives: np.ndarray, n_positives: int, n_negatives: int, stream: np.ndarray, chosen: np.ndarray
) -> None:
    """Add to `chosen` a uniform sample of `rows` with this many positives and negatives.

    The three sets of rows are uint64[words]. Advances `stream`.
    """
    # Flipping every bit of `positives` gives the negatives.
    for flip, n_wanted in ((ZERO, n_positives), (FULL, n_negatives)):
        n_left = 0
        for w in range(len(rows)):
            n_left += signed(popcount(rows[w] & (positives[w] ^ flip)))
        for w in range(len(rows)):
            word = rows[w] & (positives[w] ^ flip)
            picked = ZERO
            while word:
                rest = word & (word - ONE)
                is_picked = draw_below(stream, n_left) < n_wanted
                lowest = word ^ rest
                # Branch-free on purpose: a random choice cannot be predicted.
                picked |= lowest * unsigned(is_picked)
                n_wanted -= is_picked
                n_left -= 1
                word = rest
            chosen[w] |= picked
