"""The best test of one feature in a node, for trees and for clustering rules.

A sweep moves the examples one by one to the near side of the cut and touches only their own
targets. The far side is the rest of the totals, so rows with the common value are never visited.
`f` is a feature, `e` one of its entries, `i` a row's number in the node, and `t` a target.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import signed, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.trees.entropy_bounds import Bounds, bound_gains, bounds_pay, make_bounds
from mlrules.kernels.trees.nodes import Node, NodeSize, Places, Targets, gather, load, unload

# VARIANCE and ENTROPY score a split by its gain. DISPERSION scores one side, by minus its sum of squares.
VARIANCE, ENTROPY, DISPERSION = 0, 1, 2
MIN_LEAD = 1e-6  # By how much a test must beat an earlier one.
_NO_WEIGHT = 1e-6  # A side lighter than this holds only rounding errors.
_DOWN, _UP = -1, 1  # The directions of a sweep.


class Criterion(NamedTuple):
    """How tests are scored."""

    kind: int
    min_weight: float  # Of each side; for DISPERSION, of the chosen side.
    bonus: float  # For DISPERSION: added for each example on the chosen side.
    x_log_x: np.ndarray  # float64[weight + 1], for ENTROPY


class Scratch(NamedTuple):
    """What `best_test` overwrites."""

    near: np.ndarray  # float64[targets]: the sums on the near side
    known: np.ndarray  # float64[targets]: the totals without the rows that lack the feature
    by_value: np.ndarray  # float64[nominal values + 1, targets + 1]: sums and then the weight; one line to spare
    subset: np.ndarray  # bool[nominal values]: the best subset
    bounds: Bounds


class ScoredTest(NamedTuple):
    score: float  # -inf if there is no valid test.
    threshold: float  # NaN if the test is `Scratch.subset`.
    is_above: bool  # Whether the chosen side is above the threshold.


class _Moments(NamedTuple):
    """Of one side's target sums: their total and the total of their squares, each target times its scale."""

    first: float
    second: float


def make_scratch(columns: Columns, n_targets: int) -> Scratch:
    n_values = columns.n_values.max(initial=0)
    return Scratch(
        near=np.empty(n_targets),
        known=np.empty(n_targets),
        by_value=np.empty((n_values + 1, n_targets + 1)),
        subset=np.empty(n_values, bool),
        bounds=make_bounds(columns.n_rows, n_targets),
    )


@kernel(inner=True, allocates=False)
def best_test(
    columns: Columns,
    f: int,
    n_entries: int,
    node: Node,
    size: NodeSize,
    criterion: Criterion,
    scratch: Scratch,
    to_beat: float,
) -> ScoredTest:
    """The feature's best test, once `gather` has found its `n_entries`. Rows that lack the value are left out.

    The test is a subset for more than two nominal values, and otherwise a cut. If none comes close to
    the score `to_beat`, any other test or none may stand for the best.
    """
    for t in range(size.n_targets):
        scratch.known[t] = node.total[t]
    weight = size.weight
    n_listed = n_entries  # Will not count the missing ones, which come last.
    while n_listed and node.entries[n_listed - 1] >= columns.missing[f]:
        n_listed -= 1
        i = node.position[columns.rows[node.entries[n_listed]]]
        weight -= node.weight[i]
        for k in range(node.start[i], node.start[i + 1]):
            scratch.known[node.target[k]] -= node.amount[k]
    n_missing = n_entries - n_listed
    known_size = NodeSize(size.n_rows - n_missing, size.n_targets, weight, size.squares, size.is_whole)
    if columns.n_values[f] > 2:
        _sum_by_value(columns, f, n_listed, node, known_size, scratch)
        score = _best_subset(columns.n_values[f], node.scale, known_size, criterion, scratch)
        return ScoredTest(score, np.nan, True)
    return _best_cut(columns, f, n_listed, node, known_size, criterion, scratch, to_beat)


@kernel(inner=True, allocates=False)
def _best_cut(
    columns: Columns,
    f: int,
    n_listed: int,
    node: Node,
    size: NodeSize,
    criterion: Criterion,
    scratch: Scratch,
    to_beat: float,
) -> ScoredTest:
    """Sweep down from the top to the common value, then up from the bottom."""
    entries, values, near, known = node.entries, columns.values, scratch.near, scratch.known
    has_common = n_listed < size.n_rows
    n_below = 0
    while n_below < n_listed and entries[n_below] < columns.above[f]:
        n_below += 1
    both = _Moments(0.0, 0.0)
    if criterion.kind != ENTROPY:
        both = _moments(known, node.scale, size.n_targets)
    best = ScoredTest(-np.inf, 0.0, True)
    for step in (_DOWN, _UP):
        if step == _DOWN:
            first, last = n_listed - 1, n_below
        else:
            first, last = 0, n_below - 1
        if first == last + step:  # Nothing is listed on this side.
            continue
        is_bounded = criterion.kind == ENTROPY and bounds_pay(node, size, abs(last - first))
        if is_bounded:
            floor, highest = bound_gains(
                columns, (first, last, step), node, known, size, criterion.min_weight, criterion.x_log_x, scratch.bounds
            )
            to_beat = max(to_beat, floor)
            if highest < to_beat:
                continue
        for t in range(size.n_targets):
            near[t] = 0.0
        # `cross` totals near × known, from which the far side's second moment follows.
        weight, sum_near, square_near, cross = 0.0, 0.0, 0.0, 0.0
        for j in range(first, last + step, step):
            e = unsigned(entries[unsigned(j)])
            i = unsigned(node.position[unsigned(columns.rows[e])])
            weight += node.weight[i]
            for k in range(node.start[i], node.start[i + unsigned(1)]):
                t = node.target[k]
                scaled = node.amount[k] * node.scale[t]
                sum_near += scaled
                square_near += scaled * (2 * near[t] + node.amount[k])
                cross += scaled * known[t]
                near[t] += node.amount[k]
            if j == last and has_common:
                following = columns.common[f]
            elif j == last and (step == _UP or j == 0):
                break  # The sweep down has tried this cut, or no row is left.
            else:
                following = values[unsigned(entries[j + step])]
            if following == values[e]:
                continue
            of_near = _Moments(sum_near, square_near)
            of_far = _Moments(both.first - sum_near, both.second - 2 * cross + square_near)
            is_above = True
            if criterion.kind == DISPERSION:
                score, is_above = _better_side(of_near, of_far, weight, size.weight - weight, step, criterion)
            elif min(weight, size.weight - weight) < criterion.min_weight:
                continue
            elif criterion.kind == VARIANCE:
                score = of_near.second / weight + of_far.second / (size.weight - weight) - both.second / size.weight
            elif is_bounded and scratch.bounds.ceilings[unsigned(j)] < max(to_beat, best.score):
                continue
            else:
                score = _information_gain(near, weight, known, size, criterion)
            if score > best.score - MIN_LEAD:
                best = _winner(best, ScoredTest(score, min(following, values[e]), is_above))
    return best


@kernel(inner=True, allocates=False)
def _better_side(
    near: _Moments, far: _Moments, near_weight: float, far_weight: float, step: int, criterion: Criterion
) -> tuple[float, bool]:
    """The score of a cut's more compact side, and whether that is the side above, which wins a tie."""
    near_score = _compactness(near, near_weight, criterion)
    far_score = _compactness(far, far_weight, criterion)
    if step == _DOWN:
        above, below = near_score, far_score
    else:
        above, below = far_score, near_score
    return max(above, below), above >= below - MIN_LEAD


@kernel(inner=True, allocates=False)
def _winner(best: ScoredTest, rival: ScoredTest) -> ScoredTest:
    """Choose between the best cut so far and one that at least ties with it.

    On ties: the side above before the side below; then the higher threshold above, the lower below.
    """
    if rival.score > best.score + MIN_LEAD:
        wins = True
    elif rival.is_above != best.is_above:
        wins = rival.is_above
    elif rival.is_above:
        wins = rival.threshold > best.threshold
    else:
        wins = rival.threshold <= best.threshold
    return rival if wins else best


@kernel(inner=True, allocates=False)
def _sum_by_value(columns: Columns, f: int, n_listed: int, node: Node, size: NodeSize, scratch: Scratch) -> None:
    """Overwrite `scratch.by_value` with the targets' sums and the weight for each value of a nominal feature."""
    by_value = scratch.by_value
    weight_column = size.n_targets
    for v in range(columns.n_values[f]):
        for t in range(size.n_targets + 1):
            by_value[v, t] = 0.0
    # The common value starts with everything, and keeps what no listed row takes away.
    has_common = n_listed < size.n_rows
    common = signed(max(columns.common[f], 0.0))
    if has_common:
        for t in range(size.n_targets):
            by_value[common, t] = scratch.known[t]
        by_value[common, weight_column] = size.weight
    for e in node.entries[:n_listed]:
        v = signed(columns.values[e])
        i = node.position[columns.rows[e]]
        by_value[v, weight_column] += node.weight[i]
        if has_common:
            by_value[common, weight_column] -= node.weight[i]
        for k in range(node.start[i], node.start[i + 1]):
            by_value[v, node.target[k]] += node.amount[k]
            if has_common:
                by_value[common, node.target[k]] -= node.amount[k]


@kernel(inner=True, allocates=False)
def _best_subset(n_values: int, scale: np.ndarray, size: NodeSize, criterion: Criterion, scratch: Scratch) -> float:
    """Add one value at a time to `scratch.subset` while the score improves; the earlier value on ties."""
    by_value, near, subset = scratch.by_value, scratch.near, scratch.subset
    weight_column = size.n_targets
    for v in range(n_values):
        subset[v] = False
    subset_sums = by_value[-1]
    for t in range(size.n_targets):
        subset_sums[t] = 0.0
    subset_weight = 0.0
    best_score = -np.inf
    while True:
        chosen = -1
        for v in range(n_values):
            weight = subset_weight + by_value[v, weight_column]
            is_new = not subset[v] and by_value[v, weight_column] > 0
            if is_new and weight < size.weight - _NO_WEIGHT:
                for t in range(size.n_targets):
                    near[t] = subset_sums[t] + by_value[v, t]
                score = _score(near, weight, scratch.known, scale, size, criterion)
                if score > best_score + MIN_LEAD:
                    best_score, chosen = score, v
        if chosen < 0:
            return best_score
        subset[chosen] = True
        subset_weight += by_value[chosen, weight_column]
        for t in range(size.n_targets):
            subset_sums[t] += by_value[chosen, t]


@kernel(inner=True, allocates=False)
def _score(
    near: np.ndarray, weight: float, known: np.ndarray, scale: np.ndarray, size: NodeSize, criterion: Criterion
) -> float:
    """What `_best_cut` updates step by step, computed from the near side's sums."""
    of_near = _moments(near, scale, size.n_targets)
    if criterion.kind == DISPERSION:
        return _compactness(of_near, weight, criterion)
    if min(weight, size.weight - weight) < criterion.min_weight:
        return -np.inf
    if criterion.kind == ENTROPY:
        return _information_gain(near, weight, known, size, criterion)
    gain = of_near.second / weight
    for t in range(size.n_targets):
        gain += scale[t] * ((known[t] - near[t]) ** 2 / (size.weight - weight) - known[t] ** 2 / size.weight)
    return gain


@kernel(inner=True, allocates=False)
def _moments(sums: np.ndarray, scale: np.ndarray, n_targets: int) -> _Moments:
    first, second = 0.0, 0.0
    for t in range(n_targets):
        first += scale[t] * sums[t]
        second += scale[t] * sums[t] ** 2
    return _Moments(first, second)


@kernel(inner=True, allocates=False)
def _compactness(side: _Moments, weight: float, criterion: Criterion) -> float:
    """Minus a side's sum of squares, for targets that are 0 or 1, plus the bonus; -inf if the side is too light."""
    if weight < criterion.min_weight:
        return -np.inf
    return side.second / weight - side.first + criterion.bonus * weight


@kernel(inner=True, allocates=False)
def _information_gain(
    near: np.ndarray, weight: float, known: np.ndarray, size: NodeSize, criterion: Criterion
) -> float:
    """The fall in the labels' summed entropies, times the weight."""
    if not size.is_whole:
        gain = 0.0
        for t in range(size.n_targets):
            gain += _weighted_entropy(known[t], size.weight) - _weighted_entropy(near[t], weight)
            gain -= _weighted_entropy(known[t] - near[t], size.weight - weight)
        return gain
    x_log_x = criterion.x_log_x
    n_both = unsigned(signed(size.weight))
    n_near = unsigned(signed(weight))
    n_far = n_both - n_near
    gain = size.n_targets * (x_log_x[n_both] - x_log_x[n_near] - x_log_x[n_far])
    for t in range(size.n_targets):
        present = unsigned(signed(known[t]))
        present_near = unsigned(signed(near[t]))
        present_far = present - present_near
        near_terms = x_log_x[present_near] + x_log_x[n_near - present_near]
        far_terms = x_log_x[present_far] + x_log_x[n_far - present_far]
        parent_terms = x_log_x[present] + x_log_x[n_both - present]
        gain += near_terms + far_terms - parent_terms
    return gain


@kernel(inner=True, allocates=False)
def _weighted_entropy(present: float, weight: float) -> float:
    """A label's entropy times the weight, for weights that are not whole numbers."""
    absent = weight - present
    if min(present, absent) <= 1e-12:
        return 0.0
    return -present * np.log2(present / weight) - absent * np.log2(absent / weight)


class Offers(NamedTuple):
    """Each feature's best test."""

    scores: np.ndarray  # float64[features]; -inf for a feature without a test
    thresholds: np.ndarray  # float64[features]
    sides: np.ndarray  # bool[features]: whether the chosen side is above the threshold
    subsets: np.ndarray  # bool[values]: the nominal features' subsets, one after the other


def offer_tests(
    columns: Columns,
    places: Places,
    targets: Targets,
    rows: np.ndarray,
    node: Node,
    criterion: Criterion,
    scratch: Scratch,
    enough: float,
) -> Offers:
    """Each feature's best test on `rows` (int32), stopping at the first whose score is `enough`."""
    n_features = len(columns.common)
    offers = Offers(
        scores=np.full(n_features, -np.inf),
        thresholds=np.zeros(n_features),
        sides=np.zeros(n_features, bool),
        subsets=np.zeros(columns.n_values.sum(), bool),
    )
    _fill_offers(columns, places, targets, rows, node, criterion, scratch, enough, *offers)
    return offers


@kernel()
def _fill_offers(
    columns: Columns,
    places: Places,
    targets: Targets,
    rows: np.ndarray,
    node: Node,
    criterion: Criterion,
    scratch: Scratch,
    enough: float,
    scores: np.ndarray,
    thresholds: np.ndarray,
    sides: np.ndarray,
    subsets: np.ndarray,
) -> None:
    """Write the last four arrays, which `Offers` describes."""
    size = load(node, targets, rows, np.ones(len(rows)))
    offset = 0
    for f in range(len(scores)):
        n_entries = gather(node, rows, columns, places, f)
        if n_entries:
            test = best_test(columns, f, n_entries, node, size, criterion, scratch, -np.inf)
            scores[f], thresholds[f], sides[f] = test.score, test.threshold, test.is_above
            for v in range(columns.n_values[f]):
                if np.isnan(test.threshold):
                    subsets[offset + v] = scratch.subset[v]
                elif test.is_above:
                    subsets[offset + v] = v > test.threshold
                else:
                    subsets[offset + v] = v <= test.threshold
        offset += columns.n_values[f]
        if scores[f] >= enough:
            break
    unload(node, rows)
