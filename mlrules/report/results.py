"""A stored run, as frames and objects."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from mlrules.base.errors import InputError, listing, place, unknown
from mlrules.base.outputs import write_output
from mlrules.models.file import check_model_output, decode_model
from mlrules.models.model import Model
from mlrules.report.statistics.comparison import cell_means
from mlrules.report.study.loading import Choice, Study, open_studies
from mlrules.store import FULL, WHOLE, Level, Slot


class Predictions(NamedTuple):
    """Frames with a column for each label. The index is the fold, and the row's position in the data set from 0."""

    truth: pd.DataFrame
    predicted: pd.DataFrame
    scores: pd.DataFrame


class Results:
    """A run's results. Reading them fits nothing, and runs none of the study's code."""

    def __init__(self, studies: Sequence[Study]) -> None:
        self._studies = studies  # One for each level.
        # The fits on all rows are at the full level.
        self._study = next((study for study in studies if study.level == FULL), studies[0])

    def __repr__(self) -> str:
        manifest = self._study.manifest
        return f"<Results of {manifest.name!r}: {listing(manifest.learners)} on {listing(manifest.datasets)}>"

    def at(self, *, train_share: float = 1, missing_labels: float = 0) -> "Results":
        """The results at one level of a run that has several."""
        wanted = Level(train_share, missing_labels)
        for study in self._studies:
            if study.level == wanted:
                return Results([study])
        raise InputError(f"there is no level {wanted.describe(wanted.cells())}; choose {self._levels_in_words()}")

    def _levels_in_words(self) -> str:
        return " or ".join(f"at({study.level.describe()})" for study in self._studies)

    def _stacked(self, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """One frame for each level, as one. A run with levels gets columns for them."""
        if self._study.levels != (FULL,):
            frames = [frame.assign(**study.level.cells()) for frame, study in zip(frames, self._studies, strict=True)]
        frames = list(frames)
        return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)

    @property
    def scores(self) -> pd.DataFrame:
        """The rows of scores.csv: dataset, learner, repeat, fold, metric, value, and any levels."""
        return self._stacked(study.scores for study in self._studies)

    @property
    def datasets(self) -> pd.DataFrame:
        """Each data set's statistics, by its name."""
        frame = pd.DataFrame.from_dict(self._study.manifest.datasets, orient="index")
        return frame.drop(columns="name", errors="ignore").rename_axis("dataset")

    @property
    def chosen(self) -> pd.DataFrame:
        """What each fit chose on its training rows: dataset, learner, repeat, fold, setting, value."""
        # As objects, so that 5 does not become 5.0.
        frame = self._stacked(
            pd.DataFrame(study.choices, columns=Choice._fields, dtype=object) for study in self._studies
        )
        return frame.astype({"dataset": str, "learner": str, "repeat": int, "fold": int, "setting": str})

    @property
    def failures(self) -> pd.DataFrame:
        """The fits that failed: dataset, learner, repeat, fold, message."""
        return self._stacked(map(_failures, self._studies))

    def means(self, metric: str) -> pd.DataFrame:
        """The mean over folds, as data sets × learners; NaN where a fold is missing.

        A built-in metric that the run did not ask for is computed from its predictions. With several levels,
        the index is train_share, missing_labels and dataset.
        """
        if len(self._studies) == 1:
            return cell_means(self._study, metric).means
        tested = [study for study in self._studies if study.fold_slots]
        by_level = {tuple(study.level.cells().values()): cell_means(study, metric).means for study in tested}
        return pd.concat(by_level, names=[*FULL.cells(), "dataset"])

    def predictions(self, dataset: str, learner: str, *, repeat: int = 0) -> Predictions:
        """The true labels, the predicted ones and the scores of one repeat's test rows, in the data's order."""
        self._require_one_level()
        slots = [slot for slot in self._slots(dataset, learner) if slot.repeat == repeat and slot.fold != WHOLE]
        if not slots:
            raise InputError(f"{learner} on {dataset} has no test rows in repeat {repeat}; repeats count from 0")
        labels = self._study.manifest.datasets[dataset]["label_names"]
        parts: dict[str, list[pd.DataFrame]] = {name: [] for name in Predictions._fields}
        for slot in slots:
            unit = self._study.store.read_unit(slot.key)
            if unit is None:
                raise InputError(f"{slot.describe()} is missing; run the config again to complete it")
            index = pd.MultiIndex.from_product([[slot.fold], unit.arrays["rows"]], names=["fold", "row"])
            for name, frames in parts.items():
                # Signed, so that a difference of labels can be -1.
                frames.append(pd.DataFrame(unit.arrays[name], index, labels).astype(float if name == "scores" else int))
        return Predictions(*map(_in_row_order, parts.values()))

    def model(self, dataset: str, learner: str, *, fold: int | Literal["all"] = "all", repeat: int = 0) -> Model:
        """The model fitted for this fold, or by default on all rows, as plain data."""
        with place(f"{learner} on {dataset}"):
            return decode_model(self._model_file(dataset, learner, fold, repeat)).model

    def save_model(
        self,
        dataset: str,
        learner: str,
        path: str | Path,
        *,
        fold: int | Literal["all"] = "all",
        repeat: int = 0,
        force: bool = False,
    ) -> None:
        """Write that model's file, for `load_model` and the commands. Only with `force` does it replace other files."""
        with place(f"{learner} on {dataset}"):
            content = self._model_file(dataset, learner, fold, repeat)
        check_model_output(Path(path), force=force)
        write_output(Path(path), content)

    def _model_file(self, dataset: str, learner: str, fold: int | str, repeat: int) -> bytes:
        if fold != "all":
            self._require_one_level()
        slots = {(slot.repeat, slot.fold): slot for slot in self._slots(dataset, learner)}
        number = WHOLE if fold == "all" else fold
        slot = slots.get((repeat, number)) if isinstance(number, int) else None
        if slot is None and number == WHOLE:
            raise InputError(
                "no model was fitted on all rows; give a fold, such as fold=0, or run with whole_data: true"
            )
        if slot is None:
            raise InputError(f"there is no fold {fold!r} in repeat {repeat}; both count from 0")
        content = self._study.store.read_model(slot.key)
        if content is None:
            raise InputError("no model is stored: the fit is missing, or its learner has no model file")
        return content

    def _require_one_level(self) -> None:
        if len(self._studies) > 1:
            raise InputError(f"this run has several levels; first choose one: {self._levels_in_words()}")

    def _slots(self, dataset: str, learner: str) -> list[Slot]:
        manifest = self._study.manifest
        if not manifest.evaluation:
            raise InputError(f"{self._study.store.folder} has no run.json, and so holds nothing but scores")
        if dataset not in manifest.datasets:
            raise unknown("data set", dataset, manifest.datasets)
        if learner not in manifest.learners:
            raise unknown("learner", learner, manifest.learners)
        return [slot for slot in manifest.slots if slot.dataset == dataset and slot.learner == learner]


def _in_row_order(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames).sort_index(level="row")


def _failures(study: Study) -> pd.DataFrame:
    rows = []
    for failure in study.manifest.failures:
        slot = failure.slot
        rows.append((slot.dataset, slot.learner, slot.repeat, slot.fold, failure.message))
    return pd.DataFrame(rows, columns=["dataset", "learner", "repeat", "fold", "message"])


def load_results(folder: str | Path) -> Results:
    """The results in the folder that `run` wrote to.

    They have the frames `scores`, `chosen`, `datasets` and `failures`, and the methods `means`, `predictions`,
    `model`, `save_model` and `at`.
    """
    studies = open_studies(Path(folder))
    folders = dict.fromkeys(study.store.folder for study in studies)
    if len(folders) > 1:
        raise InputError(f"{folder} holds several runs; give one of them: {listing(folders)}")
    return Results(studies)
