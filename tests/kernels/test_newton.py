import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.linear_model import LogisticRegression

from mlrules.kernels.columns import sort_columns
from mlrules.kernels.newton import ABOVE, EQUAL, UP_TO, best_condition, fit_weights, make_cells
from tests.support import awkward_table, seeds


@given(seeds)
@settings(max_examples=200)
def test_the_best_condition_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng)
    g, h, covered = rng.normal(size=len(X)), rng.random(len(X)), rng.random(len(X)) < 0.7
    cells, usable = make_cells(sort_columns(table), int(rng.choice([4, 1000]))), rng.random(X.shape[1]) < 0.9
    gains = {}
    for f in np.flatnonzero(usable):
        x, own = X[:, f], range(cells.first[f], cells.first[f + 1])
        assert (
            not len(own) or sum(((x >= cells.low[b]) & (x <= cells.high[b])).sum() for b in own) == np.isfinite(x).sum()
        )
        for b in own if cells.is_nominal[f] else own[:-1]:
            tests = (
                {EQUAL: x == cells.low[b]}
                if cells.is_nominal[f]
                else {UP_TO: x <= cells.high[b], ABOVE: x > cells.high[b]}
            )
            for kind, passing in tests.items():
                G, H = g[covered & passing].sum(), h[covered & passing].sum()
                gains[f, b, kind] = G**2 * (1 / (H + 2) + 1 / (h.sum() - H + 2)) / 2
    gain, *found = best_condition(cells, np.flatnonzero(covered), g + 1j * h, h.sum(), 2.0, usable)
    assert gain == pytest.approx(max(gains.values(), default=0), abs=1e-6)
    assert gains.get(tuple(found), 0) == pytest.approx(gain, abs=1e-6)


@given(seeds)
@settings(max_examples=20)
def test_the_weights_are_those_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    patterns = np.column_stack([np.ones(30), rng.random((30, 4)) < 0.4]).astype(np.uint8)
    sizes, penalty = rng.integers(5, 40, 30), rng.choice([0.3, 5.0])
    positives = rng.binomial(sizes, np.where(patterns[:, 1], 1, 0.1))
    weights = np.zeros(5)
    fit_weights(patterns, np.column_stack([sizes, positives]).astype(float), np.zeros(30), weights, penalty)
    theirs = LogisticRegression(C=1 / penalty, tol=1e-9, max_iter=1000)
    theirs.fit(np.tile(patterns[:, 1:], (2, 1)), np.repeat([1, 0], 30), np.concatenate([positives, sizes - positives]))
    np.testing.assert_allclose(weights, [*theirs.intercept_, *theirs.coef_[0]], atol=0.01)
