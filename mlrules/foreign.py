"""Other people's scikit-learn-style estimators, as learners and as base classifiers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlrules.data.table import Table
from mlrules.estimator import Learner
from mlrules.model import Model, Prediction, Section
from mlrules.threads import for_each
from mlrules.training import Training


def to_matrix(table: Table, estimator: Any) -> Any:
    """Numbers only: a nominal feature with more than two values becomes a 0/1 column for each. NaN stays."""
    wide = {index for index, feature in enumerate(table.features) if len(feature.values) > 2}
    X = table.select([index for index in range(len(table.features)) if index not in wide]).X
    indicators = [table.column(i)[:, None] == np.arange(len(table.features[i].values)) for i in sorted(wide)]
    # scikit-learn's trees take a sparse matrix, and missing values, but not both at once.
    if table.is_sparse and (not _takes_sparse(estimator) or np.isnan(X.data).any()):
        X = X.toarray()
    return _joined(X, indicators)


def _joined(X: Any, more: Sequence[np.ndarray]) -> Any:
    return (
        sparse.hstack([X, *map(sparse.csr_array, more)], "csr", float) if sparse.issparse(X) else np.hstack([X, *more])
    )


def _takes_sparse(estimator: Any) -> bool:
    try:
        return get_tags(estimator).input_tags.sparse
    except AttributeError:  # It does not derive from scikit-learn's classes.
        return False


def _fit_copy(estimator: Any, X: Any, y: np.ndarray, seed: int) -> Any:
    """A fitted copy, with every random state that was left open set from `seed`."""
    copy = clone(estimator, safe=hasattr(estimator, "get_params"))
    if hasattr(copy, "get_params") and hasattr(copy, "set_params"):
        copy.set_params(
            **{
                name: seed
                for name, value in copy.get_params().items()
                if name.endswith("random_state") and value is None
            }
        )
    elif getattr(copy, "random_state", 0) is None:
        copy.random_state = seed
    copy.fit(X, y.astype(int))
    return copy


def _predict(fitted: Any, X: Any, n_labels: int, is_binary: bool = False) -> Prediction:
    def dense(matrix: Any) -> np.ndarray:
        return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=float)

    predicted = scores = dense(fitted.predict(X))
    is_binary |= predicted.ndim == 1
    if hasattr(fitted, "predict_proba"):
        scores = fitted.predict_proba(X)
        if isinstance(scores, list):  # A matrix for each label, with a column for each value seen.
            classes = getattr(fitted, "classes_", [[0, 1]] * n_labels)
            scores = np.column_stack([own @ np.array(seen, float) for own, seen in zip(scores, classes, strict=True)])
        elif is_binary:
            scores = dense(scores) @ np.array(getattr(fitted, "classes_", [0, 1]), float)
    elif hasattr(fitted, "decision_function"):
        scores = fitted.decision_function(X)
    labels, scores = ((m[:, None] if m.ndim == 1 else m) for m in (predicted, dense(scores)))
    if not labels.shape == scores.shape == (X.shape[0], n_labels):
        raise ValueError(f"expected {X.shape[0]} × {n_labels} labels and scores, got {labels.shape} and {scores.shape}")
    if np.isnan(labels).any() or np.isnan(scores).any():
        raise ValueError("the estimator's predictions or scores contain NaN")
    if not np.isin(labels, (0, 1)).all() and not isinstance(
        fitted[-1] if isinstance(fitted, Pipeline) else fitted, RegressorMixin
    ):
        raise ValueError("predict must return 0 or 1 for each label; give scores through predict_proba")
    return Prediction((labels >= 0.5).astype(np.uint8), scores)


class ForeignModel(Model, frozen=True):
    """Holds live objects, so it is never stored."""

    fitted: Any

    def predict(self, table: Table) -> Prediction:
        return _predict(self.fitted, to_matrix(table, self.fitted), len(self.labels))

    def how_to_read(self) -> str:
        return "This model is made of other classifiers, and has no rules to read."

    def sections(self, label: int | None = None) -> list[Section]:
        return []


class Foreign(Learner):
    """Lets a run treat any multi-label estimator as one of its own."""

    def __init__(self, estimator: Any, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def _runs_foreign_code(self) -> bool:
        return True

    def _learn(self, training: Training, seed: int) -> Model:
        fitted = _fit_copy(self.estimator, to_matrix(training.table, self.estimator), training.Y, seed)
        return ForeignModel(training.table.features, training.labels, fitted)


def _inputs(X: Any, labels: np.ndarray, label: int, inputs: str) -> Any:
    others = np.delete(labels, label, axis=1).astype(float)
    return X if inputs == "features" else others if inputs == "labels" else _joined(X, [others])


def fit_per_label(base: Any, training: Training, inputs: str, seed: int, n_jobs: int | None) -> list[Any]:
    """A copy of `base` for each label. Where there is nothing to learn, the label's frequency stands in."""
    X, Y = to_matrix(training.table, base), training.Y

    def fit(label: int) -> Any:
        own = _inputs(X, Y, label, inputs)
        return (
            _fit_copy(base, own, Y[:, label], seed)
            if np.ptp(Y[:, label]) and own.shape[1]
            else float(Y[:, label].mean())
        )

    return for_each(fit, Y.shape[1], n_jobs)


class PerLabelModel(ForeignModel, frozen=True):
    """Binary relevance with another base classifier, whose template is `fitted`; stacked if `iterations` > 0."""

    base: list[Any]
    stacked: list[Any] = []  # noqa: RUF012
    inputs: str = "features"
    iterations: int = 0

    def predict(self, table: Table) -> Prediction:
        X = to_matrix(table, self.fitted)

        def apply(classifiers: list[Any], guess: np.ndarray, inputs: str) -> Prediction:
            labels, scores = np.empty_like(guess), np.empty(guess.shape)
            for label, own in enumerate(classifiers):
                result = (
                    (own > 0.5, own)
                    if isinstance(own, float)
                    else _predict(own, _inputs(X, guess, label, inputs), 1, True)
                )
                labels[:, [label]], scores[:, [label]] = result
            return Prediction(labels, scores)

        prediction = apply(self.base, np.zeros((len(table), len(self.labels)), np.uint8), "features")
        for _ in range(self.iterations):
            guess, prediction = prediction.labels, apply(self.stacked, prediction.labels, self.inputs)
            if np.array_equal(guess, prediction.labels):
                break
        return prediction
