"""A weighted subset of the training rows, prepared for scoring tests on it.

It is a node to a tree, and the covered examples to a clustering rule.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrules.kernels.bits import ONE, ZERO, add, lowest_bit, signed, unsigned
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


class NodeSize(NamedTuple):
    """How much of a `Node`'s buffers is in use, and its totals."""

    n_rows: int
    n_targets: int
    weight: float
    squares: float  # The weighted sum of squares around the mean.
    is_whole: bool  # Whether all weights are whole numbers.


def make_targets(matrix: np.ndarray, weight: np.ndarray) -> Targets:
    """From a matrix of rows × targets, and a weight for each target."""
    rows = sparse.csr_array(matrix)
    return Targets(
        rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data.astype(float), weight.astype(float)
    )


def make_places(columns: Columns) -> Places:
    # The fullest features, up to 64 MB or a few times the size of the entries: sparse data stays sparse.
    sizes = np.diff(columns.start)
    room = max(2**24, 4 * len(columns.rows)) // columns.n_rows
    n_lines = min(room, int(np.count_nonzero(sizes > _SHORT)))
    listed = np.argsort(-sizes, kind="stable")[:n_lines]
    places = Places(line=np.full(len(columns.common), -1), place=np.full((n_lines, columns.n_rows), -1, np.int32))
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
def load(node: Node, targets: Targets, rows: np.ndarray, weights: np.ndarray) -> NodeSize:
    """Overwrite the buffers for these rows (int32) with these weights. `unload` must follow before the next load."""
    weight, is_whole = _copy_rows(node, targets, rows, weights)
    n_targets, squares = _number_varying_targets(node, targets, weight)
    _drop_other_targets(node, len(rows))
    return NodeSize(len(rows), n_targets, weight, squares, is_whole)


@kernel(inner=True, allocates=False)
def _copy_rows(node: Node, targets: Targets, rows: np.ndarray, weights: np.ndarray) -> tuple[float, bool]:
    """Write the rows with all their targets, and `node.sums`. Returns the weight, and whether all are whole."""
    sums, squares = node.sums[0], node.sums[1]
    for t in range(len(sums)):
        sums[t] = squares[t] = 0.0
    weight = 0.0
    is_whole = True
    n_entries = 0
    for i in range(len(rows)):
        node.position[rows[i]] = i
        node.weight[i] = weights[i]
        weight += weights[i]
        if weights[i] != np.floor(weights[i]):
            is_whole = False
        for e in range(targets.start[rows[i]], targets.start[rows[i] + 1]):
            t = unsigned(targets.column[unsigned(e)])
            value = targets.value[unsigned(e)]
            amount = weights[i] * value
            sums[t] += amount
            squares[t] += amount * value
            node.target[unsigned(n_entries)] = t
            node.amount[unsigned(n_entries)] = amount
            n_entries += 1
        node.start[i + 1] = n_entries
    return weight, is_whole


@kernel(inner=True, allocates=False)
def _number_varying_targets(node: Node, targets: Targets, weight: float) -> tuple[int, float]:
    """Write `node.number`, `total` and `scale`. Returns how many targets vary, and `NodeSize.squares`."""
    sums, squares = node.sums[0], node.sums[1]
    n_varying = 0
    all_squares = 0.0
    for t in range(len(sums)):
        around_mean = squares[t] - sums[t] ** 2 / weight
        node.number[t] = -1
        if around_mean > 1e-10 * squares[t] and targets.weight[t] > 0:
            node.number[t] = n_varying
            node.total[n_varying] = sums[t]
            node.scale[n_varying] = targets.weight[t]
            n_varying += 1
            all_squares += around_mean * targets.weight[t]
    return n_varying, all_squares


@kernel(inner=True, allocates=False)
def _drop_other_targets(node: Node, n_rows: int) -> None:
    """Keep only the entries of targets with a new number, under that number."""
    # One flat loop notes how many entries are kept before each; a loop for each row mispredicts.
    n_entries = signed(node.start[n_rows])
    n_kept = 0
    for k in range(n_entries):
        number = node.number[node.target[k]]
        node.kept[k] = n_kept
        # Branch-free on purpose: every entry is written, and the next overwrites it unless it is kept.
        node.target[unsigned(n_kept)] = number
        node.amount[unsigned(n_kept)] = node.amount[k]
        n_kept += number >= 0
    node.kept[n_entries] = n_kept
    for i in range(n_rows):
        node.start[i + 1] = node.kept[node.start[i + 1]]


@kernel(inner=True, allocates=False)
def unload(node: Node, rows: np.ndarray) -> None:
    """Take the rows out of `node.position` again."""
    for row in rows:
        node.position[row] = -1


@kernel(inner=True, allocates=False)
def gather(node: Node, rows: np.ndarray, columns: Columns, places: Places, f: int) -> int:
    """Write the node's entries of feature `f` to `node.entries`, in order, and return their number."""
    start, stop, entries = columns.start[f], columns.start[f + 1], node.entries
    n = 0
    # Both loops are branch-free on purpose: every entry is written, and the next overwrites it unless it counts.
    if places.line[f] < 0 or 4 * len(rows) + _SHORT > stop - start:
        for e in range(unsigned(start), unsigned(stop)):
            entries[unsigned(n)] = e
            n += node.position[unsigned(columns.rows[e])] >= 0
        return n
    # The node has far fewer rows than the feature has entries, so look each row up.
    place = places.place[places.line[f]]
    for row in rows:
        entries[unsigned(n)] = start + place[unsigned(row)]
        n += place[unsigned(row)] >= 0
    if n**2 < (stop - start) >> 4:  # So few that inserting beats reading the marks.
        _sort_by_insertion(entries, n)
    else:
        _sort_by_marks(entries, n, start, stop, node.marks)
    return n


@kernel(inner=True, allocates=False)
def _sort_by_insertion(entries: np.ndarray, n: int) -> None:
    """Sort the first `n` entries in place."""
    for i in range(1, n):
        entry = entries[i]
        j = i
        while j and entries[unsigned(j - 1)] > entry:
            entries[unsigned(j)] = entries[unsigned(j - 1)]
            j -= 1
        entries[unsigned(j)] = entry


@kernel(inner=True, allocates=False)
def _sort_by_marks(entries: np.ndarray, n: int, start: int, stop: int, marks: np.ndarray) -> None:
    """Sort the first `n` entries, all in start:stop, without comparisons: mark each, then read the marks in order."""
    for i in range(n):
        add(marks, entries[i] - start)
    n_sorted = 0
    for w in range((stop - start + 63) >> 6):
        word = marks[w]
        marks[w] = ZERO
        while word:
            entries[unsigned(n_sorted)] = start + 64 * w + lowest_bit(word)
            word &= word - ONE
            n_sorted += 1
