"""A Dask cluster as joblib's backend. Its workers need mlrules, but none of our files."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker
from joblib import parallel_config
from joblib.parallel import get_active_backend

from mlrules import __version__
from mlrules.base.errors import InputError, WorkError
from mlrules.base.progress import log
from mlrules.data.dataset import Dataset


@contextmanager
def on_cluster(address: str, datasets: Mapping[str, Dataset], n_jobs: int | None) -> Iterator[dict[str, Any]]:
    """In this block, joblib's tasks go to the cluster. It gives a stand-in for each data set, to be sent with them."""
    with _quietly(), _connect(address) as client, parallel_config("dask", client=client):
        # More workers may join. And for a single one, joblib would do the work here.
        backend, _ = get_active_backend()
        n_at_once = max(2, n_jobs or 0, sum(client.nthreads().values()))
        backend.effective_n_jobs = lambda n_jobs: n_at_once
        try:
            # As a task's result, unlike scattered data, a data set outlives the workers that hold it.
            yield {
                name: client.submit(cloudpickle.loads, cloudpickle.dumps(data), pure=False)
                for name, data in datasets.items()
            }
        except (CancelledError, ConnectionError, KilledWorker) as error:
            raise WorkError(f"the cluster was lost ({error}); finished work is kept, so repeat the command") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs tracebacks of its own when it loses the scheduler."""
    names = [name for name in logging.root.manager.loggerDict if name.startswith(("distributed", "tornado", "asyncio"))]
    loggers = [logger for logger in map(logging.getLogger, names) if not logger.disabled]
    for logger in loggers:
        logger.disabled = True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        for logger in loggers:
            logger.disabled = False


@contextmanager
def _connect(address: str) -> Iterator[Client]:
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
