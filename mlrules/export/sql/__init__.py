"""A model as one SELECT that gives its predictions."""

from typing import TYPE_CHECKING

from mlrules.base.errors import InputError, unknown
from mlrules.data.schema import Schema
from mlrules.export.sql.conditions import Conditions
from mlrules.export.sql.dialects import DIALECTS
from mlrules.export.sql.labels import label_expressions
from mlrules.export.sql.query import Query
from mlrules.models.model import Model

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner


def to_sql(model: "Learner", dialect: str, table: str) -> str:
    """One SELECT that gives the identifier columns of `table` and a fitted `model`'s 0/1 prediction for each label.

    Raises `InputError` if the dialect cannot express the model exactly.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it: scored rules or a rule list.
    dialect : "duckdb", "postgres" or "sqlite".
    table : the table to read. It may name a schema, as in ``sales.tickets``; a part that has a point in it
        goes in double quotes.
    """
    if not hasattr(model, "model_"):
        raise InputError("to_sql needs a fitted model; get one from mlrules.fit or mlrules.load_model")
    return write_select(model.model_, model.schema_, dialect, table)


def write_select(model: Model, schema: Schema, dialect: str, table: str) -> str:
    if dialect not in DIALECTS:
        raise unknown("dialect", dialect, DIALECTS)
    if model.cut is not None:
        raise InputError("a list under a study's common threshold has no form in SQL; fit the learner by itself")
    titles = {column.part_of or column.name: column.title or column.part_of or column.name for column in schema.columns}
    query = Query(DIALECTS[dialect], table, titles)
    outputs = [
        (titles[column.name], query.read(column.name, "copied into the result")) for column in schema.identifiers
    ]
    expressions = label_expressions(model, Conditions(query, model, schema))
    outputs += zip(model.labels, expressions, strict=True)
    header = [
        f"-- Written by mlrules export for {query.dialect.title}. It gives each row 1 or 0 for each label.",
        "-- It expects these columns. NULL is a missing value, and a cell that it cannot read stops it.",
        *(f"--   {line}" for line in query.expected_columns()),
    ]
    return "\n".join([*header, query.text(outputs)])
