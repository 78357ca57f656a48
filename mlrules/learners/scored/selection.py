"""Choosing rules under a budget of conditions.

Every label proposes its best next rule. The proposal that gains most for its cost is bought, and other labels that
profit from the same body join its head. When nothing more pays, the rules are polished, and buying goes on.
"""

from typing import NamedTuple

import numpy as np

from mlrules.base.progress import Update
from mlrules.kernels.histograms import UNUSABLE
from mlrules.kernels.newton import sum_for_labels
from mlrules.learners.scored.pruning import Polisher
from mlrules.learners.scored.regression import Regression
from mlrules.learners.scored.rule_set import Ledger
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Ramp, Threshold

_JOINERS = 2  # The labels that may join a rule each time that it is bought.
# In prices. A label that joins did not look for the rule, so a small gain is more often chance; most so for words.
_PRICE_OF_JOINING, _PRICE_OF_JOINING_A_WORD = 1.25, 2.0
_PATIENCE = 4  # After so many proposals with one condition, a label looks for conjunctions ever less often.


class Limits(NamedTuple):
    """`ScoredRules` explains these."""

    price: float
    max_body: int
    max_head: int | None


class Proposal(NamedTuple):
    term: Term
    trial: Regression  # The label's regression with it.


class Buyer:
    """Fills a ledger with rules."""

    def __init__(
        self, ledger: Ledger, search: BodySearch, use: np.ndarray, limits: Limits, report: Update | None = None
    ) -> None:
        """`use` (labels × features) says how each label's rules may test each feature."""
        self.ledger, self.search, self.use, self.limits, self.report = ledger, search, use, limits, report
        self.polisher = Polisher(ledger, search, limits.price)
        self.proposals: dict[int, Proposal] = {}
        self.worths = np.full(len(use), np.inf)  # Each proposal's gain for its cost.
        self.n_single = [0] * len(use)  # Each label's proposals since its last conjunction.
        self._done = 0.0

    def learn(self) -> None:
        self.buy()
        if self.ledger.room == 0:
            # With the budget spent, a condition must be worth as much as the best one that it keeps out.
            waiting = self.worths[np.isfinite(self.worths)]
            self.polisher.price = max(self.limits.price, waiting.max(initial=0))
        self.polisher.polish()
        self.worths[self.ledger.is_changed] = np.inf
        self.buy()
        self.polisher.polish()

    def buy(self) -> None:
        """Until the budget is spent, or no proposal pays its price."""
        while self.ledger.room > 0 and self.worths.max() > self.limits.price:
            label = int(self.worths.argmax())
            # A label that has changed keeps its place in the queue, and searches again only when its turn comes.
            if self.ledger.is_changed[label] or self.proposals[label].term.size > self.ledger.room:
                self._propose(label)
            else:
                self._buy_proposal(label)
                self._report_progress(self.worths[label])

    def _propose(self, label: int) -> None:
        ledger, regression = self.ledger, self.ledger.regressions[label]
        ledger.is_changed[label] = False
        self.worths[label] = 0
        self.proposals.pop(label, None)
        length = min(self.limits.max_body, ledger.room)
        is_power_of_two = self.n_single[label].bit_count() == 1
        if self.n_single[label] >= _PATIENCE and not is_power_of_two:
            length = 1
        for found in self.search.best_terms(ledger.slopes(label), self.use[label], self._use_alone(label), length):
            term = self._open_rule(found) or found
            if any(term.body == other.body for other in regression.terms):
                continue
            trial = regression.with_term(term)
            worth = (ledger.gain({label: trial}) - self.search.surcharge(term.body)) / term.cost
            if worth > self.worths[label]:
                self.worths[label] = worth
                self.proposals[label] = Proposal(term, trial)
        self.n_single[label] += 1
        if label in self.proposals and len(self.proposals[label].term.body) > 1:
            self.n_single[label] = 0

    def _use_alone(self, label: int) -> np.ndarray:
        """A word gives a label points by itself only once."""
        use = self.use[label].copy()
        for term in self.ledger.regressions[label].terms:
            if len(term.body) == 1 and term.has_words:
                use[list(term.body[0].features)] = UNUSABLE
        return use

    def _open_rule(self, term: Term) -> Term | None:
        """The rule with this body, if there is one with room in its head."""
        rule = self.ledger.rule_with(term.body)
        return rule if rule and self._places_in(rule) > 0 else None

    def _places_in(self, term: Term) -> int:
        if self.limits.max_head is None:
            return _JOINERS
        return self.limits.max_head - len(self.ledger.heads[term])

    def _buy_proposal(self, label: int) -> None:
        term, trial = self.proposals.pop(label)
        rule = self._open_rule(term)
        if rule and rule is not term:  # Another label has bought the same body meanwhile.
            term, trial = rule, self.ledger.regressions[label].with_term(rule)
        elif not rule and term in self.ledger.heads:  # Its head has filled up meanwhile.
            self.ledger.is_changed[label] = True
            return
        self.ledger.add(term, label, trial)
        if not rule:
            term = self.polisher.recut(term)
            term = self.polisher.group_words(term, self._use_alone(label))
        self._share(term)

    def _share(self, term: Term) -> None:
        """Add to the rule's head the few labels that gain most from its body, if they gain enough."""
        ledger = self.ledger
        sums = np.empty((3, len(self.use)))
        sum_for_labels(term.rows, term.shares, ledger.gradients, ledger.hessians, sums)
        gradients, hessians, squared = sums
        spreads = np.maximum(squared - hessians**2 / ledger.curvatures, 0) + ledger.penalties
        estimates = ledger.emphasis * gradients**2 / (2 * spreads)
        estimates[ledger.heads[term]] = 0
        least_gain = self.limits.price * (_PRICE_OF_JOINING_A_WORD if term.has_words else _PRICE_OF_JOINING)
        for label in np.argsort(-estimates, kind="stable")[: self._places_in(term)].tolist():
            if estimates[label] > least_gain and self._may_join(label, term):
                trial = ledger.regressions[label].with_term(term)
                if ledger.gain({label: trial}) > least_gain:
                    ledger.add(term, label, trial)

    def _may_join(self, label: int, term: Term) -> bool:
        if term.size > self.ledger.room:
            return False
        use = self._use_alone(label) if len(term.body) == 1 else self.use[label]
        if any(use[feature] == UNUSABLE for condition in term.body for feature in condition.features):
            return False
        # A label gets a second rule on the same number only if it asks for one: they would be hard to read together.
        on_numbers = {condition.index for condition in term.body if isinstance(condition, Threshold | Ramp)}
        terms = self.ledger.regressions[label].terms
        return not any(other.body == term.body or other.body[0].features[0] in on_numbers for other in terms)

    def _report_progress(self, worth: float) -> None:
        """The end comes when the budget is spent, or when the best proposal's worth has fallen to the price."""
        if self.report:
            spent = 1 - self.ledger.room / self.ledger.budget
            self._done = max(self._done, spent, self.limits.price / worth)
            self.report(0.9 * self._done, 1)  # The rest is for polishing.
