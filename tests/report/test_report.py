import json
import re
from pathlib import Path

import pandas as pd
import pytest

from mlrules import InputError
from mlrules.report.study.published import read_published
from tests.support import SMALL, published, write, write_config


def scores(table, metric="micro_f1"):
    """A folder with only a scores.csv, from {dataset: {learner: the folds' values}}."""
    rows = [
        (dataset, learner, 0, fold, metric, value)
        for dataset, learners in table.items()
        for learner, values in learners.items()
        for fold, value in enumerate(values)
    ]
    pd.DataFrame(rows, columns=["dataset", "learner", "repeat", "fold", "metric", "value"]).to_csv(
        "scores.csv", index=False
    )
    return "."


def as_json(cli, *arguments):
    text = cli("report", *arguments, "--format", "json").stdout
    return json.loads(text, parse_constant=pytest.fail)["runs"][0]["metrics"]


def test_the_papers_scores_give_its_significant_pairs(cli):
    published("rules_performance").query(f"dataset in {SMALL}").assign(repeat=0, fold=0).to_csv("scores.csv")
    result = as_json(cli, ".", "--alpha", 0.01)["micro_f1"]
    assert result["critical_distance"] == pytest.approx(8.54, abs=0.005)
    assert sorted(result["significant_pairs"]) == [["sbr_pos_abstain", "sbr_gibbs"], ["sbr_pos_default", "sbr_gibbs"]]


@pytest.mark.parametrize(("metric", "best"), [("micro_f1", "high"), ("hamming_loss", "low")])
def test_direction(cli, metric, best):
    folder = scores({f"d{i}": {"low": [0.1, 0.2], "mid": [0.3, 0.3], "high": [0.5, 0.7]} for i in range(8)}, metric)
    result = as_json(cli, folder)[metric]
    assert result["means"]["d0"]["high"] == pytest.approx(0.6)
    assert result["average_ranks"][best] == 1
    assert [pair[0] for pair in result["significant_pairs"]] == [best]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"d": {"a": [0.1], "b": [0.2], "c": [0.3]}}, "With one data set no test applies"),
        ({"d": {"a": [0.1]}, "e": {"a": [0.2]}}, "only one learner"),
        ({d: {"a": [0.1], "b": [0.2]} for d in "def"}, "With two learners"),
        ({d: {"a": [0.1], "b": [0.1], "c": [0.1]} for d in "def"}, "All learners tie"),
        ({"d": {"a": [0.1]}, "e": {"b": [0.2]}}, "No data set has results for all learners"),
        ({"d": {"a": [0.1, 0.2], "b": [0.9]}, "e": {"a": [0.3], "b": [0.2]}}, "results are missing: d"),
        ({"d": {"a": [float("nan")], "b": [float("nan")]}}, "nothing can be concluded"),
    ],
)
def test_thin_evidence_gets_no_verdict(cli, table, words):
    text = " ".join(cli("report", scores(table)).stdout.split())
    assert words in text
    assert not re.search(r"\b(nan|inf)\b|significantly better", text)
    assert as_json(cli, ".")["micro_f1"]["significant_pairs"] == []


def test_a_metric_can_be_added_without_refitting(cli):
    cli("run", write_config("[br_pos]", metrics="[hamming_accuracy]"), "--jobs", 1)
    result = as_json(cli, "results", "--metric", "hamming_accuracy", "--metric", "hamming_loss")
    assert sum(metric["means"]["planted"]["br_pos"] for metric in result.values()) == pytest.approx(1)
    assert "zero_division is absent" in cli("report", "results").stdout
    assert "did you mean" in cli("report", "results", "--metric", "hamming", status=2).stderr


def test_names_stay_text(cli):
    cli("run", write("c.yaml", 'name: ../x\ndatasets: planted\nlearners: [{name: "=a|<b>*\\e", learner: baseline}]'))
    (folder,) = Path("results").iterdir()
    assert "\nplanted,'=a|" in (folder / "scores.csv").read_text()
    assert r"=a\|\<b\>\*\\x1b" in cli("report", folder, "--format", "markdown").stdout
    assert r"=a|<b>*\x1b " in cli("report", folder).stdout
    assert list(as_json(cli, folder)["micro_f1"]["means"]["planted"]) == ["=a|<b>*\x1b"]


def test_wilcoxon_serves_two_learners_in_the_metrics_direction(cli):
    folder = scores({f"d{i}": {"a": [0.5], "b": [0.4 - i / 100]} for i in range(6)}, "hamming_loss")
    assert as_json(cli, folder, "--test", "wilcoxon")["hamming_loss"]["significant_pairs"] == [["b", "a"]]
    assert "needs at least 8 data sets, not 6" in " ".join(
        cli("report", folder, "--test", "wilcoxon", "--alpha", 0.01).stdout.split()
    )
    assert "<table" in cli("report", folder, "--format", "html").stdout


@pytest.mark.parametrize("cut", [lambda text: text[:-4], lambda text: text[: text.rindex("\n", 0, -1) + 1]])
def test_scores_that_were_cut_short_are_refused(cli, cut):
    cli("run", write_config("baseline", folds=2), "--jobs", 1)
    path = Path("results/c/scores.csv")
    write(path, cut(path.read_text()))
    assert "cut short" in cli("report", "results", status=2).stderr


def test_a_spreadsheets_error_among_published_figures_is_refused(tmp_path):
    path = write(tmp_path / "p.csv", "dataset,learner,metric,value\nd,a,micro_f1,0.5\nd,b,micro_f1,#DIV/0!\n")
    with pytest.raises(InputError, match="line 3: '#DIV/0!'"):
        read_published(path)
