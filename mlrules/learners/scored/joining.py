"""Making one rule of several: conditions joined by "and", groups of words, and sets of categories."""

from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from mlrules.learners.scored import pruning
from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Body, Categories, Ramp, Words

MOST_WORDS = 8  # In a group.
_NEAR = 0.8  # The share of a group's highest weight that its other words have at least.
_STILL_NEAR = 0.6
_SELDOM = 0.15  # The share of their rows that they may have in common.
_STRONGEST = 6  # The rules of a label that may be joined.
_MOST_JOINS = 4
_N_TRIED = 2  # Of the pairs, by their estimated gain.


def join_conditions(rules: RuleSet, search: BodySearch, price: float, max_body: int) -> None:
    """Single conditions are bought first, and what they leave has no first condition for a greedy search to find."""
    for _ in range(_MOST_JOINS):
        best, most = None, 0.0
        for parts, whole in _likeliest_pairs(rules, search, max_body):
            for gone in ((), parts):
                trial = rules.regression.with_joined(gone, whole, 0.0)
                profit = rules.gain(trial) + price * (1 if gone else -whole.cost - 1)
                if profit > most:
                    best, most = (whole, trial), profit
        if best is None:
            return
        rules.adopt(best[1])
        pruning.recut(rules, search, best[0])
        pruning.drop_rules(rules, price)


def _likeliest_pairs(rules: RuleSet, search: BodySearch, max_body: int) -> list[tuple[tuple[Term, Term], Term]]:
    rules.settle()
    table, regression = rules.table, rules.regression
    strongest = sorted(rules.open_terms, key=regression.estimated_gain, reverse=True)[:_STRONGEST]
    sides = [(term, side) for term in strongest if (side := _speaking_for(rules, search, term))]
    if len(sides) < 2:
        return []
    slopes = rules.slopes()
    pairs = []
    for (first, one), (second, other) in combinations(sides, 2):
        if len(one.body) + len(other.body) > max_body:
            continue
        whole = one.narrowed(other.body, table)
        is_new = len(whole.body) > max(len(one.body), len(other.body))
        if is_new and 2 * len(whole.rows) <= len(table) and rules.may_take(whole):
            gradient, hessian = slopes.gradients[whole.rows].sum(), slopes.hessians[whole.rows].sum()
            if gradient > 0:
                pairs.append((gradient**2 / (hessian + slopes.penalty), (first, second), whole))
    pairs.sort(key=lambda pair: -pair[0])
    return [(parts, whole) for _, parts, whole in pairs[:_N_TRIED]]


def _speaking_for(rules: RuleSet, search: BodySearch, term: Term) -> Term | None:
    """The crisp body whose rows the rule favours. A ramp becomes a step near its middle."""
    last = term.body[-1]
    if isinstance(last, Ramp):
        last = search.as_step(last)
    if rules.weight(term) > 0:
        return term if last == term.body[-1] else Term.of((*term.body[:-1], last), rules.table)
    opposite = search.opposite(last) if len(term.body) == 1 else None
    return Term.of((opposite,), rules.table) if opposite else None


def join_categories(rules: RuleSet, price: float) -> None:
    """Categories of one column with about the same points become one condition."""
    while joins := list(_joined_neighbours(rules)):
        trial = min(joins, key=lambda trial: trial.loss)
        if rules.gain(trial) <= -price:
            return
        rules.adopt(trial)


def _joined_neighbours(rules: RuleSet) -> Iterator[Regression]:
    """For each column, with the two rules joined that differ only in its categories, and least in their weights."""
    families: dict[tuple, list[tuple[Term, Categories]]] = {}
    for term in sorted(rules.open_terms, key=rules.weight):
        for condition in term.body:
            if isinstance(condition, Categories) and len(rules.table.features[condition.index].values) > 2:
                others = tuple(other for other in term.body if other != condition)
                families.setdefault((condition.index, others, rules.weight(term) > 0), []).append((term, condition))
    for (index, others, _), family in families.items():
        if len(family) > 1:
            nearest = min(pairwise(family), key=lambda pair: rules.weight(pair[1][0]) - rules.weight(pair[0][0]))
            (first, one), (second, other) = nearest
            whole = Term.of((*others, Categories(index, tuple(sorted({*one.values, *other.values})))), rules.table)
            if rules.may_take(whole):
                yield rules.regression.with_joined((first, second), whole, rules.weight(first))


def with_words_grouped(rules: RuleSet) -> dict[Body, float]:
    """The weights of a label's bodies, where words that have about the same, and seldom meet, share one rule.

    They are not fitted again: a group would escape the shrinking that each of its words needs.
    """
    weights: dict[Body, float] = {}
    groups: list[list[Term]] = []
    for term in sorted(rules.terms, key=rules.weight, reverse=True):
        is_lone_word = len(term.body) == 1 and term.has_words and term.size == 1
        if not is_lone_word or term not in rules.open_terms or rules.weight(term) <= 0:
            weights[term.body] = rules.weight(term)
        elif fitting := [group for group in groups if _belongs(rules, term, group)]:
            kin = (group for group in fitting if any(member in rules.origins for member in group))
            (next(kin, fitting[0]) if term in rules.origins else fitting[0]).append(term)
        else:
            groups.append([term])
    earlier_order = {term: position for position, term in enumerate(rules.origins)}
    for group in groups:
        group.sort(key=lambda term: earlier_order.get(term, len(earlier_order)))
        words = Words(tuple(term.body[0].features[0] for term in group))
        sizes = [term.n_rows for term in group]
        weights[words,] = float(np.average(list(map(rules.weight, group)), weights=sizes))
    return weights


def _belongs(rules: RuleSet, term: Term, group: list[Term]) -> bool:
    one, other = (rules.features.phrase(member.body[0].features[0]) for member in (term, group[0]))
    if (one.columns, one.place) != (other.columns, other.place) or len(group) == MOST_WORDS:
        return False
    # An earlier model's groups stay as they are, unless their words now differ much.
    origins = {rules.origins[member] for member in (term, *group) if member in rules.origins}
    were_together = term in rules.origins and any(member in rules.origins for member in group)
    if len(origins) > 1 or rules.weight(term) < (_STILL_NEAR if were_together else _NEAR) * rules.weight(group[0]):
        return False
    rows = np.concatenate([member.rows for member in group])
    return np.isin(rows, term.rows, kind="table").sum() <= _SELDOM * min(len(rows), len(term.rows))
