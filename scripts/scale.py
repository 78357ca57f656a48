"""Fit time and peak memory on generated data of mediamill's shape, and with more rows or labels."""

import argparse
import subprocess
import sys
import time

import numpy as np
from measure import peak_megabytes

import mlrules

ROWS, FEATURES, LABELS, CARDINALITY = 43_907, 120, 101, 4.4


def generate(n_rows: int, n_labels: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy labels with Zipf-like frequencies, driven by 20 hidden factors that the features blur."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((n_rows, 20), np.float32)
    X = factors @ rng.standard_normal((20, FEATURES), np.float32) + 2 * rng.standard_normal(
        (n_rows, FEATURES), np.float32
    )
    shares = 1 / (np.arange(n_labels) + 1.5)
    Y = np.empty((n_rows, n_labels), np.uint8)
    for label, share in enumerate(shares * CARDINALITY / shares.sum()):
        drive = factors[:, rng.choice(20, 3, replace=False)].sum(axis=1) + rng.standard_normal(n_rows)
        Y[:, label] = drive > np.quantile(drive, 1 - share)
    return X.astype(float).round(5), Y


def measure(learner: str, n_rows: int, n_labels: int) -> None:
    X, Y = generate(n_rows, n_labels)
    estimator = mlrules.make_learner(learner, random_state=1)
    estimator.fit(X[:50], Y[:50])  # Loads the compiled kernels.
    start = time.perf_counter()
    estimator.fit(X, Y)
    seconds, peak = time.perf_counter() - start, peak_megabytes()
    print(f"| `{learner}` | {n_rows:,} | {n_labels:,} | {seconds:.1f} | {peak:,.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", nargs="*", help="a learner, the rows and the labels; by default the documented cases")
    case = parser.parse_args().case
    if case:
        measure(case[0], int(case[1]), int(case[2]))
    else:
        print("| Learner | Rows | Labels | Fit, s | Peak MB |\n|---|---|---|---|---|", flush=True)
        for name in ("br_pos", "scored_rules", "forest_flat"):
            for rows, labels in [(ROWS // 10, LABELS), (ROWS, LABELS), (ROWS // 10, LABELS * 10)]:
                if name == "scored_rules" and labels > LABELS:  # Its budget of rules grows with the labels.
                    continue
                subprocess.run([sys.executable, __file__, name, str(rows), str(labels)], check=True)
