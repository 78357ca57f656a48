"""Multi-label decision lists (Figure 7 of the rules paper)."""

from collections.abc import Iterator

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Section, require
from mlrules.models.rule import UNKNOWN, DecidingModel, Matcher, Rule


class MultiLabelDecisionList(DecidingModel, frozen=True, tag="decision_list"):
    rules: tuple[Rule, ...]
    defaults: tuple[Rule, ...]  # One for each label, saying that it is absent if no rule has set it.

    def all_rules(self) -> tuple[Rule, ...]:
        return self.rules + self.defaults

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        matcher, shape = Matcher(table), (len(self.labels), len(table))
        state, is_going = np.full(shape, UNKNOWN, np.int8), np.ones(len(table), bool)
        deciders = np.empty(shape, np.int32)
        deciders.T[:] = len(self.rules) + np.arange(len(self.labels))
        for position, rule in enumerate(self.rules):
            rows = matcher.covered(rule.body, state)
            rows = rows[is_going[rows] & (state[rule.label][rows] == UNKNOWN)]
            state[rule.label, rows], deciders[rule.label, rows] = rule.value, position
            if rule.stops:  # Only where it has set its label.
                is_going[rows] = False
        yield deciders

    def check(self) -> None:
        super().check()
        require([rule.label for rule in self.defaults] == list(range(len(self.labels))), "a default for each label")
        require(not any(rule.body for rule in self.defaults), "defaults without conditions")

    def how_to_read(self) -> str:
        return (
            "Go through the whole list from the top. A rule that fits sets its label unless that is set already; "
            "[label] tests what is set so far, and stop ends the list."
        )

    def sections(self, label: int | None = None) -> list[Section]:
        return [
            Section("Rules", self.lines(self.rules, 1, label)),
            Section("Labels that no rule has set", self.lines(self.defaults, len(self.rules) + 1, label)),
        ]
