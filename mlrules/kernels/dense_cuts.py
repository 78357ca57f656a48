"""A shortcut for trees on continuous features: the same result as `splits.best_test`, without its branches.

Going through two labels at a time over all cuts leaves nothing to mispredict, which makes a forest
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
    amounts: np.ndarray  # uint16[pairs of targets × rows], a byte each to stay in cache; empty if it does not suit
    terms: np.ndarray  # float64[targets × (weight + 2)]: see `_tabulate`
    order: np.ndarray  # uint32[rows]; this and the rest by rising value
    below: np.ndarray  # int64[rows]: the weight up to and including this row
    scores: np.ndarray  # float64[rows]: of the cut after this row


def suits(columns: Columns, targets: Targets) -> bool:
    return bool((np.diff(columns.start) * 2 > columns.n_rows).any() and (targets.value == 1).all())


def make_dense(n_rows: int, n_targets: int) -> Dense:
    n_cells = min((n_rows + 2) * (n_targets + n_targets % 2), _MOST_CELLS)
    by_value = np.empty(n_rows, np.uint32), np.empty(n_rows, np.int64), np.empty(n_rows)
    return Dense(np.empty(n_cells // 2, np.uint16), np.empty(n_cells), *by_value)


@kernel(inner=True, allocates=False)
def spread_out(dense: Dense, node: Node, size: Size, criterion: Criterion) -> bool:
    """Fill `dense.amounts` and `dense.terms` if the shortcut applies to this node and pays; tell whether it does."""
    n, weight, n_pairs = size.n_rows, signed(size.weight), (size.n_targets + 1) // 2
    n_cells = n * n_pairs
    if not size.is_whole or 2 * n_pairs * (weight + 2) > len(dense.terms):
        return False
    if criterion.kind != ENTROPY and n_cells > 10 * n + 2 * node.start[n]:
        return False
    for cell in range(n_cells):
        dense.amounts[cell] = 0
    for i in range(n):
        if node.weight[i] > 255:
            return False
        for k in range(node.start[i], node.start[i + 1]):
            t = signed(node.target[k])
            dense.amounts[(t >> 1) * n + i] += signed(node.amount[k]) << 8 * (t & 1)
    for t in range(2 * n_pairs if criterion.kind == ENTROPY else 0):
        total = signed(node.total[t]) if t < size.n_targets else 0
        _tabulate(criterion.x_log_x, total, dense.terms[t * (weight + 2) :])
        _tabulate(criterion.x_log_x, weight - total, dense.terms[t * (weight + 2) + total + 1 :])
    return True


@kernel(inner=True, allocates=False)
def _tabulate(x_log_x: np.ndarray, total: int, terms: np.ndarray) -> None:
    """Both sides' x log x, for each way to divide a label's present or absent weight. All features share it."""
    for below in range(total + 1):
        terms[below] = x_log_x[below] + x_log_x[unsigned(total - below)]


@kernel(inner=True, allocates=False)
def best_dense_cut(
    columns: Columns, dense: Dense, node: Node, size: Size, criterion: Criterion, to_beat: float
) -> tuple[float, float]:
    """The gain (-inf may stand for any up to `to_beat`) and the threshold, the higher on ties.

    Call it once `gather` and `spread_out` have run.
    """
    n, order, below, scores = size.n_rows, dense.order, dense.below, dense.scores
    table, weight = criterion.x_log_x, 0
    for j in range(n):
        order[j], scores[j] = node.position[unsigned(columns.rows[unsigned(node.entries[j])])], 0.0
        weight += signed(node.weight[order[j]])
        below[j] = weight
    # Two labels a pass share its overhead. An odd one out is paired with one that is never present.
    n_passes = (size.n_targets + 1) // 2
    for t in range(0, size.n_targets, 2):
        has_second = t + 1 < size.n_targets
        total_a, total_b = signed(node.total[t]), signed(node.total[t + 1]) if has_second else 0
        pairs, a, b = dense.amounts[t // 2 * n :], 0, 0
        if criterion.kind == ENTROPY:
            of_a, of_b = dense.terms[t * (weight + 2) :], dense.terms[(t + 1) * (weight + 2) :]
            not_a, not_b = of_a[total_a + 1 :], of_b[total_b + 1 :]
            for j in range(n):
                a, b = a + signed(pairs[order[j]] & 255), b + signed(pairs[order[j]] >> 8)
                absent = not_a[unsigned(below[j] - a)] + not_b[unsigned(below[j] - b)]
                scores[j] += absent + (of_a[unsigned(a)] + of_b[unsigned(b)])
        else:
            scale_a, scale_b = node.scale[t] / weight, node.scale[t + 1] / weight if has_second else 0.0
            for j in range(n):
                a, b = a + signed(pairs[order[j]] & 255), b + signed(pairs[order[j]] >> 8)
                excess_a, excess_b = float(a * weight - below[j] * total_a), float(b * weight - below[j] * total_b)
                scores[j] += scale_a * excess_a**2 + scale_b * excess_b**2
    parent = scores[n - 1] - 2 * n_passes * table[weight]  # The "cut" after the last row.
    best = -np.inf
    for j in range(n - 1):
        low, high = below[j], weight - below[j]
        if criterion.kind == ENTROPY:
            gain = scores[j] - 2 * n_passes * (table[unsigned(low)] + table[unsigned(high)]) - parent
        else:
            gain = scores[j] / (low * high)
        scores[j] = gain if min(low, high) >= criterion.min_weight else -np.inf
        best = max(best, scores[j])
    if best <= to_beat:  # Then the values, which are seldom in the cache, need no look.
        return -np.inf, 0.0
    values, entries, best = columns.values, node.entries, -np.inf
    for j in range(n - 1):
        scores[j] = scores[j] if values[unsigned(entries[j])] != values[unsigned(entries[j + 1])] else -np.inf
        best = max(best, scores[j])
    j = n - 2
    while scores[j] < best - TOLERANCE:
        j -= 1
    return best, values[entries[j]]
