import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import xlogy

from mlrules.kernels.columns import sort_columns
from mlrules.kernels.trees.nodes import make_node, make_places, make_targets
from mlrules.kernels.trees.splits import DISPERSION, ENTROPY, VARIANCE, Criterion, make_scratch, offer_tests
from tests.support import awkward_table, seeds


def naive_score(Y, weight, chosen, known, criterion):
    def impurity(rows):
        q = Y[rows].mean(axis=0)
        entropy = -(xlogy(q, q) + xlogy(1 - q, 1 - q)).sum() / np.log(2)
        return rows.sum() * (entropy if criterion.kind == ENTROPY else weight @ (q * (1 - q)))

    rest = known & ~chosen
    if chosen.sum() < criterion.min_weight or rest.sum() < (
        1 if criterion.kind == DISPERSION else criterion.min_weight
    ):
        return -np.inf
    if criterion.kind == DISPERSION:
        return criterion.bonus * chosen.sum() - impurity(chosen)
    return impurity(known) - impurity(chosen) - impurity(rest)


def naive_best(x, n_values, score):
    """The best score, and the rows that its test chooses."""
    best = (-np.inf, None)
    if n_values > 2:
        subset = []
        while True:
            before = best
            for v in set(x[~np.isnan(x)].astype(int)) - set(subset):
                if score(np.isin(x, [*subset, v])) > best[0] + 1e-6:
                    best, added = (score(np.isin(x, [*subset, v])), np.isin(x, [*subset, v])), v
            if best is before:
                return best
            subset.append(added)
    cuts = np.unique(x[~np.isnan(x)])[:-1]
    for chosen in [x > v for v in cuts[::-1]] + [x <= v for v in cuts]:
        if score(chosen) > best[0] + 1e-6:
            best = (score(chosen), chosen)
    return best


@given(seeds, st.sampled_from([VARIANCE, ENTROPY, DISPERSION]))
@settings(max_examples=200)
def test_each_features_best_test_agrees_with_brute_force(seed, kind):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng, most_rows=rng.choice([30, 800]))
    Y = rng.random((len(X), 4)) < rng.random(4) ** 2 + 0.3 * (X[:, :1] > 0)
    rows = rng.permutation(len(X))[: rng.choice([3, 4, 10, 40])].astype(np.int32)
    weight, counts = rng.random(4) + 0.1, np.arange(len(X) + 1.0)
    criterion = Criterion(kind, float(rng.integers(1, 4)), rng.choice([0, 0.3]), xlogy(counts, counts) / np.log(2))
    columns, targets = sort_columns(table), make_targets(Y, weight)
    scores, thresholds, sides, subsets = offer_tests(
        columns, make_places(columns), targets, rows, make_node(targets), criterion, make_scratch(columns, 4), np.inf
    )
    subsets = np.split(subsets, np.cumsum(columns.n_values))
    for f, x in enumerate(X[rows].T):
        expected, chosen = naive_best(
            x, columns.n_values[f], lambda c, x=x: naive_score(Y[rows], weight, c, ~np.isnan(x), criterion)
        )
        assert scores[f] == pytest.approx(expected, abs=1e-5)
        if chosen is not None:
            numeric = x > thresholds[f] if sides[f] else x <= thresholds[f]
            np.testing.assert_array_equal(np.isin(x, subsets[f].nonzero()) if len(subsets[f]) else numeric, chosen)
