"""Only what the data supports becomes a rule."""

import numpy as np
import pandas as pd
from hypothesis import given
from scipy.stats import false_discovery_control, fisher_exact

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.kernels.columns import sort_columns
from mlrules.kernels.histograms import BLANKS_ONLY, make_histograms
from mlrules.learners.scored.screen import Screen
from tests.support import seeds


def screen_of(X):
    table = Table(X.astype(float), tuple(Feature(f"x{index}") for index in range(X.shape[1])))
    return Screen(make_histograms(sort_columns(table)), X.shape[1])


def noise(rng, n_rows):
    """Twenty columns: numbers, numbers with blanks, codes, flags and categories."""
    columns = {}
    for index in range(4):
        columns[f"noise_number{index}"] = rng.normal(size=n_rows)
        columns[f"noise_blanks{index}"] = np.where(rng.random(n_rows) < 0.3, np.nan, rng.exponential(size=n_rows))
        columns[f"noise_code{index}"] = rng.integers(6, size=n_rows)
        columns[f"noise_flag{index}"] = rng.integers(2, size=n_rows)
        columns[f"noise_category{index}"] = rng.choice(list("abcdefgh"), n_rows)
    return pd.DataFrame(columns)


def columns_of_rules(model):
    return [sorted(model.features[c.features[0]].name for c in rule.body) for rule in model.rules]


@given(seeds)
def test_flags_pass_as_by_scipys_exact_test_and_false_discovery_rate(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random(80) < 0.4
    X = rng.random((80, 5)) < 0.3 + np.outer(truth, rng.uniform(-0.25, 0.4, 5))
    tables = [np.bincount(2 * x + truth, minlength=4).reshape(2, 2) for x in X.T]
    tails = [min(fisher_exact(table, side).pvalue for side in ("less", "greater")) for table in tables]
    adjusted = false_discovery_control(np.minimum(2 * np.array(tails), 1))
    passing = set(np.flatnonzero(screen_of(X).use(truth, 0.1)).tolist())
    # Our p-values are a little higher than the exact ones.
    assert set(np.flatnonzero(adjusted <= 0.08)) <= passing <= set(np.flatnonzero(adjusted <= 0.1))


def test_a_trend_a_tail_a_band_and_blanks_pass():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 10))
    X[rng.random(2000) < 0.2, 3] = np.nan
    chances = [0.2 + 0.2 * X[:, 0], 0.1 + 0.8 * (X[:, 1] > 0.99), 0.1 + 0.3 * (abs(X[:, 2] - 0.5) < 0.1)]
    screen = screen_of(X)
    for index, chance in enumerate([*chances, 0.1 + 0.2 * np.isnan(X[:, 3])]):
        assert np.flatnonzero(screen.use(rng.random(2000) < chance, 0.01)).tolist() == [index]


def test_noise_passes_about_as_seldom_as_the_level_says():
    rng = np.random.default_rng(0)
    screen = screen_of(noise(rng, 500).select_dtypes("number").to_numpy())
    n_fooled = sum(screen.use(rng.random(500) < rng.uniform(0.02, 0.5), 0.1).any() for _ in range(500))
    assert n_fooled <= 0.1 * 500


def test_shuffled_labels_get_next_to_no_rules():
    rng = np.random.default_rng(0)
    X = noise(rng, 600)
    words = rng.choice([f"word{number}" for number in range(150)], (600, 12))
    X["text"] = [" ".join(row) for row in words]
    Y = np.column_stack([X.noise_number0 > cut for cut in np.linspace(0, 1.5, 20)])
    assert len(mlrules.ScoredRules().fit(X, Y).rules_.rules) >= 20
    shuffled = rng.permuted(Y, axis=0)
    model = mlrules.ScoredRules().fit(X, shuffled).rules_
    # The screen accepts that a label in seven is fooled, by a column or by a word.
    assert len({label for rule in model.rules for label, _ in rule.points}) <= 3
    assert model.size()["n_conditions"] <= 3


def orders(seed, n_rows):
    """The label is (member and heavy) or (by air and to the north), but for 2% of the rows."""
    rng = np.random.default_rng(seed)
    X = noise(rng, n_rows).assign(
        member=rng.choice(["yes", "no"], n_rows, p=[0.4, 0.6]),
        weight=rng.uniform(0, 100, n_rows).round(1),
        route=rng.choice(["air", "rail", "sea"], n_rows),
        zone=rng.choice(["north", "east", "south", "west"], n_rows),
    )
    truth = ((X.member == "yes") & (X.weight > 70)) | ((X.route == "air") & (X.zone == "north"))
    return X, truth.to_numpy()[:, None], rng.random((n_rows, 1)) < 0.02


def test_an_or_of_two_conjunctions_is_found_among_noise():
    new_X, new_truth, _ = orders(99, 2000)
    n_on_noise = 0
    for seed in range(6):
        X, truth, is_flipped = orders(seed, 2000)
        learner = mlrules.ScoredRules().fit(X, truth ^ is_flipped)
        found = columns_of_rules(learner.rules_)
        assert sorted(found[:2]) == [["member", "weight"], ["route", "zone"]]
        assert (learner.predict(new_X) == new_truth).mean() > 0.995
        n_on_noise += sum(column.startswith("noise") for columns in found for column in columns)
    assert n_on_noise <= 2  # The screen accepts one false discovery in ten, and there are 24 true ones.


def test_two_columns_that_matter_only_together_are_found_although_neither_passes():
    rows = np.arange(393)  # Not quite balanced, since a search needs some gain from its first condition.
    X = np.column_stack([rows % 2, rows // 2 % 2])
    truth = X[:, 0] != X[:, 1]
    assert not screen_of(X).use(truth, 0.5).any()
    learner = mlrules.ScoredRules().fit(X, truth[:, None])
    assert learner.predict([[0, 0], [0, 1], [1, 0], [1, 1]]).ravel().tolist() == [0, 1, 1, 0]


def test_threads_do_not_change_the_model(monkeypatch):
    monkeypatch.setattr("mlrules.learners.scored.scored_rules._MANY_CELLS", 0)
    X, truth, is_flipped = orders(0, 600)
    X["note"] = [f"sent by {route} to the {zone}" for route, zone in zip(X.route, X.pop("zone"), strict=True)]
    Y = np.column_stack([truth, X.weight > 40, X.note.str.contains("west"), X.route == "sea"]) ^ is_flipped
    data = mlrules.load(X.join(pd.DataFrame(Y, columns=list("abcd"))), {"last": 4}, columns={"note": "words"})
    one, three = (mlrules.ScoredRules(n_jobs=n_jobs).fit(data).rules_ for n_jobs in (1, 3))
    assert len(one.rules) >= 4
    assert one == three


def test_blanks_do_not_vouch_for_the_values_beside_them():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((2000, 1)) < 0.3, np.nan, rng.normal(size=(2000, 1)))
    truth = ~np.isnan(X[:, 0]) & (rng.random(2000) < 0.5)
    assert screen_of(X).use(truth, 0.1).tolist() == [BLANKS_ONLY]
