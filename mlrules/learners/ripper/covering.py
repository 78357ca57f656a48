"""Multi-label iterative separate-and-conquer (Figures 3 to 6 of the rules paper)."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from mlrules.learners.ripper.ripper import Candidate, Ripper, RipperSettings
from mlrules.learners.ripper.search import Search

Heads = Literal["positive", "both"]
Head = tuple[int, int]  # A label and its value.
Rank = tuple[float, int, int]


class CoveringSettings(NamedTuple):
    heads: Heads
    ripper: RipperSettings
    min_remaining: float
    stop_tolerance: float = 0.1
    beta: float = 1.0
    stopping_rules: bool = True
    reinsert: bool = True
    max_relearned: int | None = None
    sees_predictions: bool = False  # Whether the search has the labels as features, for us to fill in.


class Step(NamedTuple):
    candidate: Candidate
    label: int
    value: int
    open_rows: int  # The examples that were still waiting for this label.
    stops: bool


class Covering:
    """The state of one run. `having` gives each label's rows."""

    def __init__(
        self, search: Search, having: Mapping[int, int], settings: CoveringSettings, stream: np.ndarray
    ) -> None:
        self.search, self.having, self.settings, self.stream = search, having, settings, stream
        everyone = self.remaining = search.every_row
        self.unset = dict.fromkeys(having, everyone)
        self.predicted = dict.fromkeys(having, 0)
        self.ties = np.random.default_rng(stream)
        self.positives = {(label, 1): rows for label, rows in having.items() if rows}
        if settings.heads == "both":
            self.positives |= {(label, 0): everyone ^ rows for label, rows in having.items() if rows != everyone}
        # The candidate of each head, the one relearned longest ago first.
        self.candidates: dict[Head, Candidate | None] = dict.fromkeys(self.positives)
        self.n_empty_wins = 0  # Since a full search last found a better rule.
        self.ranks: dict[Head, Rank] = {}  # Of the candidates, as far as nothing has changed for them.

    def steps(self) -> Iterator[Step]:
        """Every step sets at least one value that was unset, so this ends."""
        enough = self.settings.min_remaining * self.remaining.bit_count()
        while self.remaining.bit_count() > enough and (best := self.best_rule()):
            (label, value), rule = best
            covered, open_rows = rule.covered & self.remaining, self.open_rows(label)
            self.apply(label, value, covered & open_rows)
            partly = self.partly_covered(covered)
            stops = (
                self.settings.stopping_rules
                and partly.bit_count() <= self.settings.stop_tolerance * covered.bit_count()
            )
            if leaving := covered if stops else 0 if self.settings.reinsert else covered ^ partly:
                self.remaining ^= leaving
                self.ranks.clear()
            yield Step(rule, label, value, open_rows, stops)

    def open_rows(self, label: int) -> int:
        return self.remaining & self.unset[label]

    def partly_covered(self, covered: int) -> int:
        """The examples with a label still unset; with positive heads, only a label that they have counts."""
        waiting = 0
        for label, unset in self.unset.items():
            waiting |= unset if self.settings.heads == "both" else unset & self.having[label]
        return covered & waiting

    def apply(self, label: int, value: int, rows: int) -> None:
        self.unset[label] &= ~rows
        self.predicted[label] |= rows if value else 0
        if self.settings.sees_predictions:
            self.search.set_label(label, self.predicted[label], self.search.every_row ^ self.unset[label])
        feature = self.search.n_features + label
        for head, rule in self.candidates.items():
            if head[0] == label:
                self.candidates[head] = None
            elif rule and feature in [test.feature for test in rule.tests]:
                self.candidates[head] = self.retest(rule, label)
            else:
                continue
            self.ranks.pop(head, None)

    def retest(self, rule: Candidate, label: int) -> Candidate:
        """The rule with its conditions on `label` brought up to date."""
        passing = (self.search.every_row ^ self.unset[label] ^ self.predicted[label], self.predicted[label])
        feature = self.search.n_features + label
        tests = (
            replace(test, passing=passing[int(test.value)]) if test.feature == feature else test for test in rule.tests
        )
        return Candidate.of(tuple(tests), self.search)

    def best_rule(self) -> tuple[Head, Candidate] | None:
        """Figure 4, relearning either every head's candidate or only the likeliest and the oldest."""
        self.candidates = {h: rule for h, rule in self.candidates.items() if h in self.ranks or self.open_rows(h[0])}
        limit = self.settings.max_relearned
        if limit is None or len(self.candidates) <= limit:
            self.ranks.clear()
            return self.relearn(list(self.candidates))
        self.ranks = {
            h: rank for h, rule in self.candidates.items() if rule and (rank := self.ranks.get(h) or self.rank(h, rule))
        }
        leading = sorted(self.ranks, key=self.ranks.__getitem__, reverse=True)[: (limit + 1) // 2]
        oldest = [head for head in self.ranks if head not in leading][: limit // 2]
        due = [*(head for head in self.candidates if head not in self.ranks), *leading, *oldest]
        best = self.relearn(due)
        # A label for every remaining example is costly, and the full search would often find a better rule.
        if best and best[0][1] == 1 and not best[1].tests:
            self.n_empty_wins += 1
            if self.n_empty_wins.bit_count() == 1:  # The longer looking again stays in vain, the less often we do.
                best = self.relearn(list(self.candidates)[: -len(due)])
                self.n_empty_wins *= not (best and best[1].tests)
        return best

    def relearn(self, heads: list[Head]) -> tuple[Head, Candidate] | None:
        """Give these heads a new candidate, unless a ranked one is better, and return the best of all."""
        for head in heads:
            old, new = self.candidates.pop(head), self.learn_candidate(head)
            rank = self.rank(head, new)
            assert rank
            self.candidates[head] = old if self.ranks.get(head, rank) > rank else new
            self.ranks[head] = max(self.ranks.get(head, rank), rank)
        top = max(self.ranks.values(), default=None)
        tied = [head for head, rank in self.ranks.items() if rank == top]
        if not tied:
            return None
        head = tied[self.ties.integers(len(tied))] if len(tied) > 1 else tied[0]
        return head, self.candidates[head]  # type: ignore[return-value]

    def learn_candidate(self, head: Head) -> Candidate:
        """RIPPER's first rule for this head, or else the rule with the empty body."""
        examples = self.open_rows(head[0])
        rule = None
        if examples.bit_count() >= 3:
            # The label itself is unset in all these examples, so no rule can test it.
            rule = Ripper(self.search, examples, self.positives[head], self.settings.ripper, self.stream).first_rule()
        return rule if rule and rule.covered & examples else Candidate.of((), self.search)

    def rank(self, head: Head, rule: Candidate) -> Rank | None:
        """The F-measure, then the positives covered, then brevity. None if the rule would set nothing."""
        examples = self.open_rows(head[0])
        covered, positives = rule.covered & examples, self.positives[head] & examples
        if not covered:
            return None
        p, weight = (covered & positives).bit_count(), self.settings.beta**2
        return (1 + weight) * p / (covered.bit_count() + weight * positives.bit_count()), p, -len(rule.tests)
