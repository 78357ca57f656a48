"""Setting a label's threshold for a least precision, from the scores of rows that their model had not seen."""

from collections.abc import Mapping

import numpy as np

from mlrules.base.errors import InputError, place, unknown
from mlrules.base.parameters import Share, checked
from mlrules.data.dataset import Dataset
from mlrules.data.names import match_names
from mlrules.learners.estimator import Learner
from mlrules.learners.thresholds import Cut, cut_for_precision
from mlrules.models.model import Model

N_FOLDS = 4
_FEWEST_ROWS = 20
EVERY_LABEL = "*"  # As a key, unless a label has that name.
NO_THRESHOLDS = "only scored rules and trees have a threshold for each label"


def wanted_precisions(min_precision: float | Mapping[str, float], learner: Learner, data: Dataset) -> dict[int, float]:
    """The precisions by the labels' positions. Raises all that can be known to be wrong before training."""
    by_name = dict(min_precision) if isinstance(min_precision, Mapping) else {EVERY_LABEL: min_precision}
    if not by_name:
        return {}
    wanted = {}
    with place("min precision"):
        free = learner.labels_with_thresholds(data)
        if not free:
            raise InputError(f"{NO_THRESHOLDS}; use scored_rules, a tree or a forest")
        for_all = {}
        if EVERY_LABEL in by_name and EVERY_LABEL not in data.label_names:
            for_all = dict.fromkeys(range(len(data.label_names)), _precision("it", by_name.pop(EVERY_LABEL)))
        for name, given in checked("it", by_name, dict[str, object]).items():
            [label] = match_names([name], data.label_names)
            if label is None:
                raise unknown("label", name, data.label_names)
            if label in wanted:
                raise InputError(f"{name!r} is given twice; keep one")
            wanted[label] = _precision(f"the precision of {name!r}", given)
        wanted = for_all | wanted
        if bound := [data.label_names[label] for label in wanted if label not in free]:
            raise InputError(
                f"{bound[0]!r} is predicted with every label below it in the hierarchy, "
                "whatever its threshold; give those labels a precision"
            )
        if len(data) < _FEWEST_ROWS:
            raise InputError(f"needs at least {_FEWEST_ROWS} rows, as some must be held out; add rows")
    data.require_groups()
    return wanted


def _precision(name: str, given: object) -> float:
    precision = checked(name, given, Share)
    if precision in (0, 1):
        raise InputError(f"{name} cannot be {given}, which no rows could prove or refute; give a share such as 0.9")
    return precision


def find_cuts(truth: np.ndarray, scores: np.ndarray, wanted: Mapping[int, float]) -> dict[int, Cut]:
    return {label: cut_for_precision(truth[:, label], scores[:, label], least) for label, least in wanted.items()}


def with_cuts(model: Model, cuts: Mapping[int, Cut]) -> Model:
    return model.with_thresholds({label: cut.threshold for label, cut in cuts.items()}) or model
