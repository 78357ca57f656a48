"""GENIE3 feature rankings, one for each label."""

from typing import Any

import numpy as np
import pandas as pd

from mlrules.base.parameters import PositiveCount
from mlrules.base.threads import for_each
from mlrules.kernels.nodes import make_targets
from mlrules.learners.estimator import Learner
from mlrules.learners.training import Training
from mlrules.learners.trees.growing import Grower, TreeSettings, inverse_variance


def importances(training: Training, n_trees: int, seed: int, n_jobs: int | None = None) -> np.ndarray:
    """Labels × features: the variance that a feature's tests remove, averaged over that label's own forest."""

    def of_label(label: int) -> np.ndarray:
        y = training.Y[:, [label]]
        settings = TreeSettings(max_features="sqrt", bootstrap=True)
        grower = Grower(training, make_targets(y, inverse_variance(y)), 0, settings)
        return np.mean(for_each(lambda number: grower.grow(seed, 1, label, number).gains, n_trees, n_jobs), axis=0)

    return training.shared(
        ("importances", n_trees, seed), lambda: np.array(list(map(of_label, range(len(training.labels)))))
    )


class _Ranker(Learner):
    """Only here to take X and y in all the forms that the learners do."""

    def __init__(self, n_trees: PositiveCount, random_state: Any) -> None:
        self.n_trees = n_trees
        self.random_state = random_state


def rank_features(X: Any, Y: Any, *, n_trees: int = 100, random_state: Any = None) -> pd.DataFrame:
    """How much each feature (row) matters for each label (column), by GENIE3 (Huynh-Thu et al. 2010).

    `X` and `Y` are as for a learner's `fit`; with a `Dataset` for `X`, pass None for `Y`.

    Examples
    --------
    >>> import mlrules
    >>> rank_features(*mlrules.load("planted").to_frames(), n_trees=5, random_state=1)["cause"].idxmax()
    'x1'
    """
    training, seed = _Ranker(n_trees, random_state)._prepare(X, Y)
    features = pd.Index([feature.name for feature in training.table.features], name="feature")
    return pd.DataFrame(importances(training, n_trees, seed).T, features, list(training.labels))
