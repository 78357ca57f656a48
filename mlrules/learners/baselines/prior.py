"""The learner to beat: one that ignores the features."""

from typing import Any

import numpy as np

from mlrules.learners.estimator import Learner
from mlrules.learners.thresholds import Objective, tune_thresholds
from mlrules.learners.training import Training
from mlrules.models.prior import PriorModel


class Baseline(Learner):
    """Predicts for every row the labels that more than half of the training rows have.

    Parameters
    ----------
    optimize : instead, predict the most frequent labels, as many as are best for this measure: "micro_f1",
        "macro_f1" or "hamming_accuracy".
    random_state : unused; learning is deterministic.

    Examples
    --------
    >>> Baseline().fit([[0], [1], [2]], [[1, 0], [1, 0], [0, 1]]).predict([[9]]).tolist()
    [[1, 0]]
    """

    def __init__(self, *, optimize: Objective | None = None, random_state: Any = None) -> None:
        self.optimize = optimize
        self.random_state = random_state

    def _learn(self, training: Training, seed: int) -> PriorModel:
        frequencies = training.Y.mean(axis=0)
        if self.optimize:
            scores = np.broadcast_to(frequencies, training.Y.shape)
            predicted = frequencies >= tune_thresholds(training.Y, scores, self.optimize)
        else:
            predicted = frequencies > 0.5
        return PriorModel(
            training.table.features,
            training.labels,
            tuple(frequencies.tolist()),
            tuple(predicted.tolist()),
        )
