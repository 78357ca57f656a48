"""Time our ARFF reader beside liac-arff, and on ever more copies of bibtex's rows."""

import logging
import shutil
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import arff

import mlrules
from mlrules.reading.catalog import fetch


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
    compare("scene")
    compare("bibtex")
    for n_copies in (1, 3, 10):
        scale(n_copies)
