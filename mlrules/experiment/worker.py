"""Fitting and scoring the units of one task. This is all that runs on a worker."""

import gc
import hashlib
import traceback
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from datetime import UTC, datetime
from functools import cache
from time import perf_counter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from mlrules.base import progress
from mlrules.data.dataset import Dataset
from mlrules.experiment.plan import Job, Task, versions
from mlrules.kernels.cache import cache_folder
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign import ForeignModel
from mlrules.learners.training import Training
from mlrules.metrics import TRAINING, ZeroDivision, evaluate_stored
from mlrules.models.file import AnyModel, encode_model
from mlrules.models.model import Prediction
from mlrules.reading.builtin import make_planted
from mlrules.reading.new_rows import apply_schema
from mlrules.reading.source import Source
from mlrules.store import Failure, Record, Slot, Unit, encode_unit


class Done(NamedTuple):
    """A finished unit, with its value for each metric and measure."""

    slot: Slot
    content: bytes  # The unit's file.
    values: dict[str, float]
    gives_scores: bool


def perform(task: Task, data: Dataset, is_alone: bool) -> list[Done | Failure]:
    """Failures come back as values, because one exception would end the whole run."""
    if not is_alone:
        _freeze_libraries()
    train_rows = np.delete(np.arange(len(data)), task.test_rows)
    results: list[Done | Failure] = []
    training = None
    for job in task.jobs:
        try:
            if not is_alone and hasattr(job.estimator, "n_jobs"):
                job.estimator.n_jobs = 1  # The other cores have workers of their own.
            warm_up(job.estimator)
            training = training or Training.of(data.take(train_rows))
            results.append(_make_unit(job, task, training, data))
        except (Exception, SystemExit) as error:
            message = " ".join(f"{type(error).__name__}: {error}".split())
            results.append(Failure(job.slot, message, traceback.format_exc()))
    return results


@cache
def _freeze_libraries() -> None:
    """joblib's workers may collect garbage every second, and need not search the libraries' objects for it."""
    gc.freeze()


def _make_unit(job: Job, task: Task, training: Training, data: Dataset) -> Done:
    """Fit one learner, predict the test rows, and pack the result for the store."""
    # On a copy, so that the plan's estimator does not hold on to the model.
    learner, fit_seconds = training.timed(lambda: copy(job.estimator)._fit(training, job.seed))
    model, test = learner.model_, data.take(task.test_rows)
    start = perf_counter()
    prediction = _predict(learner, test)
    predict_seconds = perf_counter() - start
    gives_scores = not isinstance(model, ForeignModel) or model.gives_scores()
    record = Record(
        measures={"fit_seconds": fit_seconds, **model.size()},
        predict_seconds=predict_seconds,
        provenance=_provenance(job, data) | {"gives_scores": gives_scores},
    )
    arrays = {"rows": task.test_rows, **_outcome(test.Y, prediction), "order": np.array(model.label_order())}
    if task.scores_training:
        on_training = _outcome(training.Y, model.predict(training.table))
        arrays |= {TRAINING + name: array for name, array in on_training.items()}
    unit = Unit(record, arrays)
    stored_model = None
    if isinstance(model, AnyModel):
        origin = msgspec.structs.replace(learner.origin_, learner=job.slot.learner)
        stored_model = encode_model(model, origin, learner.schema_)
    values = score_unit(unit, task.metrics, task.evaluation.zero_division)
    return Done(job.slot, encode_unit(unit, stored_model), values, gives_scores)


def _predict(learner: Learner, test: Dataset) -> Prediction:
    if not len(test):  # A fit on all rows has no test rows, which other people's estimators refuse.
        return Prediction(test.Y, test.Y.astype(float))
    # A category that only test rows have is to be expected, so the notices are not passed on.
    model = learner.model_
    return model.predict(apply_schema(learner.schema_, Source.of(test.table), model.features, model.used_features()))


def _outcome(truth: np.ndarray, prediction: Prediction) -> dict[str, np.ndarray]:
    """The arrays from which every metric can be computed later."""
    return {"truth": truth, "predicted": prediction.labels, "scores": prediction.scores}


def _provenance(job: Job, data: Dataset) -> dict[str, Any]:
    """What a unit was made from, and when."""
    return {
        "estimator": job.info.estimator,
        "params": job.info.params,
        "code": job.info.code,
        "algorithm_version": job.estimator._version,
        "seed": job.seed,
        "data_digest": data.digest,
        "versions": versions(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def score_unit(unit: Unit, metrics: Iterable[str], zero_division: ZeroDivision) -> dict[str, float]:
    """The metrics of a unit's predictions, with its fit time and model size."""
    values = evaluate_stored(metrics, unit.arrays, zero_division)
    return {name: float(value) for name, value in (values | unit.record.measures).items()}


_warm: set[str] = set()


def warm_up(estimator: Learner) -> None:
    """Compile or load the estimator's kernels on a toy problem, so that no unit's time includes that."""
    if estimator._runs_foreign_code():
        return
    settings = repr(estimator.get_params())
    if settings in _warm:
        return
    _warm.add(settings)
    toy = make_planted(24)
    with progress.silenced(), suppress(Exception):  # If it matters, the real fit will fail too, and say why.
        estimator._learn(Training.of(toy), 0).predict(toy.table)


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
