"""The worker processes on this machine. This module imports little, so that they can be started early."""

import gc
import importlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import joblib

from mlrules.errors import InputError


def n_workers(jobs: int | None) -> int:
    if jobs is not None and not (jobs == -1 or 1 <= jobs <= 4096):
        raise InputError(f"jobs cannot be {jobs}: expected 1 to 4096, or -1 for all cores")
    return joblib.cpu_count() if jobs is None or jobs == -1 else jobs


def local_backend() -> AbstractContextManager[Any]:
    # Arrays past `max_nbytes` are written once and mapped by all workers instead of being sent with each task.
    return joblib.parallel_config("loky", max_nbytes="100K", initializer=_start_worker, initargs=(os.getpid(),))


@contextmanager
def workers_starting(n_jobs: int) -> Iterator[None]:
    """Let the workers import their libraries during the block, in which this process imports its own."""
    with local_backend():
        started = joblib.Parallel(n_jobs, return_as="generator")([joblib.delayed(os.getpid)()])
    with _importing():
        yield
    list(started)


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make no garbage, yet looking for some takes a fifth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # joblib sets only OpenMP's default. BOOMER asks for every core regardless, and then takes twice as long.
    os.environ.setdefault("OMP_THREAD_LIMIT", os.environ.get("OMP_NUM_THREADS", "1"))

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
    # The parent is importing too, so the worker that has no core yet leaves that to its first task.
    number = multiprocessing.current_process().name.rpartition("-")[2]
    if number.isdigit() and int(number) < joblib.cpu_count():
        with _importing():
            importlib.import_module("mlrules.experiment.worker")
