"""RIPPER (Cohen 1995) for one target, as Weka's JRip runs it.

Sets of examples are ints with a bit for each row. As in the paper, p and n count the positives
and the negatives that a rule covers, and P and N those in the whole pruning set.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from mlrules.kernels.bits import from_words
from mlrules.kernels.random import sample_rows
from mlrules.learners.ripper.description_length import DescriptionLength, RuleCounts
from mlrules.learners.ripper.search import Search, Test
from mlrules.models.rule import Rule

MAX_SURPLUS_BITS = 64  # How far the description may outgrow the shortest so far (Cohen's d).


class RipperSettings(NamedTuple):
    """`BinaryRelevance` explains these."""

    pruning: bool = True
    optimizations: int = 2
    min_positives: int = 2


class Candidate(msgspec.Struct, frozen=True, gc=False):
    """A rule body during learning."""

    tests: tuple[Test, ...]
    covered: int  # Among all training rows.

    @classmethod
    def of(cls, tests: tuple[Test, ...], search: Search) -> "Candidate":
        """The conjunction of these tests."""
        covered = search.every_row
        for test in tests:
            covered &= test.passing
        return cls(tests, covered)


class Ripper:
    """Learns rules that cover the `positives` among the `examples`."""

    def __init__(
        self,
        search: Search,
        examples: int,
        positives: int,
        settings: RipperSettings,
        stream: np.ndarray,
    ) -> None:
        self.search = search
        self.examples = examples
        self.positives = positives & examples
        self.positive_words = search.words(self.positives)
        self.settings = settings
        self.stream = stream
        self.empty = Candidate((), search.every_row)
        n_examples = examples.bit_count()
        n_possible = search.n_possible_conditions(n_examples)
        self.bits = DescriptionLength(n_examples, self.positives.bit_count(), n_possible)

    def learn(self) -> list[Candidate]:
        """Build a rule set, then optimise it. Without pruning there is no optimisation."""
        rules = list(self.cover(self.examples))
        if self.settings.pruning:
            for _ in range(self.settings.optimizations):
                rules = self.optimize(rules)
        return rules

    def first_rule(self) -> Candidate | None:
        """The first rule of the set. The last optimisation pass revises only that rule."""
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
                rule = self.prune(self.grow(self.empty, grow_set, prune_set), prune_set)
            else:
                rule = Candidate.of(self.grow(self.empty, uncovered), self.search)
            p, n = self.count(rule.covered & uncovered)
            if n >= p:  # An error rate of 50% or more.
                return
            added = self.bits.of_rule(len(rule.tests)) + self.bits.of_errors(tp + p, fp + n)
            surplus = max(0.0, surplus + added - self.bits.of_errors(tp, fp))
            if surplus > MAX_SURPLUS_BITS:
                return
            yield rule
            tp += p
            fp += n
            uncovered &= ~rule.covered

    def optimize(self, rules: list[Candidate]) -> list[Candidate]:
        """One pass: revise each rule, cover the positives left over, delete what does not pay."""
        rules = list(rules)
        uncovered = self.examples
        for position in range(len(rules)):
            if not uncovered & self.positives:
                break
            rules[position] = self.best_version(rules[position], rules[position + 1 :], uncovered)
            uncovered &= ~rules[position].covered
        rules += self.cover(uncovered)
        if not rules:
            return rules
        # Deletion goes from the last rule to the first.
        tp, fp, counts = self.count_rules(rules, self.examples)
        kept, _ = self.bits.after_deletions(tp, fp, reversed(counts))
        return [rule for rule, stays in zip(rules, reversed(kept), strict=True) if stays]

    def best_version(self, rule: Candidate, later: Sequence[Candidate], uncovered: int) -> Candidate:
        """The rule, its revision or its replacement: whichever gives the shortest description."""
        if not rule.covered & uncovered:
            return rule
        grow_set, prune_set = self.split(uncovered)
        for other in later:
            prune_set &= ~other.covered
        revision = self.prune(self.grow(rule, grow_set, prune_set), prune_set, by_accuracy=True)
        replacement = self.prune(self.grow(self.empty, grow_set, prune_set), prune_set, by_accuracy=True)
        versions = [rule, *(version for version in (revision, replacement) if version != rule)]

        def bits(version: Candidate) -> float:
            tp, fp, counts = self.count_rules(later, uncovered & ~version.covered)
            _, error_bits = self.bits.after_deletions(tp, fp, counts)
            return self.bits.of_rule(len(version.tests)) + error_bits

        return min(versions, key=bits) if len(versions) > 1 else rule

    def split(self, examples: int) -> tuple[int, int]:
        """A random, stratified two thirds to grow on, and the rest to prune on."""
        n_examples = examples.bit_count()
        n_positives = (examples & self.positives).bit_count()
        # JRip deals the positives, then the negatives, onto three piles, and takes the first
        # two thirds: the first pile, and as much of the second as there is room for.
        n_grow = 2 * n_examples // 3
        first_pile_size = (n_examples + 2) // 3
        from_first_pile = min((n_positives + 2) // 3, n_grow)
        from_second_pile = max(0, min((n_positives + 1) // 3, n_grow - first_pile_size))
        grow_positives = from_first_pile + from_second_pile
        grow_negatives = n_grow - grow_positives
        rows = self.search.words(examples)
        drawn = np.zeros(self.search.n_words, np.uint64)
        sample_rows(rows, self.positive_words, grow_positives, grow_negatives, self.stream, drawn)
        grow_set = from_words(drawn)
        return grow_set, examples ^ grow_set

    def grow(self, rule: Candidate, grow_set: int, prune_set: int = 0) -> tuple[Test, ...]:
        """The rule's tests, and more until it covers no negative of the growing set.

        Growth also ends once no negative of the pruning set is covered, as further tests would only be pruned.
        """
        watched = prune_set & rule.covered if prune_set else None
        if rule.tests and watched is not None and not watched & ~self.positives:
            return rule.tests
        covered = grow_set & rule.covered
        added = self.search.grow(covered, self.positive_words, self.settings.min_positives, watched)
        return (*rule.tests, *added)

    def prune(self, tests: tuple[Test, ...], prune_set: int, by_accuracy: bool = False) -> Candidate:
        """The prefix that does best on the pruning set; the shortest on ties.

        Building measures by Laplace's precision, and optimisation `by_accuracy`.
        """
        if not prune_set:
            return Candidate.of(tests, self.search)
        P, N = self.count(prune_set)
        best_length = 0
        best_score = (P + 1) / (P + N + 2)  # JRip scores the empty body so under both measures.
        covered = prune_set
        for length, test in enumerate(tests, 1):
            covered &= test.passing
            p, n = self.count(covered)
            score = (p + N - n) / (P + N) if by_accuracy else (p + 1) / (p + n + 2)
            if score > best_score:
                best_length, best_score = length, score
        return Candidate.of(tests[:best_length], self.search)

    def count(self, examples: int) -> tuple[int, int]:
        """How many of these examples are positive, and how many negative."""
        p = (examples & self.positives).bit_count()
        return p, examples.bit_count() - p

    def count_rules(
        self,
        rules: Sequence[Candidate],
        uncovered: int,
    ) -> tuple[int, int, list[RuleCounts]]:
        """The set's tp and fp once `rules` have met the `uncovered`, and each rule's part in it."""
        counts = []
        for rule in rules:
            newly_covered = uncovered & rule.covered
            p, n = self.count(newly_covered)
            counts.append((len(rule.tests), p, n))
            uncovered ^= newly_covered
        tp, fp = self.count(self.examples ^ uncovered)
        return tp, fp, counts


def make_rule(
    search: Search,
    candidate: Candidate,
    label: int,
    value: int,
    undecided: int,
    present: int,
) -> Rule:
    """The finished rule, with its record on the `undecided` rows. `present` have the label."""
    body = search.body(candidate.tests)
    decided = candidate.covered & undecided
    if value == 1:
        return Rule(body, label, 1, decided.bit_count(), (decided & present).bit_count())
    return Rule(body, label, 0, decided.bit_count(), (decided & ~present).bit_count())
