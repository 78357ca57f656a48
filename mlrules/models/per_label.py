"""Models with a rule list for each label: binary relevance, and stacking on top of it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Line, Section, require
from mlrules.models.rule import UNKNOWN, DecidingModel, Matcher, Rule, RuleList, RuleModel

MOST_ITERATIONS = 10_000


def first_matches(lists: Sequence[RuleList], matcher: Matcher, state: np.ndarray) -> np.ndarray:
    """For each label and row, the first rule that fires, counting through all the lists."""
    matches = np.empty((len(lists), len(matcher.table)), np.int32)
    offset = 0
    for own, rule_list in zip(matches, lists, strict=True):
        own[:] = offset + len(rule_list.rules)
        for position in reversed(range(len(rule_list.rules))):
            own[matcher.covered(rule_list.rules[position].body, state)] = offset + position
        offset += len(rule_list)
    return matches


def list_sections(
    model: RuleModel, lists: Sequence[RuleList], label: int | None, suffix: str = "", first: int = 1
) -> list[Section]:
    starts = accumulate(map(len, lists), initial=first)
    return [
        Section(model.labels[own] + suffix, model.lines(rule_list.reachable, start))
        for own, (rule_list, start) in enumerate(zip(lists, starts, strict=False))
        if label in (None, own)
    ]


def check_lists(model: RuleModel, lists: Sequence[RuleList], may_test_labels: bool) -> None:
    require(len(lists) == len(model.labels), "a rule list for each label")
    for label, own in enumerate(lists):
        require(
            not own.default.body and all(rule.label == label for rule in own), "each list's rules to be for its label"
        )
        require(
            may_test_labels or not any(c.on_label for rule in own for c in rule.body),
            "no label conditions in the first stage",
        )


class BinaryRelevanceModel(DecidingModel, frozen=True, tag="binary_relevance"):
    lists: tuple[RuleList, ...]

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in self.lists for rule in rule_list]

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        yield first_matches(self.lists, Matcher(table), np.empty(0))

    def check(self) -> None:
        super().check()
        check_lists(self, self.lists, may_test_labels=False)

    def how_to_read(self) -> str:
        return "Each label has its own list. Read it from the top: the first rule that fits decides."

    def sections(self, label: int | None = None) -> list[Section]:
        return list_sections(self, self.lists, label)


class StackedModel(DecidingModel, frozen=True, tag="stacked"):
    """The `base` lists make a first guess, which the `stacked` lists revise `iterations` times."""

    base: tuple[RuleList, ...]
    stacked: tuple[RuleList, ...]
    start: Literal["abstain", "default"]
    iterations: int

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in (*self.base, *self.stacked) for rule in rule_list]

    def check(self) -> None:
        super().check()
        check_lists(self, self.base, may_test_labels=False)
        check_lists(self, self.stacked, may_test_labels=True)
        require(0 <= self.iterations <= MOST_ITERATIONS, "a sane number of iterations")

    def how_to_read(self) -> str:
        return (
            "In each list the first rule that fits decides. The first guess is revised up to "
            f"{self.iterations} times, with [label] testing the latest guess"
            + (", which is unknown until a rule sets it." if self.start == "abstain" else ".")
        )

    def sections(self, label: int | None = None) -> list[Section]:
        guesses = list_sections(self, self.base, label, ": first guess")
        revisions = list_sections(self, self.stacked, label, ": revision", sum(map(len, self.base)) + 1)
        for own, (_, lines) in zip(self.stacked if label is None else [self.stacked[label]], revisions, strict=True):
            if len(lines) == len(own):
                lines[-1] = Line("otherwise keep the guess", number=lines[-1].number)
        return [section for pair in zip(guesses, revisions, strict=True) for section in pair]

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        """The deciders after the first guess and after each round of bootstrapping (Figure 2).

        All labels are revised at once, and one for which no stacked rule fires keeps its value.
        """
        matcher, offset = Matcher(table), sum(map(len, self.base))
        is_default = np.array([i == len(own.rules) for own in (*self.base, *self.stacked) for i in range(len(own))])
        seen_as = np.array([rule.value for rule in self.all_rules()], np.int8)
        if self.start == "abstain":
            seen_as[is_default] = UNKNOWN
        deciders = first_matches(self.base, matcher, np.empty(0))
        yield deciders
        for _ in range(self.iterations):
            state = seen_as[deciders]
            matches = offset + first_matches(self.stacked, matcher, state)
            deciders = np.where(is_default[matches], deciders, matches)
            yield deciders
            if np.array_equal(seen_as[deciders], state):
                return
