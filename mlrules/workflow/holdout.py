"""Which rows `fit` holds out."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlrules.base.errors import InputError, place
from mlrules.base.parameters import Share, checked
from mlrules.base.remedies import how_to_read, option
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.data.names import find_columns
from mlrules.data.splits import Split, latest_split, random_split
from mlrules.data.table import Table
from mlrules.reading.cells.written import Cells
from mlrules.reading.columns.typed import parse_columns, settle_columns
from mlrules.reading.formats.frame import read_frame
from mlrules.reading.source import Source

_USUAL_SHARE = 0.2
_FEWEST_ROWS = 10  # On either side of the split.
_MOST_WORK = 2 * 10**7  # Rows × labels × the learner's relative cost, up to which a second fit counts as cheap.
_SMALLEST_SAMPLE = 5_000  # Rows to learn from, however costly. Fewer would say little about the final model.
_SEED = 1  # Not the learner's, so that all learners are judged on the same rows.


class Holdout(NamedTuple):
    split: Split
    about: str  # How the test rows were chosen; if none were, why not, unless the user wanted none.


def hold_out(data: Dataset, share: float | None, by: Any, cost: float = 0) -> Holdout:
    """Hold out a `share` of the rows: at random, or the latest `by` a column's name or a value for each row.

    With neither given, a learner whose relative `cost` makes a second fit long gets only a sample to learn from.
    """
    nothing = Split.testing(np.arange(0), len(data))
    if share is not None and checked("holdout", share, Share) == 1:
        raise InputError("holdout cannot be 1, which leaves no rows to learn from; give a share such as 0.2")
    if share == 0:
        if by is not None:
            raise InputError(
                f"{option('holdout', 0)} holds out no rows, so {option('holdout_by')} has no effect; leave out one"
            )
        return Holdout(nothing, "")
    data.require_groups()
    if by is None:
        split = random_split(len(data), share or _USUAL_SHARE, np.random.default_rng(_SEED), data.groups)
        about = "drawn at random" if data.groups is None else "drawn at random, in whole groups"
    else:
        with place("holdout by"):
            split, about = _latest(data, share or _USUAL_SHARE, by)
    if min(map(len, split)) < _FEWEST_ROWS:
        return Holdout(
            nothing, f"too few rows ({len(split.training):,} to learn from and {len(split.test):,} to judge by)"
        )
    if share is None and by is None and data.Y.size * cost > _MOST_WORK:
        n_affordable = int(_MOST_WORK / (len(data.label_names) * cost))
        return _with_sample(split, about, max(n_affordable, _SMALLEST_SAMPLE))
    return Holdout(split, about)


def _with_sample(split: Split, about: str, n_rows: int) -> Holdout:
    """Only the training side is cut, as predicting is cheap."""
    if len(split.training) <= n_rows:
        return Holdout(split, about)
    sample = np.sort(np.random.default_rng(_SEED).choice(split.training, n_rows, replace=False))
    return Holdout(Split(sample, split.test), f"{about}, with the others cut to a sample of {n_rows:,} to save time")


def _latest(data: Dataset, share: float, by: Any) -> Holdout:
    column = _column_to_order_by(data, by)
    [name], times = column.names, _as_times(column)
    with place(repr(name)):
        split = latest_split(times, share, data.groups)
    about = f"the latest by {name}"
    if n_blank := int(np.isnan(times).sum()):
        about += f"; {count(n_blank, 'row')} without it stayed in training"
    if n_unused := len(data) - sum(map(len, split)):
        about += f"; {count(n_unused, 'later row')} of groups that are in training went unused"
        if len(split.test) < _FEWEST_ROWS <= n_unused:
            tying = next((column.name for column in data.schema.identifiers), "NAME")
            raise InputError(
                f"nearly all of the latest rows by {name!r} belong to groups that earlier rows have too, so they are "
                f"not new; if the same ones will come again, {how_to_read(tying, 'ignore')}"
            )
    return Holdout(split, about)


def _column_to_order_by(data: Dataset, by: Any) -> Table:
    if isinstance(by, str):
        names = [*data.table.names, *([] if data.aside is None else data.aside.names)]
        [position] = find_columns([by], names)
        return data.column(names[position])
    if np.ndim(by) != 1 or len(by) != len(data):
        raise InputError(f"give a column's name, or a date or number for each of the {count(len(data), 'row')}")
    name = str(getattr(by, "name", None) or "the given values")
    return read_frame(pd.Series(by).to_frame(name)).as_table()


def _as_times(column: Table) -> np.ndarray:
    """A number for each row; NaN for a blank."""
    [feature] = column.features
    if feature.kind in ("numeric", "date"):
        return column.column(0)
    source = Source([feature.name], range(1, len(column) + 1), line_word="row")
    source.written[feature.name] = Cells.of(column.strings(0))
    typing = settle_columns(source, source.names, {})
    [typed, *others] = typing[feature.name]
    if others or typed.kind not in ("numeric", "date"):
        raise InputError(f"{feature.name!r} holds neither dates nor numbers throughout; give a column that does")
    return parse_columns(source, typing, {}).column(0)
