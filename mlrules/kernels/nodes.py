"""A weighted subset of the training rows, prepared for scoring tests on it.

It is a node to a tree, and the covered examples to a clustering rule.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrules.kernels.bits import ONE, ZERO, add, lowest_bit, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel

_SHORT = 64  # Reading this many entries in a row takes no longer than a few places that miss the cache.


class Targets(NamedTuple):
    """What is to be predicted, as a sparse matrix by rows, with a weight for each column."""

    start: np.ndarray  # int64[rows + 1]
    column: np.ndarray  # int32[entries]
    value: np.ndarray  # float64[entries]
    weight: np.ndarray  # float64[columns]


class Places(NamedTuple):
    """For the features that list many rows: where each row stands among the feature's entries."""

    line: np.ndarray  # int64[features]: the feature's line in `place`, or -1
    place: np.ndarray  # int32[lines, rows]; -1 for a row with the common value


class Node(NamedTuple):
    """Buffers that `load` fills. Only targets that vary in the node are kept, under new numbers."""

    position: np.ndarray  # int32[rows]: a row's number in the node, or -1
    weight: np.ndarray  # float64[rows]; this and the next by that number
    start: np.ndarray  # uint32[rows + 1]
    target: np.ndarray  # uint32[entries]
    amount: np.ndarray  # float64[entries]: weight × value
    kept: np.ndarray  # uint32[entries + 1], scratch for `load`
    total: np.ndarray  # float64[targets]; this and the next by new number
    scale: np.ndarray  # float64[targets]
    sums: np.ndarray  # float64[2, targets]: of amounts and of squares, by old number
    number: np.ndarray  # int64[targets]: the new number, or -1
    entries: np.ndarray  # int64[rows + 1], written by `gather`
    marks: np.ndarray  # uint64[words], all zero between calls


class Size(NamedTuple):
    n_rows: int
    n_targets: int
    weight: float
    squares: float  # The weighted sum of squares around the mean.
    is_whole: bool  # Whether all weights are whole numbers.


def make_targets(matrix: np.ndarray, weight: np.ndarray) -> Targets:
    rows = sparse.csr_array(matrix)
    return Targets(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data.astype(float), weight.astype(float)
    )


def make_places(columns: Columns) -> Places:
    # The fullest features, up to 64 MB or a few times the size of the entries: sparse data stays sparse.
    sizes = np.diff(columns.start)
    room = max(2**24, 4 * len(columns.rows)) // columns.n_rows
    listed = np.argsort(-sizes, kind="stable")[: min(room, np.count_nonzero(sizes > _SHORT))]
    places = Places(np.full(len(columns.common), -1), np.full((len(listed), columns.n_rows), -1, np.int32))
    places.line[listed] = np.arange(len(listed))
    for place, f in zip(places.place, listed, strict=True):
        rows = columns.rows[columns.start[f] : columns.start[f + 1]]
        place[rows] = np.arange(len(rows))
    return places


def make_node(targets: Targets) -> Node:
    n_rows, n_targets = len(targets.start) - 1, len(targets.weight)
    return Node(
        position=np.full(n_rows, -1, np.int32),
        weight=np.empty(n_rows),
        start=np.zeros(n_rows + 1, np.uint32),
        target=np.empty(len(targets.column) + 1, np.uint32),
        amount=np.empty(len(targets.column) + 1),
        kept=np.empty(len(targets.column) + 1, np.uint32),
        total=np.empty(n_targets),
        scale=np.empty(n_targets),
        sums=np.empty((2, n_targets)),
        number=np.empty(n_targets, np.int64),
        entries=np.empty(n_rows + 1, np.int64),
        marks=np.zeros(n_rows // 64 + 1, np.uint64),
    )


@kernel(inner=True, allocates=False)
def load(node: Node, targets: Targets, rows: np.ndarray, weights: np.ndarray) -> Size:
    """Fill the buffers for these rows. `unload` must follow before the next load."""
    sums, squares = node.sums[0], node.sums[1]
    for t in range(len(sums)):
        sums[t] = squares[t] = 0.0
    weight, is_whole, n = 0.0, True, 0
    for i in range(len(rows)):
        node.position[rows[i]], node.weight[i] = i, weights[i]
        weight += weights[i]
        is_whole &= weights[i] == np.floor(weights[i])
        for e in range(targets.start[rows[i]], targets.start[rows[i] + 1]):
            t, amount = unsigned(targets.column[unsigned(e)]), weights[i] * targets.value[unsigned(e)]
            sums[t] += amount
            squares[t] += amount * targets.value[unsigned(e)]
            node.target[unsigned(n)], node.amount[unsigned(n)] = t, amount
            n += 1
        node.start[i + 1] = n
    n_targets, spread = 0, 0.0
    for t in range(len(sums)):
        own = squares[t] - sums[t] ** 2 / weight
        node.number[t] = -1
        if own > 1e-10 * squares[t] and targets.weight[t] > 0:
            node.number[t], node.total[n_targets], node.scale[n_targets] = n_targets, sums[t], targets.weight[t]
            n_targets += 1
            spread += own * targets.weight[t]
    # Renumber in one flat loop, noting how many entries are kept before each; a loop for each row mispredicts.
    n_kept = 0
    for k in range(n):
        number = node.number[node.target[k]]
        node.kept[k], node.target[unsigned(n_kept)], node.amount[unsigned(n_kept)] = n_kept, number, node.amount[k]
        n_kept += number >= 0
    node.kept[n] = n_kept
    for i in range(len(rows)):
        node.start[i + 1] = node.kept[node.start[i + 1]]
    return Size(len(rows), n_targets, weight, spread, is_whole)


@kernel(inner=True, allocates=False)
def unload(node: Node, rows: np.ndarray) -> None:
    for row in rows:
        node.position[row] = -1


@kernel(inner=True, allocates=False)
def gather(node: Node, rows: np.ndarray, columns: Columns, places: Places, f: int) -> int:
    """Write the node's entries of feature `f` to `node.entries`, in order, and return their number."""
    start, stop, entries = columns.start[f], columns.start[f + 1], node.entries
    n = 0
    if places.line[f] < 0 or 4 * len(rows) + _SHORT > stop - start:
        for e in range(unsigned(start), unsigned(stop)):
            entries[unsigned(n)] = e
            n += node.position[unsigned(columns.rows[e])] >= 0
        return n
    place = places.place[places.line[f]]
    for row in rows:
        entries[unsigned(n)] = start + place[unsigned(row)]
        n += place[unsigned(row)] >= 0
    if n**2 < (stop - start) >> 4:  # So few that inserting beats reading the marks.
        for i in range(1, n):
            entry, j = entries[i], i
            while j and entries[unsigned(j - 1)] > entry:
                entries[unsigned(j)] = entries[unsigned(j - 1)]
                j -= 1
            entries[unsigned(j)] = entry
        return n
    # Sorting without comparisons: mark the places, then read the marks in order.
    for i in range(n):
        add(node.marks, entries[i] - start)
    n = 0
    for w in range((stop - start + 63) >> 6):
        word, node.marks[w] = node.marks[w], ZERO
        while word:
            entries[unsigned(n)] = start + 64 * w + lowest_bit(word)
            word &= word - ONE
            n += 1
    return n
