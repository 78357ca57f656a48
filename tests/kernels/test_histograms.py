from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse

from mlrules.data.table import Feature, Table
from mlrules.data.words import word_feature
from mlrules.kernels import histograms as kernels
from mlrules.kernels.columns import sort_columns
from tests.support import awkward_table, seeds


def shares_of(x, bins, f, kind, first, last):
    """As the search sees them: under a ramp, each row lies at its bin's centre."""
    if kind == kernels.MISSING:
        return np.isnan(x)
    if kind < kernels.MISSING:
        return {kernels.UP_TO: x <= bins.high[first], kernels.ABOVE: x > bins.high[first]}.get(
            kind, x == bins.low[first]
        )
    known = slice(bins.first[f], bins.first[f + 1] - 1)
    centres = bins.centre[known][np.searchsorted(bins.high[known], np.nan_to_num(x, nan=bins.low[first]))]
    rising = np.clip((centres - bins.centre[first]) / (bins.centre[last] - bins.centre[first]), 0, 1)
    return ~np.isnan(x) * (rising if kind == kernels.RISING else 1 - rising)


def sums_of(bins, is_covered, g, h):
    sums = np.empty(len(bins.low), complex)
    kernels.fill_histograms(bins, np.flatnonzero(is_covered).astype(np.int32), g, h, sums)
    return sums


def has_codes(x):
    values = np.unique(x[~np.isnan(x)])
    return len(values) <= 12 and not (values % 1).any()


def allowed_conditions(x, is_nominal, bins, f):
    """For each finding, all conditions on one feature, as their kinds and bins."""
    known, values = range(bins.first[f], bins.first[f + 1] - 1), x[~np.isnan(x)]
    if len(values) < len(x):
        yield kernels.STEP, (kernels.MISSING, known.stop, known.stop)
    if len(known) < 2:
        return
    if is_nominal:
        yield from ((kernels.CATEGORY, (kernels.EQUAL, b, b)) for b in known)
        return
    most = kernels.USUAL_SHARE if len(x) - len(values) > kernels.MANY_BLANKS * len(x) else 1
    rank = {b: ((values < bins.low[b]).sum() + (values <= bins.high[b]).sum()) / 2 / len(values) for b in known}
    for b in known[:-1]:
        if rank[b] < most:
            yield kernels.STEP, (kernels.UP_TO, b, b)
        if rank[b + 1] > 1 - most:
            yield kernels.STEP, (kernels.ABOVE, b, b)
    if has_codes(x):  # The outermost codes are steps.
        yield from ((kernels.STEP, (kernels.CODE, b, b)) for b in known[1:-1])
    ends = [b for b in (known[1::2] if len(known) > 16 else known) if 0.012 <= rank[b] <= 1 - 0.012]
    for foot, top in combinations(ends if len(known) >= kernels.FEWEST_RAMP_BINS else [], 2):
        if top - foot > 1 and rank[top] - rank[foot] >= 0.2:
            middle = (rank[foot] + rank[top]) / 2
            if 1 - middle < most:
                yield kernels.RAMP, (kernels.RISING, foot, top)
            if middle < most:
                yield kernels.RAMP, (kernels.FALLING, foot, top)


@given(seeds)
def test_the_bins_and_their_sums_agree_with_counting(seed):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    g, h, is_covered = rng.normal(size=len(X)), rng.random(len(X)), rng.random(len(X)) < 0.7
    bins = kernels.make_histograms(sort_columns(table))
    sums = sums_of(bins, is_covered, g, h)
    for f, x in enumerate(X.T):
        known = range(bins.first[f], bins.first[f + 1] - 1)
        for b in known:
            is_inside = (x >= bins.low[b]) & (x <= bins.high[b])
            assert (is_inside.sum(), x[is_inside].mean()) == pytest.approx((bins.size[b], bins.centre[b]))
            assert sums[b] == pytest.approx((g + 1j * h)[is_inside & is_covered].sum())
        assert bins.size[known].sum() == np.count_nonzero(~np.isnan(x))
        assert sums[known.stop] == pytest.approx((g + 1j * h)[np.isnan(x) & is_covered].sum())
        assert bins.is_code[f] == has_codes(x)


@given(seeds)
@settings(max_examples=120)
def test_the_best_category_step_and_ramp_agree_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    g, h, is_covered = rng.normal(size=len(X)), rng.random(len(X)), rng.random(len(X)) < 0.7
    bins = kernels.make_histograms(sort_columns(table))
    use = np.where(rng.random(X.shape[1]) < 0.9, kernels.ANY_TEST, kernels.UNUSABLE).astype(np.uint8)
    found = np.empty((3, 5))
    kernels.find_best(bins, sums_of(bins, is_covered, g, h), use, h.sum(), 0.5, kernels.Doubts(9.0, 9.0), found)

    gains = {kernels.CATEGORY: {}, kernels.STEP: {}, kernels.RAMP: {}}
    for f in np.flatnonzero(use == kernels.ANY_TEST):
        for which, where in allowed_conditions(X[:, f], bool(table.features[f].values), bins, f):
            shares = is_covered * shares_of(X[:, f], bins, f, *where)
            gains[which][(f, *where)] = (g @ shares) ** 2 / (2 * (h @ shares**2 - (h @ shares) ** 2 / h.sum() + 0.5))
    for which, (reported, *where) in enumerate(found):
        assert reported == pytest.approx(max(gains[which].values(), default=0), abs=1e-9)
        if reported > 0:
            assert reported == pytest.approx(gains[which][tuple(map(int, where))], abs=1e-9)


@given(seeds)
def test_the_best_word_is_that_with_the_most_gain_beyond_its_doubt(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((60, 5)) < rng.uniform(0.2, 0.8, 5)
    g, h, (in_favour, against) = rng.normal(size=60), rng.random(60) / 2, rng.uniform(0, 4, 2)
    words = tuple(word_feature("text", word) for word in "abcde")
    bins = kernels.make_histograms(sort_columns(Table(sparse.csc_array(X, dtype=float), words)))
    use, found = np.full(5, kernels.PRESENCE_ONLY, np.uint8), np.empty((3, 5))
    doubts = kernels.Doubts(in_favour, against)
    kernels.find_best(bins, sums_of(bins, np.ones(60), g, h), use, h.sum(), 0.5, doubts, found)

    weights = g @ X / (h @ X - (h @ X) ** 2 / h.sum() + 0.5)
    expected_doubts = np.where(weights > 0, in_favour, against)
    gains = weights * (g @ X) / 2 - expected_doubts
    assert list(map(doubts.of, weights)) == expected_doubts.tolist()
    assert found[:, kernels.GAIN] == pytest.approx([max(gains.max(), 0), 0, 0])
    if gains.max() > 0:
        assert found[kernels.CATEGORY, kernels.FEATURE] == gains.argmax()
        assert bins.low[int(found[kernels.CATEGORY, kernels.FIRST_BIN])] == 1


def test_values_that_share_a_bin_with_a_rare_zero_count():
    X = sparse.csr_array(np.arange(-500.0, 500.0)[:, None])
    bins = kernels.make_histograms(sort_columns(Table(X, (Feature("x"),))))
    sums = np.empty(len(bins.size), np.complex128)
    kernels.fill_histograms(bins, np.arange(1000, dtype=np.int32), np.ones(1000), np.ones(1000), sums)
    assert sums.real.tolist() == bins.size.tolist()
