"""Other people's scikit-learn-style estimators, as learners and as base classifiers."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.special import logit

from mlrules.base.errors import InputError
from mlrules.base.threads import for_each
from mlrules.data.table import Table
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.classifiers import (
    checked_prediction,
    complete_features,
    fit_on_copies,
    gives_margins,
    gives_scores,
    is_regressor,
    last_step,
    seeded_copy,
    to_matrix,
    with_columns,
)
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction, Reason, Section

# Below every margin that a classifier gives. It is finite, because measures subtract scores.
_FAR = 1e30


def _with_constants_outermost(prediction: Prediction, frequencies: np.ndarray) -> Prediction:
    """Among margins, rank a label last if no training row had it, and first if all did.

    Estimators give such labels a stand-in like 0, which is above every negative margin.
    """
    scores = prediction.scores.copy()
    scores[(frequencies == 0) & (prediction.labels == 0)] = -_FAR
    scores[(frequencies == 1) & (prediction.labels == 1)] = _FAR
    return Prediction(prediction.labels, scores)


class ForeignModel(Model, frozen=True):
    """Holds live objects, so it is never stored."""

    fitted: Any
    complete: tuple[int, ...]  # See `to_matrix`.
    frequencies: np.ndarray  # Of the labels in training.

    def _predict(self, table: Table) -> Prediction:
        prediction = self._predict_matrix(to_matrix(table, self.fitted, self.complete))
        if any(map(gives_margins, self.scorers())):
            return _with_constants_outermost(prediction, self.frequencies)
        return prediction

    def size(self) -> dict[str, Any]:
        """Whatever figures the estimator records of itself."""
        return getattr(last_step(self.fitted), "figures_", {})

    def gives_scores(self) -> bool:
        return all(map(gives_scores, self.scorers()))

    def score_for(self, probability: float) -> float:
        """Margins are read as log-odds, so 0.5 is a margin of 0. A regressor estimates the 0 or 1 itself."""
        if any(gives_margins(scorer) and not is_regressor(scorer) for scorer in self.scorers()):
            return float(logit(probability))
        return probability

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        raise InputError("this model has no rules to explain by; use a learner such as scored_rules")

    def _predict_matrix(self, X: Any) -> Prediction:
        return checked_prediction(self.fitted, X, len(self.labels))

    def scorers(self) -> list[Any]:
        """The fitted estimators that the scores come from."""
        return [self.fitted]

    def _how_to_read(self) -> str:
        return "This model is made of other classifiers, and has no rules to read."

    def sections(self, label: int | None = None) -> list[Section]:
        return []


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
        table, Y = training.table, training.Y
        fitted = fit_on_copies(seeded_copy(self.estimator, seed), to_matrix(table, self.estimator), Y)
        complete = complete_features(table)
        return ForeignModel(table.features, training.labels, fitted, complete, Y.mean(axis=0))


def _inputs(X: Any, labels: np.ndarray, label: int, inputs: str) -> Any:
    """What one label's classifier sees: the features, the other labels, or both."""
    if inputs == "features":
        return X
    others = np.delete(labels, label, axis=1).astype(float)
    if inputs == "labels":
        return others
    return with_columns(X, [others])


def fit_per_label(base: Any, training: Training, inputs: str, seed: int, n_jobs: int | None) -> list[Any]:
    """A copy of `base` for each label. Where there is nothing to learn, the label's frequency stands in."""
    X, Y = to_matrix(training.table, base), training.Y

    def fit(label: int) -> Any:
        columns, y = _inputs(X, Y, label, inputs), Y[:, label]
        is_constant = np.ptp(y) == 0
        if is_constant or columns.shape[1] == 0:
            return float(y.mean())
        return fit_on_copies(seeded_copy(base, seed), columns, y)

    return for_each(fit, Y.shape[1], n_jobs)


class PerLabelModel(ForeignModel, frozen=True):
    """Binary relevance with another base classifier, whose template is `fitted`; stacked if `iterations` > 0."""

    base: list[Any]
    stacked: list[Any] = []  # noqa: RUF012
    inputs: str = "features"
    iterations: int = 0

    @classmethod
    def of(cls, training: Training, template: Any, base: list[Any], **stacking: Any) -> Self:
        """The model of these fitted classifiers. `stacking` gives the last three fields."""
        table, frequencies = training.table, training.Y.mean(axis=0)
        return cls(table.features, training.labels, template, complete_features(table), frequencies, base, **stacking)

    def scorers(self) -> list[Any]:
        return [classifier for classifier in self.base + self.stacked if not isinstance(classifier, float)]

    def _predict_matrix(self, X: Any) -> Prediction:
        nothing = np.zeros((X.shape[0], len(self.labels)), np.uint8)
        prediction = _apply_each(self.base, X, nothing, "features")
        for _ in range(self.iterations):
            guess = prediction.labels
            prediction = _apply_each(self.stacked, X, guess, self.inputs)
            if np.array_equal(guess, prediction.labels):
                break
        return prediction


def _apply_each(classifiers: list[Any], X: Any, guess: np.ndarray, inputs: str) -> Prediction:
    """Each label by its classifier, which may also see the `guess` at the other labels."""
    labels, scores = np.empty_like(guess), np.empty(guess.shape)
    for label, classifier in enumerate(classifiers):
        if isinstance(classifier, float):
            labels[:, label] = classifier > 0.5
            scores[:, label] = classifier
        else:
            prediction = checked_prediction(classifier, _inputs(X, guess, label, inputs), 1, is_binary=True)
            labels[:, [label]] = prediction.labels
            scores[:, [label]] = prediction.scores
    return Prediction(labels, scores)
