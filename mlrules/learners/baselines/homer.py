"""HOMER: a hierarchy of classifiers over balanced clusters of labels."""

import math
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from mlrules.base.parameters import Positive
from mlrules.learners.baselines.reduction import Reduction, empty_prediction
from mlrules.learners.foreign.model import Predictor
from mlrules.learners.foreign.per_label import Binary
from mlrules.models.model import Prediction

_MOST_ITERATIONS = 20  # With its limit on the clusters' sizes, k-means need not converge.


def balanced_clusters(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The paper's balanced k-means: the positions of each cluster's points. None has more than its share."""
    if len(points) <= n_clusters:
        return [np.array([point]) for point in range(len(points))]
    centres = points[rng.choice(len(points), n_clusters, replace=False)]
    clusters: list[list[int]] = []
    for _ in range(_MOST_ITERATIONS):
        previous, clusters = clusters, _assign(euclidean_distances(points, centres))
        if clusters == previous:
            break
        for index, members in enumerate(clusters):
            if members:
                centres[index] = points[members].mean(axis=0)
    return [np.array(members) for members in clusters if members]


def _assign(distances: np.ndarray) -> list[list[int]]:
    """Each point goes to the nearest centre that is not full of nearer points. On a tie the earlier one wins."""
    n_points, n_clusters = distances.shape
    capacity = math.ceil(n_points / n_clusters)
    clusters: list[list[int]] = [[] for _ in range(n_clusters)]
    placed = set()
    for pair in np.argsort(distances.round(9), axis=None, kind="stable"):
        point, cluster = divmod(int(pair), n_clusters)
        if point not in placed and len(clusters[cluster]) < capacity:
            clusters[cluster].append(point)
            placed.add(point)
    return [sorted(members) for members in clusters]


class _Node(NamedTuple):
    labels: np.ndarray
    classifier: Binary  # Whether a row that reaches the parent has any of these labels.


class _Hierarchy(NamedTuple):
    nodes: list[_Node]
    n_labels: int

    def predict(self, X: Any) -> Prediction:
        labels, scores = empty_prediction(X.shape[0], self.n_labels)
        labels[:], scores[:] = 1, 1
        for node in self.nodes:
            answer = node.classifier.predict(X)
            labels[:, node.labels] &= answer.labels
            scores[:, node.labels] = np.minimum(scores[:, node.labels], answer.scores)
        return Prediction(labels, scores)


class HOMER(Reduction):
    """A tree of label clusters, with a classifier at each node for whether a row has any of the node's labels.

    A node learns from the rows that have one of its parent's labels. A label is predicted if all nodes on
    its path say yes, and its score is the lowest of theirs.

    Parameters
    ----------
    base_estimator : any scikit-learn classifier; by default, logistic regression on scaled features.
    C : the inverse strength of the penalty in that default.
    n_children : the most children of a node (k).
    random_state : seeds the clustering and the base classifier.

    References
    ----------
    Tsoumakas, Katakis and Vlahavas (2008), Effective and efficient multilabel classification in domains with
    large number of labels.
    """

    def __init__(
        self,
        *,
        base_estimator: Any = None,
        C: Positive = 1.0,
        n_children: Annotated[int, msgspec.Meta(ge=2, le=10**9)] = 3,
        random_state: Any = None,
    ) -> None:
        self.base_estimator = base_estimator
        self.C = C
        self.n_children = n_children
        self.random_state = random_state

    def _reduce(self, base: Any, X: Any, Y: np.ndarray, seed: int) -> Predictor:
        rng = np.random.default_rng(seed)
        nodes = []
        to_split = [(np.arange(Y.shape[1]), np.arange(len(Y)))]
        while to_split:
            labels, rows = to_split.pop()
            X_here, Y_here = X[rows], Y[np.ix_(rows, labels)]
            for cluster in balanced_clusters(Y_here.T.astype(float), self.n_children, rng):
                has_any = Y_here[:, cluster].sum(axis=1) > 0
                nodes.append(_Node(labels[cluster], Binary.fit(base, X_here, has_any)))
                if len(cluster) > 1 and has_any.any():
                    to_split.append((labels[cluster], rows[has_any]))
        return _Hierarchy(nodes, Y.shape[1])
