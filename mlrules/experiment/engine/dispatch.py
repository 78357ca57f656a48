"""Getting tasks done in other processes, whatever happens to those."""

import multiprocessing
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from queue import SimpleQueue

from joblib.externals.loky import BrokenProcessPool

from mlrules.base.errors import InputError
from mlrules.data.dataset import Dataset
from mlrules.experiment.engine.children import Worker, workers
from mlrules.experiment.engine.time_limit import perform_within
from mlrules.experiment.engine.transfer import TransferError, pack, unpack
from mlrules.experiment.engine.worker import Done, Results, perform
from mlrules.experiment.plan import Job, Task
from mlrules.store import Failure

KILLED = "its worker process ended: it was killed, perhaps for lack of memory, or the estimator crashed or exited"
Start = Callable[[Task], Future[Results]]  # Hands a worker a task.
Deaths = tuple[type[Exception], ...]  # How a future reports a killed worker.


def run_locally(tasks: Sequence[Task], datasets: Mapping[str, Dataset], n_jobs: int) -> Iterator[Done | Failure]:
    """Even one job gets a worker, so that a unit cannot take this process down with it."""
    limit = tasks[0].evaluation.time_limit if tasks else None
    if multiprocessing.current_process().daemon:  # Such a process may not start others.
        if limit is not None:
            raise InputError("time_limit needs worker processes, which a daemon process may not start; run elsewhere")
        for task in tasks:
            yield from perform(task, datasets[task.dataset], n_jobs == 1)
        return
    with workers(n_jobs, fresh=any(runs_users_code(job) for task in tasks for job in task.jobs)) as team:
        if limit is not None:
            yield from _run_within(limit, tasks, datasets, team)
            return

        def start(task: Task) -> Future[Results]:
            idle = next(worker for worker in team if not worker.is_busy())
            return idle.submit(perform_packed, pack(task), datasets[task.dataset], n_jobs == 1)

        yield from run_despite_deaths(tasks, start, n_jobs, (BrokenProcessPool,))


def _run_within(
    limit: float, tasks: Sequence[Task], datasets: Mapping[str, Dataset], team: list[Worker]
) -> Iterator[Done | Failure]:
    """Each task under way has a thread here that times its units."""
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in team:
        idle.put(worker)
    cancelled = threading.Event()

    def supervise(task: Task, packed: bytes) -> Results:
        worker = idle.get()
        try:
            opening = (packed, datasets[task.dataset], len(team) == 1)
            return perform_within(limit, [job.slot for job in task.jobs], worker, opening, cancelled)
        finally:
            idle.put(worker)

    with ThreadPoolExecutor(len(team)) as threads:

        def start(task: Task) -> Future[Results]:
            return threads.submit(supervise, task, pack(task))

        try:
            yield from run_despite_deaths(tasks, start, len(team), (BrokenProcessPool,))
        finally:
            cancelled.set()


def runs_users_code(job: Job) -> bool:
    return job.estimator.runs_foreign_code() or not type(job.estimator).__module__.startswith("mlrules.")


def perform_packed(packed: bytes, data: Dataset, is_alone: bool) -> Results:
    """What a worker is asked to do, if there is no time limit."""
    return perform(unpack(packed), data, is_alone)


def run_despite_deaths(tasks: Sequence[Task], start: Start, n_at_once: int, death: Deaths) -> Iterator[Done | Failure]:
    """Results in the order in which they are finished."""
    lost = yield from _stream(tasks, start, n_at_once, death)
    # Another unit may be to blame, in the same task or by taking the memory, so each gets a try alone.
    for alone in [task.only([job]) for task, _ in lost for job in task.jobs]:
        lost_again = yield from _stream([alone], start, 1, death)
        for _, error in lost_again:
            slot = alone.jobs[0].slot
            if isinstance(error, death):
                yield Failure(slot, KILLED)
            else:
                message = " ".join(f"the estimator cannot be sent to a worker process: {error}".split())
                yield Failure(slot, message, "".join(traceback.format_exception(error)))


def _stream(
    tasks: Sequence[Task], start: Start, n_at_once: int, death: Deaths
) -> Generator[Done | Failure, None, list[tuple[Task, Exception]]]:
    """Yield the tasks' results, and return the tasks that gave none, each with the reason."""
    waiting = deque(tasks)
    under_way: dict[Future[Results], Task] = {}
    lost: list[tuple[Task, Exception]] = []
    results: Results = []
    giving_nothing: Deaths = (*death, TransferError)
    while waiting or under_way or results:
        while waiting and len(under_way) < n_at_once:
            task = waiting.popleft()
            try:
                under_way[start(task)] = task
            except TransferError as error:
                lost.append((task, error))
        yield from results  # Only now, so that no worker is idle while they are stored.
        results = []
        # On Windows, Ctrl-C cannot end a wait that has no timeout.
        for future in wait(under_way, timeout=1, return_when=FIRST_COMPLETED).done:
            task = under_way.pop(future)
            try:
                results.extend(future.result())
            except giving_nothing as error:
                lost.append((task, error))
    return lost
