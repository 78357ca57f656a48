"""A shortcut for trees on continuous features: the same result as `splits.best_test`, without its branches.

Going through one label at a time over all cuts leaves nothing to mispredict, which makes a forest
on yeast or scene about twice as fast. It needs 0/1 targets, whole weights, and an entry for every row.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import signed, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.nodes import Node, Size, Targets
from mlrules.kernels.splits import ENTROPY, TOLERANCE, Criterion

_MOST_CELLS = 2**25


class Dense(NamedTuple):
    amounts: np.ndarray  # uint32[targets × rows]: the node's targets, one after the other; empty if unfit
    order: np.ndarray  # uint32[rows]; this and the rest by rising value
    values: np.ndarray  # float64[rows]
    below: np.ndarray  # int64[rows]: the weight up to and including this row
    scores: np.ndarray  # float64[rows]: of the cut after this row


def suits(columns: Columns, targets: Targets) -> bool:
    return bool((np.diff(columns.start) * 2 > columns.n_rows).any() and (targets.value == 1).all())


def make_dense(n_rows: int, n_targets: int) -> Dense:
    amounts = np.empty(min(n_rows * n_targets, _MOST_CELLS), np.uint32)
    return Dense(amounts, np.empty(n_rows, np.uint32), np.empty(n_rows), np.empty(n_rows, np.int64), np.empty(n_rows))


@kernel(inner=True, allocates=False)
def spread_out(dense: Dense, node: Node, size: Size, criterion: Criterion) -> bool:
    """Fill `dense.amounts` if the shortcut applies to this node and pays; tell whether it does."""
    n, n_cells = size.n_rows, size.n_rows * size.n_targets
    if not size.is_whole or n_cells > len(dense.amounts):
        return False
    if criterion.kind != ENTROPY and n_cells > 20 * n + 4 * node.start[n]:
        return False
    for cell in range(n_cells):
        dense.amounts[cell] = 0
    for i in range(n):
        for k in range(node.start[i], node.start[i + 1]):
            dense.amounts[node.target[k] * n + i] = node.amount[k]
    return True


@kernel(inner=True, allocates=False)
def best_dense_cut(columns: Columns, dense: Dense, node: Node, size: Size, criterion: Criterion) -> tuple[float, float]:
    """The gain and the threshold, the higher on ties, once `gather` and `spread_out` have run."""
    n, order, values, below, scores = size.n_rows, dense.order, dense.values, dense.below, dense.scores
    table, weight, parent = criterion.x_log_x, 0, 0.0
    for j in range(n):
        e = unsigned(node.entries[j])
        order[j], values[j], scores[j] = node.position[unsigned(columns.rows[e])], columns.values[e], 0.0
        weight += signed(node.weight[order[j]])
        below[j] = weight
    for t in range(size.n_targets):
        amounts, total, count = dense.amounts[t * n : (t + 1) * n], signed(node.total[t]), 0
        if criterion.kind == ENTROPY:
            parent += table[total] + table[weight - total] - table[weight]
            for j in range(n - 1):
                count += amounts[order[j]]
                absent = below[j] - count
                scores[j] += (table[unsigned(count)] + table[unsigned(total - count)]) + (
                    table[unsigned(absent)] + table[unsigned(weight - total - absent)]
                )
        else:
            scale = node.scale[t] / weight
            for j in range(n - 1):
                count += amounts[order[j]]
                scores[j] += scale * float(count * weight - below[j] * total) ** 2
    best = -np.inf
    for j in range(n - 1):
        low, high = below[j], weight - below[j]
        if criterion.kind == ENTROPY:
            gain = scores[j] - size.n_targets * (table[unsigned(low)] + table[unsigned(high)]) - parent
        else:
            gain = scores[j] / (low * high)
        scores[j] = gain if (values[j] != values[j + 1]) & (min(low, high) >= criterion.min_weight) else -np.inf
        best = max(best, scores[j])
    j = n - 2
    while scores[j] < best - TOLERANCE:
        j -= 1
    return best, values[j]
