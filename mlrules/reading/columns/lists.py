"""Feature columns whose cells list items, such as a film's countries."""

import json
import re
from collections import Counter

import numpy as np

from mlrules.reading.cells.items import parse_list, split_at
from mlrules.reading.cells.written import MISSING, Cells

_MARKS = ";|\n；"
_COMMAS = ",，、"
# As JSON and Python write a list of texts. Bare brackets may be an interval, such as [0, 10].
_QUOTED_LIST = re.compile(r"""\[\s*(["'].*["'])?\s*\]""", re.DOTALL)
_SAMPLE_ROWS = 5000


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
    """Whether free text is rather a few short items in each cell, many of which recur."""
    sample = cells.take(np.arange(min(len(cells.codes), _SAMPLE_ROWS)))
    separators = choose_separators(sample)
    counts: Counter[str] = Counter()
    n_filled = n_with_several = 0
    for cell, n_rows in zip(sample.distinct, sample.counts.tolist(), strict=True):
        if items := _items(cell, separators):
            counts.update(dict.fromkeys(items, n_rows))
            n_filled += n_rows
            if len(items) > 1:
                n_with_several += n_rows
    # Clauses between commas are short too, and recur; but they do not start with capitals, as names do.
    n_names = sum(1 for item in counts if len(item.split()) <= 4 and all(map(_is_name, item.split())))
    n_terms = sum(1 for item in counts if len(item.split()) == 1)
    n_recurring = sum(1 for count in counts.values() if count > 1)
    are_items = max(n_names, n_terms) >= 0.9 * len(counts)
    some_have_several = n_filled > 0 and n_with_several >= 0.05 * n_filled
    some_recur = n_recurring >= 0.1 * len(counts)
    return are_items and some_have_several and some_recur


def _is_name(word: str) -> bool:
    return not word[0].islower()
