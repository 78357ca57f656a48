"""Which columns a model rests on: those without which its predictions change most."""

import numpy as np
from scipy import sparse

from mlrules.data.schema import Schema
from mlrules.data.table import Table
from mlrules.models.model import Model
from mlrules.reading.checks.drift import sample_rows

_MOST_TRIED = 20  # Columns, those that are tested most often. Each costs a prediction.
_MOST_NAMED = 5
_LEAST_SHARE = 0.1  # Of the changes that the first column makes.
_ROWS = 2000


def main_columns(model: Model, schema: Schema, table: Table, predicted: np.ndarray) -> list[str]:
    """Each column is shuffled among the rows in turn. `predicted` are the model's labels for the table."""
    whole = schema.input_names()
    features: dict[str, list[int]] = {}
    for index, _ in model.feature_uses().most_common():
        features.setdefault(whole[model.features[index].column], []).append(index)
    rows = sample_rows(len(table), _ROWS)
    table, predicted = table.take(rows), predicted[rows]
    order = np.random.default_rng(0).permutation(len(rows))
    n_changed = {}
    for name in list(features)[:_MOST_TRIED]:
        shuffled = model.predict(_shuffled(table, features[name], order)).labels
        n_changed[name] = int(np.count_nonzero(shuffled != predicted))
    least = max(_LEAST_SHARE * max(n_changed.values(), default=0), 1)
    ranked = sorted(n_changed, key=lambda name: -n_changed[name])
    return [name for name in ranked[:_MOST_NAMED] if n_changed[name] >= least]


def _shuffled(table: Table, features: list[int], order: np.ndarray) -> Table:
    if not table.is_sparse:
        X = table.X.copy()
        X[:, features] = table.X[:, features][order]
        return Table(X, table.features)
    both = sparse.hstack([table.X, table.X[order]], format="csr")
    positions = np.arange(len(table.features))
    positions[features] += len(table.features)
    return Table(both[:, positions], table.features)
