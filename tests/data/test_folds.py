import numpy as np
from hypothesis import given

from mlrules.data.folds import make_folds, mulan_folds, stratified_folds
from tests.support import seeds


def test_mulan_folds_are_javas():
    folds = mulan_folds(593, 10, seed=1)
    assert folds[0][:5].tolist() == [166, 115, 340, 392, 255]
    assert [len(fold) for fold in folds] == [60] * 3 + [59] * 7


@given(seeds)
def test_stratified_folds_partition_the_rows_evenly_and_spread_the_rarest_label(seed):
    rng = np.random.default_rng(seed)
    Y = (rng.random((rng.integers(5, 80), 4)) < rng.random(4)).astype(np.uint8)
    folds = stratified_folds(Y, 5, rng)
    assert sorted(np.concatenate(folds)) == list(range(len(Y)))
    assert np.ptp([len(fold) for fold in folds]) <= 1
    rarest = np.where(Y.any(axis=0), Y.sum(axis=0), 999).argmin()
    assert np.ptp([int(Y[fold, rarest].sum()) for fold in folds]) <= 1


def test_repeats_differ(planted):
    for splitter in ("mulan", "stratified"):
        first, again, second = (make_folds(planted, splitter, 3, 1, repeat)[0].tolist() for repeat in (0, 0, 1))
        assert first == again != second
