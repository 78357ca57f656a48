"""Other people's scikit-learn-style estimators, as learners and as base classifiers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlrules.base.threads import for_each
from mlrules.data.table import Table
from mlrules.learners.estimator import Learner
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction, Section

# Below every margin that a classifier gives. It is finite, because measures subtract scores.
_FAR = 1e30


def to_matrix(table: Table, estimator: Any, complete: Sequence[int] = ()) -> Any:
    """Numbers only: a nominal feature with more than two values becomes a 0/1 column for each. NaN stays.

    In the `complete` features the estimator has never met a NaN. There, a category that it does not know lies halfway
    between the two that it does.
    """
    wide = {index for index, feature in enumerate(table.features) if len(feature.values) > 2}
    narrow = [index for index in range(len(table.features)) if index not in wide]
    X = table.select(narrow).X
    if np.isnan(X.data if table.is_sparse else X).any():
        X = _halfway(X, np.isin(narrow, complete))
    indicators = []
    for index in sorted(wide):
        codes = np.arange(len(table.features[index].values))
        indicators.append(table.column(index)[:, None] == codes)
    # scikit-learn's trees take a sparse matrix, and missing values, but not both at once.
    if table.is_sparse and (not _takes_sparse(estimator) or np.isnan(X.data).any()):
        X = X.toarray()
    return _joined(X, indicators)


def _halfway(X: Any, is_chosen: np.ndarray) -> Any:
    """A copy with 0.5 for NaN in the chosen columns."""
    X = X.copy()
    if sparse.issparse(X):
        X.data[np.isnan(X.data) & is_chosen[X.indices]] = 0.5
    else:
        X[np.isnan(X) & is_chosen] = 0.5
    return X


def complete_features(table: Table) -> tuple[int, ...]:
    """The nominal features that no row lacks."""
    n_missing = table.count_missing()
    return tuple(index for index, feature in enumerate(table.features) if feature.values and not n_missing[index])


def _joined(X: Any, more: Sequence[np.ndarray]) -> Any:
    """`X` with more columns on its right. It stays sparse if it is."""
    if sparse.issparse(X):
        return sparse.hstack([X, *map(sparse.csr_array, more)], format="csr", dtype=float)
    return np.hstack([X, *more])


def _takes_sparse(estimator: Any) -> bool:
    try:
        return get_tags(estimator).input_tags.sparse
    except AttributeError:  # It does not derive from scikit-learn's classes.
        return False


def _seeded_copy(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with every random state that was left open set from `seed`."""
    copy = clone(estimator, safe=hasattr(estimator, "get_params"))
    if hasattr(copy, "get_params") and hasattr(copy, "set_params"):
        params = copy.get_params()
        unset = [name for name in params if name.endswith("random_state") and params[name] is None]
        if unset:
            copy.set_params(**dict.fromkeys(unset, seed))
    elif getattr(copy, "random_state", 0) is None:
        copy.random_state = seed
    return copy


def _fit_copy(estimator: Any, X: Any, y: np.ndarray, seed: int) -> Any:
    copy = _seeded_copy(estimator, seed)
    copy.fit(X.copy(), y.astype(int))  # An estimator may change X in place.
    return copy


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=float)


def _as_columns(values: np.ndarray) -> np.ndarray:
    """A vector as a matrix of one column; a matrix as it is."""
    return values[:, None] if values.ndim == 1 else values


def _probabilities(fitted: Any, X: Any, n_labels: int, is_binary: bool) -> np.ndarray:
    """The probability of each label, from any of the forms that `predict_proba` gives."""
    given = fitted.predict_proba(X.copy())
    # Multiplying by the classes picks the column of class 1, or gives zeros if there is none.
    if isinstance(given, list):  # A matrix for each label, with a column for each class seen.
        classes_by_label = getattr(fitted, "classes_", [[0, 1]] * n_labels)
        columns = []
        for by_class, classes in zip(given, classes_by_label, strict=True):
            columns.append(by_class @ np.array(classes, float))
        return _dense(np.column_stack(columns))
    if is_binary:
        return _dense(given) @ np.array(getattr(fitted, "classes_", [0, 1]), float)
    return _dense(given)


def _predict(fitted: Any, X: Any, n_labels: int, is_binary: bool = False) -> Prediction:
    """An estimator's checked prediction. Its scores are probabilities, margins or just 0/1."""
    predicted = _dense(fitted.predict(X.copy()))
    if _gives_probabilities(fitted):
        scores = _probabilities(fitted, X, n_labels, is_binary or predicted.ndim == 1)
    elif hasattr(fitted, "decision_function"):
        scores = _dense(fitted.decision_function(X.copy()))
    else:
        scores = predicted
    labels, scores = _as_columns(predicted), _as_columns(scores)
    if not labels.shape == scores.shape == (X.shape[0], n_labels):
        raise ValueError(f"expected {X.shape[0]} × {n_labels} labels and scores, got {labels.shape} and {scores.shape}")
    if np.isnan(labels).any() or np.isnan(scores).any():
        raise ValueError("the estimator's predictions or scores contain NaN")
    if not np.isin(labels, (0, 1)).all() and not _is_regressor(fitted):
        raise ValueError("predict must return 0 or 1 for each label; give scores through predict_proba")
    return Prediction((labels >= 0.5).astype(np.uint8), scores)


def _last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _is_regressor(estimator: Any) -> bool:
    return isinstance(_last_step(estimator), RegressorMixin)


def _gives_probabilities(fitted: Any) -> bool:
    last = _last_step(fitted)
    if isinstance(last, OneVsRestClassifier):  # It asks only its first label's classifier, which may be a constant.
        return hasattr(last.estimator, "predict_proba")
    return hasattr(fitted, "predict_proba")


def _gives_margins(fitted: Any) -> bool:
    """Whether its scores can be any number, rather than probabilities or just its 0/1 predictions."""
    if _gives_probabilities(fitted):
        return False
    return hasattr(fitted, "decision_function") or _is_regressor(fitted)


def _gives_scores(fitted: Any) -> bool:
    return _gives_probabilities(fitted) or _gives_margins(fitted)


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

    def predict(self, table: Table) -> Prediction:
        prediction = self._predict_matrix(to_matrix(table, self.fitted, self.complete))
        if any(map(_gives_margins, self._scorers())):
            return _with_constants_outermost(prediction, self.frequencies)
        return prediction

    def size(self) -> dict[str, Any]:
        """Whatever figures the estimator records of itself."""
        return getattr(_last_step(self.fitted), "figures_", {})

    def gives_scores(self) -> bool:
        return all(map(_gives_scores, self._scorers()))

    def _predict_matrix(self, X: Any) -> Prediction:
        return _predict(self.fitted, X, len(self.labels))

    def _scorers(self) -> list[Any]:
        """The fitted estimators that the scores come from."""
        return [self.fitted]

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
        table, Y = training.table, training.Y
        fitted = _fit_copy(self.estimator, to_matrix(table, self.estimator), Y, seed)
        complete = complete_features(table)
        return ForeignModel(table.features, training.labels, fitted, complete, Y.mean(axis=0))


def _inputs(X: Any, labels: np.ndarray, label: int, inputs: str) -> Any:
    """What one label's classifier sees: the features, the other labels, or both."""
    if inputs == "features":
        return X
    others = np.delete(labels, label, axis=1).astype(float)
    if inputs == "labels":
        return others
    return _joined(X, [others])


def fit_per_label(base: Any, training: Training, inputs: str, seed: int, n_jobs: int | None) -> list[Any]:
    """A copy of `base` for each label. Where there is nothing to learn, the label's frequency stands in."""
    X, Y = to_matrix(training.table, base), training.Y

    def fit(label: int) -> Any:
        columns, y = _inputs(X, Y, label, inputs), Y[:, label]
        is_constant = np.ptp(y) == 0
        if is_constant or columns.shape[1] == 0:
            return float(y.mean())
        return _fit_copy(base, columns, y, seed)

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

    def _scorers(self) -> list[Any]:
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
            prediction = _predict(classifier, _inputs(X, guess, label, inputs), 1, is_binary=True)
            labels[:, [label]] = prediction.labels
            scores[:, [label]] = prediction.scores
    return Prediction(labels, scores)
