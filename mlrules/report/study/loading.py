"""Stored runs, opened for reporting."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from mlrules.base.errors import InputError, place
from mlrules.base.text import from_cell
from mlrules.metrics import METRICS, RECORDED, TRAINING, Metric, evaluate_stored, get_metric
from mlrules.metrics.custom import is_custom
from mlrules.models.file import ModelFile, decode_model
from mlrules.models.model import Model
from mlrules.store import FULL, LEVEL_COLUMNS, SCORE_COLUMNS, WHOLE, LearnerInfo, Level, Manifest, Slot, Store, Unit

Published = dict[tuple[str, str, str], float]  # Figures from the literature, by data set, learner and metric.


class ExampleModel(NamedTuple):
    """The model that a report shows for a learner on a data set."""

    file: ModelFile | None  # None if it is not stored.
    fitted_on: str  # Which rows, in words.

    @property
    def model(self) -> Model | None:
        return self.file.model if self.file else None


class LabelCounts(NamedTuple):
    """For each label, the test rows of all folds that have it, that are given it, and both."""

    n_rows: int
    true: np.ndarray
    predicted: np.ndarray
    hits: np.ndarray


class Choice(NamedTuple):
    """A setting that one fit chose on its training rows."""

    dataset: str
    learner: str
    repeat: int
    fold: int
    setting: str
    value: Any


@dataclass(frozen=True)
class Study:
    """One level of a run, or of several merged: the folder, what was planned, and the rows of scores.csv."""

    store: Store
    manifest: Manifest
    scores: pd.DataFrame
    published: Published = field(default_factory=dict)  # Their learners are in the manifest, but have no slots.
    evaluations: dict[str, dict[str, Any]] = field(default_factory=dict)  # Of merged runs, by their names.
    mismatches: dict[str, str] = field(default_factory=dict)  # By data set: what merged runs differ in.
    warnings: tuple[str, ...] = ()  # On other ways in which they may differ.
    notes: tuple[str, ...] = ()  # On published figures that are left out.
    level: Level = FULL
    levels: tuple[Level, ...] = (FULL,)  # All that its run has.
    abouts: dict[str, str] = field(default_factory=dict)  # What the learners are, where that is known.
    _models: dict[tuple[str, str], ExampleModel] = field(default_factory=dict, init=False)

    def title(self, learner: str) -> str:
        """What reports call the learner."""
        return self.manifest.learners[learner].title

    def grids(self, learners: Iterable[str]) -> dict[str, list[str]]:
        """These learners by their grid, which is named with the parameters that vary. Any other stands alone."""
        members: dict[str, list[str]] = {}
        for learner in learners:
            title = self.title(learner)
            if grid := self.manifest.learners[learner].grid:
                title = title.replace(grid.after(""), f"[{', '.join(dict(grid.settings))}]")
            members.setdefault(title, []).append(learner)
        return {title if len(names) > 1 else self.title(names[0]): names for title, names in members.items()}

    @cached_property
    def published_learners(self) -> list[str]:
        """Those whose figures come from the literature."""
        names = {learner for _, learner, _ in self.published}
        return [learner for learner in self.manifest.learners if learner in names]

    @cached_property
    def fold_slots(self) -> list[Slot]:
        """The planned fits that have test rows, as those on all rows do not."""
        return [slot for slot in self.manifest.slots if slot.fold != WHOLE]

    def first_unit(self, slots: Iterable[Slot]) -> Unit | None:
        """The first of these units that is stored."""
        for slot in slots:
            if unit := self.store.read_unit(slot.key):
                return unit
        return None

    @cached_property
    def n_planned_folds(self) -> Counter[tuple[str, str]]:
        """By data set and learner."""
        return Counter((slot.dataset, slot.learner) for slot in self.fold_slots)

    def unit_of_each_fold(self, dataset: str) -> dict[tuple[int, int], Unit | None]:
        """By repeat and fold, the unit of any one learner; None where no unit is stored."""
        slots_by_fold: dict[tuple[int, int], list[Slot]] = {}
        for slot in self.fold_slots:
            if slot.dataset == dataset:
                slots_by_fold.setdefault((slot.repeat, slot.fold), []).append(slot)
        return {fold: self.first_unit(slots) for fold, slots in slots_by_fold.items()}

    @cached_property
    def choices(self) -> list[Choice]:
        """All that the stored fits chose: tuned settings and thresholds."""
        choices = []
        for slot in self.manifest.slots:
            if unit := self.store.read_unit(slot.key):
                for setting, value in unit.record.provenance.get("chosen", {}).items():
                    choices.append(Choice(slot.dataset, slot.learner, slot.repeat, slot.fold, setting, value))
        return choices

    @cached_property
    def label_counts(self) -> dict[tuple[str, str], LabelCounts]:
        """By data set and learner, where every fold's predictions are stored."""
        folds: dict[tuple[str, str], list[LabelCounts]] = {}
        for slot in self.fold_slots:
            if unit := self.store.read_unit(slot.key):
                truth, predicted = unit.arrays["truth"], unit.arrays["predicted"]
                counts = [np.count_nonzero(labels, axis=0) for labels in (truth, predicted, truth & predicted)]
                folds.setdefault((slot.dataset, slot.learner), []).append(LabelCounts(len(truth), *counts))
        totals = {}
        for cell, parts in folds.items():
            # Merged runs may have other labels under one data set's name.
            if len(parts) == self.n_planned_folds[cell] and len({len(part.true) for part in parts}) == 1:
                totals[cell] = LabelCounts._make(map(sum, zip(*parts, strict=True)))
        return totals

    def example_model(self, dataset: str, learner: str) -> ExampleModel:
        """The model fitted on all rows, or else the first fold's. It is read only once."""
        if (dataset, learner) not in self._models:
            self._models[dataset, learner] = self._read_example_model(dataset, learner)
        return self._models[dataset, learner]

    def _read_example_model(self, dataset: str, learner: str) -> ExampleModel:
        slots = [slot for slot in self.manifest.slots if slot.dataset == dataset and slot.learner == learner]
        if not slots:
            return ExampleModel(None, "no rows")
        first = min(slots, key=lambda slot: slot.fold)  # WHOLE is below every fold's number.
        with place(self.store.unit_path(first.key)):
            data = self.store.read_model(first.key)
            file = decode_model(data) if data else None
        if first.fold == WHOLE:
            return ExampleModel(file, "all rows")
        return ExampleModel(file, "the first fold's training rows")

    def subset(self, datasets: Sequence[str] = (), learners: Sequence[str] = ()) -> "Study":
        """The study with only these data sets and learners, in this order; none means all."""
        whole = self.manifest
        datasets = [name for name in datasets or whole.datasets if name in whole.datasets]
        learners = [name for name in learners or whole.learners if name in whole.learners]

        def is_kept(slot: Slot) -> bool:
            return slot.dataset in datasets and slot.learner in learners

        manifest = msgspec.structs.replace(
            whole,
            datasets={name: whole.datasets[name] for name in datasets},
            learners={name: whole.learners[name] for name in learners},
            slots=[slot for slot in whole.slots if is_kept(slot)],
            failures=[failure for failure in whole.failures if is_kept(failure.slot)],
            without_scores=[name for name in whole.without_scores if name in learners],
        )
        kept_rows = self.scores.dataset.isin(datasets) & self.scores.learner.isin(learners)
        published = {key: value for key, value in self.published.items() if key[0] in datasets and key[1] in learners}
        mismatches = {dataset: text for dataset, text in self.mismatches.items() if dataset in datasets}
        return replace(
            self, manifest=manifest, scores=self.scores[kept_rows], published=published, mismatches=mismatches
        )

    def renamed(self, datasets: Mapping[str, str], learners: Mapping[str, str]) -> "Study":
        """The study with new names, given by the old, for some data sets and learners."""
        old = self.manifest

        def dataset(name: str) -> str:
            return datasets.get(name, name)

        def learner(name: str) -> str:
            return learners.get(name, name)

        def moved(slot: Slot) -> Slot:
            return msgspec.structs.replace(slot, dataset=dataset(slot.dataset), learner=learner(slot.learner))

        manifest = msgspec.structs.replace(
            old,
            datasets={dataset(name): summary for name, summary in old.datasets.items()},
            learners={learner(name): info for name, info in old.learners.items()},
            slots=list(map(moved, old.slots)),
            failures=[msgspec.structs.replace(failure, slot=moved(failure.slot)) for failure in old.failures],
            without_scores=list(map(learner, old.without_scores)),
            notices={dataset(name): notices for name, notices in old.notices.items()},
        )
        return replace(
            self,
            manifest=manifest,
            scores=self.scores.assign(
                dataset=self.scores.dataset.map(dataset), learner=self.scores.learner.map(learner)
            ),
            published={(dataset(key[0]), learner(key[1]), key[2]): value for key, value in self.published.items()},
            mismatches={dataset(name): text for name, text in self.mismatches.items()},
        )

    def retitled(self, titles: Mapping[str, str]) -> "Study":
        """The study in which these learners are shown under new titles."""
        learners = {
            name: msgspec.structs.replace(info, title=titles.get(name, info.title))
            for name, info in self.manifest.learners.items()
        }
        return self.with_manifest(learners=learners)

    def with_manifest(self, **changes: Any) -> "Study":
        return replace(self, manifest=msgspec.structs.replace(self.manifest, **changes))

    @cached_property
    def own_figures(self) -> list[str]:
        """The names of what learners recorded of themselves in `figures_`."""
        known = METRICS | RECORDED
        names = [name for name in self.scores.metric.unique() if not is_custom(name)]
        return [name for name in names if name.removeprefix(TRAINING) not in known]

    def metric(self, name: str) -> Metric:
        """A learner's own figure is ranked as a size is."""
        if name in self.own_figures:
            return Metric(name, higher_is_better=False, compute=None, is_share=False)
        return get_metric(name)

    def values(self, metric: str) -> pd.DataFrame:
        """The rows of scores.csv for one metric.

        If the run did not ask for it, they are computed from the stored predictions. A user's metric is only read,
        because a report runs none of the user's code.
        """
        stored = self.scores[self.scores.metric == metric]
        if len(stored) or is_custom(metric) or not get_metric(metric).compute:
            return stored
        rows = []
        for slot in self.fold_slots:
            if unit := self.store.read_unit(slot.key):
                zero_division = self.manifest.evaluation["zero_division"]
                for value in evaluate_stored([metric], unit.arrays, zero_division).values():
                    rows.append((slot.dataset, slot.learner, slot.repeat, slot.fold, metric, value))
        return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def open_studies(folder: Path) -> list[Study]:
    """The run in `folder`, or else the runs in its subfolders. A run gives a study for each of its levels."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give the folder that a run wrote to")
    for candidates in ([folder], sorted(folder.iterdir())):
        stores = [store for store in map(Store, candidates) if _holds_results(store)]
        if stores:
            return [study for store in stores for study in _open(store)]
    raise InputError(f"{folder} holds no results; run a config to make some")


def _holds_results(store: Store) -> bool:
    return store.manifest_path.is_file() or store.scores_path.is_file()


def _open(store: Store) -> list[Study]:
    manifest = store.read_manifest() if store.manifest_path.is_file() else None
    with place(store.scores_path):
        scores, is_missing = _read_scores(store.scores_path)
        if _is_cut_short(store.scores_path, scores, manifest):
            raise InputError("was cut short; copy it again, or run the config again to write it anew")
    if manifest is None:
        manifest = _implied_manifest(store.folder.resolve().name, scores)
        is_missing |= scores.value.isna() & ~_is_undefined(scores)
    # Without its row a fold is missing, and its cell gets no mean. A NaN would only be skipped.
    scores = scores[~is_missing]
    tested = sorted({slot.level for slot in manifest.slots if slot.fold != WHOLE}, key=Level.hardness)
    # The fits on all rows come last if no folds are at their level.
    levels = tuple(dict.fromkeys([*tested, *(slot.level for slot in manifest.slots)])) or (FULL,)
    return [_at_level(Study(store, manifest, scores, level=level, levels=levels)) for level in levels]


def _at_level(run: Study) -> Study:
    """Without the units and scores of the other levels."""
    manifest, level = run.manifest, run.level
    is_here = (run.scores.train_share == level.train_share) & (run.scores.missing_labels == level.missing_labels)
    return replace(run, scores=run.scores.loc[is_here, list(SCORE_COLUMNS)]).with_manifest(
        slots=[slot for slot in manifest.slots if slot.level == level],
        failures=[failure for failure in manifest.failures if failure.slot.level == level],
        evaluation=manifest.evaluation and manifest.evaluation | level.cells(),
    )


def _read_scores(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """All rows with their levels, and which of them have a blank value."""
    if not path.is_file():
        return pd.DataFrame(columns=SCORE_COLUMNS + LEVEL_COLUMNS), pd.Series(dtype=bool)
    try:
        cells = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
        cells = cells[[*SCORE_COLUMNS, *cells.columns.intersection(LEVEL_COLUMNS)]].fillna("")
        is_blank = cells.value.str.strip() == ""
        cells.loc[is_blank, "value"] = "nan"
        scores = cells.astype({"repeat": int, "fold": int, "value": float})
        for axis in LEVEL_COLUMNS:
            scores[axis] = scores[axis].astype(float) if axis in scores else FULL.of(axis)
    except (ValueError, KeyError, OSError) as error:
        raise InputError(
            f"expected the columns {','.join(SCORE_COLUMNS)} ({error}); running the config again writes the file anew"
        ) from None
    for column in ("dataset", "learner"):
        scores[column] = scores[column].map(from_cell)
    if scores.drop(columns="value").duplicated().any():
        raise InputError("gives the same score twice; running the config again writes the file anew")
    infinite = cells[np.isinf(scores.value)]
    if len(infinite):
        raise InputError(f"the row {','.join(infinite.iloc[0])} has no finite value; give one, or leave it blank")
    return scores, is_blank


def _is_cut_short(path: Path, scores: pd.DataFrame, manifest: Manifest | None) -> bool:
    """A run ends the file with a line break. A person may not, but gives the last learner as many folds as the rest."""
    if manifest is not None and len(scores) < manifest.n_scores:
        return True
    if not len(scores) or path.read_bytes().endswith((b"\n", b"\r")):
        return False
    if manifest is not None and manifest.versions:
        return True
    last = scores.iloc[-1]
    n_folds = scores[(scores.metric == last.metric) & (scores.dataset == last.dataset)].learner.value_counts()
    return bool(n_folds[last.learner] < n_folds.max())


def _is_undefined(scores: pd.DataFrame) -> pd.Series:
    """The rows of folds whose labels leave a metric without a value for any learner."""
    n_values = scores.groupby(["dataset", "repeat", "fold", "metric", *LEVEL_COLUMNS]).value.transform("count")
    may_be_undefined = [name for name, metric in METRICS.items() if metric.uses_scores]
    return (n_values == 0) & scores.metric.str.removeprefix(TRAINING).isin(may_be_undefined)


def _implied_manifest(name: str, scores: pd.DataFrame) -> Manifest:
    """For a scores.csv that stands alone: every learner is expected on every fold that occurs."""
    learners = list(scores.learner.unique())
    folds = scores[["dataset", "repeat", "fold", *LEVEL_COLUMNS]].drop_duplicates().itertuples(index=False)
    return Manifest(
        name=name,
        metrics=[metric for metric in scores.metric.unique() if metric in METRICS or is_custom(metric)],
        evaluation={},
        datasets={dataset: {} for dataset in scores.dataset.unique()},
        learners={learner: LearnerInfo.named(learner) for learner in learners},
        slots=[
            Slot(dataset, learner, repeat, fold, "", Level(*level))
            for dataset, repeat, fold, *level in folds
            for learner in learners
        ],
    )
