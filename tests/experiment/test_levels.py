"""Learning from a share of the training rows, and with missing labels."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mlrules
from mlrules.base.errors import InputError
from mlrules.data.splits import nested_sample
from mlrules.experiment.config.loading import read_config
from mlrules.experiment.levels import training_part
from mlrules.experiment.plan import make_plan
from mlrules.experiment.user_code.imports import forget_own_modules
from mlrules.report.document import COLUMN
from mlrules.report.render import Request, make_reports
from mlrules.report.sections.pictures import trade_offs
from mlrules.report.sections.varying import vary_blocks
from mlrules.store import FULL, Level
from tests.support import perform, write, write_config

SPY = """
import numpy as np

class Spy:
    seen = []

    def __init__(self, level=0.5):
        self.level = level
    def fit(self, X, Y):
        Spy.seen.append((np.array(X)[:, 0], np.array(Y)))
        self.shares = Y.mean(axis=0)
        self.figures_ = {"n_rows": len(X), "n_present": int(Y.sum()), "n_conditions": 10 * self.level}
    def predict_proba(self, X):
        return np.tile(self.shares, (len(X), 1))
    def predict(self, X):
        return (self.predict_proba(X) > self.level).astype(int)
"""
DATA = "[{path: t.csv, labels: {last: 2}}]"
RNG = np.random.default_rng(0)
X, Y = RNG.permutation(80) + 0.5, (RNG.random((80, 2)) < 0.6).astype(int)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"x": X, "a": Y[:, 0], "b": Y[:, 1]}).to_csv("t.csv", index=False)
    write("spy.py", SPY)
    yield
    forget_own_modules()


def plan(learners="baseline", datasets=DATA, **evaluation):
    return make_plan(read_config(write_config(learners, datasets, **{"folds": 2} | evaluation)))


def test_samples_are_nested_and_of_whole_groups():
    groups = np.random.default_rng(1).integers(0, 40, 200)
    rows = np.flatnonzero(groups >= 5)
    samples = [nested_sample(rows, share, np.random.default_rng(2), groups) for share in (0.2, 0.5, 1)]
    assert set(samples[0]) < set(samples[1]) < set(samples[2]) == set(rows)
    for share, sample in zip((0.2, 0.5), samples, strict=False):
        assert set(groups[sample]).isdisjoint(groups[np.setdiff1d(rows, sample)])
        assert abs(len(sample) - share * len(rows)) <= np.bincount(groups).max() / 2


def test_missing_labels_are_nested_exact_and_leave_no_label_without_its_parent():
    made = plan(datasets="demo-taxonomy", missing_labels=[0, 0.2, 0.6])
    data = made.datasets["demo-taxonomy"]
    whole, some, few = (training_part(data, task.split, task.hidden).Y for task in made.tasks[:3])
    assert (few <= some).all() and (some <= whole).all()
    assert [whole.sum() - part.sum() for part in (some, few)] == [round(s * whole.sum()) for s in (0.2, 0.6)]
    assert data.parents
    for child, parent in data.parents.items():
        assert (few[:, data.label_names.index(child)] <= few[:, data.label_names.index(parent)]).all()


def test_searches_and_thresholds_see_only_the_sample():
    made = plan(
        "[{learner: spy.Spy, tune: {grid: {level: [0.2, 0.8]}}}]",
        train_share=0.5,
        missing_labels=0.5,
        threshold="tuned",
    )
    task, data = made.tasks[0], made.datasets["t"]
    perform(task, data)
    sample = training_part(data, task.split, task.hidden)
    labels_of = dict(zip(X[task.split.training], sample.Y.tolist(), strict=True))
    seen = sys.modules["spy"].Spy.seen
    assert len(labels_of) == 20 and len(seen) > 6
    for values, labels in seen:
        assert [labels_of[value] for value in values] == labels.tolist()


def test_one_config_gives_a_curve_for_a_users_estimator_on_untouched_test_rows(cli):
    learners = "[baseline, {learner: spy.Spy, params: {level: [0.2, 0.8]}}]"
    spy = "spy.Spy[level=0.2]"
    mlrules.run(write_config(learners, DATA, "micro_f1", folds=2), jobs=1)
    plain = mlrules.load_results("results/c")
    before = plain.predictions("t", spy)
    assert Path("results/c/scores.csv").read_text().startswith("dataset,learner,repeat,fold,metric,value\n")
    assert plain.scores.columns[-1] == "value"

    config = write_config(learners, DATA, "micro_f1", folds=2, train_share=[0.25, 1], missing_labels=[0, 0.5])
    summary = mlrules.run(config, jobs=1)
    assert (summary.n_reused, summary.n_fitted) == (6, 18)
    results = mlrules.load_results("results/c")
    assert list(results.scores.columns) == list(pd.read_csv("results/c/scores.csv").columns)
    assert results.means("n_rows")[spy].to_dict() == {(s, m, "t"): 40 * s for s in (1, 0.25) for m in (0, 0.5)}
    assert results.at(missing_labels=0.5).means("n_present").loc["t", spy] == pytest.approx(Y.sum() / 4, abs=0.5)
    hardest = results.at(train_share=0.25, missing_labels=0.5).predictions("t", spy)
    pd.testing.assert_frame_equal(hardest.truth, before.truth)
    assert hardest.truth.to_numpy().tolist() == Y.tolist()
    with pytest.raises(InputError, match="several levels"):
        results.predictions("t", spy)

    reports = make_reports(Request([Path("results/c")], vary="train_share"))
    assert [report.study.level for report in reports] == [FULL, Level(0.25), Level(1, 0.5), Level(0.25, 0.5)]
    assert all(report.comparisons[0].tested.shape == (2, 3) for report in reports)  # Folds × learners.
    blocks = [list(vary_blocks(report.study, report.comparisons[0], report.vary)) for report in reports]
    assert list(map(len, blocks)) == [2, 0, 2, 0]
    axes = blocks[0][1].draw(COLUMN).axes[0]
    folds = results.scores.query("learner == @spy and metric == 'micro_f1' and missing_labels == 0")
    by_share = (100 * folds.value).groupby(folds.train_share)
    np.testing.assert_allclose(axes.lines[1].get_ydata(), by_share.mean())
    band = axes.collections[1].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx((by_share.mean() + by_share.std()).max())

    size = next(trade_offs(reports[0].study, reports[0].comparisons[0]))
    line = size.draw(COLUMN).axes[0].lines[-1]
    assert list(line.get_xdata()) == [1, 4] and line.get_linestyle() == "-"

    text = cli("report", "results/c", "--vary", "missing_labels", "--name", "x").stdout
    assert "x-train_share-0.25-missing_labels-0.5" in text and "only 25% of the training rows" in text
    assert "against the share of the labels that are missing" in " ".join(text.split())
    cli("report", "results/c", "--tables", "tables")
    assert Path("tables/c-summary.tex").exists()  # As before there were levels.
    Path("alone").mkdir()
    write("alone/scores.csv", Path("results/c/scores.csv").read_text())
    merged = json.loads(cli("report", "results/c", "alone", "--merge", "--format", "json").stdout)
    assert [len(run["titles"]) for run in merged["runs"]] == [6] * 4


@pytest.mark.parametrize(
    ("evaluation", "message"),
    [
        ({"train_share": [0, 1]}, "train_share"),
        ({"train_share": []}, "is empty"),
        ({"missing_labels": 1}, "missing_labels"),
        ({"train_share": 0.01}, "fewer than two rows"),
        ({"train_share": 0.5, "splitter": "none"}, "need test rows"),
        ({"train_share": 0.5, "learners": "[{predictions: theirs}]"}, "cannot change"),
    ],
)
def test_bad_levels_are_refused(evaluation, message):
    with pytest.raises(InputError, match=message):
        plan(**evaluation)


def test_the_fit_on_all_rows_is_not_reduced():
    mlrules.run(write_config(datasets=DATA, folds=2, train_share=0.5, whole_data=True), jobs=1)
    mlrules.load_results("results/c").save_model("t", "baseline", "m.json")
    assert json.loads(Path("m.json").read_text())["origin"]["n_rows"] == 80
    assert [report.study.level for report in make_reports(Request([Path("results/c")]))] == [Level(0.5), FULL]


def test_a_dry_run_sums_up(cli):
    config = write_config(
        "[baseline, {learner: br_pos, params: {optimizations: [0, 1, 2]}}]", DATA, train_share=[0.5, 1]
    )
    printed = cli("run", config, "--dry-run").stdout
    assert "br_pos (3 settings)" in printed and "80 units" in printed and "10 folds at 2 levels" in printed


def test_a_given_split_does_not_claim_to_keep_copies_together(cli):
    wide = pd.DataFrame(np.random.default_rng(3).random((40, 6))).add_prefix("x").assign(a=Y[:40, 0], b=Y[:40, 1])
    wide.to_csv("train.csv", index=False)
    wide[:20].to_csv("test.csv", index=False)
    data = "[{train: train.csv, test: test.csv, labels: {last: 2}}]"
    told = " ".join(cli("run", write_config(datasets=data, splitter="given"), "--dry-run").stderr.split())
    assert "the given split is kept as it is" in told and "every split" not in told
    assert "every split" in " ".join(cli("run", write_config(datasets=data), "--dry-run").stderr.split())
