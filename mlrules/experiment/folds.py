"""The splits that each splitter gives a data set."""

import hashlib
from typing import NamedTuple

import numpy as np

from mlrules.base.errors import InputError
from mlrules.base.notices import note, tell
from mlrules.base.text import count, file_name
from mlrules.data.dataset import Dataset
from mlrules.data.splits import Split, holdout_rows, mulan_folds, stratified_folds
from mlrules.workflow.holdout import hold_out


class Fold(NamedTuple):
    repeat: int
    number: int
    split: Split

    def file_stem(self, data: Dataset) -> str:
        """Its files' path without the ending. The last part tells it from any other fold or data."""
        digest = hashlib.sha256(data.digest.encode() + self.split.test.astype(np.int64).tobytes())
        return f"{file_name(data.name)}/repeat{self.repeat}-fold{self.number}-{digest.hexdigest()[:8]}"


def make_folds(
    data: Dataset, splitter: str, n_folds: int, seed: int, repeat: int, test_share: float = 0.2
) -> list[np.ndarray]:
    """The test rows of each fold. Published splits stay as they are, whatever groups were found."""
    has_named_groups = bool(data.schema.with_role("group"))
    if splitter == "given":
        if data.n_train is None:
            raise InputError("the splitter given needs the keys train and test in place of path")
        if has_named_groups and data.groups is not None:
            _check_groups_are_whole(data.groups, data.n_train)
        return [np.arange(data.n_train, len(data))]
    if splitter != "holdout" and n_folds > len(data):
        raise InputError(f"cannot cut {len(data)} rows into {n_folds} folds; lower evaluation.folds")
    if splitter == "mulan":
        if has_named_groups:
            raise InputError("Mulan's folds cannot keep groups together; choose the splitter stratified")
        return mulan_folds(len(data), n_folds, seed + repeat)
    data.require_groups()
    rng = np.random.default_rng([seed, repeat])
    if splitter == "holdout":
        return [holdout_rows(data.Y, test_share, rng, data.groups)]
    return stratified_folds(data.Y, n_folds, rng, data.groups)


def split_by_date(data: Dataset, date_column: str | None, share: float) -> Split:
    """It tests on the rows that `fit` holds out by that column."""
    if date_column is None:
        raise InputError("the splitter date needs to know the rows' dates; give this data set `date_column: COLUMN`")
    split, about = hold_out(data, share, date_column)
    if not len(split.test):
        raise InputError(f"cannot split by {date_column!r}: {about}; change evaluation.test_share")
    tell(note(f"testing on {len(split.test):,} of {count(len(data), 'row')}, {about}"), about=data.name)
    return split


def _check_groups_are_whole(groups: np.ndarray, n_train: int) -> None:
    if n_shared := int(np.isin(groups[n_train:], groups[:n_train]).sum()):
        raise InputError(
            f"the splitter given gives {count(n_shared, 'test row')} whose group is in training too; "
            "choose the splitter stratified or holdout, or leave out `groups`"
        )
