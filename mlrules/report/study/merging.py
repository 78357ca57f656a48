"""Several runs as one study."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from mlrules.base.errors import listing
from mlrules.report.study.loading import Study
from mlrules.store import SCORE_COLUMNS, LearnerInfo, Manifest, Slot, Store, joined_versions

# Settings that change scores without changing the folds, and their values where a run does not store them.
_SCORING = {"zero_division": "zero", "threshold": "own"}


class _Stores(Store):
    """Finds each unit in whichever run has it."""

    def __init__(self, stores: Sequence[Store]) -> None:
        super().__init__(stores[0].folder)
        self._stores = stores

    def unit_path(self, key: str) -> Path:
        paths = [store.unit_path(key) for store in self._stores]
        return next((path for path in paths if path.is_file()), paths[0])


def merge(runs: Sequence[Study], metrics: Sequence[str] = ()) -> Study:
    """The runs must have different names. `metrics` are those to report; by default, all that any run has."""
    runs = _with_learners_told_apart(runs)
    manifests = [run.manifest for run in runs]
    metrics = list(dict.fromkeys(metrics or [metric for manifest in manifests for metric in manifest.metrics]))
    own_figures = {name for run in runs for name in run.own_figures}
    computable = [metric for metric in metrics if metric not in own_figures]
    # Each run computes what it lacks from its own predictions, by its own conventions.
    parts = [part for run in runs for part in (run.scores, *map(run.values, computable)) if len(part)]
    scores = pd.concat(parts or [runs[0].scores], ignore_index=True).drop_duplicates(list(SCORE_COLUMNS[:-1]))
    store = _Stores([run.store for run in runs])
    manifest = _merged_manifest(manifests, metrics, store)
    mismatches = {}
    for dataset in manifest.datasets:
        if mismatch := _mismatch([run for run in runs if dataset in run.manifest.datasets], dataset):
            mismatches[dataset] = mismatch
    evaluations = {run.manifest.name: run.manifest.evaluation for run in runs}
    return Study(
        store, manifest, scores, evaluations=evaluations, mismatches=mismatches, warnings=tuple(_warnings(runs))
    )


def _merged_manifest(manifests: list[Manifest], metrics: list[str], store: Store) -> Manifest:
    merged = Manifest(name="merged", metrics=metrics, evaluation={}, datasets={}, learners={})
    slots: list[Slot] = []
    for manifest in manifests:
        merged.evaluation = merged.evaluation or manifest.evaluation
        merged.versions = joined_versions([merged.versions, manifest.versions])
        for name, summary in manifest.datasets.items():
            merged.datasets[name] = merged.datasets.get(name) or summary
        for name, notices in manifest.notices.items():
            merged.notices[name] = list(dict.fromkeys([*merged.notices.get(name, []), *notices]))
        merged.learners |= manifest.learners
        merged.without_scores += manifest.without_scores
        merged.failures += [fail for fail in manifest.failures if not store.unit_path(fail.slot.key).is_file()]
        slots += manifest.slots
    merged.slots = list(dict.fromkeys(slots))
    merged.config = "\n---\n".join(manifest.config for manifest in manifests if manifest.config)
    unavailable = dict.fromkeys(name for manifest in manifests for name in manifest.unavailable)
    merged.unavailable = [name for name in unavailable if name not in merged.datasets]
    return merged


def _with_learners_told_apart(runs: Sequence[Study]) -> list[Study]:
    """A name that stands for different learners in different runs gets the run's name added."""
    new_names: list[dict[str, str]] = [{} for _ in runs]
    titles: dict[str, str] = {}
    for learner in dict.fromkeys(name for run in runs for name in run.manifest.learners):
        variants: list[list[int]] = []  # Each holds the runs that mean the same by this name.
        for index, run in enumerate(runs):
            if learner not in run.manifest.learners:
                continue
            same = [variant for variant in variants if all(_is_same(learner, run, runs[other]) for other in variant)]
            if same:
                same[0].append(index)
            else:
                variants.append([index])
        if len(variants) == 1:
            continue
        for variant in variants:
            first = runs[variant[0]]
            name = f"{learner} ({first.manifest.name})"
            titles[name] = f"{first.title(learner)} ({first.manifest.name})"
            for index in variant:
                new_names[index][learner] = name
    return [run.renamed({}, names).retitled(titles) for run, names in zip(runs, new_names, strict=True)]


def _is_same(learner: str, one: Study, other: Study) -> bool:
    """Whether the settings agree and, on the data sets that both runs have, the very units."""
    shared = one.manifest.datasets.keys() & other.manifest.datasets.keys()

    def settings(run: Study) -> LearnerInfo:
        info = run.manifest.learners[learner]
        return LearnerInfo("", info.estimator, info.params, info.code)

    def units(run: Study) -> set[Slot]:
        return {slot for slot in run.fold_slots if slot.learner == learner and slot.dataset in shared}

    if settings(one) != settings(other) or units(one) != units(other):
        return False
    # Scores that stand alone have no keys to compare.
    return all(slot.key for slot in units(one))


class _Evidence(NamedTuple):
    """What a run's units tell of a data set."""

    digests: set[str]
    test_rows: dict[tuple[int, int], list[int] | None]  # By repeat and fold; None if no unit is stored.

    @classmethod
    def of(cls, run: Study, dataset: str) -> "_Evidence":
        units = run.unit_of_each_fold(dataset)
        digests = {unit.record.provenance["data_digest"] for unit in units.values() if unit}
        return cls(digests, {fold: unit.arrays["rows"].tolist() if unit else None for fold, unit in units.items()})

    def has_folds_of(self, other: "_Evidence") -> bool:
        if self.test_rows.keys() != other.test_rows.keys():
            return False
        pairs = [(rows, other.test_rows[fold]) for fold, rows in self.test_rows.items()]
        return all(ours == theirs for ours, theirs in pairs if ours and theirs)


def _mismatch(runs: list[Study], dataset: str) -> str:
    """What these runs differ in on the data set: "data", "folds", or nothing."""
    if len(runs) < 2:
        return ""
    evidence = [_Evidence.of(run, dataset) for run in runs if run.fold_slots]
    if len({digest for of_run in evidence for digest in of_run.digests}) > 1:
        return "data"
    if not all(one.has_folds_of(other) for one in evidence for other in evidence):
        return "folds"
    return ""


def _warnings(runs: Sequence[Study]) -> Iterator[str]:
    """Sentences on what could not be checked, and on settings that make scores unlike."""
    unchecked = [run.manifest.name for run in runs if run.first_unit(run.fold_slots) is None]
    if unchecked and len(runs) > 1:
        yield f"no predictions are stored for {listing(unchecked)}, so the data and folds there could not be checked."
    for setting, default in _SCORING.items():
        values = {
            run.manifest.name: run.manifest.evaluation.get(setting, default) for run in runs if run.manifest.evaluation
        }
        if len(set(values.values())) > 1:
            each = ", ".join(f"{value} in {name}" for name, value in values.items())
            yield f"the runs' scores are not alike: {setting} is {each}."


def with_distinct_names(studies: Sequence[Study]) -> list[Study]:
    """Each run once, with all its levels. Runs of one name go by their folders' names, or else are numbered."""
    once = {(study.store.folder.resolve(), study.level): study for study in studies}
    given = {folder: study.manifest.name for (folder, _), study in once.items()}
    names = list(given.values())
    folders = [folder.name for folder in given]
    distinct = {}
    for number, (folder, name) in enumerate(given.items(), 1):
        if names.count(name) > 1:
            name = folder.name if folders.count(folder.name) == 1 else f"{name}-{number}"
        distinct[folder] = name
    return [study.with_manifest(name=distinct[folder]) for (folder, _), study in once.items()]
