"""Data sets that need no download."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature, Table

_NOISE = 0.03


def make_planted(n_rows: int = 1000, seed: int = 0) -> Dataset:
    """Synthetic data with one label dependency of each kind.

    `base` and `cause` follow the features, with a share `_NOISE` flipped; `cause` also depends on a
    hidden variable. The other labels follow those two exactly:

    =================  ==========================
    implied            cause, or x2 > 0.9
    excluded           not cause, and not base
    locally_implied    cause, and x3 > 0.5
    locally_excluded   not base, and colour = red
    =================  ==========================
    """
    rng = np.random.default_rng(seed)
    x = rng.random((n_rows, 6)).round(3)
    colour = rng.integers(3, size=n_rows)
    hidden = rng.random(n_rows)
    base = (x[:, 0] + 0.4 * rng.random(n_rows) > 0.8) ^ (rng.random(n_rows) < _NOISE)
    cause = (x[:, 1] + 0.6 * hidden > 0.95) ^ (rng.random(n_rows) < _NOISE)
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


def _dataset(name: str, features: Mapping[str, np.ndarray], labels: Mapping[str, np.ndarray]) -> Dataset:
    table = Table(np.column_stack(list(features.values())).astype(float), tuple(map(Feature, features)))
    return Dataset(name, table, np.column_stack(list(labels.values())).astype(np.uint8), tuple(labels))


def _is_high(values: np.ndarray) -> np.ndarray:
    """In the top third."""
    return values > np.quantile(values, 2 / 3)


def make_wine() -> Dataset:
    """Wines, labelled with their cultivar and with three measurements that are withheld from the features."""
    from sklearn.datasets import load_wine

    wine = load_wine()
    columns = dict(zip(wine.feature_names, wine.data.T, strict=True))
    labels = {f"cultivar_{number + 1}": wine.target == number for number in range(3)}
    for label, column in {"strong": "alcohol", "dark": "color_intensity", "sour": "malic_acid"}.items():
        labels[label] = _is_high(columns.pop(column))
    return _dataset("demo-wine", columns, labels)


def make_tumours() -> Dataset:
    """From the mean measurements of a tumour's cells: whether it is malignant, and which extremes are high."""
    from sklearn.datasets import load_breast_cancer

    tumours = load_breast_cancer()
    columns = dict(zip(map(str, tumours.feature_names), tumours.data.T, strict=True))
    labels = {"malignant": tumours.target == 0}
    for measure in ("texture", "smoothness", "concavity", "symmetry"):
        labels[f"extreme_{measure}"] = _is_high(columns[f"worst {measure}"])
    means = {name: values for name, values in columns.items() if name.startswith("mean")}
    return _dataset("demo-tumours", means, labels)


def make_diabetes() -> Dataset:
    """Patients, labelled with a fast course of the disease and with three withheld measurements that are high."""
    from sklearn.datasets import load_diabetes

    patients = load_diabetes(scaled=False)
    columns = dict(zip(patients.feature_names, patients.data.T, strict=True))
    labels = {"fast_course": _is_high(patients.target)}
    for label, column in {"high_pressure": "bp", "high_triglycerides": "s5", "high_sugar": "s6"}.items():
        labels[label] = _is_high(columns.pop(column))
    return _dataset("demo-diabetes", columns, labels)


def make_topics() -> Dataset:
    """Synthetic documents. Each topic makes five of sixty words likelier, and topics share some."""
    rng = np.random.default_rng(0)
    topics = rng.random((600, 8)) < np.linspace(0.35, 0.08, 8)
    own_words = np.array([rng.permutation(60) < 5 for _ in range(8)])
    has_word = rng.random((600, 60)) < 1 - 0.96 * 0.5 ** (topics.astype(int) @ own_words)
    words = {f"word_{number}": column for number, column in enumerate(has_word.T)}
    return _dataset("demo-topics", words, {f"topic_{number}": column for number, column in enumerate(topics.T)})


def make_taxonomy() -> Dataset:
    """Synthetic points around nine centres. Each has the label of its species, and that of one of three genera."""
    rng = np.random.default_rng(0)
    centres = np.repeat(rng.normal(0, 1.0, (3, 8)), 3, axis=0) + rng.normal(0, 0.8, (9, 8))
    species = rng.integers(9, size=600)
    points = (centres[species] + rng.normal(size=(600, 8))).round(2)
    labels = {f"genus_{genus}": species // 3 == genus for genus in range(3)}
    labels |= {f"species_{number}": species == number for number in range(9)}
    data = _dataset("demo-taxonomy", {f"x{number}": column for number, column in enumerate(points.T)}, labels)
    return replace(data, parents={f"species_{number}": f"genus_{number // 3}" for number in range(9)})


def make_faults() -> Dataset:
    """Synthetic machines. Faults follow from thresholds on true values, which the sensors read with noise."""
    rng = np.random.default_rng(0)
    true_values = rng.normal(size=(5, 800))
    heat, load, speed, wear, _ = true_values
    labels = {
        "overheated": (heat > 0.5) & (speed < 0),
        "overloaded": load + speed > 1.5,
        "worn": wear > 1,
        "cracked": (wear > 0.3) & (load > 0.5),
    }
    labels["stopped"] = labels["overheated"] | labels["cracked"]
    readings = (true_values + rng.normal(0, 0.25, true_values.shape)).round(2)
    sensors = dict(zip(("heat", "load", "speed", "wear", "humidity"), readings, strict=True))
    return _dataset("demo-faults", sensors, labels)


class Builtin(NamedTuple):
    """How to make a data set, and what `mlrules datasets` says of it."""

    make: Callable[[], Dataset]
    domain: str
    credit: str


BUILTIN = {
    "planted": Builtin(make_planted, "synthetic", "generated, with planted label dependencies"),
    "digits": Builtin(make_digits, "image", "Alpaydin and Kaynak (1998), as shipped with scikit-learn"),
    # With a prefix, so that they cannot hide a user's own data set of such a name.
    "demo-wine": Builtin(make_wine, "chemistry", "Forina et al. (1991), from scikit-learn, with derived labels"),
    "demo-tumours": Builtin(
        make_tumours, "medicine", "Wolberg, Street and Mangasarian (1995), from scikit-learn, with derived labels"
    ),
    "demo-diabetes": Builtin(make_diabetes, "medicine", "Efron et al. (2004), from scikit-learn, with derived labels"),
    "demo-topics": Builtin(make_topics, "synthetic", "generated: words that topics make likelier"),
    "demo-taxonomy": Builtin(make_taxonomy, "synthetic", "generated: species within genera"),
    "demo-faults": Builtin(make_faults, "synthetic", "generated: faults behind noisy sensors"),
}
