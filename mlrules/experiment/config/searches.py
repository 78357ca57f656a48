"""A learner's `tune` section."""

from collections.abc import Collection
from typing import Annotated, Any, NamedTuple

import msgspec
from sklearn.base import clone

from mlrules.base.errors import InputError, unknown
from mlrules.base.parameters import checked
from mlrules.experiment.config.sections import as_name, keys_of
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.learner import Foreign
from mlrules.learners.tuning import INNER_FOLDS
from mlrules.metrics import TRAINING, get_metric
from mlrules.metrics.custom import is_custom


class GridSearch(NamedTuple):
    """A `tune` section. Nested parameters are named as in scikit-learn: `base_estimator__C`."""

    grid: dict[str, Any]
    metric: str
    folds: int


def read_search(section: Any, fixed: Collection[str]) -> GridSearch:
    """`fixed` are the parameters that the entry's `params` set."""
    keys = keys_of(section, GridSearch._fields)
    written = checked("grid", keys.get("grid", {}), dict[str, Any])
    if not written:
        raise InputError("grid is missing or empty; list the values to try, as in grid: {n_neighbors: [5, 10]}")
    grid = {}
    for spelling, values in written.items():
        name = spelling.replace(".", "__")
        if name in fixed or name in grid:
            raise InputError(f"{spelling} is set twice, in params or in the grid; keep one")
        if name in ("random_state", "n_jobs"):
            raise InputError(f"{name} is nothing to tune; set it under params")
        grid[name] = values
    folds = checked("folds", keys.get("folds", INNER_FOLDS), Annotated[int, msgspec.Meta(ge=2, le=1000)])
    return GridSearch(grid, _metric(as_name(keys.get("metric", "micro_f1"))), folds)


def _metric(name: str) -> str:
    # A user's own metric is known only to the main process, and the search runs on a worker.
    if is_custom(name) or name.startswith(TRAINING) or get_metric(name).compute is None:
        raise InputError(f"metric cannot be {name!r}: expected a built-in measure of predictions, such as micro_f1")
    return name


def with_nested(learner: Learner, nested: dict[str, Any]) -> Learner:
    """A copy with these parameters of its parts, such as `base_estimator__C`, set and checked."""
    if not nested:
        return learner
    learner = clone(learner)
    estimator = learner.estimator if isinstance(learner, Foreign) else learner
    # A part is replaced before its own parameters are set.
    for name in sorted(nested, key=len):
        _set_nested(estimator, name, nested[name])
    return learner


def _set_nested(estimator: Any, name: str, value: Any) -> None:
    known = estimator.get_params() if hasattr(estimator, "get_params") else {}
    part_name = name.rpartition("__")[0]
    if part_name in known and known[part_name] is None:
        raise InputError(f"{name} needs a {part_name}; name one under params")
    if name not in known:
        raise unknown("parameter", name, known)
    part = known[part_name]
    try:
        estimator.set_params(**{name: value})
        if isinstance(part, Learner):
            part.check_parameters()
        elif hasattr(part, "_parameter_constraints"):
            part._validate_params()
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} cannot be {value!r}: {error}") from None
