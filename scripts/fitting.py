"""Time scored rules beside gradient boosting, and with ever more labels. CPU time on one thread."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scale import LABELS, generate
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

import mlrules


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def beside_boosting() -> None:
    X, Y = generate(20_000, LABELS)
    Y = Y[:, :12]
    mlrules.ScoredRules().fit(X[:100], Y[:100])  # Loads the compiled kernels.
    ours = seconds(lambda: mlrules.ScoredRules().fit(X, Y))
    theirs = seconds(lambda: [HistGradientBoostingClassifier(random_state=1).fit(X, y) for y in Y.T])
    print(f"20,000 × 120, 12 labels: {ours:.1f} s, {ours / theirs:.2f} of gradient boosting's time for each label")


def tagged_texts(n_rows: int, n_tags: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Each row has two tags, mostly with a word for each among ten common ones."""
    rng = np.random.default_rng(0)
    tags = rng.integers(n_tags, size=(n_rows, 2))
    Y = np.zeros((n_rows, n_tags), np.uint8)
    np.put_along_axis(Y, tags, 1, axis=1)
    common = rng.zipf(1.3, (n_rows, 10)) % 5000
    texts = []
    for words, of_row in zip(common, tags, strict=True):
        cues = [f"cue{tag}x" for tag in of_row if rng.random() < 0.8]
        texts.append(" ".join([*(f"word{word}x" for word in words), *cues]))
    return pd.DataFrame({"text": texts}), Y


def with_many_tags() -> None:
    for n_tags in (200, 2000):
        X, Y = tagged_texts(20_000, n_tags)
        model = mlrules.ScoredRules()
        taken = seconds(lambda: model.fit(X, Y))  # noqa: B023
        n_never = np.count_nonzero(~model.predict(X).any(axis=0))
        print(f"20,000 texts, {n_tags:,} tags: {taken:.1f} s; {n_never} are never predicted")


if __name__ == "__main__":
    with threadpool_limits(1):
        beside_boosting()
        with_many_tags()
