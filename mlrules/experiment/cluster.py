"""Running tasks on a Dask cluster, through joblib's back end. Workers need mlrules, but none of our files."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker
from joblib import delayed, parallel_config
from joblib._dask import DaskDistributedBackend

from mlrules import __version__
from mlrules.data.dataset import Dataset
from mlrules.errors import InputError, WorkError
from mlrules.experiment.dispatch import run_despite_deaths
from mlrules.experiment.plan import Task
from mlrules.experiment.worker import Done, perform
from mlrules.progress import log
from mlrules.store import Failure


class _Backend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs  # joblib's own answer for a cluster of one core would run the tasks here instead.

    def submit(self, func: Any, callback: Any = None) -> Any:
        # joblib does not call back when Dask gives up on a task, and would then wait for ever.
        future = super().submit(func, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future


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


def _perform_sealed(task: bytes, data: Dataset) -> list[Done | Failure]:
    # Dask would send a user's own classes by name, and the workers do not have their files.
    return perform(cloudpickle.loads(task), data, is_alone=False)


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

    def call(task: Task) -> Any:
        return delayed(_perform_sealed)(cloudpickle.dumps(task), held[task.dataset])

    n_jobs = max(2, n_jobs, sum(client.nthreads().values()))
    try:
        yield from run_despite_deaths(
            tasks, call, n_jobs, lambda: parallel_config(_Backend(client=client)), KilledWorker
        )
    except (CancelledError, OSError) as error:
        raise WorkError(f"the cluster was lost ({error}); finished work is kept, so repeat the command") from None
