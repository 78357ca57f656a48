"""CLUS's hierarchical attribute, whose cells list nodes such as 2/1@4."""

import re
from itertools import pairwise

import numpy as np

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.base.notices import note, tell
from mlrules.data.table import Feature, Table, side_by_side


def expand_hierarchy(
    table: Table, index: int, declared: list[str], lines: np.ndarray
) -> tuple[Table, int, dict[str, list[str]]]:
    """Replace the attribute at `index` by a 0/1 column for each node, at the end of the table.

    Returns the new table, the number of nodes, and the parents of each node that has any.
    """
    parents_of = _parents(declared)
    n_nodes = len(parents_of)
    limits.check(n_nodes, limits.LABELS, "labels")
    # The nodes pass through the table as floats, of eight bytes each.
    limits.check(n_nodes * len(table), limits.LABEL_CELLS // 8, "label cells (rows × labels)")
    Y = _node_matrix(table.strings(index), parents_of, lines)
    rest = table.select([column for column in range(len(table.features)) if column != index])
    nodes = Table(Y, tuple(map(Feature, parents_of)))
    if several := [repr(node) for node, parents in parents_of.items() if len(parents) > 1]:
        cause = f"the hierarchy gives several parents to {listing(several)}"
        tell(note(f"{cause}. Rows and measures count all; the built-in learners follow each first parent"))
    return side_by_side(rest, nodes), n_nodes, {node: parents for node, parents in parents_of.items() if parents}


def _node_matrix(cells: np.ndarray, parents_of: dict[str, list[str]], lines: np.ndarray) -> np.ndarray:
    """1 for each node that a cell lists and for all its ancestors. An empty cell gives NaNs."""
    position = {node: column for column, node in enumerate(parents_of)}
    placeholders = {"", "n", "none", "root"}.difference(position)
    Y = np.zeros((len(cells), len(position)))
    for row, cell in enumerate(cells):
        if not cell:
            Y[row] = np.nan
        pending = [node for node in cell.split("@") if node not in placeholders]
        while pending:
            node = pending.pop()
            if node not in position:
                raise InputError(f"line {lines[row]}: {node!r} is not a declared node of the hierarchy; declare it")
            if not Y[row, position[node]]:
                Y[row, position[node]] = 1
                pending += parents_of[node]
    return Y


def first_sparse_index(rows: list[dict[int, str]], index: int, declared: list[str], n_columns: int) -> int:
    """Whether sparse rows count from 0, as Weka's do, or from 1, as CLUS's do. The nodes are in column `index`."""
    if any(0 in row for row in rows):
        return 0
    if any(n_columns in row for row in rows):
        return 1
    nodes = _parents(declared)

    def n_rows_with_nodes(position: int) -> int:
        return sum(1 for row in rows if all(node in nodes for node in row.get(position, "").split("@")))

    return 1 if n_rows_with_nodes(index + 1) > n_rows_with_nodes(index) else 0


def _is_dotted(declared: list[str]) -> bool:
    """Whether paths read 1.2.3. A point in a name such as St.Louis divides nothing."""
    if any("/" in entry for entry in declared):
        return False
    entries = set(declared)
    has_parent = any(entry.rpartition(".")[0] in entries for entry in declared)
    return has_parent or all(re.fullmatch(r"[0-9]+(\.[0-9]+)*", entry) for entry in entries - {"root"})


def _parents(declared: list[str]) -> dict[str, list[str]]:
    """Each node's parents, from paths (a, a/b, a/b/c) or a graph's edges (root/a, a/b, b/c)."""
    parents_of: dict[str, list[str]] = {}
    is_graph = "root" not in declared and any(entry.startswith("root/") for entry in declared)
    mark = "." if _is_dotted(declared) else "/"
    for entry in declared:
        steps = entry.split(mark)
        limits.check(len(steps), limits.NESTING, "levels of nesting")
        if is_graph:
            nodes = [step for step in steps if step != "root"]
        else:
            nodes = [mark.join(steps[: depth + 1]) for depth in range(len(steps))]
        for node in nodes:
            parents_of.setdefault(node, [])
        for parent, child in pairwise(nodes):
            if parent not in parents_of[child]:
                parents_of[child].append(parent)
    if not parents_of:
        raise InputError("the hierarchical attribute declares no nodes; list them after the word hierarchical")
    return parents_of
