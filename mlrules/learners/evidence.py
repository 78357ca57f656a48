"""Which features tell of which labels, by Fisher's exact test and Benjamini and Hochberg's false discovery rate."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.special import gammaln

FEWEST_ROWS = 3  # With both a word and the label. In fewer, a word is too often one writer's, or one story's.
_FEWEST_EXPECTED = 3  # Rows with both by chance. With fewer, it says nothing that a word avoids the label.
Counts = int | np.ndarray  # One for all tests, or one for each.


@lru_cache(2)
def _log_factorials(n: int) -> np.ndarray:
    return gammaln(np.arange(n + 1) + 1)


def exact_p(n_both: np.ndarray, n_covered: np.ndarray, n_present: Counts, n_rows: Counts) -> np.ndarray:
    """Twice the smaller tail of the hypergeometric distribution, or a little more.

    The tail is bounded by a geometric series, which is tight wherever p is small.
    """
    n_present, n_rows = np.asarray(n_present), np.asarray(n_rows)
    a, n_covered = n_both.astype(np.intp), n_covered.astype(np.intp)
    b, c = n_covered - a, n_present - a
    d = n_rows - n_covered - c
    log = _log_factorials(int(np.max(n_rows)))
    margins = log[n_covered] + log[n_rows - n_covered] + log[n_present] + log[n_rows - n_present] - log[n_rows]
    chance = np.exp(margins - log[a] - log[b] - log[c] - log[d])
    ratio = np.minimum(b * c / ((a + 1.0) * (d + 1)), a * d / ((b + 1.0) * (c + 1)))
    return np.minimum(2 * chance / np.maximum(1 - ratio, 1e-12), 1)


def discoveries(p_values: np.ndarray, n_tests: int, level: float) -> np.ndarray:
    """The positions of those that pass. The other tests, up to `n_tests`, have the p-value 1."""
    hopeful = np.flatnonzero(p_values <= level)
    ordered = np.sort(p_values[hopeful])
    passing = ordered[ordered <= level * np.arange(1, len(ordered) + 1) / max(n_tests, 1)]
    return hopeful[p_values[hopeful] <= passing.max(initial=-1)]


def telling_words(has_word: sparse.csc_array, Y: np.ndarray, level: float) -> list[np.ndarray]:
    """For each label, the columns of `has_word` (rows × words, 0 or 1) that tell of it, for or against."""
    n_rows, n_words = has_word.shape
    n_covered, by_row = np.diff(has_word.indptr), has_word.tocsr()
    by_label = sparse.csc_array(Y)
    found = []
    for label in range(Y.shape[1]):
        rows = by_label.indices[by_label.indptr[label] : by_label.indptr[label + 1]]
        n_both = np.bincount(by_row[rows].indices, minlength=n_words)
        is_common = n_covered >= _FEWEST_EXPECTED * n_rows / max(len(rows), 1)
        tested = np.flatnonzero((n_both >= FEWEST_ROWS) | is_common)
        p_values = exact_p(n_both[tested], n_covered[tested], len(rows), n_rows)
        found.append(tested[discoveries(p_values, n_words, level)])
    return found
