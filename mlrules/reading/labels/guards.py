"""Signs that tags were written in a form that was not understood."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from mlrules.base.errors import listing
from mlrules.base.notices import Notice, warning
from mlrules.base.remedies import how_to
from mlrules.reading.cells.items import BRACKETS
from mlrules.reading.labels.words import excerpt, how_to_divide

# An apostrophe, as in '90s or kids', is no quote.
_LONE_QUOTE = re.compile(r"'[^0-9'][^']*|[^']*[^s']'")
_JOINT = re.compile(r"\s*[^\w\s-]+\s*|\s+-+\s+|\s+(?:and\s+)?|_+|-+")
_FEWEST_LABELS = 5  # Among fewer, most may well occur once.
_FEWEST_ROWS = 3  # In fewer, two tags may well meet by chance.


def warn_of_names(names: Sequence[str], column: str, notices: list[Notice]) -> None:
    """Warn of labels that look like pieces of a tag, or like several tags."""
    if broken := [excerpt(name) for name in names if _is_unbalanced(name)]:
        notices.append(
            warning(
                f"in column {column!r}, labels hold unbalanced brackets or quotes: {listing(broken, 4)}. "
                f"If they were cut wrongly, correct the cells or {how_to_divide()}"
            )
        )
    known = set(names)
    joined = defaultdict(list)
    for name in names:
        joint = _JOINT.search(name)
        if joint and known.issuperset(name.split(joint[0])):
            joined[joint[0].strip() or "space"].append(repr(name))
    if not joined:
        return
    separator, compounds = max(joined.items(), key=lambda item: len(item[1]))
    # Among many tags, a few such as "data science" are made of others by chance.
    if 5 * len(compounds) >= len(names):
        notices.append(
            warning(
                f"in column {column!r}, labels seem to be made of other labels: {listing(compounds, 3)}. "
                f"If they are several tags, {how_to_divide(separator)}"
            )
        )


def _is_unbalanced(name: str) -> bool:
    counts = Counter(name)
    if any(counts[opening] != counts[closing] for opening, closing in [*BRACKETS.items(), "“”"]):
        return counts["„"] == 0
    return counts['"'] % 2 == 1 or bool(_LONE_QUOTE.fullmatch(name))


def warn_of_counts(Y: sparse.csc_matrix, names: Sequence[str], column: str, notices: list[Notice]) -> None:
    """Warn where cells seem to have been divided too little, or too much."""
    counts = np.diff(Y.indptr)
    once = [excerpt(names[index]) for index in np.flatnonzero(counts == 1).tolist()]
    if len(names) >= _FEWEST_LABELS and 2 * len(once) > len(names):
        notices.append(
            warning(
                f"in column {column!r}, {len(once)} of {len(names)} labels occur only once: {listing(once, 3)}. "
                f"If each is several tags, {how_to_divide()}; to leave rare labels out, {how_to('min_label_rows', 2)}"
            )
        )
    if groups := [" with ".join(repr(names[index]) for index in group[:4]) for group in _inseparable(Y)]:
        notices.append(
            warning(
                f"in column {column!r}, some labels only ever occur together: {listing(groups, 3)}. "
                f"If they are parts of one tag, put another separator between the tags and {how_to_divide()}"
            )
        )


def _inseparable(Y: sparse.csc_matrix) -> Iterator[list[int]]:
    """Groups of labels that have the same rows, as the pieces of one tag would."""
    Y.sort_indices()
    rows_of = np.split(Y.indices, Y.indptr[1:-1])
    with_rows = defaultdict(list)
    for label, rows in enumerate(rows_of):
        if len(rows) >= _FEWEST_ROWS:
            with_rows[rows.tobytes()].append(label)
    n_labels_in = np.bincount(Y.indices)
    for group in with_rows.values():
        rows = rows_of[group[0]]
        # Rare tags of one subject also go together, but then among others.
        stands_alone = n_labels_in[rows].min() == len(group)
        is_common = 10 * len(rows) >= Y.shape[0]
        if len(group) > 1 and (stands_alone or is_common):
            yield group
