"""Fitting a model on a user's table: the work of `fit`."""

import msgspec
import numpy as np

from mlrules.base.errors import listing
from mlrules.base.progress import log
from mlrules.data.dataset import Dataset
from mlrules.learners.estimator import Learner
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.learners.scored.usable import unused_dates
from mlrules.reading.options import how_to_set


def fit_named(name: str, learner: Learner, data: Dataset) -> None:
    """Fit the learner as Python would, note its name in the model, and warn of what a user would not expect."""
    learner.fit(data)
    learner.origin_ = msgspec.structs.replace(learner.origin_, learner=name)
    if isinstance(learner, ScoredRules) and not learner.use_dates and (dates := unused_dates(data.schema)):
        log.warning(
            "rules do not test the date %s, since new rows lie beyond it; to let them, %s",
            listing(map(repr, dates)),
            how_to_set(dates[0], "date"),
        )
    if objective := getattr(learner, "optimize", None):
        _warn_of_blanket_labels(learner, data, objective)


def _warn_of_blanket_labels(learner: Learner, data: Dataset, objective: str) -> None:
    """Where the features tell nothing, F1 is highest if a label is always predicted, however rare it is."""
    is_blanket = learner.predict(data).all(axis=0) & (data.Y.mean(axis=0) < 0.5)
    if is_blanket.any():
        log.warning(
            "warning: predicted for every row, though most rows lack it: %s. The features do not tell its rows apart, "
            "and then this is best for %s. To predict only what is likely, pass --param optimize=hamming_accuracy",
            listing(repr(data.label_names[label]) for label in np.flatnonzero(is_blanket)),
            objective,
        )
