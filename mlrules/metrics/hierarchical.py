"""Measures that know which labels lie below which. A label may have several parents.

Precision, recall and F1 are those of Kiritchenko, Matwin, Nock and Famili (2006).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mlrules.metrics import bipartition
from mlrules.metrics.metric import Metric, Outcome, ZeroDivision


def links_of(labels: Sequence[str], parents: Mapping[str, str | Sequence[str]]) -> np.ndarray:
    """A row for each link of the hierarchy: the columns of the child and of its parent.

    `parents` names each child's parent, or its several. A node that is no label hands its children on to its parents.

    >>> links_of(["cat", "pet", "animal"], {"cat": ["pet", "feline"], "feline": "animal"}).tolist()
    [[0, 1], [0, 2]]
    """
    column = {label: index for index, label in enumerate(labels)}
    above = {child: [named] if isinstance(named, str) else list(named) for child, named in parents.items()}
    links = []
    for label in labels:
        pending, seen = list(above.get(label, [])), {label}
        while pending:
            node = pending.pop()
            if node in seen:
                continue
            seen.add(node)
            if node in column:
                links.append((column[label], column[node]))
            else:
                pending += above.get(node, [])
    return np.array(sorted(links), np.int64).reshape(-1, 2)


def parents_by_column(links: np.ndarray, n_labels: int) -> dict[int, tuple[int, ...]]:
    """The hierarchy as users' estimators and metrics get it.

    >>> parents_by_column(np.array([[2, 0], [2, 1]]), 3)
    {0: (), 1: (), 2: (0, 1)}
    """
    parents: dict[int, tuple[int, ...]] = dict.fromkeys(range(n_labels), ())
    for child, parent in links.tolist():
        parents[child] += (parent,)
    return parents


def with_ancestors(Y: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Each row's labels, and all that lie above them."""
    closed = np.array(Y.T, bool, order="C")
    while True:
        is_broken = (closed[links[:, 0]] & ~closed[links[:, 1]]).any(axis=1)
        if not is_broken.any():
            return closed.T
        for child, parent in links[is_broken]:
            closed[parent] |= closed[child]


def _with_ancestors(title: str, flat: str) -> Metric:
    """The `flat` metric, once the ancestors are added to both the truth and the predictions."""
    compute_flat = bipartition.METRICS[flat].compute

    def compute(outcome: Outcome, zero_division: ZeroDivision) -> float:
        assert compute_flat is not None
        assert outcome.links is not None
        truth = with_ancestors(outcome.truth, outcome.links)
        predicted = with_ancestors(outcome.predicted, outcome.links)
        return compute_flat(outcome._replace(truth=truth, predicted=predicted), zero_division)

    return Metric(title, higher_is_better=True, compute=compute, needs_hierarchy=True)


def _violations(outcome: Outcome, zero_division: ZeroDivision) -> float:
    """The share of rows in which some label is predicted without one of its parents."""
    assert outcome.links is not None
    children, parents = outcome.links.T
    return float((outcome.predicted[:, children] > outcome.predicted[:, parents]).any(axis=1).mean())


METRICS = {
    "hierarchical_precision": _with_ancestors("Hierarchical precision", "micro_precision"),
    "hierarchical_recall": _with_ancestors("Hierarchical recall", "micro_recall"),
    "hierarchical_f1": _with_ancestors("Hierarchical F1", "micro_f1"),
    "hierarchy_violations": Metric(
        "Hierarchy violations", higher_is_better=False, compute=_violations, needs_hierarchy=True
    ),
}
