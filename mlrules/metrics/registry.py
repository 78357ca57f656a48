"""Finding metrics by name, and computing them.

To add metrics, write a module in this package with a dictionary `METRICS`, as `areas` has, and name it in `_MODULES`.
"""

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from mlrules.base.errors import InputError, unknown
from mlrules.metrics.custom import custom_metric, is_custom, stored_metric
from mlrules.metrics.metric import Metric, Outcome, ZeroDivision

_MODULES = (
    "bipartition",
    "ranking",
    "areas",
    "clus",
    "hierarchical",
)


def _collect(modules: Iterable[str]) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    for module in modules:
        for name, metric in import_module(f"mlrules.metrics.{module}").METRICS.items():
            if name in metrics:
                raise ValueError(f"mlrules.metrics.{module}: there is a metric {name!r} already; choose another name")
            metrics[name] = metric
    return metrics


METRICS = _collect(_MODULES)
RECORDED = {
    "fit_seconds": Metric("Fit time in seconds", higher_is_better=False, compute=None, is_share=False),
    "predict_seconds": Metric("Prediction time in seconds", higher_is_better=False, compute=None, is_share=False),
    "n_rules": Metric("Rules", higher_is_better=False, compute=None, is_share=False),
    "n_conditions": Metric("Conditions", higher_is_better=False, compute=None, is_share=False),
    "n_splits": Metric("Splits in all trees", higher_is_better=False, compute=None, is_share=False),
}
TIMES = ("fit_seconds", "predict_seconds")
TRAINING = "train_"  # In front of the name of a metric, or of a stored array.
# The eight that the rules paper reports.
DEFAULT_METRICS = (
    "hamming_accuracy",
    "subset_accuracy",
    "micro_precision",
    "micro_recall",
    "micro_f1",
    "macro_precision",
    "macro_recall",
    "macro_f1",
)
NO_HIERARCHY = (
    "the data has no label hierarchy; nest its labels in a Mulan XML file or in CLUS's hierarchical attribute"
)
_registered: dict[str, Metric] = {}


def register(name: str, function: Callable[..., Any]) -> None:
    """Have this process compute the metric whose import path is `name` with the user's function."""
    _registered[name] = custom_metric(name, function)


def is_on_training(name: str) -> bool:
    """Whether the metric is of the training rows. A user's own may lie in a file whose name starts the same way."""
    return name.startswith(TRAINING) and not is_custom(name)


def get_metric(name: str) -> Metric:
    """A computed or a recorded metric. `TRAINING` may stand before the name of a computed one.

    An import path is a user's metric, which only a process that has registered it can compute.
    """
    if is_custom(name):
        return _registered.get(name) or stored_metric(name)
    plain_name = name.removeprefix(TRAINING)
    if name.startswith(TRAINING) and plain_name in METRICS:
        metric = METRICS[plain_name]
        return metric._replace(title=f"{metric.title} on the training rows")
    known = METRICS | RECORDED
    if name not in known:
        raise unknown("metric", name, known)
    return known[name]


def check_hierarchy(names: Iterable[str], links: np.ndarray | None) -> None:
    """Refuse the metrics that need a hierarchy, unless there are `links`."""
    if links is not None and len(links):
        return
    for name in names:
        if get_metric(name).needs_hierarchy:
            raise InputError(f"{name} needs the labels' parents, but {NO_HIERARCHY}, or leave out the metric")


def evaluate(names: Iterable[str], outcome: Outcome, zero_division: ZeroDivision) -> dict[str, float]:
    """Each metric's value. Those that are recorded during the fit are left out."""
    values = {}
    for name in names:
        compute = get_metric(name).compute
        if compute is not None:
            check_hierarchy([name], outcome.links)
            values[name] = compute(outcome, zero_division)
    return values


def evaluate_stored(
    names: Iterable[str], arrays: Mapping[str, np.ndarray], zero_division: ZeroDivision
) -> dict[str, float]:
    """From a unit's arrays. A metric of rows that the unit has not scored is left out."""
    values: dict[str, float] = {}
    for name in names:
        prefix = TRAINING if is_on_training(name) else ""
        truth = arrays.get(f"{prefix}truth")
        if truth is None or len(truth) == 0:
            continue
        predicted, scores = arrays[f"{prefix}predicted"], arrays[f"{prefix}scores"]
        outcome = Outcome(truth, predicted, scores, arrays["order"], arrays.get("links"))
        values |= evaluate([name], outcome, zero_division)
    return values
