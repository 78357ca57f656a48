"""Models with a rule list for each label: binary relevance, and stacking on top of it."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from mlrules.data.table import Table
from mlrules.rules.rule import UNKNOWN, Matcher, Rule, RuleList, RuleModel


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


class BinaryRelevanceModel(RuleModel, frozen=True, tag="binary_relevance"):
    lists: tuple[RuleList, ...]

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in self.lists for rule in rule_list]

    def deciders(self, table: Table) -> np.ndarray:
        return first_matches(self.lists, Matcher(table), np.empty(0))


class StackedModel(RuleModel, frozen=True, tag="stacked"):
    """The `base` lists make a first guess, which the `stacked` lists revise `iterations` times."""

    base: tuple[RuleList, ...]
    stacked: tuple[RuleList, ...]
    start: Literal["abstain", "default"]
    iterations: int

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in (*self.base, *self.stacked) for rule in rule_list]

    def deciders(self, table: Table) -> np.ndarray:
        for deciders in self.rounds(table):  # noqa: B007
            pass
        return deciders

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
