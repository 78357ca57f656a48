import numpy as np
import pytest

import mlrules
from mlrules.learners.training import Training


@pytest.mark.parametrize("name", ["br_both", "sbr_both_default"])
def test_min_remaining_decides_whether_a_rare_label_gets_a_rule(name):
    X = np.arange(200.0).reshape(-1, 1)
    Y = np.column_stack([X >= 194, X % 2 == 0])  # The first is on 3% of the rows.
    found = {
        share: mlrules.make_learner(name, pruning=False, random_state=1, **params).fit(X, Y).predict(X)[:, 0].sum()
        for share, params in {0.05: {}, 0.01: {"min_remaining": 0.01}}.items()
    }
    assert found == {0.05: 0, 0.01: 6}


def test_learners_with_another_min_remaining_share_no_lists():
    data = mlrules.load("planted")
    training = Training(data)
    usual, lax = (mlrules.make_learner("br_both", min_remaining=share) for share in (0.05, 1.0))
    assert usual.fit_training(training, 1).model_.size() != lax.fit_training(training, 1).model_.size()
