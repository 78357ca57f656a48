"""Growing one tree, and sending rows down it."""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import ONE, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.random import draw_below
from mlrules.kernels.trees.dense_cuts import Dense, best_dense_cut, spread_out
from mlrules.kernels.trees.nodes import Node, NodeSize, Places, Targets, gather, load, unload
from mlrules.kernels.trees.splits import MIN_LEAD, Criterion, Scratch, best_test

LEAF = -1
_NO, _YES, _BOTH = 0, 1, 2  # The sides of a test. A row that lacks the value goes down both.


class TreeLimits(NamedTuple):
    """What a tree may test, when it stops, and what its leaves keep."""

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


class _Search(NamedTuple):
    """The inputs and buffers that all nodes of a tree share."""

    columns: Columns
    places: Places
    targets: Targets
    criterion: Criterion
    limits: TreeLimits
    stream: np.ndarray
    node: Node
    scratch: Scratch
    dense: Dense
    order: np.ndarray  # int64: `limits.features`, with those drawn for the node in front
    side: np.ndarray  # int8[rows]: by a row's number in the node


class _Split(NamedTuple):
    feature: int  # LEAF if the node is not split.
    gain: float
    cut: float  # NaN if the test is `Scratch.subset`.
    weight: float  # Of the node.
    n_yes: int  # The rows in each branch.
    n_no: int


@kernel()
def grow_tree(
    columns: Columns,
    places: Places,
    targets: Targets,
    weights: np.ndarray,
    criterion: Criterion,
    limits: TreeLimits,
    stream: np.ndarray,
    node: Node,
    scratch: Scratch,
    dense: Dense,
    gains: np.ndarray,
) -> Branches:
    """Grow a tree level by level on the rows with a weight, which `weights` (float64[rows]) gives.

    Adds each split's gain to `gains` (float64[features]). Overwrites `stream`, `node`, `scratch` and `dense`.
    """
    # Rows wait in a queue, node after node: node i has those from ends[i] - dropped to ends[i + 1] - dropped.
    queue = np.nonzero(weights)[0].astype(np.int32)
    shares = weights[queue]
    ends, depths, dropped = [0, len(queue)], [0], 0
    order, side = limits.features.copy(), np.empty(len(queue), np.int8)
    search = _Search(columns, places, targets, criterion, limits, stream, node, scratch, dense, order, side)
    # The fields of `Branches`. Numba needs a first item to type a list; all but that of `start` are dummies.
    feature, child, start, item = [0], [0], [0], [0]
    threshold, weight, amount = [0.0], [0.0], [0.0]
    at = 0
    while at < len(depths):
        n_rows = ends[at + 1] - ends[at]
        if ends[-1] - dropped + 2 * n_rows + 1 > len(queue):  # Each branch may get all the rows.
            waiting = slice(ends[at] - dropped, ends[-1] - dropped)
            queue, shares = _with_room(queue[waiting]), _with_room(shares[waiting])
            dropped = ends[at]
        first = ends[at] - dropped
        split = _split(search, depths[at], queue, shares, first, first + n_rows, ends[-1] - dropped)
        feature.append(split.feature)
        weight.append(split.weight)
        if split.feature == LEAF:
            threshold.append(0.0)
            child.append(0)
            for t in range(limits.n_outputs):
                if node.sums[0, t] != 0:
                    item.append(t)
                    amount.append(node.sums[0, t])
        else:
            gains[split.feature] += split.gain
            threshold.append(0.0 if np.isnan(split.cut) else split.cut)
            child.append(len(depths))
            for n_in_branch in (split.n_yes, split.n_no):
                ends.append(ends[-1] + n_in_branch)
                depths.append(depths[at] + 1)
            for value in range(columns.n_values[split.feature]):
                if np.isnan(split.cut) and scratch.subset[value]:
                    item.append(value)
                    amount.append(0.0)
        start.append(len(item) - 1)
        at += 1
    nodes = np.array(feature)[1:], np.array(threshold)[1:], np.array(child)[1:], np.array(weight)[1:]
    return Branches(*nodes, np.array(start), np.array(item)[1:], np.array(amount)[1:])


@kernel(inner=True)
def _with_room(queue: np.ndarray) -> np.ndarray:
    """A copy at the front of a longer array."""
    larger = np.empty(4 * len(queue), queue.dtype)
    for i in range(len(queue)):
        larger[i] = queue[i]
    return larger


@kernel(inner=True, allocates=False)
def _split(
    search: _Search, depth: int, queue: np.ndarray, shares: np.ndarray, first: int, stop: int, end: int
) -> _Split:
    """Split the rows queue[first:stop], whose weights are in `shares`.

    Writes the yes and then the no branch to both arrays from `end` on. After a LEAF, `node.sums` holds its targets.
    """
    columns, node, limits, side = search.columns, search.node, search.limits, search.side
    rows, weights = queue[first:stop], shares[first:stop]
    size = load(node, search.targets, rows, weights)
    f, gain, cut = LEAF, 0.0, 0.0
    n_yes, n_no = 0, 0
    if depth < limits.max_depth and size.n_targets > 0 and size.weight >= 2 * search.criterion.min_weight:
        f, gain, cut = _best_feature(search, rows, size)
    if f != LEAF:
        n_entries = gather(node, rows, columns, search.places, f)
        if np.isnan(cut):  # Find the subset again.
            best_test(columns, f, n_entries, node, size, search.criterion, search.scratch, 0.0)
        share = _assign_sides(columns, f, cut, n_entries, len(rows), node, search.scratch, side)
        n_yes = _write_branch(rows, weights, side, _NO, share, queue[end:], shares[end:])
        n_no = _write_branch(rows, weights, side, _YES, 1 - share, queue[end + n_yes :], shares[end + n_yes :])
    unload(node, rows)
    if f != LEAF and len(limits.critical_f):
        within = 0.0
        # The node itself comes last, only so that its sums are back in place.
        for low, high in ((end, end + n_yes), (end + n_yes, end + n_yes + n_no), (first, stop)):
            part = load(node, search.targets, queue[low:high], shares[low:high])
            unload(node, queue[low:high])
            if low != first:
                within += part.squares
        between = size.squares - within
        if (size.weight - 2) * between <= limits.critical_f[int(size.weight + 0.5)] * within:
            f = LEAF
    return _Split(f, gain, cut, size.weight, n_yes, n_no)


@kernel(inner=True, allocates=False)
def _best_feature(search: _Search, rows: np.ndarray, size: NodeSize) -> tuple[int, float, float]:
    """The feature (LEAF if none of those drawn gains anything), its gain and its threshold. The earlier wins ties."""
    columns, node, criterion, order = search.columns, search.node, search.criterion, search.order
    n_drawn = search.limits.max_features
    best, best_gain, best_cut = LEAF, 0.0, 0.0
    has_tried_dense = is_dense = False
    for k in range(n_drawn):
        if n_drawn < len(order):
            other = k + draw_below(search.stream, len(order) - k)
            order[k], order[other] = order[other], order[k]
        f = order[k]
        n_entries = gather(node, rows, columns, search.places, f)
        if n_entries == 0:
            continue
        # A feature that one light row alone lists has no cut; in sparse data many are such.
        if n_entries == 1 and node.weight[node.position[columns.rows[node.entries[0]]]] < criterion.min_weight:
            continue
        is_complete = n_entries == len(rows) and node.entries[n_entries - 1] < columns.missing[f]
        is_continuous = is_complete and not columns.n_values[f]
        if is_continuous and not has_tried_dense:
            is_dense = spread_out(search.dense, node, size, criterion)
            has_tried_dense = True
        if is_continuous and is_dense:
            gain, cut = best_dense_cut(columns, search.dense, node, size, criterion, best_gain - MIN_LEAD)
        else:
            test = best_test(columns, f, n_entries, node, size, criterion, search.scratch, best_gain)
            gain, cut = test.score, test.threshold
        wins_tie = gain > max(best_gain - MIN_LEAD, MIN_LEAD) and f < best
        if gain > best_gain + MIN_LEAD or wins_tie:
            best, best_gain, best_cut = f, gain, cut
    return best, best_gain, best_cut


@kernel(inner=True, allocates=False)
def _assign_sides(
    columns: Columns, f: int, cut: float, n_entries: int, n_rows: int, node: Node, scratch: Scratch, side: np.ndarray
) -> float:
    """Overwrite `side` for the node's rows, once `gather` has run. Returns the yes side's share of the known weight."""
    usual = _side(columns.common[f] if n_entries < n_rows else np.nan, cut, scratch.subset)
    for i in range(n_rows):
        side[i] = usual
    for e in node.entries[:n_entries]:
        side[node.position[columns.rows[e]]] = _side(columns.values[e], cut, scratch.subset)
    yes_weight, no_weight = 0.0, 0.0
    for i in range(n_rows):
        # Branch-free on purpose: the sides come in no order that could be predicted.
        yes_weight += node.weight[i] * (side[i] == _YES)
        no_weight += node.weight[i] * (side[i] == _NO)
    return yes_weight / (yes_weight + no_weight)


@kernel(inner=True, allocates=False)
def _side(value: float, cut: float, subset: np.ndarray) -> int:
    if np.isnan(value):
        return _BOTH
    passes = subset[int(value)] if np.isnan(cut) else value > cut
    return _YES if passes else _NO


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
    """Write the rows not on the `other` side to `out` and `out_weights`, and return their number.

    A row that lacks the value joins with `share` of its weight.
    """
    n = 0
    for i in range(len(rows)):
        fraction = share if side[i] == _BOTH else 1.0
        # Branch-free on purpose: every row is written, and the next overwrites it unless it belongs here.
        out[n] = rows[i]
        out_weights[n] = weights[i] * fraction
        n += side[i] != other
    return n


@kernel()
def add_frequencies(tree: Branches, X: np.ndarray, scores: np.ndarray) -> None:
    """Add to `scores` the frequencies in each row's leaf; with missing values, a mixture of leaves.

    `X` is float64[rows, features] and `scores` is float64[rows, outputs].
    """
    # A stack of the nodes that the row has yet to go down, each with its share of the row.
    nodes = np.empty(len(tree.feature), np.int64)
    shares = np.empty(len(tree.feature))
    for row in range(len(X)):
        cells = X[row]
        nodes[0], shares[0] = 0, 1.0
        n_waiting = 1
        while n_waiting:
            n_waiting -= 1
            at, share = unsigned(nodes[n_waiting]), shares[n_waiting]
            while tree.feature[at] != LEAF:
                value = cells[unsigned(tree.feature[at])]
                yes = tree.child[at]
                no = yes + 1
                passes = value > tree.threshold[at]
                if tree.start[at] < tree.start[at + ONE]:  # The test is a subset instead.
                    passes = False
                    for i in range(tree.start[at], tree.start[at + ONE]):
                        passes |= tree.item[i] == value
                if np.isnan(value):  # It fails the test, so the yes branch has to wait.
                    nodes[n_waiting] = yes
                    shares[n_waiting] = share * tree.weight[yes] / tree.weight[at]
                    n_waiting += 1
                    share *= tree.weight[no] / tree.weight[at]
                at = unsigned(yes if passes else no)
            for i in range(tree.start[at], tree.start[at + ONE]):
                scores[row, tree.item[i]] += share * tree.amount[i] / tree.weight[at]
