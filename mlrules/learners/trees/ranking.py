"""GENIE3 feature rankings, one for each label."""

from typing import Any

import numpy as np
import pandas as pd

from mlrules.base.parameters import PositiveCount
from mlrules.base.threads import for_each
from mlrules.kernels.trees.nodes import make_targets
from mlrules.learners.estimator import Learner
from mlrules.learners.training import Training
from mlrules.learners.trees.growing import Grower, TreeSettings, inverse_variance

_RANKING_TREES = 1  # Part of these trees' random keys; forest.py has the other numbers.


def importances(training: Training, n_trees: int, seed: int, n_jobs: int | None = None) -> np.ndarray:
    """Labels × features: the variance that a feature's tests remove, averaged over that label's own forest."""
    settings = TreeSettings(max_features="sqrt", bootstrap=True)

    def of_label(label: int) -> np.ndarray:
        y = training.Y[:, [label]]
        grower = Grower(training, make_targets(y, inverse_variance(y)), n_outputs=0, settings=settings)
        gains = for_each(lambda number: grower.grow(seed, _RANKING_TREES, label, number).gains, n_trees, n_jobs)
        return np.mean(gains, axis=0)

    def of_all_labels() -> np.ndarray:
        return np.array([of_label(label) for label in range(len(training.labels))])

    return training.shared(("importances", n_trees, seed), of_all_labels)


class _Ranker(Learner):
    """Only here to take X and y in all the forms that the learners do."""

    def __init__(self, n_trees: PositiveCount, random_state: Any) -> None:
        self.n_trees = n_trees
        self.random_state = random_state


def rank_features(X: Any, Y: Any, *, n_trees: int = 100, random_state: Any = None) -> pd.DataFrame:
    """How much each feature (row) matters for each label (column), by GENIE3 (Huynh-Thu et al. 2010).

    Parameters
    ----------
    X : the rows, as a frame, an array, a sparse matrix or a `Dataset`.
    Y : the 0/1 matrix with a column for each label; None if `X` is a `Dataset`.
    n_trees : the size of each label's forest.
    random_state : seeds the trees' samples of rows and features.

    Examples
    --------
    >>> import mlrules
    >>> rank_features(*mlrules.load("planted").to_frames(), n_trees=5, random_state=1)["cause"].idxmax()
    'x1'
    """
    training, seed = _Ranker(n_trees, random_state)._prepare(X, Y)
    features = pd.Index([feature.name for feature in training.table.features], name="feature")
    return pd.DataFrame(importances(training, n_trees, seed).T, features, list(training.labels))
