"""A classifier for each label: binary relevance, stacked or not, over any base classifier."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from mlrules.base.threads import for_each
from mlrules.learners.foreign.classifiers import checked_prediction, fit_on_copies, gives_margins, with_columns
from mlrules.models.model import Prediction


def fitted_copy(base: Any, X: Any, y: np.ndarray) -> Any:
    """`base` is seeded and unfitted. Cloning and seeding it for each label would make a chain a sixth slower."""
    return fit_on_copies(deepcopy(base), X, y)


class Binary(NamedTuple):
    """One yes-or-no question. Where there is nothing to learn from, the share of yes stands in for a classifier."""

    classifier: Any
    share: float = 0
    keeps_margins: bool = False  # Otherwise they go through the logistic function, which keeps their order.

    @classmethod
    def fit(cls, base: Any, X: Any, y: np.ndarray, keeps_margins: bool = False) -> "Binary":
        if y.all() or not y.any() or X.shape[1] == 0:
            return cls(None, float(y.mean()) if len(y) else 0)
        return cls(fitted_copy(base, X, y), keeps_margins=keeps_margins)

    def predict(self, X: Any) -> Prediction:
        """A single column."""
        if self.classifier is None:
            scores = np.full((X.shape[0], 1), self.share, float)
            return Prediction((scores > 0.5).astype(np.uint8), scores)
        prediction = checked_prediction(self.classifier, X, 1, is_binary=True)
        if gives_margins(self.classifier) and not self.keeps_margins:
            return Prediction(prediction.labels, expit(prediction.scores))
        return prediction


def _inputs(X: Any, labels: np.ndarray, label: int, inputs: str) -> Any:
    """What one label's classifier sees: the features, the other labels, or both."""
    if inputs == "features":
        return X
    others = np.delete(labels, label, axis=1).astype(float)
    if inputs == "labels":
        return others
    return with_columns(X, [others])


def fit_per_label(base: Any, X: Any, Y: np.ndarray, inputs: str, n_jobs: int | None) -> list[Binary]:
    def fit(label: int) -> Binary:
        return Binary.fit(base, _inputs(X, Y, label, inputs), Y[:, label], keeps_margins=True)

    return for_each(fit, Y.shape[1], n_jobs)


class PerLabel(NamedTuple):
    """The `stacked` classifiers revise the guess of the first, for at most `iterations` rounds."""

    first: Sequence[Binary]
    stacked: Sequence[Binary] = ()
    inputs: str = "features"
    iterations: int = 0

    def classifiers(self) -> list[Any]:
        return [binary.classifier for binary in [*self.first, *self.stacked] if binary.classifier is not None]

    def predict(self, X: Any) -> Prediction:
        prediction = _apply_each(self.first, X, np.empty(0), "features")
        for _ in range(self.iterations):
            guess = prediction.labels
            prediction = _apply_each(self.stacked, X, guess, self.inputs)
            if np.array_equal(guess, prediction.labels):
                break
        return prediction


def _apply_each(binaries: Sequence[Binary], X: Any, guess: np.ndarray, inputs: str) -> Prediction:
    columns = [binary.predict(_inputs(X, guess, label, inputs)) for label, binary in enumerate(binaries)]
    return Prediction(
        np.hstack([column.labels for column in columns]), np.hstack([column.scores for column in columns])
    )
