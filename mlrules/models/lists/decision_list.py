"""Multi-label decision lists (Figure 7 of the rules paper)."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.models.model import Section, require
from mlrules.models.rule import UNKNOWN, DecidingModel, Matcher, Rule


class MultiLabelDecisionList(DecidingModel, frozen=True, tag="decision_list"):
    """One list for all labels, in which a rule may test the labels that earlier ones have set."""

    rules: tuple[Rule, ...]
    defaults: tuple[Rule, ...]  # For each label: it is absent if no rule has set it.

    def all_rules(self) -> tuple[Rule, ...]:
        return self.rules + self.defaults

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        return replace(self, rules=tuple(rules[: len(self.rules)]), defaults=tuple(rules[len(self.rules) :]))

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        """Figure 7, for all rows at once. There is only one round."""
        matcher = Matcher(table)
        shape = (len(self.labels), len(table))
        state = np.full(shape, UNKNOWN, np.int8)  # ŷ
        is_going = np.ones(len(table), bool)  # Until a stopping rule fires.
        default_positions = len(self.rules) + np.arange(len(self.labels))
        deciders = np.full(shape, default_positions[:, None], np.int32)
        for position, rule in enumerate(self.rules):
            covered = matcher.covered(rule.body, state)
            is_unset = state[rule.label][covered] == UNKNOWN
            decided = covered[is_going[covered] & is_unset]
            state[rule.label, decided] = rule.value
            deciders[rule.label, decided] = position
            if rule.stops:  # Unlike in the figure, only where it has set its label.
                is_going[decided] = False
        yield deciders

    def check(self) -> None:
        super().check()
        default_labels = [rule.label for rule in self.defaults]
        require(default_labels == list(range(len(self.labels))), "a default for each label")
        require(not any(rule.body for rule in self.defaults), "defaults without conditions")

    def _how_to_read(self) -> str:
        return (
            "Go through the whole list from the top. A rule that fits sets its label unless that "
            "is set already; [label] tests what is set so far, and stop ends the list."
        )

    def sections(self, label: int | None = None) -> list[Section]:
        rules = self.lines(self.rules, 1, label)
        defaults = self.lines(self.defaults, len(self.rules) + 1, label)
        return [Section("Rules", rules), Section("Labels that no rule has set", defaults)]
