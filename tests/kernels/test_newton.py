import numpy as np
import pytest
from scipy.optimize import minimize

from mlrules.kernels.newton import fill_gains
from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.terms import Term


def penalised_loss(weights, shares, target, offsets, penalty):
    margins = offsets + weights[0] + shares @ weights[1:]
    log_loss = np.logaddexp(0, margins).sum() - target @ margins
    return log_loss + 3 * np.log1p(penalty * weights[1:] ** 2 / 6).sum() + 1e-3 * weights[0] ** 2 / 2


@pytest.mark.parametrize("seed", range(12))
def test_the_weights_agree_with_a_general_optimiser(seed):
    rng = np.random.default_rng(seed)
    shares = ((rng.random((200, 4)) < 0.3) * rng.choice([0.25, 0.5, 1], (200, 4))).astype(np.float32)
    offsets = rng.normal(size=200) * (seed % 2)
    target = 1 / (1 + np.exp(1 - shares @ [3, -2, 0, 1]))
    if seed % 3:
        target = (rng.random(200) < target).astype(float)
    terms = tuple(Term((), shares, np.flatnonzero(column).astype(np.int32), column[column > 0]) for column in shares.T)
    ours = Regression.fitted(target, offsets, terms, np.zeros(5), penalty=0.5)
    problem = (shares, target, offsets, 0.5)
    assert ours.loss == pytest.approx(minimize(penalised_loss, np.zeros(5), problem).fun, abs=0.1)
    assert ours.loss == pytest.approx(penalised_loss(ours.weights, *problem), abs=0.05)
    np.testing.assert_allclose(ours.margins, offsets + ours.weights[0] + shares @ ours.weights[1:])
    assert ours.estimated_gain(terms[3]) == pytest.approx(ours.without(terms[3]).loss - ours.loss, rel=0.3, abs=0.3)


def test_on_large_data_a_term_is_appended_with_an_exact_loss_and_settled_later(monkeypatch):
    monkeypatch.setattr("mlrules.learners.scored.regression._COSTLY_ENTRIES", 0)
    rng = np.random.default_rng(0)
    shares = (rng.random((500, 3)) < 0.4).astype(np.float32)
    target, offsets = (rng.random(500) < 0.1 + 0.4 * shares[:, 0] * shares[:, 2]).astype(float), np.zeros(500)
    a, b, c = (Term((), shares, np.flatnonzero(column).astype(np.int32), column[column > 0]) for column in shares.T)
    quick = Regression.of_intercept(target, offsets).with_term(a).with_term(b).with_replaced(b, c)
    problem = (shares[:, [0, 2]], target, offsets, quick.penalty)
    assert quick.loss == pytest.approx(penalised_loss(quick.weights, *problem), abs=0.05)
    np.testing.assert_allclose(quick.margins, quick.weights[0] + shares[:, [0, 2]] @ quick.weights[1:])
    assert quick.settled().loss == pytest.approx(minimize(penalised_loss, np.zeros(3), problem).fun, abs=0.1)


def test_gains_are_the_fall_in_log_loss():
    target, margins = np.tile([0, 0.3, 1], 5), np.repeat([-800, -2, 0, 3, 800.0], 3)
    for weight in (-7.0, 0.0, 2.5):
        gains = np.empty(15)
        fill_gains(target, margins, weight, gains)
        expected = np.logaddexp(0, margins) - np.logaddexp(0, margins + weight) + target * weight
        assert np.allclose(gains, expected)
