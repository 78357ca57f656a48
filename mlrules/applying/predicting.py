"""Applying a stored model to a file: the work of `predict`."""

from pathlib import Path
from typing import Any

import numpy as np

from mlrules.applying.writing import OutputColumns
from mlrules.base.errors import place
from mlrules.base.progress import log
from mlrules.data.names import match_names
from mlrules.data.table import Table
from mlrules.models.file import ModelFile
from mlrules.models.model import Model
from mlrules.reading.formats.choice import read_source
from mlrules.reading.loading import is_catalog_name, load_named
from mlrules.reading.new_rows import apply_schema
from mlrules.reading.options import ReadingOptions
from mlrules.reading.screening import IDENTIFIER, unusable_columns
from mlrules.reading.source import Source

_ROWS_AT_ONCE = 2000  # Explaining keeps every round of every row.


def read_rows(
    file: ModelFile, data: str, options: ReadingOptions, data_dir: Path | None
) -> tuple[Table, OutputColumns]:
    """The rows in the model's terms, and their identifier columns."""
    model = file.model
    if is_catalog_name(data):
        source = Source.of(load_named(data, data_dir).table)
        return apply_schema(file.schema, source, model.features, model.used_features()), []
    with place(data):
        source = read_source(Path(data), options)
        rows = apply_schema(file.schema, source, model.features, model.used_features(), options.columns)
    identifiers = _identifiers(file, source)
    if source.has_skipped_rows and not identifiers:
        source.notices.append(
            "warning: skipped rows get no prediction, so the output does not line up with this file. "
            "Remove them, write ? for missing values, or add an id column"
        )
    for notice in source.notices:
        log.warning("%s: %s", data, notice)
    return rows, [(name, source.cells(name).strings().tolist()) for name in identifiers]


def _identifiers(file: ModelFile, source: Source) -> list[str]:
    """The columns that were identifiers in training or, if it has none of them, those that look like one."""

    def present(names: list[str]) -> list[str]:
        return [source.names[index] for index in match_names(names, source.names) if index is not None]

    if known := present([column.name for column in file.schema.with_role("identifier")]):
        return known
    taken = set(present([*(column.name for column in file.schema.with_role("feature")), *file.model.labels]))
    others = source.as_table([name for name in source.names if name not in taken])
    return [name for name, reason in unusable_columns(others).items() if reason == IDENTIFIER]


def prediction_columns(
    model: Model, rows: Table, identifiers: OutputColumns, scores: bool, explain: bool
) -> OutputColumns:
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
        add("explanation", _explanations(model, rows))
    return [*identifiers, *columns]


def _explanations(model: Model, rows: Table) -> list[str]:
    explanations = []
    for part in np.array_split(np.arange(len(rows)), len(rows) // _ROWS_AT_ONCE + 1):
        for reasons in model.explain(rows.take(part)):
            explanations.append(" | ".join(f"{model.labels[label]}: {why}" for label, why in reasons.items()))
    return explanations
