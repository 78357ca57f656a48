"""The estimator of the hierarchy paper."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.parameters import Count, PositiveCount
from mlrules.base.threads import Jobs, for_each
from mlrules.data.dataset import Dataset
from mlrules.data.splits import inner_splits
from mlrules.kernels.trees.nodes import Targets, make_targets
from mlrules.learners.estimator import Learner
from mlrules.learners.thresholds import Objective, tune_thresholds
from mlrules.learners.training import Training
from mlrules.learners.trees import decomposition
from mlrules.learners.trees.growing import Grower, TreeSettings, inverse_variance
from mlrules.learners.trees.ranking import importances
from mlrules.models.hierarchy import Hierarchy, from_groups, from_parents
from mlrules.models.tree import Tree, TreeModel, frequencies
from mlrules.reading.formats.mulan_xml import read_label_xml

_Fraction = Annotated[float, msgspec.Meta(gt=0, le=1)]

# Parts of the trees' random keys, which keep their draws apart. The rankings' trees use 1.
_MODEL_TREES = 2
_FOLD_TREES = 3
_RANDOM_PROFILES = 4

_N_FOLDS = 3  # For tuning thresholds.
_MIN_TREES_OUT_OF_BAG = 3  # With fewer, too many rows are in every sample.


class PredictiveClusteringTrees(Learner):
    """A predictive clustering tree or a random forest of them, flat or guided by a label hierarchy.

    The hierarchy adds meta-labels, each present if a label below it is, and weighs deeper nodes
    less. It can be learned, by clustering the labels' feature rankings.

    Parameters
    ----------
    n_trees : the number of trees, whose leaves' label frequencies are averaged.
    bootstrap : whether each tree draws its own sample of the rows.
    max_features : how many features each node draws: a number, "sqrt", "log2", or None for all.
    hierarchy : "flat"; learned by "single" or "complete" linkage, a clustering tree ("pct") or
        balanced "kmeans"; or "given".
    cluster_by : what describes a label in clustering: its feature "rankings", "cooccurrence", or as
        a control "random" numbers in place of the rankings.
    parents : for "given": the path of a nested Mulan XML file, or each label's parent by name. The
        default is the data file's own hierarchy, which a `Dataset` has and a frame has not.
    branching : for "kmeans": into how many groups each group of labels is split.
    ranking_trees : the size of each label's ranking forest.
    depth_decay : a node's weight is this to the power of its depth (θ₀).
    criterion : "entropy", "variance", or "auto" for entropy when flat and variance otherwise. When
        flat, each label's variance is scaled by that in the whole training set.
    min_leaf : the least weight of a leaf.
    max_depth : the most tests on a path; None for no limit.
    f_test : the significance level that a split must reach; None for no test.
    optimize : the measure to tune the thresholds for: "micro_f1", "macro_f1" or "hamming_accuracy".
        Tuning uses rows that each tree has not seen: out of bag with `bootstrap`, 3 trees or more
        and no groups, else by 3-fold cross-validation within the training rows. None predicts from a
        score of 0.5 on.
    n_jobs : threads, which share out the trees; -1 for all cores.
    random_state : seeds the samples and the clustering.

    Examples
    --------
    >>> X = [[x] for x in range(8)]
    >>> model = PredictiveClusteringTrees().fit(X, [[x > 4, x <= 4] for [x] in X])
    >>> [line.text for line in model.model_.sections()[-1].lines]
    ['x0 > 4: y0 100%', 'x0 <= 4: y1 100%']

    References
    ----------
    Nikoloski, Kocev and Džeroski, Decomposition of the output space in multi-label classification
    using feature ranking. As in CLUS and unlike in its text, a forest averages instead of voting.
    """

    algorithm_version = 2
    model_: TreeModel

    def __init__(
        self,
        *,
        n_trees: PositiveCount = 1,
        bootstrap: bool = False,
        max_features: PositiveCount | Literal["sqrt", "log2"] | None = None,
        hierarchy: Literal["flat", "single", "complete", "pct", "kmeans", "given"] = "flat",
        cluster_by: Literal["rankings", "cooccurrence", "random"] = "rankings",
        parents: str | dict[str, str] | None = None,
        branching: Annotated[int, msgspec.Meta(ge=2)] = 3,
        ranking_trees: PositiveCount = 100,
        depth_decay: _Fraction = 0.75,
        criterion: Literal["auto", "entropy", "variance"] = "auto",
        min_leaf: PositiveCount = 2,
        max_depth: Count | None = None,
        f_test: _Fraction | None = None,
        optimize: Objective | None = None,
        n_jobs: Jobs = None,
        random_state: Any = None,
    ) -> None:
        self.n_trees = n_trees
        self.bootstrap = bootstrap
        self.max_features = max_features
        self.hierarchy = hierarchy
        self.cluster_by = cluster_by
        self.parents = parents
        self.branching = branching
        self.ranking_trees = ranking_trees
        self.depth_decay = depth_decay
        self.criterion = criterion
        self.min_leaf = min_leaf
        self.max_depth = max_depth
        self.f_test = f_test
        self.optimize = optimize
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def hierarchy_(self) -> Hierarchy | None:
        """The hierarchy that was used; print it to see it."""
        return self.model_.hierarchy

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.criterion == "entropy" and self.hierarchy != "flat":
            raise InputError("a hierarchy works through the variance criterion; leave criterion out")
        if self.parents is not None and self.hierarchy != "given":
            raise InputError("parents has an effect only with hierarchy: given; set that too")

    def check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        if self.hierarchy == "given":
            self._given(labels, parents)

    def labels_with_thresholds(self, data: Dataset) -> set[int]:
        """A parent is predicted with every label below it."""
        parents = self._given(data.label_names, data.parents).parents if self.hierarchy == "given" else ()
        return set(range(len(data.label_names))).difference(parents)

    def _uses_rankings(self) -> bool:
        """Whether the hierarchy is learned from feature rankings, which is the costly part."""
        return self.hierarchy not in ("flat", "given") and self.cluster_by == "rankings"

    def sharing_key(self) -> Hashable:
        return ("importances", self.ranking_trees) if self._uses_rankings() else None

    def relative_cost(self) -> float:
        return 30 if self._uses_rankings() else self.n_trees / 30

    def _learn(self, training: Training, seed: int) -> TreeModel:
        hierarchy = self._hierarchy(training, seed)
        targets = self._targets(training.Y, hierarchy)
        grower = Grower(training, targets, len(training.labels), self._settings())

        def grow(number: int) -> Tree:
            return grower.grow(seed, _MODEL_TREES, number).tree

        trees = tuple(for_each(grow, self.n_trees, self.n_jobs))
        thresholds = tuple(self._thresholds(training, grower, trees, seed).tolist())
        return TreeModel(training.table.features, training.labels, trees, thresholds, hierarchy)

    def _targets(self, Y: np.ndarray, hierarchy: Hierarchy | None) -> Targets:
        """The weighted columns that splits make pure: the labels, or all nodes of the hierarchy."""
        if hierarchy is None:
            return make_targets(Y, inverse_variance(Y))
        return make_targets(hierarchy.close(Y), self.depth_decay ** hierarchy.depths())

    def _settings(self) -> TreeSettings:
        if self.criterion != "auto":
            criterion = self.criterion
        elif self.hierarchy == "flat":
            criterion = "entropy"
        else:
            criterion = "variance"
        return TreeSettings(
            criterion=criterion,
            min_leaf=self.min_leaf,
            max_depth=self.max_depth,
            max_features=self.max_features,
            f_test=self.f_test,
            bootstrap=self.bootstrap,
        )

    def _thresholds(
        self,
        training: Training,
        grower: Grower,
        trees: tuple[Tree, ...],
        seed: int,
    ) -> np.ndarray:
        """Each label's threshold. Tuning scores a row only by trees that have not seen it."""
        n_rows, n_labels = training.Y.shape
        untuned = np.full(n_labels, 0.5)
        if not self.optimize:
            return untuned
        # A row that is out of the bag may have others of its group in it.
        if self.bootstrap and self.n_trees >= _MIN_TREES_OUT_OF_BAG and training.groups is None:
            held_out = _out_of_bag(grower, trees, seed)
        else:
            held_out = _cross_validated(grower, training, self.n_trees, seed)
        sums = np.zeros((n_rows, n_labels))
        votes = np.zeros(n_rows)
        for tree, unseen in held_out:
            sums[unseen] += frequencies((tree,), training.table.take(unseen), n_labels)
            votes[unseen] += 1
        is_scored = votes > 0
        if not is_scored.any():
            return untuned
        scores = sums[is_scored] / votes[is_scored, None]
        return tune_thresholds(training.Y[is_scored], scores, self.optimize)

    def _hierarchy(self, training: Training, seed: int) -> Hierarchy | None:
        if self.hierarchy == "flat":
            return None
        if self.hierarchy == "given":
            return self._given(training.labels, training.parents)
        key = (self.hierarchy, self.cluster_by, self.ranking_trees, self.branching, seed)
        return training.shared(key, lambda: self._cluster_labels(training, seed))

    def _cluster_labels(self, training: Training, seed: int) -> Hierarchy:
        """Learn a hierarchy from a profile of each label."""
        if self.cluster_by == "rankings":
            profiles = importances(training, self.ranking_trees, seed, self.n_jobs)
        elif self.cluster_by == "random":
            shape = (len(training.labels), len(training.table.features))
            profiles = np.random.default_rng([seed, _RANDOM_PROFILES]).random(shape)
        else:
            profiles = training.Y.T.astype(float)
        if self.hierarchy == "kmeans":
            rng = np.random.default_rng(seed)
            groups = decomposition.balanced_k_means(profiles, self.branching, rng)
        elif self.hierarchy == "pct":
            groups = decomposition.cluster_by_tree(profiles)
        else:
            groups = decomposition.agglomerate(profiles, self.hierarchy)
        return from_groups(groups, training.labels)

    def _given(self, labels: Sequence[str], of_data: Mapping[str, str]) -> Hierarchy:
        """The hierarchy in `parents`, or else the one that came with the data."""
        parents: Mapping[str, str]
        if isinstance(self.parents, str | Path):
            _, parents = read_label_xml(Path(self.parents))
        else:
            parents = self.parents or of_data
        if not parents:
            raise InputError("hierarchy is given, but no labels are nested; set parents to a nested Mulan XML file")
        return from_parents(parents, labels)


def _out_of_bag(grower: Grower, trees: Sequence[Tree], seed: int) -> Iterator[tuple[Tree, np.ndarray]]:
    """Each tree of a forest, with the rows that its sample left out."""
    for number, tree in enumerate(trees):
        times_drawn = grower.draw(seed, _MODEL_TREES, number)
        yield tree, np.flatnonzero(times_drawn == 0)


def _cross_validated(grower: Grower, training: Training, n_trees: int, seed: int) -> Iterator[tuple[Tree, np.ndarray]]:
    """New trees, each with the fold of rows that it was grown without."""
    n_rows = len(training.Y)
    if n_rows < _N_FOLDS or (training.groups is not None and np.ptp(training.groups) == 0):
        return
    for fold, split in enumerate(inner_splits(training.Y, _N_FOLDS, seed, training.groups)):
        is_training = np.isin(np.arange(n_rows), split.training)
        for number in range(n_trees):
            yield grower.grow(seed, _FOLD_TREES, fold, number, among=is_training).tree, split.test
