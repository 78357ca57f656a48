"""Which rows to hold out, and what a model that has not seen them makes of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from mlrules.base import progress
from mlrules.base.errors import InputError, place
from mlrules.base.parameters import Share, checked
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.data.names import find_columns
from mlrules.data.table import Table
from mlrules.learners.estimator import Learner
from mlrules.reading.cells import Cells
from mlrules.reading.formats.frame import read_frame
from mlrules.reading.options import how_to_set

_USUAL_SHARE = 0.2
_FEWEST_ROWS = 10  # On either side of the split.
_MOST_WORK = 2 * 10**7  # Rows × labels × the learner's relative cost, up to which a second fit counts as cheap.
_SEED = 1  # Not the learner's, so that all learners are judged on the same rows.


class Split(NamedTuple):
    """Positions of rows, in the table's order."""

    training: np.ndarray
    held_out: np.ndarray
    about: str  # How the rows were chosen; if none were, why not, unless the user wanted none.


def split_rows(data: Dataset, learner: Learner, share: float | None, by: Any) -> Split:
    """Hold out a `share` of the rows: at random, or the latest `by` a column's name or a value for each row."""
    rows = np.arange(len(data))
    if share is not None and checked("holdout", share, Share) == 1:
        raise InputError("holdout cannot be 1, which leaves no rows to learn from; give a share such as 0.2")
    if share == 0:
        if by is not None:
            raise InputError("--holdout 0 holds out no rows, so --holdout-by has no effect; leave out one of them")
        return Split(rows, rows[:0], "")
    if share is None and by is None and data.Y.size * learner._cost() > _MOST_WORK:
        return Split(rows, rows[:0], f"a second fit would take long; to have it, pass --holdout {_USUAL_SHARE}")
    n_wanted = round((share or _USUAL_SHARE) * len(data))
    if by is None:
        is_held_out = shuffled(rows) < n_wanted
        about = "drawn at random"
    else:
        with place("holdout by"):
            is_held_out, about = _latest(*_times(data, by), n_wanted)
    split = Split(rows[~is_held_out], rows[is_held_out], about)
    if min(len(split.training), len(split.held_out)) < _FEWEST_ROWS:
        sizes = f"{len(split.training):,} to learn from and {len(split.held_out):,} to judge by"
        return Split(rows, rows[:0], f"too few rows ({sizes})")
    return split


def shuffled(rows: np.ndarray) -> np.ndarray:
    """The same random order every time."""
    return np.random.default_rng(_SEED).permutation(rows)


def _latest(name: str, times: np.ndarray, n_wanted: int) -> tuple[np.ndarray, str]:
    """Rows of the same time stay together, so the count is only as near to `n_wanted` as that allows."""
    is_blank = np.isnan(times)
    levels, sizes = np.unique(times[~is_blank], return_counts=True)
    if len(levels) < 2:
        raise InputError(f"{name!r} has no two different values, so no rows are later than others; give another column")
    n_later = sizes.sum() - sizes.cumsum()[:-1]
    last_in_training = levels[np.abs(n_later - n_wanted).argmin()]
    about = f"the latest by {name}"
    if is_blank.any():
        about += f"; {count(int(is_blank.sum()), 'row')} without it stayed in training"
    return times > last_in_training, about


def _times(data: Dataset, by: Any) -> tuple[str, np.ndarray]:
    """A name for what orders the rows, and a number for each row; NaN for a blank."""
    if not isinstance(by, str):
        if np.ndim(by) != 1 or len(by) != len(data):
            raise InputError(f"give a column's name, or a date or number for each of the {count(len(data), 'row')}")
        name = str(getattr(by, "name", None) or "the given values")
        return name, _as_times(read_frame(pd.Series(by).to_frame(name)).as_table(), 0)
    names = [*data.table.names, *data.left_out]
    [position] = find_columns([by], names)
    name = names[position]
    if name in data.left_out:
        raise InputError(
            f"{name!r} was left out when the data were loaded; give its values, as holdout_by=frame[{name!r}]"
        )
    return name, _as_times(data.table, position)


def _as_times(table: Table, index: int) -> np.ndarray:
    feature = table.features[index]
    if feature.kind in ("numeric", "date"):
        return table.column(index)
    cells = Cells.of(table.strings(index))
    readings = cells.as_numbers if cells.as_numbers.fitting else cells.as_dates
    if not readings.fitting:
        raise InputError(f"{feature.name!r} holds neither dates nor numbers throughout; give a column that does")
    first, last = readings.by_style[readings.fitting[0]], readings.by_style[readings.fitting[-1]]
    if not np.array_equal(first.argsort(kind="stable"), last.argsort(kind="stable")):
        raise InputError(
            f"{feature.name!r} can be read in two ways; {how_to_set(feature.name, readings.fitting[0])}, or the same "
            f"with {readings.fitting[-1]}, and keep it out of the model with --forbid"
        )
    return cells.spread(first)


def fitted_on(learner: Learner, data: Dataset, rows: np.ndarray) -> Learner:
    """A fresh copy of the learner that has seen these rows alone, also for its words and categories."""
    return clone(learner).fit(data.take(rows))


@contextmanager
def quietly() -> Iterator[None]:
    """For work on the side, whose notices would be repeats, or about rows that the user has not chosen."""

    def drop(record: object) -> bool:
        return False

    progress.log.addFilter(drop)
    try:
        with progress.silenced():
            yield
    finally:
        progress.log.removeFilter(drop)
