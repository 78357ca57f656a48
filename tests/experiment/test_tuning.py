"""`tune` and `threshold`: chosen on the training part alone, and as scikit-learn would choose."""

from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier

import mlrules
from mlrules.base.errors import InputError
from mlrules.data.splits import Split, inner_splits
from mlrules.experiment.config.learner_specs import LearnerSpec, learner_specs, with_threshold
from mlrules.experiment.config.loading import EvaluationSpec
from mlrules.experiment.engine.worker import Done, warm_up
from mlrules.experiment.plan import Job, Task
from mlrules.experiment.refits import with_notes
from mlrules.learners.foreign.learner import Foreign
from mlrules.learners.thresholds import proportional_cut, tune_thresholds
from mlrules.learners.training import Training
from mlrules.learners.tuning import GridPoint, Tuned
from mlrules.store import LearnerInfo, Slot, Store
from tests.support import perform

KNN = "sklearn.neighbors.KNeighborsClassifier"
LOGISTIC = "sklearn.linear_model.LogisticRegression"
SEED = 5
TEST_ROWS = np.arange(0, 90, 3)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 3))
    Y = X + rng.normal(size=X.shape) > 0.5
    frame = pd.DataFrame(X, columns=list("xyz")).join(pd.DataFrame(Y.astype(int), columns=list("abc")))
    return mlrules.load(frame, labels={"last": 3})


def spec_of(entry, rule="own"):
    (spec,) = learner_specs(entry, Path())
    return with_threshold(spec, rule)


def fit(spec, data):
    return copy(spec.estimator).fit_training(Training(data), SEED)


def task_of(spec):
    job = Job(Slot("data", spec.name, 0, 0, "key"), spec.estimator, spec.info, SEED)
    return Task("data", Split.testing(TEST_ROWS, 90), (job,), ("micro_f1",), EvaluationSpec(), False, 1)


def splits(data):
    return inner_splits(data.Y, 3, SEED, data.groups)


class Spy(BaseEstimator):
    """Records what it is shown. The first column numbers the rows."""

    fits = []  # noqa: RUF012
    stop_after = None

    def __init__(self, power=1):
        self.power = power

    def fit(self, X, Y):
        if len(Spy.fits) == Spy.stop_after:
            raise KeyboardInterrupt
        self.record_ = {"rows": set(X[:, 0]), "width": X.shape[1], "asked": set()}
        Spy.fits.append(self.record_)
        return self

    def predict_proba(self, X):
        self.record_["asked"] |= set(X[:, 0])
        return expit(X[:, 1:4]) ** self.power

    def predict(self, X):
        return self.predict_proba(X) > 0.5


@pytest.fixture
def spied(data, monkeypatch):
    """Numbered rows in groups of five, each group with a category of its own."""
    monkeypatch.setattr(Spy, "fits", [])
    X, Y = data.to_frames()
    X.insert(0, "number", np.arange(90) + 0.5)
    X["kind"] = [f"kind {row // 5}" for row in range(90)]
    loaded = mlrules.load(X.join(Y), labels={"last": 3}, columns={"kind": "nominal"})
    return replace(loaded, groups=np.arange(90) // 5)


def spy_spec(powers, rule):
    candidates = [GridPoint({"power": power}, Foreign(Spy(power))) for power in powers]
    return with_threshold(LearnerSpec("spy", Tuned(candidates), LearnerInfo("spy")), rule)


@pytest.mark.parametrize(("powers", "rule"), [([1, 2], "own"), ([1], "tuned"), ([1], "pcut"), ([1, 2], "tuned")])
def test_nothing_of_the_test_rows_is_seen_and_groups_stay_together(spied, powers, rule):
    (done,) = perform(task_of(spy_spec(powers, rule)), spied)
    assert isinstance(done, Done), done.traceback
    *inner, final = Spy.fits
    training_rows = set(np.delete(np.arange(90), TEST_ROWS) + 0.5)
    assert final["rows"] == training_rows
    assert len(inner) == 3 * len(powers)
    for record in inner:
        assert record["rows"] | record["asked"] == training_rows
        groups = {row // 5 for row in record["rows"]}
        assert groups.isdisjoint(row // 5 for row in record["asked"])
        assert record["width"] == 4 + len(groups)  # Only its own rows' categories.


def test_inner_folds_take_their_words_from_their_own_rows(spied):
    X, Y = spied.to_frames()
    X["kind"] = [f"word{chr(97 + row // 5)}" for row in range(90)]
    loaded = mlrules.load(X.join(Y), labels={"last": 3}, columns={"kind": "words"})
    fit(spy_spec([1], "tuned"), replace(loaded, groups=spied.groups))
    assert len(Spy.fits) == 4
    for record in Spy.fits:
        assert record["width"] == 4 + len(record["rows"]) // 5


def test_warming_up_leaves_the_notes_of_a_search_alone(tmp_path):
    spec = spec_of({"learner": "baseline", "tune": {"grid": {"optimize": ["micro_f1", "macro_f1"]}, "folds": 2}})
    (task,) = with_notes([task_of(spec)], tmp_path, ())
    estimator = task.jobs[0].estimator
    notes = '[{"value": 0.5, "threshold": null, "seconds": 1}]'
    estimator.notes.write_text(notes)
    warm_up(estimator)
    assert estimator.notes.read_text() == notes


def test_an_interrupted_search_goes_on_from_its_notes(spied, tmp_path, monkeypatch):
    spec = spy_spec([3, 1, 2], "tuned")
    expected = fit(spec, spied).chosen_

    def fit_with_notes(stop_after=None, refitted=()):
        Spy.fits.clear()
        monkeypatch.setattr(Spy, "stop_after", stop_after)
        (task,) = with_notes([task_of(spec)], tmp_path, refitted)
        return fit(task.jobs[0], spied)

    for refitted, n_fits in [((), 3 + 1), (("spy",), 9 + 1)]:
        with pytest.raises(KeyboardInterrupt):
            fit_with_notes(stop_after=7)
        assert fit_with_notes(refitted=refitted).chosen_ == expected
        assert len(Spy.fits) == n_fits
        assert not list((tmp_path / "searches").iterdir())


@pytest.mark.parametrize(("metric", "scoring"), [("micro_f1", "f1_micro"), ("subset_accuracy", "accuracy")])
def test_the_search_agrees_with_scikit_learn(data, metric, scoring):
    grid = {"n_neighbors": [1, 5, 15], "p": [1, 2]}
    ours = fit(spec_of({"learner": KNN, "tune": {"grid": grid, "metric": metric}}), data)
    theirs = GridSearchCV(KNeighborsClassifier(), grid, scoring=scoring, cv=splits(data)).fit(data.X, data.Y)
    assert [trial.value for trial in ours.trials_] == pytest.approx(theirs.cv_results_["mean_test_score"])
    assert ours.chosen_ == theirs.best_params_
    assert np.array_equal(ours.model_.predict(data.table).labels, theirs.predict(data.X))


def test_a_nested_parameter_is_tuned_and_a_loss_is_minimised(data):
    values = [1e-4, 1]
    tune = {"grid": {"base_estimator.C": values}, "metric": "hamming_loss"}
    ours = fit(spec_of({"learner": "br_pos", "params": {"base_estimator": LOGISTIC}, "tune": tune}), data)

    def loss(estimator, X, Y):
        return np.mean(estimator.predict(X) != Y)

    peer = OneVsRestClassifier(LogisticRegression())
    theirs = GridSearchCV(peer, {"estimator__C": values}, scoring=loss, cv=splits(data)).fit(data.X, data.Y)
    losses = theirs.cv_results_["mean_test_score"]
    assert [trial.value for trial in ours.trials_] == pytest.approx(losses)
    assert ours.chosen_ == {"base_estimator__C": values[losses.argmin()]}


@pytest.mark.parametrize(
    ("tune", "message"),
    [
        ({}, "grid is missing"),
        ({"grid": {"prunning": [True]}}, "did you mean 'pruning'"),
        ({"grid": {"optimizations": [1, -1]}}, "cannot be -1"),
        ({"grid": {"optimizations": []}}, "lists no values"),
        ({"grid": {"base_estimator": [KNN]}}, "set twice"),
        ({"grid": {"base_estimator__C": [1, -1]}}, "cannot be -1"),
        ({"grid": {"base_estimator__CC": [1]}}, "did you mean 'base_estimator__C'"),
        ({"grid": {"random_state": [1, 2]}}, "nothing to tune"),
        ({"grid": {"pruning": [True]}, "folds": 1}, "folds cannot be 1"),
        ({"grid": {"pruning": [True]}, "metric": "fit_seconds"}, "metric cannot be"),
    ],
)
def test_a_bad_search_is_refused(tune, message):
    with pytest.raises(InputError, match=message):
        spec_of({"learner": "br_pos", "params": {"base_estimator": LOGISTIC}, "tune": tune})


def test_every_part_of_the_protocol_changes_what_the_key_is_made_of():
    grid = {"optimize": [None, "micro_f1"]}
    searches = [{"grid": grid}, {"grid": grid, "folds": 4}, {"grid": grid, "metric": "macro_f1"}]
    entries = ["baseline", *({"learner": "baseline", "tune": tune} for tune in searches)]
    settings = [repr(spec_of(entry, rule).info.params) for entry in entries for rule in ("own", "tuned", "pcut", 0.3)]
    assert len(set(settings)) == len(settings)


@pytest.mark.parametrize("rule", ["own", 0.01])
def test_the_stored_model_opens_and_predicts_as_its_unit_did(data, tmp_path, rule):
    spec = spec_of({"learner": "baseline", "tune": {"grid": {"optimize": [None, "micro_f1"]}}}, rule)
    (done,) = perform(task_of(spec), data)
    store = Store(tmp_path)
    store.write_unit("key", done.content)
    (tmp_path / "model.json").write_bytes(store.read_model("key"))
    predicted = mlrules.load_model(tmp_path / "model.json").predict(data.take(TEST_ROWS))
    assert predicted.any()
    assert np.array_equal(predicted, store.read_unit("key").arrays["predicted"])


def test_thresholds_come_from_out_of_fold_scores(data):
    entry = {"learner": "br_pos", "params": {"base_estimator": LOGISTIC}}
    peer = OneVsRestClassifier(LogisticRegression())
    columns = [
        cross_val_predict(LogisticRegression(), data.X, y, cv=splits(data), method="predict_proba")[:, 1]
        for y in data.Y.T
    ]
    scores = np.column_stack(columns)
    tuned, pcut = (fit(spec_of(entry, rule), data) for rule in ("tuned", "pcut"))
    best = max(f1_score(data.Y.ravel(), scores.ravel() >= level) for level in scores.ravel()[scores.ravel() > 0.2])
    assert f1_score(data.Y, scores >= tuned.chosen_["score_threshold"], average="micro") == pytest.approx(best)
    assert np.sum(scores >= pcut.chosen_["score_threshold"]) == data.Y.sum()
    prediction = tuned.model_.predict(data.table)
    assert prediction.scores == pytest.approx(peer.fit(data.X, data.Y).predict_proba(data.X))
    assert np.array_equal(prediction.labels, prediction.scores >= tuned.chosen_["score_threshold"])
    assert tuned.tunes_threshold()


def test_a_number_is_a_probability_also_for_margins(data):
    entry = {"learner": "br_pos", "params": {"base_estimator": "sklearn.linear_model.RidgeClassifier"}}
    by_itself, half, low = (fit(spec_of(entry, rule), data).model_.predict(data.table) for rule in ("own", 0.5, 0.3))
    assert np.array_equal(half.labels, by_itself.labels)
    assert np.array_equal(low.labels, expit(by_itself.scores) >= 0.3)
    assert np.array_equal(low.scores, by_itself.scores)


@pytest.mark.parametrize("rule", [0.0, 1.0, 50.0, float("nan")])
def test_a_number_that_is_no_probability_is_refused(rule):
    with pytest.raises(InputError, match="above 0 and below 1"):
        spec_of("baseline", rule)


def test_cuts_hold_for_scores_outside_zero_to_one():
    margins = np.array([[-3.0, 7.0]])
    for truth in (np.zeros((1, 2)), np.ones((1, 2))):
        assert np.array_equal(margins >= tune_thresholds(truth, margins, "micro_f1"), truth)
        assert np.array_equal(margins >= proportional_cut(truth, margins), truth)


@pytest.mark.parametrize("name", ["scored_rules", "tree_flat", "br_pos"])
def test_each_kind_of_model_decides_by_its_scores_alone(planted, name):
    model = mlrules.make_learner(name, random_state=0).fit(planted).model_
    scores = model.predict(planted.table).scores
    for threshold in (0.0, 0.05, 0.5, 0.9, 2.0):
        prediction = model.deciding_at(threshold).predict(planted.table)
        assert np.array_equal(prediction.scores, scores)
        assert np.array_equal(prediction.labels, scores >= threshold)
