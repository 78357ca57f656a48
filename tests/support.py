"""What several test modules need."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st
from scipy import sparse

from mlrules.data.table import Feature, Table
from mlrules.data.tokenisers import plain_text, spaced_words
from mlrules.datasets import catalog
from mlrules.experiment.engine.worker import OpenTask
from mlrules.learners.named import LEARNERS, make_learner

ROOT = Path(__file__).parents[1]
SAVED_LEARNERS = [name for name in LEARNERS if not make_learner(name).runs_foreign_code()]
FIXTURES = ROOT / "tests" / "fixtures"
SMALL = ["emotions", "scene", "yeast", "genbase", "medical", "enron", "cal500"]
LARGE = ["corel16k", "bibtex", "corel5k"]
seeds = st.integers(0, 10**6)


def require(*names):
    for name in names:
        if not catalog.is_present(name):
            pytest.skip(f"{name} is not on this machine; fetch it or set MLRULES_DATA")


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def published(name):
    return pd.read_csv(ROOT / "scripts" / "paper" / "published" / f"{name}.csv")


def awkward_table(rng, most_rows=150, missing=True):
    """A small table with ties, constant, nominal and sparse columns and missing values, and its dense values."""
    n = int(rng.integers(3, most_rows))
    columns = [
        (rng.normal(size=n), 0),
        (rng.integers(-2, 3, n), 0),
        (np.full(n, 4), 0),
        (rng.integers(4, size=n), 5),
        (rng.random(n) < 0.2, 2),
        (rng.normal(size=n).round(1) * (rng.random(n) < 0.3), 0),
        (rng.random(n) < 0.5, 0),
    ]
    columns = [columns[i] for i in rng.integers(len(columns), size=rng.integers(1, 8))]
    X = np.column_stack([values for values, _ in columns]).astype(float)
    if missing:
        X[rng.random(X.shape) < rng.choice([0, 0, 0.15, 0.6], size=X.shape[1])] = np.nan
    features = tuple(
        Feature(f"f{i}", "nominal" if k else "numeric", tuple("abcde"[:k])) for i, (_, k) in enumerate(columns)
    )
    return Table(sparse.csr_array(X) if rng.random() < 0.5 else X, features), X


def read_scores(folder):
    """A run's scores without the times."""
    scores = pd.read_csv(Path(folder) / "scores.csv")
    return scores[scores.metric != "fit_seconds"].reset_index(drop=True)


def write(path, text):
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def short_id(value):
    """Archives hold the time, and parallel workers must agree on the tests' names."""
    return "bytes" if isinstance(value, bytes) else ascii(value)[:25]


def write_config(learners="baseline", datasets="planted", metrics=None, path="c.yaml", more="", **evaluation):
    """Write a study's file. Each value is YAML, and `more` has further lines."""
    settings = ", ".join(f"{key}: {value}" for key, value in evaluation.items())
    lines = [f"datasets: {datasets}", f"learners: {learners}", f"evaluation: {{{settings}}}", more]
    return write(path, "\n".join([*lines, f"metrics: {metrics}" if metrics else ""]))


def perform(task, data):
    """A task's units, made in this process."""
    opened = OpenTask(task, data, is_alone=True)
    for job in task.jobs:
        opened.get_ready(job)
    return [opened.make(job) for job in task.jobs]


_WORDS = ["no", "No", "refund", "Refunds", "won't", "C++", "3.1", "Straße", "ЖУК", "жук", "Σας", "दिन", "한국", "ℹ️"]
_OTHERS = ["退款", "กิน", "😂", "🇩🇪", "e\u0301", "Ｅ\u0301", "ﬁ", "İ"]
_OTHERS += ["<b>", '<a b="no">', "＜i no＞", "&amp;", "www.no"]
_GAPS = [*" " * 8, "", "  ", ", ", "-", "_", "'", "? ", "\n", "\u00a0", "%", "*", "\\", "<", ">", "@", "."]


def untidy_texts(random, n_rows):
    """Short and long ones, with words that recur, markup, several scripts and odd punctuation."""
    texts = []
    for _ in range(n_rows):
        pieces = random.sample(_WORDS, 3) * 3 + random.sample(_OTHERS, 3)
        texts.append("".join(random.choice(pieces) + random.choice(_GAPS) for _ in range(random.randrange(25))))
    return texts


def phrases_from(random, texts, n_phrases):
    """Words, prefixes and phrases that these texts have, each with a place where they may not."""
    worded = [words for text in texts if (words := spaced_words(plain_text(text)))] or [["no"]]
    phrases = []
    for words in random.choices(worded, k=n_phrases):
        run = words[random.randrange(len(words)) :][: random.randint(1, 3)]
        run = [word[: random.randint(1, len(word))] + "*" if random.random() < 0.3 else word for word in run]
        phrases.append((" ".join(run), random.choice(["", "start", "twice"])))
    return list(dict.fromkeys(phrases))
