"""Setting a label's threshold for a least precision, from the scores of rows that their model had not seen."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import logit

from mlrules.applying.holdout import fitted_on, shuffled
from mlrules.base.errors import InputError, place, unknown
from mlrules.base.parameters import Share, checked
from mlrules.data.dataset import Dataset
from mlrules.data.names import match_names
from mlrules.learners.estimator import Learner
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.learners.trees.forest import PredictiveClusteringTrees
from mlrules.models.model import Model
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.tree import TreeModel

N_FOLDS = 4
FEWEST_PREDICTED = 5  # A precision on fewer rows is luck.
NO_THRESHOLDS = "only scored rules and trees have a threshold for each label"


class Cut(NamedTuple):
    """A threshold on a label's scores, and its record on the rows that it was chosen by."""

    threshold: float
    precision: float
    recall: float
    is_reached: bool  # If not, this is the most precise threshold.


def wanted_precisions(min_precision: Mapping[str, float], learner: Learner, data: Dataset) -> dict[int, float]:
    """The precisions by the labels' positions. Raises all that can be known to be wrong before training."""
    wanted = {}
    with place("min precision"):
        for name, given in checked("it", min_precision, dict[str, object]).items():
            [label] = match_names([name], data.label_names)
            if label is None:
                raise unknown("label", name, data.label_names)
            if label in wanted:
                raise InputError(f"{name!r} is given twice; keep one")
            wanted[label] = checked(f"the precision of {name!r}", given, Share)
            if not wanted[label]:
                raise InputError(f"the precision of {name!r} cannot be 0; give a share such as 0.9")
            _check_learner(learner, data, label)
        if wanted and len(data) < N_FOLDS * FEWEST_PREDICTED:
            raise InputError(f"needs at least {N_FOLDS * FEWEST_PREDICTED} rows, as some must be held out; add rows")
    return wanted


def _check_learner(learner: Learner, data: Dataset, label: int) -> None:
    if not isinstance(learner, ScoredRules | PredictiveClusteringTrees):
        raise InputError(f"{NO_THRESHOLDS}; use scored_rules, a tree or a forest")
    if isinstance(learner, PredictiveClusteringTrees) and learner.hierarchy == "given":
        hierarchy = learner._given(data.label_names, data.parents)
        if label in hierarchy.parents:
            raise InputError(
                f"{data.label_names[label]!r} is predicted with every label below it in the hierarchy, "
                "whatever its threshold; give those labels a precision"
            )


def scored_folds(learner: Learner, data: Dataset, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each fold of `rows`, and its scores from a model of the other folds."""
    for fold in np.array_split(shuffled(rows), N_FOLDS):
        model = fitted_on(learner, data, np.setdiff1d(rows, fold))
        yield fold, model.predict_proba(data.take(fold))


def find_cuts(truth: np.ndarray, scores: np.ndarray, wanted: Mapping[int, float]) -> dict[int, Cut]:
    return {label: find_cut(truth[:, label], scores[:, label], precision) for label, precision in wanted.items()}


def find_cut(truth: np.ndarray, scores: np.ndarray, wanted: float) -> Cut:
    """Of the thresholds that are precise enough, that with the most recall; on ties, the highest."""
    levels, level_of_row, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    # From the highest score down: the outcome of predicting everything down to each level.
    levels = levels[::-1]
    n_hits = np.bincount(level_of_row, weights=truth)[::-1].cumsum()
    n_predicted = sizes[::-1].cumsum()
    precisions = np.where(n_predicted >= FEWEST_PREDICTED, n_hits / n_predicted, 0)
    is_enough = precisions >= wanted
    is_reached = bool(is_enough.any())
    last = int(np.where(is_enough, n_hits, 0).argmax() if is_reached else precisions.argmax())
    # Midway to the next score, as the final model's scores will differ a little from these.
    threshold = (levels[last] + levels[last + 1]) / 2 if last + 1 < len(levels) else 0
    recall = n_hits[last] / max(n_hits[-1], 1)
    return Cut(float(threshold), float(precisions[last]), float(recall), is_reached)


def with_cuts(model: Model, cuts: Mapping[int, Cut]) -> Model:
    """The model with the thresholds that reach their precision. The other labels keep theirs."""
    thresholds = {label: cut.threshold for label, cut in cuts.items() if cut.is_reached}
    if not thresholds:
        return model
    if isinstance(model, TreeModel):
        changed = tuple(thresholds.get(label, usual) for label, usual in enumerate(model.thresholds))
        return replace(model, thresholds=changed)
    assert isinstance(model, Scoreboard)
    needed, ranges = list(model.needed), model.point_ranges()
    for label, threshold in thresholds.items():
        least, _ = ranges[label]
        points = (logit(threshold) - model.intercepts[label]) / model.point
        needed[label] = math.ceil(max(points, least))
    return replace(model, needed=tuple(needed), strict=tuple(sorted({*model.strict, *thresholds})))
