"""Feature columns whose cells list items, such as a film's countries."""

import json
import re
from collections import Counter

import numpy as np

from mlrules.reading.cells import MISSING, Cells
from mlrules.reading.tags import parse_list, split_at

_MARKS = ";|\n；"
_COMMAS = ",，、"
# As JSON and Python write a list of texts. Bare brackets may be an interval, such as [0, 10].
_QUOTED_LIST = re.compile(r"""\[\s*(["'].*["'])?\s*\]""", re.DOTALL)


def is_written_as_lists(cells: Cells) -> bool:
    """Whether the column leaves no doubt that it holds lists."""
    filled = (cell for cell in cells.distinct if cell not in MISSING)
    first = next(filled, None)
    return first is not None and bool(_QUOTED_LIST.fullmatch(first)) and all(map(_QUOTED_LIST.fullmatch, filled))


def choose_separators(cells: Cells) -> str:
    """The characters that divide items. A comma is part of an item if more cells are divided by something else."""
    plain = [cell for cell in cells.distinct if parse_list(cell) is None]
    n_with_marks = sum(1 for cell in plain if any(mark in cell for mark in _MARKS))
    n_with_commas = sum(1 for cell in plain if any(comma in cell for comma in _COMMAS))
    return _MARKS if n_with_marks >= max(n_with_commas, 1) else _MARKS + _COMMAS


def read_lists(cells: Cells, separators: str) -> np.ndarray:
    """Each row's items, in the form of `tokenisers.list_items`. A cell is read without regard to the others."""
    texts = []
    for cell in cells.distinct:
        items = _items(cell, separators)
        texts.append(json.dumps(items, ensure_ascii=False) if items else "")
    return np.array(texts, dtype=object)[cells.codes]


def _items(cell: str, separators: str) -> list[str]:
    if cell in MISSING or cell == "\\N":
        return []
    items = parse_list(cell)
    if items is None:
        items = split_at(cell, separators)
    return [" ".join(item.split()) for item in items if item.strip()]


def looks_like_lists(cells: Cells) -> bool:
    """Whether free text is rather a few short items in each cell, some of which recur."""
    sample = Cells.of(cells.distinct[:2000])
    separators = choose_separators(sample)
    lists = [items for cell in sample.distinct if (items := _items(cell, separators))]
    if 3 * sum(1 for items in lists if len(items) > 1) < len(lists):
        return False
    counts = Counter(item for items in lists for item in items)
    n_short = sum(1 for item in counts if len(item.split()) <= 4)
    n_recurring = sum(1 for count in counts.values() if count > 1)
    return n_short >= 0.95 * len(counts) and n_recurring >= 0.1 * len(counts) > 0
