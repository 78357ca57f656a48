"""A model as one SELECT that gives its predictions."""

from typing import TYPE_CHECKING

from mlrules.base.errors import InputError, unknown
from mlrules.base.text import unused_name
from mlrules.data.schema import Schema
from mlrules.export.sql.conditions import Conditions
from mlrules.export.sql.confidence import confidence_expression
from mlrules.export.sql.dialects import DIALECTS
from mlrules.export.sql.labels import decisions_of
from mlrules.export.sql.query import Query
from mlrules.models.confidence import COLUMN, required_calibration, untrained_labels
from mlrules.models.judgement import Calibration
from mlrules.models.model import Model

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner


def to_sql(model: "Learner", dialect: str, table: str, *, confidence: bool = False) -> str:
    """One SELECT that gives the identifier columns of `table` and a fitted `model`'s 0/1 prediction for each label.

    Raises `InputError` if the dialect cannot express the model exactly.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it: scored rules or a rule list.
    dialect : "duckdb", "postgres" or "sqlite".
    table : the table to read. It may name a schema, as in ``sales.tickets``; a part that has a point in it
        goes in double quotes.
    confidence : add a column ``confidence``, as `predict_confidence` gives it.
    """
    if not hasattr(model, "model_"):
        raise InputError("to_sql needs a fitted model; get one from mlrules.fit or mlrules.load_model")
    calibration = required_calibration(model.origin_) if confidence else None
    return write_select(model.model_, model.schema_, dialect, table, calibration)


def write_select(model: Model, schema: Schema, dialect: str, table: str, calibration: Calibration | None = None) -> str:
    """With a `calibration`, it ends in a column for the confidence."""
    if dialect not in DIALECTS:
        raise unknown("dialect", dialect, DIALECTS)
    if model.cut is not None:
        raise InputError("a list under a study's common threshold has no form in SQL; fit the learner by itself")
    titles = {column.input_name: column.title or column.input_name for column in schema.columns}
    query = Query(DIALECTS[dialect], table, titles)
    outputs = [
        (titles[column.name], query.read(column.name, "copied into the result")) for column in schema.identifiers
    ]
    decisions = decisions_of(model, Conditions(query, model, schema), with_chances=calibration is not None)
    outputs += zip(model.labels, decisions.labels, strict=True)
    header = [f"-- Written by mlrules export for {query.dialect.title}. It gives each row 1 or 0 for each label."]
    if calibration:
        untrained = untrained_labels(model)
        chances = [chance for label, chance in enumerate(decisions.chances) if label not in untrained]
        name = unused_name(COLUMN, {query.dialect.as_it_sees(name) for name, _ in outputs})
        outputs.append((name, confidence_expression(query, chances, calibration)))
        header.append(f'-- "{name}" is the probability that all of them are right, calibrated on held-out rows.')
    header.append("-- It expects these columns. NULL is a missing value, and a cell that it cannot read stops it.")
    header += (f"--   {line}" for line in query.expected_columns())
    return "\n".join([*header, query.text(outputs)])
