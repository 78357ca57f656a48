"""Calibrating the confidence on held-out rows."""

import numpy as np

from mlrules.models.confidence import calibrated, calibration_terms
from mlrules.models.judgement import Calibration

_N_FOLDS = 5
# What is believed before any row is seen, in rows' worth: that the plain product is right, and that nothing is certain.
_FOR_PRODUCT, _FOR_DOUBT = 2, 1
_DIGITS = 4  # Further ones would differ between machines.


def calibrate(log_product: np.ndarray, is_right: np.ndarray) -> Calibration:
    """Beta calibration (Kull, Silva Filho and Flach 2017).

    As in Platt's scaling, the targets stop short of 0 and 1, so that few or one-sided rows give no certainty.
    """
    n_rows = len(is_right)
    targets = n_rows * is_right + _FOR_PRODUCT * np.exp(log_product) + _FOR_DOUBT / 2
    targets /= n_rows + _FOR_PRODUCT + _FOR_DOUBT
    terms = calibration_terms(log_product)
    slopes, intercept = _regression(terms, targets)
    # Rows that the model doubts must not come out as the sure ones, so a term with a negative slope is dropped.
    while slopes.min() < 0:
        terms[:, slopes.argmin()] = 0
        slopes, intercept = _regression(terms, targets)
    low, high = slopes.round(_DIGITS).tolist()
    return Calibration(low, high, round(intercept, _DIGITS))


def _regression(terms: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, float]:
    """A target between 0 and 1 counts as a right row and a wrong one, each with its weight."""
    from sklearn.linear_model import LogisticRegression

    outcomes, weights = np.repeat([1, 0], len(targets)), np.concatenate([targets, 1 - targets])
    regression = LogisticRegression(tol=1e-8, max_iter=1000).fit(np.vstack([terms, terms]), outcomes, weights)
    return regression.coef_[0], regression.intercept_.item()


def cross_calibrated(log_product: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Each row's confidence under a calibration that has not seen it."""
    confidences = np.empty(len(log_product))
    folds = np.random.default_rng(1).permutation(len(log_product)) % _N_FOLDS
    for fold in range(_N_FOLDS):
        is_out = folds == fold
        confidences[is_out] = calibrated(calibrate(log_product[~is_out], is_right[~is_out]), log_product[is_out])
    return confidences
