"""The data's hierarchy on its way to the measures, and to a user's estimators and metrics."""

from pathlib import Path

import pandas as pd
import pytest

import mlrules
from tests.support import write

CODE = """
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

class ByFit(BaseEstimator):
    # Predicts the last label with its parents.
    def fit(self, X, Y, parents):
        self.row_ = np.isin(range(Y.shape[1]), [11, *parents[11]]).astype(int)
        return self
    def predict(self, X):
        return np.tile(self.row_, (len(X), 1))

class ByConstructor(ByFit):
    def __init__(self, parents):
        self.parents = parents
    def fit(self, X, Y):
        return super().fit(X, Y, self.parents)

class Orphan(ByFit):
    def fit(self, X, Y):
        return super().fit(X, Y, {11: ()})

class Forgetful:
    def __init__(self, parents=None):
        self.tree = parents
    def fit(self, X, Y): ...
    def predict(self, X): ...

def fit_in_pipeline():
    return make_pipeline(StandardScaler(), ByFit())

def constructor_in_pipeline():
    return make_pipeline(StandardScaler(), ByConstructor(None))

def last_parent(truth, predicted, parents):
    return parents[11][0]
"""
FIXED = """
import numpy as np
from sklearn.base import BaseEstimator

class Fixed(BaseEstimator):
    def fit(self, X, Y):
        return self

    def predict(self, X):
        return np.tile([1, 0, 1], (len(X), 1))
"""


@pytest.fixture
def run(tmp_path):
    write(tmp_path / "nested.py", CODE)

    def run(learners, metrics, data="demo-taxonomy"):
        text = f"datasets: [{data}]\nlearners: [{learners}]\nmetrics: [{metrics}]\n"
        config = write(tmp_path / "c.yaml", text + "evaluation: {folds: 2, threshold: own}")
        summary = mlrules.run(config, output=tmp_path / "out", jobs=1)
        assert not summary.failures
        scores = pd.read_csv(summary.folder / "scores.csv")
        return summary, scores.groupby(["metric", "learner"]).value.mean()

    return run


def test_estimators_and_metrics_that_take_parents_get_them(run):
    names = ["ByFit", "ByConstructor", "fit_in_pipeline", "constructor_in_pipeline", "Orphan"]
    learners = ", ".join(f"{{name: {name}, learner: nested.{name}}}" for name in names)
    run(learners, "micro_f1")
    summary, means = run(learners, "hierarchy_violations, hierarchical_precision, nested.last_parent")
    assert summary.n_fitted == 0
    assert means["hierarchy_violations"].to_dict() == dict.fromkeys(names, 0) | {"Orphan": 1}
    assert set(means["nested.last_parent"]) == {2}
    Y = mlrules.load("demo-taxonomy").Y
    assert means["hierarchical_precision", "Orphan"] == pytest.approx(Y[:, [2, 11]].mean(), abs=1e-3)


@pytest.mark.parametrize(
    ("learner", "metric", "data", "message"),
    [
        ("baseline", "hierarchical_f1", "planted", r"datasets\[0\].*hierarchical_f1 needs the labels' parents"),
        ("baseline", "train_hierarchy_violations", "planted", "has no label hierarchy"),
        ("baseline", "nested.last_parent", "planted", "last_parent needs the labels' parents"),
        ("nested.ByFit", "micro_f1", "planted", "ByFit.fit needs parents"),
        ("nested.ByConstructor", "micro_f1", "planted", "ByConstructor needs parents"),
        ("nested.Forgetful", "micro_f1", "demo-taxonomy", "does not keep them as self.parents"),
    ],
)
def test_a_hierarchy_that_is_lacking_or_would_be_lost_is_refused_first(run, tmp_path, learner, metric, data, message):
    with pytest.raises(mlrules.InputError, match=message):
        run(learner, metric, data)
    assert not Path(tmp_path / "out").exists()


def test_a_second_parent_in_a_file_counts_and_a_measure_can_tune(run, tmp_path):
    """One learner gives a and c, and so lacks only the second parent of c."""
    rows = "".join(f"{n},{'c' if n % 2 else 'a'}\n" for n in range(20))
    write(
        tmp_path / "d.arff",
        f"@relation r\n@attribute x real\n@attribute c hierarchical root/a,root/b,a/c,b/c\n@data\n{rows}",
    )
    write(tmp_path / "fixed.py", FIXED)
    tuned = "{name: tuned, learner: tree_flat, tune: {grid: {min_leaf: [1, 2]}, metric: hierarchical_f1}}"
    _, means = run(f"{{name: fixed, learner: fixed.Fixed}}, {tuned}", "hierarchy_violations", "{path: d.arff}")
    assert means["hierarchy_violations", "fixed"] == 1
