"""Time our CSV reader beside pandas and our ARFF reader beside liac-arff, and both on ever more rows.

`python scripts/reading.py memory [N]` instead measures `predict` and `evaluate` on N and on 10 N texts.
"""

import logging
import shutil
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import arff
import numpy as np
import pandas as pd

import mlrules
from mlrules.datasets.catalog import fetch

# Each runs in a fresh process. Imports, and a first read that triggers the late ones, are not timed.
CSV_READERS = {
    "mlrules": "import mlrules; read = lambda path: mlrules.load(path, {'tag_column': 'tags'})",
    "pandas": "from pandas import read_csv as read",
}
PEAK = """
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
if sys.platform == "linux":  # There, ru_maxrss starts at the parent's peak.
    peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 2**10
"""
MEASURE = f"""
import resource, sys, time, timeit
read(sys.argv[1])
{PEAK}
print(min(timeit.repeat(lambda: read(sys.argv[1]), timer=time.process_time, number=1, repeat=3)), peak)
"""
RUN_COMMAND = f"""
import resource, sys, time
from mlrules.cli import main
if status := main(sys.argv[1:], standalone_mode=False):
    sys.exit(status)
{PEAK}
print(time.process_time(), peak)
"""


class Cost(NamedTuple):
    seconds: float  # Of CPU time.
    megabytes: float  # The process's peak.


def write_csv(path: Path, n_rows: int) -> None:
    """Ten numbers, two categories and a tag column."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 10)).round(3), columns=[f"x{index}" for index in range(10)])
    frame["channel"] = rng.choice(["mail", "phone", "chat"], n_rows)
    frame["region"] = rng.choice(["north", "south", "east", "west"], n_rows)
    frame["tags"] = rng.choice(["billing", "outage", "refund", "billing,outage", "outage,refund", ""], n_rows)
    frame.to_csv(path, index=False)


def cost(reader: str, path: Path) -> Cost:
    command = [sys.executable, "-c", CSV_READERS[reader] + MEASURE, str(path)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return Cost(*map(float, output.split()))


def compare_csv() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_csv(small, 50_000)
        write_csv(large, 500_000)
        size = large.stat().st_size / 1e6
        tenth, ours, theirs = cost("mlrules", small), cost("mlrules", large), cost("pandas", large)
    print(f"CSV, 500,000 rows, {size:.0f} MB: {ours.seconds:.2f} s, peak {ours.megabytes:.0f} MB")
    for name, other, limit in (("pandas", theirs, "2.5 and 2"), ("a tenth of the rows", tenth, "12 each")):
        print(
            f"  against {name} ({other.seconds:.2f} s, {other.megabytes:.0f} MB): "
            f"{ours.seconds / other.seconds:.1f} times the time, "
            f"{ours.megabytes / other.megabytes:.1f} times the memory (at most {limit})"
        )


def write_texts(path: Path, n_rows: int) -> None:
    """An identifier, a text of twelve words, and the tags that some of those words stand for."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("aeioubdklmnrst"), (5000, 6))], dtype=object)
    with path.open("w") as file:
        file.write("id,text,tags\n")
        for start in range(0, n_rows, 10_000):
            drawn = (len(words) * rng.random((min(10_000, n_rows - start), 12)) ** 4).astype(int)
            for number, row in enumerate(drawn.tolist(), start):
                tags = "|".join(sorted({f"tag{word}" for word in row if word < 10}))
                file.write(f"t{number},{' '.join(words[row])},{tags}\n")


def command_cost(*arguments: object) -> Cost:
    command = [sys.executable, "-c", RUN_COMMAND, *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return Cost(*map(float, output.splitlines()[-1].split()))


def compare_memory(n_rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        data, model, output = Path(folder, "texts.csv"), Path(folder, "model.json"), Path(folder, "tagged.csv")
        write_texts(data, 3000)
        command_cost("fit", data, "--tag-column", "tags", "--blank-tags", "none", "--output", model)
        for size in (n_rows, 10 * n_rows):
            write_texts(data, size)
            print(f"{size:,} texts, {data.stat().st_size / 1e6:.0f} MB:")
            costs = {
                "predict": command_cost("predict", model, data, "--output", output),
                "predict --as-tags": command_cost("predict", model, data, "--as-tags", "--output", output),
                "evaluate": command_cost("evaluate", model, data),
            }
            for name, spent in costs.items():
                print(f"  {name}: {spent.seconds:.1f} s, peak {spent.megabytes:.0f} MB")


def seconds(read: Callable[[], object], repeats: int = 7) -> float:
    return min(timeit.repeat(read, number=1, repeat=repeats))


def compare(name: str) -> None:
    paths, labels = fetch(name)
    readers = (
        lambda: [mlrules.load(path, labels) for path in paths],
        lambda: [arff.loads(path.read_text()) for path in paths],
    )
    # In turns, so that a busy spell on the machine slows both.
    ours, theirs = map(min, zip(*([seconds(read, 1) for read in readers] for _ in range(7)), strict=True))
    print(f"{name}: {1000 * ours:.0f} ms, liac-arff {1000 * theirs:.0f} ms, {theirs / ours:.1f} times faster")


def scale(copies: int) -> None:
    (source,), labels = fetch("bibtex")
    header, _, rows = source.read_text().partition("@data\n")
    path = Path(tempfile.mkdtemp()) / "copies.arff"
    path.write_text(f"{header}@data\n{(rows + chr(10)) * copies}")
    time = seconds(lambda: mlrules.load(path, labels))
    tracemalloc.start()
    mlrules.load(path, labels)
    print(f"bibtex × {copies}: {time:.2f} s, peak {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB")
    tracemalloc.stop()
    shutil.rmtree(path.parent)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    if sys.argv[1:2] == ["memory"]:
        compare_memory(int(sys.argv[2]) if sys.argv[2:] else 500_000)
        sys.exit()
    compare_csv()
    compare("scene")
    compare("bibtex")
    for n_copies in (1, 3, 10):
        scale(n_copies)
