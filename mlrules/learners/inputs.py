"""X and Y as Python programs give them: arrays, sparse matrices, frames and data sets."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.base.notices import tell
from mlrules.data.dataset import Dataset
from mlrules.data.frames import as_pandas
from mlrules.data.names import match_names
from mlrules.data.schema import Schema
from mlrules.data.table import Feature, Table
from mlrules.models.model import Model
from mlrules.reading.building import dataset_of_frames
from mlrules.reading.formats.frame import column_names, read_columns, read_frame
from mlrules.reading.new_rows import apply_schema, needed_columns
from mlrules.reading.source import Source


def training_data(estimator: BaseEstimator, X: Any, y: Any) -> Dataset:
    """Also records on the estimator what scikit-learn expects to find there about X."""
    if isinstance(X, Dataset):
        if y is not None:
            raise InputError("a data set brings its own labels; leave y out")
        validate_data(estimator, np.empty((0, len(X.table.features))), skip_check_array=True)
        return X
    X, y = paired(X, y)
    if not isinstance(X, pd.DataFrame):
        matrix = _matrix(estimator, X, reset=True)
        features, schema = _numbered(matrix.shape[1])
        Y, labels = label_matrix(estimator, y, matrix.shape[0])
        return Dataset("", Table(matrix, features), Y, labels, schema=schema)
    _record_columns(estimator, X)
    if 0 in X.shape:
        raise InputError(f"X has no {'rows' if X.shape[1] else 'features'} to learn from")
    data = dataset_of_frames(read_frame(X), *label_matrix(estimator, y, len(X)))
    if X.columns.equals(pd.RangeIndex(X.shape[1])):  # An array in all but name.
        return data.with_schema(msgspec.structs.replace(data.schema, is_positional=True))
    return data


def _record_columns(estimator: BaseEstimator, frame: pd.DataFrame) -> None:
    """As scikit-learn does, whose own look at a frame takes a twentieth of a small fit."""
    names = frame.columns.tolist()
    if set(map(type, names)) == {str}:
        estimator.n_features_in_ = len(names)
        estimator.feature_names_in_ = np.array(names, dtype=object)
    else:
        validate_data(estimator, frame, skip_check_array=True)


def paired(X: Any, y: Any) -> tuple[Any, Any]:
    """With frames as those of pandas. Rows are paired by position, so their indexes must not say otherwise."""
    have_indexes = isinstance(X, pd.DataFrame) and isinstance(y, pd.DataFrame)
    if have_indexes and not X.index.equals(y.index) and len(X) == len(y) and X.index.isin(y.index).all():
        raise InputError(
            "X and y have the same index in different orders; pass y.loc[X.index] to pair the rows by their index, "
            "or y.set_axis(X.index) to pair them by position"
        )
    return as_pandas(X), as_pandas(y)


def label_matrix(estimator: BaseEstimator, y: Any, n_rows: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """The 0/1 matrix, and the labels' names."""
    if y is None:
        raise InputError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    try:
        Y = y.toarray() if sparse.issparse(y) else np.asarray(y)
        is_binary = not np.any(pd.isna(Y)) and np.all((Y == 0) | (Y == 1))
    except (ValueError, TypeError):  # Such as lists of tags.
        is_binary = False
    if not is_binary:
        raise InputError("Unknown label type: y must hold only 0 and 1, with a column per label")
    if Y.ndim != 2 or len(Y) != n_rows or not Y.size:
        raise InputError(
            f"y must be a 0/1 matrix with {n_rows} rows and a column per label, not {Y.shape}; "
            "for one label, reshape it to one column"
        )
    names = y.columns.tolist() if isinstance(y, pd.DataFrame) else range(Y.shape[1])
    if len(set(names)) < len(names):
        raise InputError("two labels have the same name; rename one")
    labels = tuple(name if isinstance(name, str) else f"y{name}" for name in names)
    return (Y.astype(int) if Y.dtype == object else Y), labels


def in_label_order(y: Any, labels: Sequence[str]) -> Any:
    """A frame's columns in the model's order, found by name. Where no name is the model's, they count by position."""
    if not isinstance(y, pd.DataFrame):
        return y
    found = match_names(labels, [str(name) for name in y.columns])
    absent = [repr(label) for label, index in zip(labels, found, strict=True) if index is None]
    if len(absent) == len(labels):
        return y
    if absent:
        raise InputError(f"y lacks the label {listing(absent)}; add it, or correct its name")
    return y.iloc[:, found]


def new_rows(estimator: BaseEstimator, X: Any, schema: Schema, model: Model) -> Table:
    """X as the model's features."""
    used, X = model.used_features(), as_pandas(X)
    if isinstance(X, Dataset):
        source = Source.of_dataset(X)
    elif isinstance(X, pd.DataFrame):
        source = _frame_source(X, schema, model.features, used)
    else:
        source = _matrix_source(_matrix(estimator, X, reset=False), schema, model)
    table = apply_schema(schema, source, model.features, used)
    tell(*source.notices)
    return table


def _frame_source(frame: pd.DataFrame, schema: Schema, features: Sequence[Feature], used: set[int]) -> Source:
    names = column_names(frame)
    made_up = [column.name for column in schema.columns] if schema.is_positional else []
    # A model without names takes a frame by position, unless that uses the very names that were made up for it.
    if made_up and set(made_up).isdisjoint(frame.columns.tolist()):
        _check_width(len(names), len(made_up))
        names = made_up
    needed = needed_columns(schema, features, used, names)
    positions = [position for position, name in enumerate(names) if name in needed]
    return read_columns(frame, positions, [names[position] for position in positions])


def _matrix_source(matrix: Any, schema: Schema, model: Model) -> Source:
    """An array has the columns that the model was given, or only those that became features."""
    for feature in model.features:
        if feature.values and not feature.counts_from_zero:
            raise InputError(
                f"the model was fitted on a frame with the categories {feature.column!r}; "
                "give it a frame with named columns, or a data set"
            )
    if matrix.shape[1] != len(model.features):
        for columns in (schema.with_role("feature"), schema.columns):
            if matrix.shape[1] == len(columns):
                features = tuple(
                    Feature(column.name, "date" if column.kind == "date" else "numeric") for column in columns
                )
                return Source.of(Table(matrix, features), units=schema.units)
    _check_width(matrix.shape[1], len(model.features))
    return Source.of(Table(matrix, model.features), units=schema.units)


def _check_width(n_columns: int, expected: int) -> None:
    if n_columns != expected:
        raise InputError(f"X has {n_columns} columns, but the model has {expected}")


def _matrix(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    if sparse.issparse(X) and X.ndim == 2:
        limits.check(X.shape[1], limits.COLUMNS, "columns")
    try:
        X = validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
    except ValueError as error:
        remedy = "; give categories or text in a frame" if "string" in str(error) else ""
        raise InputError(f"{error}{remedy}") from None
    return sparse.csr_array(X) if sparse.issparse(X) else X


@lru_cache(1)  # Cross-validation asks for the same again and again.
def _numbered(n_features: int) -> tuple[tuple[Feature, ...], Schema]:
    features = tuple(Feature(f"x{index}") for index in range(n_features))
    return features, Schema.of(features, is_positional=True)
