import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score

import mlrules
from mlrules.metrics import evaluate_stored, registry
from mlrules.reading.summary import summarize
from mlrules.store import LearnerInfo, Manifest, Record, Slot, Store, Unit, encode_unit

RELEASED_RUN = Path(__file__).parents[1] / "fixtures" / "release-0.1.0" / "run"
# The first fold has one of the four labels, and the second has three.
TRUTH = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0]], np.uint8)
FOLDS = [np.array([0, 2]), np.array([1, 3])]


def perfect_run(**evaluation):
    """A run of two perfect predictors, of which `tuner` tunes a setting and its threshold."""
    evaluation = {"splitter": "mulan", "folds": 2, "repeats": 1, "seed": 1, "zero_division": "zero"} | evaluation
    store = Store(Path("run"))
    scores = {}
    for learner in ("tuner", "plain"):
        for fold, rows in enumerate(FOLDS):
            truth = TRUTH[rows]
            arrays = {"rows": rows, "truth": truth, "predicted": truth, "scores": truth / 2, "order": np.arange(4)}
            provenance = {"tunes_threshold": False}
            if learner == "tuner":
                provenance = {"tunes_threshold": True, "chosen": {"depth": 5 + fold, "threshold": 0.25}}
            record = Record(measures={}, predict_seconds=0, provenance=provenance)
            slot = Slot("toy", learner, 0, fold, f"{learner}{fold}")
            store.write_unit(slot.key, encode_unit(Unit(record, arrays), None))
            values = evaluate_stored(["macro_f1"], arrays, evaluation["zero_division"])
            scores[slot] = values | {"fit_seconds": 1, "mine.my_loss": len(learner) + learner.count("t")}
    store.write_scores(scores.items())
    manifest = Manifest(
        name="toy",
        metrics=["macro_f1", "mine.my_loss"],
        evaluation=evaluation,
        datasets={"toy": {"instances": 4, "labels": 4, "imbalance": 7 / 3, "label_names": list("abcd")}},
        learners={name: LearnerInfo(name) for name in ("tuner", "plain")},
        slots=list(scores),
    )
    store.write_manifest(manifest)
    return store.folder


def report_text(cli, *arguments):
    return " ".join(cli("report", *arguments).stdout.split())


def test_absent_labels_cost_nothing_unless_that_is_asked_for(cli):
    assert mlrules.load_results(perfect_run(zero_division="zero")).means("macro_f1").at["toy", "plain"] == 0.5
    assert mlrules.load_results(perfect_run(zero_division="absent")).means("macro_f1").at["toy", "plain"] == 1
    assert ">nan<" not in cli("report", "run", "--format", "html").stdout


def test_the_report_says_when_only_some_tune_their_threshold(cli):
    assert "tuned for tuner, but not for plain" in report_text(cli, perfect_run())
    assert "but not for" not in report_text(cli, "run", "--learner", "tuner")
    text = report_text(cli, perfect_run(threshold=0.3))
    assert "scores are cut at 0.3" in text
    assert "but not for" not in text


def test_a_learner_that_ran_elsewhere_is_not_said_to_be_untuned(cli):
    store = Store(perfect_run())
    manifest = store.read_manifest()
    manifest.learners["plain"] = LearnerInfo("plain", "Elsewhere")
    store.write_manifest(manifest)
    text = report_text(cli, "run")
    assert "The labels of plain were decided elsewhere" in text
    assert "but not for" not in text


@pytest.mark.parametrize("splitter", ["holdout", "date"])
def test_a_single_split_gives_its_share(cli, splitter):
    assert "25%" in cli("report", perfect_run(splitter=splitter, test_share=0.25)).stdout


def test_chosen_settings_and_statistics_are_reported(cli):
    text = report_text(cli, perfect_run())
    assert "toy tuner depth 5 (1 fit), 6 (1 fit) toy tuner threshold 0.25 (2 fits)" in text
    assert "toy 4 – 4 – – – 2.33" in text
    assert "0.25 (2 fits)" in cli("report", "run", "--format", "html").stdout
    chosen = mlrules.load_results("run").chosen
    assert chosen[chosen.setting == "depth"].value.tolist() == [5, 6]


def test_a_report_reads_a_users_metric_and_never_runs_it(cli, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    registry.register("mine.other", lambda truth, predicted: pytest.fail("the report ran the user's code"))
    (run,) = json.loads(cli("report", perfect_run(), "--format", "json").stdout)["runs"]
    assert run["metrics"]["mine.my_loss"]["average_ranks"] == {"plain": 1, "tuner": 2}
    assert "Add mine.other to the config's metrics" in report_text(cli, "run", "--metric", "mine.other")


def test_predictions_come_in_the_order_of_the_data(cli):
    predictions = mlrules.load_results(perfect_run()).predictions("toy", "plain")
    assert predictions.truth.index.tolist() == [(0, 0), (1, 1), (0, 2), (1, 3)]
    assert predictions.predicted.to_numpy().tolist() == TRUTH.tolist()
    assert predictions.scores["a"].tolist() == [0.5, 0.5, 0.5, 0]
    Path("run/units/plain1.npz").unlink()
    with pytest.raises(mlrules.InputError, match="fold 1 is missing"):
        mlrules.load_results("run").predictions("toy", "plain")


def test_the_releases_run_loads(tmp_path):
    results = mlrules.load_results(RELEASED_RUN)
    truth, predicted, _ = results.predictions("parcels", "baseline")
    stored = results.scores.query("dataset == 'parcels' and learner == 'baseline' and metric == 'micro_f1'")
    assert stored.value.tolist() == pytest.approx(
        [f1_score(truth.loc[fold], predicted.loc[fold], average="micro") for fold in (0, 1)]
    )
    assert results.chosen.empty
    assert results.failures.empty
    assert results.datasets.at["parcels", "instances"] == len(truth)
    results.save_model("parcels", "baseline", tmp_path / "model.json", fold=1)
    assert str(mlrules.load_model(tmp_path / "model.json").model_) == str(results.model("parcels", "baseline", fold=1))
    with pytest.raises(mlrules.InputError, match="no model is stored"):
        results.model("parcels", "tree")
    with pytest.raises(mlrules.InputError, match="did you mean 'baseline'"):
        results.model("parcels", "baselin")


def test_imbalance_is_the_mean_ratio_over_labels_that_occur(tmp_path):
    (tmp_path / "toy.csv").write_text("x,a,b,c,d\n1.5,1,0,0,0\n2.5,1,1,0,0\n0.5,1,0,0,0\n7.5,0,0,1,0\n")
    assert summarize(mlrules.load(tmp_path / "toy.csv", {"last": 4}))["imbalance"] == pytest.approx((1 + 3 + 3) / 3)


def test_the_command_gives_statistics(cli):
    Y = mlrules.load("planted").Y
    cells = cli("datasets", "statistics", "planted").stdout.splitlines()[-1].split()
    assert cells[:2] == ["planted", str(len(Y))]
    assert cells[4:7] == [f"{Y.sum(axis=1).mean():.3f}", f"{Y.mean():.3f}", str(len(np.unique(Y, axis=0)))]
    assert "did you mean 'yeast'" in cli("datasets", "statistics", "yeest", status=2).stderr
