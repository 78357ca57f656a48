"""Agreement with the papers, on their data."""

import re
import subprocess
import sys

import numpy as np
import pytest

import mlrules
from mlrules.learners.training import Training
from mlrules.models.analysis import analyze
from tests.support import LARGE, ROOT, SMALL, published, read_scores, require, write


def gaps_to_the_paper(tmp_path, learners, measures=("micro_f1",)):
    require(*SMALL)
    text = f"datasets: {SMALL}\nlearners: {learners}\nevaluation: {{splitter: mulan, zero_division: mulan}}"
    folder = mlrules.run(write(tmp_path / "c.yaml", text), output=tmp_path, jobs=1).folder
    ours, theirs = (
        scores[scores.metric.isin(measures)].groupby(["learner", "dataset", "metric"]).value.mean()
        for scores in (read_scores(folder), published("rules_performance"))
    )
    assert len(ours) == 7 * len(learners) * len(measures)
    return 100 * (ours - theirs[ours.index]).abs()


def test_br_and_stacking(tmp_path):
    gaps = gaps_to_the_paper(
        tmp_path, ["br_pos", "sbr_pos_abstain", "sbr_pos_default", "sbr_y_abstain", "sbr_y_default"]
    )
    assert gaps.mean() <= 1.5
    assert (gaps > 3).sum() <= 3


def test_mixed_heads_and_gibbs(tmp_path):
    measures = ["micro_precision", "micro_recall", "micro_f1"]
    gaps = gaps_to_the_paper(tmp_path, ["br_both", "sbr_both_abstain", "sbr_both_default", "sbr_gibbs"], measures)
    assert gaps["br_both", :, "micro_f1"].mean() <= 6
    assert gaps.drop("br_both").drop("genbase", level="dataset").mean() <= 2.2


def test_seco(tmp_path):
    assert gaps_to_the_paper(tmp_path, ["seco_both"]).mean() <= 2.5


def test_model_sizes_match_table_5():
    require(*SMALL, *LARGE)
    table = published("rules_model_statistics").query("table == 5 and pruned == True")
    theirs = table.set_index(["learner", "name", "dataset"]).value.sort_index()
    ours = {}
    for name in SMALL + LARGE:
        data = mlrules.load(name)
        ours[name] = analyze(
            mlrules.make_learner("sbr_pos_abstain")._learn(Training.of(data.table, data.Y, data.label_names), 1),
            as_learned=True,
        )
    for learner, part in {"br_pos": "base", "sbr_pos": "stacked"}.items():
        for statistic in ("rules_per_label", "conditions_per_rule"):
            printed = theirs[learner, statistic].drop("mediamill", errors="ignore")
            assert np.mean([abs(ours[name][part][statistic] / value - 1) for name, value in printed.items()]) <= 0.15


def test_columns_11_to_13_divide_by_all_labels():
    require("medical", "enron")
    theirs = published("rules_model_statistics").query("table == 5 and pruned == False and learner == 'sbr_pos'")
    for name in ("medical", "enron"):
        model = mlrules.make_learner("sbr_pos_default", pruning=False).fit(mlrules.load(name)).rules_
        printed = (
            theirs[(theirs.dataset == name) & theirs.name.str.startswith("share_rulesets")].set_index("name").value
        )
        ours = analyze(model, as_learned=True)["stacked"]
        assert [ours[statistic] for statistic in printed.index] == pytest.approx(printed.tolist(), abs=0.0001)


def test_trees_and_forests(tmp_path):
    names = ["emotions", "yeast", "medical", "enron"]
    require(*names)
    metrics = ["hamming_loss", "clus_macro_auroc", "clus_macro_auprc", "clus_weighted_auprc", "clus_pooled_auprc"]
    learners = ["tree_flat", "tree_single", "tree_pct", "forest_flat", "forest_complete"]
    text = f"datasets: {names}\nlearners: {learners}\nmetrics: {metrics}\nevaluation: {{splitter: given}}"
    folder = mlrules.run(write(tmp_path / "c.yaml", text), output=tmp_path, jobs=1).folder
    both = read_scores(folder).merge(published("hierarchy_performance"), on=["dataset", "learner", "metric"])
    assert len(both) == 100
    gaps = (both.value_x - both.value_y).abs().groupby(both.learner.str.startswith("forest")).mean()
    assert gaps[True] <= 0.015
    assert gaps[False] <= 0.03


def test_the_reproduction_writes_its_pages(tmp_path):
    require("emotions", "genbase")
    command = [sys.executable, "-m", "scripts.paper", "--quick", "emotions", "genbase", "--output", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    summary, tables = ((tmp_path / name).read_text("utf-8") for name in ("README.md", "rules-paper.md"))
    assert re.search(
        r"Stacking with \+ heads beats conventional rules .*\(abstract\) +\| Inconclusive ", summary
    )  # Two data sets.
    assert "inferred from these same tables" in summary
    assert "Our checks lack mediamill" in summary
    assert "There, 0% of the stacked conditions test labels" in (tmp_path / "claims.md").read_text("utf-8")
    ours = read_scores(tmp_path / "rules-paper").query(
        "metric == 'micro_f1' and dataset == 'emotions' and learner == 'br_pos'"
    )
    assert f"{100 * ours.value.mean():.1f} / 61.0 (" in tables
    pages = "".join(page.read_text("utf-8") for page in tmp_path.glob("*.md"))
    shown = set(re.findall(r"\(figures/(.+)\)", pages))
    assert "emotions-hierarchies.png" in shown
    assert {path.name for path in (tmp_path / "figures").iterdir()} == shown


def test_scored_rules_beat_the_papers_best(tmp_path):
    require(*SMALL)
    text = f"datasets: {SMALL}\nlearners: scored_rules\nevaluation: {{splitter: mulan}}"
    folder = mlrules.run(write(tmp_path / "c.yaml", text), output=tmp_path, jobs=2).folder
    means = read_scores(folder).groupby(["metric", "dataset"]).value.mean()
    n_labels = published("datasets").query("paper == 'rules'").set_index("dataset").labels
    best = published("rules_performance").query("metric == 'micro_f1'").groupby("dataset").value.max()
    assert means["micro_f1"].mean() >= 0.715
    assert (means["n_conditions"] / n_labels[SMALL]).mean() <= 10
    assert all(means["micro_f1", d] >= best[d] - (0.02 if d in ("genbase", "medical") else 0.01) for d in SMALL)
