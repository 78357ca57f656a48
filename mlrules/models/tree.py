"""Fitted trees and forests."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.models.condition import AnyCondition, Categories, Moves, Threshold, one_of
from mlrules.models.hierarchy import Hierarchy
from mlrules.models.model import NARROW, Line, Model, Plain, Prediction, Reason, Section, cells_of, require

_CELLS_AT_ONCE = 2**18  # Rows go through the trees in dense blocks that stay in the cache.


class Tree(Plain, frozen=True):
    """Arrays over the nodes, the root first.

    A node tests `feature` > `threshold`, or is a leaf if `feature` is -1. Its yes branch is `child`
    and its no branch the node after that. Node i owns start[i]:start[i + 1] of `item` and `amount`:
    in a leaf, labels and their weighted counts; in a test, the nominal values that pass it instead.
    """

    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray
    weight: np.ndarray  # Of the training rows that reach the node.
    start: np.ndarray
    item: np.ndarray
    amount: np.ndarray

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            dtype = np.float64 if name in ("threshold", "weight", "amount") else np.int64
            given = getattr(self, name)
            if dtype is np.int64 and given.dtype.kind == "f":
                # The cast would silently cut 1.5 to 1.
                is_whole = (given == given.round()) & (abs(given) < 2**53)
                require(is_whole.all(), f"whole numbers in {name}")
            msgspec.structs.force_setattr(self, name, given.astype(dtype, copy=False))

    def check(self, model: Model) -> None:
        """Raise ValueError unless the arrays form a tree over the model's features."""
        n_nodes = len(self.feature)
        lengths = {len(self.threshold), len(self.child), len(self.weight), len(self.start) - 1}
        require(n_nodes > 0 and lengths == {n_nodes}, "arrays of one length")

        spans_items = self.start[0] == 0 and self.start[-1] == len(self.item) == len(self.amount)
        require(spans_items and (np.diff(self.start) >= 0).all(), "rising starts")

        are_known = self.feature.min() >= -1 and self.feature.max() < len(model.features)
        require(are_known and (self.weight > 0).all(), "known features and positive weights")

        # Level by level, children follow their parents in order, which rules out cycles and
        # shared nodes.
        tests = np.flatnonzero(self.feature >= 0)
        children = self.child[tests]
        is_binary = n_nodes == 2 * len(tests) + 1
        is_in_order = np.array_equal(children, np.arange(1, n_nodes, 2))
        require(is_binary and is_in_order and (children > tests).all(), "the nodes to form a tree")
        require(not self.child[self.feature < 0].any(), "leaves without children")

    def check_contents(self, n_labels: int, n_values: np.ndarray) -> None:
        """Check the labels and nominal values in the nodes.

        `n_values` counts each feature's declared values, and is 0 if it is not nominal.
        """
        is_leaf = self.feature < 0
        n_choices = np.full(len(self.feature), n_labels)
        n_choices[~is_leaf] = n_values[self.feature[~is_leaf]]
        owner = np.repeat(np.arange(len(self.feature)), np.diff(self.start))
        is_known = (self.item >= 0) & (self.item < n_choices[owner])
        require(is_known.all(), "known labels and declared values")
        is_nominal = ~is_leaf & (n_choices > 0) & (np.diff(self.start) == 0)
        cuts = self.threshold[is_nominal]
        is_between = (cuts >= 0) & (cuts < n_choices[is_nominal] - 1)
        require(is_between.all(), "thresholds between declared values")
        # Rows with missing values count in parts, so the sums carry rounding errors.
        shares = self.amount / self.weight[owner]
        is_share = (shares > -1e-6) & (shares < 1 + 1e-6)
        require(is_share.all(), "counts between zero and the leaf's weight")

    def is_leaf(self, node: int) -> bool:
        return self.feature[node] < 0

    def branch(self, node: int, passed: bool) -> int:
        """The child for the rows that have passed this node's test, or failed it."""
        return self.child[node] if passed else self.child[node] + 1

    def owned(self, node: int) -> slice:
        """The node's part of `item` and `amount`."""
        return slice(self.start[node], self.start[node + 1])

    def frequencies(self, leaf: int) -> dict[int, float]:
        """Each label that occurs in the leaf, and the share of its rows that have it."""
        entries = self.owned(leaf)
        labels = self.item[entries]
        shares = self.amount[entries] / self.weight[leaf]
        return dict(zip(labels.tolist(), shares.tolist(), strict=True))

    def tested_in_items(self) -> np.ndarray:
        """For each entry of `item`, the feature that it is a value of; -1 for a leaf's label."""
        return np.repeat(self.feature, np.diff(self.start))

    def renumbered(self, moves: Moves) -> "Tree":
        item, tested = self.item.copy(), self.tested_in_items()
        threshold = self.threshold.copy()
        for feature, position in moves.categories.items():
            is_value = tested == feature
            item[is_value] = [position[value] for value in item[is_value].tolist()]
            threshold[self.feature == feature] = 0  # Such a test goes by its items.
        features, codes = np.unique(self.feature, return_inverse=True)
        moved = np.array([moves.features.get(feature, -1) for feature in features.tolist()])
        return Tree(moved[codes], threshold, self.child, self.weight, self.start, item, self.amount)


class TreeModel(Model, frozen=True, tag="trees"):
    """A tree or a forest. A label's score is its mean frequency in the leaves a row reaches."""

    trees: tuple[Tree, ...]
    thresholds: tuple[float, ...]  # A label is predicted from this score on.
    hierarchy: Hierarchy | None = None

    def _predict(self, table: Table) -> Prediction:
        scores = frequencies(self.trees, table, len(self.labels))
        labels = (scores >= self.thresholds).astype(np.uint8)
        if self.hierarchy:
            labels = np.ascontiguousarray(self.hierarchy.close(labels)[:, : len(self.labels)])
        return Prediction(labels, scores)

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        labels, scores = self._predict(table)
        for row, label in cells_of(wanted):
            text = f"score {scores[row, label]:.3g}, needs {self.thresholds[label]:.3g}"
            if labels[row, label]:
                is_forest = len(self.trees) > 1
                source = (
                    f"the mean of {len(self.trees)} trees" if is_forest else self._path(table.take(np.array([row])))
                )
                text = f"score {scores[row, label]:.2f}, needs {self.thresholds[label]:.3g}, from {source}"
            yield Reason(row, label, None, None, int(labels[row, label]), text)

    def leads(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        labels, scores = self._predict(table)
        needed = np.array(self.thresholds)
        with_better_odds = NARROW * scores / (NARROW * scores + 1 - scores)
        return scores - needed, (labels == 0) & (scores < needed) & (with_better_odds >= needed)

    def deciding_at(self, threshold: float) -> Self:
        return replace(self, thresholds=(threshold,) * len(self.labels))

    def with_thresholds(self, thresholds: Mapping[int, float]) -> Self:
        changed = tuple(thresholds.get(label, usual) for label, usual in enumerate(self.thresholds))
        return replace(self, thresholds=changed)

    def _path(self, row: Table) -> str:
        """Where one row ends up in the first tree, in words."""
        tree = self.trees[0]
        values = row.X.toarray()[0] if row.is_sparse else row.X[0]
        node = 0
        steps = []
        while not tree.is_leaf(node):
            feature = tree.feature[node]
            if np.isnan(values[feature]):
                steps.append(f"{self.features[feature].name} is missing")
                return "the leaves where " + " and ".join(steps)
            passed = bool(self.test(tree, node, passed=True).shares(row)[0])
            steps.append(self.test(tree, node, passed).text(self))
            node = tree.branch(node, passed)
        if not steps:
            return "the only leaf"
        return "the leaf where " + " and ".join(steps)

    def feature_uses(self) -> Counter[int]:
        features, counts = np.unique(np.concatenate([tree.feature for tree in self.trees]), return_counts=True)
        uses = Counter(dict(zip(features.tolist(), counts.tolist(), strict=True)))
        del uses[-1]  # The leaves.
        return uses

    def tested_categories(self) -> dict[int, set[int]]:
        tested: dict[int, set[int]] = {}
        for tree in self.trees:
            features = tree.tested_in_items()
            for feature, value in zip(features[features >= 0].tolist(), tree.item[features >= 0].tolist(), strict=True):
                tested.setdefault(feature, set()).add(value)
        # A test without items cuts the values by position, and so names them all.
        cutting = np.concatenate([tree.feature[np.diff(tree.start) == 0] for tree in self.trees])
        for feature in np.unique(cutting[cutting >= 0]).tolist():
            tested[feature] = set(range(len(self.features[feature].values)))
        return tested

    def renumbered(self, moves: Moves) -> Self:
        return replace(self, trees=tuple(tree.renumbered(moves) for tree in self.trees))

    def check(self) -> None:
        super().check()
        n_labels = len(self.labels)
        has_thresholds = len(self.thresholds) == n_labels
        require(bool(self.trees) and has_thresholds, "a tree, and a threshold for each label")
        if self.hierarchy:
            require(self.hierarchy.names[:n_labels] == self.labels, "a hierarchy over the labels")
        n_values = np.array([len(feature.values) for feature in self.features], np.int64)
        for tree in self.trees:
            tree.check(self)
            tree.check_contents(n_labels, n_values)

    def size(self) -> dict[str, int]:
        return {"n_splits": sum(int(np.count_nonzero(tree.feature >= 0)) for tree in self.trees)}

    def label_order(self) -> list[int]:
        if self.hierarchy is None:
            return super().label_order()
        return [node for node in self.hierarchy.walk if node < len(self.labels)]

    def label_hierarchy(self) -> Hierarchy | None:
        return self.hierarchy

    def test(self, tree: Tree, node: int, passed: bool) -> AnyCondition:
        """The condition on the way to a node's yes or no branch."""
        feature = int(tree.feature[node])
        threshold = float(tree.threshold[node])
        if self.features[feature].kind != "nominal":
            return Threshold(feature, ">" if passed else "<=", threshold)
        if passing := tree.item[tree.owned(node)].tolist():
            return Categories(feature, tuple(sorted(passing)), negated=not passed)
        values = range(len(self.features[feature].values))
        return one_of(self.features, feature, [value for value in values if (value > threshold) == passed])

    def _how_to_read(self) -> str:
        text = (
            "Follow the conditions that fit down to a leaf, which gives the labels' scores. "
            "A label is predicted if it gets the score it needs. "
            "A row that lacks a value goes down both branches, in parts."
        )
        if len(self.trees) > 1:
            text += f" The scores of all {len(self.trees)} trees are averaged; the first is shown."
        return text

    def sections(self, label: int | None = None) -> list[Section]:
        sections = [Section("Scores needed", self._threshold_lines(label))]
        if self.hierarchy:
            sections.append(Section("Label hierarchy", list(self.hierarchy.lines())))
        sections.append(Section("Tree", list(self._lines(self.trees[0], label))))
        return sections

    def _threshold_lines(self, label: int | None) -> list[Line]:
        """The score that each label needs; in one line if all need the same."""
        if label is None and len(set(self.thresholds)) == 1:
            return [_threshold_line("every label", self.thresholds[0])]
        shown = self.shown_labels(label)
        return [_threshold_line(self.labels[index], self.thresholds[index]) for index in shown]

    def _lines(self, tree: Tree, label: int | None) -> Iterator[Line]:
        """The nodes depth-first, each under the condition that leads to it."""
        # The root has no line unless it is a leaf, so its children are at depth 0.
        pending = [(0, -1, "always")]
        while pending:
            node, depth, condition_text = pending.pop()
            if tree.is_leaf(node):
                text = f"{condition_text}: {self._leaf_text(tree, node, label)}"
                note = f"covers {tree.weight[node].round(1):.10g}"
                yield Line(text, note, depth=max(depth, 0))
                continue
            if node != 0:
                yield Line(condition_text, depth=depth)
            for passed in (False, True):  # The yes branch comes off the stack first.
                condition = self.test(tree, node, passed)
                pending.append((tree.branch(node, passed), depth + 1, condition.text(self)))

    def _leaf_text(self, tree: Tree, leaf: int, label: int | None) -> str:
        """The scores of the labels that the leaf predicts, or that of `label` in any case."""
        shares = tree.frequencies(leaf)
        if label is None:
            thresholds = enumerate(self.thresholds)
            shown = [index for index, needed in thresholds if shares.get(index, 0) >= needed]
        else:
            shown = [label]
        scores = [f"{self.labels[index]} {shares.get(index, 0):.0%}" for index in shown]
        return ", ".join(scores) or "no label"


def _threshold_line(name: str, threshold: float) -> Line:
    if threshold <= 1:
        return Line(f"{name} needs {100 * threshold:.4g}%")
    return Line(f"{name} is never predicted")


def frequencies(trees: tuple[Tree, ...], table: Table, n_labels: int) -> np.ndarray:
    """The leaves' label frequencies, averaged over the trees."""
    # Imported here, since reading a model must not load Numba.
    from mlrules.kernels.trees.tree import Branches, add_frequencies

    scores = np.zeros((len(table), n_labels))
    step = max(1, _CELLS_AT_ONCE // max(1, len(table.features)))
    forest = [Branches(*msgspec.structs.astuple(tree)) for tree in trees]
    for first in range(0, len(table), step):
        block = table.X[first : first + step]
        X = np.array(block.toarray() if table.is_sparse else block, np.float64, order="C")
        for tree in forest:
            add_frequencies(tree, X, scores[first : first + step])
    # Rounded, so that scores that are equal on paper tie, whatever the order of the sum.
    return (scores / len(trees)).round(12)
