"""Choosing a learner's settings and threshold by cross-validation on its training rows."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from mlrules.base import progress
from mlrules.base.errors import InputError, WorkError
from mlrules.base.files import write_atomically
from mlrules.data.dataset import Dataset
from mlrules.data.splits import Split, inner_splits
from mlrules.learners.estimator import Learner
from mlrules.learners.thresholds import ThresholdRule, proportional_cut, tune_thresholds
from mlrules.learners.training import Training
from mlrules.metrics import Outcome, evaluate, get_metric
from mlrules.metrics.hierarchical import links_of
from mlrules.metrics.registry import check_hierarchy
from mlrules.models.model import Model

INNER_FOLDS = 3


class GridPoint(NamedTuple):
    """A point of a grid as plain data, and the unfitted learner that has these settings."""

    settings: dict[str, Any]
    learner: Learner


class Trial(msgspec.Struct, frozen=True):
    """How one candidate did on the inner folds."""

    value: float | None  # The mean of the metric; None if no fold defines it.
    threshold: float | None  # None where the candidate decides by itself.
    seconds: float


class Tuned(Learner):
    """The best of some candidates, fitted on all training rows. Its model and origin are the winner's.

    Parameters
    ----------
    candidates : the settings to choose from. On a tie the first wins.
    folds : the number of inner folds.
    metric : what the candidates are compared by, each deciding by the `threshold` rule.
    threshold : "own" leaves the decision to the learner. "tuned" maximises micro F1 and "pcut" matches the number
        of labels, both on out-of-fold scores. A number is used as it is.
    n_jobs : if given, it replaces that of the candidates.
    """

    algorithm_version = 2
    notes: Path | None = None  # A file for the finished trials, from which an interrupted search goes on.
    chosen_: dict[str, Any]
    figures_: dict[str, float]  # Whatever the winner records of itself.
    trials_: list[Trial]
    winner_: Learner
    earlier_seconds_: float  # Spent on the trials that were read from the notes.

    def __init__(
        self,
        candidates: Sequence[GridPoint],
        folds: int = INNER_FOLDS,
        metric: str = "micro_f1",
        threshold: ThresholdRule = "own",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.candidates = candidates
        self.folds = folds
        self.metric = metric
        self.threshold = threshold
        self.n_jobs = n_jobs
        self.random_state = random_state

    def check_parameters(self) -> None:
        for candidate in self.candidates:
            candidate.learner.check_parameters()

    def check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        for candidate in self.candidates:
            candidate.learner.check_labels(labels, parents)
        check_hierarchy([self.metric], links_of(labels, parents))

    def runs_foreign_code(self) -> bool:
        learners = [candidate.learner for candidate in self.candidates]
        is_ours = type(learners[0]).__module__.startswith("mlrules.")
        return not is_ours or any(learner.runs_foreign_code() for learner in learners)

    def sharing_key(self) -> Hashable:
        return self.candidates[0].learner.sharing_key() if len(self.candidates) == 1 else None

    def relative_cost(self) -> float:
        costs = [candidate.learner.relative_cost() for candidate in self.candidates]
        if not self._needs_trials():
            return max(costs)
        return max(costs) + (self.folds - 1) * sum(costs)

    def _needs_trials(self) -> bool:
        return len(self.candidates) > 1 or self.threshold in ("tuned", "pcut")

    def tunes_threshold(self) -> bool | None:
        if "score_threshold" in getattr(self, "chosen_", {}):
            return isinstance(self.threshold, str)
        learners = [self.winner_] if hasattr(self, "winner_") else [point.learner for point in self.candidates]
        answers = {learner.tunes_threshold() for learner in learners}
        return answers.pop() if len(answers) == 1 else None

    def fit_training(self, training: Training, seed: int) -> Self:
        self.trials_ = _read_notes(self.notes)
        self.earlier_seconds_ = sum(trial.seconds for trial in self.trials_)
        best, threshold = 0, None
        if self._needs_trials():
            self._search(training, seed)
            best = self._best_trial()
            threshold = self.trials_[best].threshold
        self.winner_ = self._fitted(self.candidates[best], training, seed)
        self.chosen_ = getattr(self.winner_, "chosen_", {}) | self.candidates[best].settings
        self.figures_ = getattr(self.winner_, "figures_", {})
        model = self.winner_.model_
        if not isinstance(self.threshold, str):
            threshold = model.score_for(self.threshold)
        if threshold is not None and model.gives_scores():
            model = model.deciding_at(threshold)
            self.chosen_["score_threshold"] = threshold
        if self.notes:
            with suppress(OSError):
                self.notes.unlink()
        return self.adopt(model, self.winner_.schema_, self.winner_.origin_)

    def _search(self, training: Training, seed: int) -> None:
        """Add the trials that `trials_` still lacks."""
        data = training.data
        splits = inner_splits(data.Y, self.folds, seed, data.groups)
        for candidate in self.candidates[len(self.trials_) :]:
            with progress.silenced():
                self.trials_.append(self._try(candidate, data, splits, seed))
            _write_notes(self.notes, self.trials_)

    def _best_trial(self) -> int:
        sign = 1 if get_metric(self.metric).higher_is_better else -1
        worth = [-np.inf if trial.value is None else sign * trial.value for trial in self.trials_]
        return int(np.argmax(worth))

    def _fitted(self, candidate: GridPoint, training: Training, seed: int) -> Learner:
        learner = copy(candidate.learner)
        if self.n_jobs is not None and hasattr(learner, "n_jobs"):
            learner.n_jobs = self.n_jobs
        return learner.fit_training(training, seed)

    def _try(self, candidate: GridPoint, data: Dataset, splits: list[Split], seed: int) -> Trial:
        """Cross-validate one candidate. Each fold takes its words and categories from its own training rows."""
        start = perf_counter()
        predictions, orders = [], []
        folds = [split.test for split in splits]
        for split in splits:
            learner = self._fitted(candidate, Training(data.take(split.training)), seed)
            predictions.append(learner.predict_own(data.take(split.test)))
            orders.append(np.array(learner.model_.label_order()))
        scores = np.vstack([prediction.scores for prediction in predictions])
        threshold = self._threshold(learner.model_, data.Y[np.concatenate(folds)], scores)
        values, links = [], links_of(data.label_names, data.all_parents)
        for rows, prediction, order in zip(folds, predictions, orders, strict=True):
            decided = prediction if threshold is None else prediction.cut_at(threshold)
            outcome = Outcome(data.Y[rows], decided.labels, decided.scores, order, links)
            values.append(evaluate([self.metric], outcome, "absent")[self.metric])
        defined = [value for value in values if not np.isnan(value)]
        return Trial(float(np.mean(defined)) if defined else None, threshold, perf_counter() - start)

    def _threshold(self, model: Model, truth: np.ndarray, scores: np.ndarray) -> float | None:
        """What the rule makes of the out-of-fold scores of models like this one."""
        if self.threshold == "own" or not model.gives_scores():
            return None
        if self.threshold == "tuned":
            return float(tune_thresholds(truth, scores, "micro_f1")[0])
        if self.threshold == "pcut":
            return proportional_cut(truth, scores)
        return model.score_for(self.threshold)


def _read_notes(path: Path | None) -> list[Trial]:
    """The trials of an interrupted search. If the file is absent or damaged, the search starts afresh."""
    if path is None:
        return []
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Trial])
    except (OSError, msgspec.DecodeError):
        return []


def _write_notes(path: Path | None, trials: list[Trial]) -> None:
    # A worker on another machine may lack the run's folder, or the right to write there. It just keeps no notes.
    with suppress(OSError, InputError, WorkError):
        if path is not None and path.parent.is_dir():
            write_atomically(path, msgspec.json.encode(trials))
