"""Labels that are given as tags: listed in one column, or with one tag in each of several."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from mlrules.base import limits
from mlrules.base.errors import InputError, listing
from mlrules.base.notices import Notice, note
from mlrules.base.remedies import how_to
from mlrules.data.names import alphabetical, fold, usual_spellings
from mlrules.data.table import factorize
from mlrules.reading.cells.items import parse_list
from mlrules.reading.labels.guards import warn_of_counts, warn_of_names
from mlrules.reading.labels.separators import Divider, find_divider
from mlrules.reading.labels.words import (
    NO_TAGS,
    are_flags,
    excerpt,
    frequent_labels,
    how_to_divide,
    refuse_vectors,
)
from mlrules.reading.source import Source

_STARTS_AS_DATA = re.compile(r"""(c\(|[\[{])\s*(["']|\{["']|\[[0-9"'])""")
_LONGEST_PLACEHOLDER = max(map(len, NO_TAGS))


@dataclass(frozen=True)
class Tags:
    """Example `examples[i]` has the tags `of_cell[cells[i]]`. It may have several cells."""

    of_cell: list[list[str]]  # For each distinct cell.
    cells: np.ndarray
    examples: np.ndarray
    n_examples: int
    divider: Divider


def refuse_flags(source: Source, columns: Sequence[str]) -> None:
    """Refuse label columns that were given as tag columns."""
    if all(are_flags(source.cells(name).distinct) for name in columns):
        shown = listing(sorted(filter(None, source.cells(columns[0]).distinct)))
        raise InputError(
            f"column {columns[0]!r} holds no tags, but says yes or no ({shown}); "
            + how_to("labels", {"names": list(columns)})
        )


def read_tags(source: Source, columns: Sequence[str], divider: Divider | None) -> Tags:
    """The tags in each row of the columns. Without a `divider`, the cells tell what divides them."""
    position: dict[str, int] = {}
    by_column = []
    for name in columns:
        cells = source.cells(name)
        positions = np.array([position.setdefault(cell, len(position)) for cell in cells.distinct], np.int32)
        by_column.append(positions[cells.codes])
    codes = np.concatenate(by_column)
    examples = np.tile(np.arange(len(source), dtype=np.int32), len(columns))
    distinct = list(position)
    refuse_vectors(columns[0], distinct)
    if len(columns) > 1:
        source.notices.append(note(f"tags were gathered from {len(columns)} columns: {listing(columns, 4)}"))
        divider = divider or Divider()
    listed, plain = sort_cells(distinct, columns[0], source.notices)
    for cell in plain:
        if cause := _why_unreadable(cell, divider):
            raise InputError(f"{source.where(examples[codes == position[cell]].min())}: {cause}")
    divider = divider or find_divider(plain.values(), columns[0], source.notices)
    of_cell = [listed[cell] if cell in listed else divider.split(plain[cell]) for cell in distinct]
    return Tags(of_cell, codes, examples, len(source), divider)


def sort_cells(cells: Sequence[str], column: str, notices: list[Notice]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The tags of the cells that are lists or empty, and for each other cell the text that remains to be divided."""
    placeholders = [cell for cell in cells if len(cell) <= _LONGEST_PLACEHOLDER and fold(cell) in NO_TAGS]
    listed: dict[str, list[str]] = {cell: [] for cell in ["", *placeholders]}
    plain, lone = {}, {}
    for cell in cells:
        if cell in listed:
            continue
        items = parse_list(cell)
        if items is None:
            plain[cell] = cell
        elif items == [cell[1:-1].strip()]:
            lone[cell] = items[0]
        else:
            listed[cell] = items
    openings = {cell[0] for cell, items in listed.items() if items}
    if "NA" in plain and "c" in openings:  # Among R's vectors, it is R's word for none.
        placeholders.append(plain.pop("NA"))
        listed["NA"] = []
    if placeholders:
        notices.append(
            note(f"has cells that were read as no tags: {listing(map(repr, sorted(placeholders)))}", column=column)
        )
    # One bare item in brackets, as in [ui], is a list among lists, and a tag among plain tags.
    has_plain_tags = bool(plain)
    for cell, item in lone.items():
        if cell[0] in openings:
            listed[cell] = [item]
        else:
            plain[cell] = cell if has_plain_tags else item
    return listed, plain


def _why_unreadable(cell: str, divider: Divider | None) -> str:
    if cell == "?":
        return f"the tags are unknown; fill them in or, to leave such rows out, {how_to('blank_tags', 'unknown')}"
    is_settled_by_user = divider is not None and bool(divider.separator)
    if _STARTS_AS_DATA.match(cell) and not is_settled_by_user:
        return (
            f"{excerpt(cell)} starts as a list or mapping, but is cut short or does not name its tags; write a list of "
            f"names or a mapping from names to 0/1. If it is plain text, {how_to_divide()}"
        )
    return ""


def tag_matrix(tags: Tags, column: str, min_rows: int, notices: list[Notice]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The 0/1 matrix and the names of the tags that at least `min_rows` examples have."""
    written, codes = factorize(chain.from_iterable(tags.of_cell))
    if not len(written):
        raise InputError(f"the tag column {column!r} is empty")
    # `codes` and `cells` have an entry for each tag of each distinct cell: which tag it is, and in which cell.
    cells = np.repeat(np.arange(len(tags.of_cell)), list(map(len, tags.of_cell)))
    n_rows_of_cell = np.bincount(tags.cells, minlength=len(tags.of_cell))
    n_uses = np.bincount(codes, weights=n_rows_of_cell[cells])
    spelling = usual_spellings(dict(zip(written, n_uses.tolist(), strict=True)), column, notices)
    names = alphabetical(spelling.values())
    position = {name: index for index, name in enumerate(names)}
    labels = np.array([position[spelling[tag]] for tag in written])[codes]
    cell_has_label = _incidence(cells, labels, (len(tags.of_cell), len(names)))
    example_has_cell = _incidence(tags.examples, tags.cells, (tags.n_examples, len(tags.of_cell)))
    # Sparse until the rare tags are gone, so that only the others count against the limits.
    Y = (example_has_cell @ cell_has_label).tocsc()
    warn_of_names(names, column, notices)
    kept = frequent_labels(names, np.diff(Y.indptr), min_rows, notices)
    Y, names = Y[:, kept], [names[index] for index in kept]
    try:
        limits.check_labels(tags.n_examples, len(names))
    except InputError as error:
        raise InputError(f"{error}. See that column {column!r} holds tags, or {how_to('min_label_rows')}") from None
    warn_of_counts(Y, names, column, notices)
    return Y.toarray(order="C").view(np.uint8), tuple(names)


def _incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    return sparse.csr_matrix((np.ones(len(rows), bool), (rows, columns)), shape=shape)
