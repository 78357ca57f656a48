"""The columns that decide which fold a row goes to, or that show a leak between folds."""

from collections.abc import Collection, Sequence

import numpy as np

from mlrules.base.errors import place
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.data.names import find_columns
from mlrules.data.schema import Column
from mlrules.data.table import Table, from_columns
from mlrules.reading.cells import MISSING


def group_column(wanted: str, names: Sequence[str]) -> Column:
    """The column that `groups` names. It is read as text, so that long numbers stay apart."""
    with place("groups"):
        [position] = find_columns([wanted], names)
    return Column(names[position], "text", "group", "the rows' group", is_set=True)


def group_numbers(data: Dataset, notices: list[str]) -> np.ndarray | None:
    """A number for each row's group, if a column gives groups. The table must still have that column."""
    columns = data.schema.with_role("group")
    if not columns:
        return None
    name = columns[0].name
    numbers, n_blank = number_cells(data.table, data.table.names.index(name))
    if n_blank:
        notices.append(f"warning: column {name!r} is blank in {count(n_blank, 'row')}; each is a group of its own")
    return numbers


def number_cells(table: Table, index: int) -> tuple[np.ndarray, int]:
    """The same number for the same cell, but a new one for each blank; and how many are blank."""
    cells, codes = table.distinct(index)
    is_blank = np.array([cell in MISSING for cell in cells])[codes]
    numbers = np.where(is_blank, len(cells) + np.arange(len(table)), codes)
    return numbers.astype(np.int64), int(is_blank.sum())


def columns_aside(table: Table, identifiers: Collection[str], date_column: str | None) -> Table | None:
    """A copy of the identifiers and the date column, which outlasts their being left out."""
    positions = {index for index, name in enumerate(table.names) if name in identifiers}
    if date_column is not None:
        with place("date_column"):
            positions.update(find_columns([date_column], table.names))
    if not positions:
        return None
    columns = []
    for index in sorted(positions):
        feature = table.features[index]
        cells = table.strings(index) if feature.kind == "text" else table.column(index)
        columns.append((feature, cells))
    return from_columns(columns, len(table))
