"""Handling other people's classifiers: the matrices that they take, copies of them, and what they predict."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin, clone
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlrules.data.table import Table
from mlrules.models.model import Prediction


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
    return with_columns(X, indicators)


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


def with_columns(X: Any, more: Sequence[np.ndarray]) -> Any:
    """`X` with more columns on its right. It stays sparse if it is."""
    if sparse.issparse(X):
        return sparse.hstack([X, *map(sparse.csr_array, more)], format="csr", dtype=float)
    return np.hstack([X, *more])


def _takes_sparse(estimator: Any) -> bool:
    try:
        return get_tags(estimator).input_tags.sparse
    except AttributeError:  # It does not derive from scikit-learn's classes.
        return False


def seeded_copy(estimator: Any, seed: int) -> Any:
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


def fit_on_copies(estimator: Any, X: Any, y: np.ndarray, **keywords: Any) -> Any:
    """The estimator, fitted. It gets copies of the data, as it may change them in place."""
    estimator.fit(X.copy(), y.astype(int), **keywords)
    return estimator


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


def checked_prediction(fitted: Any, X: Any, n_labels: int, is_binary: bool = False) -> Prediction:
    """An estimator's checked prediction. Its scores are probabilities, margins or just 0/1."""
    predicted = _dense(fitted.predict(X.copy()))
    if gives_probabilities(fitted):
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
    if not np.isin(labels, (0, 1)).all() and not is_regressor(fitted):
        raise ValueError("predict must return 0 or 1 for each label; give scores through predict_proba")
    return Prediction((labels >= 0.5).astype(np.uint8), scores)


def last_step(estimator: Any) -> Any:
    """The estimator that ends a pipeline; any other as it is."""
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def is_regressor(estimator: Any) -> bool:
    return isinstance(last_step(estimator), RegressorMixin)


def gives_probabilities(fitted: Any) -> bool:
    last = last_step(fitted)
    if isinstance(last, OneVsRestClassifier):  # It asks only its first label's classifier, which may be a constant.
        return hasattr(last.estimator, "predict_proba")
    return hasattr(fitted, "predict_proba")


def gives_margins(fitted: Any) -> bool:
    """Whether its scores can be any number, rather than probabilities or just its 0/1 predictions."""
    if gives_probabilities(fitted):
        return False
    return hasattr(fitted, "decision_function") or is_regressor(fitted)


def gives_scores(fitted: Any) -> bool:
    """Whether it says more than 0 or 1."""
    return gives_probabilities(fitted) or gives_margins(fitted)
