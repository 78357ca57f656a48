"""Merged runs, published figures, unfinished cells, names and grids."""

import json
import re
import shutil
from pathlib import Path

import pytest

import mlrules
from tests.report.sections.test_verdicts import text
from tests.report.test_report import as_json, scores
from tests.support import ROOT, write

HEADER = "dataset,learner,metric,value\n"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    X, Y = mlrules.load("demo-wine").to_frames()
    X.join(Y)[:-1].to_csv(folder / "shorter.csv", index=False)
    grid = "{learner: br_pos, params: {min_positives: [30, 2, 8], pruning: [true, false]}}"
    inner = "{learner: sklearn.linear_model.RidgeClassifier, params: {alpha: [1, 1000]}}"
    nested = f"{{learner: br_pos, params: {{base_estimator: {inner}}}}}"
    configs = {
        "first": "datasets: [demo-wine, demo-faults]\nlearners: [baseline, br_pos]\nmetrics: [micro_f1]",
        "second": "datasets: [demo-faults, demo-wine]\nlearners: [br_pos, sbr_pos_abstain]\nmetrics: [hamming_loss]",
        "reseeded": "seed: 7\ndatasets: [demo-wine]\nlearners: [br_pos]\nmetrics: [micro_f1]",
        "edited": "datasets: [{name: demo-wine, path: shorter.csv, labels: {last: 6}}]\nlearners: [br_both]",
        "grid": f"datasets: [demo-faults]\nlearners: [{grid}, {nested}]",
    }
    for name, config in configs.items():
        path = write(folder / f"{name}.yaml", f"name: {name}\n{config}\nevaluation: {{folds: 2}}")
        assert not mlrules.run(path, output=folder / name, jobs=1).failures
    return folder


def run_json(cli, *arguments):
    (run,) = json.loads(cli("report", *arguments, "--format", "json").stdout)["runs"]
    return run


def test_merged_runs_keep_their_scores_and_share_a_common_learner(cli, runs):
    merged = run_json(cli, runs / "first", runs / "second", "--merge")
    assert (merged["mismatches"], list(merged["metrics"])) == ({}, ["micro_f1", "hamming_loss"])
    for metric, result in merged["metrics"].items():
        first, second = (as_json(cli, runs / name, "--metric", metric)[metric]["means"] for name in ("first", "second"))
        assert result["means"] == {dataset: first[dataset] | second[dataset] for dataset in first}
        assert len(result["ranked_on"]) == 2
    assert not re.search("Warning: the runs|checked|missing", text(cli, runs / "first", runs / "second", "--merge"))
    assert "SBR⁺?" in cli("report", runs / "first", runs / "second", "--merge", "--format", "html").stdout
    assert len(json.loads(cli("report", runs / "first", runs / "second", "--format", "json").stdout)["runs"]) == 2


@pytest.mark.parametrize(("other", "what"), [("reseeded", "folds"), ("edited", "data")])
def test_a_merge_says_where_data_or_folds_differ(cli, runs, other, what):
    options = [runs / "first", runs / other, "--merge", "--metric", "micro_f1"]
    result = cli("report", *options, "--tables", "t")
    for words in (result.stderr, " ".join(result.stdout.split())):
        assert f"different {what} for demo-wine," in words
    assert r"demo-wine\ddag{}" in Path("t/merged-micro_f1.tex").read_text()
    assert run_json(cli, *options)["metrics"]["micro_f1"]["pairs"] == []  # Folds that differ cannot be paired.
    assert not cli("report", *options, "--dataset", "demo-faults").stderr


def test_one_name_for_two_learners_is_told_apart_by_the_run(cli, runs):
    titles = run_json(cli, runs / "first", runs / "reseeded", "--merge")["titles"]
    assert titles == {"baseline": "Baseline", "br_pos (first)": "BR⁺ (first)", "br_pos (reseeded)": "BR⁺ (reseeded)"}


def test_scores_without_predictions_merge_with_a_warning(cli, runs):
    Path("bare").mkdir()
    shutil.copy(runs / "reseeded" / "scores.csv", "bare")
    assert "could not be checked" in cli("report", runs / "first", "bare", "--merge").stderr


def test_published_figures_are_ranked_and_marked_everywhere(cli, runs):
    write("p.csv", HEADER + "DEMO_wine,Theirs,micro_f1,0.99\ndemo-faults,Theirs,micro_f1,0.98\nother,X,micro_f1,0.5")
    options = [runs / "first", runs / "second", "--merge", "--published", "p.csv", "--rename", "Theirs=Rival"]
    run = run_json(cli, *options)
    assert (run["published"], run["metrics"]["micro_f1"]["average_ranks"]["Theirs"]) == (["Theirs"], 1)
    assert "Theirs" not in run["metrics"]["hamming_loss"]["average_ranks"]
    assert "left out: other" in " ".join(run["notes"])
    for style in ("text", "markdown", "html"):
        report = cli("report", *options, "--format", style, "--metric", "micro_f1").stdout
        assert report.count("Rival") == report.count("Rival†") > 2
    cli("report", *options, "--metric", "micro_f1", "--tables", "t", "--figures", "f")
    for path in ("t/merged-micro_f1.tex", "t/merged-summary.tex", "f/merged-micro_f1-ranks-figure.tex"):
        assert r"\dag{} marks published figures" in Path(path).read_text()


def test_the_comparative_studys_figures_give_its_own_ranking(cli):
    path = ROOT / "scripts" / "paper" / "published" / "comparative_study.csv"
    folder = scores({dataset: {"CC": [0.5]} for dataset in ("emotions", "CAL500", "bibtex")})
    result = as_json(cli, folder, "--published", path, "--missing", "worst")["micro_f1"]
    assert len(result["average_ranks"]) == 29
    assert (result["means"]["bibtex"]["CC"], result["means"]["bibtex"]["Ada300"]) == (0.5, 0.404)
    assert result["means"]["bibtex"]["CC†"] < 0.4
    assert result["ranks"]["bibtex"]["LP"] == 29


@pytest.mark.parametrize(
    "content",
    [
        "Data set;Learner;Metric;Value\r\nd;Théirs;Micro F1;0,653\r\n".encode("cp1252"),
        "Table 3\n\nVALUE\tMETRIC\tLEARNER\tDATASET\tpage\n0.653\tMICRO_F1\tThéirs\tD\t7\n\n".encode("utf-16"),
        f"{HEADER} d , Théirs ,micro-f1, .653\nd,Théirs,micro_f1,0.653\nd,Slow,micro_f1,\n".encode("utf-8-sig"),
    ],
    ids=["semicolons", "title", "repeats"],
)
def test_published_figures_are_read_as_people_save_them(cli, content):
    Path("p.csv").write_bytes(content)
    result = as_json(cli, scores({"d": {"a": [0.5]}}), "--published", "p.csv")
    assert result["micro_f1"]["means"] == {"d": {"a": 0.5, "Théirs": 0.653}}


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("d,x,micro_f1,65.3", "line 2: micro_f1 lies between 0 and 1"),
        ("d,x,micro_f1,0.6%", "0.653"),
        ("d,x,coverage,-1", "negative"),
        ("d,x,micro_f1,0.6 ± 0.1", "not a number"),
        ("d,x,micro_f,0.6", "did you mean 'micro_f1'"),
        ("d,x,micro_f1,0.6\nD,x,micro_f1,0.7", "line 3"),
        ("d,,micro_f1,0.6", "are needed"),
        ("e,x,micro_f1,0.6", "no figures for these data sets"),
    ],
)
def test_bad_published_figures_are_refused(cli, rows, words):
    write("p.csv", HEADER + rows)
    assert words in cli("report", scores({"d": {"a": [0.5]}}), "--published", "p.csv", status=2).stderr


def test_unfinished_cells_are_left_out_and_marked_or_ranked_last(cli):
    cells = {"d": {"a": [0.9], "b": [0.5], "c": [0.1]}, "e": {"b": [0.1]}, "f": {"a": [0.9], "b": [0.5]}}
    folder = scores(cells)
    assert as_json(cli, folder)["micro_f1"]["average_ranks"] == {"a": 1, "b": 2, "c": 3}
    assert "Learner d e* f* Average rank" in text(cli, folder)
    worst = as_json(cli, folder, "--missing", "worst")["micro_f1"]
    assert worst["ranks"]["e"] == {"a": 2.5, "b": 1, "c": 2.5}
    assert worst["average_ranks"] == pytest.approx({"a": 4.5 / 3, "b": 5 / 3, "c": 8.5 / 3})
    assert worst["means"]["e"] == {"b": 0.1}


def test_a_learner_that_never_finished_ranks_last_but_one_without_the_metric_does_not(cli):
    rows = ["d,a,0,0,micro_f1,0.5", "d,a,0,0,n_rules,3", "d,b,0,0,micro_f1,0.4", "d,slow,0,0,micro_f1,"]
    write("scores.csv", "\n".join(["dataset,learner,repeat,fold,metric,value", *rows]))
    result = as_json(cli, ".", "--missing", "worst", "--metric", "micro_f1", "--metric", "n_rules")
    assert result["micro_f1"]["average_ranks"] == {"a": 1, "b": 2, "slow": 3}
    assert "b" not in result["n_rules"]["average_ranks"]


def test_learners_are_chosen_by_name_title_or_pattern_and_shown_in_that_order(cli, runs):
    def chosen(*names):
        options = [word for name in names for word in ("--learner", name)]
        return list(run_json(cli, runs / "grid", *options)["titles"].values())

    assert (
        chosen("br_pos[alpha=1]") == chosen("br_pos(RidgeClassifier)[alpha=1]") == ["br_pos(RidgeClassifier)[alpha=1]"]
    )
    assert chosen("*=8, pruning=f*", "*=?, pruning=True]") == [
        f"br_pos[min_positives={n}, pruning={pruning}]" for n, pruning in ((8, False), (2, True), (8, True))
    ]
    assert list(run_json(cli, runs / "first", "--learner", "BR⁺", "--control", "Baseline")["titles"]) == [
        "baseline",
        "br_pos",
    ]
    assert "one learner" in cli("report", runs / "grid", "--control", "br_pos*", status=2).stderr
    assert list(run_json(cli, runs / "first", "--order", "rank")["titles"]) == ["br_pos", "baseline"]


def test_display_names_replace_the_stored_ones_and_must_differ(cli, runs):
    renames = ["--rename", "br_pos[alpha=1]=Ridge, α=1", "--rename", "demo-faults=Faults"]
    words = text(cli, runs / "grid", *renames, "--control", "Ridge, α=1", "--dataset", "Faults")
    assert "on Faults" in words
    assert not re.search(r"demo-faults|alpha=1\]", words)
    assert "2 learners" in cli("report", runs / "first", "--rename", "br_pos=Baseline", status=2).stderr
    assert "did you mean 'br_pos'" in cli("report", runs / "first", "--rename", "br_pso=X", status=2).stderr


def test_vary_gives_a_line_for_each_value_of_the_second_parameter(cli, runs):
    means = as_json(cli, runs / "grid")["micro_f1"]["means"]["demo-faults"]
    words = text(cli, runs / "grid", "--vary", "min_positives", "--metric", "micro_f1", "--figures", "f")
    rows = [
        f"{n} " + " ".join(f"{100 * means[f'br_pos[min_positives={n}, pruning={p}]']:.2f}" for p in (True, False))
        for n in (2, 8, 30)
    ]
    assert re.search("min_positives pruning=True pruning=False [- ]+" + " ".join(rows), words)
    assert Path("f/grid-micro_f1-by-min_positives.pdf").is_file()
    assert "alpha br_pos(RidgeClassifier)" in text(cli, runs / "grid", "--vary", "alpha")
    assert "did you mean 'pruning'" in cli("report", runs / "grid", "--vary", "prunin", status=2).stderr
    assert "no parameter varies" in cli("report", runs / "first", "--vary", "pruning", status=2).stderr


def test_vary_shows_a_control_from_outside_the_grid_as_a_level(cli, runs):
    published = write("p.csv", HEADER + "demo-faults,Theirs,micro_f1,0.4321")
    options = ["--published", published, "--control", "Theirs†", "--metric", "micro_f1", "--figures", "f"]
    words = text(cli, runs / "grid", "--vary", "min_positives", *options)
    assert re.search(r"pruning=False Theirs† [- ]+2 \S+ \S+ 43.21 8 \S+ \S+ 43.21 30 \S+ \S+ 43.21", words)
    assert re.search("Theirs† is shown for comparison. †", words)


def test_the_demo_opens_with_a_significant_difference(cli):
    cli("run", ROOT / "configs" / "quickstart.yaml", "--jobs", 1)
    opening = text(cli, "results/quickstart", "--metric", "micro_f1", "--figures", "f")[:300]
    assert re.search("In short: .* ranks first over 8 data sets.* significantly better than .*Baseline", opening)
    assert Path("f/quickstart-micro_f1-ranks.png").is_file()


def test_a_grid_and_its_parameters_can_be_named_and_renamed(cli, runs):
    renames = ["--rename", "br_pos(RidgeClassifier)=Ridge", "--rename", "alpha=λ"]
    options = [runs / "grid", *renames, "--learner", "Ridge"]
    assert list(run_json(cli, *options)["titles"].values()) == ["Ridge[λ=1]", "Ridge[λ=1000]"]
    assert "of Ridge against λ" in text(cli, *options, "--vary", "alpha")
    assert len(run_json(cli, runs / "grid", "--learner", "br_pos")["titles"]) == 8


def test_a_printed_name_means_our_learner_and_not_a_published_namesake(cli, runs):
    options = [runs / "first", "--published", write("p.csv", HEADER + "demo-wine,Baseline,micro_f1,0.9")]
    assert list(run_json(cli, *options, "--learner", "Baseline")["titles"]) == ["baseline"]
    assert list(run_json(cli, *options, "--learner", "Baseline†")["titles"]) == ["Baseline†"]


def test_data_sets_that_not_all_finished_can_be_hidden(cli):
    folder = scores({"d": {"a": [0.9], "b": [0.5]}, "e": {"b": [0.1]}})
    assert list(as_json(cli, folder, "--missing", "hide")["micro_f1"]["means"]) == ["d"]


def test_means_are_taken_before_rounding_and_a_better_mean_is_named(cli):
    folder = scores(
        {"d": {"a": [0.104], "b": [0.09]}, "e": {"a": [0.104], "b": [0.09]}, "f": {"a": [0.109], "b": [0.9]}}
    )
    assert "a ranks first over 3 data sets, with a mean Micro F1 of 11%. b has the best mean." in text(
        cli, folder, "--digits", 0
    )
