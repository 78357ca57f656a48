"""Fitting and scoring the units of one task. This is all that runs on a worker."""

import gc
import hashlib
import math
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from copy import copy
from datetime import UTC, datetime
from functools import cache, cached_property
from numbers import Real
from time import perf_counter
from typing import Any, NamedTuple

import msgspec
import numpy as np
from joblib import parallel_config

from mlrules.base import progress
from mlrules.data.dataset import Dataset
from mlrules.datasets.builtin import make_planted
from mlrules.experiment.engine.transfer import unpack
from mlrules.experiment.failures import failure_of, warnings_by_place
from mlrules.experiment.levels import training_part
from mlrules.experiment.plan import Job, Task, versions
from mlrules.kernels.cache import cache_folder
from mlrules.learners.estimator import Learner
from mlrules.learners.training import Training
from mlrules.learners.tuning import Tuned
from mlrules.metrics import METRICS, TRAINING, ZeroDivision, evaluate_stored
from mlrules.metrics.custom import is_custom
from mlrules.metrics.hierarchical import links_of
from mlrules.metrics.registry import TIMES
from mlrules.models.file import can_be_stored, encode_model
from mlrules.models.model import Prediction
from mlrules.store import Failure, Record, Slot, Unit, encode_unit


class Done(NamedTuple):
    """A finished unit, with its value for each metric and measure."""

    slot: Slot
    content: bytes  # The unit's file.
    values: dict[str, float]
    provenance: Mapping[str, Any]
    seconds: float = 0.0  # For which it kept its worker busy.
    warnings: Mapping[str, str] = {}  # By file and line.


class NoTaskError(Exception):
    """This process was asked to go on with a task that another one had opened."""


Opening = tuple[bytes, Dataset, bool]  # A packed task, its data, and whether no other worker wants the cores.
# The process keeps its task between calls, so that the units still share work.
_open_tasks: list["OpenTask"] = []  # At most one.


def get_ready(opening: Opening | None, index: int) -> None:
    """Without an `opening`, the unit is one of the last call's task."""
    if opening:
        packed, data, is_alone = opening
        _open_tasks[:] = [OpenTask(unpack(packed), data, is_alone)]
    if not _open_tasks:
        raise NoTaskError
    [opened] = _open_tasks
    opened.get_ready(opened.task.jobs[index])


def make(opening: Opening | None, index: int) -> Done | Failure:
    get_ready(opening, index)
    [opened] = _open_tasks
    if index == len(opened.task.jobs) - 1:
        _open_tasks.clear()
    return opened.make(opened.task.jobs[index])


class OpenTask:
    """A task under way, with the training rows that its units share."""

    def __init__(self, task: Task, data: Dataset, is_alone: bool) -> None:
        self.task = task
        self._data = data
        self._is_alone = is_alone
        if not is_alone:
            _freeze_libraries()

    @cached_property
    def _training(self) -> Training:
        return Training(training_part(self._data, self.task.split, self.task.hidden))

    def get_ready(self, job: Job) -> None:
        """Do what no unit is charged for. A second call takes no time."""
        if not self._is_alone and hasattr(job.estimator, "n_jobs"):
            job.estimator.n_jobs = 1  # The other cores have workers of their own.
        with suppress(Exception, SystemExit):  # The unit itself will fail too, and say why.
            warm_up(job.estimator)
            _ = self._training

    def make(self, job: Job) -> Done | Failure:
        """Failures come back as values, because one exception would end the whole run."""
        # An estimator's use of joblib should start no more processes beside the other workers.
        backend = nullcontext() if self._is_alone else parallel_config("threading")
        try:
            with backend:
                start = perf_counter()
                with warnings.catch_warnings(record=True) as caught:
                    done = _make_unit(job, self.task, self._training, self._data)
        except (Exception, SystemExit) as error:
            return failure_of(job.slot, error)
        return done._replace(seconds=perf_counter() - start, warnings=warnings_by_place(caught))


@cache
def _freeze_libraries() -> None:
    """joblib's workers may collect garbage every second, and need not search the libraries' objects for it."""
    gc.freeze()


def _make_unit(job: Job, task: Task, training: Training, data: Dataset) -> Done:
    """Fit one learner, predict the test rows, and pack the result for the store."""
    # On a copy, so that the plan's estimator does not hold on to the model.
    learner, fit_seconds = training.timed(lambda: copy(job.estimator).fit_training(training, job.seed))
    fit_seconds += getattr(learner, "earlier_seconds_", 0.0)  # Of a search that was interrupted.
    model, test = learner.model_, data.take(task.split.test)
    start = perf_counter()
    prediction = _predict(learner, test)
    predict_seconds = perf_counter() - start
    gives_scores = model.gives_scores()
    record = Record(
        measures={"fit_seconds": fit_seconds, **_figures(learner)},
        predict_seconds=predict_seconds,
        provenance=_provenance(job, task, data) | _choices(learner) | {"gives_scores": gives_scores},
    )
    arrays = {"rows": task.split.test, **_outcome(test.Y, prediction), "order": np.array(model.label_order())}
    if data.parents:
        arrays["links"] = links_of(data.label_names, data.all_parents)
    if task.scores_training:
        on_training = _outcome(training.Y, learner.predict_own(training.data))
        arrays |= {TRAINING + name: array for name, array in on_training.items()}
    unit = Unit(record, arrays)
    stored_model = None
    if can_be_stored(model):
        origin = msgspec.structs.replace(learner.origin_, learner=job.slot.learner)
        stored_model = encode_model(model, origin, learner.schema_)
    # The user's own metrics are left to the main process, which has their files.
    metrics = [name for name in task.metrics if not is_custom(name)]
    values = score_unit(unit, metrics, task.evaluation.zero_division)
    return Done(job.slot, encode_unit(unit, stored_model), values, record.provenance)


def _figures(learner: Learner) -> dict[str, float]:
    """The model's size, and whatever a user's estimator has put in `figures_`."""
    figures = {}
    for given in (learner.model_.size(), getattr(learner, "figures_", {})):
        if not isinstance(given, Mapping):
            raise TypeError(f"figures_ must be a dictionary of names and numbers, not a {type(given).__name__}")
        for name, value in given.items():
            if not (isinstance(name, str) and name.isidentifier()):
                raise ValueError(f"figures_ has the name {name!r}; use letters, digits and _ only")
            if name.removeprefix(TRAINING) in METRICS or name in TIMES:
                raise ValueError(f"figures_ has the name {name!r}, which is a metric's; choose another")
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise ValueError(f"figures_[{name!r}] is {value!r}; expected a finite number")
            figures[name] = float(value)
    return figures


def _choices(learner: Learner) -> dict[str, Any]:
    """What the fitted learner chose on the training rows, and whether a threshold was among that."""
    chosen = msgspec.to_builtins(getattr(learner, "chosen_", {}), str_keys=True, enc_hook=_as_plain)
    return {"chosen": chosen, "tunes_threshold": learner.tunes_threshold()}


def _as_plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def _predict(learner: Learner, test: Dataset) -> Prediction:
    if not len(test):  # A fit on all rows has no test rows, which other people's estimators refuse.
        return Prediction(test.Y, test.Y.astype(float))
    return learner.predict_own(test)


def _outcome(truth: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
    """The arrays from which every metric can be computed later."""
    return {"truth": truth, "predicted": prediction.labels, "scores": prediction.scores}


def _provenance(job: Job, task: Task, data: Dataset) -> dict[str, Any]:
    """What a unit was made from, and when."""
    return {
        "estimator": job.info.estimator,
        "params": job.info.params,
        "code": job.info.code,
        "algorithm_version": job.estimator.algorithm_version,
        "seed": job.seed,
        "data_digest": data.digest,
        "reading_digest": task.reading,
        "versions": versions(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def score_unit(unit: Unit, metrics: Sequence[str], zero_division: ZeroDivision) -> dict[str, float]:
    """The metrics of a unit's predictions, with its fit time and model size."""
    values = evaluate_stored(metrics, unit.arrays, zero_division)
    if "predict_seconds" in metrics:
        values["predict_seconds"] = unit.record.predict_seconds
    return {name: float(value) for name, value in (values | unit.record.measures).items()}


_warm: set[str] = set()  # The settings that this process has warmed up.


def warm_up(estimator: Learner) -> None:
    """Compile or load the estimator's kernels on a toy problem, so that no unit's time includes that."""
    if estimator.runs_foreign_code():
        return
    settings = repr(estimator.get_params())
    if settings in _warm:
        return
    _warm.add(settings)
    toy, learner = make_planted(24), copy(estimator)
    if isinstance(learner, Tuned):
        learner.notes = None  # They are for the trials on the real rows.
    # If an error or a warning matters, the real fit will give it too.
    with progress.silenced(), suppress(Exception), warnings.catch_warnings(record=True):
        learner.fit_training(Training(toy), 0).predict_own(toy)


def compile_once(estimator: Learner) -> None:
    """Fill the cache of compiled code before the workers start, unless an earlier run has done so."""
    folder = cache_folder()
    if not folder:
        warm_up(estimator)
        return
    digest = hashlib.sha256(repr(estimator.get_params()).encode()).hexdigest()
    marker = folder / digest[:16]
    if not marker.exists():
        warm_up(estimator)
        with suppress(OSError):
            marker.touch()
