"""Handing the data's label hierarchy to an estimator whose constructor or `fit` takes `parents`."""

import inspect
from collections.abc import Callable
from typing import Any

from sklearn.pipeline import Pipeline

from mlrules.base.errors import InputError
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.classifiers import last_step
from mlrules.metrics.registry import NO_HIERARCHY


def _parameter(function: Callable[..., Any]) -> inspect.Parameter | None:
    try:
        return inspect.signature(function).parameters.get("parents")
    except (TypeError, ValueError):  # A compiled function may have no signature.
        return None


def requires_parents(function: Callable[..., Any]) -> bool:
    """Whether a class or a method takes `parents`, and has no default for them."""
    parameter = _parameter(function)
    return parameter is not None and parameter.default is parameter.empty


def _waiting_for_parents(estimator: Any) -> list[Any]:
    """The estimator and those inside it, as far as their constructors take `parents` and were given none."""
    inner = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    # Our own learners take names under that word.
    parts = [part for part in (estimator, *inner) if hasattr(part, "fit") and not isinstance(part, Learner)]
    return [part for part in parts if _parameter(type(part)) and getattr(part, "parents", None) is None]


def check_takes_parents(estimator: Any, has_hierarchy: bool) -> None:
    """Refuse an estimator that needs a hierarchy where there is none, or that would lose the one that there is."""
    waiting = _waiting_for_parents(estimator)
    for taker in (last_step(estimator).fit, *map(type, waiting)):
        if requires_parents(taker) and not has_hierarchy:
            raise InputError(f"{taker.__qualname__} needs parents, but {NO_HIERARCHY}, or give parents a default")
    for part in waiting:
        if has_hierarchy and not hasattr(part, "parents"):
            raise InputError(
                f"{type(part).__name__} takes parents but does not keep them as self.parents, so it cannot be handed "
                "the hierarchy; keep them so, or take parents in fit"
            )


def hand_parents(estimator: Any, parents: dict[int, tuple[int, ...]]) -> dict[str, Any]:
    """Set `parents` wherever they were left open, and return the keywords for `fit`."""
    for part in _waiting_for_parents(estimator):
        part.parents = dict(parents)
    if not _parameter(last_step(estimator).fit):
        return {}
    step = f"{estimator.steps[-1][0]}__" if isinstance(estimator, Pipeline) else ""
    return {f"{step}parents": parents}
