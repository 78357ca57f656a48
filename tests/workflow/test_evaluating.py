import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import mlrules
from tests.support import FIXTURES

RELEASE = FIXTURES / "release-0.1.0"
PARCELS = RELEASE / "train.csv"
MODELS = sorted((RELEASE / "models").glob("*.json"))
SCORED = RELEASE / "models" / "scored_rules.json"


def parcels():
    return pd.read_csv(PARCELS, sep=";", dtype=str, keep_default_na=False)


def truth_and_prediction(cli, model, path):
    predicted = pd.read_csv(io.StringIO(cli("predict", model, path).stdout)).drop(columns="parcel_id")
    truth = pd.read_csv(path, sep=";").tags.str.get_dummies(", ")
    names = sorted({*truth, *predicted})
    return truth.reindex(columns=names, fill_value=0), predicted.reindex(columns=names, fill_value=0)


@pytest.mark.parametrize("model", MODELS, ids=lambda path: path.stem)
def test_it_agrees_with_scikit_learn_on_what_predict_writes(cli, model):
    frame = parcels()
    frame["tags"] = np.where(frame.index < 30, "brand new", frame.tags)
    frame.to_csv("d.csv", sep=";", index=False)
    truth, predicted = truth_and_prediction(cli, model, "d.csv")
    done = cli("evaluate", model, "d.csv", "--json", "--errors", "e.csv")
    result = json.loads(done.stdout)
    assert result["rows"] == len(frame) and result["unknown_labels"] == {"brand new": 30}
    assert "'brand new' (30 rows)" in done.stderr
    assert result["metrics"]["subset_accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert result["metrics"]["hamming_loss"] == pytest.approx(metrics.hamming_loss(truth, predicted))
    for average in ("micro", "macro"):
        expected = metrics.precision_recall_fscore_support(truth, predicted, average=average, zero_division=0)[:3]
        found = [result["metrics"][f"{average}_{name}"] for name in ("precision", "recall", "f1")]
        assert found == pytest.approx(expected)
    labels = pd.DataFrame(result["labels"]).T.loc[truth.columns]
    expected = metrics.precision_recall_fscore_support(truth, predicted, zero_division=0)
    np.testing.assert_allclose(labels[["precision", "recall", "f1", "present"]].T, expected)
    assert labels.predicted.tolist() == predicted.sum().tolist()

    errors = pd.read_csv("e.csv", dtype=str, keep_default_na=False)
    is_wrong = (truth != predicted).any(axis=1)
    errors = errors.sort_values("parcel_id")
    assert errors.parcel_id.tolist() == frame.parcel_id[is_wrong].tolist()
    for row, error in zip(frame.index[is_wrong], errors.to_dict("records"), strict=True):
        for name in truth:
            assert (f"{name}: " in error["why missed"]) == (truth.at[row, name] > predicted.at[row, name])
            assert (name in error["wrongly given"].split(", ")) == (truth.at[row, name] < predicted.at[row, name])
    assert "Micro F1" in cli("evaluate", model, "d.csv").stdout


@pytest.mark.parametrize("name", ["scored_rules", "br_pos", "br_both", "pcr"])
def test_on_the_training_rows_a_rules_two_records_are_the_same(name):
    result = mlrules.evaluate(mlrules.load_model(RELEASE / "models" / f"{name}.json"), PARCELS)
    assert result.rules
    for record in result.rules:
        assert record["covered"] == record["training"]["covered"] == len(result.rule_rows(record["rule"]))
        assert record["training"]["correct"] in (record["correct"], None)


@pytest.fixture
def sizes():
    frame = pd.DataFrame({"size": [1, 2, 8, 9] * 10, "big": [0, 0, 1, 1] * 10, "small": [1, 1, 0, 0] * 10})
    model = mlrules.BinaryRelevance(random_state=1).fit(frame[["size"]], frame[["big", "small"]])
    new = pd.DataFrame({"small": [1, 1, 0], "size": [1, 9, 9], "big": [0, 0, 1]}, index=["a", "b", "c"])
    return model, mlrules.Baseline().fit(frame[["size"]], frame[["big", "small"]] * 0), new


def test_a_hand_worked_frame(sizes):
    model, silent, new = sizes
    result = mlrules.evaluate(model, new, against=silent)
    assert result.errors()[["row", "wrongly given", "missed"]].to_numpy().tolist() == [["b", "big", "small"]]
    assert result.rule_rows(1)[["row", "rule is"]].to_numpy().tolist() == [["b", "wrong"], ["c", "right"]]
    assert result.rules[0]["precision"] == 0.5 and result.rules[0]["training"]["precision"] == 1
    assert result.differences().closer.tolist() == ["this model", "the other", "this model"]


def test_a_model_with_one_more_label_gains_nothing_in_hamming_loss():
    frame = pd.DataFrame({"size": range(6), "tags": ["a", "a", "a", "a", "a, b", "a, typo"]})
    other = mlrules.Baseline().fit(mlrules.load(frame, {"tag_column": "tags"}))
    model = mlrules.Baseline().fit(mlrules.load(frame[:5], {"tag_column": "tags"}))
    result = mlrules.evaluate(model, frame[:5], against=other)
    assert result.metrics["hamming_loss"] == pytest.approx(1 / 10)  # Both miss the one b.
    assert result.against.metrics["hamming_loss"] == pytest.approx(1 / 10)


def test_labels_that_are_not_there_are_not_taken_for_absent(sizes):
    model, _, new = sizes
    with pytest.raises(mlrules.InputError, match="lacks the label column 'big'"):
        mlrules.evaluate(model, new.drop(columns="big"))
    with pytest.raises(mlrules.InputError, match="lacks the model's label 'big'"):
        mlrules.evaluate(model, new, {"names": ["small"]})
    with pytest.raises(mlrules.InputError, match="fitted model"):
        mlrules.evaluate(mlrules.Baseline(), new)
    tagged = new[["size"]].assign(kind=["Small", "Small", "Small"])
    assert mlrules.evaluate(model, tagged, {"tag_column": "kind"}).labels["big"]["present"] == 0


def test_a_rules_rows_and_another_models_differences(cli):
    other = RELEASE / "models" / "baseline.json"
    result = json.loads(cli("evaluate", SCORED, PARCELS, "--json", "--rule", 1, "--against", other).stdout)
    assert len(result["rule_rows"]) == result["rules"][0]["covered"]
    ours, theirs = (truth_and_prediction(cli, model, PARCELS)[1] for model in (SCORED, other))
    differing = parcels().parcel_id[(ours != theirs).any(axis=1)].tolist()
    assert [row["parcel_id"] for row in result["against"]["differences"]] == differing
    assert f"They tag {len(differing)} of" in cli("evaluate", SCORED, PARCELS, "--against", other).stdout
    assert result["rule_rows"][-1]["parcel_id"] in cli("evaluate", SCORED, PARCELS, "--rule", 1).stdout
    assert "no rule 0" in cli("evaluate", SCORED, PARCELS, "--rule", 0, status=2).stderr
    assert "no numbered rules" in cli("evaluate", other, PARCELS, "--rule", 1, status=2).stderr


@pytest.mark.parametrize("name", ["e.csv", "e.xlsx", "e.jsonl", "e.parquet"])
def test_a_list_of_errors_may_be_written_again(cli, name):
    cli("evaluate", SCORED, PARCELS, "--errors", name)
    cli("evaluate", SCORED, PARCELS, "--errors", name)


@pytest.mark.parametrize("name", ["e.csv", "e.tsv", "e.xlsx", "e.jsonl", "e.parquet"])
def test_a_list_without_errors_may_be_written_again(cli, name):
    cli("predict", SCORED, PARCELS, "--output", "predicted.csv")
    predicted = pd.read_csv("predicted.csv").drop(columns="parcel_id")
    pd.concat([parcels().drop(columns="tags"), predicted], axis=1).to_csv("d.csv", sep=";", index=False)
    for _ in range(2):
        assert "0 wrong rows" in cli("evaluate", SCORED, "d.csv", "--errors", name).stderr


def test_a_list_with_someones_notes_is_kept(cli):
    cli("evaluate", SCORED, PARCELS, "--errors", "e.csv")
    pd.read_csv("e.csv").assign(comment="seen").to_csv("e.csv", index=False)
    assert "--force" in cli("evaluate", SCORED, PARCELS, "--errors", "e.csv", status=2).stderr
    assert "seen" in Path("e.csv").read_text()


def test_evaluate_loads_neither_scikit_learn_nor_numba():
    program = """
import sys
from mlrules.cli import main
main(sys.argv[1:], standalone_mode=False)
sys.exit(" ".join({"sklearn", "numba"} & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", program, "evaluate", SCORED, PARCELS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
