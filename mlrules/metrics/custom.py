"""A user's own metric, which goes by its import path.

The path also states its direction, so that a report can rank by it from scores.csv alone, without running its code.
"""

import inspect
import math
import numbers
import re
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from mlrules.base.errors import InputError
from mlrules.metrics.hierarchical import parents_by_column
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
    """The metric that calls `function` with the truth, and with the predictions, the scores or both.

    If the function takes `parents`, it also gets the data's hierarchy.
    """
    metric = stored_metric(path)
    if getattr(function, "higher_is_better", metric.higher_is_better) != metric.higher_is_better:
        raise InputError(f"the name of {path} contradicts its higher_is_better: {DIRECTION_RULE}; rename it")
    try:
        parameters = dict(inspect.signature(function).parameters)
    except ValueError:  # A compiled function may have no signature.
        parents, wanted = None, ["truth", "predicted"]
    else:
        parents = _parents_parameter(path, parameters)
        parameters.pop("parents", None)
        wanted = _wanted_arrays(path, parameters.values())

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        # Copies, so that it cannot change what other metrics see; and signed, so that 0 - 1 is not 255.
        arrays = {
            "truth": outcome.truth.astype(np.int64),
            "predicted": outcome.predicted.astype(np.int64),
            "scores": outcome.scores.astype(float),
        }
        keywords = {}
        if parents and outcome.links is not None and len(outcome.links):
            keywords["parents"] = parents_by_column(outcome.links, outcome.truth.shape[1])
        return _call(path, partial(function, **keywords), [arrays[name] for name in wanted])

    needs_hierarchy = parents is not None and parents.default is parents.empty
    return metric._replace(compute=compute, uses_scores="scores" in wanted, needs_hierarchy=needs_hierarchy)


def _parents_parameter(path: str, parameters: dict[str, inspect.Parameter]) -> inspect.Parameter | None:
    """It is passed by name, so no array may come after it."""
    if "parents" not in parameters:
        return None
    later = list(parameters.values())[list(parameters).index("parents") + 1 :]
    if any(other.default is other.empty and other.kind is other.POSITIONAL_OR_KEYWORD for other in later):
        raise InputError(f"{path} takes parents before an array; put them last, as in (truth, predicted, parents)")
    return parameters["parents"]


def _wanted_arrays(path: str, parameters: Iterable[inspect.Parameter]) -> list[str]:
    """The fields of an `Outcome` that the function's required parameters ask for."""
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
