"""The standard baselines against scikit-learn, Mulan's figures, and cases worked by hand."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, hamming_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from mlrules import InputError, make_learner
from mlrules.learners.baselines.homer import balanced_clusters
from mlrules.learners.baselines.powerset import draw_subsets
from mlrules.reading.loading import load_named
from tests.support import require

REDUCTIONS = ["br_logistic", "cc", "ecc", "lp", "rakel", "homer"]
rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(2, 80, 5))
Y = (X @ rng.normal(size=(5, 4)) + rng.normal(size=(80, 4)) > 0.5).astype(int)


def assert_same(ours, theirs, rows):
    np.testing.assert_array_equal(ours.predict(rows), theirs.predict(rows))
    np.testing.assert_allclose(ours.predict_proba(rows), theirs.predict_proba(rows), atol=1e-6)


def test_br_logistic_is_one_against_the_rest_on_standardised_features():
    theirs = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression(C=3))).fit(X * 50 + 7, Y)
    assert_same(make_learner("br_logistic", C=3).fit(X * 50 + 7, Y), theirs, NEW * 50 + 7)


def test_br_logistic_leaves_words_as_they_are():
    words = sparse.csr_array(X > 1.2, dtype=float)
    theirs = OneVsRestClassifier(LogisticRegression()).fit(words, Y)
    assert_same(make_learner("br_logistic").fit(words, Y), theirs, words)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_chain_is_scikit_learns(form):
    ours = make_learner("cc", base_estimator=LogisticRegression()).fit(form(X), Y)
    assert_same(ours, ClassifierChain(LogisticRegression()).fit(X, Y), NEW)


def test_an_ensemble_is_the_mean_of_scikit_learns_chains():
    ours = make_learner("ecc", base_estimator=GaussianNB(), n_chains=3, bootstrap=False, random_state=1).fit(X, Y)
    orders = [chain.order for chain in ours.model_.predictor.chains]
    assert len(set(map(tuple, orders))) > 1
    scores = np.mean([ClassifierChain(GaussianNB(), order=o).fit(X, Y).predict_proba(NEW) for o in orders], axis=0)
    np.testing.assert_allclose(ours.predict_proba(NEW), scores)
    np.testing.assert_array_equal(ours.predict(NEW), scores > 0.5)
    assert not np.allclose(ours.set_params(bootstrap=True).fit(X, Y).predict_proba(NEW), scores)


def test_a_powerset_predicts_the_likeliest_set_and_not_the_likeliest_labels():
    labels = [[1, 0, 0]] * 4 + [[0, 1, 1]] * 3 + [[0, 1, 0]] * 3
    learner = make_learner("lp", base_estimator=DummyClassifier()).fit(X[:10], labels)
    assert learner.predict(NEW[:1]).tolist() == [[1, 0, 0]]
    np.testing.assert_allclose(learner.predict_proba(NEW[:1]), [[0.4, 0.6, 0.3]])


def test_rakel_needs_more_than_half_of_the_votes():
    # The most frequent values of the pairs are ab = 01, ac = 10 and bc = 00: a and b each get one vote of two.
    labels = [[1, 0, 0]] * 4 + [[0, 1, 1]] * 3 + [[0, 1, 0]] * 2
    learner = make_learner("rakel", base_estimator=DummyClassifier(), subset_size=2).fit(X[:9], labels)
    assert learner.predict_proba(NEW[:1]).tolist() == [[0.5, 0.5, 0]]
    assert not learner.predict(NEW).any()


def test_rakels_subsets_are_distinct_and_cover_all_labels():
    assert sorted(map(tuple, draw_subsets(4, 3, 8, rng))) == list(combinations(range(4), 3))
    assert draw_subsets(2, 3, 4, rng) == [[0, 1]]
    assert set(np.ravel(draw_subsets(100, 3, 34, rng))) == set(range(100))


def test_homer_asks_a_child_only_among_its_parents_rows():
    # Labels a and b go together, as do c and d. Six rows of ten have a or b; of these, six have a and four have b.
    labels = [[1, 1, 0, 0]] * 4 + [[1, 0, 0, 0]] * 2 + [[0, 0, 1, 1]] * 3 + [[0, 0, 1, 0]]
    learner = make_learner("homer", base_estimator=DummyClassifier(), n_children=2, random_state=1).fit(X[:10], labels)
    assert learner.predict(NEW[:1]).tolist() == [[1, 1, 0, 0]]
    np.testing.assert_allclose(learner.predict_proba(NEW[:1]), [[0.6, 0.6, 0.4, 0.4]])


def test_homers_clusters_are_balanced():
    points = np.array([[0.0], [0], [0], [4], [100], [100]])
    clusters = balanced_clusters(points, 2, np.random.default_rng(1))
    assert sorted(cluster.tolist() for cluster in clusters) == [[0, 1, 2], [3, 4, 5]]


@pytest.mark.parametrize(
    ("name", "hamming", "f1"), [("emotions", 0.2087, 0.6501), ("yeast", 0.1980, 0.6360), ("scene", 0.0953, 0.7183)]
)
def test_mlknn_gives_mulans_figures(name, hamming, f1):
    require(name)
    data = load_named(name, given_split=True)
    train, test = map(data.take, np.split(np.arange(len(data)), [data.n_train]))
    predicted = make_learner("mlknn").fit(train).predict(test)
    assert hamming_loss(test.Y, predicted) == pytest.approx(hamming, abs=1e-4)
    assert f1_score(test.Y, predicted, average="micro") == pytest.approx(f1, abs=1e-4)


def test_mlknn_is_brute_force_with_ties_and_categories():
    cells = np.random.default_rng(1).integers(5, size=(80, 3))
    frame = pd.DataFrame({"a": cells[:, 0] * 10, "b": cells[:, 1], "c": pd.Categorical(cells[:, 2])})
    numbers = cells[:, :2] / 4
    distances = ((numbers[:, None] - numbers[:60]) ** 2).sum(axis=2) + (cells[:, [2]] != cells[:60, 2])
    np.fill_diagonal(distances, np.inf)
    y = Y[:60, 0]
    counts = y[np.argsort(distances, kind="stable")[:, :3]].sum(axis=1)

    def joint(value, count):
        n_rows = np.sum(y == value)
        return (n_rows + 1) / 62 * (np.sum(counts[:60][y == value] == count) + 1) / (n_rows + 4)

    expected = [joint(1, count) / (joint(0, count) + joint(1, count)) for count in counts[60:]]
    learner = make_learner("mlknn", n_neighbors=3).fit(frame[:60], Y[:60])
    np.testing.assert_allclose(learner.predict_proba(frame[60:])[:, 0], expected)


@pytest.mark.parametrize("base", [GaussianNB(), RidgeClassifier(), DecisionTreeClassifier()], ids=repr)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_any_base_takes_sparse_rows_with_gaps_and_an_empty_label(name, base):
    rows = sparse.csr_array(np.where(X > 2, np.nan, X))
    labels = np.column_stack([X[:, 0] > 0, np.zeros(80)])
    learner = make_learner(name, base_estimator=base, random_state=1).fit(rows, labels)
    assert (learner.predict(rows) == labels).mean() > 0.9
    assert not learner.predict_proba(rows)[:, 1].any()


def test_the_seed_reaches_the_base():
    learner = make_learner("cc", base_estimator=DecisionTreeClassifier(splitter="random"))
    first, again, other = (learner.set_params(random_state=seed).fit(X, Y).predict(NEW).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_missing_values_get_the_training_mean_unless_the_base_handles_them():
    train, new = np.where(X > 1, np.nan, X), np.where(NEW > 1, np.nan, NEW)
    by_median = make_pipeline(SimpleImputer(strategy="median"), GaussianNB())
    for base, theirs in [(GaussianNB(), make_pipeline(SimpleImputer(), GaussianNB())), (by_median, clone(by_median))]:
        scores = make_learner("br_logistic", base_estimator=base).fit(train, Y).predict_proba(new)
        np.testing.assert_allclose(scores[:, 0], theirs.fit(train, Y[:, 0]).predict_proba(new)[:, 1])


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("cc", {"base_estimator": LinearRegression()}, "expected a single-label classifier"),
        ("lp", {"base_estimator": GaussianNB(), "C": 2}, "set it in base_estimator"),
        ("rakel", {"n_subsets": 1}, "make it 2 or more"),
        ("homer", {"n_children": 1}, "n_children cannot be 1"),
    ],
)
def test_bad_settings_are_refused(name, params, message):
    with pytest.raises(InputError, match=message):
        make_learner(name, **params).fit(X, Y)


def test_fit_refuses_a_baseline_before_reading_the_data(cli):
    assert "cannot be saved" in cli("fit", "absent.csv", "--learner", "cc", "--output", "m.json", status=2).stderr
