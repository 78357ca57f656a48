"""Checking stored results by fitting some of their units again. Nothing is written."""

import csv
import io
import math
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mlrules.base import progress
from mlrules.base.errors import InputError, listing, place
from mlrules.base.remedies import option
from mlrules.base.text import count, from_cell
from mlrules.experiment.engine.children import n_workers
from mlrules.experiment.engine.dispatch import run_tasks
from mlrules.experiment.engine.worker import Done, score_unit
from mlrules.experiment.plan import Job, Plan, Task
from mlrules.experiment.refits import change_since
from mlrules.experiment.runner import place_to_run, prepare
from mlrules.experiment.user_code.imports import forget_own_modules
from mlrules.models.file import decode_model, encode_model
from mlrules.store import LEVEL_COLUMNS, Failure, Level, Manifest, Slot, Store, Unit, decode_unit, model_in

# Another processor may round otherwise. Labels and rows are whole numbers, and must be equal.
_RELATIVE, _ABSOLUTE = 1e-6, 1e-9
_ARRAYS = {"rows": "test rows", "truth": "true labels", "predicted": "predicted labels", "scores": "scores"}

Listed = dict[tuple[str, str, int, int, Level], dict[str, float]]  # The values in scores.csv, by a slot's position.


@dataclass(frozen=True)
class Verification:
    """How many units were checked, and a line for each that disagrees."""

    folder: Path
    n_stored: int
    n_checked: int
    disagreements: tuple[str, ...]


def verify(
    config: str | Path,
    n_units: int,
    *,
    output: str | Path | None = None,
    jobs: int | None = None,
    data_dir: str | Path | None = None,
    scheduler: str | None = None,
) -> Verification:
    """Refit `n_units` stored units. Each call draws anew, so that nobody can know which will be checked."""
    n_workers(jobs)
    try:
        plan, store = prepare(config, output, data_dir, force=True)
        if not store.manifest_path.is_file():
            raise InputError(f"{store.folder} holds no run to verify; give the results' folder with {option('output')}")
        manifest, listed = store.read_manifest(), _listed_scores(store)
        stored = [
            slot
            for slot in manifest.slots
            if slot.dataset not in plan.manifest.unavailable
            and (slot.position in listed or store.unit_path(slot.key).is_file())
        ]
        if not stored:
            raise InputError(f"{store.folder} holds no finished unit to verify; run the config first")
        drawn = [stored[index] for index in sorted(np.random.default_rng().permutation(len(stored))[:n_units])]
        with place_to_run(scheduler, plan, jobs) as datasets:
            refitted = _refitted(drawn, plan, datasets, jobs)
        # By position and not by key, which changes with the learner's code and its libraries' versions.
        planned = {job.slot.position: (job, task) for task in plan.tasks for job in task.jobs}
        lines = []
        for slot in drawn:
            if slot.position not in planned:
                lines.append(f"{slot.describe()}: the config has no such unit")
            elif fault := _fault(slot, *planned[slot.position], refitted[slot.position], store, manifest, listed):
                lines.append(f"{slot.describe()}: {fault}")
        return Verification(store.folder, len(stored), len(drawn), tuple(lines))
    finally:
        forget_own_modules()


def _listed_scores(store: Store) -> Listed:
    listed: Listed = {}
    with place(store.scores_path):
        try:
            with store.scores_path.open(encoding="utf-8-sig", newline="") as file:
                for row in csv.DictReader(file):
                    level = Level(**{axis: float(row[axis]) for axis in LEVEL_COLUMNS if axis in row})
                    cell = from_cell(row["dataset"]), from_cell(row["learner"])
                    values = listed.setdefault((*cell, int(row["repeat"]), int(row["fold"]), level), {})
                    values[row["metric"]] = float(row["value"] or "nan")
        except (OSError, ValueError, KeyError, TypeError, csv.Error) as error:
            raise InputError(f"cannot be read ({error}); copy it again") from None
    return listed


def _refitted(
    slots: list[Slot], plan: Plan, datasets: Mapping[str, Any], jobs: int | None
) -> dict[Any, Done | Failure]:
    """By position."""
    wanted = {slot.position for slot in slots}
    tasks = [task.only(job for job in task.jobs if job.slot.position in wanted) for task in plan.tasks]
    results = run_tasks([task for task in tasks if task.jobs], datasets, jobs)
    refitted = {}
    with progress.task(f"Refitting {count(len(slots), 'unit')}") as report, closing(results):  # type: ignore[type-var]
        for result in results:
            refitted[result.slot.position] = result
            report(len(refitted), len(slots))
    return refitted


def _fault(
    slot: Slot, job: Job, task: Task, result: Done | Failure, store: Store, manifest: Manifest, listed: Listed
) -> str:
    """How the stored unit and its refit disagree; empty if they do not."""
    stored = store.read_unit(slot.key)
    if stored is None:
        return "its file is missing or damaged"
    if isinstance(result, Failure):
        return f"the refit failed: {result.message}"
    fresh = decode_unit(io.BytesIO(result.content))
    assert fresh is not None
    parts = list(_differing_parts(stored, fresh))
    if not _is_same_model(store.read_model(slot.key), model_in(io.BytesIO(result.content))):
        parts.append("model")
    if parts:
        hint = f" ({change_since(stored, job, task)})" if slot.key != job.slot.key else ""
        return f"the refit differs in its {listing(parts)}{hint}"
    # A metric of the user's can be computed only if the config still names it.
    values = score_unit(stored, task.metrics, manifest.evaluation["zero_division"])
    given = listed.get(slot.position, {})
    if wrong := [name for name in given if name in values and not _is_close(given[name], values[name])]:
        return f"scores.csv has other values than the unit for {listing(wrong)}"
    return ""


def _differing_parts(stored: Unit, fresh: Unit) -> Iterator[str]:
    """Times are not compared."""
    for name, array in fresh.arrays.items():
        before = stored.arrays.get(name)
        if before is None and name not in _ARRAYS:  # Not every release or choice of metrics stores it.
            continue
        if before is None or before.shape != array.shape or not _is_same_array(before, array):
            yield _ARRAYS.get(name, name)
    for name, value in stored.record.measures.items():
        if not name.endswith("_seconds") and not _is_close(value, fresh.record.measures.get(name)):
            yield name
    chosen = stored.record.provenance.get("chosen")
    if chosen is not None and not _is_close(chosen, fresh.record.provenance["chosen"]):
        yield "chosen settings"


def _is_same_array(stored: np.ndarray, fresh: np.ndarray) -> bool:
    if fresh.dtype.kind == stored.dtype.kind == "f":
        return np.allclose(stored, fresh, _RELATIVE, _ABSOLUTE, equal_nan=True)
    return np.array_equal(stored, fresh)


def _is_same_model(stored: bytes | None, fresh: bytes | None) -> bool:
    """In today's format, and without the notes on where and when they were made."""
    if stored is None or fresh is None:
        return stored is fresh
    try:
        files = decode_model(stored), decode_model(fresh)
    except InputError:
        return False
    return _is_close(*(msgspec.json.decode(encode_model(file.model, file.origin))["model"] for file in files))


def _is_close(one: Any, other: Any) -> bool:
    """Whether plain data is equal but for rounding."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_close(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_close, one, other))
    if isinstance(one, float) and isinstance(other, float):
        are_undefined = math.isnan(one) and math.isnan(other)
        return are_undefined or math.isclose(one, other, rel_tol=_RELATIVE, abs_tol=_ABSOLUTE)
    return bool(one == other)
