"""Running a study: fit what the store lacks, and keep its scores current."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlrules.base import progress
from mlrules.base.errors import InputError, WorkError, listing
from mlrules.base.files import relative_path
from mlrules.base.text import count, file_name
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.engine.children import n_workers
from mlrules.experiment.engine.dispatch import run_tasks, runs_users_code
from mlrules.experiment.engine.pace import Pace, in_telling_order
from mlrules.experiment.engine.worker import Done, compile_once, score_unit
from mlrules.experiment.failures import FailureLog, describe, overrun
from mlrules.experiment.plan import Plan, Task, make_plan
from mlrules.experiment.refits import explain_refits, learners_named, with_notes
from mlrules.experiment.user_code.imports import forget_own_modules
from mlrules.metrics import get_metric
from mlrules.metrics.custom import is_custom
from mlrules.store import Failure, Manifest, Slot, Store, joined_versions

Scores = dict[Slot, dict[str, float]]


@dataclass(frozen=True)
class RunSummary:
    """Where the results are, and how many units were fitted, found in the store, or failed."""

    folder: Path
    n_fitted: int
    n_reused: int
    failures: tuple[str, ...]


def run(
    config: str | Path,
    *,
    output: str | Path | None = None,
    jobs: int | None = None,
    data_dir: str | Path | None = None,
    scheduler: str | None = None,
    refit: str | Sequence[str] = (),
    force: bool = False,
) -> RunSummary:
    """Run the study in a YAML file, or what is left of it.

    Returns a summary: the results' `folder`, the numbers of units `n_fitted` and `n_reused`, and a line of text
    for each of the `failures`. A unit is one learner on one fold; one that fails does not raise.

    Parameters
    ----------
    config : the file's path.
    output : the folder for the results; by default ``results/<name>``.
    jobs : the number of worker processes; by default one for each core, or as `joblib.parallel_config` says.
    data_dir : where to look for catalog data first.
    scheduler : the address of a Dask scheduler, to run there instead.
    refit : learners to fit again although their units are stored, for a change that mlrules cannot see.
    force : replace the scores of another study in the folder.
    """
    n_workers(jobs)  # A bad number is refused before any work.
    try:
        plan, store = prepare(config, output, data_dir, force)
        with place_to_run(scheduler, plan, jobs) as datasets, store.locked():
            return _complete(plan, store, datasets, jobs, refit)
    finally:
        forget_own_modules()


def prepare(
    config: str | Path, output: str | Path | None, data_dir: str | Path | None, force: bool = False
) -> tuple[Plan, Store]:
    """Check everything; write nothing."""
    parsed = read_config(Path(config))
    store = Store(Path(output) if output else Path("results") / file_name(parsed.name, plain=False))
    if not force:
        store.check_is_ours()
    plan = make_plan(parsed, data_dir)
    plan.manifest.config_path = relative_path(parsed.path, store.folder)
    if not force:
        store.check_is_same_study(plan.manifest)
    return plan, store


def what_is_left(plan: Plan, store: Store, refit: str | Sequence[str]) -> tuple[Scores, list[Task]]:
    """The scores of the units that can be reused, and the tasks for the others. Says why any is fitted again.

    Units that have overrun this time limit before get no task, and are entered in the manifest's failures.
    """
    manifest = plan.manifest
    asked = learners_named(refit, plan)
    scores = {}
    for slot in manifest.slots:
        unit = None if slot.learner in asked else store.read_unit(slot.key)
        if unit is None:
            continue
        scores[slot] = score_unit(unit, manifest.metrics, manifest.evaluation["zero_division"])
        _note_provenance(manifest, slot, unit.record.provenance)
    wanted = [slot for slot in manifest.slots if slot not in scores and slot.learner not in asked]
    manifest.failures = _earlier_overruns(wanted, store, manifest.evaluation.get("time_limit"))
    settled = scores.keys() | {failure.slot for failure in manifest.failures}
    tasks = [task.only(job for job in task.jobs if job.slot not in settled) for task in plan.tasks]
    tasks = in_telling_order([task for task in tasks if task.jobs])
    for sentence in explain_refits(tasks, plan, store, asked):
        progress.log.info("%s", sentence)
    return scores, tasks


def _note_provenance(manifest: Manifest, slot: Slot, provenance: Mapping[str, Any]) -> bool:
    """Enter what a unit tells of the run as a whole, and say whether any of that is new."""
    before = manifest.versions, list(manifest.without_scores)
    manifest.versions = joined_versions([manifest.versions, provenance["versions"]])
    if not provenance["gives_scores"] and slot.learner not in manifest.without_scores:
        manifest.without_scores.append(slot.learner)
    return before != (manifest.versions, manifest.without_scores)


def _earlier_overruns(slots: list[Slot], store: Store, limit: float | None) -> list[Failure]:
    """The failures of those slots that were stopped at this time limit, or at a higher one."""
    if limit is None:
        return []
    try:
        earlier = store.read_manifest().failures
    except InputError:  # No run is stored here.
        return []
    limits = {failure.slot.key: failure.time_limit or 0.0 for failure in earlier}
    overruns = [overrun(slot, limits[slot.key]) for slot in slots if limits.get(slot.key, 0.0) >= limit]
    if overruns:
        progress.log.info("Skipping %s that overran before; raise time_limit to retry.", count(len(overruns), "unit"))
    return overruns


def _complete(
    plan: Plan, store: Store, datasets: Mapping[str, Any], jobs: int | None, refit: str | Sequence[str]
) -> RunSummary:
    """Fit the units that the store lacks. However that ends, write the scores so far."""
    scores, tasks = what_is_left(plan, store, refit)
    tasks = with_notes(tasks, store.folder, learners_named(refit, plan))
    n_reused = len(scores)
    # If this run is stopped, the next one must not take up the units that were to be refitted.
    for key in {job.slot.key for task in tasks for job in task.jobs}:
        store.unit_path(key).unlink(missing_ok=True)
    # Scores of the earlier settings must never stand beside the new manifest.
    store.clear_scores()
    store.write_manifest(plan.manifest)
    _write_scores(plan, store, scores)
    failure_log = FailureLog()
    try:
        if datasets is plan.datasets:  # A cluster's workers compile for themselves.
            _compile_for(tasks)
        _collect(run_tasks(tasks, datasets, jobs), tasks, plan, store, scores, failure_log)
    except BaseException:
        with suppress(WorkError):
            _write_scores(plan, store, scores)
        raise
    finally:
        failure_log.sum_up(store.manifest_path)
    plan.manifest.n_scores = _write_scores(plan, store, scores)
    store.write_manifest(plan.manifest)
    _warn_of_learners_without_scores(plan)
    failures = tuple(map(describe, plan.manifest.failures))
    return RunSummary(store.folder, len(scores) - n_reused, n_reused, failures)


def _warn_of_learners_without_scores(plan: Plan) -> None:
    metrics = [name for name in plan.manifest.metrics if get_metric(name).uses_scores]
    if metrics and plan.manifest.without_scores:
        progress.log.warning(
            "warning: no scores from %s (there is no predict_proba or decision_function), so its 0/1 predictions "
            "are ranked for %s",
            listing(sorted(plan.manifest.without_scores)),
            listing(metrics),
        )


def place_to_run(scheduler: str | None, plan: Plan, jobs: int | None) -> AbstractContextManager[Mapping[str, Any]]:
    """It gives the data sets as the tasks there take them."""
    if scheduler is None:
        return nullcontext(plan.datasets)
    try:
        from mlrules.experiment.engine.cluster import on_cluster
    except ImportError:
        raise InputError('a scheduler needs Dask; in your clone of mlrules, run: pip install ".[cluster]"') from None
    return on_cluster(scheduler, plan.datasets, jobs)


def _compile_for(tasks: Sequence[Task]) -> None:
    examples = {job.slot.learner: job for task in tasks for job in task.jobs}
    for job in examples.values():
        if not runs_users_code(job):  # That might hang, or end this process.
            compile_once(job.estimator)


def _collect(
    results: Iterator[Done | Failure],
    tasks: list[Task],
    plan: Plan,
    store: Store,
    scores: Scores,
    failure_log: FailureLog,
) -> None:
    """Store each result as it arrives, add it to `scores`, and report the progress."""
    pace = Pace(tasks, plan.manifest.evaluation.get("time_limit"))
    n_units = sum(len(task.jobs) for task in tasks)
    began = time.monotonic()
    next_write = 0.0
    with progress.task(f"Fitting {count(n_units, 'unit')}") as report, closing(results):  # type: ignore[type-var]
        for result in results:
            if isinstance(result, Failure):
                plan.manifest.failures.append(result)
                store.write_manifest(plan.manifest)
                failure_log.add_failure(result, plan.manifest.entry_of(result.slot.learner))
                pace.add(result.slot, result.time_limit or 0.0)
            else:
                scores[result.slot] = _keep(result, plan, store)
                failure_log.add_warnings(result.slot.learner, result.warnings)
                pace.add(result.slot, result.seconds)
            now = time.monotonic()
            elapsed = now - began
            if (left := pace.seconds_left(elapsed)) is not None:
                report(elapsed, elapsed + left)
            if now > next_write:
                _write_scores(plan, store, scores)
                # Rewriting the file may take at most a fiftieth of the run.
                writing_seconds = time.monotonic() - now
                next_write = now + max(0.5, 50 * writing_seconds)


def _keep(done: Done, plan: Plan, store: Store) -> dict[str, float]:
    """Store a unit, and return its scores, with the user's own metrics that its worker left out."""
    manifest = plan.manifest
    store.write_unit(done.slot.key, done.content)
    if _note_provenance(manifest, done.slot, done.provenance):
        store.write_manifest(manifest)
    if not any(map(is_custom, manifest.metrics)):
        return done.values
    unit = store.read_unit(done.slot.key)
    if unit is None:
        raise WorkError(f"{store.unit_path(done.slot.key)} was written but cannot be read; repeat the command")
    return score_unit(unit, manifest.metrics, manifest.evaluation["zero_division"])


def _write_scores(plan: Plan, store: Store, scores: Scores) -> int:
    scored = ((slot, scores[slot]) for slot in plan.manifest.slots if slot in scores)
    return store.write_scores(scored, plan.manifest.has_levels)
