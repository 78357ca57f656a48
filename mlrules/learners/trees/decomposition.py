"""Clustering labels into nested groups. Each function takes a matrix with a row for each label."""

import math
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist

from mlrules.data.table import Feature, Table
from mlrules.kernels.trees.nodes import make_targets
from mlrules.learners.training import Training
from mlrules.learners.trees.growing import Grower, TreeSettings, inverse_variance
from mlrules.models.hierarchy import Group
from mlrules.models.tree import Tree

_K_MEANS_STARTS = 5


def agglomerate(profiles: np.ndarray, method: str) -> Group:
    """Single or complete linkage by Euclidean distance; every merge is a group."""
    groups: list[Group] = list(range(len(profiles)))
    if len(profiles) > 1:
        for first, second, *_ in linkage(pdist(profiles), method):
            groups.append([groups[int(first)], groups[int(second)]])
    return groups[-1]


def cluster_by_tree(profiles: np.ndarray) -> Group:
    """The nodes of an unpruned clustering tree, with at least 2 labels in a leaf."""
    tree = _clustering_tree(profiles)
    members = {0: np.arange(len(profiles))}  # The labels that reach each node.
    groups: list[list[Group]] = [[] for _ in tree.feature]
    for node, column in enumerate(tree.feature):
        labels = members[node]
        if tree.is_leaf(node):
            groups[node] += labels.tolist()
            continue
        passes = profiles[labels, column] > tree.threshold[node]
        yes, no = tree.branch(node, passed=True), tree.branch(node, passed=False)
        members[yes] = labels[passes]
        members[no] = labels[~passes]
        groups[node] += [groups[yes], groups[no]]  # They are filled when their turn comes.
    return groups[0]


def _clustering_tree(profiles: np.ndarray) -> Tree:
    """A tree for which the columns are both what it tests and what it predicts."""
    features = tuple(Feature(str(column)) for column in range(profiles.shape[1]))
    no_labels = np.zeros((len(profiles), 0))
    training = Training.of(Table(profiles, features), no_labels, ())
    targets = make_targets(profiles, inverse_variance(profiles))
    return Grower(training, targets, n_outputs=0, settings=TreeSettings()).grow(0).tree


def balanced_k_means(profiles: np.ndarray, k: int, rng: np.random.Generator) -> Group:
    """Split into k groups whose sizes differ by at most one, and those again, down to k labels."""

    def split(labels: np.ndarray) -> Group:
        if len(labels) == 1:
            return int(labels[0])
        if len(labels) <= k:
            return labels.tolist()
        tries = [_balanced_clusters(profiles[labels], k, rng) for _ in range(_K_MEANS_STARTS)]
        best = min(tries, key=lambda clustering: clustering.cost)
        in_order_of_appearance = dict.fromkeys(best.cluster_of.tolist())
        return [split(labels[best.cluster_of == cluster]) for cluster in in_order_of_appearance]

    return split(np.arange(len(profiles)))


class _Clustering(NamedTuple):
    cost: float  # The sum of the squared distances to the centres.
    cluster_of: np.ndarray  # For each point.


def _balanced_clusters(points: np.ndarray, k: int, rng: np.random.Generator) -> _Clustering:
    """Lloyd's algorithm, where each step assigns the points optimally to each cluster's seats."""
    cluster_of_seat = np.arange(len(points)) % k
    centres = points[rng.choice(len(points), k, replace=False)]
    best = _Clustering(math.inf, cluster_of_seat)
    while True:
        distances = cdist(points, centres, "sqeuclidean")[:, cluster_of_seat]
        seated, seats = linear_sum_assignment(distances)
        cost = distances[seated, seats].sum()
        if cost >= best.cost * (1 - 1e-9):
            return best
        best = _Clustering(cost, cluster_of_seat[seats])
        centres = np.array([points[best.cluster_of == cluster].mean(axis=0) for cluster in range(k)])
