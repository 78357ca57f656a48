import numpy as np
import pytest

import mlrules
from mlrules.learners.training import Training
from tests.support import require


@pytest.mark.parametrize(("name", "n_rules"), [("genbase", 48), ("emotions", 197), ("cal500", 167)])
def test_the_papers_table_7(name, n_rules):
    require(name)
    assert mlrules.make_learner("pcr").fit(*mlrules.load(name).to_frames()).rules_.size()["n_rules"] == n_rules


def test_limits_and_the_default_rule(planted):
    model = mlrules.make_learner("pcr", max_rules=4, min_covered=10)._learn(Training(planted), 1)
    matches = model.first_match(planted.table)
    assert len(model.rules) == 4
    for position, rule in enumerate(model.all_rules()):
        assert rule.covered == (matches == position).sum() >= 10
        assert rule.predicted_labels() == np.flatnonzero(planted.Y[matches == position].mean(axis=0) >= 0.5).tolist()
