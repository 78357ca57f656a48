"""A row's confidence in SQL, in the steps of `models.confidence`."""

from collections.abc import Sequence

from mlrules.export.sql.query import Query, total
from mlrules.models.confidence import LEAST_CHANCE, LOG_PRODUCT_RANGE, STEPS
from mlrules.models.judgement import Calibration


def confidence_expression(query: Query, chances: Sequence[str], calibration: Calibration) -> str:
    """`chances` has an expression for each label that counts: the chance that its prediction is right."""
    dialect = query.dialect
    number = dialect.number
    query.add_step("product", "The logarithm of the product of the chances that each label is right")
    terms = [f"\n    + ln({dialect.clipped(chance, LEAST_CHANCE, 1)})" for chance in chances]
    log_product = query.add("product", "log", dialect.clipped(total("0", terms), *LOG_PRODUCT_RANGE))
    low = f"{number(calibration.low)} * {log_product}"
    high = f"{number(calibration.high)} * ln(1 - exp({log_product}))"
    probability = dialect.expit(f"{low} - {high} + {number(calibration.intercept)}")
    return f"floor({probability} * {STEPS} + {number(0.5)}) / {number(STEPS)}"
