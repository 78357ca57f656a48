"""Any multi-label estimator in scikit-learn's style, as a learner."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.classifiers import checked_prediction, fit_on_copies, last_step, seeded_copy
from mlrules.learners.foreign.encoding import plain_encoding
from mlrules.learners.foreign.model import ForeignModel
from mlrules.learners.foreign.parents import check_takes_parents, hand_parents
from mlrules.learners.training import Training
from mlrules.metrics.hierarchical import links_of, parents_by_column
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

    def check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        check_takes_parents(self.estimator, has_hierarchy=len(links_of(labels, parents)) > 0)

    def _learn(self, training: Training, seed: int) -> Model:
        encoding = plain_encoding(self.estimator, training.table)
        estimator = seeded_copy(self.estimator, seed)
        links = links_of(training.labels, training.data.all_parents)
        keywords = hand_parents(estimator, parents_by_column(links, len(training.labels))) if len(links) else {}
        fitted = fit_on_copies(estimator, encoding.apply(training.table), training.Y, **keywords)
        figures = getattr(last_step(fitted), "figures_", {})
        return ForeignModel.of(training, _Whole(fitted, len(training.labels)), encoding, [fitted], figures=figures)
