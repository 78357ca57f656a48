from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, f1_score, precision_score

import mlrules
from mlrules import InputError
from mlrules.learners.estimator import Learner
from mlrules.learners.thresholds import CONFIDENCE, Cut, cut_for_precision
from mlrules.models.file import encode_model
from mlrules.workflow import holdout
from mlrules.workflow.precision import with_cuts

LABELS = ["big", "small", "refund"]
COLUMNS = {"subject": "words", "parts": "list"}
FIT = ["fit", "d.csv", "--labels", ",".join(LABELS), "--output", "m.json"]


def tickets(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    size, is_refund = rng.normal(size=n_rows), rng.random(n_rows) < 0.3
    is_big = size + rng.normal(size=n_rows) > 0
    return pd.DataFrame(
        {
            "size": size,
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(n_rows) // 4, "D")).astype(str),
            "plan": rng.choice(["free", "team"], n_rows),
            "subject": np.where(is_refund, "my money back", "my printer"),
            "parts": np.where(is_refund, "Cash Desk, Web", "Web"),
            "big": is_big.astype(int),
            "small": (~is_big).astype(int),
            "refund": is_refund.astype(int),
        }
    )


def load(frame, **columns):
    return mlrules.load(frame, {"names": LABELS}, columns=COLUMNS | columns)


@pytest.fixture(scope="module")
def data():
    return load(tickets())


@pytest.fixture
def trainings(monkeypatch):
    """The sizes, which tell the rows apart, that each fit has seen."""
    seen, real_fit = [], Learner.fit_training

    def spy(self, training, seed):
        if not isinstance(self, mlrules.Baseline):
            seen.append(set(training.table.column(0)))
        return real_fit(self, training, seed)

    monkeypatch.setattr(Learner, "fit_training", spy)
    return seen


@pytest.mark.parametrize("name", ["scored_rules", "br_pos", "tree_flat"])
def test_the_model_is_that_of_a_plain_fit_on_all_rows(data, name):
    ours, plain = mlrules.fit(data, name), mlrules.make_learner(name, random_state=1).fit(data)
    origin = replace(plain.origin_, learner=name, judgement=ours.summary_.judgement)
    assert encode_model(ours.model_, ours.origin_, ours.schema_) == encode_model(plain.model_, origin, plain.schema_)


def test_the_summary_agrees_with_scikit_learn(data):
    summary = mlrules.fit(data, holdout=0.3).summary_
    test, train = data.take(summary.held_out), data.take(np.setdiff1d(np.arange(300), summary.held_out))
    predicted = mlrules.make_learner("scored_rules").fit(train).predict(test)
    baseline = mlrules.Baseline(optimize="micro_f1").fit(train).predict(test)
    assert len(test) == 90
    assert summary.metrics["micro_f1"] == pytest.approx(f1_score(test.Y, predicted, average="micro"))
    assert summary.metrics["macro_f1"] == pytest.approx(f1_score(test.Y, predicted, average="macro"))
    assert summary.metrics["subset_accuracy"] == pytest.approx(accuracy_score(test.Y, predicted))
    assert summary.baseline["micro_f1"] == pytest.approx(f1_score(test.Y, baseline, average="micro"))


def test_only_the_final_model_sees_the_held_out_rows(data, trainings):
    summary = mlrules.fit(data, min_precision={"big": 0.8}).summary_
    held_out = set(data.X[summary.held_out, 0])
    assert sorted(map(len, trainings)) == [180, 180, 180, 180, 240, 300]
    assert all(held_out.isdisjoint(seen) for seen in trainings if len(seen) < 300)


def test_held_out_labels_do_not_move_the_threshold_that_is_judged(data):
    before = mlrules.fit(data, min_precision={"big": 0.7}).summary_
    frame = tickets()
    frame.loc[before.held_out, "big"] ^= 1
    was, now = before.targets["big"], mlrules.fit(load(frame), min_precision={"big": 0.7}).summary_.targets["big"]
    assert now.n_predicted == was.n_predicted > 0
    assert now.n_right == was.n_predicted - was.n_right


def test_the_latest_rows_are_held_out_in_whole_days_and_blanks_stay():
    frame = tickets()
    frame.loc[:9, "day"] = None
    days = pd.to_datetime(frame.day)
    summary = mlrules.fit(load(frame), "baseline", holdout_by="Day").summary_
    assert days[summary.held_out].min() > days.drop(summary.held_out).max()
    assert days[summary.held_out].notna().all()
    assert abs(len(summary.held_out) - 60) <= 2
    assert "10 rows without it stayed in training" in str(summary)
    by_values = mlrules.fit(load(frame, day="ignore"), "baseline", holdout_by=days).summary_
    assert by_values.held_out.tolist() == summary.held_out.tolist()


@pytest.mark.parametrize("flags", [["--column", "day=ignore"], ["--forbid", "day"]])
def test_the_command_orders_rows_by_a_column_that_the_model_lacks(cli, trainings, flags):
    frame = tickets().round(6)
    frame.to_csv("d.csv", index=False)
    assert "60 held-out rows (the latest by day)" in cli(*FIT, "--holdout-by", "day", *flags).stdout
    assert min(trainings, key=len) == set(frame.sort_values("day")["size"][:240])
    assert "day" not in [feature.name for feature in mlrules.load_model("m.json").model_.features]


def test_no_rows_are_held_out_of_tiny_tables_or_on_request(data, trainings):
    assert "too few rows" in str(mlrules.fit(load(tickets(30))).summary_)
    assert "held" not in str(mlrules.fit(data, holdout=0).summary_)
    assert len(trainings) == 2


def test_a_costly_table_is_judged_after_a_fit_on_a_sample(data, trainings, monkeypatch):
    monkeypatch.setattr(holdout, "_MOST_WORK", 100 * 3 * 10)
    monkeypatch.setattr(holdout, "_SMALLEST_SAMPLE", 50)
    model = mlrules.fit(data)
    assert list(map(len, trainings)) == [300, 100]
    assert trainings[1].isdisjoint(data.X[model.summary_.held_out, 0])
    assert model.origin_.judgement.n_rows == 60
    assert "a sample of 100" in model.origin_.judgement.about
    assert "sample" not in mlrules.fit(data, holdout=0.2).summary_.about
    assert "sample" not in mlrules.fit(data, min_precision={"big": 0.7}).summary_.about


def test_constant_labels_are_named():
    summary = mlrules.fit(load(tickets().assign(big=1, small=0)), "br_pos").summary_
    assert (summary.always_predicted, summary.never_predicted) == (["big"], ["small"])
    assert "Never predicted for the training rows (1 label): 'small'" in str(summary)


@pytest.mark.parametrize("name", ["scored_rules", "br_pos", "seco_pos", "tree_flat"])
def test_no_learner_gets_what_is_forbidden(data, name, tmp_path):
    model = mlrules.fit(data, name, forbid=["Size", "subject:Money,back,printer", "parts:cash desk"])
    words = {feature.word or feature.name for feature in model.model_.features}
    assert words <= {"plan", ("subject", "my"), ("parts", "Web")}
    assert model.summary_.metrics["subset_accuracy"] < 0.6  # The judged model lacks them too.
    mlrules.save_model(model, tmp_path / "m.json")
    loaded = mlrules.load_model(tmp_path / "m.json")
    assert loaded.origin_.forbidden == {"size": (), "subject": ("back", "money", "printer"), "parts": ("cash desk",)}
    assert (loaded.predict(tickets().drop(columns="size")) == model.predict(data)).all()


def notes(kind):
    """Rows whose label only one kind of condition tells exactly."""
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.4
    endings = rng.choice(["", "s", "ed", "ing"], len(y))
    filler = "the " * 15  # It forms no phrases.
    with_label, without = {
        "prefix": (np.char.add("the refund", endings), "the"),
        "phrase": ("credit card", rng.choice(["card credit", "credit", "card"], len(y))),
        "start": (f"late {filler} {filler}", f"{filler} {filler} late"),
        "twice": (f"{filler} late {filler} late", f"{filler} {filler} late"),
        "flag": (1, 0),
    }[kind]
    frame = pd.DataFrame({"x": np.where(y, with_label, without), "size": rng.normal(size=len(y)), "y": y.astype(int)})
    return mlrules.load(frame, {"names": ["y"]}, columns={} if kind == "flag" else {"x": "words"})


@pytest.mark.parametrize(
    ("kind", "condition", "forbid"),
    [
        ("prefix", '"refund*"', "x:Refund*"),
        ("prefix", '"refund*"', "x:refunded"),
        ("phrase", '"credit card"', "x:credit card"),
        ("phrase", '"credit card"', "x:card"),
        ("start", '"late" in its first 12 words', "x:late"),
        ("twice", '"late" twice', "x:late"),
        ("flag", "x = yes", "x"),
    ],
)
def test_prefixes_phrases_places_and_flags_can_be_forbidden(kind, condition, forbid):
    def conditions(**options):
        model = mlrules.fit(notes(kind), holdout=0, **options).model_
        return " ".join(condition.text(model) for rule in model.rules for condition in rule.body)

    assert condition in conditions()
    assert condition not in conditions(forbid=forbid)


def test_a_column_with_several_units_is_forbidden_in_all_of_them():
    frame = tickets().assign(length=[f"{row % 50 + 2} {('min', 'Seasons')[row % 2]}" for row in range(300)])
    data = load(frame)
    assert "length (min)" in data.feature_names
    model = mlrules.fit(data, "baseline", forbid={"length": None})
    assert not [feature for feature in model.model_.features if "length" in feature.name]


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 8)), min_size=1, max_size=40), st.sampled_from([0.11, 0.31, 0.51])
)
def test_the_cut_has_the_most_recall_of_all_that_are_precise_enough(rows, wanted):
    truth, scores = np.array(rows).T / [[1], [8]]
    choices = [truth[scores >= level] for level in set(scores)]
    tests = [binomtest(int(chosen.sum()), len(chosen), wanted, "greater") for chosen in choices]
    hits = [test.k for test in tests if test.pvalue <= 1 - CONFIDENCE]
    cut = cut_for_precision(truth, scores, wanted)
    assert cut.is_reached == bool(hits)
    if hits:
        chosen = truth[scores >= cut.threshold]
        assert (chosen.sum(), chosen.mean(), chosen.sum() / truth.sum()) == (max(hits), cut.precision, cut.recall)


@pytest.mark.parametrize(("name", "params"), [("scored_rules", {}), ("tree_flat", {"min_leaf": 60})])
def test_the_precision_holds_on_new_rows(name, params):
    data, new = load(tickets(3000)), load(tickets(4000, seed=1))
    learner = mlrules.make_learner(name, **params)
    usual = mlrules.fit(data, learner, holdout=0).predict(new)
    # These rows would barely prove 0.9 even for the true scores.
    model = mlrules.fit(data, learner, holdout=0, min_precision={"big": 0.85})
    predicted = model.predict(new)
    assert precision_score(new.Y[:, 0], usual[:, 0]) < 0.8
    assert precision_score(new.Y[:, 0], predicted[:, 0]) == pytest.approx(0.9, abs=0.05)
    assert predicted[new.Y[:, 0] > 0, 0].mean() == pytest.approx(model.summary_.targets["big"].cut.recall, abs=0.1)
    assert model.origin_.min_precision == {"big": 0.85}


@pytest.mark.parametrize("threshold", [0.4, 0.8, 0.999])
def test_a_threshold_becomes_points_and_the_fallback_does_not_undo_it(data, threshold):
    fitted = mlrules.fit(data, holdout=0)
    assert fitted.model_.at_least_one
    fitted.model_ = with_cuts(fitted.model_, {0: Cut(threshold, 1, 1, 1)})
    assert (fitted.predict(data)[:, 0] == (fitted.predict_proba(data)[:, 0] >= threshold)).all()


def test_a_label_that_cannot_reach_its_precision_is_withheld_and_no_other_takes_its_place(data):
    usual = mlrules.fit(data, holdout=0).predict(data)
    model = mlrules.fit(data, min_precision={"big": 0.999})
    assert "99.9% for 'big' cannot be reached, so it is never predicted" in str(model.summary_)
    assert not model.predict(data)[:, 0].any()
    assert (model.predict(data) <= usual).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"holdout": 20}, "holdout cannot be 20"),
        ({"holdout": 1}, "no rows to learn from"),
        ({"holdout": 0, "holdout_by": "day"}, "has no effect"),
        ({"holdout_by": "dya"}, "did you mean 'day'"),
        ({"holdout_by": "plan"}, "neither dates nor numbers"),
        ({"holdout_by": [1, 2]}, "each of the 300 rows"),
        ({"holdout_by": [1] * 300}, "no two different values"),
        ({"holdout_by": ["01/02/2020", "02/01/2020"] * 150}, "two ways"),
        ({"forbid": "subjet:money"}, "did you mean 'subject'"),
        ({"forbid": "subject:mony"}, "did you mean 'money'"),
        ({"forbid": "subject:back money"}, "unknown word 'back money'"),
        ({"forbid": "subject:refund*"}, "unknown word 'refund"),
        ({"forbid": "subject:mo*ey"}, "ends no word"),
        ({"forbid": "subject:"}, "no words are given"),
        ({"forbid": "parts:cash"}, "unknown item"),
        ({"forbid": "plan:free"}, "only be forbidden together"),
        ({"forbid": "size:3"}, "has no words"),
        ({"forbid": "big"}, "is a label"),
        ({"forbid": ["size", "day", "plan", "subject", "parts"]}, "no features"),
        ({"min_precision": {"bigg": 0.9}}, "did you mean 'big'"),
        ({"min_precision": {"big": 90}}, "cannot be 90"),
        ({"min_precision": {"big": 0.9}, "learner": "br_pos"}, "only scored rules and trees"),
        (
            {
                "min_precision": {"big": 0.9},
                "learner": mlrules.make_learner("tree_flat", hierarchy="given", parents={"refund": "big"}),
            },
            "every label below it",
        ),
        ({"extend": True}, "name it with rules"),
    ],
)
def test_mistakes_are_refused_before_any_training(data, trainings, settings, message):
    with pytest.raises(InputError, match=message):
        mlrules.fit(data, **settings)
    assert not trainings


def test_the_command_passes_its_flags_on(cli):
    tickets().to_csv("d.csv", index=False)
    result = cli(*FIT, "--holdout", "0.5", "--forbid", "plan", "--min-precision", "big=60%")
    assert "150 held-out rows" in result.stdout
    assert "60% for 'big' leaves a recall" in result.stdout
    origin = mlrules.load_model("m.json").origin_
    assert (origin.learner, origin.forbidden, origin.min_precision) == ("scored_rules", {"plan": ()}, {"big": 0.6})
    cli(*FIT, "--min-precision", "0.7")
    assert mlrules.load_model("m.json").origin_.min_precision == dict.fromkeys(LABELS, 0.7)


def test_a_rules_file_is_judged_and_fitted(cli, data):
    tickets().to_csv("d.csv", index=False)
    first = mlrules.fit(data, holdout=0, forbid="parts", min_precision={"big": 0.8})
    Path("my.rules").write_text(mlrules.to_rules(first), encoding="utf-8")
    flags = [*FIT, "--column", "subject=words", "--rules", "my.rules"]
    assert "held-out" not in cli(*flags).stdout
    assert "the figures flatter them" in cli(*flags, "--holdout", 0.2).stdout
    assert (mlrules.load_model("m.json").predict(data) == first.predict(data)).all()
    assert "60 held-out rows" in cli(*flags, "--extend", "--min-precision", "small=0.8", "--holdout", 0.2).stdout
    assert "forbidden" in cli(*flags, "--forbid", "subject:money,back,printer", status=2).stderr
    cli(*flags, "--output", "my.rules", "--force", status=2)


def test_a_file_of_lists_is_not_named_scored_rules_and_has_no_thresholds(data, tmp_path):
    path = tmp_path / "my.rules"
    path.write_text(mlrules.to_rules(mlrules.fit(data, "br_pos", holdout=0)), encoding="utf-8")
    origin = mlrules.fit(data, rules=path).origin_
    assert (origin.learner, origin.estimator, origin.rules_file) == ("br_pos", "BinaryRelevance", "my.rules")
    with pytest.raises(InputError, match="only scored rules and trees"):
        mlrules.fit(data, rules=path, min_precision={"big": 0.8})


def test_rules_learned_beside_a_file_keep_to_what_is_allowed(data, tmp_path):
    path = tmp_path / "my.rules"
    rules = mlrules.to_rules(mlrules.fit(data, holdout=0, forbid=["subject", "parts"]))
    path.write_text(rules.replace("forbidden: subject\n", ""), encoding="utf-8")
    model = mlrules.fit(data, rules=path, extend=True, forbid=["parts", "subject:back,printer"]).model_
    assert {model.features[index].word for index in model.used_features()} - {None} == {("subject", "money")}
