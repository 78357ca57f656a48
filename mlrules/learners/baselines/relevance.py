"""Binary relevance with logistic regression."""

from typing import Any

import numpy as np

from mlrules.base.parameters import Positive
from mlrules.learners.baselines.reduction import Reduction
from mlrules.learners.foreign.model import Predictor
from mlrules.learners.foreign.per_label import Binary, PerLabel


class LogisticRelevance(Reduction):
    """One classifier for each label, learned from the features alone.

    Parameters
    ----------
    base_estimator : any scikit-learn classifier; by default, logistic regression on scaled features.
    C : the inverse strength of the penalty in that default.
    random_state : seeds the base classifier.

    Examples
    --------
    >>> LogisticRelevance().fit([[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[7]]).tolist()
    [[0, 1]]
    """

    def __init__(self, *, base_estimator: Any = None, C: Positive = 1.0, random_state: Any = None) -> None:
        self.base_estimator = base_estimator
        self.C = C
        self.random_state = random_state

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        return PerLabel([Binary.fit(base, X, y) for y in Y.T])
