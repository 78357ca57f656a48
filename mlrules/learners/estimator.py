"""The scikit-learn side of every learner."""

import inspect
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self, cast, get_type_hints

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

import mlrules
from mlrules import __version__
from mlrules.base.errors import InputError
from mlrules.base.parameters import Seed, checked
from mlrules.base.text import unused_name
from mlrules.data.dataset import Dataset
from mlrules.data.schema import Schema
from mlrules.data.table import Table
from mlrules.learners.inputs import in_label_order, label_matrix, new_rows, paired, training_data
from mlrules.learners.training import Training
from mlrules.models.confidence import COLUMN, confidences, required_calibration
from mlrules.models.file import Origin, can_be_stored
from mlrules.models.model import Model, Prediction, Reason
from mlrules.models.privacy import only_tested
from mlrules.models.rule import RuleModel
from mlrules.reading.checks.drift import with_profiles
from mlrules.reading.new_rows import apply_schema
from mlrules.reading.source import Source


class Learner(ClassifierMixin, BaseEstimator):
    """A multi-label classifier whose fitted state is a plain `model_`, and the `schema_` that leads rows to it.

    A subclass stores its parameters, whose annotations are also their constraints, and implements `_learn`.
    """

    # Raise this in a subclass whenever the same input gives another model, so that stored units are refitted.
    algorithm_version: ClassVar[int] = 1
    _label_dtype: Any = int
    model_: Model
    schema_: Schema
    origin_: Origin
    summary_: Any  # Only from `mlrules.fit`: how the learner did on held-out rows.
    random_state: Any

    def _learn(self, training: Training, seed: int) -> Model:
        raise NotImplementedError

    @classmethod
    def parameter_names(cls) -> list[str]:
        return sorted(inspect.signature(cls).parameters)

    def sharing_key(self) -> Hashable:
        """Learners with the same key have costly work in common, so a run fits them together."""
        return None

    def relative_cost(self) -> float:
        """A rough fit time relative to binary relevance, so that a run can start the long units first."""
        return 1

    def runs_foreign_code(self) -> bool:
        return False

    def tunes_threshold(self) -> bool | None:
        """Whether it takes its threshold from the data. None where that is up to someone else's code."""
        is_ours = type(self).__module__.startswith("mlrules.") and getattr(self, "base_estimator", None) is None
        return bool(getattr(self, "optimize", None)) if is_ours else None

    def check_parameters(self) -> None:
        for name, annotation in _annotations(cast(Any, type(self))).items():
            value = getattr(self, name)
            if name != "random_state":
                checked(name, value, annotation)
            elif not isinstance(value, np.random.RandomState):
                checked(name, value, Seed | None)

    def check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        """Raise what `_learn` would for these labels, so that a run can refuse before any training."""

    def labels_with_thresholds(self, data: Dataset) -> set[int]:
        """The labels for which its model can be given a threshold of their own."""
        return set()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn a model, and return the estimator.

        Parameters
        ----------
        X : the rows, as a frame, an array, a sparse matrix or a `Dataset`. Categories and text need a frame or a
            `Dataset`.
        y : the 0/1 matrix with a column for each label; a frame also names them. None if `X` is a `Dataset`.
        """
        return self.fit_training(*self._prepare(X, y))

    def _prepare(self, X: Any, y: Any) -> tuple[Training, int]:
        self.check_parameters()
        data = training_data(self, X, y)
        data.require_features(getattr(self, "use_dates", False))
        self.check_labels(data.label_names, data.parents)
        self._label_dtype = int if data is X else data.Y.dtype
        training = Training(data)
        if isinstance(self.random_state, int | np.integer):
            return training, int(self.random_state)
        return training, int(check_random_state(self.random_state).randint(2**31))

    def fit_training(self, training: Training, seed: int) -> Self:
        """Where Python, the `fit` command and a run's workers all arrive."""
        model = self._learn(training, seed)
        origin = Origin(type(self).__name__, self.settings_to_store(), data=training.data.name, n_rows=len(training.Y))
        return self.adopt_learned(model, training.schema, origin, training.table_with(model.features), training.data)

    def adopt_learned(self, model: Model, schema: Schema, origin: Origin, table: Table, data: Dataset) -> Self:
        """`table` has the rows of `data` with the model's features."""
        schema = with_profiles(schema, table, data.table.texts, model.used_features(), model.tested_categories())
        if can_be_stored(model):
            model, schema = only_tested(model, schema)
        return self.adopt(model, schema, origin)

    def settings_to_store(self) -> dict[str, Any]:
        settings = self.get_params(deep=False)
        settings.pop("n_jobs", None)  # It suits this machine, and changes no result.
        if isinstance(settings.get("random_state"), np.random.RandomState):
            settings["random_state"] = None
        return settings

    def adopt(self, model: Model, schema: Schema, origin: Origin, release: str = __version__) -> Self:
        self.model_, self.schema_, self.origin_ = model, schema, origin
        self.release_ = release  # Of mlrules, when the model was made.
        self.classes_ = np.tile([0, 1], (len(model.labels), 1))  # The one form that all scorers accept.
        return self

    def model_rows(self, X: Any) -> Table:
        check_is_fitted(self, "model_")
        return new_rows(self, X, self.schema_, self.model_)

    def own_rows(self, data: Dataset) -> Table:
        """For rows of the data set that it was fitted on, about which there is nothing to tell the user."""
        return apply_schema(self.schema_, Source.of_dataset(data), self.model_.features, self.model_.used_features())

    def predict_own(self, data: Dataset) -> Prediction:
        return self.model_.predict(self.own_rows(data))

    def predict(self, X: Any) -> np.ndarray:
        """The 0/1 matrix with a column for each label.

        Parameters
        ----------
        X : the new rows, as a frame, an array, a sparse matrix or a `Dataset`.
        """
        rows = self.model_rows(X)
        return self.model_.predict(rows).labels.astype(self._label_dtype)

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each row and label, the estimated probability that the label is present.

        Parameters
        ----------
        X : the new rows, as a frame, an array, a sparse matrix or a `Dataset`.
        """
        rows = self.model_rows(X)
        return self.model_.predict(rows).scores

    def predict_confidence(self, X: Any) -> np.ndarray:
        """For each row, the probability that its whole set of predicted labels is right.

        It is calibrated on held-out rows, so the model must come from `mlrules.fit` or `mlrules fit`.

        Parameters
        ----------
        X : the new rows, as a frame, an array, a sparse matrix or a `Dataset`.
        """
        check_is_fitted(self, "model_")
        calibration = required_calibration(self.origin_)
        rows = self.model_rows(X)
        return confidences(calibration, self.model_, rows, self.model_.predict(rows))

    def predict_frame(self, X: Any, *, confidence: bool = False) -> pd.DataFrame:
        """The 0/1 predictions, with the index of `X` and a column for each label under its name.

        Parameters
        ----------
        X : the new rows, as a frame, an array, a sparse matrix or a `Dataset`.
        confidence : add a column ``confidence``, as `predict_confidence` gives it.
        """
        rows = self.model_rows(X)
        model = self.model_
        prediction = model.predict(rows)
        frame = pd.DataFrame(prediction.labels.astype(int), _index_of(X, len(rows)), list(model.labels))
        if confidence:
            calibration = required_calibration(self.origin_)
            frame[unused_name(COLUMN, model.labels)] = confidences(calibration, model, rows, prediction)
        return frame

    def explain(self, X: Any) -> pd.DataFrame:
        """Why each label is predicted for each row: a line for each reason.

        The columns are `row` (from the index of `X`), `label`, `rule` (its number in the printed model, where a rule
        is the reason), `points` (for scored rules), `verdict` (for other models: 1, as the reason alone
        gives the label) and `text`.

        Parameters
        ----------
        X : the new rows, as a frame, an array, a sparse matrix or a `Dataset`.
        """
        rows = self.model_rows(X)
        reasons = pd.DataFrame(list(self.model_.reasons(rows)), columns=list(Reason._fields)).drop(columns="body")
        reasons = reasons.astype({"row": int, "label": int, "rule": "Int64", "points": "Float64", "verdict": "Int64"})
        index, labels = _index_of(X, len(rows)), np.array(self.model_.labels, dtype=object)
        return reasons.assign(row=index.to_flat_index()[reasons["row"]], label=labels[reasons["label"]])

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of rows with every label right. The labels of a frame or a data set are matched by name.

        Parameters
        ----------
        X : the new rows, as a frame, an array, a sparse matrix or a `Dataset`.
        y : their true labels, as a 0/1 matrix; None for those of a `Dataset`.
        sample_weight : a weight for each row; None counts all alike.
        """
        check_is_fitted(self, "model_")
        if isinstance(X, Dataset) and y is None:
            y = pd.DataFrame(X.Y, columns=list(X.label_names))
            if "tag_column" in X.schema.labels:  # A tag that no row has is absent, not unknown.
                y = y.assign(**{label: 0 for label in self.model_.labels if label not in X.label_names})
        X, y = paired(X, y)
        predicted = self.predict(X)
        truth, _ = label_matrix(self, in_label_order(y, self.model_.labels), len(predicted))
        if truth.shape != predicted.shape:
            raise InputError(f"y has {truth.shape[1]} columns, but the model has {predicted.shape[1]} labels")
        return float(np.average((truth == predicted).all(axis=1), weights=sample_weight))

    def _html_repr(self) -> str:
        """What scikit-learn hands to a notebook: the model if it can be read, and otherwise the usual diagram."""
        if hasattr(self, "model_") and can_be_stored(self.model_):
            return mlrules.to_html(self, fragment=True)
        return estimator_html_repr(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = tags.target_tags.single_output = False
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


class RuleLearner(Learner):
    """A learner whose model is made of rules."""

    @property
    def rules_(self) -> RuleModel:
        """The fitted rules; print them to read them."""
        if not isinstance(self.model_, RuleModel):
            raise AttributeError("with a base_estimator there are no rules")
        return self.model_


def _index_of(X: Any, n_rows: int) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(n_rows)


@cache
def _annotations(estimator: Any) -> dict[str, Any]:
    hints = get_type_hints(estimator.__init__, include_extras=True)
    return {name: hints[name] for name in estimator.parameter_names() if name in hints}
