import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

import mlrules
from mlrules.learners.training import Training
from mlrules.learners.trees import decomposition, forest
from mlrules.models.hierarchy import from_groups, from_parents
from tests.support import FIXTURES, write


def as_sets(group):
    return frozenset(map(as_sets, group)) if isinstance(group, list) else group


def test_clusterings_by_hand():
    points = np.array([[0.0], [1], [2.1], [3.3]])
    assert as_sets(decomposition.agglomerate(points, "single")) == as_sets([[[0, 1], 2], 3])
    assert as_sets(decomposition.agglomerate(points, "complete")) == as_sets([[0, 1], [2, 3]])
    assert as_sets(decomposition.cluster_by_tree(points)) == as_sets([[0, 1], [2, 3]])
    lopsided = np.array([[0.0], [1], [2], [100]])
    assert as_sets(decomposition.balanced_k_means(lopsided, 2, np.random.default_rng(0))) == as_sets([[0, 1], [2, 3]])


def test_a_hierarchy_prints_and_closes():
    hierarchy = from_groups([[2, [0, 3]], 1], "abcd")
    assert str(hierarchy) == "(group 1)\n|  c\n|  (group 2)\n|  |  a\n|  |  d\nb"
    assert hierarchy.close(np.array([[1, 0, 0, 0], [0, 1, 1, 0]])).tolist() == [[1, 0, 0, 0, 1, 1], [0, 1, 1, 0, 1, 0]]
    for parents, message in [({"a": "b", "b": "a"}, "cycle"), ({"aa": "b"}, "did you mean 'a'")]:
        with pytest.raises(mlrules.InputError, match=message):
            from_parents(parents, "ab")


@pytest.mark.parametrize("method", ["single", "complete", "pct", "kmeans"])
@pytest.mark.parametrize("cluster_by", ["rankings", "cooccurrence"])
def test_labels_with_the_same_cause_become_siblings(method, cluster_by):
    rng = np.random.default_rng(0)
    X = rng.random((300, 2))
    Y = X[:, [0, 1, 0, 1]] + 0.1 * rng.random((300, 4)) > 0.6
    learner = mlrules.make_learner("tree_flat", hierarchy=method, cluster_by=cluster_by, branching=2, random_state=0)
    parents = learner.fit(X, Y).hierarchy_.parents
    assert parents[0] == parents[2] != parents[1] == parents[3]


def test_genie3_agrees_with_scikit_learns_importances(planted):
    X, y = planted.X[:, :6], planted.Y[:, 4]
    ours = mlrules.rank_features(X, y[:, None], n_trees=300, random_state=0)["y0"]
    theirs = RandomForestRegressor(300, max_features=3, min_samples_leaf=2, random_state=0).fit(X, y)
    np.testing.assert_allclose(ours / ours.sum(), theirs.feature_importances_, atol=0.03)
    assert 0.8 * len(y) < ours.sum() < len(y)  # The root's scaled sum of squares is n.


def test_learners_on_one_split_share_their_rankings(planted, monkeypatch):
    seen, real = [], forest.importances
    monkeypatch.setattr(forest, "importances", lambda *arguments: seen.append(real(*arguments)) or seen[-1])
    training = Training.of(planted.table, planted.Y, planted.label_names)
    learners = [mlrules.make_learner(name, ranking_trees=3) for name in ("tree_single", "forest_pct")]
    for learner in learners:
        learner._learn(training, 0)
    assert seen[0] is seen[1]
    assert learners[0].sharing_key() == learners[1].sharing_key()


def test_predictions_obey_a_given_hierarchy_even_if_the_data_does_not(planted, tmp_path):
    xml = write(tmp_path / "h.xml", '<labels><label name="base"><label name="cause"/></label></labels>')
    X, Y = planted.to_frames()
    scores = mlrules.make_learner("forest_flat", n_trees=5, hierarchy="given", parents=xml).fit(X, Y).predict_proba(X)
    assert (Y.cause > Y.base).any()
    assert (scores[:, 0] >= scores[:, 1]).all()


def test_a_run_takes_the_files_own_hierarchy_or_refuses_early(cli):
    learners = "\nlearners: [{learner: tree_flat, params: {hierarchy: given}}]\nevaluation: {folds: 2}"
    cli("run", write("c.yaml", f"datasets: ['{FIXTURES}/cases/xml-nested-hierarchy/data.arff']{learners}"), "--jobs", 1)
    assert "no labels are nested" in cli("run", write("c.yaml", "datasets: planted" + learners), status=2).stderr
