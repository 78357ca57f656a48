import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from scipy.stats import false_discovery_control, hypergeom

from mlrules.learners.evidence import discoveries, exact_p, telling_words
from tests.support import seeds


def doubled_tail(n_both, n_covered, n_present, n_rows):
    margins = (n_rows, n_present, n_covered)
    return np.minimum(2 * np.minimum(hypergeom.cdf(n_both, *margins), hypergeom.sf(n_both - 1, *margins)), 1)


@pytest.mark.parametrize(("n_rows", "n_present"), [(1, 1), (9, 0), (9, 4), (40, 3), (40, 20), (40, 40), (3000, 400)])
def test_a_p_value_is_never_below_scipys_and_close_to_it_where_it_is_small(n_rows, n_present):
    tables = [
        (n_both, n_covered)
        for n_covered in range(0, n_rows + 1, 1 + n_rows // 41 * 10)
        for n_both in range(max(0, n_covered + n_present - n_rows), min(n_covered, n_present) + 1)
    ]
    n_both, n_covered = np.array(tables).T
    ours, exact = (p(n_both, n_covered, n_present, n_rows) for p in (exact_p, doubled_tail))
    assert (ours <= 1).all()
    assert (ours >= exact * (1 - 1e-6) - 1e-300).all()
    np.testing.assert_allclose(ours[exact < 0.01], exact[exact < 0.01], rtol=0.12, atol=1e-300)


def test_the_lady_who_tells_all_eight_cups_of_tea():
    assert exact_p(np.array([4, 0, 2]), np.array([4, 4, 4]), 4, 8) == pytest.approx([2 / 70, 2 / 70, 1])


@given(seeds)
def test_discoveries_are_those_of_benjamini_and_hochberg(seed):
    rng = np.random.default_rng(seed)
    p_values = rng.choice(rng.random(20) ** rng.integers(1, 8), rng.integers(30))  # With ties.
    n_untested, level = rng.integers(1, 20), rng.uniform(0.01, 0.3)
    adjusted = false_discovery_control(np.concatenate([p_values, np.ones(n_untested)]))
    found = discoveries(p_values, len(p_values) + n_untested, level)
    assert found.tolist() == np.flatnonzero(adjusted <= level).tolist()


def test_a_word_tells_for_or_against_a_label_but_not_from_two_rows():
    rows = np.arange(1000)
    Y = np.column_stack([rows < 20, rows >= 500, rows < 0]).astype(np.uint8)
    words = [rows < 3, rows < 2, rows % 2 == 0, (rows >= 20) & (rows < 60), rows >= 0]
    found = telling_words(sparse.csc_array(np.column_stack(words), dtype=float), Y, 0.05)
    assert [of_label.tolist() for of_label in found] == [[0], [3], []]


def test_few_labels_find_a_word_among_noise():
    rng = np.random.default_rng(0)
    has_word = sparse.csc_array(rng.random((400, 500)) < rng.random(500) ** 3, dtype=float)
    Y = (rng.random((400, 200)) < rng.uniform(0.02, 0.5, 200)).astype(np.uint8)
    assert np.mean([len(found) > 0 for found in telling_words(has_word, Y, 0.05)]) <= 0.05
