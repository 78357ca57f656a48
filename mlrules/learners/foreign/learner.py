"""Any multi-label estimator in scikit-learn's style, as a learner."""

from typing import Any, NamedTuple

from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.classifiers import checked_prediction, fit_on_copies, last_step, seeded_copy
from mlrules.learners.foreign.encoding import plain_encoding
from mlrules.learners.foreign.model import ForeignModel
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction


class _Whole(NamedTuple):
    fitted: Any
    n_labels: int

    def predict(self, X: Any) -> Prediction:
        return checked_prediction(self.fitted, X, self.n_labels)


class Foreign(Learner):
    """Lets a run treat any multi-label estimator as one of its own."""

    def __init__(self, estimator: Any, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def runs_foreign_code(self) -> bool:
        return True

    def tunes_threshold(self) -> None:
        return None

    def _learn(self, training: Training, seed: int) -> Model:
        encoding = plain_encoding(self.estimator, training.table)
        fitted = fit_on_copies(seeded_copy(self.estimator, seed), encoding.apply(training.table), training.Y)
        figures = getattr(last_step(fitted), "figures_", {})
        return ForeignModel.of(training, _Whole(fitted, len(training.labels)), encoding, [fitted], figures=figures)
