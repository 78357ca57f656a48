"""Growing one tree, and sending rows down it."""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import ONE, unsigned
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
    features: np.ndarray  # int64: those that a node may test
    max_features: int  # Drawn from them afresh for each node.
    n_outputs: int  # Leaves keep the sums of this many leading targets.
    critical_f: np.ndarray  # float64[weight + 1]: what a split's F must exceed; empty for no test


class Branches(NamedTuple):
    """A tree as `mlrules.models.tree.Tree` describes it."""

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
    # Rows wait in a queue, node after node: node i has those from ends[i] - done to ends[i + 1] - done.
    queue = np.nonzero(weights)[0].astype(np.int32)
    shares, done, ends, depths = weights[queue], 0, [0, len(queue)], [0]
    order, side = limits.features.copy(), np.empty(len(queue), np.int8)
    # Each list starts with a dummy, which gives it its type.
    feature, threshold, child, weight, start, item, amount = [0], [0.0], [0], [0.0], [0], [0], [0.0]
    while len(feature) <= len(depths):
        at = len(feature) - 1
        if ends[-1] - done + 2 * (ends[at + 1] - ends[at]) + 1 > len(queue):
            live = slice(ends[at] - done, ends[-1] - done)
            queue, shares = _with_room(queue[live]), _with_room(shares[live])
            done = ends[at]
        may_split = depths[at] < limits.max_depth
        f, gain, cut, total, n_yes, n_no = _split(
            columns, places, targets, criterion, limits, stream, node, scratch, dense, order, side, may_split,
            queue, shares, ends[at] - done, ends[at + 1] - done, ends[-1] - done,
        )  # fmt: skip
        feature.append(f)
        threshold.append(0.0 if f == LEAF or np.isnan(cut) else cut)
        child.append(0 if f == LEAF else len(depths))
        weight.append(total)
        if f != LEAF:
            gains[f] += gain
            for n_rows in (n_yes, n_no):
                ends.append(ends[-1] + n_rows)
                depths.append(depths[at] + 1)
        for i in range(limits.n_outputs if f == LEAF else columns.n_values[f] if np.isnan(cut) else 0):
            if node.sums[0, i] != 0 if f == LEAF else scratch.subset[i]:
                item.append(i)
                amount.append(node.sums[0, i] if f == LEAF else 0.0)
        start.append(len(item) - 1)
    nodes = np.array(feature)[1:], np.array(threshold)[1:], np.array(child)[1:], np.array(weight)[1:]
    return Branches(*nodes, np.array(start), np.array(item)[1:], np.array(amount)[1:])


@kernel(inner=True)
def _with_room(queue: np.ndarray) -> np.ndarray:
    larger = np.empty(4 * len(queue), queue.dtype)
    for i in range(len(queue)):
        larger[i] = queue[i]
    return larger


@kernel(inner=True, allocates=False)
def _split(
    columns: Columns, places: Places, targets: Targets, criterion: Criterion, limits: Limits, stream: np.ndarray,
    node: Node, scratch: Scratch, dense: Dense, order: np.ndarray, side: np.ndarray, may_split: bool,
    queue: np.ndarray, shares: np.ndarray, first: int, stop: int, end: int,
) -> tuple[int, float, float, float, int, int]:  # fmt: skip
    """Split the rows queue[first:stop] and write the yes and then the no branch from `end` on.

    Returns the feature, gain, threshold, the node's weight and the branches' sizes. After a LEAF,
    `node.sums` holds its targets.
    """
    rows, weights = queue[first:stop], shares[first:stop]
    size = load(node, targets, rows, weights)
    f, gain, cut, n_yes, n_no = LEAF, 0.0, 0.0, 0, 0
    if may_split and size.n_targets and size.weight >= 2 * criterion.min_weight:
        f, gain, cut = _best_feature(
            columns, places, rows, node, size, criterion, scratch, dense, order, limits, stream
        )
    if f != LEAF:
        n_entries = gather(node, rows, columns, places, f)
        if np.isnan(cut):
            best_test(columns, f, n_entries, node, size, criterion, scratch)  # Finds the subset again.
        share = _assign_sides(columns, f, cut, n_entries, len(rows), node, scratch, side)
        n_yes = _write_branch(rows, weights, side, _NO, share, queue[end:], shares[end:])
        n_no = _write_branch(rows, weights, side, _YES, 1 - share, queue[end + n_yes :], shares[end + n_yes :])
    unload(node, rows)
    if f != LEAF and len(limits.critical_f):
        within = 0.0
        # The node itself comes last, so that its sums are back in place.
        for low, high in ((end, end + n_yes), (end + n_yes, end + n_yes + n_no), (first, stop)):
            within += load(node, targets, queue[low:high], shares[low:high]).squares * (low != first)
            unload(node, queue[low:high])
        if (size.weight - 2) * (size.squares - within) <= limits.critical_f[int(size.weight + 0.5)] * within:
            f = LEAF
    return f, gain, cut, size.weight, n_yes, n_no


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
    is_dense = is_tried = False
    for k in range(limits.max_features):
        if limits.max_features < len(order):
            other = k + draw_below(stream, len(order) - k)
            order[k], order[other] = order[other], order[k]
        f = order[k]
        n_entries = gather(node, rows, columns, places, f)
        # A feature that one light row alone lists has no cut; in sparse data many are such.
        if not n_entries or (
            n_entries == 1 and node.weight[node.position[columns.rows[node.entries[0]]]] < criterion.min_weight
        ):
            continue
        is_complete = n_entries == len(rows) and node.entries[n_entries - 1] < columns.missing[f]
        is_continuous = is_complete and not columns.n_values[f]
        if is_continuous and not is_tried:
            is_dense, is_tried = spread_out(dense, node, size, criterion), True
        if is_continuous and is_dense:
            gain, cut = best_dense_cut(columns, dense, node, size, criterion, best_gain - TOLERANCE)
        else:
            gain, cut, _ = best_test(columns, f, n_entries, node, size, criterion, scratch)
        if gain > best_gain + TOLERANCE or (gain > max(best_gain - TOLERANCE, TOLERANCE) and f < best):
            best, best_gain, best_cut = f, gain, cut
    return best, best_gain, best_cut


@kernel(inner=True, allocates=False)
def _assign_sides(
    columns: Columns, f: int, cut: float, n_entries: int, n_rows: int, node: Node, scratch: Scratch, side: np.ndarray
) -> float:
    """Write each row's side, once `gather` has run. Returns the yes side's share of the known weight."""
    usual = _side(columns.common[f] if n_entries < n_rows else np.nan, cut, scratch.subset)
    for i in range(n_rows):
        side[i] = usual
    for e in node.entries[:n_entries]:
        side[node.position[columns.rows[e]]] = _side(columns.values[e], cut, scratch.subset)
    yes_weight, no_weight = 0.0, 0.0
    for i in range(n_rows):
        yes_weight += node.weight[i] * (side[i] == _YES)
        no_weight += node.weight[i] * (side[i] == _NO)
    return yes_weight / (yes_weight + no_weight)


@kernel(inner=True, allocates=False)
def _side(value: float, cut: float, subset: np.ndarray) -> int:
    if np.isnan(value):
        return _BOTH
    return _YES if (subset[int(value)] if np.isnan(cut) else value > cut) else _NO


@kernel(inner=True, allocates=False)
def _write_branch(
    rows: np.ndarray,
    weights: np.ndarray,
    side: np.ndarray,
    other: int,
    share: float,
    out: np.ndarray,
    out_weights: np.ndarray,
) -> int:
    """The rows not on the `other` side. One that lacks the value joins with `share` of its weight."""
    n = 0
    for i in range(len(rows)):
        out[n], out_weights[n] = rows[i], weights[i] * (share if side[i] == _BOTH else 1.0)
        n += side[i] != other
    return n


@kernel()
def add_frequencies(tree: Branches, X: np.ndarray, scores: np.ndarray) -> None:
    """Add to `scores` the frequencies in each row's leaf; with missing values, a mixture of leaves."""
    nodes, shares = np.empty(len(tree.feature), np.int64), np.empty(len(tree.feature))
    for row in range(len(X)):
        nodes[0], shares[0], n_waiting, cells = 0, 1.0, 1, X[row]
        while n_waiting:
            n_waiting -= 1
            at, share = unsigned(nodes[n_waiting]), shares[n_waiting]
            while tree.feature[at] != LEAF:
                value, yes = cells[unsigned(tree.feature[at])], tree.child[at]
                passes = value > tree.threshold[at]
                if tree.start[at] < tree.start[at + ONE]:
                    passes = False
                    for i in range(tree.start[at], tree.start[at + ONE]):
                        passes |= tree.item[i] == value
                if np.isnan(value):
                    nodes[n_waiting], shares[n_waiting] = yes, share * tree.weight[yes] / tree.weight[at]
                    share *= tree.weight[yes + 1] / tree.weight[at]
                    n_waiting += 1
                at = unsigned(yes if passes else yes + 1)
            for i in range(tree.start[at], tree.start[at + ONE]):
                scores[row, tree.item[i]] += share * tree.amount[i] / tree.weight[at]
