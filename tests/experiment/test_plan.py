"""Groups, the single splits, and competitors that run elsewhere."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.io import arff
from sklearn.model_selection import GroupKFold

import mlrules
from mlrules.base.errors import InputError
from mlrules.cli import main
from mlrules.data.splits import holdout_rows, stratified_folds
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.engine import worker
from mlrules.experiment.fold_files import write_folds
from mlrules.experiment.plan import make_plan
from mlrules.learners.training import Training

THEIRS = "{name: theirs, predictions: theirs}"


@pytest.fixture
def visits(tmp_path):
    """Twenty customers with three visits each. `x` tells the row, and the labels follow from it."""
    x = np.random.default_rng(0).permutation(60)
    frame = pd.DataFrame({"x": x + 0.5, "customer_id": [f"c{row // 3}" for row in x]})
    frame["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(x // 2, "D")).astype(str)
    frame["kind"] = np.array(["a, b", "plain", "50%"])[x % 3]
    frame["even"], frame["=low"] = 1 - x % 2, (x < 20).astype(int)
    frame.to_csv(tmp_path / "visits.csv", index=False)
    return frame


def study(folder, keys="", evaluation="folds: 3", learner="baseline", metrics="micro_f1"):
    path = folder / "study.yaml"
    path.write_text(
        f"datasets: [{{path: visits.csv, labels: {{last: 2}}, {keys}}}]\n"
        f"learners: [{learner}]\nmetrics: [{metrics}]\nevaluation: {{{evaluation}}}\n"
    )
    return path


def plan_of(*args, **keys):
    return make_plan(read_config(study(*args, **keys)))


@pytest.mark.parametrize("keys", ["", "groups: customer_id"])
@pytest.mark.parametrize("evaluation", ["folds: 4, repeats: 2", "splitter: holdout, repeats: 3"])
def test_nothing_of_a_test_group_reaches_training(tmp_path, visits, monkeypatch, evaluation, keys):
    plan = plan_of(tmp_path, keys, evaluation)
    data = plan.datasets["visits"]
    assert "customer_id" not in data.feature_names
    seen = []
    monkeypatch.setattr(worker, "warm_up", lambda estimator: None)
    monkeypatch.setattr(worker, "Training", lambda rows: seen.append(rows) or Training(rows))
    for task in plan.tasks:
        done = worker.OpenTask(task, data, True).make(task.jobs[0])
        assert isinstance(done, worker.Done), done
        trained = set(visits.customer_id[visits.x.isin(seen[-1].X[:, 0])])
        tested = set(visits.customer_id[task.split.test])
        assert tested
        assert trained == set(visits.customer_id) - tested
    assert len({tuple(task.split.test) for task in plan.tasks}) == len(plan.tasks)


def test_grouped_folds_are_better_stratified_than_random_ones():
    def unevenness(Y, folds):
        return np.std([Y[rows].sum(axis=0) / Y.sum(axis=0) for rows in folds])

    for seed in range(5):
        rng = np.random.default_rng(seed)
        groups = rng.integers(0, 100, 1000)
        Y = (rng.random((1000, 6)) < rng.beta(0.3, 2, (100, 6))[groups]).astype(np.uint8)
        ours = stratified_folds(Y, 5, rng, groups)
        at_random = [rows for _, rows in GroupKFold(5, shuffle=True, random_state=seed).split(Y, groups=groups)]
        assert sorted(np.concatenate(ours)) == list(range(1000))
        assert all(180 <= len(rows) <= 220 for rows in ours)
        assert unevenness(Y, ours) < unevenness(Y, at_random) / 3


def test_no_part_is_empty_however_uneven_the_groups():
    groups, Y = np.repeat([7, 3, 9], [50, 1, 2]), np.zeros((53, 1), np.uint8)
    rng = np.random.default_rng(0)
    assert sorted(map(len, stratified_folds(Y, 3, rng, groups))) == [1, 2, 50]
    assert len(holdout_rows(Y, 0.001, rng, groups)) == 1
    assert len(holdout_rows(Y, 0.999, rng, groups)) == 52


def test_a_holdout_has_its_share_of_rows_and_labels():
    rng = np.random.default_rng(0)
    Y = (rng.random((1000, 3)) < [0.02, 0.1, 0.5]).astype(np.uint8)
    rows = holdout_rows(Y, 0.3, rng)
    assert abs(len(rows) - 300) <= 1
    assert Y[rows].sum(axis=0) == pytest.approx(0.3 * Y.sum(axis=0), abs=1.5)


def test_groups_are_in_the_digest(tmp_path, visits):
    grouped = plan_of(tmp_path, "groups: customer_id").datasets["visits"]
    ignored = plan_of(tmp_path, "columns: {customer_id: ignore}").datasets["visits"]
    assert grouped.digest != ignored.digest == replace(grouped, groups=None).digest


def test_a_row_without_a_group_is_its_own(tmp_path, visits):
    visits.loc[visits.x < 6, "customer_id"] = ""
    visits.to_csv(tmp_path / "visits.csv", index=False)
    assert len(set(plan_of(tmp_path, "groups: customer_id").datasets["visits"].groups)) == 18 + 6


@pytest.mark.parametrize("columns", ["", "columns: {day: ignore}"])
def test_the_date_split_tests_on_the_latest_rows(tmp_path, visits, columns):
    [task] = plan_of(tmp_path, f"date_column: day, {columns}", "splitter: date, test_share: 0.3").tasks
    assert list(task.split.test) == list(np.flatnonzero(visits.x > 42))


@pytest.mark.parametrize(
    ("keys", "evaluation", "message"),
    [
        ("groups: kind", "folds: 4", "cannot make 4 folds of 3 groups"),
        ("groups: custmer_id", "", "groups: .*customer_id"),
        ("groups: even", "", "is a label"),
        ("groups: kind", "splitter: mulan", "cannot keep groups"),
        ("groups: kind, date_column: day", "splitter: date", "groups that earlier rows have too"),
        ("", "splitter: date", "date_column"),
        ("date_column: kind", "splitter: date", "neither dates nor numbers"),
        ("date_column: day", "splitter: date, test_share: 0.05", "too few rows"),
        ("", "test_share: 0.3", "no effect"),
    ],
)
def test_bad_splits_are_refused(tmp_path, visits, keys, evaluation, message):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, keys, evaluation)


def test_an_identifier_that_never_repeats_gets_none(tmp_path, visits, caplog):
    visits.assign(customer_id=range(60)).to_csv(tmp_path / "visits.csv", index=False)
    plan_of(tmp_path)
    assert "across folds" not in caplog.text


@pytest.mark.parametrize("is_sparse", [False, True])
def test_the_arff_files_hold_the_folds(tmp_path, visits, is_sparse):
    if is_sparse:
        visits["kind"] = "it's " + visits.kind + " again"
        visits.to_csv(tmp_path / "visits.csv", index=False)
    keys = "groups: customer_id, " + ("columns: {kind: words}" if is_sparse else "")
    path, folder = study(tmp_path, keys), tmp_path / "folds"
    assert CliRunner().invoke(main, ["folds", str(path), "--output", str(folder)]).exit_code == 0
    index = pd.read_csv(folder / "folds.csv")
    for task, fold in zip(make_plan(read_config(path)).tasks, index.itertuples(), strict=True):
        train = mlrules.load(folder / fold.train)  # By MEKA's relation.
        test = mlrules.load(folder / fold.test, {"xml": folder / fold.xml})
        expected = visits.iloc[task.split.test]
        assert train.feature_names == test.feature_names
        assert train.label_names == test.label_names == ("even", "=low")
        assert test.table.is_sparse == is_sparse
        assert test.Y.tolist() == expected[["even", "=low"]].to_numpy().tolist()
        assert list(train.table.column(0)) == list(visits.x.drop(task.split.test))
        if is_sparse:
            [plain] = [index for index, name in enumerate(test.feature_names) if "plain" in name]
            assert list(test.table.column(plain)) == list(expected.kind.str.contains("plain"))
        else:
            assert list(test.table.strings(1)) == list(expected.kind)


def test_scipy_reads_the_arff_files(tmp_path, visits):
    write_folds(study(tmp_path, "columns: {kind: ignore}"), tmp_path / "folds")  # It misreads quoted commas.
    rows = np.concatenate([arff.loadarff(path)[0][["x", "even"]].tolist() for path in tmp_path.rglob("*.test.arff")])
    assert sorted((float(x), int(even)) for x, even in rows) == sorted(zip(visits.x, visits.even, strict=True))


def test_the_readme_of_the_folds_gives_an_entry_that_a_config_takes(tmp_path, visits):
    write_folds(study(tmp_path), tmp_path / "folds")
    entry = (tmp_path / "folds/README.md").read_text("utf-8").partition("Add `")[2].partition("`")[0]
    assert "theirs" in [spec.name for spec in read_config(study(tmp_path, learner=entry)).learners]


def test_folds_replace_only_their_own_files(tmp_path, visits):
    path, folder = study(tmp_path), tmp_path / "folds"
    write_folds(path, folder)
    write_folds(path, folder)
    edited = next(folder.glob("visits/*.test.arff"))
    edited.write_text("mine")
    (folder / "README.md").unlink()
    with pytest.raises(InputError, match="force=True"):
        write_folds(path, folder)
    assert edited.read_text() == "mine"
    assert not (folder / "README.md").exists()
    write_folds(path, folder, force=True)
    assert edited.read_text().startswith("@RELATION")


@pytest.fixture
def answers(tmp_path, visits):
    """The files of a competitor that is always right, with its columns in another order."""
    write_folds(study(tmp_path, learner=THEIRS), tmp_path / "folds", "csv")
    (tmp_path / "theirs/visits").mkdir(parents=True)
    index = pd.read_csv(tmp_path / "folds/folds.csv")
    for fold in index.itertuples():
        x = pd.read_csv(tmp_path / "folds" / fold.test).x
        predicted = pd.DataFrame({"=low": x < 20, "even": x % 2 < 1}).astype(int)
        predicted.to_csv(tmp_path / "theirs" / fold.predicted, index=False)
        (1 - predicted / 2).to_csv(tmp_path / "theirs" / fold.scores, index=False)  # Ranks upside down.
    return index.assign(**{key: [tmp_path / "theirs" / name for name in index[key]] for key in ("predicted", "scores")})


@pytest.mark.parametrize("has_scores", [True, False])
def test_predictions_are_read_back(tmp_path, answers, has_scores):
    if not has_scores:
        for path in answers.scores:
            path.unlink()
    plan = plan_of(tmp_path, "", "folds: 3, whole_data: true", THEIRS, "subset_accuracy, ranking_loss")
    assert len(plan.tasks) == 3
    for task in plan.tasks:
        done = worker.OpenTask(task, plan.datasets["visits"], True).make(task.jobs[0])
        assert done.values["subset_accuracy"] == 1
        assert (done.values["ranking_loss"] > 0) == has_scores
        assert done.provenance["gives_scores"] == has_scores


@pytest.mark.parametrize("column", ["predicted", "scores"])
def test_a_changed_file_changes_its_units_key_alone(tmp_path, answers, column):
    before = plan_of(tmp_path, learner=THEIRS).manifest.slots
    path = answers[column][1]
    (1 - pd.read_csv(path)).to_csv(path, index=False)
    after = plan_of(tmp_path, learner=THEIRS).manifest.slots
    assert [old.key == new.key for old, new in zip(before, after, strict=True)] == [True, False, True]


@pytest.mark.parametrize(
    ("column", "spoil", "message"),
    [
        ("predicted", None, "no such file"),
        ("scores", None, "all folds or for none"),
        ("predicted", lambda frame: frame[1:], "rows, but the fold"),
        ("predicted", lambda frame: frame[["even"]], "lacks '=low'"),
        ("predicted", lambda frame: frame.reset_index(), "besides one for each label: 'index'"),
        ("predicted", lambda frame: frame.assign(even=0.5), "line 2: has '0.5'"),
        ("scores", lambda frame: frame.assign(even=np.nan), "give a number"),
        ("scores", lambda frame: frame.assign(even=np.inf), "finite"),
    ],
)
def test_faulty_predictions_are_refused(tmp_path, answers, column, spoil, message):
    path = answers[column][2]
    if spoil:
        spoil(pd.read_csv(path)).to_csv(path, index=False)
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, learner=THEIRS)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"evaluation": "folds: 3, splitter: mulan"}, "other folds or other data"),
        ({"keys": "columns: {kind: ignore}"}, "other folds or other data"),
        ({"metrics": "train_micro_f1"}, "cannot give"),
    ],
)
def test_predictions_for_another_study_are_refused(tmp_path, answers, change, message):
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path, learner=THEIRS, **change)


def test_a_given_split_must_keep_its_groups_apart(tmp_path, visits):
    def plan_with_cut(x):
        visits[visits.x < x].to_csv(tmp_path / "train.csv", index=False)
        visits[visits.x > x].to_csv(tmp_path / "test.csv", index=False)
        path = study(tmp_path, "groups: customer_id", "splitter: given")
        path.write_text(path.read_text().replace("path: visits.csv", "train: train.csv, test: test.csv"))
        return make_plan(read_config(path))

    assert len(plan_with_cut(45).tasks[0].split.test) == 15
    with pytest.raises(InputError, match="2 test rows whose group"):
        plan_with_cut(46)
