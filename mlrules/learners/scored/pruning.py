"""Improving a rule that has been bought: exact cuts, groups of words, and dropping what it does not need."""

from typing import cast

import numpy as np

from mlrules.kernels.histograms import NEARLY_ALL, PRESENCE_ONLY
from mlrules.learners.scored.regression import log_loss
from mlrules.learners.scored.rule_set import Ledger
from mlrules.learners.scored.search import BodySearch
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import Ramp, Threshold, Words

MOST_WORDS = 12  # In a group.
# All words of a group give the same points. One whose rows would gain more from this share of them stays out.
_WEAKER = 0.8
# The log-likelihood that a change must gain. Without the first margin, nearly every ramp would become a step.
_RAMP_TO_STEP, _STEP_TO_STEP = 6.0, 0.5
# The same in prices. What is there stays for a little less than it took to buy, so that nothing comes and goes.
_ADD_A_WORD, _KEEP_A_CONDITION, _KEEP_A_RULE = 4.0, 1.5, 0.7
_TELLING_WORD, _DOUBT = 1.0, 1.0  # A word with a lower weight must gain so many more prices to stay.


class Polisher:
    """Changes the ledger's rules where that pays. A method that returns a term returns the rule as it is now."""

    def __init__(self, ledger: Ledger, search: BodySearch, price: float) -> None:
        self.ledger, self.search, self.table, self.price = ledger, search, search.table, price
        self._orders: dict[int, np.ndarray] = {}
        self._text_of = np.array([feature.column if feature.word else "" for feature in self.table.features])

    def polish(self) -> None:
        self.ledger.settle(range(len(self.ledger.regressions)))
        for label in range(len(self.ledger.regressions)):
            self.join_stairs(label)
        for term in reversed(list(self.ledger.heads)):  # The weakest first.
            term = self.drop_conditions(term)
            if not isinstance(term.body[0], Ramp):  # A lone ramp had its chance when it was bought.
                term = self.recut(term)
            self.drop_labels(term)

    def _row_gains(self, term: Term, strengths: tuple[float, ...] = (1.0,)) -> tuple[list[np.ndarray], float]:
        """With all weights fixed: what each row would gain from the rule, and what all rows gain from it now.

        The list has the rows' gains for each of the `strengths`, which are shares of the rule's full points.
        """
        by_strength = [np.zeros(len(self.table)) for _ in strengths]
        now = 0.0
        shares = term.dense(len(self.table))
        for label in self.ledger.heads[term]:
            regression, emphasis = self.ledger.regressions[label], self.ledger.emphasis[label]
            weight = regression.weight(term)
            without = regression.margins - weight * shares
            loss_without = log_loss(regression.target, without)
            for gains, strength in zip(by_strength, strengths, strict=True):
                gains += emphasis * (loss_without - log_loss(regression.target, without + strength * weight))
            loss_now = log_loss(regression.target[term.rows], regression.margins[term.rows])
            now += emphasis * (loss_without[term.rows].sum() - loss_now.sum())
        return by_strength, now

    def recut(self, term: Term) -> Term:
        """Move each step to the best exact value, and turn a ramp into a step where the edge is plainly sharp."""
        for condition in term.body:
            if not isinstance(condition, Threshold | Ramp) or condition not in term.body:
                continue
            if self.search.has_exact_bins(condition):
                continue
            [gains], gain_now = self._row_gains(term)
            others = term.replaced(condition, (), self.table)
            step, gain = self._best_step(condition, gains * others.dense(len(self.table)))
            # Under another condition's ramp, `gain` is only a rough figure.
            is_hopeless = gain <= gain_now and not any(isinstance(other, Ramp) for other in others.body)
            if step is None or step == condition or is_hopeless:
                continue
            new = others.narrowed((step,), self.table)
            if self.ledger.try_replacing(term, new, self._margin(term, condition)):
                term = new
        return term

    def _margin(self, term: Term, condition: Threshold | Ramp) -> float:
        """What a step must gain to replace the condition."""
        if isinstance(condition, Threshold):
            return _STEP_TO_STEP
        # On a few clean rows there is not that much loss to gain from.
        loss = sum(self.ledger.regressions[label].loss for label in self.ledger.heads[term])
        return min(_RAMP_TO_STEP, 0.05 * loss)

    def _order(self, index: int) -> np.ndarray:
        """The rows by rising value of a feature, with the blanks last."""
        if index not in self._orders:
            self._orders[index] = np.argsort(self.table.column(index), kind="stable").astype(np.int32)
        return self._orders[index]

    def _best_step(self, condition: Threshold | Ramp, gains: np.ndarray) -> tuple[Threshold | None, float]:
        """The step on the same feature, facing the same way, under which the covered rows' `gains` sum highest."""
        column, order = self.table.column(condition.index), self._order(condition.index)
        n_known = np.count_nonzero(~np.isnan(column))
        order = order[:n_known]
        order = order[gains[order] != 0]
        if condition.faces_up:
            order = order[::-1]
        values, running = column[order], gains[order].cumsum()
        places = np.flatnonzero(values[:-1] != values[1:])
        if n_known < len(column):
            places = places[places < NEARLY_ALL * len(order)]
        if not len(places):
            return None, 0.0
        last = places[running[places].argmax()]
        low, high = sorted(values[last : last + 2].tolist())
        cut = self.search.cut_between(condition.index, low, high)
        return Threshold(condition.index, ">" if condition.faces_up else "<=", cut), float(running[last])

    def group_words(self, term: Term, use: np.ndarray) -> Term:
        """Let other words of the same text give the points of a word that speaks for a label."""
        words = [condition for condition in term.body if isinstance(condition, Words)]
        label = self.ledger.heads[term][0]
        if len(words) != 1 or self.ledger.regressions[label].weight(term) <= 0:
            return term
        (word,) = words
        is_open = term.replaced(word, (), self.table).dense(len(self.table)) > 0
        is_open[term.rows] = False
        [gains, weaker_gains], _ = self._row_gains(term, (1.0, _WEAKER))
        candidates = np.flatnonzero((self._text_of == self._text_of[word.words[0]]) & (use == PRESENCE_ONLY))
        group = list(word.features)
        most = min(MOST_WORDS, len(group) + self.ledger.room // len(self.ledger.heads[term]))
        while len(group) < most and len(candidates):
            rows = np.flatnonzero(is_open).astype(np.int32)
            sums, weaker_sums = self.search.sum_by_word(rows, gains, weaker_gains, candidates)
            sums[sums < weaker_sums] = 0  # A word that deserves far fewer points does not belong with these.
            if sums.max() <= _ADD_A_WORD * self.price:
                break
            group.append(int(candidates[sums.argmax()]))
            is_open[self.table.column(group[-1]) > 0] = False
        new = term.replaced(word, (Words(tuple(group)),), self.table)
        return self._resized(term, new)

    def _resized(self, term: Term, new: Term) -> Term:
        """The rule with more or fewer words, if each of them is worth its price."""
        is_better = self.ledger.try_replacing(term, new, self.price * (new.size - term.size))
        return new if is_better else term

    def drop_conditions(self, term: Term) -> Term:
        """Those of a conjunction that do not pay, and the words of a group that no longer do."""
        for condition in term.body:
            if len(term.body) > 1:
                shorter = term.replaced(condition, (), self.table)
                keeps_its_side = 2 * shorter.shares.sum() <= len(self.table) or len(shorter.body) == 1
                if keeps_its_side and self.ledger.try_replacing(term, shorter, -_KEEP_A_CONDITION * self.price):
                    term = shorter
                    continue
            if isinstance(condition, Words) and condition.size > 1:
                term = self._drop_words(term, condition)
        return term

    def _drop_words(self, term: Term, group: Words) -> Term:
        [gains], _ = self._row_gains(term)
        mentions = {word: self.table.column(word)[term.rows] > 0 for word in group.features}
        n_mentioned = np.sum(list(mentions.values()), axis=0)
        kept = list(group.features)
        for word in reversed(group.features):
            only_this = term.rows[mentions[word] & (n_mentioned == 1)]
            if len(kept) > 1 and gains[only_this].sum() < self.price:
                kept.remove(word)
                n_mentioned -= mentions[word]
        new = term.replaced(group, (Words(tuple(kept)),), self.table)
        return self._resized(term, new)

    def join_stairs(self, label: int) -> None:
        """Where several rules give a label more and more points along one feature, let one ramp do it."""
        ledger = self.ledger
        flights: dict[tuple[int, bool], list[Term]] = {}
        for term in ledger.regressions[label].terms:
            first = term.body[0]
            if len(term.body) == 1 and isinstance(first, Threshold | Ramp):
                flights.setdefault((first.index, first.faces_up), []).append(term)
        for stairs in flights.values():
            signs = {ledger.regressions[label].weight(term) > 0 for term in stairs}
            if len(stairs) < 2 or len(signs) > 1:
                continue
            condition = self.search.ramp_over([cast(Threshold | Ramp, term.body[0]) for term in stairs])
            if condition is None:
                continue
            ramp = ledger.rule_with((condition,)) or Term.of((condition,), self.table)
            if ledger.can_take(ramp, stairs):
                trial = ledger.regressions[label].with_joined(stairs, ramp)
                if ledger.gain({label: trial}) > -_KEEP_A_CONDITION * self.price * (len(stairs) - 1):
                    ledger.exchange(stairs, ramp, label, trial)

    def drop_labels(self, term: Term) -> None:
        """Take out of the head each label that gains too little, and drop the rule if all together do."""
        ledger, least_gain = self.ledger, _KEEP_A_RULE * self.price
        ledger.settle(ledger.heads[term])
        gains, trial = {}, {}
        for label in ledger.heads[term]:
            regression = ledger.regressions[label]
            doubt = self._doubt(term, regression.weight(term))
            gains[label] = ledger.emphasis[label] * regression.estimated_gain(term) - doubt
            if gains[label] < 1.1 * least_gain * term.cost:  # Only what is likely to go is worth a refit.
                trial[label] = regression.without(term)
                gains[label] = -ledger.gain({label: trial[label]}) - doubt
        if len(trial) == len(gains) and sum(gains.values()) < least_gain * term.cost:
            ledger.remove(term, trial)
        elif needless := {label: trial[label] for label in trial if gains[label] < least_gain}:
            ledger.remove(term, needless)

    def _doubt(self, term: Term, weight: float) -> float:
        """Among thousands of words some always fit by chance, and most of those have few points, or negative ones."""
        is_doubtful = weight < _TELLING_WORD and term.has_words
        return _DOUBT * self.price if is_doubtful else 0.0
