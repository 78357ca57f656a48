"""What becomes of an earlier run's work: why its units are fitted again, and where its searches go on."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mlrules.base.errors import InputError, listing, unknown
from mlrules.experiment.plan import Job, Plan, Task
from mlrules.learners.tuning import Tuned
from mlrules.store import Store, Unit


def learners_named(names: str | Sequence[str], plan: Plan) -> set[str]:
    """The learners that `refit` names. A grid's name stands for all its members."""
    grids = {learner: plan.manifest.entry_of(learner) for learner in plan.manifest.learners}
    chosen = set()
    for name in [names] if isinstance(names, str) else names:
        members = {learner for learner, grid in grids.items() if name in (learner, grid)}
        if not members:
            raise unknown("learner to refit", name, [*grids.values(), *grids])
        chosen |= members
    return chosen


def explain_refits(tasks: Sequence[Task], plan: Plan, store: Store, asked: set[str]) -> Iterator[str]:
    """A sentence for each learner and cause, given the tasks that are about to be run."""
    try:
        earlier = {slot.position: slot.key for slot in store.read_manifest().slots}
    except InputError:  # No run is stored here.
        return
    causes: dict[tuple[str, str], list[str]] = {}
    explained = set()
    for task in tasks:
        for job in task.jobs:
            key = earlier.get(job.slot.position)
            cell = (job.slot.learner, task.dataset)
            if key is None or cell in explained or not store.unit_path(key).exists():
                continue
            explained.add(cell)
            if job.slot.learner in asked:
                cause = "you asked for it"
            else:
                cause = change_since(store.read_unit(key), job, task)
            causes.setdefault((job.slot.learner, cause), []).append(task.dataset)
    for (learner, cause), datasets in causes.items():
        yield f"Refitting {learner} on {listing(sorted(datasets), 4)}: {cause}."


def change_since(stored: Unit | None, job: Job, task: Task) -> str:
    """Why the stored unit does not have the job's key."""
    if stored is None:
        return "a stored unit is damaged"
    before = stored.record.provenance
    if "reading_digest" not in before:
        return "its units are from an earlier release"
    causes = []
    if before["reading_digest"] != task.reading:
        causes.append("the data changed, or how it is read")
    elif not np.array_equal(stored.arrays["rows"], task.split.test):
        causes.append("the folds changed")
    elif before["seed"] != job.seed:
        causes.append("the seed changed")
    if before["estimator"] != job.info.estimator:
        causes.append("it is another learner now")
    elif settings := _changed(before["params"], msgspec.json.decode(msgspec.json.encode(job.info.params))):
        causes.append(f"its settings changed ({listing(settings, 4)})")
    elif code := _changed(before["code"], job.info.code):
        causes.append(f"its code changed ({listing(code, 4)})")
    if task.scores_training and "train_truth" not in stored.arrays:
        causes.append("a metric needs predictions for the training rows")
    return " and ".join(causes) or "this release of mlrules can give other results"


def _changed(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return sorted(name for name in before.keys() | now.keys() if before.get(name) != now.get(name))


def with_notes(tasks: Sequence[Task], run_folder: Path, refitted: Collection[str]) -> list[Task]:
    """The tasks, with each search keeping its finished trials in the run's folder, under its unit's key.

    The learners in `refitted` start afresh, as their code may have changed in a way that no key shows.
    """
    folder = run_folder.resolve() / "searches"

    def noting(job: Job) -> Job:
        if not isinstance(job.estimator, Tuned):
            return job
        estimator = copy(job.estimator)
        estimator.notes = folder / f"{job.slot.key}.json"
        with suppress(OSError):  # A search can do without notes.
            folder.mkdir(exist_ok=True)
        if job.slot.learner in refitted:
            estimator.notes.unlink(missing_ok=True)
        return replace(job, estimator=estimator)

    return [task.only(map(noting, task.jobs)) for task in tasks]
