"""Getting tasks done in other processes, whatever happens to those."""

import multiprocessing
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext

import cloudpickle
from joblib import parallel_config
from joblib.externals.loky import BrokenProcessPool

from mlrules.data.dataset import Dataset
from mlrules.experiment.plan import Job, Task
from mlrules.experiment.pool import workers
from mlrules.experiment.worker import Done, perform
from mlrules.store import Failure

KILLED = "its worker process ended: it was killed, perhaps for lack of memory, or the estimator crashed or exited"
Results = list[Done | Failure]
Start = Callable[[bytes, str], Future[Results]]  # Hands a worker a pickled task, given its data set's name.


def run_locally(tasks: Sequence[Task], datasets: Mapping[str, Dataset], n_jobs: int) -> Iterator[Done | Failure]:
    """Even one job gets a worker, so that a unit cannot take this process down with it."""
    if multiprocessing.current_process().daemon:  # Such a process may not start others.
        for task in tasks:
            yield from perform(task, datasets[task.dataset], n_jobs == 1)
        return
    with workers(n_jobs, fresh=any(_runs_users_code(job) for task in tasks for job in task.jobs)) as team:

        def start(pickled: bytes, dataset: str) -> Future[Results]:
            idle = next(worker for worker in team if not worker.is_busy())
            return idle.submit(perform_pickled, pickled, datasets[dataset], n_jobs == 1)

        yield from run_despite_deaths(tasks, start, n_jobs, BrokenProcessPool)


def _runs_users_code(job: Job) -> bool:
    return job.estimator._runs_foreign_code() or not type(job.estimator).__module__.startswith("mlrules.")


def perform_pickled(pickled: bytes, data: Dataset, is_alone: bool) -> Results:
    """What a worker is asked to do. We pickle the task, because Dask would send a user's own classes by name."""
    # The other cores have workers of their own, so an estimator's use of joblib should start no more processes.
    with nullcontext() if is_alone else parallel_config("threading"):
        try:
            task = cloudpickle.loads(pickled)
        except Exception as error:
            raise _TransferError(f"{type(error).__name__}: {error}") from error
        return perform(task, data, is_alone)


class _TransferError(Exception):
    """A task could not be pickled, or not be unpickled by its worker."""


def run_despite_deaths(
    tasks: Sequence[Task], start: Start, n_at_once: int, death: type[Exception]
) -> Iterator[Done | Failure]:
    """Results in the order in which they are finished. `death` is how a future reports a killed worker."""
    lost = yield from _stream(tasks, start, n_at_once, death)
    # Another unit may be to blame, in the same task or by taking the memory, so each gets a try alone.
    for alone in [task.only([job]) for task, _ in lost for job in task.jobs]:
        for _, error in (yield from _stream([alone], start, 1, death)):
            slot = alone.jobs[0].slot
            if isinstance(error, death):
                yield Failure(slot, KILLED)
            else:
                message = " ".join(f"the estimator cannot be sent to a worker process: {error}".split())
                yield Failure(slot, message, "".join(traceback.format_exception(error)))


def _stream(
    tasks: Sequence[Task], start: Start, n_at_once: int, death: type[Exception]
) -> Generator[Done | Failure, None, list[tuple[Task, Exception]]]:
    """Yield the tasks' results, and return the tasks that gave none, each with the reason."""
    waiting = deque(tasks)
    under_way: dict[Future[Results], Task] = {}
    lost: list[tuple[Task, Exception]] = []
    results: Results = []
    while waiting or under_way or results:
        while waiting and len(under_way) < n_at_once:
            task = waiting.popleft()
            try:
                under_way[start(_pickle(task), task.dataset)] = task
            except _TransferError as error:
                lost.append((task, error))
        yield from results  # Only now, so that no worker is idle while they are stored.
        results = []
        # On Windows, Ctrl-C cannot end a wait that has no timeout.
        for future in wait(under_way, timeout=1, return_when=FIRST_COMPLETED).done:
            task = under_way.pop(future)
            try:
                results.extend(future.result())
            except (death, _TransferError) as error:
                lost.append((task, error))
    return lost


def _pickle(task: Task) -> bytes:
    try:
        return cloudpickle.dumps(task)
    except Exception as error:
        raise _TransferError(f"{type(error).__name__}: {error}") from error
