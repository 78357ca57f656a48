"""Getting tasks done in parallel, whatever happens to the workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError

from mlrules.data.dataset import Dataset
from mlrules.experiment.plan import Task
from mlrules.experiment.pool import local_backend
from mlrules.experiment.worker import Done, perform
from mlrules.store import Failure

KILLED = "its worker process was killed, probably for lack of memory; try fewer --jobs"


def run_locally(tasks: Sequence[Task], datasets: Mapping[str, Dataset], n_jobs: int) -> Iterator[Done | Failure]:
    def call(task: Task) -> Any:
        return delayed(perform)(task, datasets[task.dataset], n_jobs == 1)

    return run_despite_deaths(tasks, call, n_jobs, local_backend, TerminatedWorkerError)


def run_despite_deaths(
    tasks: Sequence[Task],
    call: Callable[[Task], Any],
    n_jobs: int,
    backend: Callable[[], AbstractContextManager[Any]],
    death: type[Exception],
) -> Iterator[Done | Failure]:
    """Results in the order in which they are finished. `death` is how the backend reports a killed worker."""
    waiting = list(tasks)
    while waiting:
        suspects: list[Task] = []
        try:
            with backend():
                yield from _stream(waiting, suspects, call, n_jobs)
        except death:
            # There is no telling which task did it, so each unit that was under way gets a try alone.
            for alone in [task.only([job]) for task in suspects for job in task.jobs]:
                try:
                    with backend():
                        yield from _stream([alone], [], call, n_jobs)
                except death:
                    yield Failure(alone.jobs[0].slot, KILLED)


def _stream(
    waiting: list[Task], under_way: list[Task], call: Callable[[Task], Any], n_jobs: int
) -> Iterator[Done | Failure]:
    """Work through `waiting`. After an error, the two lists hold what is left to do."""

    def calls() -> Iterator[object]:
        while waiting:
            task = waiting.pop(0)
            under_way.append(task)
            yield call(task)

    for results in Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(calls()):
        under_way.remove(next(task for task in under_way if task.jobs[0].slot == results[0].slot))
        yield from results
