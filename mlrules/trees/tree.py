"""Fitted trees and forests."""

from collections.abc import Iterator

import msgspec
import numpy as np

from mlrules.condition import Condition, one_of
from mlrules.data.table import Table
from mlrules.model import Line, Model, Plain, Prediction, Section
from mlrules.trees.hierarchy import Hierarchy

_CELLS_AT_ONCE = 2**22  # Sparse rows are made dense in blocks of this size.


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
            msgspec.structs.force_setattr(self, name, getattr(self, name).astype(dtype, copy=False))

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
        forest = (
            f" The scores of all {len(self.trees)} trees are averaged; the first is shown." if self.trees[1:] else ""
        )
        return "Follow the conditions that fit down to a leaf, which gives the labels' scores." + forest

    def sections(self, label: int | None = None) -> list[Section]:
        tree = Section("Tree", list(self._lines(self.trees[0], label)))
        return [Section("Label hierarchy", list(self.hierarchy.lines())), tree] if self.hierarchy else [tree]

    def _lines(self, tree: Tree, label: int | None) -> Iterator[Line]:
        pending = [(0, -1, "always")]
        while pending:
            node, depth, text = pending.pop()
            if tree.feature[node] < 0:
                yield Line(
                    f"{text}: {self._leaf_text(tree, node, label)}",
                    f"covers {tree.weight[node]:.6g}",
                    depth=max(depth, 0),
                )
                continue
            if node:
                yield Line(text, depth=depth)
            for passed in (False, True):
                pending.append((tree.child[node] + (not passed), depth + 1, self.test(tree, node, passed).text(self)))

    def _leaf_text(self, tree: Tree, leaf: int, label: int | None) -> str:
        shares = tree.frequencies(leaf)
        shown = [own for own, share in shares.items() if share >= self.thresholds[own]] if label is None else [label]
        return ", ".join(f"{self.labels[own]} {shares.get(own, 0):.0%}" for own in shown) or "no label"


def frequencies(trees: tuple[Tree, ...], table: Table, n_labels: int) -> np.ndarray:
    """The leaves' label frequencies, averaged over the trees."""
    from mlrules.kernels.tree import Branches, add_frequencies  # Reading a model must not load Numba.

    scores = np.zeros((len(table), n_labels))
    step = max(1, _CELLS_AT_ONCE // max(1, len(table.features)))
    for first in range(0, len(table), step):
        block = table.X[first : first + step]
        X = np.array(block.toarray() if table.is_sparse else block, np.float64, order="C")
        for tree in trees:
            add_frequencies(Branches(*msgspec.structs.astuple(tree)), X, scores[first : first + step])
    # Rounded, so that scores that are equal on paper tie, whatever the order of the sum.
    return (scores / len(trees)).round(12)
