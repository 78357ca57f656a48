"""Checks that every named learner must pass."""

import inspect

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import f1_score

from mlrules import InputError, load_model, make_learner, rank_features, save_model
from mlrules.learners.estimator import Learner
from mlrules.learners.named import LEARNERS
from mlrules.learners.training import Training
from mlrules.models.file import Origin, decode_model, encode_model
from tests.support import awkward_table


@pytest.fixture(params=LEARNERS)
def learner(request):
    return make_learner(request.param, random_state=1)


def test_it_learns_and_repeats_itself(learner, planted):
    X, Y = planted.to_frames()
    predicted = learner.fit(X[:220], Y[:220]).predict(X[220:])
    assert clone(learner).fit(X[:220], Y[:220]).predict_proba(planted).tolist() == (learner.predict_proba(X).tolist())
    # Gibbs sampling cannot break the circles among labels that follow from each other exactly.
    floor = 0.3 if getattr(learner, "start", None) == "gibbs" else 0.55
    if type(learner).__name__ == "MLkNN":  # Its distances count the irrelevant features too.
        floor = 0.5
    assert type(learner).__name__ == "Baseline" or f1_score(Y[220:], predicted, average="micro") > floor
    assert str(learner.model_)


def test_constant_labels_are_predicted_as_such(learner, planted):
    Y = np.column_stack([np.ones(300), np.zeros(300), planted.Y[:, 0]])
    predicted = learner.fit(planted.X, Y).predict(planted.X)
    assert predicted[:, 0].mean() > 0.9
    assert not predicted[:, 1].any()


def test_sparse_and_dense_input_give_the_same_predictions(learner, planted):
    X = np.where(planted.X > 0.5, planted.X, 0)
    dense = clone(learner).fit(X, planted.Y).predict_proba(X)
    np.testing.assert_allclose(learner.fit(sparse.csr_array(X), planted.Y).predict_proba(sparse.csc_array(X)), dense)


@pytest.mark.parametrize("seed", range(6))
def test_awkward_data_gives_a_model_that_survives_saving(learner, seed):
    rng = np.random.default_rng(seed)
    table, X = awkward_table(rng, most_rows=[4, 8, 100][seed % 3])
    Y = rng.random((len(X), seed + 1)) < np.where(X[:, :1] > 0, 0.8, 0.2)
    training = Training.of(table, Y, tuple("abcdef"[: seed + 1]))
    model, table = learner._learn(training, 0), training.table
    before = model.predict(table)
    assert before.labels.shape == Y.shape
    assert ((before.scores >= 0) & (before.scores <= 1)).all()
    if learner.runs_foreign_code():
        return
    after = decode_model(encode_model(model, Origin("", {}))).model.predict(table)
    np.testing.assert_array_equal(before.labels, after.labels)
    np.testing.assert_array_equal(before.scores, after.scores)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("br_pso", {}, "did you mean 'br_pos'"),
        ("br_pos", {"prunning": False}, "unknown parameter 'prunning'; did you mean 'pruning'"),
        ("br_pos", {"pruning": "no"}, "pruning cannot be 'no': expected true or false"),
        ("br_pos", {"optimizations": -1}, "expected a whole number >= 0"),
        ("br_pos", {"random_state": -1}, "random_state cannot be -1"),
        ("sbr_pos_abstain", {"start": "defualt"}, "did you mean 'default'"),
    ],
)
def test_bad_parameters_are_named(name, params, message):
    with pytest.raises(InputError, match=message):
        make_learner(name, **params)


@pytest.mark.parametrize("name", ["sbr_both_default", "forest_pct"])
def test_threads_do_not_change_the_model(name, planted):
    one, two = (make_learner(name, n_jobs=n, random_state=1).fit(planted.X, planted.Y).model_ for n in (1, 2))
    assert encode_model(one, Origin("", {})) == encode_model(two, Origin("", {}))


ESTIMATORS = list(dict.fromkeys(named.estimator for named in LEARNERS.values()))
METHODS = [getattr(Learner, name) for name in ("fit", "predict", "predict_proba", "predict_frame", "explain", "score")]


@pytest.mark.parametrize("public", [*ESTIMATORS, *METHODS, make_learner, rank_features, load_model, save_model])
def test_the_docstring_has_an_entry_for_every_parameter(public):
    entries = {line.partition(" : ")[0].lstrip("*") for line in inspect.getdoc(public).splitlines()}
    assert set(inspect.signature(public).parameters) - {"self"} <= entries
