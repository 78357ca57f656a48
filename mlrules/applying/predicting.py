"""Fitting a model on a user's table, and applying it to another: the work of `fit` and `predict`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mlrules.applying.writing import Columns
from mlrules.base.errors import InputError, listing, place
from mlrules.base.progress import log
from mlrules.data.dataset import Dataset
from mlrules.data.matching import conform
from mlrules.data.names import match_names
from mlrules.data.table import Table
from mlrules.learners.estimator import Learner
from mlrules.learners.training import Training
from mlrules.models.file import ModelFile, Origin
from mlrules.models.model import Model
from mlrules.reading.formats.choice import read_source
from mlrules.reading.loading import is_catalog_name, load_named
from mlrules.reading.screening import IDENTIFIER, unusable_columns
from mlrules.reading.source import Habit

_ROWS_AT_ONCE = 2000  # Explaining keeps every round of every row.


def fit_model(name: str, learner: Learner, data: Dataset, columns: Mapping[str, str]) -> tuple[Model, Origin]:
    data.require_features()
    learner._check_labels(data.label_names, data.parents)
    training = Training(data.table, data.Y, data.label_names, data.parents)
    model = learner._learn(training, learner.random_state)
    if objective := getattr(learner, "optimize", None):
        _warn_of_blanket_labels(model, training, objective)
    params = {key: value for key, value in learner.get_params().items() if key != "n_jobs"}
    identifiers = tuple(column for column, why in data.left_out.items() if why == IDENTIFIER)
    habits = {column: habit for column, habit in data.habits.items() if habit != ("", "")}
    return model, Origin(type(learner).__name__, params, name, data.name, len(data), identifiers, dict(columns), habits)


def _warn_of_blanket_labels(model: Model, training: Training, objective: str) -> None:
    """Where the features tell nothing, F1 is highest if a label is always predicted, however rare it is."""
    is_blanket = model.predict(training.table).labels.all(axis=0) & (training.Y.mean(axis=0) < 0.5)
    if is_blanket.any():
        log.warning(
            "warning: predicted for every row, though most rows lack it: %s. The features do not tell its rows apart, "
            "and then this is best for %s. To predict only what is likely, pass --param optimize=hamming_accuracy",
            listing(repr(model.labels[label]) for label in np.flatnonzero(is_blanket)),
            objective,
        )


def read_rows(file: ModelFile, data: str, columns: Mapping[str, str], data_dir: Path | None) -> tuple[Table, Columns]:
    """The rows in the model's terms, and their identifier columns."""
    model, notices = file.model, list[str]()
    needed = model.used_features()
    if is_catalog_name(data):
        return conform(load_named(data, data_dir).table, model.features, needed), []
    with place(data):
        source = read_source(Path(data))
        # Each column is read as it was in training, whatever these rows alone would suggest.
        kinds = {f.column: "text" if f.kind == "nominal" else f.kind for f in map(model.features.__getitem__, needed)}
        hints = dict.fromkeys(source.names, "text")
        for given in (kinds, {name: kind for name, kind in {**file.origin.columns, **columns}.items() if "_" in kind}):
            hints |= {
                source.names[i]: kind
                for i, kind in zip(match_names(list(given), source.names), given.values(), strict=True)
                if i is not None
            }
        trained = match_names(list(kinds), source.names)
        source.habits = {
            source.names[i]: file.origin.habits.get(name, Habit("", ""))
            for name, i in zip(kinds, trained, strict=True)
            if i is not None
        }
        table = source.to_table(hints)
        inputs = match_names(sorted({model.features[index].column for index in needed}), source.names)
        if twice := source.repeated.intersection(source.names[index] for index in inputs if index is not None):
            raise InputError(f"several columns are named {min(twice)!r}; rename or remove all but one")
        used = table.select([index for index in inputs if index is not None])
        rows = conform(used, model.features, () if source.absent_is_zero else needed, notices)
    identifiers = _identifiers(file, table)
    if source.has_skipped_rows and not identifiers:
        notices.append(
            "warning: skipped rows get no prediction, so the output does not line up with this file. "
            "Remove them, write ? for missing values, or add an id column"
        )
    for notice in source.notices + notices:
        log.warning("%s: %s", data, notice)
    return rows, [(source.names[index], table.strings(index).tolist()) for index in identifiers]


def _identifiers(file: ModelFile, table: Table) -> list[int]:
    names = [feature.name for feature in table.features]
    if known := [index for index in match_names(file.origin.identifiers, names) if index is not None]:
        return known
    taken = match_names([*{feature.column for feature in file.model.features}, *file.model.labels], names)
    reasons = unusable_columns(table, settled={names[index] for index in taken if index is not None})
    return [names.index(name) for name, why in reasons.items() if why == IDENTIFIER]


def prediction_columns(model: Model, rows: Table, identifiers: Columns, scores: bool, explain: bool) -> Columns:
    prediction = model.predict(rows)
    columns: list[tuple[str, Any]] = list(zip(model.labels, prediction.labels.T.tolist(), strict=True))
    taken = {*model.labels, *(name for name, _ in identifiers)}

    def add(name: str, cells: list[Any]) -> None:
        while name in taken:
            name += "_"
        taken.add(name)
        columns.append((name, cells))

    if scores:
        for label, cells in zip(model.labels, prediction.scores.T.round(4).tolist(), strict=True):
            add(f"{label} score", cells)
    if explain:
        parts = np.array_split(np.arange(len(rows)), len(rows) // _ROWS_AT_ONCE + 1)
        reasons = (own for part in parts for own in model.explain(rows.take(part)))
        add(
            "explanation",
            [" | ".join(f"{model.labels[label]}: {why}" for label, why in own.items()) for own in reasons],
        )
    return [*identifiers, *columns]
