from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from mlrules.base.errors import InputError
from mlrules.data.splits import _JavaRandom
from mlrules.experiment.folds import make_folds, mulan_folds, stratified_folds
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


def as_lists(folds):
    return [fold.tolist() for fold in folds]


def partition(folds):
    """Which rows are together, whatever the order of rows and folds."""
    return frozenset(frozenset(fold.tolist()) for fold in folds)


@pytest.mark.parametrize("splitter", ["mulan", "stratified"])
def test_folds_follow_from_the_seed_and_the_repeat(planted, splitter):
    def folds(seed, repeat):
        return make_folds(planted, splitter, 3, seed, repeat)

    assert as_lists(folds(1, 0)) == as_lists(folds(1, 0))
    assert partition(folds(1, 0)) != partition(folds(2, 0))
    assert partition(folds(1, 0)) != partition(folds(1, 1))


def test_stratified_runs_with_neighbouring_seeds_share_no_repeat(planted):
    runs = [make_folds(planted, "stratified", 3, seed, repeat) for seed in range(3) for repeat in range(3)]
    assert len(set(map(partition, runs))) == 9


def test_each_repeat_of_mulans_folds_takes_the_next_seed(planted):
    assert as_lists(make_folds(planted, "mulan", 3, 1, 0)) == as_lists(mulan_folds(len(planted), 3, seed=1))
    assert as_lists(make_folds(planted, "mulan", 3, 1, 2)) == as_lists(mulan_folds(len(planted), 3, seed=3))


def test_mulans_shuffle_can_give_every_order():
    assert len({tuple(np.concatenate(mulan_folds(3, 3, seed))) for seed in range(100)}) == 6


def test_a_draw_that_would_favour_small_numbers_is_repeated_as_in_java():
    # Seed 42 gives the 31-bit draws 1562431130 and 117392763; the first is beyond the only multiple of the bound.
    assert _JavaRandom(42).below(2**30 + 1) == 117392763


def test_the_given_split_tests_on_the_rows_after_the_training_file(planted):
    assert as_lists(make_folds(replace(planted, n_train=297), "given", 10, 1, 0)) == [[297, 298, 299]]
    with pytest.raises(InputError, match="needs the keys train and test"):
        make_folds(planted, "given", 10, 1, 0)


@pytest.mark.parametrize("splitter", ["mulan", "stratified"])
def test_there_can_be_as_many_folds_as_rows_and_no_more(planted, splitter):
    assert sorted(as_lists(make_folds(planted, splitter, 300, 1, 0))) == [[row] for row in range(300)]
    with pytest.raises(InputError, match="cannot cut 300 rows into 301 folds"):
        make_folds(planted, splitter, 301, 1, 0)


@given(seeds)
def test_stratification_counts_the_rows_that_a_rarer_label_has_placed(seed):
    # Label 0 goes to two of four folds, and takes label 1 along. The rest of label 1 belongs in the other two.
    Y = np.array([[1, 1, 0]] * 2 + [[0, 1, 0]] * 2 + [[0, 0, 1]] * 8 + [[0, 0, 0]] * 5, np.uint8)
    folds = stratified_folds(Y, 4, np.random.default_rng(seed))
    assert [Y[fold, 1:].sum(axis=0).tolist() for fold in folds] == [[1, 2]] * 4


@given(seeds)
def test_a_fold_that_lacks_the_label_goes_before_an_emptier_one(seed):
    Y = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 1]] + [[0, 0, 0]] * 8, np.uint8)
    folds = stratified_folds(Y, 2, np.random.default_rng(seed))
    assert [Y[fold, 2].sum() for fold in folds] == [1, 1]


@given(seeds)
def test_of_folds_that_lack_a_label_equally_the_emptiest_gets_it(seed):
    Y = np.vstack([np.eye(4, dtype=np.uint8), np.zeros((8, 4), np.uint8)])
    folds = stratified_folds(Y, 4, np.random.default_rng(seed))
    assert [Y[fold].sum() for fold in folds] == [1] * 4


@pytest.mark.parametrize("has_label", [0, 1])
def test_like_rows_are_dealt_by_chance_and_any_fold_can_be_the_larger(has_label):
    Y = np.full((5, 1), has_label, np.uint8)
    first_folds = {tuple(stratified_folds(Y, 2, np.random.default_rng(seed))[0]) for seed in range(200)}
    assert len(first_folds) == 20  # Every choice of two or of three rows.


def test_a_lone_positive_row_can_land_in_any_fold():
    Y = np.array([[1], [0], [0]], np.uint8)
    orders = [np.concatenate(stratified_folds(Y, 3, np.random.default_rng(seed))).tolist() for seed in range(30)]
    assert {order.index(0) for order in orders} == {0, 1, 2}
