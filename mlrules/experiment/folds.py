"""Splitting rows into test folds."""

import numpy as np

from mlrules.base.errors import InputError
from mlrules.data.dataset import Dataset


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


class _JavaRandom:
    """java.util.Random, which Mulan shuffles with."""

    def __init__(self, seed: int) -> None:
        self.state = (seed ^ 0x5DEECE66D) % 2**48

    def below(self, bound: int) -> int:
        """Java's `nextInt(bound)`."""
        is_power_of_two = bound.bit_count() == 1
        while True:
            self.state = (self.state * 0x5DEECE66D + 11) % 2**48
            draw = self.state >> 17
            if is_power_of_two:
                return (bound * draw) >> 31
            # A draw from the last, incomplete run of `bound` numbers would favour small results.
            run_start = draw - draw % bound
            if run_start + bound <= 2**31:
                return draw % bound


def mulan_folds(n_rows: int, n_folds: int, seed: int) -> list[np.ndarray]:
    """Mulan's unstratified folds. With seed 1 they are the rules paper's."""
    random = _JavaRandom(seed)
    order = list(range(n_rows))
    for last in range(n_rows - 1, 0, -1):
        other = random.below(last + 1)
        order[last], order[other] = order[other], order[last]
    return np.array_split(np.array(order), n_folds)


def stratified_folds(Y: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas 2011).

    The rarest label's rows go first, each to the fold that most lacks that label. Unlike in the
    paper a full fold takes no more, so sizes differ by at most one and no fold is empty.
    """
    room = rng.permutation([len(part) for part in np.array_split(np.arange(len(Y)), n_folds)])
    unplaced = Y.sum(axis=0, dtype=np.int64)  # For each label, its rows that have no fold yet.
    placed = np.zeros((Y.shape[1], n_folds), np.int64)  # Rows, by label and fold.
    fold_of = np.full(len(Y), -1)
    while unplaced.any():
        label = np.where(unplaced > 0, unplaced, len(Y) + 1).argmin()
        for row in rng.permutation(np.flatnonzero((Y[:, label] > 0) & (fold_of < 0))):
            # Fewest of this label; then most room; then by chance.
            preference = room - placed[label] * (len(Y) + 1.0) + rng.random(n_folds)
            fold = np.where(room > 0, preference, -np.inf).argmax()
            fold_of[row] = fold
            room[fold] -= 1
            placed[:, fold] += Y[row]
            unplaced -= Y[row]
    # Rows without any label fill the room that is left.
    fold_of[fold_of < 0] = rng.permutation(np.repeat(np.arange(n_folds), room))
    return [np.flatnonzero(fold_of == fold) for fold in range(n_folds)]
