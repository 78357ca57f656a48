"""Other people's estimators get their due, and test rows have no say in any model."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from mlrules import make_learner
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.plan import make_plan
from mlrules.learners.foreign.learner import Foreign
from mlrules.learners.named import LEARNERS
from tests.support import perform, seeds, write, write_config

WITHOUT_SCORES = """
import numpy as np

class Zero:
    def fit(self, X, Y):
        pass
    def predict(self, X):
        return np.zeros((len(X), 6))
"""


class Scribbler(LogisticRegression):
    def fit(self, X, y):
        super().fit(X, y)
        X[:] = 0
        return self

    def predict(self, X):
        predicted = super().predict(X)
        X[:] = 0
        return predicted


@pytest.mark.parametrize("name", ["br_pos", "sbr_pos_default"])
@pytest.mark.parametrize(
    ("careless", "careful"),
    [(RidgeClassifier(copy_X=False), RidgeClassifier()), (Scribbler(max_iter=500), LogisticRegression(max_iter=500))],
)
def test_an_estimator_may_change_its_input(planted, name, careless, careful):
    X = planted.X + 5
    one, other = (make_learner(name, base_estimator=base).fit(X, planted.Y) for base in (careless, careful))
    np.testing.assert_allclose(one.predict_proba(X), other.predict_proba(X))
    np.testing.assert_array_equal(X, planted.X + 5)


@pytest.mark.filterwarnings("ignore:Label")
@pytest.mark.parametrize(
    "learner",
    [
        make_learner("br_pos", base_estimator=LinearSVC()),
        make_learner("sbr_pos_default", base_estimator=LinearSVC()),
        Foreign(OneVsRestClassifier(LinearSVC())),
    ],
)
def test_constant_labels_rank_outside_all_margins(planted, learner):
    Y = np.column_stack([np.ones(300), np.zeros(300), planted.Y])
    scores = learner.fit(planted.X, Y).predict_proba(planted.X)
    assert scores[:, 1].max() < scores[:, 2:].min() < 0
    assert scores[:, 0].min() > scores[:, 2:].max() > 1


def test_a_run_says_which_learners_are_ranked_on_their_predictions(cli):
    write("plain.py", WITHOUT_SCORES)
    text = "datasets: planted\nlearners: [plain.Zero, baseline]\nevaluation: {folds: 2}\nmetrics: "
    assert "no scores" not in cli("run", write("c.yaml", text + "micro_f1"), "--jobs", 1).stderr
    assert "no scores from plain.Zero (" in cli("run", write("c.yaml", text + "coverage"), "--jobs", 1).stderr
    assert "0/1 predictions" in " ".join(cli("report", "results").stdout.split())


def random_rows(rng, n_rows, extra=()):
    """`extra` are further categories and words."""
    rows = pd.DataFrame(
        {
            "x": rng.normal(size=n_rows).round(2),
            "many": rng.choice(["b", "d", "f", "h", *extra], n_rows),
            "pair": rng.choice(["no", "yes", *extra], n_rows),
            "same": rng.choice(["yes", *extra], n_rows),
            "text": [" ".join(rng.choice(["red", "green", "blue", *extra], 2)) for _ in range(n_rows)],
        }
    )
    is_flipped = rng.random(n_rows) < 0.2
    rows["a"] = ((rows.many > "c") & (rows.x > 0) ^ is_flipped).astype(int)
    rows["b"] = ((rows.pair == "yes") ^ rows.text.str.contains("red")).astype(int)
    return rows


def first_rows_scores(folder, learner, test):
    """As a run computes them."""
    test.to_csv(folder / "test.csv", index=False)
    data = "{train: train.csv, test: test.csv, labels: {last: 2}, columns: {text: words}}"
    config = write_config(f"{learner}", f"{data}", path=folder / "c.yaml", splitter="given")
    plan = make_plan(read_config(config))
    (done,) = perform(plan.tasks[0], plan.datasets["train"])
    assert hasattr(done, "content"), done.message
    return np.load(io.BytesIO(zipfile.ZipFile(io.BytesIO(done.content)).read("scores.npy")))[:8]


@pytest.mark.parametrize(
    "learner",
    [
        *LEARNERS,
        "{learner: sklearn.ensemble.RandomForestClassifier, params: {n_estimators: 5}}",
        "{learner: br_pos, params: {base_estimator: sklearn.linear_model.LogisticRegression}}",
    ],
)
@settings(max_examples=2)
@given(seed=seeds)
def test_changing_other_test_rows_never_changes_a_prediction(tmp_path, learner, seed):
    rng = np.random.default_rng(seed)
    random_rows(rng, 60).to_csv(tmp_path / "train.csv", index=False)
    rows = random_rows(rng, 8)
    among_like = pd.concat([rows, random_rows(rng, 3)])
    among_new = pd.concat([rows, random_rows(rng, 20, extra=["aa", "no", "zz"])])
    np.testing.assert_allclose(
        first_rows_scores(tmp_path, learner, among_like), first_rows_scores(tmp_path, learner, among_new), atol=1e-12
    )
