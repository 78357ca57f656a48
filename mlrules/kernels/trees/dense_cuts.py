"""A shortcut for trees on continuous features: the same result as `splits.best_test`, without its branches.

Going through two labels at a time over all cuts leaves nothing to mispredict, which makes a forest
on yeast or scene about twice as fast. It needs 0/1 targets, whole weights, and an entry for every row.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import signed, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.trees.nodes import Node, NodeSize, Targets
from mlrules.kernels.trees.splits import ENTROPY, MIN_LEAD, Criterion

_MOST_CELLS = 2**25


class Dense(NamedTuple):
    """Buffers: `spread_out` overwrites the first two for a node, `best_dense_cut` the rest for a feature."""

    amounts: np.ndarray  # uint16[pairs of targets × rows], a byte each to stay in cache; empty if it does not suit
    terms: np.ndarray  # float64[targets × (weight + 2)]: see `_tabulate`
    order: np.ndarray  # uint32[rows]; this and the rest by rising value
    below: np.ndarray  # int64[rows]: the weight up to and including this row
    scores: np.ndarray  # float64[rows]: of the cut after this row


def suits(columns: Columns, targets: Targets) -> bool:
    """Whether the shortcut is worth its buffers: some feature lists most rows, and the targets are 0 or 1."""
    lists_most_rows = np.diff(columns.start) * 2 > columns.n_rows
    return bool(lists_most_rows.any() and (targets.value == 1).all())


def make_dense(n_rows: int, n_targets: int) -> Dense:
    """With no targets, the buffers are too small for any node, which turns the shortcut off."""
    n_cells = min((n_rows + 2) * (n_targets + n_targets % 2), _MOST_CELLS)
    return Dense(
        amounts=np.empty(n_cells // 2, np.uint16),
        terms=np.empty(n_cells),
        order=np.empty(n_rows, np.uint32),
        below=np.empty(n_rows, np.int64),
        scores=np.empty(n_rows),
    )


@kernel(inner=True, allocates=False)
def spread_out(dense: Dense, node: Node, size: NodeSize, criterion: Criterion) -> bool:
    """Fill `dense.amounts` and `dense.terms` if the shortcut applies to this node and pays; tell whether it does."""
    n = size.n_rows
    weight = signed(size.weight)
    n_pairs = (size.n_targets + 1) // 2
    n_cells = n * n_pairs
    if not size.is_whole or 2 * n_pairs * (weight + 2) > len(dense.terms):
        return False
    # For the variance, the sweep visits only the targets that are present, and wins if those are few.
    if criterion.kind != ENTROPY and n_cells > 10 * n + 2 * node.start[n]:
        return False
    for cell in range(n_cells):
        dense.amounts[cell] = 0
    for i in range(n):
        if node.weight[i] > 255:
            return False
        for k in range(node.start[i], node.start[i + 1]):
            t = signed(node.target[k])
            pair, byte = t >> 1, t & 1
            dense.amounts[pair * n + i] += signed(node.amount[k]) << (8 * byte)
    if criterion.kind == ENTROPY:
        for t in range(2 * n_pairs):
            present = signed(node.total[t]) if t < size.n_targets else 0
            _tabulate(criterion.x_log_x, present, dense.terms[t * (weight + 2) :])
            _tabulate(criterion.x_log_x, weight - present, dense.terms[t * (weight + 2) + present + 1 :])
    return True


@kernel(inner=True, allocates=False)
def _tabulate(x_log_x: np.ndarray, total: int, terms: np.ndarray) -> None:
    """Both sides' x log x, for each way to divide a label's present or absent weight. All features share it."""
    for below in range(total + 1):
        terms[below] = x_log_x[below] + x_log_x[unsigned(total - below)]


@kernel(inner=True, allocates=False)
def best_dense_cut(
    columns: Columns, dense: Dense, node: Node, size: NodeSize, criterion: Criterion, to_beat: float
) -> tuple[float, float]:
    """The gain (-inf may stand for any up to `to_beat`) and the threshold, the higher on ties.

    Call it once `gather` and `spread_out` have run.
    """
    weight = 0
    for j in range(size.n_rows):
        dense.order[j] = node.position[unsigned(columns.rows[unsigned(node.entries[j])])]
        dense.scores[j] = 0.0
        weight += signed(node.weight[dense.order[j]])
        dense.below[j] = weight
    # Two labels a pass share its overhead. An odd one out is paired with one that is never present.
    for t in range(0, size.n_targets, 2):
        if criterion.kind == ENTROPY:
            _add_entropy_terms(dense, node, size, t, weight)
        else:
            _add_variance_terms(dense, node, size, t, weight)
    if _turn_into_gains(dense, size, criterion, weight) <= to_beat:
        return -np.inf, 0.0  # Then the values, which are seldom in the cache, need no look.
    return _best_between_values(columns.values, node.entries, dense.scores, size.n_rows)


@kernel(inner=True, allocates=False)
def _add_entropy_terms(dense: Dense, node: Node, size: NodeSize, t: int, weight: int) -> None:
    """Add to `dense.scores` the x log x terms of label a, which is target `t`, and of the next label, b."""
    total_a = signed(node.total[t])
    total_b = signed(node.total[t + 1]) if t + 1 < size.n_targets else 0
    present_a = dense.terms[t * (weight + 2) :]
    present_b = dense.terms[(t + 1) * (weight + 2) :]
    absent_a = present_a[total_a + 1 :]
    absent_b = present_b[total_b + 1 :]
    pairs = dense.amounts[t // 2 * size.n_rows :]
    a, b = 0, 0  # Each label's weight below the cut.
    for j in range(size.n_rows):
        pair = pairs[dense.order[j]]
        a += signed(pair & 255)
        b += signed(pair >> 8)
        absent = absent_a[unsigned(dense.below[j] - a)] + absent_b[unsigned(dense.below[j] - b)]
        present = present_a[unsigned(a)] + present_b[unsigned(b)]
        dense.scores[j] += absent + present


@kernel(inner=True, allocates=False)
def _add_variance_terms(dense: Dense, node: Node, size: NodeSize, t: int, weight: int) -> None:
    """Add to `dense.scores` how far labels a and b, targets `t` and `t + 1`, are from an even division, squared."""
    total_a, scale_a = signed(node.total[t]), node.scale[t] / weight
    total_b, scale_b = 0, 0.0
    if t + 1 < size.n_targets:
        total_b, scale_b = signed(node.total[t + 1]), node.scale[t + 1] / weight
    pairs = dense.amounts[t // 2 * size.n_rows :]
    a, b = 0, 0  # Each label's weight below the cut.
    for j in range(size.n_rows):
        pair = pairs[dense.order[j]]
        a += signed(pair & 255)
        b += signed(pair >> 8)
        excess_a = float(a * weight - dense.below[j] * total_a)
        excess_b = float(b * weight - dense.below[j] * total_b)
        dense.scores[j] += scale_a * excess_a**2 + scale_b * excess_b**2


@kernel(inner=True, allocates=False)
def _turn_into_gains(dense: Dense, size: NodeSize, criterion: Criterion, weight: int) -> float:
    """Replace the summed terms in `dense.scores` by gains, -inf where a side is too light. Returns the highest."""
    scores, x_log_x = dense.scores, criterion.x_log_x
    n_paired = 2 * ((size.n_targets + 1) // 2)
    parent = scores[size.n_rows - 1] - n_paired * x_log_x[weight]  # The "cut" after the last row.
    best = -np.inf
    for j in range(size.n_rows - 1):
        below = dense.below[j]
        above = weight - below
        if criterion.kind == ENTROPY:
            gain = scores[j] - n_paired * (x_log_x[unsigned(below)] + x_log_x[unsigned(above)]) - parent
        else:
            gain = scores[j] / (below * above)
        scores[j] = gain if min(below, above) >= criterion.min_weight else -np.inf
        best = max(best, scores[j])
    return best


@kernel(inner=True, allocates=False)
def _best_between_values(values: np.ndarray, entries: np.ndarray, gains: np.ndarray, n: int) -> tuple[float, float]:
    """The best gain and its threshold, after overwriting the `gains` of cuts between equal values with -inf."""
    best = -np.inf
    for j in range(n - 1):
        is_cut = values[unsigned(entries[j])] != values[unsigned(entries[j + 1])]
        gains[j] = gains[j] if is_cut else -np.inf
        best = max(best, gains[j])
    j = n - 2
    while gains[j] < best - MIN_LEAD:
        j -= 1
    return best, values[entries[j]]
