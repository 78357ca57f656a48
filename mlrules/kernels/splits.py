"""The best test of one feature in a node, for trees and for clustering rules.

A sweep moves the examples one by one to the near side of the cut and touches only their own
targets. The far side is the rest of the totals, so rows with the common value are never visited.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import signed, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.nodes import Node, Places, Size, Targets, gather, load, unload

# VARIANCE and ENTROPY score a split by its gain. DISPERSION scores one side, by minus its sum of squares.
VARIANCE, ENTROPY, DISPERSION = 0, 1, 2
TOLERANCE = 1e-6  # By how much a test must beat an earlier one.


class Criterion(NamedTuple):
    kind: int
    min_weight: float  # Of each side; for DISPERSION, of the chosen side.
    bonus: float  # For DISPERSION: added for each example on the chosen side.
    x_log_x: np.ndarray  # float64[weight + 1], for ENTROPY


class Scratch(NamedTuple):
    near: np.ndarray  # float64[targets]
    known: np.ndarray  # float64[targets]: the totals without the rows that lack the feature
    by_value: np.ndarray  # float64[nominal values + 1, targets + 1]: sums and then the weight; one line to spare
    subset: np.ndarray  # bool[nominal values]: the best subset


def make_scratch(columns: Columns, n_targets: int) -> Scratch:
    n_values = columns.n_values.max(initial=0)
    return Scratch(
        np.empty(n_targets), np.empty(n_targets), np.empty((n_values + 1, n_targets + 1)), np.empty(n_values, bool)
    )


@kernel(inner=True, allocates=False)
def best_test(
    columns: Columns, f: int, n_entries: int, node: Node, size: Size, criterion: Criterion, scratch: Scratch
) -> tuple[float, float, bool]:
    """The score, the threshold and whether the chosen side is above it, once `gather` has run.

    For more than two nominal values the threshold is NaN and the test is `scratch.subset`. Missing
    values are left out. Without a valid test the score is -inf.
    """
    has_common = n_entries < size.n_rows
    known, weight, n = scratch.known, size.weight, n_entries
    for t in range(size.n_targets):
        known[t] = node.total[t]
    while n and node.entries[n - 1] >= columns.missing[f]:
        n -= 1
        i = node.position[columns.rows[node.entries[n]]]
        weight -= node.weight[i]
        for k in range(node.start[i], node.start[i + 1]):
            known[node.target[k]] -= node.amount[k]
    rest = Size(n, size.n_targets, weight, size.squares, size.is_whole)
    if columns.n_values[f] > 2:
        return _best_subset(columns, f, has_common, node, rest, criterion, scratch), np.nan, True
    return _best_cut(columns, f, has_common, node, rest, criterion, scratch)


@kernel(inner=True, allocates=False)
def _best_cut(
    columns: Columns, f: int, has_common: bool, node: Node, size: Size, criterion: Criterion, scratch: Scratch
) -> tuple[float, float, bool]:
    """On ties: the side above before the side below; then the higher threshold above, the lower below."""
    entries, values, near, known = node.entries, columns.values, scratch.near, scratch.known
    n, n_below = size.n_rows, 0
    while n_below < n and entries[n_below] < columns.above[f]:
        n_below += 1
    sum_all, square_all = _moments(known, node.scale, 0 if criterion.kind == ENTROPY else size.n_targets)
    best, best_threshold, best_is_above = -np.inf, 0.0, True
    for step in (-1, 1):  # Down from the top to the common value, then up from the bottom.
        if n_below == (n if step < 0 else 0):
            continue
        for t in range(size.n_targets):
            near[t] = 0.0
        weight, sum_near, square_near, cross = 0.0, 0.0, 0.0, 0.0
        first, last = (n - 1, n_below) if step < 0 else (0, n_below - 1)
        for j in range(first, last + step, step):
            e = unsigned(entries[unsigned(j)])
            i = unsigned(node.position[unsigned(columns.rows[e])])
            weight += node.weight[i]
            for k in range(node.start[i], node.start[i + unsigned(1)]):
                t, scaled = node.target[k], node.amount[k] * node.scale[node.target[k]]
                sum_near += scaled
                square_near += scaled * (2 * near[t] + node.amount[k])
                cross += scaled * known[t]
                near[t] += node.amount[k]
            if j == last and not has_common and (step > 0 or j == 0):
                break
            following = columns.common[f] if j == last and has_common else values[unsigned(entries[j + step])]
            if following == values[e]:
                continue
            far, square_far, is_above = size.weight - weight, square_all - 2 * cross + square_near, True
            if criterion.kind == DISPERSION:
                near_score = _compactness(sum_near, square_near, weight, criterion)
                far_score = _compactness(sum_all - sum_near, square_far, far, criterion)
                above, below = (near_score, far_score) if step < 0 else (far_score, near_score)
                score, is_above = max(above, below), above >= below - TOLERANCE
            elif min(weight, far) < criterion.min_weight:
                continue
            elif criterion.kind == VARIANCE:
                score = square_near / weight + square_far / far - square_all / size.weight
            else:
                score = _information_gain(near, weight, known, size, criterion)
            if score > best - TOLERANCE:
                threshold = min(following, values[e])
                wins_tie = is_above if is_above != best_is_above else (threshold > best_threshold) == is_above
                if score > best + TOLERANCE or wins_tie:
                    best, best_threshold, best_is_above = score, threshold, is_above
    return best, best_threshold, best_is_above


@kernel(inner=True, allocates=False)
def _best_subset(
    columns: Columns, f: int, has_common: bool, node: Node, size: Size, criterion: Criterion, scratch: Scratch
) -> float:
    """Add one value at a time while the score improves; the earlier value on ties."""
    by_value, near, known, subset = scratch.by_value, scratch.near, scratch.known, scratch.subset
    inside = by_value[-1]
    n_values, common, n = columns.n_values[f], signed(max(columns.common[f], 0.0)), size.n_targets
    for v in range(n_values):
        subset[v] = False
        for t in range(n + 1):
            by_value[v, t] = 0.0 if v != common or not has_common else known[t] if t < n else size.weight
    for e in node.entries[: size.n_rows]:
        v, i = signed(columns.values[e]), node.position[columns.rows[e]]
        by_value[v, n] += node.weight[i]
        by_value[common, n] -= node.weight[i] * has_common
        for k in range(node.start[i], node.start[i + 1]):
            by_value[v, node.target[k]] += node.amount[k]
            by_value[common, node.target[k]] -= node.amount[k] * has_common
    best, weight = -np.inf, 0.0
    for t in range(n):
        inside[t] = 0.0
    while True:
        chosen = -1
        for v in range(n_values):
            if not subset[v] and by_value[v, n] > 0 and weight + by_value[v, n] < size.weight - TOLERANCE:
                for t in range(n):
                    near[t] = inside[t] + by_value[v, t]
                score = _score(near, weight + by_value[v, n], known, node.scale, size, criterion)
                if score > best + TOLERANCE:
                    best, chosen = score, v
        if chosen < 0:
            return best
        subset[chosen], weight = True, weight + by_value[chosen, n]
        for t in range(n):
            inside[t] += by_value[chosen, t]


@kernel(inner=True, allocates=False)
def _score(
    near: np.ndarray, weight: float, known: np.ndarray, scale: np.ndarray, size: Size, criterion: Criterion
) -> float:
    """What `_best_cut` updates step by step, computed from the near side's sums."""
    sum_near, square_near = _moments(near, scale, size.n_targets)
    if criterion.kind == DISPERSION:
        return _compactness(sum_near, square_near, weight, criterion)
    if min(weight, size.weight - weight) < criterion.min_weight:
        return -np.inf
    if criterion.kind == ENTROPY:
        return _information_gain(near, weight, known, size, criterion)
    gain = square_near / weight
    for t in range(size.n_targets):
        gain += scale[t] * ((known[t] - near[t]) ** 2 / (size.weight - weight) - known[t] ** 2 / size.weight)
    return gain


@kernel(inner=True, allocates=False)
def _moments(sums: np.ndarray, scale: np.ndarray, n: int) -> tuple[float, float]:
    first, second = 0.0, 0.0
    for t in range(n):
        first += scale[t] * sums[t]
        second += scale[t] * sums[t] ** 2
    return first, second


@kernel(inner=True, allocates=False)
def _compactness(first: float, second: float, weight: float, criterion: Criterion) -> float:
    return second / weight - first + criterion.bonus * weight if weight >= criterion.min_weight else -np.inf


@kernel(inner=True, allocates=False)
def _information_gain(near: np.ndarray, weight: float, known: np.ndarray, size: Size, criterion: Criterion) -> float:
    """The fall in the labels' summed entropies, times the weight."""
    if not size.is_whole:
        gain = 0.0
        for t in range(size.n_targets):
            gain += _spread(known[t], size.weight) - _spread(near[t], weight)
            gain -= _spread(known[t] - near[t], size.weight - weight)
        return gain
    table, n, n_near = criterion.x_log_x, unsigned(signed(size.weight)), unsigned(signed(weight))
    n_far = n - n_near
    gain = size.n_targets * (table[n] - table[n_near] - table[n_far])
    for t in range(size.n_targets):
        a, total = unsigned(signed(near[t])), unsigned(signed(known[t]))
        children = (table[a] + table[n_near - a]) + (table[total - a] + table[n_far - (total - a)])
        gain += children - (table[total] + table[n - total])
    return gain


@kernel(inner=True, allocates=False)
def _spread(count: float, weight: float) -> float:
    """A label's entropy times the weight, for weights that are not whole numbers."""
    rest = weight - count
    return -count * np.log2(count / weight) - rest * np.log2(rest / weight) if min(count, rest) > 1e-12 else 0.0


class Offers(NamedTuple):
    """Each feature's best test."""

    scores: np.ndarray  # float64[features]; -inf for a feature without a test
    thresholds: np.ndarray  # float64[features]
    sides: np.ndarray  # bool[features]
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
    """Each feature's best test on `rows`, stopping at the first whose score is `enough`."""
    n_features = len(columns.common)
    offers = Offers(
        np.empty(n_features), np.zeros(n_features), np.zeros(n_features, bool), np.zeros(columns.n_values.sum(), bool)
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
    n_features, offset = len(columns.common), 0
    scores[:] = -np.inf
    size = load(node, targets, rows, np.ones(len(rows)))
    for f in range(n_features):
        n_entries = gather(node, rows, columns, places, f)
        if n_entries:
            scores[f], thresholds[f], sides[f] = best_test(columns, f, n_entries, node, size, criterion, scratch)
            for v in range(columns.n_values[f]):
                subsets[offset + v] = scratch.subset[v] if np.isnan(thresholds[f]) else (v > thresholds[f]) == sides[f]
        offset += columns.n_values[f]
        if scores[f] >= enough:
            break
    unload(node, rows)
