"""The scikit-learn side of every learner."""

import inspect
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, ClassVar, Self, cast, get_type_hints

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.base.parameters import Seed, checked
from mlrules.base.progress import log
from mlrules.data.frames import from_frame
from mlrules.data.matching import conform
from mlrules.data.table import Feature, Table
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction
from mlrules.models.rule import RuleModel


class Learner(ClassifierMixin, BaseEstimator):
    """A multi-label classifier whose fitted state is one plain `model_`.

    A subclass stores its parameters, whose annotations are also their constraints, and implements `_learn`.
    """

    # Raise this in a subclass whenever the same input gives another model, so that stored units are refitted.
    _version: ClassVar[int] = 1
    _label_dtype: Any = int
    model_: Model
    random_state: Any

    def _learn(self, training: Training, seed: int) -> Model:
        raise NotImplementedError

    @classmethod
    def _parameter_names(cls) -> list[str]:
        return sorted(inspect.signature(cls).parameters)

    def _sharing_key(self) -> Hashable:
        """Learners with the same key have costly work in common, so a run fits them together."""
        return None

    def _cost(self) -> float:
        """A rough fit time relative to binary relevance, so that a run can start the long units first."""
        return 1

    def _runs_foreign_code(self) -> bool:
        return False

    def _check_parameters(self) -> None:
        for name, annotation in _annotations(cast(Any, type(self))).items():
            value = getattr(self, name)
            if name != "random_state":
                checked(name, value, annotation)
            elif not isinstance(value, np.random.RandomState):
                checked(name, value, Seed | None)

    def _check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        """Raise what `_learn` would for these labels, so that a run can refuse before any training."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from `X` (array, sparse matrix or data frame) and the 0/1 label matrix `y`."""
        training, seed = self._prepare(X, y)
        return self._adopt(self._learn(training, seed))

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.classes_ = np.tile([0, 1], (len(model.labels), 1))  # The one form that all scorers accept.
        return self

    def _prepare(self, X: Any, y: Any) -> tuple[Training, int]:
        self._check_parameters()
        table = self._to_table(X, reset=True)
        Y, labels = self._to_labels(y, len(table))
        state = self.random_state
        seed = state if isinstance(state, int | np.integer) else check_random_state(state).randint(2**31)
        return Training(table, Y, labels), int(seed)

    def predict(self, X: Any) -> np.ndarray:
        """The 0/1 label matrix."""
        return self._predict(X).labels.astype(self._label_dtype)

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each row and label, the estimated probability that the label is present."""
        return self._predict(X).scores

    def _predict(self, X: Any) -> Prediction:
        check_is_fitted(self, "model_")
        table, features = self._to_table(X, reset=False), self.model_.features
        # A model that was fitted on an array has made-up names, so a frame's columns then count by position.
        is_named = "x0" in getattr(X, "columns", ()) or any(f.name != f"x{i}" for i, f in enumerate(features))
        if isinstance(X, pd.DataFrame) and is_named:
            notices: list[str] = []
            table = conform(table, features, self.model_.used_features(), notices)
            for notice in notices:
                log.warning("%s", notice)
            return self.model_.predict(table)
        if worded := [f.column for f in features if not f.counts_from_zero]:
            raise InputError(
                f"the model was fitted on a frame with the categories {worded[0]!r}; give it a frame with named columns"
            )
        if len(table.features) != len(features):
            raise InputError(f"X has {len(table.features)} columns, but the model has {len(features)}")
        return self.model_.predict(Table(table.X, features))

    def _to_table(self, X: Any, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            if reset:
                validate_data(self, X, skip_check_array=True)
                if 0 in X.shape:
                    raise InputError(f"X has no {'rows' if X.shape[1] else 'features'} to learn from")
            return from_frame(X)
        if sparse.issparse(X) and X.ndim == 2:
            limits.check(X.shape[1], limits.COLUMNS, "columns")
        try:
            X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
        except ValueError as error:
            remedy = "; give categories or text in a pandas frame" if "string" in str(error) else ""
            raise InputError(f"{error}{remedy}") from None
        return Table(sparse.csr_array(X) if sparse.issparse(X) else X, _numbered_features(X.shape[1]))

    def _to_labels(self, y: Any, n_rows: int) -> tuple[np.ndarray, tuple[str, ...]]:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        Y = y.toarray() if sparse.issparse(y) else np.asarray(y)
        if pd.isna(Y).any() or not ((Y == 0) | (Y == 1)).all():
            raise InputError("Unknown label type: y must hold only 0 and 1, with a column per label")
        if Y.ndim != 2 or len(Y) != n_rows or not Y.size:
            raise InputError(
                f"y must be a 0/1 matrix with {n_rows} rows and a column per label, not {Y.shape}; for one "
                "label, reshape it to one column"
            )
        self._label_dtype = Y.dtype if Y.dtype != object else np.dtype(int)
        names = y.columns if isinstance(y, pd.DataFrame) else range(Y.shape[1])
        if len(set(names)) < len(names):
            raise InputError("two labels have the same name; rename one")
        return Y, tuple(name if isinstance(name, str) else f"y{name}" for name in names)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = tags.target_tags.single_output = False
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class RuleLearner(Learner):
    @property
    def rules_(self) -> RuleModel:
        """The fitted rules; print them to read them."""
        if not isinstance(self.model_, RuleModel):
            raise AttributeError("with a base_estimator there are no rules")
        return self.model_


@lru_cache(1)
def _numbered_features(n_features: int) -> tuple[Feature, ...]:
    return tuple(Feature(f"x{index}") for index in range(n_features))


@cache
def _annotations(estimator: Any) -> dict[str, Any]:
    hints = get_type_hints(estimator.__init__, include_extras=True)
    return {name: hints[name] for name in estimator._parameter_names() if name in hints}
