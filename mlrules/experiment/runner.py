"""Running a study: fit what the store lacks, and keep its scores current."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from mlrules import progress
from mlrules.data.dataset import Dataset
from mlrules.errors import InputError, WorkError
from mlrules.experiment.config import read_config
from mlrules.experiment.dispatch import run_locally
from mlrules.experiment.plan import Plan, Task, make_plan
from mlrules.experiment.pool import n_workers
from mlrules.experiment.worker import Done, compile_once, score_unit
from mlrules.store import Failure, Slot, Store
from mlrules.text import count, file_name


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
) -> RunSummary:
    """Run the study in a YAML file, or what is left of it.

    Parameters
    ----------
    config : the file's path.
    output : the folder for the results; by default ``results/<name>``.
    jobs : the number of worker processes; by default one for each core.
    data_dir : where to look for catalog data first.
    scheduler : the address of a Dask scheduler, to run there instead.
    """
    n_workers(jobs)
    plan, store = prepare(config, output, data_dir)
    with _executor(scheduler, jobs) as execute, store.locked():
        scores = _stored_scores(plan, store)
        n_reused = len(scores)
        tasks = [task.only(job for job in task.jobs if job.slot not in scores) for task in plan.tasks]
        tasks = sorted((task for task in tasks if task.jobs), key=lambda task: -task.cost)
        # Scores of the earlier settings must never stand beside the new manifest.
        store.scores_path.unlink(missing_ok=True)
        store.write_manifest(plan.manifest)
        _write_scores(plan, store, scores)
        try:
            _collect(execute(tasks, plan.datasets), tasks, plan, store, scores)
        except BaseException:
            with suppress(WorkError):
                _write_scores(plan, store, scores)
            raise
        _write_scores(plan, store, scores)
    failures = tuple(map(_describe, plan.manifest.failures))
    return RunSummary(store.folder, len(scores) - n_reused, n_reused, failures)


def prepare(config: str | Path, output: str | Path | None, data_dir: str | Path | None) -> tuple[Plan, Store]:
    """Check everything; write nothing."""
    parsed = read_config(Path(config))
    store = Store(Path(output) if output else Path("results") / file_name(parsed.name, plain=False))
    store.check_is_ours()
    return make_plan(parsed, data_dir), store


def _stored_scores(plan: Plan, store: Store) -> dict[Slot, dict[str, float]]:
    manifest = plan.manifest
    units = ((slot, store.read_unit(slot.key)) for slot in manifest.slots)
    zero_division = manifest.evaluation["zero_division"]
    return {slot: score_unit(unit, manifest.metrics, zero_division) for slot, unit in units if unit}


@contextmanager
def _executor(
    scheduler: str | None, jobs: int | None
) -> Iterator[Callable[[list[Task], Mapping[str, Dataset]], Iterator[Done | Failure]]]:
    def locally(tasks: list[Task], datasets: Mapping[str, Dataset]) -> Iterator[Done | Failure]:
        for estimator in {job.slot.learner: job.estimator for task in tasks for job in task.jobs}.values():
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


def _collect(
    results: Iterator[Done | Failure], tasks: list[Task], plan: Plan, store: Store, scores: dict[Slot, dict[str, float]]
) -> None:
    costs = {job.slot: task.cost / len(task.jobs) for task in tasks for job in task.jobs}
    done, total, next_write = 0.0, sum(costs.values()), 0.0
    with progress.task(f"Fitting {count(len(costs), 'unit')}") as report, warnings.catch_warnings(), closing(results):  # type: ignore[type-var]
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # joblib, when we stop early.
        for result in results:
            if isinstance(result, Failure):
                plan.manifest.failures.append(result)
                store.write_manifest(plan.manifest)
            else:
                store.write_unit(result.slot.key, result.content)
                scores[result.slot] = result.values
            done += costs[result.slot]
            report(done, total)
            if (start := time.monotonic()) > next_write:
                _write_scores(plan, store, scores)
                # Rewriting the file may take at most a fiftieth of the run.
                next_write = start + max(0.5, 50 * (time.monotonic() - start))


def _write_scores(plan: Plan, store: Store, scores: dict[Slot, dict[str, float]]) -> None:
    store.write_scores((slot, scores[slot]) for slot in plan.manifest.slots if slot in scores)


def _describe(failure: Failure) -> str:
    slot = failure.slot
    return f"{slot.learner} on {slot.dataset}, repeat {slot.repeat}, fold {slot.fold}: {failure.message}"
