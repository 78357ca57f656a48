import math

import numpy as np
from hypothesis import given, settings

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.kernels.bins import make_bins
from mlrules.kernels.bits import from_words, to_bits, to_words
from mlrules.kernels.columns import sort_columns
from mlrules.kernels.grow import OPERATORS
from mlrules.kernels.random import random_stream, sample_rows
from mlrules.learners.ripper.search import Search
from tests.support import awkward_table, seeds


def to_mask(rows, n_rows):
    return np.array([rows >> row & 1 for row in range(n_rows)], bool)


def naive_grow(X, nominal, covered, y, min_positives):
    body = []
    while not y[covered].all():
        before = math.log2((y[covered].sum() + 1) / (covered.sum() + 1))
        best_gain, best = 0, None
        for f, x in enumerate(X.T):
            for v in np.unique(x[covered & ~np.isnan(x)]):
                for operator, passing in ({"=": x == v} if nominal[f] else {">=": x >= v, "<=": x <= v}).items():
                    p, t = (y & covered & passing).sum(), (covered & passing).sum()
                    gain = p * (math.log2((p + 1) / (t + 1)) - before)
                    if gain > best_gain + 1e-9:
                        best_gain, best = gain, (p, f, operator, v, passing)
        if best is None or best[0] < min_positives:
            break
        body.append((*best[1:4], to_bits(best[4])))
        covered = covered & best[4]
    return body


@given(seeds)
@settings(max_examples=300)
def test_growing_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    y = rng.random(len(X)) < np.where(X[:, 0] > 0, 0.8, 0.2)
    examples, min_positives = rng.random(len(X)) < 0.7, int(rng.integers(1, 4))
    # One label that is partly unknown, as an input.
    label = np.where(rng.random(len(X)) < 0.3, np.nan, y ^ (rng.random(len(X)) < 0.3))
    search = Search(sort_columns(table), table.features).with_labels(1)
    search.set_label(0, to_bits(label == 1), to_bits(~np.isnan(label)))
    found = search.grow(to_bits(examples), search.words(to_bits(y)), min_positives)
    nominal = [feature.kind == "nominal" for feature in table.features] + [True]
    expected = naive_grow(np.column_stack([X, label]), nominal, examples, y, min_positives)
    assert [(t.feature, OPERATORS[t.operator], t.value, t.passing & search.every_row) for t in found] == expected


@given(seeds)
def test_columns_and_bins_hold_the_table(seed):
    table, X = awkward_table(np.random.default_rng(seed))
    columns = sort_columns(table)
    bins, n_distinct = make_bins(columns)
    for f, x in enumerate(X.T):
        entries = slice(columns.start[f], columns.start[f + 1])
        rebuilt = np.full(len(x), columns.common[f])
        rebuilt[columns.rows[entries]] = columns.values[entries]
        np.testing.assert_array_equal(rebuilt, x)
        np.testing.assert_array_equal(columns.values[entries], np.sort(columns.values[entries]))
        assert n_distinct[f] == len(np.unique(x[~np.isnan(x)]))
        for b in range(bins.first[f], bins.first[f + 1]):
            top = bins.values[bins.entries[b, 1] - 1] if np.isnan(bins.value[b]) else bins.value[b]
            np.testing.assert_array_equal(to_mask(from_words(bins.bits[:, bins.column[b]]), len(x)), x <= top)


def test_samples_have_the_exact_size_and_are_uniform():
    members, positives = np.arange(150) % 3 == 0, np.arange(150) % 5 == 0
    stream, times = random_stream(1), np.zeros(150)
    for _ in range(2000):
        words = np.zeros(3, np.uint64)
        sample_rows(to_words(to_bits(members), 3), to_words(to_bits(positives), 3), 4, 16, stream, words)
        chosen = to_mask(from_words(words), 150)
        assert (chosen.sum(), chosen[positives].sum()) == (20, 4)
        times += chosen
    assert not times[~members].any()
    assert np.abs(times[members] / 2000 - 0.4).max() < 0.045


def test_a_long_body_outgrows_its_first_buffer():
    X = np.vstack([1 - np.eye(20), np.ones((3, 20))])  # Each negative differs from the positives in one feature.
    table = Table(X, tuple(Feature(str(f)) for f in range(20)))
    search = Search(sort_columns(table), table.features)
    found = search.grow(search.every_row, search.words(0b111 << 20), 2)
    assert [(test.feature, test.value) for test in found] == [(f, 1) for f in range(20)]


def test_a_body_that_outgrows_its_array_is_grown_again(planted, monkeypatch):
    X, Y = planted.to_frames()
    usual = mlrules.make_learner("br_pos", random_state=0).fit(X, Y).predict(X)
    monkeypatch.setattr("mlrules.learners.ripper.search._USUAL_LINES", 1)
    np.testing.assert_array_equal(mlrules.make_learner("br_pos", random_state=0).fit(X, Y).predict(X), usual)
