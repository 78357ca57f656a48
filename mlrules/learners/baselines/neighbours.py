"""ML-kNN, as in Mulan."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from mlrules.base.parameters import Positive, PositiveCount
from mlrules.learners.baselines.reduction import by_majority
from mlrules.learners.estimator import Learner
from mlrules.learners.foreign.encoding import range_encoding
from mlrules.learners.foreign.model import ForeignModel
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction

_DISTANCES_AT_ONCE = 2**20  # 8 MB. All pairs of rows might not fit into memory.


class _Neighbours(NamedTuple):
    """The training rows. scikit-learn's search is not used, as it breaks ties by the number of threads."""

    X: Any
    Y: np.ndarray
    k: int

    def count_labels(self, X: Any, is_training: bool = False) -> np.ndarray:
        """For each row and label, how many of the k nearest training rows have the label."""
        counts = np.zeros((X.shape[0], self.Y.shape[1]), int)
        if self.k == 0:
            return counts
        norms, Y = row_norms(self.X, squared=True), self.Y.astype(np.int32)
        transposed = self.X.T.tocsr() if sparse.issparse(self.X) else self.X.T
        for batch in gen_batches(X.shape[0], max(1, _DISTANCES_AT_ONCE // len(Y))):
            # Squared, and less the row's own norm, which changes no order. Rounding lets equal distances tie.
            distances = (norms - 2 * safe_sparse_dot(X[batch], transposed, dense_output=True)).round(9)
            if is_training:
                np.fill_diagonal(distances[:, batch], np.inf)
            counts[batch] = Y[_nearest(distances, self.k)].sum(axis=1)
        return counts


def _nearest(distances: np.ndarray, k: int) -> np.ndarray:
    """The positions of each row's k smallest distances. On a tie the earlier position wins."""
    limits = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
    rows, positions = np.nonzero(distances <= limits)
    order = np.lexsort((positions, distances[rows, positions], rows))
    starts = np.searchsorted(rows, np.arange(len(distances)))
    return positions[order][starts[:, None] + np.arange(k)]


class _Posteriors(NamedTuple):
    neighbours: _Neighbours
    by_count: np.ndarray  # (k + 1) × labels: the probability of a label that so many neighbours have.

    def predict(self, X: Any) -> Prediction:
        counts = self.neighbours.count_labels(X)
        return by_majority(np.take_along_axis(self.by_count, counts, axis=0))


class MLkNN(Learner):
    """Counts the nearest training rows that have a label, and turns the count into a probability by Bayes' rule.

    Distances are Euclidean, on features scaled by their training range; different categories are 1 apart.
    A training row is not its own neighbour. Unlike in Mulan, a missing number counts as the training mean,
    and of equally near rows the earlier is taken.

    Parameters
    ----------
    n_neighbors : the number of neighbours (k); at most all the other training rows.
    smoothing : added to every count (s).
    random_state : unused; learning is deterministic.

    Examples
    --------
    >>> X = [[0], [1], [2], [7], [8], [9]]
    >>> MLkNN(n_neighbors=2).fit(X, [[1, 0]] * 3 + [[0, 1]] * 3).predict_proba([[6]]).round(2).tolist()
    [[0.2, 0.8]]

    References
    ----------
    Zhang and Zhou (2007), ML-KNN: a lazy learning approach to multi-label learning.
    """

    def __init__(self, *, n_neighbors: PositiveCount = 10, smoothing: Positive = 1.0, random_state: Any = None) -> None:
        self.n_neighbors = n_neighbors
        self.smoothing = smoothing
        self.random_state = random_state

    def runs_foreign_code(self) -> bool:
        return True  # Like those of the other baselines, its model holds live objects and is not stored.

    def _learn(self, training: Training, seed: int) -> Model:
        encoding = range_encoding(training.table)
        X, Y = encoding.apply(training.table), training.Y
        neighbours = _Neighbours(X, Y, min(self.n_neighbors, len(Y) - 1))
        counts = neighbours.count_labels(X, is_training=True)
        by_count = np.empty((neighbours.k + 1, Y.shape[1]))
        for label in range(Y.shape[1]):
            by_count[:, label] = self._posteriors(counts[:, label], Y[:, label] > 0, neighbours.k)
        return ForeignModel.of(training, _Posteriors(neighbours, by_count), encoding)

    def _posteriors(self, counts: np.ndarray, has_label: np.ndarray, k: int) -> np.ndarray:
        """The probability of one label, for each count from 0 to k."""

        def joint(rows: np.ndarray) -> np.ndarray:
            prior = (rows.sum() + self.smoothing) / (len(rows) + 2 * self.smoothing)
            frequencies = np.bincount(counts[rows], minlength=k + 1) + self.smoothing
            return prior * frequencies / frequencies.sum()

        present, absent = joint(has_label), joint(~has_label)
        return present / (present + absent)
