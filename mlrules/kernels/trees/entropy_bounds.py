"""Bounds on the information gain of every cut in a sweep, so that few cuts need the gain itself.

The gain costs logarithms for every label at every cut. Its terms for the weight in which a label is
present change only for the labels of the row that moves. Those for the absent weight change for all
labels, but lie between two multiples of the label's gain in variance: 1/2, and 1 over the share of
the node in which the label is absent. So the bounds touch only each row's own labels, and are close
where labels are rare.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import signed, unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel
from mlrules.kernels.trees.nodes import Node, NodeSize

_BITS = 1 / np.log(2)  # In one unit of the natural logarithm.
_MARGIN = 1e-3  # Far wider than the gap between two gains that tie.
_ROUNDING = 1e-12  # Relative to the largest sum.
_LEAST_ABSENT = 1e-4  # Dividing by a smaller share would magnify rounding errors.


class Bounds(NamedTuple):
    """What `bound_gains` overwrites."""

    ceilings: np.ndarray  # float64[rows]: for the cut that follows each of `Node.entries` in the sweep
    near: np.ndarray  # float64[targets]: the present weight on the near side
    terms: np.ndarray  # float64[targets]: x log x of the present weight, summed over both sides
    factors: np.ndarray  # float64[targets]: of the gain in variance, in the ceiling


def make_bounds(n_rows: int, n_targets: int) -> Bounds:
    return Bounds(np.empty(n_rows), np.empty(n_targets), np.empty(n_targets), np.empty(n_targets))


@kernel(inner=True, allocates=False)
def bounds_pay(node: Node, size: NodeSize, n_cuts: int) -> bool:
    """Whole weights have their logarithms in a table, so there it takes many more labels than a row has."""
    if n_cuts < 4:
        return False
    return not size.is_whole or size.n_targets * size.n_rows > 16 * size.n_rows + 4 * node.start[size.n_rows]


@kernel(inner=True, allocates=False)
def bound_gains(
    columns: Columns,
    sweep: tuple[int, int, int],
    node: Node,
    known: np.ndarray,
    size: NodeSize,
    min_weight: float,
    x_log_x: np.ndarray,
    bounds: Bounds,
) -> tuple[float, float]:
    """Write `bounds.ceilings`. Returns a gain that some cut reaches, and the highest ceiling.

    `sweep` is the first and the last place in `node.entries`, and the step. `known` has the labels' totals.
    """
    first, last, step = sweep
    near, terms, factors = bounds.near, bounds.terms, bounds.factors
    all_present, square_known, scaled_square_known, slack = 0.0, 0.0, 0.0, 0.0
    for t in range(size.n_targets):
        near[t] = 0.0
        terms[t] = _x_log_x(known[t], size, x_log_x)
        absent = size.weight - known[t]
        if absent > _LEAST_ABSENT * size.weight:
            factors[t] = size.weight / absent
        else:  # At most, all the absent weight is on the lightest side that there can be.
            factors[t] = 0.0
            slack += max(absent, 0.0) * np.log2(size.weight / min_weight)
        all_present += known[t]
        square_known += known[t] ** 2
        scaled_square_known += factors[t] * known[t] ** 2
    margin = _MARGIN + _ROUNDING * (square_known + scaled_square_known)
    floor, highest = -np.inf, -np.inf
    weight, present, change_in_terms = 0.0, 0.0, 0.0
    # The totals of near² and of near × known, as they are and times the factors.
    square, cross, scaled_square, scaled_cross = 0.0, 0.0, 0.0, 0.0
    for j in range(first, last + step, step):
        e = unsigned(node.entries[unsigned(j)])
        i = unsigned(node.position[unsigned(columns.rows[e])])
        weight += node.weight[i]
        for k in range(node.start[i], node.start[i + unsigned(1)]):
            t, amount = node.target[k], node.amount[k]
            rise = amount * (2 * near[t] + amount)
            square += rise
            cross += amount * known[t]
            scaled_square += factors[t] * rise
            scaled_cross += factors[t] * amount * known[t]
            present += amount
            near[t] += amount
            term = _x_log_x(near[t], size, x_log_x) + _x_log_x(known[t] - near[t], size, x_log_x)
            change_in_terms += term - terms[t]
            terms[t] = term
        far_weight = size.weight - weight
        if min(weight, far_weight) < min_weight:
            bounds.ceilings[unsigned(j)] = -np.inf
            continue
        share = weight / size.weight
        of_present = change_in_terms - present * np.log2(share)
        of_present -= (all_present - present) * np.log2(far_weight / size.weight)
        per_square = _BITS / (share * far_weight)
        at_least = per_square * (square - 2 * share * cross + share**2 * square_known) / 2
        at_most = per_square * (scaled_square - 2 * share * scaled_cross + share**2 * scaled_square_known)
        bounds.ceilings[unsigned(j)] = of_present + at_most + slack + margin
        highest = max(highest, bounds.ceilings[unsigned(j)])
        if j != last and columns.values[e] != columns.values[unsigned(node.entries[j + step])]:
            floor = max(floor, of_present + at_least - margin)
    return floor, highest


@kernel(inner=True, allocates=False)
def _x_log_x(x: float, size: NodeSize, table: np.ndarray) -> float:
    if size.is_whole:
        return table[unsigned(signed(x))]
    return x * np.log2(x) if x > 0 else 0.0
