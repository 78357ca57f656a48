"""The loops of additive rules: finding a condition by its Newton gain, and refitting a label's weights."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrules.kernels.bins import cut_into_bins
from mlrules.kernels.bits import unsigned
from mlrules.kernels.columns import Columns
from mlrules.kernels.compiler import kernel

UP_TO, ABOVE, EQUAL = 0, 1, 2


class Cells(NamedTuple):
    """The table row by row, as bins. After the bins comes one slot for each feature's missing values."""

    start: np.ndarray  # int64[rows + 1]
    slot: np.ndarray  # uint32[entries]; common values are not listed
    first: np.ndarray  # int64[features + 1]: feature f owns the bins first[f]:first[f + 1]
    common: np.ndarray  # int64[features]: the bin of the common value, or -1
    is_nominal: np.ndarray  # bool[features]
    low: np.ndarray  # float64[bins]: the least value in the bin
    high: np.ndarray  # float64[bins]: the greatest


def make_cells(columns: Columns, n_bins: int) -> Cells:
    first, value, entries, _ = cut_into_bins(columns, max(columns.n_rows // n_bins, 1))
    n_features, sizes = len(columns.common), entries[:, 1] - entries[:, 0]
    feature_of = np.repeat(np.arange(n_features), np.diff(first))
    # The entries that no bin claims are missing, or belong to a constant feature, which is never looked at.
    slots = np.repeat(len(value) + np.arange(n_features, dtype=np.int32), np.diff(columns.start))
    slots[np.repeat(entries[:, 0] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())] = np.repeat(
        np.arange(len(value)), sizes
    )
    by_row = sparse.csc_array((slots, columns.rows, columns.start), shape=(columns.n_rows, n_features)).tocsr()
    common, low, high = np.full(n_features, -1), value.copy(), value.copy()
    common[feature_of[sizes == 0]] = np.flatnonzero(sizes == 0)
    low[sizes > 0], high[sizes > 0] = columns.values[entries[sizes > 0, 0]], columns.values[entries[sizes > 0, 1] - 1]
    return Cells(
        by_row.indptr.astype(np.int64), by_row.data.astype(np.uint32), first, common, columns.n_values > 0, low, high
    )


@kernel()
def best_condition(
    cells: Cells, rows: np.ndarray, slopes: np.ndarray, curvature: float, damping: float, usable: np.ndarray
) -> tuple[float, int, int, int]:
    """The gain, feature, bin and kind of the best condition to add to a body that covers `rows`.

    `slopes` holds each row's gradient + curvature·i, so that one addition sums both. `curvature` is
    the total over all rows, whose gradients sum to 0. With sums G and H over the covered rows, the gain
    is G² (1 / (H + damping) + 1 / (curvature − H + damping)) / 2. The first best wins; feature -1 means none.
    """
    n_bins = len(cells.low)
    sums, total = np.zeros(n_bins + len(usable), np.complex128), 0j
    for row in rows:
        slope = slopes[row]
        total += slope
        for e in range(unsigned(cells.start[row]), unsigned(cells.start[row + 1])):
            sums[cells.slot[e]] += slope
    best, found = 1e-9, (-1, 0, 0)
    for f in range(len(usable)):
        first, stop = cells.first[f], cells.first[f + 1]
        if first == stop or not usable[f]:
            continue
        known, below = total - sums[n_bins + f], 0j
        if cells.common[f] >= 0:
            listed = 0j
            for b in range(unsigned(first), unsigned(stop)):
                listed += sums[b]
            sums[cells.common[f]] = known - listed
        for b in range(first, stop if cells.is_nominal[f] else stop - 1):
            below += sums[unsigned(b)]
            for kind in (EQUAL, -1) if cells.is_nominal[f] else (UP_TO, ABOVE):
                own = sums[unsigned(b)] if kind == EQUAL else below if kind == UP_TO else known - below
                spread = (own.imag + damping) * (curvature - own.imag + damping)
                if kind >= 0 and own.real**2 > best * (1 + 1e-9) * spread:
                    best, found = own.real**2 / spread, (f, b, kind)
    return best * (curvature + 2 * damping) / 2, found[0], found[1], found[2]


@kernel()
def fit_weights(
    patterns: np.ndarray, counts: np.ndarray, offsets: np.ndarray, weights: np.ndarray, penalty: float
) -> float:
    """Logistic regression by damped Newton steps. Overwrites `weights` and returns the penalised loss.

    The rows come in groups: `patterns` (groups × terms) tells which terms cover a group, `counts`
    (groups × 2) its rows and positives. Term 0 is the intercept; the others pay penalty · weight² / 2.
    """
    k = len(weights)
    step, trial, loss, size = np.zeros(k), weights.copy(), np.inf, 1.0
    system, active = np.empty((k, k + 1)), np.empty(k, np.int64)
    for _ in range(60):
        new_loss = _loss_and_system(patterns, counts, offsets, trial, penalty, system, active)
        if new_loss <= loss:
            loss, size = new_loss, 1.0
            for j in range(k):
                weights[j] = trial[j]
            if _solve(system, step) < 1e-5:
                break
            for j in range(k):
                size = min(size, 4 / max(abs(step[j]), 1e-9))  # Far from the optimum, Newton overshoots.
        else:
            size /= 2
        for j in range(k):
            trial[j] = weights[j] + size * step[j]
    return loss


@kernel(inner=True, allocates=False)
def _loss_and_system(
    patterns: np.ndarray,
    counts: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    penalty: float,
    system: np.ndarray,
    active: np.ndarray,
) -> float:
    """Write the Hessian's upper half, with the descending gradient as a last column."""
    k, loss = len(weights), 0.0
    for i in range(k):
        own = penalty if i else 1e-3  # A little for the intercept too, or a constant label has no optimum.
        for j in range(k):
            system[i, j] = own * (i == j)
        system[i, k] = -own * weights[i]
        loss += own * weights[i] ** 2 / 2
    for group in range(len(patterns)):
        margin, n_active = offsets[group], 0
        for j in range(k):
            margin += weights[j] * patterns[group, j]
            active[n_active] = j
            n_active += patterns[group, j]
        odds = np.exp(-abs(margin))
        p = (1 if margin >= 0 else odds) / (1 + odds)
        loss += counts[group, 0] * (np.log1p(odds) + max(margin, 0.0)) - counts[group, 1] * margin
        for a in range(n_active):
            system[active[a], k] += counts[group, 1] - counts[group, 0] * p
            for b in range(a, n_active):
                system[active[a], active[b]] += counts[group, 0] * p * (1 - p)
    return loss


@kernel(inner=True, allocates=False)
def _solve(system: np.ndarray, step: np.ndarray) -> float:
    """Gaussian elimination on a positive definite system. Returns the fall in loss that the step promises."""
    k, promise = len(step), 0.0
    for i in range(k):
        promise += system[i, k] ** 2 / system[i, i] / 2
        for below in range(i + 1, k):
            factor = system[i, below] / system[i, i]
            for j in range(below, k + 1):
                system[below, j] -= factor * system[i, j]
    for i in range(k - 1, -1, -1):
        step[i] = system[i, k]
        for j in range(i + 1, k):
            step[i] -= system[i, j] * step[j]
        step[i] /= system[i, i]
    return promise
