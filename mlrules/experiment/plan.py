"""From a config to the list of units, with every input checked before any training."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np

from mlrules import __version__
from mlrules.base.errors import InputError, UnavailableError, place
from mlrules.base.notices import tell
from mlrules.base.progress import log
from mlrules.base.remedies import CONFIG, worded_in
from mlrules.data.dataset import Dataset
from mlrules.data.splits import Split
from mlrules.experiment.config.external import Elsewhere, specs_by_fold
from mlrules.experiment.config.learner_specs import LearnerSpec
from mlrules.experiment.config.loading import Config, DatasetSpec, EvaluationSpec
from mlrules.experiment.folds import Fold, make_folds, split_by_date
from mlrules.experiment.keys import reading_digest, split_digest, unit_key
from mlrules.experiment.levels import at_levels
from mlrules.learners.estimator import Learner
from mlrules.metrics.hierarchical import links_of
from mlrules.metrics.registry import TIMES, check_hierarchy, is_on_training
from mlrules.reading.checks.leakage import leak_warnings
from mlrules.reading.loading import load_files, load_named
from mlrules.reading.summary import summarize
from mlrules.store import WHOLE, LearnerInfo, Manifest, Slot


@dataclass(frozen=True)
class Job:
    """One unit to be made."""

    slot: Slot
    estimator: Learner
    info: LearnerInfo
    seed: int


@dataclass(frozen=True, eq=False)
class Task:
    """What one worker does in one go: the learners that have work in common, on one fold."""

    dataset: str
    split: Split
    jobs: tuple[Job, ...]
    metrics: tuple[str, ...]
    evaluation: EvaluationSpec
    scores_training: bool
    cost: float  # A rough guess at the time, in no unit.
    reading: str = ""  # The digest of the data as it was read.
    hidden: np.ndarray | None = None  # The labels that are marked absent in the training rows.

    def only(self, jobs: Iterable[Job]) -> "Task":
        """The same task with just these jobs."""
        return replace(self, jobs=tuple(jobs))


@dataclass(frozen=True)
class Plan:
    """A study that is ready to run, with its data loaded."""

    manifest: Manifest
    datasets: dict[str, Dataset]
    tasks: list[Task]


def make_plan(config: Config, data_dir: str | Path | None = None) -> Plan:
    """Load and check each data set, and list the tasks on it."""
    with place(config.path):
        _check_elsewhere(config)
    datasets = {}
    tasks: list[Task] = []
    leaks = {}
    for where, data, folds in split_datasets(config, data_dir):
        datasets[data.name] = data
        with place(where), worded_in(CONFIG):
            leaks[data.name] = leak_warnings(data, [fold.split for fold in folds if fold.repeat == 0])
            tell(*leaks[data.name], about=data.name)
            check_hierarchy(config.metrics, links_of(data.label_names, data.parents))
            for learner in config.learners:
                with place(f"learner {learner.name}"):
                    learner.estimator.check_labels(data.label_names, data.parents)
            tasks += _tasks(config, data, folds)
    unavailable = [spec.name for spec in config.datasets if spec.name not in datasets]
    manifest = _manifest(config, datasets, unavailable, tasks)
    manifest.notices = {name: notices for name, notices in leaks.items() if notices}
    return Plan(manifest, datasets, tasks)


def split_datasets(config: Config, data_dir: str | Path | None) -> Iterator[tuple[str, Dataset, list[Fold]]]:
    """Each data set that is at hand: its place in the config, its rows and its folds."""
    is_any_at_hand = False
    for index, spec in enumerate(config.datasets):
        where = f"{config.path}: datasets[{index}]"
        with place(where), worded_in(CONFIG):
            try:
                data = _load(spec, data_dir, given_split=config.evaluation.splitter == "given")
            except UnavailableError as error:
                if not spec.optional:
                    raise
                log.warning("Going on without %s. %s", spec.name, error)
                continue
            data.require_features(any(getattr(spec.estimator, "use_dates", False) for spec in config.learners))
            folds = _folds(config, data, spec.options.date_column)
        is_any_at_hand = True
        yield where, data, folds
    if not is_any_at_hand:
        raise InputError(f"{config.path}: none of its data sets is at hand; fetch at least one")


def _check_elsewhere(config: Config) -> None:
    """Refuse what predictions that were made elsewhere cannot give."""
    for spec in config.learners:
        if not isinstance(spec.estimator, Elsewhere):
            continue
        start = f"learner {spec.name} has only predictions for test rows"
        if config.evaluation.splitter == "none":
            raise InputError(f"{start}, and the splitter none has no such rows; choose another splitter")
        if config.evaluation.has_levels:
            raise InputError(f"{start}, which train_share and missing_labels cannot change; leave out them or it")
        for metric in config.metrics:
            if is_on_training(metric) or metric in TIMES:
                raise InputError(f"{start}, which cannot give {metric}; leave out the metric or the learner")
        if config.evaluation.threshold != "own":
            log.warning("The threshold rule does not apply to %s, whose labels were decided elsewhere.", spec.name)


def _manifest(config: Config, datasets: dict[str, Dataset], unavailable: list[str], tasks: list[Task]) -> Manifest:
    """What the run is meant to hold, with its slots in the config's order."""
    dataset_position = {name: index for index, name in enumerate(datasets)}
    learner_position = {spec.name: index for index, spec in enumerate(config.learners)}

    def order(slot: Slot) -> tuple[Any, ...]:
        cell = dataset_position[slot.dataset], learner_position[slot.learner]
        return *cell, slot.level.hardness(), slot.repeat, slot.fold

    slots = [job.slot for task in tasks for job in task.jobs]
    return Manifest(
        name=config.name,
        metrics=list(config.metrics),
        evaluation=asdict(config.evaluation) | {"seed": config.seed},
        datasets={name: summarize(data) | {"label_names": data.label_names} for name, data in datasets.items()},
        learners={spec.name: spec.info for spec in config.learners},
        config=config.text,
        unavailable=unavailable,
        slots=sorted(slots, key=order),
    )


def _load(spec: DatasetSpec, data_dir: str | Path | None, given_split: bool) -> Dataset:
    if spec.catalog_name:
        return load_named(spec.catalog_name, data_dir, given_split, spec.options)
    return load_files(spec.name, spec.paths, spec.options, given_split)


def _folds(config: Config, data: Dataset, date_column: str | None) -> list[Fold]:
    """The folds of all repeats."""
    evaluation = config.evaluation
    if evaluation.splitter == "none":
        return []
    if evaluation.splitter == "date":
        split = split_by_date(data, date_column, evaluation.test_share)
        return [Fold(repeat, 0, split) for repeat in range(evaluation.repeats)]
    folds = []
    for repeat in range(evaluation.repeats):
        parts = make_folds(data, evaluation.splitter, evaluation.folds, config.seed, repeat, evaluation.test_share)
        folds += [Fold(repeat, number, Split.testing(rows, len(data))) for number, rows in enumerate(parts)]
    return folds


def _learners_by_fold(config: Config, data: Dataset, folds: list[Fold]) -> Iterator[tuple[Fold, list[LearnerSpec]]]:
    """Each fold with its learners, and last the fit on all rows if one is wanted."""
    made_elsewhere = {}
    for spec in config.learners:
        if isinstance(spec.estimator, Elsewhere):
            with place(f"learner {spec.name}"):
                made_elsewhere[spec.name] = specs_by_fold(spec, data, folds)
    for index, fold in enumerate(folds):
        on_this_fold = {name: specs[index] for name, specs in made_elsewhere.items()}
        yield fold, [on_this_fold.get(spec.name, spec) for spec in config.learners]
    if config.evaluation.whole_data or config.evaluation.splitter == "none":
        yield (
            Fold(0, WHOLE, Split.testing(np.arange(0), len(data))),
            [spec for spec in config.learners if spec.name not in made_elsewhere],
        )


def _tasks(config: Config, data: Dataset, folds: list[Fold]) -> Iterator[Task]:
    """For each fold and level, one task for each group of learners that share work."""
    reading = reading_digest(data)
    parts = (
        (fold.repeat, fold.number, reduced, learners)
        for fold, learners in _learners_by_fold(config, data, folds)
        for reduced in at_levels(data, fold, config.evaluation.levels, config.seed)
    )
    for repeat, fold, (level, split, hidden), learners in parts:
        scores_training = fold != WHOLE and any(map(is_on_training, config.metrics))
        of_split = split_digest(split, scores_training, hidden)
        fold_seed = _fold_seed(config.seed, repeat, fold)
        groups: dict[Any, list[Job]] = {}
        for spec in learners:
            given_seed = spec.estimator.random_state
            seed = fold_seed if given_seed is None else int(given_seed)
            key = unit_key(reading, of_split, spec, seed)
            job = Job(Slot(data.name, spec.name, repeat, fold, key, level), spec.estimator, spec.info, seed)
            groups.setdefault(spec.estimator.sharing_key() or spec.name, []).append(job)
        for jobs in groups.values():
            cost = data.Y.size * len(data.table.features) * max(job.estimator.relative_cost() for job in jobs)
            cost *= level.train_share
            yield Task(
                data.name, split, tuple(jobs), config.metrics, config.evaluation, scores_training, cost, reading, hidden
            )


def _fold_seed(seed: int, repeat: int, fold: int) -> int:
    """The seed on this fold for the learners that are not given one."""
    if fold == WHOLE:  # So a run gives the model that random_state=seed gives in Python.
        return int(seed)
    return int(np.random.SeedSequence([seed, repeat, fold]).generate_state(1)[0])


@cache
def versions() -> dict[str, str]:
    """Of mlrules, Python and the libraries that can change a result."""
    libraries = {name: metadata.version(name) for name in ("numpy", "scipy", "numba", "scikit-learn")}
    return {"mlrules": __version__, "python": python_version(), **libraries}
