from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlrules import BinaryRelevance
from mlrules.data.table import Feature, Table
from mlrules.kernels.bits import to_bits
from mlrules.kernels.columns import sort_columns
from mlrules.kernels.random import random_stream
from mlrules.learners.ripper import search
from mlrules.learners.ripper.description_length import DescriptionLength
from mlrules.learners.ripper.ripper import Ripper, RipperSettings
from mlrules.models.condition import Threshold


def ripper(y):
    table = Table(np.arange(len(y), dtype=float)[:, None], (Feature("x"),))
    space = search.Search(sort_columns(table), table.features)
    return Ripper(space, space.every_row, to_bits(np.array(y, bool)), RipperSettings(), random_stream(0))


@given(st.integers(0, 40), st.integers(1, 40))
def test_the_split_has_the_sizes_of_dealing_onto_three_piles(p, n):
    y = [1] * p + [0] * n
    dealt = (y[0::3] + y[1::3] + y[2::3])[: 2 * len(y) // 3]
    learner = ripper(y)
    grow_set, prune_set = learner.split(learner.examples)
    assert learner.count(grow_set) == (sum(dealt), len(dealt) - sum(dealt))
    assert grow_set ^ prune_set == learner.examples


def test_pruning_by_hand():
    learner = ripper([1, 1, 1, 1, 0, 0, 0, 0])
    masks = ([1, 1, 1, 1, 1, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0])
    tests = tuple(search.Test(0, 0, 0, to_bits(np.array(mask, bool))) for mask in masks)
    # Laplace: 5/10, 5/7, 4/5, 4/5, 2/3. Accuracy: 5/10, 7/8, 7/8, 7/8, 5/8.
    assert len(learner.prune(tests, learner.examples).tests) == 2
    assert len(learner.prune(tests, learner.examples, by_accuracy=True).tests) == 1
    only_negatives = search.Test(0, 0, 0, 0b11110000)
    assert learner.prune((only_negatives,), learner.examples).tests == ()


def test_description_lengths_by_hand():
    bits = DescriptionLength(n_examples=10, n_positives=4, n_possible_conditions=8)
    assert bits.of_rule(0) == 0
    assert bits.of_rule(1) == pytest.approx((3 + 7 * log2(8 / 7)) / 2)
    assert bits.of_rule(4) == pytest.approx((2 + 2 + 8) / 2)
    # 4 covered with 1 wrong; 6 uncovered with 1 wrong, of which 0.6 · 2 / 6 are expected.
    assert bits.of_errors(3, 1) == pytest.approx(log2(11) + 2 + 3 * log2(4 / 3) + log2(5) + 5 * log2(5 / 4))
    # 8 covered with 4 wrong, of which 0.4 · 4 / 8 are expected; no error among the uncovered.
    assert bits.of_errors(4, 4) == pytest.approx(log2(11) + 4 * log2(5) + 4 * log2(5 / 4))


def test_deletion_drops_rules_that_are_wrong_half_the_time_or_cost_more_than_they_save():
    bits = DescriptionLength(1000, 200, 100)
    kept, _ = bits.after_deletions(161, 10, [(2, 150, 0), (1, 10, 10), (6, 1, 0)])
    assert kept == [True, False, False]


def test_a_planted_concept_is_found_despite_noise():
    rng = np.random.default_rng(0)
    X = rng.integers(10, size=(2000, 6))
    concept = (X[:, 0] >= 7) & (X[:, 1] <= 4) | (X[:, 2] <= 0)
    noisy = concept ^ (rng.random(2000) < 0.04)
    pruned = BinaryRelevance(random_state=0).fit(X, noisy[:, None])
    assert {frozenset(rule.body) for rule in pruned.rules_.lists[0].rules} == {
        frozenset({Threshold(0, ">=", 7), Threshold(1, "<=", 4)}),
        frozenset({Threshold(2, "<=", 0)}),
    }
    unpruned = BinaryRelevance(pruning=False).fit(X, noisy[:, None])
    assert unpruned.rules_.size()["n_conditions"] > 10


def test_rules_describe_the_rarer_value_and_missing_values_fail_them():
    X = np.arange(60.0)[:, None]
    model = BinaryRelevance(pruning=False).fit(X, X >= 10)
    rule, default = model.rules_.lists[0]
    assert (rule.body, rule.value, rule.covered, rule.correct) == ((Threshold(0, "<=", 9),), 0, 10, 10)
    assert (default.value, default.covered) == (1, 50)
    assert model.predict([[9], [9.5], [np.nan]]).ravel().tolist() == [0, 1, 1]
    assert model.predict_proba([[9], [30]]).ravel() == pytest.approx([1 / 12, 51 / 52])


@pytest.mark.parametrize("by_accuracy", [False, True])
def test_growing_stops_early_only_where_pruning_would_cut_anyway(by_accuracy):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 4))
    table = Table(X, tuple(map(Feature, "abcd")))
    space = search.Search(sort_columns(table), table.features)
    positives = to_bits(X[:, 0] + rng.normal(size=120) > 0.8)
    learner = Ripper(space, space.every_row, positives, RipperSettings(), random_stream(0))
    rule, n_shorter = learner.empty, 0
    for _ in range(100):
        grow_set, prune_set = learner.split(learner.examples)
        for start in (learner.empty, rule):
            full, short = learner.grow(start, grow_set), learner.grow(start, grow_set, prune_set)
            rule = learner.prune(full, prune_set, by_accuracy)
            assert learner.prune(short, prune_set, by_accuracy) == rule
            n_shorter += len(short) < len(full)
    assert n_shorter
