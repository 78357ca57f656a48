"""A learner's `tune` section, and the notes from which an interrupted search goes on."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec
from sklearn.base import clone

from mlrules.base.errors import InputError, unknown
from mlrules.base.parameters import checked
from mlrules.experiment.config.sections import as_name, keys_of
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.model import Foreign
from mlrules.learners.tuning import INNER_FOLDS, Tuned
from mlrules.metrics import TRAINING, get_metric
from mlrules.metrics.custom import is_custom

if TYPE_CHECKING:
    from mlrules.experiment.plan import Job, Task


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


def with_notes(tasks: Sequence["Task"], run_folder: Path, refitted: Collection[str]) -> list["Task"]:
    """The tasks, with each search keeping its finished trials in the run's folder, under its unit's key.

    The learners in `refitted` start afresh, as their code may have changed in a way that no key shows.
    """
    folder = run_folder.resolve() / "searches"

    def noting(job: "Job") -> "Job":
        if not isinstance(job.estimator, Tuned):
            return job
        estimator = copy(job.estimator)
        estimator.notes = folder / f"{job.slot.key}.json"
        with suppress(OSError):  # A search can do without notes.
            folder.mkdir(exist_ok=True)
        if job.slot.learner in refitted:
            estimator.notes.unlink(missing_ok=True)
        return replace(job, estimator=estimator)

    return [task.only(map(noting, task.jobs)) for task in tasks]
