"""The share of scored rules' words that fail on new rows: python -m scripts.junk_words FOLDER.

FOLDER holds mwml, netflix and goemotions, each as train.csv and test.csv. A rule's word is judged if five or more test
rows have it. It is junk if its points worsen the log loss there, and it fails to double or halve the label's odds.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

import mlrules
from mlrules.data.dataset import Dataset
from mlrules.learners.estimator import Learner
from mlrules.learners.scored.regression import log_loss
from mlrules.models.condition import Words
from mlrules.models.scoreboard import Scoreboard

_LISTS = dict.fromkeys(("country", "cast", "director"), "list")
_WORDS = dict.fromkeys(("title", "description"), "words")
TABLES: dict[str, dict[str, Any]] = {
    "mwml": {"labels": {"tag_column": "tags"}, "columns": _WORDS},
    "netflix": {"labels": {"tag_column": "listed_in"}, "columns": _WORDS | _LISTS},
    "goemotions": {"labels": {"tag_column": "tags"}, "columns": {"text": "words"}},
}
_FEWEST_ROWS = 5
_N_SAMPLES = 3


def truth_for(model: Learner, test: Dataset) -> np.ndarray:
    """The test rows' labels, in the model's order."""
    _, labels = test.to_frames()
    return labels.reindex(columns=list(model.model_.labels), fill_value=0).to_numpy()


def count_junk(fitted: Learner, test: Dataset) -> tuple[int, int]:
    """The words that are junk, and all that can be judged."""
    model = fitted.model_
    assert isinstance(model, Scoreboard)
    table, Y = fitted.model_rows(test), truth_for(fitted, test)
    log_odds = model.point * model.tally(table).points.T + model.intercepts
    n_junk = n_judged = 0
    for rule in model.rules:
        group, *others = rule.body
        if others or not isinstance(group, Words):
            continue
        for first in range(0, len(group.words), group.n_texts):
            has_word = table.has_any(group.words[first : first + group.n_texts])
            if has_word.sum() < _FEWEST_ROWS:
                continue
            for label, points in rule.points:
                n_judged += 1
                n_junk += _is_junk(Y[:, label], log_odds[:, label], has_word, model.point * points)
    return n_junk, n_judged


def _is_junk(truth: np.ndarray, log_odds: np.ndarray, has_word: np.ndarray, weight: float) -> bool:
    with_points = log_loss(truth[has_word], log_odds[has_word]).sum()
    without = log_loss(truth[has_word], log_odds[has_word] - weight).sum()
    inside, outside = truth[has_word], truth[~has_word]
    odds, usual_odds = ((part.sum() + 1e-9) / (len(part) - part.sum() + 1e-9) for part in (inside, outside))
    return bool(with_points > without and np.sign(weight) * np.log(odds / usual_odds) < np.log(2))


def junk_share(samples: list[Dataset], test: Dataset) -> float:
    counts = [count_junk(mlrules.ScoredRules().fit(sample), test) for sample in samples]
    n_junk, n_judged = np.sum(counts, axis=0)
    return n_junk / max(n_judged, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    shares = {}
    for name, options in TABLES.items():
        train, test = (
            mlrules.load(folder / name / f"{part}.csv", blank_tags="none", **options) for part in ("train", "test")
        )
        orders = (np.random.default_rng(seed).permutation(len(train)) for seed in range(_N_SAMPLES))
        samples = [train.take(np.sort(order[:1000])) for order in orders]
        shares[name] = [junk_share(samples, test), junk_share([train], test)]
    shares["mean"] = np.mean(list(shares.values()), axis=0).tolist()
    print(tabulate([[name, *row] for name, row in shares.items()], ["", "1,000 rows", "all rows"], floatfmt=".1%"))


if __name__ == "__main__":
    main()
