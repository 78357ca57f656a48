"""The worker processes on this machine. This module imports little, so that they can be started early."""

import gc
import importlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any

import joblib
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from mlrules.base.errors import InputError
from mlrules.base.threads import HeldInterrupt

_IDLE_SECONDS = 300  # After this a worker's process ends; its next call starts another.
_MOST_JOBS = 4096  # More is a slip of the finger.
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)


def n_workers(jobs: int | None) -> int:
    """The number of processes that `jobs` asks for. None and -1 mean one for each core."""
    if jobs is None or jobs == -1:
        return joblib.cpu_count()
    if not 1 <= jobs <= _MOST_JOBS:
        raise InputError(f"jobs cannot be {jobs}: expected 1 to {_MOST_JOBS}, or -1 for all cores")
    return jobs


class Worker:
    """One of `n_jobs` processes. It has an executor to itself, so it can die or be stopped without harm to the rest."""

    def __init__(self, n_jobs: int) -> None:
        self.n_jobs = n_jobs
        self.has_worked = False
        self._executor: ProcessPoolExecutor | None = None
        self._call: Future[Any] | None = None

    def is_busy(self) -> bool:
        return self.has_worked and self._call is not None and not self._call.done()

    def start(self) -> None:
        """Start the process ahead of its first call, and let it import its libraries."""
        if self._executor is None:
            self._submit(os.getpid)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Start a call. Its future raises BrokenProcessPool if the process dies."""
        self.has_worked = True
        try:
            return self._submit(function, *arguments)
        except BrokenProcessPool:  # It died before this call.
            self.stop()
            return self._submit(function, *arguments)

    def stop(self) -> None:
        """Kill the process, whatever it is doing. The next call gets a new one."""
        # loky's own thread fails if it is shut down before it has taken up the last call.
        while self._call and not (self._call.running() or self._call.done()):
            time.sleep(0.001)
        if self._executor:
            self._executor.shutdown(kill_workers=True)
        self._executor = self._call = None

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with HeldInterrupt():  # A process that is half started could not be stopped.
            self._executor = self._executor or ProcessPoolExecutor(
                max_workers=1,
                timeout=_IDLE_SECONDS,
                initializer=_start_worker,
                initargs=(os.getpid(),),
                env=_thread_limits(self.n_jobs),
            )
            with _children_deaf_to_ctrl_c():
                self._call = self._executor.submit(function, *arguments)
        return self._call


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """A process inherits blocked signals, so Ctrl-C cannot end it in a traceback while Python is starting."""
    if os.name != "posix":
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would unblock the signal.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


_spare: list[Worker] = []  # Kept from one run for the next, because starting a worker takes seconds.


@contextmanager
def workers(n_jobs: int, *, fresh: bool = False) -> Iterator[list[Worker]]:
    """Lend `n_jobs` workers.

    `fresh` ones serve no other run. Users' code needs those, since a process never imports a module again.
    """
    team: list[Worker] = []
    while _spare:
        worker = _spare.pop()
        if worker.n_jobs == n_jobs and len(team) < n_jobs and not (fresh and worker.has_worked):
            team.append(worker)
        else:
            worker.stop()
    team.extend(Worker(n_jobs) for _ in range(n_jobs - len(team)))
    try:
        yield team
    except BaseException:
        _stop(team)
        raise
    if fresh:
        _stop(team)
    else:
        _spare.extend(reversed(team))  # Those that have started come out first.


def _stop(team: list[Worker]) -> None:
    with HeldInterrupt():  # A second Ctrl-C must not leave some running.
        for worker in team:
            worker.stop()


@contextmanager
def workers_starting(n_jobs: int) -> Iterator[None]:
    """Let the workers import their libraries during the block, in which this process imports its own."""
    with workers(n_jobs) as team, _importing():
        # This process needs a core too, so the worker that would have none waits for its first task.
        for worker in team[: min(n_jobs, joblib.cpu_count()) - 1]:
            worker.start()
        yield


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make no garbage, yet looking for some takes a fifth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _thread_limits(n_jobs: int) -> dict[str, str]:
    """The variables that govern the libraries' threads in a worker. Those that the user has set are kept."""
    # Threads add up in another order, so their number must not follow that of the workers.
    limits = dict.fromkeys(_THREAD_VARIABLES, "1")
    if n_jobs > 1:
        share = str(max(1, joblib.cpu_count() // n_jobs))
        limits["NUMBA_NUM_THREADS"] = share  # Also a ceiling: at 1, an estimator that asks for more would fail.
        # OMP_NUM_THREADS is only a default. BOOMER asks for every core regardless, and then takes twice as long.
        limits["OMP_THREAD_LIMIT"] = os.environ.get("OMP_NUM_THREADS", share)
    return {name: os.environ.get(name, limit) for name, limit in limits.items()}


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
    with _importing():
        importlib.import_module("mlrules.experiment.engine.worker")
