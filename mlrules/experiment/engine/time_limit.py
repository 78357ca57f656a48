"""Stopping units that overrun.

Compiled code cannot be interrupted, so the units run in a process that can be killed. It is given them one at a time
by a thread that keeps the clock: in the main process of a local run, or on a worker of a cluster.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from typing import Any

from mlrules.data.dataset import Dataset
from mlrules.experiment.engine.children import Worker
from mlrules.experiment.engine.transfer import unpack
from mlrules.experiment.engine.worker import Done, OpenTask, Results
from mlrules.store import Failure, Slot

# Getting ready is not charged to a unit, but it runs the user's code too, and so must end.
_SECONDS_TO_GET_READY = 900


class _OverrunError(Exception):
    """A call took longer than it was allowed."""


def perform_within(
    limit: float, slots: list[Slot], worker: Worker, opening: tuple[bytes, Dataset, bool], cancelled: threading.Event
) -> Results:
    """Have `worker` make a task's units, each in `limit` seconds. `opening` holds the arguments of `_open`."""

    def call(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
        future = worker.submit(function, *arguments)
        deadline = time.monotonic() + seconds
        while not wait([future], timeout=0.05).done:
            if cancelled.is_set():
                raise CancelledError
            if time.monotonic() > deadline:
                raise _OverrunError
        return future.result()

    results: Results = []
    is_open = False
    for index, slot in enumerate(slots):
        try:
            if not is_open:
                call(limit + _SECONDS_TO_GET_READY, _open, *opening)
                is_open = True
            call(limit + _SECONDS_TO_GET_READY, _get_ready, index)
            results.append(call(limit, _make, index))
        except _OverrunError:
            worker.stop()
            is_open = False
            results.append(overrun(slot, limit))
    if is_open:
        call(_SECONDS_TO_GET_READY, _close)
    return results


def overrun(slot: Slot, limit: float) -> Failure:
    """The record of a unit that was stopped."""
    return Failure(slot, f"stopped at the time limit of {limit:g} s; raise time_limit to try again", time_limit=limit)


# The rest runs in the process that may be killed. It keeps the task between calls, so that its units still share work.
_open_tasks: list[OpenTask] = []  # At most one.


def _open(packed: bytes, data: Dataset, is_alone: bool) -> None:
    _open_tasks[:] = [OpenTask(unpack(packed), data, is_alone)]


def _get_ready(index: int) -> None:
    [opened] = _open_tasks
    opened.get_ready(opened.task.jobs[index])


def _make(index: int) -> Done | Failure:
    [opened] = _open_tasks
    return opened.make(opened.task.jobs[index])


def _close() -> None:
    _open_tasks.clear()
