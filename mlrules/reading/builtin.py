"""Data sets that need no download."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature, Table


def make_planted(n_rows: int = 1000, seed: int = 0, noise: float = 0.03) -> Dataset:
    """Synthetic data with one label dependency of each kind.

    `base` and `cause` follow the features, with a share `noise` flipped; `cause` also depends on a
    hidden variable. The other labels follow those two exactly:

    =================  ======================
    implied            cause, or x2 > 0.9
    excluded           not cause, and not base
    locally_implied    cause, and x3 > 0.5
    locally_excluded   not base, and colour = red
    =================  ======================
    """
    rng = np.random.default_rng(seed)
    x = rng.random((n_rows, 6)).round(3)
    colour = rng.integers(3, size=n_rows)
    hidden = rng.random(n_rows)
    base = (x[:, 0] + 0.4 * rng.random(n_rows) > 0.8) ^ (rng.random(n_rows) < noise)
    cause = (x[:, 1] + 0.6 * hidden > 0.95) ^ (rng.random(n_rows) < noise)
    labels = {
        "base": base,
        "cause": cause,
        "implied": cause | (x[:, 2] > 0.9),
        "excluded": ~cause & ~base,
        "locally_implied": cause & (x[:, 3] > 0.5),
        "locally_excluded": ~base & (colour == 0),
    }
    features = (*(Feature(f"x{i}") for i in range(6)), Feature("colour", "nominal", ("red", "green", "blue")))
    Y = np.column_stack(list(labels.values())).astype(np.uint8)
    return Dataset("planted", Table(np.column_stack([x, colour]), features), Y, tuple(labels))


def make_digits() -> Dataset:
    """scikit-learn's handwritten digits, labelled with properties of the digit."""
    from sklearn.datasets import load_digits

    digits = load_digits()
    properties = {
        "even": [0, 2, 4, 6, 8],
        "odd": [1, 3, 5, 7, 9],
        "prime": [2, 3, 5, 7],
        "square": [0, 1, 4, 9],
        "at_least_5": [5, 6, 7, 8, 9],
        "has_loop": [0, 6, 8, 9],
    }
    Y = np.column_stack([np.isin(digits.target, having) for having in properties.values()]).astype(np.uint8)
    table = Table(np.ascontiguousarray(digits.data), tuple(map(Feature, digits.feature_names)))
    return Dataset("digits", table, Y, tuple(properties))


class Builtin(NamedTuple):
    """How to make a data set, and what `mlrules datasets` says of it."""

    make: Callable[[], Dataset]
    domain: str
    credit: str


BUILTIN = {
    "planted": Builtin(make_planted, "synthetic", "generated, with planted label dependencies"),
    "digits": Builtin(make_digits, "image", "Alpaydin and Kaynak (1998), as shipped with scikit-learn"),
}
