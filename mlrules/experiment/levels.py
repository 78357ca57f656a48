"""Learning from less: a sample of a fold's training rows, with some of its labels hidden."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.data.splits import Split, nested_sample
from mlrules.experiment.folds import Fold
from mlrules.store import FULL, WHOLE, Level


class Reduced(NamedTuple):
    """A fold at one level."""

    level: Level
    split: Split
    hidden: np.ndarray | None  # Flat positions in the training rows' label matrix.


def at_levels(data: Dataset, fold: Fold, levels: Sequence[Level], seed: int) -> Iterator[Reduced]:
    """Every level starts from the same random draws, so a harder level only takes away from an easier one."""
    if fold.number == WHOLE:
        yield Reduced(FULL, fold.split, None)
        return
    for level in levels:
        rows_rng, labels_rng = np.random.default_rng([seed, fold.repeat, fold.number, 1]).spawn(2)
        rows, hidden = fold.split.training, None
        if level.train_share < 1:
            rows = nested_sample(rows, level.train_share, rows_rng, data.groups)
            _check_sample(data, rows, fold, level)
        if level.missing_labels:
            hidden = _hidden_labels(data, rows, level.missing_labels, labels_rng)
        yield Reduced(level, Split(rows, fold.split.test), hidden)


def _check_sample(data: Dataset, rows: np.ndarray, fold: Fold, level: Level) -> None:
    n_groups = len(rows if data.groups is None else np.unique(data.groups[rows]))
    if n_groups < 2:
        raise InputError(
            f"train_share {level.train_share:g} of {count(len(fold.split.training), 'training row')} leaves fewer "
            f"than two {'rows' if data.groups is None else 'groups'} to learn from; raise it"
        )


def _hidden_labels(data: Dataset, rows: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """This share of the rows' present labels. None stays without its parent, which would give the parent away."""
    draws = rng.random(data.Y.shape, dtype=np.float32)[rows]
    turns = draws.copy()
    depths = np.zeros(len(data.label_names), int)
    position = {name: index for index, name in enumerate(data.label_names)}
    for label, name in enumerate(data.label_names):
        while name in data.parents:
            name = data.parents[name]
            depths[label] += 1
            if name in position:
                turns[:, label] = np.minimum(turns[:, label], draws[:, position[name]])
    present = np.flatnonzero(data.Y[rows])
    # Labels that have the same turn go from the deepest up.
    order = np.lexsort((-depths[present % len(depths)], turns.ravel()[present]))
    return np.sort(present[order[: round(share * len(present))]])


def training_part(data: Dataset, split: Split, hidden: np.ndarray | None) -> Dataset:
    """All that a learner gets to see."""
    part = data.take(split.training)
    if hidden is None:
        return part
    Y = part.Y.copy()
    Y.flat[hidden] = 0
    return replace(part, Y=Y)
