"""RIPPER (Cohen 1995) for one target, as Weka's JRip runs it.

Sets of examples are ints with a bit for each row.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from mlrules.kernels.bits import from_words
from mlrules.kernels.random import sample_rows
from mlrules.learners.ripper.description_length import DescriptionLength
from mlrules.learners.ripper.search import Search, Test
from mlrules.models.rule import Rule

MAX_SURPLUS_BITS = 64


class RipperSettings(NamedTuple):
    pruning: bool = True
    optimizations: int = 2
    min_positives: int = 2


class Candidate(msgspec.Struct, frozen=True, gc=False):
    """A rule body during learning."""

    tests: tuple[Test, ...]
    covered: int  # Among all training rows.

    @classmethod
    def of(cls, tests: tuple[Test, ...], search: Search) -> "Candidate":
        covered = search.every_row
        for test in tests:
            covered &= test.passing
        return cls(tests, covered)


class Ripper:
    """Learns rules that cover the `positives` among the `examples`."""

    def __init__(
        self, search: Search, examples: int, positives: int, settings: RipperSettings, stream: np.ndarray
    ) -> None:
        self.search = search
        self.examples = examples
        self.positives = positives & examples
        self.positive_words = search.words(self.positives)
        self.settings = settings
        self.stream = stream
        self.empty = Candidate((), search.every_row)
        n = examples.bit_count()
        self.bits = DescriptionLength(n, self.positives.bit_count(), search.n_possible_conditions(n))

    def learn(self) -> list[Candidate]:
        rules = list(self.cover(self.examples))
        for _ in range(self.settings.optimizations if self.settings.pruning else 0):
            rules = self.optimize(rules)
        return rules

    def first_rule(self) -> Candidate | None:
        """The first rule of the set; the last optimisation pass stops once it has revised that rule."""
        if not self.settings.pruning or not self.settings.optimizations:
            return next(self.cover(self.examples), None)
        rules = list(self.cover(self.examples))
        for _ in range(self.settings.optimizations - 1):
            rules = self.optimize(rules)
        if not rules:
            return next(self.cover(self.examples), None)
        return self.best_version(rules[0], rules[1:], self.examples)

    def cover(self, uncovered: int) -> Iterator[Candidate]:
        """Separate and conquer: new rules for the positives among `uncovered`, while they pay."""
        tp, fp = self.count(self.examples & ~uncovered)
        surplus = 0.0  # Over the shortest description so far.
        while uncovered & self.positives:
            if self.settings.pruning:
                grow_set, prune_set = self.split(uncovered)
                rule = self.prune(self.grow(self.empty, grow_set), prune_set)
            else:
                rule = Candidate.of(self.grow(self.empty, uncovered), self.search)
            p, n = self.count(rule.covered & uncovered)
            if n >= p:
                return
            added = self.bits.of_rule(len(rule.tests)) + self.bits.of_errors(tp + p, fp + n)
            surplus = max(0.0, surplus + added - self.bits.of_errors(tp, fp))
            if surplus > MAX_SURPLUS_BITS:
                return
            yield rule
            tp, fp, uncovered = tp + p, fp + n, uncovered & ~rule.covered

    def optimize(self, rules: list[Candidate]) -> list[Candidate]:
        """One pass: revise each rule, cover the positives left over, delete what does not pay."""
        rules, uncovered = list(rules), self.examples
        for position in range(len(rules)):
            if not uncovered & self.positives:
                break
            rules[position] = self.best_version(rules[position], rules[position + 1 :], uncovered)
            uncovered &= ~rules[position].covered
        rules += self.cover(uncovered)
        if not rules:
            return rules
        tp, fp, shares = self.shares(rules, self.examples)
        kept, _ = self.bits.after_deletions(tp, fp, reversed(shares))
        return [rule for rule, stays in zip(rules, reversed(kept), strict=True) if stays]

    def best_version(self, rule: Candidate, later: Sequence[Candidate], uncovered: int) -> Candidate:
        """The rule, its revision or its replacement: whichever gives the shortest description."""
        if not rule.covered & uncovered:
            return rule
        grow_set, prune_set = self.split(uncovered)
        for other in later:
            prune_set &= ~other.covered
        revision = self.prune(self.grow(rule, grow_set), prune_set, by_accuracy=True)
        replacement = self.prune(self.grow(self.empty, grow_set), prune_set, by_accuracy=True)
        versions = [rule, *(version for version in (revision, replacement) if version != rule)]

        def bits(version: Candidate) -> float:
            tp, fp, shares = self.shares(later, uncovered & ~version.covered)
            return self.bits.of_rule(len(version.tests)) + self.bits.after_deletions(tp, fp, shares)[1]

        return min(versions, key=bits) if len(versions) > 1 else rule

    def split(self, examples: int) -> tuple[int, int]:
        """A random, stratified two thirds to grow on, and the rest to prune on."""
        n, p = examples.bit_count(), (examples & self.positives).bit_count()
        # JRip deals the positives, then the negatives, onto three piles and takes the first two thirds.
        n_grow = 2 * n // 3
        on_first_pile = min((p + 2) // 3, n_grow)
        p_grow = on_first_pile + max(0, min((p + 1) // 3, n_grow - (n + 2) // 3))
        words = np.zeros(self.search.n_words, np.uint64)
        sample_rows(self.search.words(examples), self.positive_words, p_grow, n_grow - p_grow, self.stream, words)
        grow_set = from_words(words)
        return grow_set, examples ^ grow_set

    def grow(self, rule: Candidate, grow_set: int) -> tuple[Test, ...]:
        added = self.search.grow(grow_set & rule.covered, self.positive_words, self.settings.min_positives)
        return (*rule.tests, *added)

    def prune(self, tests: tuple[Test, ...], prune_set: int, by_accuracy: bool = False) -> Candidate:
        """The prefix that does best on the pruning set; the shortest on ties."""
        if not prune_set:
            return Candidate.of(tests, self.search)
        P, N = self.count(prune_set)
        best_length, best_score = 0, (P + 1) / (P + N + 2)
        for length, test in enumerate(tests, 1):
            prune_set &= test.passing
            p, n = self.count(prune_set)
            score = (p + N - n) / (P + N) if by_accuracy else (p + 1) / (p + n + 2)
            if score > best_score:
                best_length, best_score = length, score
        return Candidate.of(tests[:best_length], self.search)

    def count(self, examples: int) -> tuple[int, int]:
        """The positives and the negatives."""
        p = (examples & self.positives).bit_count()
        return p, examples.bit_count() - p

    def shares(self, rules: Sequence[Candidate], uncovered: int) -> tuple[int, int, list[tuple[int, int, int]]]:
        """The tp and fp once `rules` have also met the `uncovered`, and each rule's size, tp and fp."""
        shares = []
        for rule in rules:
            own = uncovered & rule.covered
            shares.append((len(rule.tests), *self.count(own)))
            uncovered ^= own
        return *self.count(self.examples ^ uncovered), shares


def make_rule(search: Search, candidate: Candidate, label: int, value: int, undecided: int, present: int) -> Rule:
    """The finished rule, with its record on the training rows that it decides."""
    decided = candidate.covered & undecided
    correct = decided & (present if value else ~present)
    body = search.body(candidate.tests)
    return Rule(body, label, 1 if value else 0, decided.bit_count(), correct.bit_count())
