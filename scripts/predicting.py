"""Time a model at work on goemotions' texts, beside pandas, TF-IDF and a linear model: CPU time on one thread.

    python scripts/predicting.py [--models FOLDER] [CASE ...]

With --models, the two fitted models are kept there for the next call. Remove them once the learner has changed.
"""

import argparse
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import joblib
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import mlrules

COPIES = 5
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# Each case with the ratio that it should not exceed.
LIMITS = {"file": 0.7, "explained": 2, "row": 3}
# What a user would write in place of `mlrules predict`.
PIPELINE = """
import sys, joblib, pandas as pd
pipeline, labels = joblib.load(sys.argv[1])
rows = pd.read_csv(sys.argv[2], keep_default_na=False)
predicted = pd.DataFrame(pipeline.predict(rows["text"]), rows["id"], labels)
predicted.to_csv(sys.argv[3])
"""


def fit_both(train: Path, folder: Path) -> None:
    if not (folder / "model.json").exists():
        data = mlrules.load(train, {"tag_column": "tags"})
        mlrules.save_model(mlrules.ScoredRules(random_state=1).fit(data), folder / "model.json")
    if not (folder / "pipeline.joblib").exists():
        rows = pd.read_csv(train, keep_default_na=False)
        Y = rows["tags"].str.get_dummies(",")
        # All linear models predict alike, and this one is the quickest to fit.
        pipeline = make_pipeline(TfidfVectorizer(max_features=2000), RidgeClassifier(solver="lsqr"))
        joblib.dump((pipeline.fit(rows["text"], Y), list(Y.columns)), folder / "pipeline.joblib")


def process_seconds(*arguments: str | Path) -> float:
    """Of a whole Python process, with its imports."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def in_turns(ours: Callable[[], float], theirs: Callable[[], float], repeats: int) -> tuple[float, float]:
    """The least time of each. They take turns, so that a busy spell on the machine slows both."""
    our_times, their_times = zip(*((ours(), theirs()) for _ in range(repeats)), strict=True)
    return min(our_times), min(their_times)


def time_file(rows: pd.DataFrame, models: Path, flags: list[str]) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        new, output = Path(folder, "new.csv"), Path(folder, "predicted.csv")
        pd.concat([rows] * COPIES).to_csv(new, index=False)
        command = ["-m", "mlrules", "predict", models / "model.json", new, "--output", output, "--force"]
        return in_turns(
            lambda: process_seconds(*command, *flags),
            lambda: process_seconds("-c", PIPELINE, models / "pipeline.joblib", new, output),
            repeats=2,
        )


def time_row(rows: pd.DataFrame, models: Path) -> tuple[float, float]:
    """The mean over 200 different rows, each in a frame of its own."""
    model = mlrules.load_model(models / "model.json")
    pipeline, _ = joblib.load(models / "pipeline.joblib")
    frames = [rows.iloc[[row]] for row in range(200)]

    def seconds(predict: Callable[[pd.DataFrame], object]) -> float:
        return timeit.timeit(lambda: list(map(predict, frames)), timer=time.process_time, number=1) / len(frames)

    with threadpool_limits(1):
        return in_turns(
            lambda: seconds(model.predict), lambda: seconds(lambda frame: pipeline.predict(frame["text"])), repeats=5
        )


def compare(case: str, rows: pd.DataFrame, models: Path) -> None:
    if case == "row":
        title, (ours, theirs) = "model.predict on one row of a frame", time_row(rows, models)
    else:
        flags = ["--as-tags", "--explain"] if case == "explained" else []
        title = " ".join(["predict", *flags, f"on {COPIES * len(rows):,} texts"])
        ours, theirs = time_file(rows, models, flags)
    print(
        f"{title}: {ours:.3g} s, the pipeline {theirs:.3g} s, "
        f"{ours / theirs:.2f} times its time (at most {LIMITS[case]})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(LIMITS)}; by default all")
    parser.add_argument("--models", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(LIMITS):
        parser.error(f"unknown case {min(unknown)!r}; choose from {', '.join(LIMITS)}")
    train = Path(os.environ.get("MLRULES_TABLES", ""), "goemotions", "train.csv")
    if not train.exists():
        print("Predicting is skipped: set MLRULES_TABLES to the folder that has goemotions/train.csv")
        return
    logging.disable(logging.WARNING)
    rows = pd.read_csv(train, usecols=["id", "text"], keep_default_na=False)
    with tempfile.TemporaryDirectory() as scratch:
        models = arguments.models or Path(scratch)
        models.mkdir(parents=True, exist_ok=True)
        fit_both(train, models)
        for case in arguments.cases or LIMITS:
            compare(case, rows, models)


if __name__ == "__main__":
    main()
