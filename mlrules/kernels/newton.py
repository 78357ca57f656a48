"""Logistic regression on rules, by Newton's method."""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bits import unsigned
from mlrules.kernels.compiler import kernel

# A weight w costs SPARING · log(1 + penalty · w² / (2 · SPARING)). Near zero that is a ridge. Beyond, it flattens out,
# so that one strong rule is cheaper than two copies of half its strength.
SPARING = 3.0
INTERCEPT_PENALTY = 1e-3  # Or a constant label would have no optimum.
_CLOSE_ENOUGH = 0.1  # In log-likelihood, as is the next.
_SMALL_STEP = 5.0
_LONGEST_STEP = 4.0  # Far from the optimum, Newton overshoots.


class Design(NamedTuple):
    """Term t covers rows[start[t]:start[t + 1]], each to the degree in `shares`."""

    start: np.ndarray  # int64[terms + 1]
    rows: np.ndarray  # int32[entries]
    shares: np.ndarray  # float32[entries], from 0 to 1


class _Lines(NamedTuple):
    """The same row by row. The rows that nothing tells apart share one line."""

    start: np.ndarray  # int64[lines + 1]
    weight: np.ndarray  # uint32[entries]: the position of the term's weight; rising within a line
    share: np.ndarray  # float32[entries]
    n_rows: np.ndarray  # float64[lines]
    target: np.ndarray  # float64[lines]: the sum over its rows
    offset: np.ndarray  # float64[lines]


@kernel()
def fit_weights(
    design: Design, target: np.ndarray, offsets: np.ndarray, penalty: float, weights: np.ndarray, hessian: np.ndarray
) -> float:
    """Overwrite `weights` (the intercept, then the terms') with the best ones nearby, and return the penalised loss.

    `target` (float64[rows]) is from 0 to 1, and `offsets` (float64[rows]) is added to the log-odds. The upper half of
    `hessian` (float64[weights, weights]) is overwritten with the log loss's, at or near the best weights.
    """
    lines = _by_row(design, target, offsets)
    n = len(weights)
    gradient, step, trial = np.empty(n), np.zeros(n), weights.copy()
    system = np.empty((n, n + 1))
    loss, size, promise = np.inf, 1.0, np.inf
    for iteration in range(60):
        # The Hessian costs most, and after a small step the last one still serves.
        is_renewed = promise > _SMALL_STEP + 0.002 * len(lines.target) or iteration % 3 == 0
        new_loss = _evaluate(lines, trial, gradient, hessian, is_renewed) + _penalty(trial, penalty)
        if new_loss <= loss:
            loss = new_loss
            for j in range(n):
                weights[j] = trial[j]
            _write_system(hessian, gradient, weights, penalty, system)
            promise = _solve(system, step)
            if promise < _CLOSE_ENOUGH:  # So close, the last step can be taken on trust.
                for j in range(n):
                    weights[j] += min(max(step[j], -0.5), 0.5)
                return loss - promise
            size = 1.0
            for j in range(n):
                size = min(size, _LONGEST_STEP / max(abs(step[j]), 1e-9))
        else:
            size /= 2
        for j in range(n):
            trial[j] = weights[j] + size * step[j]
    return loss


@kernel(inner=True)
def _by_row(design: Design, target: np.ndarray, offsets: np.ndarray) -> _Lines:
    n_rows = len(target)
    place = np.zeros(n_rows, np.int64)  # First each row's entries, then where its next one goes.
    for row in design.rows:
        place[unsigned(row)] += 1
    start = np.zeros(n_rows + 2, np.int64)
    counts, targets, line_offsets = np.zeros(n_rows + 1), np.zeros(n_rows + 1), np.zeros(n_rows + 1)
    n_lines = 1  # Line 0 takes the rows with no term and no offset.
    for row in range(n_rows):
        if place[row] == 0 and offsets[row] == 0:
            counts[0] += 1
            targets[0] += target[row]
            continue
        counts[n_lines], targets[n_lines], line_offsets[n_lines] = 1, target[row], offsets[row]
        start[n_lines + 1] = start[n_lines] + place[row]
        place[row] = start[n_lines]
        n_lines += 1
    weight, share = np.empty(len(design.rows), np.uint32), np.empty(len(design.rows), np.float32)
    for term in range(len(design.start) - 1):
        for entry in range(unsigned(design.start[term]), unsigned(design.start[term + 1])):
            row = unsigned(design.rows[entry])
            weight[unsigned(place[row])], share[unsigned(place[row])] = term + 1, design.shares[entry]
            place[row] += 1
    return _Lines(start[: n_lines + 1], weight, share, counts[:n_lines], targets[:n_lines], line_offsets[:n_lines])


@kernel(inner=True, allocates=False)
def _evaluate(
    lines: _Lines, weights: np.ndarray, gradient: np.ndarray, hessian: np.ndarray, with_hessian: bool
) -> float:
    """The log loss. Overwrites `gradient` with the way down and, if asked, the upper half of `hessian`."""
    for i in range(len(weights)):
        gradient[i] = 0
        for j in range(len(weights) if with_hessian else 0):
            hessian[i, j] = 0
    loss, product = 0.0, 1.0  # One logarithm of many rows' product takes a third less time than one for each.
    for line in range(len(lines.target)):
        first, stop = unsigned(lines.start[line]), unsigned(lines.start[line + 1])
        margin = weights[0] + lines.offset[line]
        for entry in range(first, stop):
            margin += weights[lines.weight[entry]] * lines.share[entry]
        odds = np.exp(-abs(margin))  # Of the less likely outcome, so that it cannot overflow.
        p = (1 if margin >= 0 else odds) / (1 + odds)
        loss += lines.n_rows[line] * max(margin, 0.0) - lines.target[line] * margin
        if lines.n_rows[line] == 1 and product < 1e300:
            product *= 1 + odds
        else:
            loss += lines.n_rows[line] * np.log(1 + odds) + np.log(product)
            product = 1.0
        residual = lines.target[line] - lines.n_rows[line] * p
        gradient[0] += residual
        for entry in range(first, stop):
            gradient[lines.weight[entry]] += residual * lines.share[entry]
        if not with_hessian:
            continue
        curvature = lines.n_rows[line] * p * (1 - p)
        hessian[0, 0] += curvature
        for entry in range(first, stop):
            scaled = curvature * lines.share[entry]
            i = lines.weight[entry]
            hessian[0, i] += scaled
            for later in range(entry, stop):
                hessian[i, lines.weight[later]] += scaled * lines.share[later]
    return loss + np.log(product)


@kernel(inner=True, allocates=False)
def _penalty(weights: np.ndarray, penalty: float) -> float:
    total = INTERCEPT_PENALTY * weights[0] ** 2 / 2
    for j in range(1, len(weights)):
        total += SPARING * np.log1p(penalty * weights[j] ** 2 / (2 * SPARING))
    return total


@kernel(inner=True, allocates=False)
def _write_system(
    hessian: np.ndarray, gradient: np.ndarray, weights: np.ndarray, penalty: float, system: np.ndarray
) -> None:
    """The penalised Hessian's upper half, with the way down as a last column."""
    n = len(weights)
    for i in range(n):
        # The ridge that has the penalty's slope at this weight.
        ridge = INTERCEPT_PENALTY if i == 0 else penalty / (1 + penalty * weights[i] ** 2 / (2 * SPARING))
        for j in range(i, n):
            system[i, j] = hessian[i, j]
        system[i, i] += ridge
        system[i, n] = gradient[i] - ridge * weights[i]


@kernel(inner=True, allocates=False)
def _solve(system: np.ndarray, step: np.ndarray) -> float:
    """Gaussian elimination on a positive definite system. Returns the fall in loss that the step promises."""
    n, promise = len(step), 0.0
    for i in range(n):
        promise += system[i, n] ** 2 / system[i, i] / 2
        for below in range(i + 1, n):
            factor = system[i, below] / system[i, i]
            for j in range(below, n + 1):
                system[below, j] -= factor * system[i, j]
    for i in range(n - 1, -1, -1):
        step[i] = system[i, n]
        for j in range(i + 1, n):
            step[i] -= system[i, j] * step[j]
        step[i] /= system[i, i]
    return promise


@kernel(allocates=False)
def add_margins(design: Design, weights: np.ndarray, margins: np.ndarray) -> None:
    """Add the terms' log-odds, without the intercept, to `margins` (float64[rows])."""
    for term in range(len(design.start) - 1):
        for entry in range(unsigned(design.start[term]), unsigned(design.start[term + 1])):
            margins[unsigned(design.rows[entry])] += weights[term + 1] * design.shares[entry]


@kernel(allocates=False)
def fill_gains(target: np.ndarray, margins: np.ndarray, weight: float, gains: np.ndarray) -> None:
    """Overwrite `gains` with the fall in each row's log loss if `weight` is added to its log-odds. All are float64."""
    factor = np.exp(weight)
    for row in range(len(gains)):
        odds = np.exp(-abs(margins[row]))
        present, absent = (1.0, odds) if margins[row] >= 0 else (odds, 1.0)
        gains[row] = target[row] * weight - np.log((present * factor + absent) / (1 + odds))
