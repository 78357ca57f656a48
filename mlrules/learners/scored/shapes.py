"""A label has one shape on each number: two ramps, or a ramp and a step over the same rows, are hard to add up."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Missing, Ramp, Threshold

_STEEP = 5.0  # In log-odds.
_BETTER_END = 1.0  # In log-likelihood.
_NEARLY_ALL = 0.9
_BALANCED = 0.3  # As a share of the rows.


def keep_one_shape(rules: RuleSet, search: BodySearch) -> bool:
    """Put the best single rule in place of each two that clash. Returns whether any did.

    Buying is left free, since a rough first shape would otherwise keep a better one out.
    """
    has_changed = False
    while pair := next((pair for pair in combinations(rules.open_terms, 2) if _clash(*pair)), None):
        rules.adopt(min(_without_clash(rules, search, *pair), key=lambda trial: trial.loss))
        has_changed = True
    return has_changed


def _clash(first: Term, second: Term) -> bool:
    one, other = first.body[-1], second.body[-1]
    if not (isinstance(one, Threshold | Ramp) and isinstance(other, Threshold | Ramp)) or one.index != other.index:
        return False
    if isinstance(one, Ramp) and isinstance(other, Ramp):
        return True
    # Rules on the two ends of a number are one shape, a valley.
    return len(first.body) == len(second.body) == 1 and bool(np.isin(first.rows, second.rows, kind="table").any())


def _without_clash(rules: RuleSet, search: BodySearch, first: Term, second: Term) -> Iterator[Regression]:
    """One of the two alone, or a ramp that spans both, or one of two ramps as a step."""
    regression = rules.regression
    yield regression.without(first)
    yield regression.without(second)
    one, other = first.body[-1], second.body[-1]
    if first.body[:-1] == second.body[:-1]:
        yield from _spanning(rules, search, first, second)
    if isinstance(one, Ramp) and isinstance(other, Ramp):
        for term, ramp in ((first, one), (second, other)):
            if rules.may_take(stepped := term.replaced(ramp, (search.as_step(ramp),), rules.table)):
                yield regression.with_replaced(term, stepped)


def _spanning(rules: RuleSet, search: BodySearch, first: Term, second: Term) -> Iterator[Regression]:
    """With one ramp in place of two rules on the same number."""
    one, other = first.body[-1], second.body[-1]
    assert isinstance(one, Threshold | Ramp) and isinstance(other, Threshold | Ramp)
    n_known = np.count_nonzero(~np.isnan(rules.table.column(one.index)))
    for ramp in search.ramps_over([*_ends(one), *_ends(other)], one.index):
        whole = first.replaced(one, (ramp,), rules.table)
        is_rarer_side = 2 * whole.shares.sum() <= n_known and len(whole.rows) < _NEARLY_ALL * n_known
        if is_rarer_side and rules.may_take(whole):
            yield rules.regression.with_joined((first, second), whole, 0.0)


def _ends(condition: Threshold | Ramp) -> tuple[float, ...]:
    return (condition.foot, condition.top) if isinstance(condition, Ramp) else (condition.value,)


def join_slopes(rules: RuleSet, search: BodySearch, price: float) -> None:
    """A ramp, and a step that goes on where it ends, may be one longer ramp."""
    for first, second in combinations([term for term in rules.open_terms if len(term.body) == 1], 2):
        one, other = first.body[0], second.body[0]
        if not (isinstance(one, Threshold | Ramp) and isinstance(other, Threshold | Ramp)):
            continue
        if type(one) is type(other) or one.index != other.index or not {first, second} <= set(rules.terms):
            continue
        best = min(_spanning(rules, search, first, second), key=lambda trial: trial.loss, default=None)
        if best and rules.gain(best) > -price - search.surcharge((one, other)):
            rules.adopt(best)


def stretch_ramps(rules: RuleSet, search: BodySearch) -> None:
    """The search ends a ramp where rows are still plenty. A steep one may decide its label further out."""
    for term in rules.open_terms:
        while isinstance(ramp := term.body[-1], Ramp) and abs(rules.weight(term)) > _STEEP:
            longer = term.replaced(ramp, (search.stretched(ramp),), rules.table)
            term = rules.try_replacing(term, longer, _BETTER_END)
            if term is not longer:
                break


def turn_to_label(rules: RuleSet, search: BodySearch, price: float) -> None:
    """Where either side is usual, "from 50 to 70: up to +8" is plainer than "from 70 down to 50: up to -8"."""
    for term in rules.open_terms:
        is_balanced = term.shares.sum() > _BALANCED * len(rules.table)
        opposite = search.opposite(term.body[0]) if len(term.body) == 1 else None
        if opposite and is_balanced and rules.weight(term) < 0:
            turned = Term.of((opposite,), rules.table)
            clashes = any(_clash(turned, other) for other in rules.open_terms if other is not term)
            if rules.may_take(turned) and not clashes:
                trial = rules.regression.with_joined((term,), turned, -rules.weight(term))
                if rules.gain(trial) > -price / 2:
                    rules.adopt(trial)


def name_blanks(rules: RuleSet, search: BodySearch, price: float) -> None:
    """Where the blanks are one category's rows, "type = TV Show" is plainer than "minutes is missing"."""
    for term in rules.open_terms:
        blanks = next((condition for condition in term.body if isinstance(condition, Missing)), None)
        if blanks and (category := search.category_like(blanks)):
            rules.try_replacing(term, term.replaced(blanks, (category,), rules.table), -price)
