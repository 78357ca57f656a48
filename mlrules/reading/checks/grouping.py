"""Which rows belong together, so that no split may part them: those that share an identifier, and copies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mlrules.base.errors import place
from mlrules.base.notices import Notice, note
from mlrules.base.remedies import how_to_read
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.data.names import find_columns
from mlrules.data.schema import Column
from mlrules.data.table import Table
from mlrules.reading.cells.written import is_blank
from mlrules.reading.checks.duplicates import find_copies

_TOGETHER = "stay on one side of every split"
_TOGETHER_IN_TRAINING = "stay together within the training file, but the given split is kept as it is"


def group_column(wanted: str, names: Sequence[str]) -> Column:
    """The column that `groups` names. It is read as text, so that long numbers stay apart."""
    with place("groups"):
        [position] = find_columns([wanted], names)
    return Column(names[position], "text", "group", "the rows' group", is_set=True)


def with_groups(data: Dataset, is_published: bool, notices: list[Notice]) -> Dataset:
    """The column that the user has named takes the place of the identifiers. Published data is split as it was."""
    columns = data.schema.with_role("group") or ([] if is_published else data.schema.with_role("identifier"))
    ties = {column.name: _first_alike(data.column(column.name)) for column in columns}
    ties = {name: firsts for name, firsts in ties.items() if _n_repeats(firsts) or columns[0].role == "group"}
    if len(ties) > 1 and 2 * np.bincount(_joined(list(ties.values()))).max() > len(data):
        return replace(data, tangled=tuple(ties))
    together = _TOGETHER if data.n_train is None else _TOGETHER_IN_TRAINING
    for name in ties if columns and columns[0].role == "identifier" else ():
        remedy = f"if new rows will have the same values, {how_to_read(name, 'nominal')} to learn from them"
        notices.append(note(f"repeats, so rows that share a value {together}", remedy, column=name))
    all_ties = list(ties.values())
    if not is_published and (copies := copies_in(data)) is not None and _n_repeats(copies):
        notices.append(note(f"{count(_n_repeats(copies), 'row')} of {len(data):,} copy another; copies {together}"))
        all_ties.append(copies)
    return replace(data, groups=_joined(all_ties)) if all_ties else data


def copies_in(data: Dataset) -> np.ndarray | None:
    """For each row, the first of which it is a copy."""
    dates = set(data.schema.unasked_dates)
    return find_copies(data.table, [index for index, name in enumerate(data.table.names) if name not in dates])


def _n_repeats(firsts: np.ndarray) -> int:
    return int(np.count_nonzero(firsts != np.arange(len(firsts))))


def _first_alike(column: Table) -> np.ndarray:
    """For each row, the first with the same cell. A blank ties nothing."""
    rows = np.arange(len(column))
    if column.features[0].kind == "numeric":
        codes, blanks = column.codes(0), np.isnan(column.column(0))
    else:
        cells, codes = column.distinct(0)
        if len(cells) == len(column):
            return rows
        blanks = np.array([is_blank(cell) for cell in cells])[codes]
    _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
    return np.where(blanks, rows, firsts[codes])


def _joined(ties: list[np.ndarray]) -> np.ndarray:
    """A number for each row, which it shares with all that some chain of ties leads to."""
    n_rows = len(ties[0])
    rows, others = np.tile(np.arange(n_rows), len(ties)), np.concatenate(ties)
    links = sparse.coo_array((np.ones(len(rows), bool), (rows, others)), shape=(n_rows, n_rows))
    _, groups = connected_components(links, directed=False)
    return groups.astype(np.int64)
