"""A smooth, unreadable model whose held-out predictions take some of the noise out of the labels.

It is one kernel ridge regression for all labels, on a few hundred landmark rows so that its time is linear in the
rows. Rules that are fitted to a blend of the labels and its predictions generalise better on small data.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit, logit

from mlrules.data.table import Table
from mlrules.learners.scored.regression import log_loss

_LANDMARKS = 500
_KERNELS = ((1.0, 2.0), (2.5, 0.5))  # The sharpness and the ridge. Each label takes the one that suits it.
_JITTER = 0.01  # Two landmarks may be the same row.


class Lesson(NamedTuple):
    probabilities: np.ndarray  # rows × labels; each row's as predicted without it
    losses: np.ndarray  # Their log loss for each label.


def teach(table: Table, Y: np.ndarray) -> Lesson:
    landmarks = np.linspace(0, len(table) - 1, min(len(table), _LANDMARKS)).astype(int)
    distances = np.sum([_squared_distances(points, landmarks) for points in _points(table)], axis=0)
    distances /= max(np.mean(distances), 1e-9)
    best_margins, best_losses = np.zeros(Y.shape), np.full(Y.shape[1], np.inf)
    for sharpness, ridge in _KERNELS:
        scores = left_out_predictions(np.exp(-sharpness * distances), landmarks, ridge, Y - Y.mean(axis=0))
        margins = _as_log_odds(scores, Y)
        losses = log_loss(Y, margins).sum(axis=0)
        is_better = losses < best_losses
        best_margins[:, is_better] = margins[:, is_better]
        best_losses[is_better] = losses[is_better]
    return Lesson(expit(best_margins), best_losses)


def _points(table: Table) -> list[np.ndarray | sparse.csr_array]:
    """The rows as points: standardised numbers and, where most features are mostly zero, weighted words."""
    n_features = len(table.features)
    is_wide = np.array([len(feature.values) > 2 for feature in table.features])
    frequencies = np.asarray((table.X != 0).sum(axis=0)) / len(table)
    is_word = ~is_wide & (frequencies < 0.5) & (np.median(frequencies) < 0.2)
    numbers = table.select(np.flatnonzero(~is_word & ~is_wide).tolist()).X
    columns = [numbers.toarray() if table.is_sparse else numbers]
    for index in np.flatnonzero(is_wide).tolist():
        columns.append(table.column(index)[:, None] == np.arange(len(table.features[index].values)))
    standardised = _standardised(np.hstack(columns))
    if not is_word.any():
        return [standardised]
    words = sparse.csr_array(table.select(np.flatnonzero(is_word).tolist()).X)
    return [_weighted_words(words, frequencies[is_word]), standardised / np.sqrt(n_features)]


def _standardised(X: np.ndarray) -> np.ndarray:
    """A missing value lies at the mean, and an outlier at most five deviations from it."""
    is_known = ~np.isnan(X)
    n_known = np.maximum(is_known.sum(axis=0), 1)
    X = np.where(is_known, X, 0)
    X = X / np.maximum(np.abs(X).max(axis=0, initial=0), 1e-300)  # So that squares cannot overflow.
    centred = (X - X.sum(axis=0) / n_known) * is_known
    deviations = np.sqrt((centred**2).sum(axis=0) / n_known)
    return (centred / np.maximum(deviations, 1e-12)).clip(-5, 5)


def _weighted_words(words: sparse.csr_array, frequencies: np.ndarray) -> sparse.csr_array:
    """Rarer words count more, and each row has length 1."""
    values = np.sign(np.nan_to_num(words.data)) * np.sqrt(-np.log(np.maximum(frequencies, 1e-9)))[words.indices]
    weighted = sparse.csr_array((values, words.indices, words.indptr), shape=words.shape)
    lengths = np.sqrt((weighted * weighted).sum(axis=1))
    weighted.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(weighted.indptr))
    return weighted


def _squared_distances(points: np.ndarray | sparse.csr_array, landmarks: np.ndarray) -> np.ndarray:
    squares = (points * points).sum(axis=1)
    products = points @ points[landmarks].T
    if not isinstance(products, np.ndarray):
        products = products.toarray()
    return np.maximum(squares[:, None] + squares[landmarks] - 2 * products, 0)


def left_out_predictions(kernel: np.ndarray, landmarks: np.ndarray, ridge: float, targets: np.ndarray) -> np.ndarray:
    """Each row's prediction by the ridge regression on all other rows, in closed form. `kernel` is rows × landmarks."""
    system = kernel.T @ kernel + ridge * kernel[landmarks] + _JITTER * np.eye(len(landmarks))
    factor = linalg.cholesky(system, lower=True, check_finite=False)
    basis = linalg.solve_triangular(factor, kernel.T, lower=True, check_finite=False)
    fitted = basis.T @ (basis @ targets)
    leverages = (basis**2).sum(axis=0)[:, None]
    return (fitted - leverages * targets) / (1 - leverages)


def _as_log_odds(scores: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Platt scaling, by Newton's method for all labels at once."""
    scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-9)
    slopes, intercepts = np.zeros(Y.shape[1]), logit(Y.mean(axis=0).clip(1e-3, 1 - 1e-3))
    for _ in range(8):
        p = expit(slopes * scores + intercepts)
        residuals, hessians = Y - p, p * (1 - p)
        # The gradient and the 2 × 2 Hessian, with a unit ridge on the slope.
        by_slope, by_intercept = (residuals * scores).sum(axis=0) - slopes, residuals.sum(axis=0)
        slope_slope = (hessians * scores**2).sum(axis=0) + 1
        mixed = (hessians * scores).sum(axis=0)
        intercept_intercept = hessians.sum(axis=0) + 1e-3
        determinants = slope_slope * intercept_intercept - mixed**2
        slope_steps = (intercept_intercept * by_slope - mixed * by_intercept) / determinants
        intercept_steps = (slope_slope * by_intercept - mixed * by_slope) / determinants
        damping = 1 / np.maximum(1, np.abs(slope_steps))
        # Leaving a row out tilts its prediction against its own label, so a negative slope would learn just that.
        slopes = np.maximum(slopes + damping * slope_steps, 0)
        intercepts += damping * intercept_steps
    return slopes * scores + intercepts
