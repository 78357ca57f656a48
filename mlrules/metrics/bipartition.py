"""Measures of predicted label sets."""

import numpy as np

from mlrules.metrics.metric import Metric, Outcome, ZeroDivision, of_predictions
from mlrules.metrics.ranking import mean

CONVENTIONS = {
    "absent": "what is neither present nor predicted is left out of the mean, and any other 0/0 counts as 0",
    "zero": "0/0 counts as 0, as in scikit-learn",
    "mulan": "0/0 counts as 1 where nothing is present and nothing is predicted, as in Mulan",
    "skip": "a label or row whose measure is 0/0 is left out of the mean",
}
AXES = {"micro": None, "macro": 0, "example": 1}


def hamming_loss(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float((truth != predicted).mean())


def hamming_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return 1 - hamming_loss(truth, predicted)


def subset_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float((truth == predicted).all(axis=1).mean())


def ratios(
    measure: str, truth: np.ndarray, predicted: np.ndarray, axis: int | None, zero_division: ZeroDivision
) -> np.ndarray:
    """Precision, recall, F1 or accuracy of everything (`axis` None), of each label (0) or of each example (1).

    Accuracy is Jaccard's index. What is to be skipped is NaN.
    """
    n_hits = np.count_nonzero(truth & predicted, axis=axis)
    n_true = np.count_nonzero(truth, axis=axis)
    n_predicted = np.count_nonzero(predicted, axis=axis)
    denominator = {
        "precision": n_predicted,
        "recall": n_true,
        "f1": (n_true + n_predicted) / 2,
        "accuracy": n_true + n_predicted - n_hits,
    }[measure]
    values = np.full(np.shape(denominator), np.nan if zero_division == "skip" else 0.0)
    np.divide(n_hits, denominator, out=values, where=denominator > 0)
    if zero_division == "mulan":
        values[n_true + n_predicted == 0] = 1.0
    elif zero_division == "absent":
        values[n_true + n_predicted == 0] = np.nan
    return values


def _averaged(title: str, measure: str, average: str) -> Metric:
    """The mean of `ratios` along one of the `AXES`."""

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        values = ratios(measure, outcome.truth, outcome.predicted, AXES[average], zero_division)
        return mean(values[~np.isnan(values)])

    return Metric(title, higher_is_better=True, compute=compute)


METRICS = {
    "hamming_accuracy": of_predictions("Hamming accuracy", hamming_accuracy, higher_is_better=True),
    "hamming_loss": of_predictions("Hamming loss", hamming_loss, higher_is_better=False),
    "subset_accuracy": of_predictions("Subset accuracy", subset_accuracy, higher_is_better=True),
    "micro_precision": _averaged("Micro precision", "precision", "micro"),
    "micro_recall": _averaged("Micro recall", "recall", "micro"),
    "micro_f1": _averaged("Micro F1", "f1", "micro"),
    "macro_precision": _averaged("Macro precision", "precision", "macro"),
    "macro_recall": _averaged("Macro recall", "recall", "macro"),
    "macro_f1": _averaged("Macro F1", "f1", "macro"),
    "example_accuracy": _averaged("Example accuracy", "accuracy", "example"),
    "example_precision": _averaged("Example precision", "precision", "example"),
    "example_recall": _averaged("Example recall", "recall", "example"),
    "example_f1": _averaged("Example F1", "f1", "example"),
}
