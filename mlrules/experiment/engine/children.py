"""The processes in which units run. Compiled code cannot be interrupted, but a process can be killed.

This module imports little, so that they can be started early.
"""

import gc
import importlib
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, NamedTuple

import joblib
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from mlrules.base.errors import InputError
from mlrules.base.threads import HeldInterrupt

_IDLE_SECONDS = 300  # After this a child's process ends; its next call starts another.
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


class Client(NamedTuple):
    """A run, as far as it matters for choosing a child."""

    run: str  # Tells it from all other runs.
    n_jobs: int
    has_users_code: bool = False  # Then its children serve no other run, as a process never imports a module again.


class OverrunError(Exception):
    """A call took longer than it was allowed."""


class Child:
    """One of `n_jobs` processes. It has an executor to itself, so it can die or be stopped without harm to the rest."""

    def __init__(self, n_jobs: int) -> None:
        self.n_jobs = n_jobs
        self.client: Client | None = None  # The last that it has worked for.
        self._executor: ProcessPoolExecutor | None = None
        self._call: Future[Any] | None = None

    def suits(self, client: Client) -> bool:
        if self.client is None or self.client.run == client.run:
            return self.n_jobs == client.n_jobs
        return self.n_jobs == client.n_jobs and not (client.has_users_code or self.client.has_users_code)

    def start(self) -> None:
        """Start the process ahead of its first call, and let it import its libraries."""
        if self._executor is None:
            self._submit(os.getpid)

    def call(self, seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
        """Raises BrokenProcessPool if the process dies, and OverrunError if it takes longer."""
        try:
            future = self._submit(function, *arguments)
        except BrokenProcessPool:  # It died before this call.
            self.stop()
            future = self._submit(function, *arguments)
        deadline = time.monotonic() + seconds
        while not wait([future], timeout=0.05).done:
            if self.client and self.client.run in _ended:
                raise CancelledError
            if time.monotonic() > deadline:
                raise OverrunError
        return future.result()

    def stop(self) -> None:
        """Kill the process, whatever it is doing. The next call gets a new one."""
        with HeldInterrupt():  # A second Ctrl-C must not leave it running.
            # loky's own thread fails if it is shut down before it has taken up the last call.
            while self._call and not (self._call.running() or self._call.done()):
                time.sleep(0.001)
            if self._executor:
                self._executor.shutdown(kill_workers=True)
            self._executor = self._call = None

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        with HeldInterrupt(), _starting:  # A process that is half started could not be stopped.
            self._executor = self._executor or ProcessPoolExecutor(
                max_workers=1,
                timeout=_IDLE_SECONDS,
                initializer=_start_child,
                initargs=(os.getpid(),),
                env=_thread_limits(self.n_jobs),
            )
            # A daemon, such as a worker of Dask, may have no children, lest they outlive it. Ours end with it.
            if multiprocessing.current_process().daemon:
                multiprocessing.current_process().daemon = False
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


_starting = threading.Lock()
_changed = threading.Condition()  # Guards the next three.
_idle: list[Child] = []  # Kept from one run for the next, because starting one takes seconds.
_busy: list[Child] = []
_ended: set[str] = set()  # Runs.


@contextmanager
def child_for(client: Client) -> Iterator[Child]:
    """Lend a child, as soon as fewer than `n_jobs` work for this run."""
    with _changed:
        _changed.wait_for(lambda: _n_busy(client) < client.n_jobs)
        if client.run in _ended:
            raise CancelledError
        _stop_idle(lambda child: not child.suits(client))
        child = _idle.pop() if _idle else Child(client.n_jobs)
        child.client = client
        _busy.append(child)
    try:
        yield child
    except BaseException:
        child.stop()
        raise
    finally:
        with _changed:
            _busy.remove(child)
            _idle.append(child)
            _changed.notify_all()


def end_run(client: Client) -> None:
    """Stop what this process still does for the run, and the children that have imported its code."""
    with HeldInterrupt(), _changed:
        _ended.add(client.run)
        _changed.wait_for(lambda: not _n_busy(client))
        _stop_idle(lambda child: child.client == client and client.has_users_code)


def _n_busy(client: Client) -> int:
    return sum(child.client == client for child in _busy)


def _stop_idle(is_chosen: Callable[[Child], bool]) -> None:
    for child in list(filter(is_chosen, _idle)):
        _idle.remove(child)
        child.stop()


@contextmanager
def children_starting(n_jobs: int) -> Iterator[None]:
    """Let the children import their libraries during the block, in which this process imports its own."""
    # This process needs a core too, so the child that would have none waits for its first task.
    children = [Child(n_jobs) for _ in range(min(n_jobs, joblib.cpu_count()) - 1 - len(_idle))]
    _idle.extend(children)
    try:
        with _importing():
            for child in children:
                child.start()
            yield
    except BaseException:
        _stop_idle(children.__contains__)
        raise


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make no garbage, yet looking for some takes a fifth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _thread_limits(n_jobs: int) -> dict[str, str]:
    """The variables that govern the libraries' threads in a child. Those that the user has set are kept."""
    # Threads add up in another order, so their number must not follow that of the jobs.
    limits = dict.fromkeys(_THREAD_VARIABLES, "1")
    if n_jobs > 1:
        share = str(max(1, joblib.cpu_count() // n_jobs))
        limits["NUMBA_NUM_THREADS"] = share  # Also a ceiling: at 1, an estimator that asks for more would fail.
        # OMP_NUM_THREADS is only a default. BOOMER asks for every core regardless, and then takes twice as long.
        limits["OMP_THREAD_LIMIT"] = os.environ.get("OMP_NUM_THREADS", share)
    return {name: os.environ.get(name, limit) for name, limit in limits.items()}


def _start_child(parent: int) -> None:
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
