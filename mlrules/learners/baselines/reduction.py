"""What the baselines share: most reduce the labels to single-label problems for a base classifier."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from mlrules.base.errors import InputError
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.classifiers import gives_scores, is_regressor, seeded_copy
from mlrules.learners.foreign.encoding import encoding_for, standard_encoding
from mlrules.learners.foreign.model import ForeignModel, Predictor
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction


class Reduction(Learner):
    """A learner that is made of copies of one base classifier. A subclass implements `_reduce`."""

    base_estimator: Any
    C: float

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        raise NotImplementedError

    def _has_scores(self, base: Any) -> bool:
        return gives_scores(base)

    def runs_foreign_code(self) -> bool:
        return True

    def check_parameters(self) -> None:
        super().check_parameters()
        base = self.base_estimator
        if base is None:
            return
        is_estimator = hasattr(base, "fit") and hasattr(base, "predict") and not isinstance(base, type)
        if not is_estimator or is_regressor(base) or isinstance(base, Learner):
            raise InputError(f"base_estimator cannot be {base!r}: expected a single-label classifier")
        if self.C != 1:
            raise InputError(f"C={self.C} is for the default logistic regression; set it in base_estimator instead")

    def _learn(self, training: Training, seed: int) -> Model:
        if self.base_estimator is None:
            base = _Logistic(self.C)
            encoding = standard_encoding(training.table)
        else:
            base = self.base_estimator
            encoding = encoding_for(base, training.table)
        predictor = self._reduce(seeded_copy(base, seed), encoding.apply(training.table), training.Y, seed)
        return ForeignModel.of(training, predictor, encoding, has_scores=self._has_scores(base))


class _Logistic(LogisticRegression):
    """scikit-learn is replacing its parameter C. Weighting every row by C is the same, in all its versions."""

    def __init__(self, row_weight: float = 1.0) -> None:
        super().__init__(max_iter=1000)
        self.row_weight = row_weight

    def fit(self, X: Any, y: np.ndarray) -> "_Logistic":
        return super().fit(X, y, None if self.row_weight == 1 else np.full(len(y), self.row_weight))


def empty_prediction(n_rows: int, n_labels: int) -> Prediction:
    return Prediction(np.zeros((n_rows, n_labels), np.uint8), np.zeros((n_rows, n_labels)))


def by_majority(scores: np.ndarray) -> Prediction:
    """Predicts the labels that score above one half."""
    return Prediction((scores > 0.5).astype(np.uint8), scores)
