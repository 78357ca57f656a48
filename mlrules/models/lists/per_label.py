"""Models with a rule list for each label: binary relevance, and stacking on top of it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal, Self

import numpy as np
from msgspec.structs import replace

from mlrules.base.text import count
from mlrules.data.table import Table
from mlrules.models.condition import label_tests
from mlrules.models.model import Line, Section, require
from mlrules.models.rule import UNKNOWN, DecidingModel, Matcher, Rule, RuleList, RuleModel, refilled, rows_decided

MOST_ITERATIONS = 10_000
_NO_LABELS = np.empty(0)  # The state for lists that test only features.


def first_matches(lists: Sequence[RuleList], matcher: Matcher, state: np.ndarray) -> np.ndarray:
    """For each label and row, the first rule that fires, counting through all the lists."""
    matches = np.empty((len(lists), len(matcher.table)), np.int32)
    offset = 0
    for label_matches, rule_list in zip(matches, lists, strict=True):
        # From the default backwards, so that earlier rules overwrite later ones.
        label_matches[:] = offset + len(rule_list.rules)
        for position in reversed(range(len(rule_list.rules))):
            covered = matcher.covered(rule_list.rules[position].body, state)
            label_matches[covered] = offset + position
        offset += len(rule_list)
    return matches


def list_sections(
    model: RuleModel,
    lists: Sequence[RuleList],
    label: int | None,
    suffix: str = "",
    first: int = 1,
) -> list[Section]:
    """A section for each label's list, or only that of `label`. Rules count from `first`."""
    first_numbers = list(accumulate(map(len, lists), initial=first))
    sections = []
    for shown in model.shown_labels(label):
        lines = model.lines(lists[shown].reachable, first_numbers[shown])
        sections.append(Section(model.labels[shown] + suffix, lines, model.labels[shown]))
    return sections


def check_lists(model: RuleModel, lists: Sequence[RuleList], may_test_labels: bool) -> None:
    """Raise ValueError unless each label has a list of rules that predict it."""
    require(len(lists) == len(model.labels), "a rule list for each label")
    for label, rule_list in enumerate(lists):
        is_for_label = all(rule.label == label for rule in rule_list)
        require(is_for_label and not rule_list.default.body, "each list's rules to be for its label")
        if not may_test_labels:
            tests_labels = any(rule.tests_labels() for rule in rule_list)
            require(not tests_labels, "no label conditions in the first stage")


def _label_tests(rule: Rule) -> set[tuple[int, object]]:
    """Each label that the rule tests, with the value that it asks for."""
    return {(test.label, test.value) for test in label_tests(rule.body)}


class BinaryRelevanceModel(DecidingModel, frozen=True, tag="binary_relevance"):
    """A list for each label, which tests only features."""

    lists: tuple[RuleList, ...]

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in self.lists for rule in rule_list]

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        return replace(self, lists=refilled(self.lists, iter(rules)))

    def features_of(self, label: int) -> set[int]:
        return {feature for rule in self.lists[label] for feature in rule.features}

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        yield first_matches(self.lists, Matcher(table), _NO_LABELS)

    def check(self) -> None:
        super().check()
        check_lists(self, self.lists, may_test_labels=False)

    def _how_to_read(self) -> str:
        return "Each label has its own list. Read it from the top: the first rule that fits decides."

    def sections(self, label: int | None = None) -> list[Section]:
        return list_sections(self, self.lists, label)


class StackedModel(DecidingModel, frozen=True, tag="stacked"):
    """The `base` lists make a first guess, which the `stacked` lists revise `iterations` times."""

    base: tuple[RuleList, ...]
    stacked: tuple[RuleList, ...]
    start: Literal["abstain", "default"]
    iterations: int
    zeros_abstain: bool = False  # Whether a 0 from any rule, in either stage, decides nothing.

    @property
    def n_base_rules(self) -> int:
        """The position in `all_rules` of the first stacked rule."""
        return sum(map(len, self.base))

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in (*self.base, *self.stacked) for rule in rule_list]

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        remaining = iter(rules)
        return replace(self, base=refilled(self.base, remaining), stacked=refilled(self.stacked, remaining))

    def covered_rows(self, table: Table) -> Iterator[np.ndarray]:
        """A first guess counts even if it is revised."""
        rules, n_base_rules = self.all_rules(), self.n_base_rules
        yield from rows_decided(rules[:n_base_rules], next(self.rounds(table)))
        yield from list(super().covered_rows(table))[n_base_rules:]

    def check(self) -> None:
        super().check()
        check_lists(self, self.base, may_test_labels=False)
        check_lists(self, self.stacked, may_test_labels=True)
        require(0 <= self.iterations <= MOST_ITERATIONS, "a sane number of iterations")

    def _how_to_read(self) -> str:
        text = (
            "In each list the first rule that fits decides. The first guess is revised up to "
            f"{self.iterations} times, with [label] testing the latest guess"
        )
        if self.zeros_abstain:
            text += ". A revision can only add a label, and no label is known to be absent"
        elif self.start == "abstain":
            text += ", which is unknown until a rule sets it"
        if n_idle := len(self.idle_rules()):
            text += f". Left out, since no row could be changed by them: {count(n_idle, 'learned rule')}"
        return text + "."

    def sections(self, label: int | None = None) -> list[Section]:
        guesses = list_sections(self, self.base, label, ": first guess")
        revisions = list_sections(self, self.stacked, label, ": revision", self.n_base_rules + 1)
        rules, idle = self.all_rules(), self.idle_rules()
        is_default, keeps_guess = self._is_default(), self.keeps_guess()
        sections = []
        for guess, revision in zip(guesses, revisions, strict=True):
            lines = []
            for line in revision.lines:
                assert line.number
                position = line.number - 1
                if position in idle:
                    continue
                if is_default[position] or (keeps_guess[position] and not rules[position].body):
                    line = Line("otherwise keep the guess", number=line.number)
                elif keeps_guess[position]:
                    line = line._replace(text=f"if {rules[position].body_text(self)} then keep the guess")
                lines.append(line)
            sections += [guess, revision._replace(lines=lines)]
        return sections

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        """The deciders after the first guess and after each round of bootstrapping (Figure 2).

        All labels are revised at once, and one for which no stacked rule fires keeps its value.
        """
        matcher = Matcher(table)
        seen_as, keeps_guess = self.seen_as(), self.keeps_guess()
        deciders = first_matches(self.base, matcher, _NO_LABELS)
        yield deciders
        for _ in range(self.iterations):
            state = seen_as[deciders]
            matches = self.n_base_rules + first_matches(self.stacked, matcher, state)
            deciders = np.where(keeps_guess[matches], deciders, matches)
            yield deciders
            if np.array_equal(seen_as[deciders], state):
                return  # Further rounds would repeat this one.

    def idle_rules(self) -> set[int]:
        """The stacked rules that can change no label, which are of two kinds.

        One tests a value that no rule can give. The other keeps the guess, and so would all that can fire after it.
        """
        rules, keeps_guess = self.all_rules(), self.keeps_guess().tolist()
        possible = self._possible_values()
        idle = set()
        revised_later = set()  # The labels that a rule further down their list can change.
        for position in reversed(range(self.n_base_rules, len(rules))):
            rule = rules[position]
            if not _label_tests(rule) <= possible:
                idle.add(position)
            elif not keeps_guess[position]:
                revised_later.add(rule.label)
            elif rule.body and rule.label not in revised_later:
                idle.add(position)
        return idle

    def _possible_values(self) -> set[tuple[int, float]]:
        """Each label with each value that a condition may come to see of it."""
        rules, seen_as, keeps_guess = self.all_rules(), self.seen_as().tolist(), self.keeps_guess().tolist()
        gives = [(rule.label, value) for rule, value in zip(rules, seen_as, strict=True)]
        revising = [position for position in range(self.n_base_rules, len(rules)) if not keeps_guess[position]]

        # The first guess gives some values. These let stacked rules fire, which give more, and so on.
        possible = set(gives[: self.n_base_rules])
        while True:
            revised = {gives[position] for position in revising if _label_tests(rules[position]) <= possible}
            if revised <= possible:
                return possible
            possible |= revised

    def seen_as(self) -> np.ndarray:
        """For each of `all_rules`, what conditions see of a label that it has decided."""
        values = np.array([rule.value for rule in self.all_rules()], np.int8)
        if self.zeros_abstain:
            values[values == 0] = UNKNOWN
        elif self.start == "abstain":
            values[self._is_default()] = UNKNOWN
        return values

    def keeps_guess(self) -> np.ndarray:
        """For each of `all_rules`, whether it leaves the label as it is when it fits in a revision."""
        return self._is_default() | (self.seen_as() == UNKNOWN)

    def _is_default(self) -> np.ndarray:
        """For each of `all_rules`, whether it is the default that ends its list."""
        list_ends = np.cumsum([len(rule_list) for rule_list in (*self.base, *self.stacked)])
        is_default = np.zeros(list_ends[-1], bool)
        is_default[list_ends - 1] = True
        return is_default
