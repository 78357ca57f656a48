"""CLUS's hierarchical attribute, whose cells list nodes such as 2/1@4."""

import numpy as np
from scipy import sparse

from mlrules.base import limits
from mlrules.base.errors import InputError
from mlrules.data.table import Feature, Table


def expand_hierarchy(
    table: Table, index: int, declared: list[str], lines: np.ndarray
) -> tuple[Table, int, dict[str, str]]:
    """The table with a last 0/1 column for each node in place of the attribute; their number; their parents."""
    above = _parents(declared)
    limits.check(len(above), limits.LABELS, "labels")
    limits.check(len(above) * len(table), limits.LABEL_CELLS // 8, "label cells (rows × labels)")
    position = {node: column for column, node in enumerate(above)}
    Y = np.zeros((len(table), len(above)))
    for row, cell in enumerate(table.strings(index)):
        pending = [node for node in cell.split("@") if node in position or node not in ("", "none", "root")]
        Y[row] = 0 if cell else np.nan
        while pending:
            node = pending.pop()
            if node not in position:
                raise InputError(f"line {lines[row]}: {node!r} is not a declared node of the hierarchy; declare it")
            if not Y[row, position[node]]:
                Y[row, position[node]] = 1
                pending += above[node]
    rest = table.select([column for column in range(len(table.features)) if column != index])
    X = sparse.hstack([rest.X, sparse.csr_array(Y)], format="csr") if rest.is_sparse else np.hstack([rest.X, Y])
    # Of a node with several parents, the tree that models use keeps the first.
    parents = {node: own[0] for node, own in above.items() if own}
    return Table(X, (*rest.features, *map(Feature, above)), rest.texts), len(above), parents


def _parents(declared: list[str]) -> dict[str, list[str]]:
    """From paths (a, a/b, a/b/c), or from the edges of a graph (root/a, a/b, b/c)."""
    above: dict[str, list[str]] = {}
    is_graph = "root" not in declared and any(entry.startswith("root/") for entry in declared)
    for entry in declared:
        steps = entry.split("/")
        limits.check(len(steps), limits.NESTING, "levels of nesting")
        nodes = [s for s in steps if s != "root"] if is_graph else ["/".join(steps[: n + 1]) for n in range(len(steps))]
        for depth, node in enumerate(nodes):
            own = above.setdefault(node, [])
            own += [nodes[depth - 1]] if depth and nodes[depth - 1] not in own else []
    if not above:
        raise InputError("the hierarchical attribute declares no nodes; list them after the word hierarchical")
    return above
