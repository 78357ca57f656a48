import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mlrules.data.table import Feature, Table
from mlrules.models.condition import HasLabel, Threshold
from mlrules.models.lists.gibbs import GibbsModel
from mlrules.models.rule import Rule, RuleList
from tests.support import seeds


@given(seeds, st.booleans())
def test_packed_samples_agree_with_revising_each_one_to_the_end(seed, in_place):
    rng = np.random.default_rng(seed)

    def rule(label):
        tests = [HasLabel(int(other), int(rng.integers(2))) for other in rng.choice(4, rng.integers(3))]
        return Rule((Threshold(0, ">=", rng.random()), *tests), label, int(rng.integers(2)))

    lists = tuple(RuleList(tuple(rule(i) for _ in range(rng.integers(4))), Rule((), i, i % 2)) for i in range(4))
    n_samples, iterations = int(rng.integers(1, 80)), int(rng.integers(9))
    model = GibbsModel(
        (Feature("x"),), tuple("abcd"), lists, tuple(rng.random(4)), n_samples, iterations, seed, in_place
    )

    def revised(x, state):
        after = list(state)
        seen = after if in_place else state

        def fits(c):
            return seen[c.label] == c.value if isinstance(c, HasLabel) else x >= c.value

        for label, rule_list in enumerate(lists):
            after[label] = next(rule.value for rule in rule_list if all(map(fits, rule.body)))
        return after

    X = rng.random((3, 1))
    votes = np.zeros((3, 4))
    for row, (x,) in enumerate(X):
        for state in model.starts().T:
            for _ in range(iterations):
                state = revised(x, state)
            votes[row] += state
    prediction = model.predict(Table(X, model.features))
    np.testing.assert_allclose(prediction.scores, (votes + 1) / (n_samples + 2))
    np.testing.assert_array_equal(prediction.labels, votes > n_samples / 2)
