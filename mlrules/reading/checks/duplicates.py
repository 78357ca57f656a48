"""Rows that a table holds more than once, as a learner sees them."""

import numpy as np

from mlrules.data.table import Table
from mlrules.reading.checks.drift import sample_rows

_PIECE_CELLS = 2**15  # Handled at once, so that a large table is not copied whole and the copies stay in the cache.
_ROWS_TO_TELL = 10  # Fewer distinct rows do not show how often cells agree by chance.
_ROWS_OF_A_KIND = 20  # On average. No slip in an export copies every row so often.
_BEYOND_CHANCE = 100  # Columns depend on each other, so rows agree more often than independence would have it.


def find_copies(table: Table, compared: list[int]) -> np.ndarray | None:
    """For each row, the first that equals it in the `compared` features; None unless they agree beyond chance."""
    if not compared or len(table) < 2:
        return None
    fingerprints = _fingerprints(table, compared)
    if np.diff(np.sort(fingerprints)).all():  # Much quicker than finding which rows are alike.
        return None
    _, first_rows, kinds = np.unique(fingerprints, return_index=True, return_inverse=True)
    n_copies = len(table) - len(first_rows)
    if len(first_rows) < _ROWS_TO_TELL or _is_a_table_of_kinds(table, compared, first_rows):
        return None
    # All pairs of distinct rows; each column then keeps the share of them that would agree in it.
    n_pairs_by_chance = len(first_rows) * (len(first_rows) - 1) / 2
    sample = table.take(first_rows[sample_rows(len(first_rows))])
    telling = _varying(sample, compared)
    step = _PIECE_CELLS // len(sample) + 1
    for start in range(0, len(telling), step):
        n_pairs_by_chance *= _chances_to_agree(sample, telling[start : start + step]).prod()
        if _BEYOND_CHANCE * n_pairs_by_chance < min(n_copies, len(first_rows)):
            # Rows that say nothing are no copies of each other.
            return np.where(_is_empty(table, compared, first_rows)[kinds], np.arange(len(table)), first_rows[kinds])
    return None


def _is_a_table_of_kinds(table: Table, compared: list[int], first_rows: np.ndarray) -> bool:
    """Whether one column, such as a product, settles the others, and its values keep coming back."""
    if len(table) <= _ROWS_OF_A_KIND * len(first_rows):
        return False
    worded = (index for index in compared if table.features[index].kind in ("nominal", "text"))
    return any(table.codes(index, first_rows).max() + 1 == len(first_rows) for index in worded)


def _is_empty(table: Table, compared: list[int], rows: np.ndarray) -> np.ndarray:
    part = table.take(rows).select(sorted(compared))
    if part.is_sparse:
        is_empty = np.diff(part.X.indptr) == 0
    else:
        is_text = [feature.kind == "text" for feature in part.features]
        is_empty = (np.isnan(part.X) | is_text).all(axis=1)
    for cells in part.texts.values():
        is_empty &= cells == ""
    return is_empty


def _varying(table: Table, compared: list[int]) -> list[int]:
    """Those of the features in which rows may differ; if they are sparse, the fullest first, which tell most."""
    if table.is_sparse:
        signs = np.bincount(table.X.indices, minlength=len(table.features))
    else:
        signs = np.not_equal(table.X, table.X[0]).any(axis=0).astype(int)
    signs[[table.names.index(name) for name in table.texts]] = len(table)
    ordered = np.array(compared)[np.argsort(-signs[compared], kind="stable")]
    return ordered[signs[ordered] > 0].tolist()


def _chances_to_agree(table: Table, indices: list[int]) -> np.ndarray:
    """For each of these columns, that two different rows have the same cell in it."""
    is_text = np.array([table.features[index].kind == "text" for index in indices])
    columns = [
        table.codes(index) if text else table.column(index) for index, text in zip(indices, is_text, strict=True)
    ]
    cells = np.sort(np.array(columns, float))
    is_blank = np.isnan(cells)  # Blanks come last, and agree with each other.
    is_new = (cells[:, 1:] != cells[:, :-1]) & ~is_blank[:, :-1]
    places = np.arange(1, len(table))
    n_earlier_alike = places - np.maximum.accumulate(is_new * places, axis=1)
    chances = 2 * n_earlier_alike.sum(axis=1) / (len(table) * (len(table) - 1))
    # Categories and whole numbers come again, even where each has come once so far.
    is_discrete = ~is_text & ((cells == np.floor(cells)) | is_blank).all(axis=1)
    return np.where(is_discrete, np.maximum(chances, 1 / (is_new.sum(axis=1) + 1)), chances)


def _scrambled(values: np.ndarray) -> np.ndarray:
    """The bits of each number, with the high ones folded into the low ones, which are often all zero."""
    plain = np.add(values, 0.0, dtype=float)  # With one kind of zero,
    plain[np.isnan(plain)] = np.nan  # and one kind of blank.
    bits = plain.view(np.uint64)
    return bits ^ (bits >> np.uint64(32)) ^ (bits >> np.uint64(52))


def _fingerprints(table: Table, compared: list[int]) -> np.ndarray:
    """For each row, a random sum of its cells. Whole numbers wrap around, so equal rows get equal sums."""
    rng = np.random.default_rng(0)
    weights = np.zeros(len(table.features), np.uint64)
    weights[compared] = rng.integers(2**64, size=len(compared), dtype=np.uint64)
    sums = np.zeros(len(table), np.uint64)
    if table.is_sparse:
        running = np.zeros(len(table.X.data) + 1, np.uint64)
        np.cumsum(_scrambled(table.X.data) * weights[table.X.indices], out=running[1:])
        sums += np.diff(running[table.X.indptr])
    else:
        varies = (table.X[0] != table.X).any(axis=0)
        sums += _scrambled(table.X[:1, ~varies]) @ weights[~varies]  # The same for all rows.
        columns = slice(None) if varies.all() else np.flatnonzero(varies)
        step = _PIECE_CELLS // (np.count_nonzero(varies) + 1) + 1
        for start in range(0, len(table), step):
            piece = _scrambled(table.X[start : start + step, columns])
            sums[start : start + step] += np.einsum("ij,j->i", piece, weights[columns])
    for index in compared if table.texts else ():
        if table.features[index].kind == "text":
            sums += table.codes(index).astype(np.uint64) * weights[index]
    return sums
