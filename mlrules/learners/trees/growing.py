"""The one tree builder, behind flat and hierarchical models, clustering and feature ranking."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from mlrules.kernels.columns import Columns
from mlrules.kernels.random import random_stream
from mlrules.kernels.trees.dense_cuts import make_dense, suits
from mlrules.kernels.trees.nodes import Targets, make_node
from mlrules.kernels.trees.splits import ENTROPY, VARIANCE, Criterion, make_scratch
from mlrules.kernels.trees.tree import TreeLimits, grow_tree
from mlrules.learners.training import Training
from mlrules.models.tree import Tree

_NO_DEPTH_LIMIT = 2**62


class TreeSettings(NamedTuple):
    """`PredictiveClusteringTrees` explains these."""

    criterion: str = "variance"
    min_leaf: int = 2
    max_depth: int | None = None
    max_features: int | str | None = None
    f_test: float | None = None
    bootstrap: bool = False


class Grown(NamedTuple):
    """A tree, and how much its tests on each feature have gained."""

    tree: Tree
    gains: np.ndarray  # Summed for each feature.


class Grower:
    """Grows trees that split by all `targets`, and whose leaves keep the first `n_outputs`.

    A tree is identified by a `key` of integers, from which all its random draws follow.
    """

    def __init__(
        self,
        training: Training,
        targets: Targets,
        n_outputs: int,
        settings: TreeSettings,
    ) -> None:
        self.columns = training.columns
        self.places = training.places
        self.targets = targets
        self.settings = settings
        self.is_dense = suits(self.columns, targets)
        self.criterion = _criterion(settings, self.columns.n_rows)
        self.limits = _limits(settings, self.columns, n_outputs)

    def draw(self, *key: int, among: np.ndarray | None = None) -> np.ndarray:
        """How often each row is in the sample of this random `key`."""
        rows = np.arange(self.columns.n_rows) if among is None else np.flatnonzero(among)
        if self.settings.bootstrap:
            rng = np.random.default_rng(random_stream(*key))
            rows = rows[rng.integers(len(rows), size=len(rows))]
        return np.bincount(rows, minlength=self.columns.n_rows).astype(float)

    def grow(self, *key: int, among: np.ndarray | None = None) -> Grown:
        """The tree of this random `key`, on all rows or on those marked in `among`."""
        n_targets = len(self.targets.weight)
        n_dense_targets = n_targets if self.is_dense else 0
        gains = np.zeros(len(self.columns.common))  # The kernel fills it.
        arrays = grow_tree(
            self.columns,
            self.places,
            self.targets,
            self.draw(*key, among=among),
            self.criterion,
            self.limits,
            random_stream(*key),
            make_node(self.targets),
            make_scratch(self.columns, n_targets),
            make_dense(self.columns.n_rows, n_dense_targets),
            gains,
        )
        return Grown(Tree(*arrays), gains)


def _criterion(settings: TreeSettings, n_rows: int) -> Criterion:
    """How the kernel scores a split."""
    kind = ENTROPY if settings.criterion == "entropy" else VARIANCE
    min_weight = settings.min_leaf - 1e-9  # Fractions of rows that add up to it may fall short.
    counts = np.arange(n_rows + 1.0)
    x_log_x = special.xlogy(counts, counts) / math.log(2)
    return Criterion(kind, min_weight, bonus=0.0, x_log_x=x_log_x)


def _limits(settings: TreeSettings, columns: Columns, n_outputs: int) -> TreeLimits:
    """What a node may test, and when it becomes a leaf."""
    if settings.f_test is None:
        critical_f = np.empty(0)
    else:
        node_sizes = np.arange(columns.n_rows + 1.0)
        critical_f = stats.f.isf(settings.f_test, 1, np.maximum(node_sizes - 2, 1))
    max_depth = _NO_DEPTH_LIMIT if settings.max_depth is None else int(settings.max_depth)
    # Drawing a feature that is the same in all rows would only end branches early; genbase has
    # a thousand.
    varying = np.flatnonzero(columns.varies())
    n_drawn = min(_n_drawn(settings.max_features, len(columns.common)), len(varying))
    return TreeLimits(max_depth, varying, n_drawn, n_outputs, critical_f)


def _n_drawn(max_features: int | str | None, n_features: int) -> int:
    """How many features a node draws."""
    if max_features is None:
        return n_features
    if max_features == "sqrt":
        wanted = math.ceil(math.sqrt(n_features))
    elif max_features == "log2":
        wanted = math.ceil(math.log2(n_features))
    else:
        wanted = int(max_features)
    return min(max(1, wanted), n_features)


def inverse_variance(matrix: np.ndarray) -> np.ndarray:
    """The weights under which all columns count alike; 0 for a constant one."""
    variance = matrix.var(axis=0)
    return np.divide(1, variance, out=np.zeros_like(variance), where=np.ptp(matrix, axis=0) > 0)
