"""Fitted trees and forests."""

from collections.abc import Iterator

import msgspec
import numpy as np

from mlrules.data.table import Table
from mlrules.models.condition import Condition, one_of
from mlrules.models.hierarchy import Hierarchy
from mlrules.models.model import Line, Model, Plain, Prediction, Section, require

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
            if dtype is np.int64 and given.dtype.kind == "f":  # The cast would silently cut 1.5 to 1.
                require(((given == given.round()) & (abs(given) < 2**53)).all(), f"whole numbers in {name}")
            msgspec.structs.force_setattr(self, name, given.astype(dtype, copy=False))

    def check(self, model: Model) -> None:
        n, tests = len(self.feature), np.flatnonzero(self.feature >= 0)
        require(
            0 < n == len(self.threshold) == len(self.child) == len(self.weight) == len(self.start) - 1,
            "arrays of one length",
        )
        require(
            self.start[0] == 0
            and self.start[-1] == len(self.item) == len(self.amount)
            and (np.diff(self.start) >= 0).all(),
            "rising starts",
        )
        require(
            self.feature.min() >= -1 and self.feature.max() < len(model.features) and (self.weight > 0).all(),
            "known features and positive weights",
        )
        # Level by level, children follow their parents in order; that rules out cycles and shared nodes.
        is_tree = n == 2 * len(tests) + 1 and np.array_equal(self.child[tests], np.arange(1, n, 2))
        require(is_tree and (self.child[tests] > tests).all(), "the nodes to form a tree")
        require(not self.child[self.feature < 0].any(), "leaves without children")

    def check_contents(self, n_labels: int, n_values: np.ndarray) -> None:
        """Check the labels and nominal values in the nodes. `n_values` is 0 for a feature that is not nominal."""
        is_leaf = self.feature < 0
        n_choices = np.full(len(self.feature), n_labels)
        n_choices[~is_leaf] = n_values[self.feature[~is_leaf]]
        owner = np.repeat(np.arange(len(self.feature)), np.diff(self.start))
        require(((self.item >= 0) & (self.item < n_choices[owner])).all(), "known labels and declared values")
        is_nominal = ~is_leaf & (n_choices > 0)
        cuts = self.threshold[is_nominal]
        require(((cuts >= 0) & (cuts < n_choices[is_nominal] - 1)).all(), "thresholds between declared values")
        # Rows with missing values count in parts, so the sums carry rounding errors.
        shares = self.amount / self.weight[owner]
        require(((shares > -1e-6) & (shares < 1 + 1e-6)).all(), "counts between zero and the leaf's weight")

    def owned(self, node: int) -> slice:
        return slice(self.start[node], self.start[node + 1])

    def frequencies(self, leaf: int) -> dict[int, float]:
        own = self.owned(leaf)
        return dict(zip(self.item[own].tolist(), (self.amount[own] / self.weight[leaf]).tolist(), strict=True))


class TreeModel(Model, frozen=True, tag="trees"):
    trees: tuple[Tree, ...]
    thresholds: tuple[float, ...]  # A label is predicted from this score on.
    hierarchy: Hierarchy | None = None

    def predict(self, table: Table) -> Prediction:
        scores = frequencies(self.trees, table, len(self.labels))
        labels = (scores >= self.thresholds).astype(np.uint8)
        if self.hierarchy:
            labels = np.ascontiguousarray(self.hierarchy.close(labels)[:, : len(self.labels)])
        return Prediction(labels, scores)

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        labels, scores = self.predict(table)
        for row, own in enumerate(labels):
            source = (
                f"the mean of {len(self.trees)} trees" if self.trees[1:] else self._path(table.take(np.array([row])))
            )
            yield {
                label: f"score {scores[row, label]:.2f}, needs {self.thresholds[label]:.3g}, from {source}"
                for label in np.flatnonzero(own).tolist()
            }

    def _path(self, row: Table) -> str:
        tree, node, steps = self.trees[0], 0, list[str]()
        values = row.X.toarray()[0] if row.is_sparse else row.X[0]
        while tree.feature[node] >= 0:
            if np.isnan(value := values[tree.feature[node]]):
                return "the leaves where " + " and ".join(
                    [*steps, f"{self.features[tree.feature[node]].name} is missing"]
                )
            passed = bool(self.test(tree, node, True).holds(value))
            steps.append(self.test(tree, node, passed).text(self))
            node = tree.child[node] + (not passed)
        return "the leaf where " + " and ".join(steps) if steps else "the only leaf"

    def used_features(self) -> set[int]:
        return {f for tree in self.trees for f in tree.feature.tolist() if f >= 0}

    def check(self) -> None:
        super().check()
        require(bool(self.trees) and len(self.thresholds) == len(self.labels), "a tree, and a threshold for each label")
        require(
            not self.hierarchy or self.hierarchy.names[: len(self.labels)] == self.labels, "a hierarchy over the labels"
        )
        n_values = np.array([len(feature.values) for feature in self.features], np.int64)
        for tree in self.trees:
            tree.check(self)
            tree.check_contents(len(self.labels), n_values)

    def size(self) -> dict[str, int]:
        return {"n_splits": sum(int((tree.feature >= 0).sum()) for tree in self.trees)}

    def label_order(self) -> list[int]:
        return (
            [node for node in self.hierarchy.walk if node < len(self.labels)]
            if self.hierarchy
            else super().label_order()
        )

    def test(self, tree: Tree, node: int, passed: bool) -> Condition:
        """The condition on the way to a node's yes or no branch."""
        f, subset = int(tree.feature[node]), tree.item[tree.owned(node)].tolist()
        if self.features[f].kind != "nominal":
            return Condition(f, ">" if passed else "<=", float(tree.threshold[node]))
        values = range(len(self.features[f].values))
        return one_of(f, [v for v in values if (v in subset if subset else v > tree.threshold[node]) == passed])

    def how_to_read(self) -> str:
        text = (
            "Follow the conditions that fit down to a leaf, which gives the labels' scores. A label is predicted if it "
            "gets the score it needs. A row that lacks a value goes down both branches, in parts."
        )
        if self.trees[1:]:
            text += f" The scores of all {len(self.trees)} trees are averaged; the first is shown."
        return text

    def sections(self, label: int | None = None) -> list[Section]:
        needs = [(name, self.thresholds[own]) for own, name in enumerate(self.labels) if label in (None, own)]
        if label is None and len(set(self.thresholds)) == 1:
            needs = [("every label", self.thresholds[0])]
        lines = [Line(f"{name} needs {100 * t:.4g}%" if t <= 1 else f"{name} is never predicted") for name, t in needs]
        hierarchy = [Section("Label hierarchy", list(self.hierarchy.lines()))] if self.hierarchy else []
        return [Section("Scores needed", lines), *hierarchy, Section("Tree", list(self._lines(self.trees[0], label)))]

    def _lines(self, tree: Tree, label: int | None) -> Iterator[Line]:
        pending = [(0, -1, "always")]
        while pending:
            node, depth, text = pending.pop()
            if tree.feature[node] < 0:
                yield Line(
                    f"{text}: {self._leaf_text(tree, node, label)}",
                    f"covers {tree.weight[node].round(1):.10g}",
                    depth=max(depth, 0),
                )
                continue
            if node:
                yield Line(text, depth=depth)
            for passed in (False, True):
                pending.append((tree.child[node] + (not passed), depth + 1, self.test(tree, node, passed).text(self)))

    def _leaf_text(self, tree: Tree, leaf: int, label: int | None) -> str:
        shares = tree.frequencies(leaf)
        predicted = (own for own, needed in enumerate(self.thresholds) if shares.get(own, 0) >= needed)
        shown = predicted if label is None else [label]
        return ", ".join(f"{self.labels[own]} {shares.get(own, 0):.0%}" for own in shown) or "no label"


def frequencies(trees: tuple[Tree, ...], table: Table, n_labels: int) -> np.ndarray:
    """The leaves' label frequencies, averaged over the trees."""
    from mlrules.kernels.tree import Branches, add_frequencies  # Reading a model must not load Numba.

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
