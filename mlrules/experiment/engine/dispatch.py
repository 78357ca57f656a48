"""Handing out a run's tasks through joblib, on any of its backends.

joblib can neither stop one unit nor outlive a dead worker. So wherever a task lands, it runs its units in a child
process, which may die or be killed. By default the tasks land on threads, which then do nothing but wait.
"""

import math
import traceback
import uuid
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from joblib.externals.loky import BrokenProcessPool
from joblib.parallel import get_active_backend

from mlrules.base.errors import WorkError
from mlrules.data.dataset import Dataset
from mlrules.experiment.engine import worker
from mlrules.experiment.engine.children import Child, Client, OverrunError, child_for, end_run, n_workers
from mlrules.experiment.engine.transfer import TransferError, pack
from mlrules.experiment.engine.worker import Done
from mlrules.experiment.failures import one_line, overrun
from mlrules.experiment.plan import Job, Task
from mlrules.store import Failure, Slot

KILLED = "its worker process ended: it was killed, perhaps for lack of memory, or the estimator crashed or exited"
# Getting ready is not charged to a unit, but it runs the user's code too, and so must end.
_SECONDS_TO_GET_READY = 900


class _Lost(NamedTuple):
    """A failure that another unit may be to blame for, in the same task or by taking the memory."""

    failure: Failure


_Outcome = Done | Failure | _Lost


def run_tasks(tasks: Sequence[Task], datasets: Mapping[str, Any], jobs: int | None) -> Iterator[Done | Failure]:
    """Results in the order in which they are finished. A data set may be anything that the backend turns into one."""
    backend, _ = get_active_backend(prefer="threads")
    _, configured_jobs = get_active_backend()  # With a preference for threads, joblib would always answer 1.
    n_jobs = backend.effective_n_jobs(n_workers(jobs or configured_jobs))
    has_users_code = any(runs_users_code(job) for task in tasks for job in task.jobs)
    client = Client(uuid.uuid4().hex, n_jobs, has_users_code)

    def hand_out(some: Sequence[Task]) -> Generator[_Outcome, None, None]:
        parallel = Parallel(
            n_jobs + 1 if getattr(backend, "uses_threads", False) else n_jobs,  # So that no child waits for a task.
            prefer="threads",
            batch_size=1,
            max_nbytes=None,
            return_as="generator_unordered" if backend.supports_return_generator else "list",
        )
        calls = (_call(task, datasets[task.dataset], client) for task in some)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")  # That are dropped if the run is stopped.
            warnings.filterwarnings("ignore", "A worker stopped while", module="joblib")  # `_supervise` copes.
            for outcomes in parallel(calls):
                yield from outcomes

    try:
        lost = set()
        with closing(hand_out(tasks)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, _Lost):
                    lost.add(outcome.failure.slot)
                else:
                    yield outcome
        for alone in [task.only([job]) for task in tasks for job in task.jobs if job.slot in lost]:
            [outcome] = hand_out([alone])
            yield outcome.failure if isinstance(outcome, _Lost) else outcome
    except BrokenProcessPool as error:
        raise WorkError(f"a worker of joblib ended ({error}); finished work is kept, so repeat the command") from None
    finally:
        end_run(client)


def runs_users_code(job: Job) -> bool:
    return job.estimator.runs_foreign_code() or not type(job.estimator).__module__.startswith("mlrules.")


def _call(task: Task, data: Any, client: Client) -> Any:
    slots = [job.slot for job in task.jobs]
    try:
        return delayed(_supervise)(pack(task), data, slots, task.evaluation.time_limit, client)
    except TransferError as error:
        return delayed(list)([_unsent(slot, error) for slot in slots])


def _unsent(slot: Slot, error: TransferError) -> _Lost:
    message = one_line(f"the estimator cannot be sent to a worker process: {error}")
    return _Lost(Failure(slot, message, "".join(traceback.format_exception(error))))


def _supervise(packed: bytes, data: Dataset, slots: list[Slot], limit: float | None, client: Client) -> list[_Outcome]:
    """Have a child make the task's units one by one, each in `limit` seconds."""
    outcomes: list[_Outcome] = []
    opening = (packed, data, client.n_jobs == 1)
    is_open = False
    with child_for(client) as child:
        for index, slot in enumerate(slots):
            try:
                try:
                    outcomes.append(_make(child, None if is_open else opening, index, limit))
                except worker.NoTaskError:
                    # loky replaces a process whose memory has grown, after any call but its first.
                    child.stop()
                    outcomes.append(_make(child, opening, index, limit))
                is_open = True
            except TransferError as error:
                outcomes.append(_unsent(slot, error))
            except (OverrunError, BrokenProcessPool) as error:
                child.stop()
                is_open = False
                has_overrun = isinstance(error, OverrunError)
                outcomes.append(overrun(slot, limit) if limit and has_overrun else _Lost(Failure(slot, KILLED)))
    return outcomes


def _make(child: Child, opening: worker.Opening | None, index: int, limit: float | None) -> Done | Failure:
    if limit is not None:
        child.call(limit + _SECONDS_TO_GET_READY, worker.get_ready, opening, index)
        opening = None
    return child.call(limit or math.inf, worker.make, opening, index)
