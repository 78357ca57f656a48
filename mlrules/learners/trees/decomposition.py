"""Clustering labels into nested groups. Each function takes a matrix with a row for each label."""

import math

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from mlrules.data.table import Feature, Table
from mlrules.kernels.nodes import make_targets
from mlrules.learners.training import Training
from mlrules.learners.trees.growing import Grower, TreeSettings, inverse_variance
from mlrules.models.hierarchy import Group


def agglomerate(profiles: np.ndarray, method: str) -> Group:
    """Single or complete linkage by Euclidean distance; every merge is a group."""
    groups: list[Group] = list(range(len(profiles)))
    if len(profiles) > 1:
        for first, second, *_ in linkage(pdist(profiles), method):
            groups.append([groups[int(first)], groups[int(second)]])
    return groups[-1]


def cluster_by_tree(profiles: np.ndarray) -> Group:
    """An unpruned clustering tree whose tests and targets are both the columns, with at least 2 labels a leaf."""
    table = Table(profiles, tuple(Feature(str(column)) for column in range(profiles.shape[1])))
    training = Training(table, np.zeros((len(profiles), 0)), ())
    tree = Grower(training, make_targets(profiles, inverse_variance(profiles)), 0, TreeSettings()).grow(0).tree
    members, groups = {0: np.arange(len(profiles))}, [[] for _ in tree.feature]  # type: ignore[var-annotated]
    for node, (feature, child) in enumerate(zip(tree.feature, tree.child, strict=True)):
        if feature < 0:
            groups[node] += members[node].tolist()
        else:
            passes = profiles[members[node], feature] > tree.threshold[node]
            members[child], members[child + 1] = members[node][passes], members[node][~passes]
            groups[node] += groups[child : child + 2]
    return groups[0]


def balanced_k_means(profiles: np.ndarray, k: int, rng: np.random.Generator) -> Group:
    """Split into k groups whose sizes differ by at most one, and those again, until k or fewer labels remain."""

    def split(labels: np.ndarray) -> Group:
        if len(labels) <= k:
            return labels.tolist() if len(labels) > 1 else int(labels[0])
        tries = [_balanced_clusters(profiles[labels], k, rng) for _ in range(5)]
        clusters = min(tries, key=lambda result: result[0])[1]
        return [split(labels[clusters == cluster]) for cluster in dict.fromkeys(clusters.tolist())]

    return split(np.arange(len(profiles)))


def _balanced_clusters(points: np.ndarray, k: int, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Lloyd's algorithm, with each step an optimal assignment of the points to a fixed number of seats."""
    seats = np.arange(len(points)) % k
    centres, cost, clusters = points[rng.choice(len(points), k, replace=False)], math.inf, seats
    while True:
        distances = cdist(points, centres, "sqeuclidean")[:, seats]
        seating = linear_sum_assignment(distances)
        if distances[seating].sum() >= cost * (1 - 1e-9):
            return cost, clusters
        cost, clusters = distances[seating].sum(), seats[seating[1]]
        centres = np.array([points[clusters == cluster].mean(axis=0) for cluster in range(k)])
