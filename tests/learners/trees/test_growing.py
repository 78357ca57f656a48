import msgspec
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import xlogy
from sklearn.tree import DecisionTreeRegressor

from mlrules import PredictiveClusteringTrees, make_learner
from mlrules.data.table import Table
from mlrules.kernels.trees.nodes import make_targets
from mlrules.learners.training import Training
from mlrules.learners.trees.growing import Grower, TreeSettings
from mlrules.models.tree import TreeModel, frequencies
from tests.support import awkward_table, seeds


@pytest.mark.parametrize("parents", [None, {"y0": "g", "y1": "g", "g": "h", "y2": "h"}])
@pytest.mark.parametrize("seed", [0, 1, 3])  # With 2, two splits have exactly the same gain.
def test_the_splits_are_those_of_scikit_learn_on_the_weighted_labels(seed, parents):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 5)).astype(np.float32)
    Y = (X @ rng.normal(size=(5, 8)) + rng.normal(size=(600, 8)) > 1).astype(int)
    hierarchy = "given" if parents else "flat"
    ours = PredictiveClusteringTrees(criterion="variance", min_leaf=15, hierarchy=hierarchy, parents=parents).fit(X, Y)
    weighted = Y / Y.std(axis=0)
    if parents:
        nodes = np.column_stack([Y, Y[:, :2].any(axis=1), Y[:, :3].any(axis=1)])
        weighted = nodes * np.sqrt(0.75 ** np.array([2, 2, 1, 0, 0, 0, 0, 0, 1, 0]))
    theirs = DecisionTreeRegressor(min_samples_leaf=15, random_state=0).fit(X, weighted)
    leaves = theirs.apply(X)
    np.testing.assert_allclose(ours.predict_proba(X), [Y[leaves == leaf].mean(axis=0) for leaf in leaves], atol=1e-9)
    assert len(ours.model_.trees[0].feature) == theirs.tree_.node_count


@given(seeds, st.sampled_from(["entropy", "variance"]), st.sampled_from([3, 50]))
@example(362880, "entropy", 3)  # A category in the middle has no rows.
@settings(max_examples=100)
def test_every_node_agrees_with_brute_force(seed, criterion, n_labels):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng, most_rows=60)
    # Many rare labels make the search skip cuts by their bounds, even where no weight is a fraction.
    chance = (0.25 + 0.4 * (X[:, :1] > 0)) * np.where(np.arange(n_labels) < 3, 1, 0.2)
    Y, scale = (rng.random(chance.shape) < chance).astype(np.uint8), rng.random(n_labels) + 0.1
    labels = tuple(f"y{label}" for label in range(n_labels))
    training = Training.of(table, Y, labels)
    table = training.table  # It has dropped the categories that no row has, and renumbered the rest.
    X = table.X.toarray() if table.is_sparse else table.X
    grower = Grower(training, make_targets(Y, scale), n_labels, TreeSettings(criterion, bootstrap=True))
    (tree, gains), drawn = grower.grow(seed), grower.draw(seed)
    model = TreeModel(table.features, labels, (tree,), (0.5,) * n_labels)
    expected_gains, expected_scores = np.zeros(X.shape[1]), np.zeros(Y.shape)

    def impurity(w):
        q = np.clip(w @ Y / w.sum(), 0, 1)
        entropy = -(xlogy(q, q) + xlogy(1 - q, 1 - q)).sum() / np.log(2)
        return w.sum() * (entropy if criterion == "entropy" else scale @ (q * (1 - q)))

    def gain(w, passes, x):
        yes, no = w * passes, w * (~passes & ~np.isnan(x))
        return impurity(yes + no) - impurity(yes) - impurity(no) if min(yes.sum(), no.sum()) >= 2 - 1e-9 else 0

    def check(node, shares):
        w = drawn * shares
        assert tree.weight[node] == pytest.approx(w.sum())
        ordered = [x for x, feature in zip(X.T, table.features, strict=True) if len(feature.values) <= 2]
        best_cut = max([gain(w, x > v, x) for x in ordered for v in np.unique(x)], default=0)
        if tree.feature[node] < 0:
            assert best_cut < 1e-5
            expected_scores[:] += np.outer(shares, w @ Y / w.sum())
            return
        x = X[:, tree.feature[node]]
        passes = model.test(tree, node, True).shares(table)
        assert gain(w, passes, x) > max(best_cut - 1e-5, 0)
        expected_gains[tree.feature[node]] += gain(w, passes, x)
        share = w[passes].sum() / w[~np.isnan(x)].sum()
        check(tree.child[node], shares * np.where(np.isnan(x), share, passes))
        check(tree.child[node] + 1, shares * np.where(np.isnan(x), 1 - share, ~passes))

    check(0, np.ones(len(X)))
    np.testing.assert_allclose(gains, expected_gains, atol=1e-6)
    np.testing.assert_allclose(frequencies((tree,), table, n_labels), expected_scores, atol=1e-9)


def test_the_f_test_is_an_analysis_of_variance():
    X, y = np.repeat([[0], [1]], 10, axis=0), np.array([1] * 3 + [0] * 7 + [1] * 7 + [0] * 3)
    p = stats.f_oneway(y[:10], y[10:]).pvalue
    sizes = [PredictiveClusteringTrees(f_test=p * k).fit(X, y[:, None]).model_.size()["n_splits"] for k in (0.99, 1.01)]
    assert sizes == [0, 1]


def test_limits_and_printing(planted):
    model = make_learner("tree_flat", max_depth=2, min_leaf=40).fit(*planted.to_frames()).model_
    (tree,) = model.trees
    assert tree.weight.min() >= 40
    assert max(line.depth for line in model.sections()[-1].lines) == 1
    assert "x1 > 0." in str(model)
    assert "cause" in str(model)


def test_a_leaf_lists_exactly_the_labels_that_it_predicts():
    X, Y = [[0]] * 4 + [[1]] * 4, [[1, 0]] * 4 + [[0, 1]] + [[0, 0]] * 3
    model = msgspec.structs.replace(make_learner("tree_flat").fit(X, Y).model_, thresholds=(0.0, 0.25))
    needs, leaves = ([line.text for line in section.lines] for section in model.sections())
    assert needs == ["y0 needs 0%", "y1 needs 25%"]
    assert leaves == ["x0 > 0: y0 0%, y1 25%", "x0 <= 0: y0 100%"]
    assert model.predict(Table(np.array([[1.0], [0.0]]), model.features)).labels.tolist() == [[1, 1], [1, 0]]


def test_a_forest_averages_different_trees(planted):
    model = make_learner("forest_flat", n_trees=3, random_state=0).fit(*planted.to_frames()).model_
    each = [frequencies((tree,), planted.table, 6) for tree in model.trees]
    assert not np.allclose(each[0], each[1])
    np.testing.assert_allclose(model.predict(planted.table).scores, np.mean(each, axis=0), atol=1e-9)


def test_constant_features_do_not_starve_a_forest():
    X = np.zeros((60, 400))
    X[:30, 7] = 1
    assert (make_learner("forest_flat", n_trees=5, random_state=0).fit(X, X[:, [7]]).predict(X) == X[:, [7]]).all()


@pytest.mark.parametrize("seed", range(4))
def test_bounds_skip_no_best_cut_for_labels_from_rare_to_nearly_everywhere(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 3))
    Y = X @ rng.normal(size=(3, 8)) + rng.normal(size=(150, 8)) > [-5, -3, -2, 0, 0, 2, 3, 4]
    X[rng.random(X.shape) < 0.3] = np.nan
    (tree,) = make_learner("tree_flat", max_depth=6).fit(X, Y).model_.trees

    def entropy(weights):
        total = weights.sum(axis=-1, keepdims=True)
        present = weights @ Y
        absent = weights @ ~Y
        return (xlogy(total, total) - xlogy(present, present) - xlogy(absent, absent)).sum(axis=-1)

    def gains(weights, x, cuts):
        yes, no = weights * (x > cuts), weights * (x <= cuts)
        is_allowed = np.minimum(yes.sum(axis=-1), no.sum(axis=-1)) >= 2 - 1e-9
        return (entropy(yes + no) - entropy(yes) - entropy(no)) * is_allowed

    weights = {0: np.ones(len(X))}
    for node in np.flatnonzero(tree.feature >= 0):
        w, x, cut = weights[node], X[:, tree.feature[node]], tree.threshold[node]
        best = max(gains(w, other, other[:, None]).max() for other in X.T)
        assert gains(w, x, cut) == pytest.approx(best, abs=1e-5)
        passing = np.where(np.isnan(x), w[x > cut].sum() / w[~np.isnan(x)].sum(), x > cut)
        weights[tree.child[node]], weights[tree.child[node] + 1] = w * passing, w * (1 - passing)
    assert len(weights) > 20
