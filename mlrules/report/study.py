"""Stored runs, opened for reporting."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from mlrules.base.errors import InputError, place
from mlrules.base.text import from_cell
from mlrules.metrics import METRICS, TRAINING, evaluate_stored, get_metric
from mlrules.models.file import decode_model
from mlrules.models.model import Model
from mlrules.store import SCORE_COLUMNS, WHOLE, LearnerInfo, Manifest, Slot, Store


@dataclass(frozen=True)
class Study:
    store: Store
    manifest: Manifest
    scores: pd.DataFrame
    _models: dict[tuple[str, str], tuple[Model | None, str]] = field(default_factory=dict)

    def title(self, learner: str) -> str:
        return self.manifest.learners[learner].title

    @cached_property
    def fold_slots(self) -> list[Slot]:
        return [slot for slot in self.manifest.slots if slot.fold != WHOLE]

    def example_model(self, dataset: str, learner: str) -> tuple[Model | None, str]:
        """The model fitted on all rows or else the first fold's, if it is stored, and which of the two it is."""
        if (dataset, learner) not in self._models:
            own = [slot for slot in self.manifest.slots if (slot.dataset, slot.learner) == (dataset, learner)]
            slot = min(own, key=lambda slot: slot.fold, default=Slot(dataset, learner, 0, 0, ""))
            with place(self.store.unit_path(slot.key)):
                model = decode_model(data).model if (data := self.store.read_model(slot.key)) else None
            self._models[dataset, learner] = (
                model,
                "all rows" if slot.fold == WHOLE else "the first fold's training rows",
            )
        return self._models[dataset, learner]

    def subset(self, datasets: Sequence[str] = (), learners: Sequence[str] = ()) -> "Study":
        """Only these, in this order; none means all."""
        old = self.manifest
        own_datasets = {name: old.datasets[name] for name in datasets or old.datasets if name in old.datasets}
        own_learners = {name: old.learners[name] for name in learners or old.learners if name in old.learners}
        slots = [slot for slot in old.slots if slot.dataset in own_datasets and slot.learner in own_learners]
        failures = [f for f in old.failures if f.slot.dataset in own_datasets and f.slot.learner in own_learners]
        manifest = msgspec.structs.replace(
            old,
            datasets=own_datasets,
            learners=own_learners,
            slots=slots,
            failures=failures,
            without_scores=[name for name in old.without_scores if name in own_learners],
        )
        return Study(
            self.store,
            manifest,
            self.scores[self.scores.dataset.isin(own_datasets) & self.scores.learner.isin(own_learners)],
        )

    def values(self, metric: str) -> pd.DataFrame:
        """The rows of scores.csv for one metric, computed from the predictions if the run did not ask for it."""
        stored = self.scores[self.scores.metric == metric]
        if len(stored) or not get_metric(metric).compute:
            return stored
        rows = []
        for slot in self.fold_slots:
            if unit := self.store.read_unit(slot.key):
                for value in evaluate_stored([metric], unit.arrays, self.manifest.evaluation["zero_division"]).values():
                    rows.append((slot.dataset, slot.learner, slot.repeat, slot.fold, metric, value))
        return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def open_studies(folder: Path) -> list[Study]:
    """The run in `folder`, or else the runs in its subfolders."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; give the folder that `mlrules run` wrote to")
    for candidates in ([folder], sorted(folder.iterdir())):
        stores = [s for s in map(Store, candidates) if s.manifest_path.is_file() or s.scores_path.is_file()]
        if stores:
            return list(map(_open, stores))
    raise InputError(f"{folder} holds no results; make some with `mlrules run CONFIG`")


def _open(store: Store) -> Study:
    manifest = store.read_manifest() if store.manifest_path.is_file() else None
    with place(store.scores_path):
        scores, is_missing = _read_scores(store.scores_path)
    if manifest is None:
        manifest = _implied_manifest(store.folder.resolve().name, scores)
        is_missing |= scores.value.isna() & ~_is_undefined(scores)
    # Without its row a fold is missing, and its cell gets no mean. A NaN would only be skipped.
    return Study(store, manifest, scores[~is_missing])


def _read_scores(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    """All rows, and which of them have a blank value."""
    if not path.is_file():
        return pd.DataFrame(columns=SCORE_COLUMNS), pd.Series(dtype=bool)
    try:
        cells = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")[list(SCORE_COLUMNS)]
        cells = cells.fillna("")
        is_blank = cells.value.str.strip() == ""
        cells.loc[is_blank, "value"] = "nan"
        scores = cells.astype({"repeat": int, "fold": int, "value": float})
    except (ValueError, KeyError, OSError) as error:
        raise InputError(
            f"expected the columns {','.join(SCORE_COLUMNS)} ({error}); `mlrules run` writes the file anew"
        ) from None
    for column in ("dataset", "learner"):
        scores[column] = scores[column].map(from_cell)
    if scores.duplicated(list(SCORE_COLUMNS[:-1])).any():
        raise InputError("gives the same score twice; `mlrules run` writes the file anew")
    if len(infinite := cells[np.isinf(scores.value)]):
        raise InputError(f"the row {','.join(infinite.iloc[0])} has no finite value; give one, or leave it blank")
    return scores, is_blank


def _is_undefined(scores: pd.DataFrame) -> pd.Series:
    """The rows of folds on which a metric has no value because of the fold's labels, and so for no learner."""
    n_values = scores.groupby(["dataset", "repeat", "fold", "metric"]).value.transform("count")
    may_be_undefined = [name for name, metric in METRICS.items() if metric.uses_scores]
    return (n_values == 0) & scores.metric.str.removeprefix(TRAINING).isin(may_be_undefined)


def _implied_manifest(name: str, scores: pd.DataFrame) -> Manifest:
    """For a scores.csv that stands alone: every learner is expected on every fold that occurs."""
    learners = list(scores.learner.unique())
    folds = scores[["dataset", "repeat", "fold"]].drop_duplicates().itertuples(index=False)
    return Manifest(
        name=name,
        metrics=[metric for metric in scores.metric.unique() if metric in METRICS],
        evaluation={},
        datasets={dataset: {} for dataset in scores.dataset.unique()},
        learners={learner: LearnerInfo(learner) for learner in learners},
        slots=[Slot(dataset, learner, r, f, "") for dataset, r, f in folds for learner in learners],
    )
