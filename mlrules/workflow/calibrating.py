"""Calibrating the confidence on held-out rows."""

import numpy as np
from scipy.special import expit, logit

from mlrules.models.confidence import calibrated
from mlrules.models.judgement import Calibration

_N_FOLDS = 5
# What is believed before any row is seen, in rows' worth: that the plain product is right, and that nothing is certain.
_FOR_PRODUCT, _FOR_DOUBT = 2, 1
_DIGITS = 4  # Further ones would differ between machines.


def calibrate(log_odds: np.ndarray, is_right: np.ndarray) -> Calibration:
    """Platt's scaling. As there, the targets stop short of 0 and 1, so that few or one-sided rows give a sane line."""
    from sklearn.linear_model import LogisticRegression

    n_rows = len(is_right)
    targets = n_rows * is_right + _FOR_PRODUCT * expit(log_odds) + _FOR_DOUBT / 2
    targets /= n_rows + _FOR_PRODUCT + _FOR_DOUBT
    # A target between 0 and 1 is a right row and a wrong one, each with its weight.
    regression = LogisticRegression(tol=1e-8, max_iter=1000).fit(
        np.tile(log_odds, 2)[:, None], np.repeat([1, 0], n_rows), np.concatenate([targets, 1 - targets])
    )
    slope, intercept = regression.coef_.item(), regression.intercept_.item()
    if slope <= 0:  # The rows that the model doubts must not come out as the sure ones.
        slope, intercept = 0.0, float(logit(targets.mean()))
    return Calibration(round(slope, _DIGITS), round(intercept, _DIGITS))


def cross_calibrated(log_odds: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Each row's confidence under a calibration that has not seen it."""
    confidences = np.empty(len(log_odds))
    folds = np.random.default_rng(1).permutation(len(log_odds)) % _N_FOLDS
    for fold in range(_N_FOLDS):
        is_out = folds == fold
        confidences[is_out] = calibrated(calibrate(log_odds[~is_out], is_right[~is_out]), log_odds[is_out])
    return confidences
