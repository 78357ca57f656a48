"""Store what a release promises as test fixtures: models with their predictions, and a run.

Run it with the release's own code on the path, once, and never edit what it writes:

    PYTHONPATH=path/to/release python scripts/pin_release.py tests/fixtures/release-0.3.0
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import mlrules

# The arguments of `fit` for every kind of model and every way in which one predicts.
MODELS = {
    "baseline": ["--learner", "baseline"],
    "br_pos": ["--learner", "br_pos"],
    "br_both": ["--learner", "br_both"],
    "sbr_pos_abstain": ["--learner", "sbr_pos_abstain"],
    "sbr_both_default": ["--learner", "sbr_both_default"],
    "sbr_y_default": ["--learner", "sbr_y_default"],
    "sbr_gibbs": ["--learner", "sbr_gibbs", "--param", "iterations=20"],
    "seco_pos": ["--learner", "seco_pos"],
    "seco_both": ["--learner", "seco_both"],
    "pcr": ["--learner", "pcr"],
    "tree_single": ["--learner", "tree_single"],
    "forest_complete": ["--learner", "forest_complete", "--param", "n_trees=3"],
    "scored_rules": ["--learner", "scored_rules"],
    "scored_strict": ["--min-precision", "heavy=0.8"],
    "scored_given": ["--rules", "given.rules"],
    "scored_carried": ["--from", "models/scored_rules.json", "--rules", "corrected.rules"],
}
RULES = """\
model: scored rules
at least one label: yes
claim needs 20, provisionally 10, strictly
if note mentions any of: "broken", "won't", "订单" then damage +40, claim +10
if insured = yes, weight from 5 to 25 then heavy up to +50
if weight < 3 and route in {air, rail} then heavy -20
if sent > 2024-09-15 then season +?
unless route = sea and weight > 10 then season +3
if weight is missing then never heavy
if route = sea then always claim

later rules:
if [damage] and insured = yes then claim +30
"""
FILLERS = ["please", "thanks", "again", "Grüße", "C++", "won't", "订单", "ग्राहक", "e-mail", "v2.1"]

CONFIG = """\
name: pinned
seed: 3
datasets:
  - {name: parcels, path: train.csv, labels: {tag_column: tags}, columns: {note: words}, blank_tags: none}
  - {name: joined, train: train.csv, test: train.csv, labels: {tag_column: tags}, columns: {note: ignore},
     blank_tags: none}
  - {name: planted, optional: true}
learners:
  - baseline
  - {name: ripper, learner: br_pos, params: {pruning: [true, false]}}
  - {name: tree, learner: br_pos, params: {base_estimator: sklearn.tree.DecisionTreeClassifier}}
metrics: [micro_f1, hamming_accuracy, average_precision]
evaluation: {splitter: mulan, folds: 2, repeats: 1, zero_division: mulan, whole_data: true}
"""


def make_parcels(n_rows: int, seed: int) -> pd.DataFrame:
    """Synthetic parcels whose tags follow a word, a date, a weight and a category."""
    rng = np.random.default_rng(seed)
    sent = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(360, size=n_rows), unit="D")
    weight = rng.uniform(0.1, 30, n_rows).round(1)
    route = rng.choice(["air", "rail", "road", "sea"], n_rows)
    topic = rng.choice(["broken", "Late", "fine", "won't open"], n_rows)
    is_insured = rng.random(n_rows) < 0.4
    tags = pd.DataFrame(
        {
            "damage": (topic == "broken") | (topic == "won't open"),
            "heavy": weight > 19,
            "season": sent > "2024-09-15",
            "claim": ((topic == "broken") & is_insured) | (route == "sea"),
        }
    )
    tags ^= rng.random(tags.shape) < 0.03
    parcels = pd.DataFrame(
        {
            "parcel_id": [f"P-{seed}{row:03}" for row in range(n_rows)],
            "sent": sent,
            "weight": weight,
            "route": route,
            "insured": np.where(is_insured, "yes", "no"),
            "note": [" ".join([word, *rng.choice(FILLERS, 3)]) for word in topic],
            "tags": [", ".join(tags.columns[row]) for row in tags.to_numpy()],
        }
    )
    for column in ("sent", "weight", "route", "note"):
        parcels[column] = parcels[column].mask(rng.random(n_rows) < 0.08)
    return parcels


def save_as_spreadsheet(parcels: pd.DataFrame, path: str) -> None:
    """With semicolons, decimal commas, a unit and the day first."""
    weight = parcels["weight"].map(lambda kg: f"{kg} kg".replace(".", ","), na_action="ignore")
    parcels.assign(weight=weight).to_csv(path, sep=";", index=False, date_format="%d/%m/%Y")


def command(*arguments: str) -> bytes:
    return subprocess.run([sys.executable, "-m", "mlrules", *arguments], check=True, stdout=subprocess.PIPE).stdout


def write_corrections() -> None:
    """The learned rules without those on the route, and with one written by hand."""
    lines = mlrules.to_rules(mlrules.load_model("models/scored_rules.json")).splitlines()
    kept = [line for line in lines if "if route" not in line]
    added = 'if note mentions any of: "brok*", "won\'t open" then claim +7'
    Path("corrected.rules").write_text("\n".join([*kept, added]), "utf-8")


def pin_command_models() -> None:
    Path("given.rules").write_text(RULES, "utf-8")
    reading = ["--tag-column", "tags", "--blank-tags", "none", "--column", "note=words", "--column", "sent=date"]
    for name, arguments in MODELS.items():
        model = f"models/{name}.json"
        if "--from" in arguments:
            write_corrections()
        command("fit", "train.csv", *reading, *arguments, "--output", model)
        command("predict", model, "new.csv", "--scores", "--output", f"models/{name}.csv")
    Path("given.rules").unlink()
    Path("corrected.rules").unlink()


def pin_python_models(train: pd.DataFrame, new: pd.DataFrame) -> None:
    """Models saved from Python: of a frame as pandas reads it, and of an array."""
    train.to_csv("frame-train.csv", index=False)
    new.to_csv("frame-new.csv", index=False)
    X = pd.read_csv("frame-train.csv")
    Y = X.pop("tags").str.get_dummies(", ")
    rows = pd.read_csv("frame-new.csv")
    inputs = {"frame": (X, rows), "array": (X[["weight"]].to_numpy(), rows[["weight"]].to_numpy())}
    expected = {}
    for source, (fitted_on, applied_to) in inputs.items():
        for learner in ("br_pos", "scored_rules"):
            estimator = mlrules.make_learner(learner, random_state=1).fit(fitted_on, Y)
            mlrules.save_model(estimator, f"python/{source}-{learner}.json")
            expected[f"{source}-{learner}"] = {
                "predicted": estimator.predict(applied_to).tolist(),
                "scores": estimator.predict_proba(applied_to).tolist(),
            }
    Path("python-expected.json").write_text(json.dumps(expected), "utf-8")
    Path("frame-train.csv").unlink()


def pin_run() -> None:
    Path("study.yaml").write_text(CONFIG, "utf-8")
    command("run", "study.yaml", "--output", "run", "--jobs", "1")
    Path("run/.lock").unlink(missing_ok=True)
    Path("report.json").write_bytes(command("report", "run", "--format", "json"))


def pin(folder: Path) -> None:
    (folder / "python").mkdir(parents=True)
    os.chdir(folder)
    train, new = make_parcels(160, seed=1), make_parcels(30, seed=2).drop(columns="tags")
    new.loc[0, "route"] = "pigeon"
    # Only the training file shows that the day comes first.
    new["sent"] = new["sent"].map(lambda date: date.replace(day=date.day % 12 + 1), na_action="ignore")
    save_as_spreadsheet(train, "train.csv")
    save_as_spreadsheet(new, "new.csv")
    pin_command_models()
    pin_python_models(train, new)
    pin_run()


if __name__ == "__main__":
    pin(Path(sys.argv[1]))
