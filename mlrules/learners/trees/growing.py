"""The one tree builder, behind flat and hierarchical models, clustering and feature ranking."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from mlrules.kernels.dense_cuts import make_dense, suits
from mlrules.kernels.nodes import Targets, make_node
from mlrules.kernels.random import random_stream
from mlrules.kernels.splits import ENTROPY, VARIANCE, Criterion, make_scratch
from mlrules.kernels.tree import Limits, grow_tree
from mlrules.learners.training import Training
from mlrules.models.tree import Tree


class TreeSettings(NamedTuple):
    criterion: str = "variance"
    min_leaf: int = 2
    max_depth: int | None = None
    max_features: int | str | None = None
    f_test: float | None = None
    bootstrap: bool = False


class Grown(NamedTuple):
    tree: Tree
    gains: np.ndarray  # Summed for each feature.


class Grower:
    def __init__(self, training: Training, targets: Targets, n_outputs: int, settings: TreeSettings) -> None:
        self.columns, self.places = training.columns, training.places
        self.targets, self.settings = targets, settings
        self.is_dense = suits(self.columns, targets)
        counts = np.arange(self.columns.n_rows + 1.0)
        kind = ENTROPY if settings.criterion == "entropy" else VARIANCE
        min_weight = settings.min_leaf - 1e-9  # Fractions of rows that add up to it may fall just short.
        self.criterion = Criterion(kind, min_weight, 0.0, special.xlogy(counts, counts) / math.log(2))
        critical = (
            np.empty(0) if settings.f_test is None else stats.f.isf(settings.f_test, 1, np.maximum(counts - 2, 1))
        )
        max_depth = 2**62 if settings.max_depth is None else int(settings.max_depth)
        # Drawing a feature that is the same in all rows would only end branches early; genbase has a thousand.
        varying = np.flatnonzero(self.columns.varies())
        n_drawn = min(_n_drawn(settings.max_features, len(self.columns.common)), len(varying))
        self.limits = Limits(max_depth, varying, n_drawn, n_outputs, critical)

    def draw(self, *key: int, among: np.ndarray | None = None) -> np.ndarray:
        """How often each row is in the sample of this random `key`."""
        rows = np.arange(self.columns.n_rows) if among is None else np.flatnonzero(among)
        if self.settings.bootstrap:
            rows = rows[np.random.default_rng(random_stream(*key)).integers(len(rows), size=len(rows))]
        return np.bincount(rows, minlength=self.columns.n_rows).astype(float)

    def grow(self, *key: int, among: np.ndarray | None = None) -> Grown:
        """The tree of this random `key`, on all rows or on those marked in `among`."""
        n_rows, stream = self.columns.n_rows, random_stream(*key)
        weights, gains = self.draw(*key, among=among), np.zeros(len(self.columns.common))
        n_targets = len(self.targets.weight)
        buffers = (
            make_node(self.targets),
            make_scratch(self.columns, n_targets),
            make_dense(n_rows, n_targets * self.is_dense),
        )
        arrays = grow_tree(
            self.columns, self.places, self.targets, weights, self.criterion, self.limits, stream, *buffers, gains
        )
        return Grown(Tree(*arrays), gains)


def _n_drawn(max_features: int | str | None, n_features: int) -> int:
    if isinstance(max_features, str):
        max_features = math.ceil({"sqrt": math.sqrt, "log2": math.log2}[max_features](n_features))
    return n_features if max_features is None else min(max(1, int(max_features)), n_features)


def inverse_variance(matrix: np.ndarray) -> np.ndarray:
    """The weights under which all columns count alike; 0 for a constant one."""
    variance = matrix.var(axis=0)
    return np.divide(1, variance, out=np.zeros_like(variance), where=np.ptp(matrix, axis=0) > 0)
