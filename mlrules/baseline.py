"""The learner to beat: one that ignores the features."""

from typing import Any

from mlrules.estimator import Learner
from mlrules.prior import PriorModel
from mlrules.training import Training


class Baseline(Learner):
    """Predicts for every row the labels that more than half of the training rows have.

    Examples
    --------
    >>> Baseline().fit([[0], [1], [2]], [[1, 0], [1, 0], [0, 1]]).predict([[9]]).tolist()
    [[1, 0]]
    """

    def __init__(self, *, random_state: Any = None) -> None:
        self.random_state = random_state  # Unused; accepted so that all learners are made alike.

    def _learn(self, training: Training, seed: int) -> PriorModel:
        frequencies = training.Y.mean(axis=0)
        return PriorModel(
            training.table.features,
            training.labels,
            tuple(frequencies.tolist()),
            tuple((frequencies > 0.5).tolist()),
        )
