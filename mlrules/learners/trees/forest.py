"""The estimator of the hierarchy paper."""

from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.parameters import Count, PositiveCount
from mlrules.base.threads import Jobs, for_each
from mlrules.kernels.nodes import make_targets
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


class PredictiveClusteringTrees(Learner):
    """A predictive clustering tree or a random forest of them, flat or guided by a label hierarchy.

    The hierarchy adds meta-labels, each present if a label below it is, and weighs deeper nodes less.
    It can be learned, by clustering the labels' feature rankings.

    Parameters
    ----------
    n_trees : the number of trees, whose leaves' label frequencies are averaged.
    bootstrap : whether each tree draws its own sample of the rows.
    max_features : how many features each node draws: a number, "sqrt", "log2", or None for all.
    hierarchy : "flat"; learned by "single" or "complete" linkage, a clustering tree ("pct") or
        balanced "kmeans"; or "given".
    cluster_by : what describes a label in clustering: its feature "rankings", or "cooccurrence".
    parents : for "given": the path of a nested Mulan XML file, or each label's parent by name. In a
        run and in `mlrules fit`, the default is the data file's own hierarchy.
    branching : the branching of "kmeans".
    ranking_trees : the size of each label's ranking forest.
    depth_decay : a node's weight is this to the power of its depth (θ₀).
    criterion : "entropy", "variance", or "auto" for entropy when flat and variance otherwise. When
        flat, each label's variance is scaled by that in the whole training set.
    min_leaf : the least weight of a leaf.
    max_depth : the most tests on a path; None for no limit.
    f_test : the significance level that a split must reach; None for no test.
    optimize : the measure to tune the thresholds for, on rows that each tree has not seen: out of bag in a
        forest, else by 3-fold cross-validation within the training rows. None predicts from a score of 0.5 on.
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

    model_: TreeModel

    def __init__(
        self,
        *,
        n_trees: PositiveCount = 1,
        bootstrap: bool = False,
        max_features: PositiveCount | Literal["sqrt", "log2"] | None = None,
        hierarchy: Literal["flat", "single", "complete", "pct", "kmeans", "given"] = "flat",
        cluster_by: Literal["rankings", "cooccurrence"] = "rankings",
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

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.criterion == "entropy" and self.hierarchy != "flat":
            raise InputError("a hierarchy works through the variance criterion; leave criterion out")
        if self.parents is not None and self.hierarchy != "given":
            raise InputError("parents has an effect only with hierarchy: given; set that too")

    def _check_labels(self, labels: Sequence[str], parents: Mapping[str, str]) -> None:
        if self.hierarchy == "given":
            self._given(labels, parents)

    def _sharing_key(self) -> Hashable:
        uses_rankings = self.hierarchy not in ("flat", "given") and self.cluster_by == "rankings"
        return ("importances", self.ranking_trees) if uses_rankings else None

    def _cost(self) -> float:
        return 30 if self._sharing_key() else self.n_trees / 30

    def _learn(self, training: Training, seed: int) -> TreeModel:
        hierarchy = self._hierarchy(training, seed)
        if hierarchy:
            targets = make_targets(hierarchy.close(training.Y), self.depth_decay ** hierarchy.depths())
        else:
            targets = make_targets(training.Y, inverse_variance(training.Y))
        criterion = self.criterion if self.criterion != "auto" else "variance" if hierarchy else "entropy"
        settings = TreeSettings(
            criterion, self.min_leaf, self.max_depth, self.max_features, self.f_test, self.bootstrap
        )
        grower = Grower(training, targets, len(training.labels), settings)
        trees = tuple(for_each(lambda number: grower.grow(seed, 2, number).tree, self.n_trees, self.n_jobs))
        thresholds = np.full(len(training.labels), 0.5)
        if self.optimize and (unseen := self._unseen_scores(training, grower, trees, seed)):
            thresholds = tune_thresholds(*unseen, self.optimize)
        return TreeModel(training.table.features, training.labels, trees, tuple(thresholds.tolist()), hierarchy)

    def _unseen_scores(
        self, training: Training, grower: Grower, trees: tuple[Tree, ...], seed: int
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The labels and scores of training rows under trees that have not seen them, since the others flatter."""
        n_rows, n_labels = training.Y.shape
        if self.bootstrap and self.n_trees >= 3:
            held_out = ((tree, grower.draw(seed, 2, number) == 0) for number, tree in enumerate(trees))
        else:
            fold_of = np.random.default_rng(seed).permutation(n_rows) % 3
            folds = [fold_of == fold for fold in range(3 if n_rows >= 3 else 0)]
            held_out = (
                (grower.grow(seed, 3, k, n, among=~fold).tree, fold)
                for k, fold in enumerate(folds)
                for n in range(self.n_trees)
            )
        sums, votes = np.zeros((n_rows, n_labels)), np.zeros(n_rows)
        for tree, is_unseen in held_out:
            sums[is_unseen] += frequencies((tree,), training.table.take(np.flatnonzero(is_unseen)), n_labels)
            votes += is_unseen
        return (training.Y[votes > 0], sums[votes > 0] / votes[votes > 0, None]) if votes.any() else None

    def _hierarchy(self, training: Training, seed: int) -> Hierarchy | None:
        if self.hierarchy == "flat":
            return None
        if self.hierarchy == "given":
            return self._given(training.labels, training.parents)

        def cluster() -> Hierarchy:
            by_rankings = self.cluster_by == "rankings"
            profiles = (
                importances(training, self.ranking_trees, seed, self.n_jobs)
                if by_rankings
                else training.Y.T.astype(float)
            )
            if self.hierarchy == "kmeans":
                groups = decomposition.balanced_k_means(profiles, self.branching, np.random.default_rng(seed))
            elif self.hierarchy == "pct":
                groups = decomposition.cluster_by_tree(profiles)
            else:
                groups = decomposition.agglomerate(profiles, self.hierarchy)
            return from_groups(groups, training.labels)

        return training.shared((self.hierarchy, self.cluster_by, self.ranking_trees, self.branching, seed), cluster)

    def _given(self, labels: Sequence[str], of_data: Mapping[str, str]) -> Hierarchy:
        parents = (
            read_label_xml(Path(self.parents))[1] if isinstance(self.parents, str | Path) else self.parents or of_data
        )
        if not parents:
            raise InputError("hierarchy is given, but no labels are nested; set parents to a nested Mulan XML file")
        return from_parents(parents, labels)
