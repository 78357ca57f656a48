"""A user's own metric, which goes by its import path.

The path also states its direction, so that a report can rank by it from scores.csv alone, without running its code.
"""

import inspect
import math
import numbers
import re
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from mlrules.base.errors import InputError
from mlrules.metrics.metric import Metric, Outcome, ZeroDivision

_WORDS_FOR_LOSS = {"loss", "error", "errors", "cost"}
_NAMES_FOR_SCORES = {"scores", "y_score", "y_scores", "y_prob", "y_proba"}
DIRECTION_RULE = "lower is better only if the function's name has the word loss, error or cost"


def is_custom(name: str) -> bool:
    """Whether the metric's name is an import path."""
    return "." in name or ":" in name


def stored_metric(path: str) -> Metric:
    """What the path alone tells of a metric: enough to report its stored values."""
    function_name = re.split(r"[.:]", path)[-1]
    words = function_name.lower().split("_")
    return Metric(path, higher_is_better=_WORDS_FOR_LOSS.isdisjoint(words), compute=None, is_share=False)


def custom_metric(path: str, function: Callable[..., Any]) -> Metric:
    """The metric that calls `function` with the truth, and with the predictions, the scores or both."""
    metric = stored_metric(path)
    if getattr(function, "higher_is_better", metric.higher_is_better) != metric.higher_is_better:
        raise InputError(f"the name of {path} contradicts its higher_is_better: {DIRECTION_RULE}; rename it")
    wanted = _wanted_arrays(path, function)

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        # Copies, so that it cannot change what other metrics see; and signed, so that 0 - 1 is not 255.
        arrays = {
            "truth": outcome.truth.astype(np.int64),
            "predicted": outcome.predicted.astype(np.int64),
            "scores": outcome.scores.astype(float),
        }
        return _call(path, function, [arrays[name] for name in wanted])

    return metric._replace(compute=compute, uses_scores="scores" in wanted)


def _wanted_arrays(path: str, function: Callable[..., Any]) -> list[str]:
    """The fields of an `Outcome` that the function's required parameters ask for."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A compiled function may have no signature.
        return ["truth", "predicted"]
    required = [
        parameter
        for parameter in parameters
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    wanted = ["truth"]
    for parameter in required[1:]:
        wanted.append("scores" if parameter.name.lower() in _NAMES_FOR_SCORES else "predicted")
    needs_keyword = any(parameter.kind is parameter.KEYWORD_ONLY for parameter in required)
    if needs_keyword or len(wanted) < 2 or len(set(wanted)) < len(wanted):
        given = ", ".join(parameter.name for parameter in required)
        raise InputError(
            f"{path} takes ({given}); a metric takes (truth, predicted), (truth, scores) or (truth, predicted, scores)"
        )
    return wanted


def _call(path: str, function: Callable[..., Any], arrays: list[np.ndarray]) -> float:
    """The function's value, if it is one that scores.csv can hold."""
    try:
        value = function(*arrays)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        where = frames[1] if len(frames) > 1 else frames[0]  # The first is this call.
        raise InputError(
            f"the metric {path} failed at {where.filename}, line {where.lineno}: {type(error).__name__}: {error}; "
            "mend it and run again"
        ) from error
    if not isinstance(value, numbers.Real) or math.isinf(value):
        raise InputError(f"the metric {path} gave {value!r:.60}; return one finite number, or NaN to skip the fold")
    return float(value)
