"""Splitting rows into test folds."""

import numpy as np

from mlrules.base.errors import InputError
from mlrules.data.dataset import Dataset
from mlrules.data.folds import mulan_folds, stratified_folds


def make_folds(data: Dataset, splitter: str, n_folds: int, seed: int, repeat: int) -> list[np.ndarray]:
    """The test rows of each fold. A fold trains on all the other rows."""
    if splitter == "given":
        if data.n_train is None:
            raise InputError("the splitter given needs the keys train and test in place of path")
        return [np.arange(data.n_train, len(data))]
    if n_folds > len(data):
        raise InputError(f"cannot cut {len(data)} rows into {n_folds} folds; lower evaluation.folds")
    if splitter == "mulan":
        return mulan_folds(len(data), n_folds, seed + repeat)
    return stratified_folds(data.Y, n_folds, np.random.default_rng([seed, repeat]))
