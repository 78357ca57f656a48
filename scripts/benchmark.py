"""Measure mlrules beside its peers, on one thread, and print Markdown tables. Linux only.

Weka comes from Debian's `weka` package or from WEKA_JAR. A peer that is not installed is skipped.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import arff
import numpy as np
from scipy import sparse
from tabulate import tabulate

from mlrules.data.dataset import Dataset
from mlrules.data.splits import mulan_folds
from mlrules.datasets.catalog import CATALOG
from mlrules.reading.loading import load_named

HERE = Path(__file__).parent
SMALL = ["emotions", "scene", "yeast", "genbase", "medical", "enron", "cal500"]
FOR_BASELINES = ["scene", "yeast", "medical"]
# The first contender is ours; the speed of the second is compared with it. The last entry is the number of rounds.
SUITES = {
    "ripper": (["br_pos", "jrip", "br_pos from frame"], SMALL, 3),
    "boosting": (["scored_rules", "boomer", "sbr_pos_abstain", "mlrl-seco"], SMALL, 1),
    "forest": (
        ["forest_flat", "sklearn-forest", "forest_flat from frame"],
        [name for name in SMALL if CATALOG[name].split],
        5,
    ),
    "blanks": (["forest_flat from filled blanks", "forest_flat"], ["cellcycle-fun"], 3),
    "cc": (["cc", "sklearn-cc"], FOR_BASELINES, 9),  # They differ by less than one round's noise.
    "lp": (["lp", "skml-lp"], FOR_BASELINES, 3),
    "rakel": (["rakel", "skml-rakel"], FOR_BASELINES, 1),
    "mlknn": (["mlknn", "skml-mlknn"], FOR_BASELINES, 1),
}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def prepare(name: str, folder: Path) -> Dataset:
    """Write the given split, or else four fifths against one, in the forms that the contenders read."""
    data = load_named(name, given_split=bool(CATALOG[name].split))
    test = np.arange(data.n_train, len(data)) if data.n_train else mulan_folds(len(data), 5, seed=1)[0]
    np.save(folder / "n_values", [len(feature.values) for feature in data.table.features])
    for suffix, rows in {"": np.delete(np.arange(len(data)), test), "_test": test}.items():
        X, Y = data.X[rows], data.Y[rows]
        (sparse.save_npz if sparse.issparse(X) else np.save)(folder / f"X{suffix}", X)
        np.save(folder / f"Y{suffix}", Y)
        kinds = [len(feature.values) for feature in data.table.features] + [2] * Y.shape[1]
        attributes = [(f"a{i}", list(map(str, range(n))) if n else "NUMERIC") for i, n in enumerate(kinds)]
        cells = np.hstack([X.toarray() if sparse.issparse(X) else X, Y]).tolist()
        table = [[int(cell) if n else cell for cell, n in zip(row, kinds, strict=True)] for row in cells]
        if sparse.issparse(X):
            table = [{index: cell for index, cell in enumerate(row) if cell} for row in table]
        text = arff.dumps({"relation": name, "attributes": attributes, "data": table})
        (folder / f"data{suffix}.arff").write_text(text)
    return data


def command(contender: str, folder: Path, n_labels: int, peer_python: str) -> list[str | Path]:
    if contender == "jrip":
        jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
        files = [folder / "data.arff", folder / "data_test.arff"]
        return ["java", "-XX:+UseSerialGC", "-cp", jar, HERE / "JRipBenchmark.java", *files, str(n_labels)]
    return [
        peer_python if contender.startswith(("boomer", "mlrl-", "skml-")) else sys.executable,
        HERE / "measure.py",
        contender,
        folder,
    ]


def measure(arguments: list[str | Path]) -> dict[str, float] | None:
    if not shutil.which(arguments[0]):
        return None
    done = subprocess.run(arguments, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if done.returncode:
        print(done.stderr.strip().rpartition("\n")[2], file=sys.stderr)
        return None
    return json.loads(done.stdout.splitlines()[-1])


def in_turns(commands: dict[str, list[str | Path]], n_rounds: int) -> dict[str, dict[str, float]]:
    """Each contender's round with the median fit time. Taking turns spreads a machine's busy spells over all."""
    rounds: dict[str, list[dict[str, float]]] = {}
    for _ in range(n_rounds):
        for contender, arguments in commands.items():
            if result := measure(arguments):
                rounds.setdefault(contender, []).append(result)
            else:
                print(f"{contender} did not run", file=sys.stderr)
    return {name: sorted(results, key=lambda r: r["fit"])[len(results) // 2] for name, results in rounds.items()}


def run_suite(contenders: list[str], datasets: list[str], n_rounds: int, peer_python: str) -> str:
    ours, peer = contenders[:2]
    rows = []
    ratios: dict[str, dict[str, float]] = {}  # For each form of ours: how many times faster than the peer it fits.
    for name in datasets:
        with tempfile.TemporaryDirectory() as folder:
            n_labels = len(prepare(name, Path(folder)).label_names)
            results = in_turns({c: command(c, Path(folder), n_labels, peer_python) for c in contenders}, n_rounds)
        for contender, r in results.items():
            if contender.startswith(ours) and peer in results:
                ratios.setdefault(contender, {})[name] = results[peer]["fit"] / r["fit"]
            times = [f"{r['fit']:.3g}", f"{r['fit'] / results[ours]['fit']:.1f}", f"{1000 * r['predict']:.1f}"]
            rows.append([name, contender, *times, f"{r['megabytes']:.0f}", f"{100 * r['micro_f1']:.1f}", r["size"]])
    header = ["Data set", "Learner", "Fit, s", "× ours", "Predict, ms", "Peak MB", "Micro F1", "Conditions"]
    paragraphs = [tabulate(rows, header, "github", disable_numparse=True)]
    for contender, by_dataset in ratios.items():
        each = ", ".join(f"{name} {ratio:.1f}" for name, ratio in by_dataset.items())
        mean = statistics.geometric_mean(by_dataset.values())
        paragraphs.append(f"`{contender}` fits {mean:.1f} times faster than {peer} in the geometric mean: {each}.")
    return "\n\n".join(paragraphs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--peer-python", default=sys.executable, help="a Python with the peers that the Makefile lists")
    options = parser.parse_args()
    for suite in options.suites or SUITES:
        print(f"## {suite}\n\n{run_suite(*SUITES[suite], options.peer_python)}\n", flush=True)
