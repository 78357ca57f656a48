import random

import numpy as np
import pytest
from hypothesis import given
from msgspec.structs import replace
from scipy import sparse

from mlrules.data.table import Table
from mlrules.data.words import word_feature
from mlrules.models.condition import Words
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule
from tests.support import seeds

FEATURES = tuple(word_feature("text", word) for word in "abcde")


def random_model(rng):
    rules = []
    for _ in range(rng.randrange(8)):
        groups = [tuple(rng.sample(range(5), rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 1, 2]))]
        body = tuple(Words(group, negated=rng.random() < 0.2) for group in groups)
        points = tuple((label, rng.randint(-3, 3)) for label in rng.sample(range(3), rng.randint(1, 3)))
        rules.append(ScoredRule(body, points, negated=rng.random() < 0.2))
    return Scoreboard(FEATURES, ("x", "y", "z"), tuple(rules), (1, 1, 1), (0.0, 0.0, 0.0), 0.5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@given(seeds)
def test_points_are_those_of_one_rule_and_row_after_another(form, seed):
    rng = random.Random(seed)
    model = random_model(rng)
    X = np.random.default_rng(seed).choice([0, 0, 1, np.nan], (rng.randrange(6), 5))
    points, is_spoken_for = np.zeros((3, len(X)), int), np.zeros((3, len(X)), bool)
    for row, values in enumerate(X):
        for rule in model.rules:
            if all(any(values[list(test.words)] == 1) != test.negated for test in rule.body) != rule.negated:
                for label, amount in rule.points:
                    points[label, row] += amount
                    is_spoken_for[label, row] |= amount > 0
    tally = model.tally(Table(form(X), FEATURES))
    assert tally.points.tolist() == points.tolist()
    assert tally.is_spoken_for.tolist() == is_spoken_for.tolist()


def test_a_changed_model_keeps_nothing_that_the_first_has_worked_out():
    model = replace(random_model(random.Random(0)), rules=(ScoredRule((Words((0,)),), ((0, 2),)),))
    table = Table(np.eye(5)[:2], FEATURES)
    assert (model.predict(table).labels[:, 0].tolist(), model.used_features()) == ([1, 0], {0})
    changed = model.with_rules([ScoredRule((Words((1,)),), ((0, 2),))])
    assert (changed.predict(table).labels[:, 0].tolist(), changed.used_features()) == ([0, 1], {1})
