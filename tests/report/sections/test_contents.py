"""What a report says, and that it says it once."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

import mlrules
from mlrules.report.document import COLUMN
from mlrules.report.figures.ranks import all_pairs
from mlrules.report.sections.label_frequency import by_band
from mlrules.report.sections.pictures import picture
from mlrules.report.study.loading import LabelCounts
from tests.report.formats.test_latex_and_figures import assert_is_legible
from tests.report.sections.test_verdicts import text
from tests.report.test_report import as_json
from tests.support import write

METRICS = ["micro_f1", "macro_f1", "subset_accuracy"]


def several_metrics(values):
    """A folder with one fold of each of metrics × data sets × learners."""
    rows = [f"d{d},L{learner},0,0,{METRICS[m]},{value}" for (m, d, learner), value in np.ndenumerate(np.array(values))]
    write(Path("scores.csv"), "\n".join(["dataset,learner,repeat,fold,metric,value", *rows]))
    return "."


def nine_learners():
    return several_metrics(np.linspace(0.3, 0.7, 9) + np.random.default_rng(0).normal(0, 0.05, (3, 9, 9)))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Six labels of different frequencies, which no row in two has. The last rows copy the first."""
    folder = tmp_path_factory.mktemp("contents")
    rng = np.random.default_rng(0)
    X = rng.random((200, 6)).round(3)
    Y = X + rng.normal(0, 0.1, X.shape) < np.linspace(0.05, 0.35, 6)
    rows = np.column_stack([X, Y])
    header = ",".join([*"abcdef", *"uvwxyz"])
    np.savetxt(folder / "d.csv", np.vstack([rows, rows[:40]]), "%g", ",", header=header, comments="")
    config = {
        "datasets": [{"name": "d", "path": "d.csv", "labels": {"last": 6}}],
        "learners": ["baseline", "sbr_pos_abstain", {"name": "mlknn", "learner": "br_pos"}],
        "metrics": ["micro_f1"],
        "evaluation": {"folds": 2, "splitter": "mulan"},
    }
    return mlrules.run(write(folder / "c.yaml", json.dumps(config)), output=folder / "run", jobs=1)


@pytest.mark.parametrize("style", ["text", "markdown"])
def test_the_method_is_said_once(cli, style):
    words = text(cli, nine_learners(), "--format", style)
    assert [words.count(phrase) for phrase in ("Friedman", "Nemenyi", "the mean over", "χ²(8)")] == [1, 1, 1, 3]


def test_a_table_that_stands_alone_still_says_its_method(cli):
    cli("report", nine_learners(), "--name", "x", "--tables", "t")
    assert re.search("Nemenyi.*Friedman", Path("t/x-macro_f1-pairs.tex").read_text("utf-8"))
    assert "the mean over folds" in Path("t/x-macro_f1.tex").read_text("utf-8")


def test_learners_share_a_letter_exactly_if_they_do_not_differ(cli):
    options = [nine_learners(), "--metric", "micro_f1"]
    letters = dict(re.findall(r"^(L\d) .*\d +([a-z]+)$", cli("report", *options).stdout, re.MULTILINE))
    pairs = as_json(cli, *options)["micro_f1"]["pairs"]
    assert {pair["verdict"] for pair in pairs} == {"better", "open"}
    for pair in pairs:
        assert bool(set(letters[pair["first"]]) & set(letters[pair["second"]])) == (pair["verdict"] == "open")


def test_a_caveat_is_said_once_and_names_its_metrics_unless_it_holds_for_all(cli):
    values = np.tile([0.3, 0.2, 0.1], (3, 2, 1))
    assert text(cli, several_metrics(values)).count("too few data sets") == 1
    values = np.tile([0.3, 0.2, 0.1], (3, 4, 1))
    values[:2, 0, 0] = np.nan
    words = text(cli, several_metrics(values))
    assert re.findall("results are missing.*?[.]", words) == ["results are missing: d0 (Micro F1, Macro F1)."]


def test_shared_first_places_count(cli):
    folder = several_metrics([[row] * 2 for row in ([0.5, 0.5, 0.1], [0.6, 0.5, 0.1], [0.5, 0.5, 0.5])])
    assert "L0 comes first by 2 of the 3 metrics (1 shared), L1 by 1 (1 shared)." in text(cli, folder)


def test_f1_by_frequency_agrees_with_scikit_learn(cli, run):
    truth, predicted, _ = mlrules.load_results(run.folder).predictions("d", "sbr_pos_abstain")
    assert truth.sum().is_unique
    thirds = truth.sum().sort_values().index.to_numpy().reshape(3, 2)
    expected = [f1_score(truth[labels], predicted[labels], average="macro") for labels in thirds]
    (report,) = json.loads(cli("report", run.folder, "--format", "json").stdout)["runs"]
    bands = report["label_frequency"]["d"]["sbr_pos_abstain"]
    assert [bands[band]["f1"] for band in ("rare", "middling", "frequent")] == pytest.approx(expected)
    assert "SBR⁺? " + " ".join(f"{100 * value:.2f}" for value in expected) in text(cli, run.folder)


def test_equally_frequent_labels_stay_together_and_absent_ones_are_left_out():
    counts = LabelCounts(
        10, true=np.array([0, 1, 4, 4, 4, 4, 8]), predicted=np.full(7, 4), hits=np.array([0, 1, 4, 2, 2, 0, 4])
    )
    bands = by_band(counts).loc[["rare", "middling", "frequent"]]
    assert bands.to_numpy() == pytest.approx(np.array([[0.4, 0.1, 1], [0.5, 0.4, 4], [2 / 3, 0.8, 1]]))


@pytest.mark.parametrize("style", ["text", "markdown", "latex", "html", "json"])
def test_every_format_has_the_warnings_the_legend_and_the_frequencies(cli, run, style):
    words = text(cli, run.folder, "--format", style, "--rename", "d=mine")
    assert set(re.findall(r"(\w+) predicts no label at all on (\w+)", words)) == {("Baseline", "mine")}
    assert re.search(r"On mine, \d+ of 240 test rows copy a training row", words)
    assert "(RIPPER for each label), stacked" in words
    assert "neighbours" not in words  # This mlknn only has the name.
    assert "middling" in words.lower()


def test_merged_runs_repeat_a_leak_once(cli, run):
    other = Path("other")
    other.mkdir()
    for name in ("run.json", "scores.csv"):
        (other / name).write_bytes((run.folder / name).read_bytes())
    assert text(cli, run.folder, other, "--merge").count("test rows copy a training row") == 1


def test_a_dozen_long_names_get_demsars_diagram_in_one_column():
    names = [
        f"{model} {kind}"
        for model in ("Tree", "Forest", "Rules")
        for kind in ("flat_MLC", "AggSingle", "AggComplete", "ClusterPCTs")
    ]
    arguments = [{name: 1.0 + index for index, name in enumerate(names)}, [names[:7], names[5:]], 6.2, None]
    assert_is_legible(picture("", "", "ranks.all_pairs", *arguments))
    bars = [line for line in all_pairs(COLUMN, *arguments).axes[0].lines if line.get_linewidth() > 2]
    assert [np.ptp(bar.get_ydata()) for bar in bars] == [0, 0]
