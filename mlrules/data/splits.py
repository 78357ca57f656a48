"""Setting rows aside, so that a model can be judged on what it has not seen. Rows of one group stay on one side."""

from typing import NamedTuple

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.text import count


class Split(NamedTuple):
    """Positions of rows. A row may be on neither side."""

    training: np.ndarray
    test: np.ndarray

    @classmethod
    def testing(cls, rows: np.ndarray, n_rows: int) -> "Split":
        """The split that trains on all the other rows."""
        return cls(np.delete(np.arange(n_rows), rows), rows)


def random_split(n_rows: int, share: float, rng: np.random.Generator, groups: np.ndarray | None) -> Split:
    """Tests on as nearly this share of the rows as whole groups allow, drawn without a look at the labels."""
    if groups is None:
        return Split.testing(np.flatnonzero(rng.permutation(n_rows) < round(share * n_rows)), n_rows)
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    is_test = np.zeros(len(sizes), bool)
    n_lacking = round(share * n_rows)
    for group in rng.permutation(len(sizes)).tolist():
        if sizes[group] < 2 * n_lacking:  # It brings the count nearer.
            is_test[group] = True
            n_lacking -= sizes[group]
    return Split.testing(np.flatnonzero(is_test[group_of]), n_rows)


def nested_sample(rows: np.ndarray, share: float, rng: np.random.Generator, groups: np.ndarray | None) -> np.ndarray:
    """As nearly this share of `rows` as whole groups allow. With one seed, a larger share holds a smaller."""
    _, group_of, sizes = np.unique(rows if groups is None else groups[rows], return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    n_groups = np.abs(sizes[order].cumsum() - share * len(rows)).argmin() + 1
    return rows[np.isin(group_of, order[:n_groups])]


def latest_split(times: np.ndarray, share: float, groups: np.ndarray | None) -> Split:
    """Tests on the latest rows. Those of the same time stay together, and those with none (NaN) stay in training.

    A late row whose group is in training is on neither side: it is not new, and training must not see the future.
    """
    levels, sizes = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(levels) < 2:
        raise InputError("it has no two different values, so no rows are later than others; give another column")
    n_later = sizes.sum() - sizes.cumsum()[:-1]
    is_late = times > levels[np.abs(n_later - round(share * len(times))).argmin()]
    is_new = is_late if groups is None else ~np.isin(groups, groups[~is_late])
    return Split(np.flatnonzero(~is_late), np.flatnonzero(is_new))


def inner_splits(Y: np.ndarray, n_folds: int, seed: int, groups: np.ndarray | None) -> list[Split]:
    """Cross-validation within training rows. Too few rows or groups give fewer folds."""
    n_groups = len(Y) if groups is None else len(np.unique(groups))
    if n_groups < 2:
        raise InputError("a training part of one row or group cannot be split for tuning; use more folds or more data")
    folds = stratified_folds(Y, min(n_folds, n_groups), np.random.default_rng(seed), groups)
    return [Split.testing(rows, len(Y)) for rows in folds]


class _JavaRandom:
    """java.util.Random, which Mulan shuffles with. The constants are those of its specification."""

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


def stratified_folds(
    Y: np.ndarray, n_folds: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> list[np.ndarray]:
    """The test rows of each fold, with every label spread evenly. Rows of the same group stay in one fold."""
    if groups is None:
        return _folds_of_rows(Y, n_folds, rng)
    n_groups = len(np.unique(groups))
    if n_groups < n_folds:
        raise InputError(f"cannot make {n_folds} folds of {count(n_groups, 'group')}; use fewer folds, or finer groups")
    fold_of = _deal_groups(Y, groups, np.full(n_folds, 1 / n_folds), rng)
    return [np.flatnonzero(fold_of == fold) for fold in range(n_folds)]


def holdout_rows(Y: np.ndarray, share: float, rng: np.random.Generator, groups: np.ndarray | None = None) -> np.ndarray:
    """Test rows that are about `share` of all rows and of every label. They are whole groups, and never none or all."""
    if groups is None:
        groups = np.arange(len(Y))
    numbers, sizes = np.unique(groups, return_counts=True)
    if len(numbers) < 2:
        raise InputError("cannot hold out a part of a single row or group; use more rows, or finer groups")
    is_test = _deal_groups(Y, groups, np.array([1 - share, share]), rng) == 1
    if is_test.all() or not is_test.any():
        is_test ^= groups == numbers[sizes.argmin()]  # The smallest group changes sides.
    return np.flatnonzero(is_test)


def _deal_groups(Y: np.ndarray, groups: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The part that each row goes to, where part `i` should get `shares[i]` of the rows and of every label.

    The groups that are hardest to place go first, each to the part where it adds least to the
    chi-square distance from those shares. With equal shares an empty part is the cheapest, so none stays empty.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    counts = np.zeros((len(sizes), Y.shape[1] + 1))  # By group: its rows with each label, then all its rows.
    np.add.at(counts[:, :-1], group_of, Y)
    counts[:, -1] = sizes
    weights = 1 / np.maximum(counts.sum(axis=0), 1)
    weights[-1] *= 1 + Y.sum() / len(Y)  # The sizes count for a little more than all labels together.
    # Partly by chance, so that each repeat has other folds.
    difficulty = (counts**2 * weights).sum(axis=1) * rng.uniform(0.5, 1.5, len(sizes))
    placed = np.zeros((len(shares), counts.shape[1]))
    part_of = np.empty(len(sizes), np.int64)
    for group in np.argsort(-difficulty):
        added_squares = (2 * placed + counts[group]) * counts[group]
        part = ((added_squares * weights).sum(axis=1) / shares).argmin()
        part_of[group] = part
        placed[part] += counts[group]
    return part_of[group_of]


def _folds_of_rows(Y: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[np.ndarray]:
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
