"""Improving the rules that have been bought: exact cuts, and dropping what they do not need."""

import numpy as np

from mlrules.kernels.histograms import MANY_BLANKS, USUAL_SHARE
from mlrules.learners.evidence import FEWEST_ROWS
from mlrules.learners.scored.regression import log_loss
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Ramp, Threshold

# The log-likelihood that a change must gain. Without the first margin, nearly every ramp would become a step.
_RAMP_TO_STEP, _STEP_TO_STEP = 6.0, 0.5
# The same in prices. What is there stays for a little less than it took to buy, so that nothing comes and goes.
_KEEP_A_CONDITION, _KEEP_A_RULE = 1.5, 0.7
_TELLING_NAME = 0.8  # In log-odds.
_ENOUGH_FOR_A_NAME = 500  # If none of so many rows has it, nobody writes it.


def prune(rules: RuleSet, search: BodySearch, price: float) -> None:
    for term in reversed(rules.open_terms):  # The weakest first.
        term = _drop_conditions(rules, term, price)
        if not isinstance(term.body[0], Ramp):  # A lone ramp had its chance when it was bought.
            recut(rules, search, term)
    for term in rules.open_terms:
        if len(term.body) == 1 and term.has_words and rules.weight(term) > 0 and _is_refuted(rules, term):
            rules.remove(term)
    drop_rules(rules, price)
    for term in list(rules.priors):
        if rules.weight(term) < _TELLING_NAME or _is_refuted(rules, term):
            rules.remove(term)


def _is_refuted(rules: RuleSet, word: Term) -> bool:
    """Whether the label is no commoner in the rows with the word. Nobody would defend points for it then."""
    truth = rules.features.training.Y[:, rules.label]
    if len(word.rows) < FEWEST_ROWS:
        return not truth.any() or (not len(word.rows) and len(truth) >= _ENOUGH_FOR_A_NAME)
    return bool(truth[word.rows].mean() <= truth.mean())


def recut(rules: RuleSet, search: BodySearch, term: Term) -> None:
    """Move each step to the best exact value, and turn a ramp into a step where the edge is plainly sharp."""
    for condition in term.body:
        if not isinstance(condition, Threshold | Ramp) or condition not in term.body:
            continue
        if search.has_exact_bins(condition):
            continue
        gains = rules.row_gains(term)
        others = term.replaced(condition, (), rules.table)
        step, gain = _best_step(search, condition, gains * others.dense(len(rules.table)))
        # Under another condition's ramp, `gain` is only a rough figure.
        is_rough = any(isinstance(other, Ramp) for other in others.body)
        if step is None or step == condition or (not is_rough and gain <= _gain_now(rules, term)):
            continue
        # On a few clean rows there is not that much loss to gain from.
        margin = _STEP_TO_STEP if isinstance(condition, Threshold) else min(_RAMP_TO_STEP, 0.05 * rules.regression.loss)
        term = rules.try_replacing(term, others.narrowed((step,), rules.table), margin)


def _gain_now(rules: RuleSet, term: Term) -> float:
    """With all other weights fixed."""
    target, margins = rules.regression.target[term.rows], rules.regression.margins[term.rows]
    without = margins - rules.weight(term) * term.shares
    return rules.emphasis * float((log_loss(target, without) - log_loss(target, margins)).sum())


def _best_step(search: BodySearch, condition: Threshold | Ramp, gains: np.ndarray) -> tuple[Threshold | None, float]:
    """The step on the same feature, facing the same way, under which the covered rows' `gains` sum highest."""
    column, order = np.ascontiguousarray(search.table.column(condition.index)), search.order(condition.index)
    n_known = np.count_nonzero(~np.isnan(column))
    order = order[:n_known][:: -1 if condition.faces_up else 1].astype(np.intp)
    if not gains.all():
        order = order[gains.take(order) != 0]
    values, running = column.take(order), gains.take(order).cumsum()
    places = np.flatnonzero(values[:-1] != values[1:])
    if n_known < (1 - MANY_BLANKS) * len(column):
        places = places[places < USUAL_SHARE * len(order)]
    if not len(places):
        return None, 0.0
    last = places[running[places].argmax()]
    low, high = sorted(values[last : last + 2].tolist())
    cut = search.cut_between(condition.index, low, high)
    return Threshold(condition.index, ">" if condition.faces_up else "<=", cut), float(running[last])


def _drop_conditions(rules: RuleSet, term: Term, price: float) -> Term:
    """Those of a conjunction that do not pay."""
    for condition in term.body:
        if len(term.body) > 1:
            shorter = term.replaced(condition, (), rules.table)
            if 2 * shorter.shares.sum() <= len(rules.table) or len(shorter.body) == 1:
                term = rules.try_replacing(term, shorter, -_KEEP_A_CONDITION * price)
    return term


def drop_rules(rules: RuleSet, price: float) -> None:
    """Those that gain too little."""
    for term in reversed(rules.open_terms):
        rules.settle()
        least_gain = price * _KEEP_A_RULE * term.cost + rules.doubt(term, rules.weight(term))
        # Only what is likely to go is worth a refit.
        if rules.emphasis * rules.regression.estimated_gain(term) < 1.1 * least_gain:
            trial = rules.regression.without(term)
            if -rules.gain(trial) < least_gain:
                rules.adopt(trial)


def worth(rules: RuleSet, term: Term) -> float:
    """What each of its conditions gains."""
    rules.settle()
    gain = _gain_now(rules, term) if term in rules.priors else rules.emphasis * rules.regression.estimated_gain(term)
    return gain / term.size
