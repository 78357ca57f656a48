"""Running tasks on a Dask cluster. Workers need mlrules, but none of our files."""

import multiprocessing
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager

import cloudpickle
from distributed import Client, KilledWorker
from joblib.externals.loky import BrokenProcessPool

from mlrules import __version__
from mlrules.base.errors import InputError, WorkError
from mlrules.base.progress import log
from mlrules.data.dataset import Dataset
from mlrules.experiment.engine.children import Worker
from mlrules.experiment.engine.dispatch import perform_packed, run_despite_deaths
from mlrules.experiment.engine.time_limit import perform_within
from mlrules.experiment.engine.transfer import pack
from mlrules.experiment.engine.worker import Done, Results
from mlrules.experiment.plan import Task
from mlrules.store import Failure, Slot

_of_thread = threading.local()  # On a Dask worker: the process in which this thread's units run under a time limit.


@contextmanager
def connect(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error}); start one with `dask scheduler`") from None
    with client:
        if not client.nthreads():
            log.info("Waiting for a worker to join %s", address)
            client.wait_for_workers(1)
        for worker, version in client.run(lambda: __import__("mlrules").__version__, on_error="return").items():
            if version != __version__:
                raise InputError(f"the worker at {worker} needs mlrules {__version__}, but has: {version}")
        yield client


def run_on_cluster(
    client: Client, tasks: Sequence[Task], datasets: Mapping[str, Dataset], n_jobs: int
) -> Iterator[Done | Failure]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task's result, unlike scattered data, a data set outlives the workers that hold it.
        held = {
            name: client.submit(cloudpickle.loads, cloudpickle.dumps(datasets[name]), pure=False)
            for name in dict.fromkeys(task.dataset for task in tasks)
        }

    executor = client.get_executor(pure=False)

    def start(task: Task) -> Future[Results]:
        limit = task.evaluation.time_limit
        if limit is None:
            return executor.submit(perform_packed, pack(task), held[task.dataset], False)
        slots = [job.slot for job in task.jobs]
        return executor.submit(_perform_in_child, limit, slots, pack(task), held[task.dataset])

    # Each worker has its next task at hand while a result travels.
    n_at_once = 2 * max(1, n_jobs, sum(client.nthreads().values()))
    try:
        yield from run_despite_deaths(tasks, start, n_at_once, (KilledWorker, BrokenProcessPool))
    except (CancelledError, OSError) as error:
        raise WorkError(f"the cluster was lost ({error}); finished work is kept, so repeat the command") from None


def _perform_in_child(limit: float, slots: list[Slot], packed: bytes, data: Dataset) -> Results:
    """Killing Dask's worker would make Dask repeat the unit, so the worker has a process of its own to kill."""
    if not hasattr(_of_thread, "child"):
        # A daemon may have no children, lest they outlive it. Ours end with their parent.
        if multiprocessing.current_process().daemon:
            multiprocessing.current_process().daemon = False
        _of_thread.child = Worker(1)
    return perform_within(limit, slots, _of_thread.child, (packed, data, False), threading.Event())
