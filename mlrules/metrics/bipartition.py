"""Measures of predicted label sets."""

from typing import Literal

import numpy as np

ZeroDivision = Literal["zero", "mulan"]
CONVENTIONS = {
    "zero": "0/0 counts as 0, as in scikit-learn",
    "mulan": "0/0 counts as 1 where nothing is present and nothing is predicted, as in Mulan",
}
AXES = {"micro": None, "macro": 0, "example": 1}


def hamming_loss(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float((truth != predicted).mean())


def subset_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float((truth == predicted).all(axis=1).mean())


def ratios(
    measure: str, truth: np.ndarray, predicted: np.ndarray, axis: int | None, zero_division: ZeroDivision
) -> np.ndarray:
    """Precision, recall or F1 of everything (`axis` None), of each label (0) or of each example (1)."""
    tp, n_true, n_predicted = (np.count_nonzero(m, axis=axis) for m in (truth & predicted, truth, predicted))
    denominator = {"precision": n_predicted, "recall": n_true, "f1": (n_true + n_predicted) / 2}[measure]
    undefined = (n_true + n_predicted == 0) * float(zero_division == "mulan")
    return np.where(denominator > 0, tp / np.maximum(denominator, 0.5), undefined)
