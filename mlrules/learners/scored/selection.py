"""Choosing rules under a budget of conditions.

Each label buys the rule that gains most for its cost, again and again. The price starts high and falls for all labels
together, so that the budget goes where it gains most. When nothing more pays, the rules are pruned, and buying goes on.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from mlrules.base.progress import Update
from mlrules.base.threads import for_each
from mlrules.learners.scored import joining, pruning, shapes
from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term

_FALL = 0.7  # Of the price, from one round to the next.
_PATIENCE = 4  # After so many proposals with one condition, a label looks for conjunctions ever less often.
# What a feature that has not passed the screen must gain beyond the logarithm of their number.
_UNSCREENED = 4.0
_MANY_LABEL_CELLS = 10**6


class Proposal(NamedTuple):
    worth: float  # Its gain for its cost.
    term: Term
    trial: Regression  # The label's regression with it.


class Buyer:
    """Adds rules to one label's set."""

    def __init__(self, rules: RuleSet, search: BodySearch, max_body: int) -> None:
        self.rules, self.search, self.max_body = rules, search, max_body
        self.n_single = 0  # The proposals since the last conjunction.
        self.proposal: Proposal | None = None

    @property
    def worth(self) -> float:
        return self.proposal.worth if self.proposal else 0.0

    def start(self, is_screened: bool) -> None:
        self.use = self.rules.use(is_screened)
        self.proposal = self._propose() if self.use.any() else None

    def buy(self, price: float, room: int) -> None:
        """As long as a rule is worth the price, and about `room` conditions at most."""
        most = self.rules.size + room
        while self.proposal and self.worth > price and self.rules.size < most:
            self.rules.adopt(self.proposal.trial)
            pruning.recut(self.rules, self.search, self.proposal.term)
            self.proposal = self._propose()

    def _propose(self) -> Proposal | None:
        rules = self.rules
        is_impatient = self.n_single >= _PATIENCE and self.n_single.bit_count() > 1
        alone = rules.use_alone(self.use)
        proposals = []
        max_length = 1 if is_impatient else self.max_body
        for term in self.search.best_terms(rules.slopes(), self.use, alone, max_length, rules.is_rejected):
            if rules.may_take(term):
                trial = rules.regression.with_term(term)
                gain = rules.gain(trial) - self.search.surcharge(term.body) - rules.doubt(term, trial.weight(term))
                worth = gain / term.cost
                proposals.append(Proposal(worth, term, trial))
        best = max(proposals, key=lambda proposal: proposal.worth, default=None)
        self.n_single = 0 if best and len(best.term.body) > 1 else self.n_single + 1
        return best


class Selection:
    """All labels' buyers under one budget. They work side by side, and never look at each other's rules."""

    def __init__(
        self,
        rule_sets: Sequence[RuleSet],
        search: BodySearch,
        budget: int,
        max_body: int,
        n_jobs: int | None,
        report: Update | None,
    ) -> None:
        self.max_body = min(max_body, budget)
        self.buyers = [Buyer(rules, search, self.max_body) for rules in rule_sets]
        self.search, self.budget, self.n_jobs, self.report = search, budget, n_jobs, report
        self._done = 0.0
        self._is_large = len(search.table) * len(rule_sets) > _MANY_LABEL_CELLS

    @property
    def room(self) -> int:
        return self.budget - sum(buyer.rules.size for buyer in self.buyers)

    def learn(self, price: float) -> None:
        if any(buyer.rules.origins for buyer in self.buyers):  # Those that no longer pay make room first.
            self._each(lambda buyer: pruning.drop_rules(buyer.rules, price))
        # With the budget spent, a condition must be worth as much as the best one that it keeps out.
        price = self.buy(price)
        self._each(lambda buyer: self._improve(buyer.rules, price), until=0.85)
        self.buy(price)
        self.buy(max(price, math.log(max(len(self.search.table.features), 1)) + _UNSCREENED), is_screened=False)
        self._each(lambda buyer: self._improve(buyer.rules, price), until=1)
        self._trim()
        self._each(lambda buyer: self._tidy(buyer.rules, price))

    def buy(self, least_price: float, is_screened: bool = True) -> float:
        """Returns the price at which it ended."""
        if self.room <= 0:
            return least_price
        self._each(lambda buyer: buyer.start(is_screened))
        price = math.inf
        while self.room > 0 and price > least_price:
            price = max(_FALL * min(price, max(buyer.worth for buyer in self.buyers)), least_price)
            self._each(partial(Buyer.buy, price=price, room=self.room))
            self._advance(0.7 * min(max(1 - self.room / self.budget, least_price / price), 1))
        return price

    def _improve(self, rules: RuleSet, price: float) -> None:
        rules.settle()
        joining.join_conditions(rules, self.search, price, self.max_body)
        shapes.stretch_ramps(rules, self.search)
        pruning.prune(rules, self.search, price)
        if shapes.keep_one_shape(rules, self.search):
            pruning.drop_rules(rules, price)

    def _tidy(self, rules: RuleSet, price: float) -> None:
        """What changes how the rules read, and hardly what they say."""
        shapes.name_blanks(rules, self.search, price)
        shapes.join_slopes(rules, self.search, price)
        shapes.turn_to_label(rules, self.search, price)
        joining.join_categories(rules, price)
        rules.settle()

    def _trim(self) -> None:
        """Drop the rules that are worth least, until the rest fit the budget."""
        while (excess := -self.room) > 0:
            rule_sets = [buyer.rules for buyer in self.buyers]
            worths = [(pruning.worth(rules, term), rules.label, term) for rules in rule_sets for term in rules.terms]
            # Only one of each label at a time, as the others may then be worth more.
            weakest: dict[int, Term] = {}
            for _, label, term in sorted(worths, key=lambda entry: entry[:2]):
                if excess > 0:
                    weakest.setdefault(label, term)
                    excess -= term.size
            self._each(partial(_remove_chosen, chosen=weakest))

    def _each(self, work: Callable[[Buyer], None], until: float | None = None) -> None:
        start = self._done

        def for_label(label: int) -> None:
            work(self.buyers[label])
            if self._is_large:
                for term in self.buyers[label].rules.terms:
                    term.release()
            if until is not None:
                self._advance(start + (until - start) * (label + 1) / len(self.buyers))

        for_each(for_label, len(self.buyers), self.n_jobs)

    def _advance(self, done: float) -> None:
        self._done = max(self._done, done)
        if self.report:
            self.report(self._done, 1)


def _remove_chosen(buyer: Buyer, chosen: dict[int, Term]) -> None:
    if term := chosen.get(buyer.rules.label):
        buyer.rules.remove(term)
