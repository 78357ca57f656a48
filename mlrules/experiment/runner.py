"""Running a study: fit what the store lacks, and keep its scores current."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mlrules.base import progress
from mlrules.base.errors import InputError, WorkError, listing
from mlrules.base.text import count, file_name
from mlrules.data.dataset import Dataset
from mlrules.experiment.config import read_config
from mlrules.experiment.dispatch import run_locally
from mlrules.experiment.imports import forget_own_modules
from mlrules.experiment.plan import Plan, Task, make_plan
from mlrules.experiment.pool import n_workers
from mlrules.experiment.refits import explain_refits, learners_named
from mlrules.experiment.worker import Done, compile_once, score_unit
from mlrules.metrics import get_metric
from mlrules.store import Failure, Slot, Store

Scores = dict[Slot, dict[str, float]]
Executor = Callable[[list[Task], Mapping[str, Dataset]], Iterator[Done | Failure]]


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

    Parameters
    ----------
    config : the file's path.
    output : the folder for the results; by default ``results/<name>``.
    jobs : the number of worker processes; by default one for each core.
    data_dir : where to look for catalog data first.
    scheduler : the address of a Dask scheduler, to run there instead.
    refit : learners to fit again although their units are stored, for a change that mlrules cannot see.
    force : replace the scores of another study in the folder.
    """
    n_workers(jobs)
    try:
        plan, store = prepare(config, output, data_dir, force)
        with _executor(scheduler, jobs) as execute, store.locked():
            return _complete(plan, store, execute, refit)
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
    plan.manifest.config_path = store.relative(parsed.path)
    if not force:
        store.check_is_same_study(plan.manifest)
    return plan, store


def what_is_left(plan: Plan, store: Store, refit: str | Sequence[str]) -> tuple[Scores, list[Task]]:
    """The scores of the units that can be reused, and the tasks for the others. Says why any is fitted again."""
    manifest = plan.manifest
    asked = learners_named([refit] if isinstance(refit, str) else refit, plan)
    scores = {}
    for slot in manifest.slots:
        unit = None if slot.learner in asked else store.read_unit(slot.key)
        if unit is None:
            continue
        scores[slot] = score_unit(unit, manifest.metrics, manifest.evaluation["zero_division"])
        gives_scores = unit.record.provenance.get("gives_scores", True)
        if not gives_scores and slot.learner not in manifest.without_scores:
            manifest.without_scores.append(slot.learner)
    tasks = [task.only(job for job in task.jobs if job.slot not in scores) for task in plan.tasks]
    tasks = sorted((task for task in tasks if task.jobs), key=lambda task: -task.cost)
    for sentence in explain_refits(tasks, plan, store, asked):
        progress.log.info("%s", sentence)
    return scores, tasks


def _complete(plan: Plan, store: Store, execute: Executor, refit: str | Sequence[str]) -> RunSummary:
    """Fit the units that the store lacks. However that ends, write the scores so far."""
    scores, tasks = what_is_left(plan, store, refit)
    n_reused = len(scores)
    # If this run is stopped, the next one must not take up the units that were to be refitted.
    for key in {job.slot.key for task in tasks for job in task.jobs}:
        store.unit_path(key).unlink(missing_ok=True)
    # Scores of the earlier settings must never stand beside the new manifest.
    store.clear_scores()
    store.write_manifest(plan.manifest)
    _write_scores(plan, store, scores)
    try:
        _collect(execute(tasks, plan.datasets), tasks, plan, store, scores)
    except BaseException:
        with suppress(WorkError):
            _write_scores(plan, store, scores)
        raise
    _write_scores(plan, store, scores)
    _warn_of_learners_without_scores(plan)
    failures = tuple(map(_describe, plan.manifest.failures))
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


@contextmanager
def _executor(scheduler: str | None, jobs: int | None) -> Iterator[Executor]:
    """A function that performs tasks: on this machine, or on the scheduler's cluster."""

    def locally(tasks: list[Task], datasets: Mapping[str, Dataset]) -> Iterator[Done | Failure]:
        estimators = {job.slot.learner: job.estimator for task in tasks for job in task.jobs}
        for estimator in estimators.values():
            compile_once(estimator)
        yield from run_locally(tasks, datasets, n_workers(jobs))

    if scheduler is None:
        yield locally
        return
    try:
        from mlrules.experiment import cluster
    except ImportError:
        raise InputError('a scheduler needs Dask; in your clone of mlrules, run: pip install ".[cluster]"') from None
    with cluster.connect(scheduler) as client:
        yield lambda tasks, datasets: cluster.run_on_cluster(client, tasks, datasets, jobs or 0)


def _collect(results: Iterator[Done | Failure], tasks: list[Task], plan: Plan, store: Store, scores: Scores) -> None:
    """Store each result as it arrives, add it to `scores`, and report the progress."""
    costs = {job.slot: task.cost / len(task.jobs) for task in tasks for job in task.jobs}
    total_cost = sum(costs.values())
    cost_done = 0.0
    next_write = 0.0
    with progress.task(f"Fitting {count(len(costs), 'unit')}") as report, closing(results):  # type: ignore[type-var]
        for result in results:
            if isinstance(result, Failure):
                plan.manifest.failures.append(result)
                store.write_manifest(plan.manifest)
            else:
                store.write_unit(result.slot.key, result.content)
                scores[result.slot] = result.values
                if not result.gives_scores and result.slot.learner not in plan.manifest.without_scores:
                    plan.manifest.without_scores.append(result.slot.learner)
                    store.write_manifest(plan.manifest)
            cost_done += costs[result.slot]
            report(cost_done, total_cost)
            start = time.monotonic()
            if start > next_write:
                _write_scores(plan, store, scores)
                # Rewriting the file may take at most a fiftieth of the run.
                next_write = start + max(0.5, 50 * (time.monotonic() - start))


def _write_scores(plan: Plan, store: Store, scores: Scores) -> None:
    store.write_scores((slot, scores[slot]) for slot in plan.manifest.slots if slot in scores)


def _describe(failure: Failure) -> str:
    slot = failure.slot
    return f"{slot.learner} on {slot.dataset}, repeat {slot.repeat}, fold {slot.fold}: {failure.message}"
