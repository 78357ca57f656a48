"""A hierarchy over labels."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mlrules.base.errors import InputError, unknown
from mlrules.models.model import Line, Plain

TOP = -1
# A group is a label's position, or a list of groups.
Group = int | list["Group"]


class Hierarchy(Plain, frozen=True):
    """Nodes are the labels and then the meta-labels. The root is implied, and is the parent TOP."""

    names: tuple[str, ...]
    parents: tuple[int, ...]
    walk: tuple[int, ...]  # The nodes depth-first.

    def __post_init__(self) -> None:
        n_nodes = len(self.names)
        if len(self.parents) != n_nodes or sorted(self.walk) != list(range(n_nodes)):
            raise ValueError("a hierarchy must list each node once")
        seen = {TOP}
        for node in self.walk:
            if self.parents[node] not in seen:
                raise ValueError("a hierarchy must list parents before their children")
            seen.add(node)

    def depths(self) -> np.ndarray:
        """The depth of each node; 0 for the top level."""
        depths = np.zeros(len(self.names), int)
        for node in self.walk:
            parent = self.parents[node]
            if parent != TOP:
                depths[node] = depths[parent] + 1
        return depths

    def close(self, Y: np.ndarray) -> np.ndarray:
        """A column for each node, which is present wherever a node below it is."""
        closed = np.zeros((len(self.names), len(Y)), np.uint8)
        closed[: Y.shape[1]] = Y.T
        for node in reversed(self.walk):
            if self.parents[node] != TOP:
                closed[self.parents[node]] |= closed[node]
        return closed.T

    def ancestors(self, node: int) -> list[int]:
        """From its parent upwards."""
        found = []
        while (node := self.parents[node]) != TOP:
            found.append(node)
        return found

    def capped(self, figures: np.ndarray) -> np.ndarray:
        """Rows × nodes, where no node has a higher figure than its parent."""
        capped = np.array(figures.T, order="C")
        for node in self.walk:
            if self.parents[node] != TOP:
                np.minimum(capped[node], capped[self.parents[node]], out=capped[node])
        return np.ascontiguousarray(capped.T)

    def lines(self) -> Iterator[Line]:
        """The nodes' names, indented by depth."""
        depths = self.depths()
        return (Line(self.names[node], depth=int(depths[node])) for node in self.walk)

    def __str__(self) -> str:
        return "\n".join("|  " * line.depth + line.text for line in self.lines())


def from_groups(root: Group, labels: Sequence[str]) -> Hierarchy:
    """The hierarchy of nested groups. Every list but the outermost becomes a meta-label."""
    names = list(labels)
    parents = [TOP] * len(labels)
    walk = []
    top_level = root if isinstance(root, list) else [root]
    pending = [(group, TOP) for group in reversed(top_level)]
    while pending:
        group, parent = pending.pop()
        if isinstance(group, list):
            node = len(names)
            names.append(f"(group {node - len(labels) + 1})")
            parents.append(parent)
            pending.extend((member, node) for member in reversed(group))
        else:
            node = group
            parents[node] = parent
        walk.append(node)
    return Hierarchy(tuple(names), tuple(parents), tuple(walk))


def from_parents(parent_of: Mapping[str, str], labels: Sequence[str]) -> Hierarchy:
    """A user's hierarchy.

    A parent that is not a label is a meta-label. A label without a parent is at the top.
    """
    names = list(dict.fromkeys([*labels, *parent_of.values()]))
    position = {name: index for index, name in enumerate(names)}
    for child in parent_of:
        if child not in position:
            raise unknown("label in the hierarchy:", child, labels)
    parents = [position[parent_of[name]] if name in parent_of else TOP for name in names]
    walk = _depth_first(parents)
    unreached = set(range(len(names))) - set(walk)
    if unreached:
        raise InputError(f"the hierarchy has a cycle at or above {names[min(unreached)]!r}")
    return Hierarchy(tuple(names), tuple(parents), tuple(walk))


def among_labels(parent_of: Mapping[str, str], labels: Sequence[str]) -> Hierarchy | None:
    """A user's hierarchy without its meta-labels. None if then no label has a parent."""
    whole = from_parents(parent_of, labels)
    above = ([node for node in whole.ancestors(label) if node < len(labels)] for label in range(len(labels)))
    parents = [nodes[0] if nodes else TOP for nodes in above]
    return Hierarchy(tuple(labels), tuple(parents), tuple(_depth_first(parents))) if max(parents) != TOP else None


def _depth_first(parents: Sequence[int]) -> list[int]:
    """The nodes that can be reached from the top, each before its children."""
    children: dict[int, list[int]] = {}
    for node, parent in enumerate(parents):
        children.setdefault(parent, []).append(node)
    walk = []
    pending = list(reversed(children.get(TOP, [])))
    while pending:
        node = pending.pop()
        walk.append(node)
        pending += reversed(children.get(node, []))
    return walk
