"""The learners by name: each is a setting of one of a few estimators."""

from typing import Any, NamedTuple

from mlrules.baseline import Baseline
from mlrules.errors import unknown
from mlrules.estimator import Learner
from mlrules.rules.binary_relevance import BinaryRelevance
from mlrules.rules.stacking import StackedBinaryRelevance as Stacked


class Named(NamedTuple):
    title: str  # In the papers' notation.
    about: str
    estimator: type[Learner]
    params: dict[str, Any]


LEARNERS = {
    "br_pos": Named("BR⁺", "RIPPER for each label", BinaryRelevance, {}),
    "sbr_pos_abstain": Named("SBR⁺?", "stacked; labels start unknown", Stacked, {}),
    "sbr_pos_default": Named("SBR⁺d", "stacked; labels start at their default", Stacked, {"start": "default"}),
    "sbr_y_abstain": Named("SBR⁺y/?", "stacked on labels alone; start unknown", Stacked, {"inputs": "labels"}),
    "sbr_y_default": Named(
        "SBR⁺y/d", "stacked on labels alone; start at default", Stacked, {"inputs": "labels", "start": "default"}
    ),
    "baseline": Named("Baseline", "ignores the features", Baseline, {}),
}


def make_learner(name: str, /, **params: Any) -> Learner:
    """The scikit-learn estimator of this name, with any parameters changed.

    Examples
    --------
    >>> make_learner("sbr_y_default", random_state=1)
    StackedBinaryRelevance(inputs='labels', random_state=1, start='default')
    """
    if name not in LEARNERS:
        raise unknown("learner", name, LEARNERS)
    named = LEARNERS[name]
    known = named.estimator._get_param_names()
    for parameter in params:
        if parameter not in known:
            raise unknown("parameter", parameter, known)
    learner = named.estimator(**(named.params | params))
    learner._check_parameters()
    return learner
