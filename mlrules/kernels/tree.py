"""Growing one tree, and sending rows down it."""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.dense_cuts import Dense, best_dense_cut, spread_out
from mlrules.kernels.nodes import Node, Places, Size, Targets, gather, load, unload
from mlrules.kernels.random import draw_below
from mlrules.kernels.splits import TOLERANCE, Criterion, Scratch, best_test

LEAF = -1
_NO, _YES, _BOTH = 0, 1, 2


class Limits(NamedTuple):
    max_depth: int
    max_features: int  # Drawn afresh for each node.
    n_outputs: int  # Leaves keep the sums of this many leading targets.
    critical_f: np.ndarray  # float64[weight + 1]: what a split's F must exceed; empty for no test


class Branches(NamedTuple):
    """A tree as `mlrules.trees.tree.Tree` describes it."""

    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    weight: np.ndarray
    start: np.ndarray
    item: np.ndarray
    amount: np.ndarray


@kernel()
def grow_tree(
    columns: Columns,
    places: Places,
    targets: Targets,
    weights: np.ndarray,
    criterion: Criterion,
    limits: Limits,
    stream: np.ndarray,
    node: Node,
    scratch: Scratch,
    dense: Dense,
    gains: np.ndarray,
) -> Branches:
    """Grow a tree level by level on the rows with a weight. Each split's gain is added to its feature in `gains`."""
    rows = np.nonzero(weights)[0].astype(np.int32)
    waiting = [(rows, weights[rows], 0)]
    nothing = (rows[:0], weights[:0], 0)
    order = np.arange(len(columns.common))
    # Each list starts with a dummy, which gives it its type.
    feature, threshold, child, weight, start, item, amount = [0], [0.0], [0], [0.0], [0], [0], [0.0]
    while len(feature) <= len(waiting):
        rows, own, depth = waiting[len(feature) - 1]
        waiting[len(feature) - 1] = nothing
        size = load(node, targets, rows, own)
        f, gain, cut = LEAF, 0.0, 0.0
        if depth < limits.max_depth and size.n_targets and size.weight >= 2 * criterion.min_weight:
            f, gain, cut = _best_feature(
                columns, places, rows, node, size, criterion, scratch, dense, order, limits, stream
            )
        if f != LEAF:
            yes, no = _divide(columns, places, f, cut, rows, node, size, criterion, scratch)
        unload(node, rows)
        if f != LEAF and len(limits.critical_f) and not _is_significant(yes, no, size, node, targets, limits):
            f = LEAF
            load(node, targets, rows, own)
            unload(node, rows)
        feature.append(f)
        threshold.append(0.0 if f == LEAF or np.isnan(cut) else cut)
        child.append(0 if f == LEAF else len(waiting))
        weight.append(size.weight)
        if f != LEAF:
            gains[f] += gain
            waiting.append((yes[0], yes[1], depth + 1))
            waiting.append((no[0], no[1], depth + 1))
        for i in range(limits.n_outputs if f == LEAF else columns.n_values[f] if np.isnan(cut) else 0):
            if node.sums[0, i] != 0 if f == LEAF else scratch.subset[i]:
                item.append(i)
                amount.append(node.sums[0, i] if f == LEAF else 0.0)
        start.append(len(item) - 1)
    return Branches(
        np.array(feature)[1:],
        np.array(threshold)[1:],
        np.array(child)[1:],
        np.array(weight)[1:],
        np.array(start),
        np.array(item)[1:],
        np.array(amount)[1:],
    )


@kernel(inner=True, allocates=False)
def _best_feature(
    columns: Columns,
    places: Places,
    rows: np.ndarray,
    node: Node,
    size: Size,
    criterion: Criterion,
    scratch: Scratch,
    dense: Dense,
    order: np.ndarray,
    limits: Limits,
    stream: np.ndarray,
) -> tuple[int, float, float]:
    """The feature (LEAF if none of those drawn gains anything), its gain and its threshold. The earlier wins ties."""
    best, best_gain, best_cut = LEAF, 0.0, 0.0
    is_dense = spread_out(dense, node, size, criterion)
    for k in range(limits.max_features):
        if limits.max_features < len(order):
            other = k + draw_below(stream, len(order) - k)
            order[k], order[other] = order[other], order[k]
        f = order[k]
        n_entries = gather(node, rows, columns, places, f)
        if not n_entries:
            continue
        is_complete = n_entries == len(rows) and node.entries[n_entries - 1] < columns.missing[f]
        if is_dense and is_complete and not columns.n_values[f]:
            gain, cut = best_dense_cut(columns, dense, node, size, criterion)
        else:
            gain, cut, _ = best_test(columns, f, n_entries, node, size, criterion, scratch)
        if gain > best_gain + TOLERANCE or (gain > max(best_gain - TOLERANCE, TOLERANCE) and f < best):
            best, best_gain, best_cut = f, gain, cut
    return best, best_gain, best_cut


@kernel(inner=True)
def _divide(
    columns: Columns,
    places: Places,
    f: int,
    cut: float,
    rows: np.ndarray,
    node: Node,
    size: Size,
    criterion: Criterion,
    scratch: Scratch,
) -> tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """The rows and weights of the yes and the no branch. A row that lacks the value joins both, in proportion."""
    n_entries = gather(node, rows, columns, places, f)
    if np.isnan(cut):
        best_test(columns, f, n_entries, node, size, criterion, scratch)  # Finds the subset again.
    side = np.empty(len(rows), np.int8)
    side[:] = _side(columns.common[f] if n_entries < len(rows) else np.nan, cut, scratch.subset)
    for e in node.entries[:n_entries]:
        side[node.position[columns.rows[e]]] = _side(columns.values[e], cut, scratch.subset)
    yes_weight, no_weight = 0.0, 0.0
    for i in range(len(rows)):
        yes_weight += node.weight[i] * (side[i] == _YES)
        no_weight += node.weight[i] * (side[i] == _NO)
    share = yes_weight / (yes_weight + no_weight)
    return _branch(rows, node.weight, side, _NO, share), _branch(rows, node.weight, side, _YES, 1 - share)


@kernel(inner=True, allocates=False)
def _side(value: float, cut: float, subset: np.ndarray) -> int:
    if np.isnan(value):
        return _BOTH
    return _YES if (subset[int(value)] if np.isnan(cut) else value > cut) else _NO


@kernel(inner=True)
def _branch(
    rows: np.ndarray, weights: np.ndarray, side: np.ndarray, other: int, share: float
) -> tuple[np.ndarray, np.ndarray]:
    own_rows, own_weights, n = np.empty(len(rows), np.int32), np.empty(len(rows)), 0
    for i in range(len(rows)):
        own_rows[n], own_weights[n] = rows[i], weights[i] * (share if side[i] == _BOTH else 1.0)
        n += side[i] != other
    return own_rows[:n], own_weights[:n]


@kernel(inner=True, allocates=False)
def _is_significant(
    yes: tuple[np.ndarray, np.ndarray],
    no: tuple[np.ndarray, np.ndarray],
    size: Size,
    node: Node,
    targets: Targets,
    limits: Limits,
) -> bool:
    within = 0.0
    for rows, weights in (yes, no):
        within += load(node, targets, rows, weights).squares
        unload(node, rows)
    return (size.weight - 2) * (size.squares - within) > limits.critical_f[int(size.weight + 0.5)] * within


@kernel()
def add_frequencies(tree: Branches, X: np.ndarray, scores: np.ndarray) -> None:
    """Add to `scores` the frequencies in each row's leaf; with missing values, a mixture of leaves."""
    nodes, shares = np.empty(len(tree.feature), np.int64), np.empty(len(tree.feature))
    for row in range(len(X)):
        nodes[0], shares[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            at, share = nodes[n_waiting], shares[n_waiting]
            while tree.feature[at] != LEAF:
                value, yes = X[row, tree.feature[at]], tree.child[at]
                passes = tree.start[at] == tree.start[at + 1] and value > tree.threshold[at]
                for i in range(tree.start[at], tree.start[at + 1]):
                    passes |= tree.item[i] == value
                if np.isnan(value):
                    nodes[n_waiting], shares[n_waiting] = yes, share * tree.weight[yes] / tree.weight[at]
                    share *= tree.weight[yes + 1] / tree.weight[at]
                    n_waiting += 1
                at = yes if passes else yes + 1
            for i in range(tree.start[at], tree.start[at + 1]):
                scores[row, tree.item[i]] += share * tree.amount[i] / tree.weight[at]
