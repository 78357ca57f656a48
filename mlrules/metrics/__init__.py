"""Evaluation measures by name. Each knows its direction. `registry` says how to add one."""

from mlrules.metrics.metric import Metric, Outcome, ZeroDivision
from mlrules.metrics.registry import (
    DEFAULT_METRICS,
    METRICS,
    RECORDED,
    TRAINING,
    evaluate,
    evaluate_stored,
    get_metric,
    register,
)

__all__ = [
    "DEFAULT_METRICS",
    "METRICS",
    "RECORDED",
    "TRAINING",
    "Metric",
    "Outcome",
    "ZeroDivision",
    "evaluate",
    "evaluate_stored",
    "get_metric",
    "register",
]
