import json
import os

import pytest

from tests.support import ROOT, read_scores, write

OWN = """
import os, numpy as np
from helper import LEVEL

class Constant:
    def __init__(self, fatal=False):
        self.fatal = fatal
    def fit(self, X, Y):
        if self.fatal and len(Y) == 666:
            os.kill(os.getpid(), 9)
        self.n = Y.shape[1]
    def predict(self, X):
        return np.full((len(X), self.n), LEVEL)
"""


def study(*learners):
    text = f"datasets: planted\nlearners: [{', '.join(learners)}]\nmetrics: micro_recall\nevaluation: {{folds: 3}}"
    return write("c.yaml", text)


def means():
    return (
        read_scores("results/c").query("metric == 'micro_recall'").groupby("learner", sort=False).value.mean().to_dict()
    )


def test_a_file_beside_the_config_reaches_the_workers_and_edits_are_noticed(cli):
    write("own.py", OWN)
    for level in (0, 1):
        write("helper.py", f"LEVEL = {level}")
        assert "3 units fitted" in cli("run", study("own.Constant"), "--jobs", 2).stderr
        assert means() == {"own.Constant": level}
    assert "3 reused" in cli("run", "c.yaml").stderr


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_worker_costs_only_its_unit(cli):
    write("own.py", OWN)
    write("helper.py", "LEVEL = 1")
    result = cli("run", study("{learner: own.Constant, params: {fatal: true}}", "baseline"), "--jobs", 2, status=1)
    assert "was killed" in result.stderr
    assert "5 units fitted, 0 reused, 1 failed" in result.stderr


def test_grids_and_base_classifiers(cli):
    knn = "{name: knn, learner: sklearn.neighbors.KNeighborsClassifier, params: {n_neighbors: [1, 5], p: 1}}"
    tree = "{learner: sklearn.tree.DecisionTreeClassifier, params: {max_depth: [1, 4]}}"
    cli("run", study(knn, f"{{learner: br_pos, params: {{base_estimator: {tree}}}}}"), "--jobs", 1)
    recall = means()
    assert list(recall) == ["knn[n_neighbors=1]", "knn[n_neighbors=5]", "br_pos[max_depth=1]", "br_pos[max_depth=4]"]
    assert recall["br_pos[max_depth=1]"] < recall["br_pos[max_depth=4]"]


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("nowhere.Thing", "cannot import nowhere"),
        ("sklearn.neighbors.KNeighborClassifier", "did you mean 'KNeighborsClassifier'"),
        ("{learner: sklearn.neighbors.KNeighborsClassifier, params: {n_neighbours: 1}}", "did you mean 'n_neighbors'"),
        ("{learner: sklearn.neighbors.KNeighborsClassifier, params: {n_neighbors: 0}}", "must be an int"),
        ("sklearn.linear_model.LogisticRegression", "base_estimator"),
        ("pathlib.Path", "is no estimator"),
        ("{learner: br_pos, params: {pruning: []}}", "lists no values"),
    ],
)
def test_bad_learners_are_refused_before_training(cli, learner, message):
    assert message in cli("run", study(learner), status=2).stderr


def test_predictions_must_be_0_or_1(cli):
    write("own.py", OWN)
    write("helper.py", "LEVEL = 0.3")
    assert "must return 0 or 1" in cli("run", study("own.Constant"), "--jobs", 1, status=1).stderr


def test_other_estimators_fit_on_all_rows_and_on_words_beside_missing_values(cli):
    path = str(ROOT / "datasets" / "synthetic_tickets.csv")
    tree = "sklearn.tree.DecisionTreeClassifier"
    steps = [["varying", {"learner": "sklearn.feature_selection.VarianceThreshold"}], ["tree", {"learner": tree}]]
    pipeline = {"learner": "sklearn.pipeline.Pipeline", "params": {"steps": [steps]}}
    config = {
        "datasets": [{"path": path, "labels": {"tag_column": "tags"}, "columns": {"subject": "words"}}],
        "learners": [tree, {"learner": "sbr_pos_default", "params": {"base_estimator": tree}}, pipeline],
        "evaluation": {"folds": 2, "whole_data": True},
    }
    assert "9 units fitted, 0 reused, 0 failed" in cli("run", write("c.yaml", json.dumps(config)), "--jobs", 1).stderr
    assert "Add train_micro_f1 to" in " ".join(cli("report", "results", "--metric", "train_micro_f1").stdout.split())
