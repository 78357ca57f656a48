"""Models with a rule list for each label: binary relevance, and stacking on top of it."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Literal

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Line, Section, require
from mlrules.models.rule import UNKNOWN, DecidingModel, Matcher, Rule, RuleList, RuleModel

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
        sections.append(Section(model.labels[shown] + suffix, lines))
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


class BinaryRelevanceModel(DecidingModel, frozen=True, tag="binary_relevance"):
    """A list for each label, which tests only features."""

    lists: tuple[RuleList, ...]

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in self.lists for rule in rule_list]

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        yield first_matches(self.lists, Matcher(table), _NO_LABELS)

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
        text = (
            "In each list the first rule that fits decides. The first guess is revised up to "
            f"{self.iterations} times, with [label] testing the latest guess"
        )
        if self.start == "abstain":
            text += ", which is unknown until a rule sets it"
        return text + "."

    def sections(self, label: int | None = None) -> list[Section]:
        n_base_rules = sum(map(len, self.base))
        guesses = list_sections(self, self.base, label, ": first guess")
        revisions = list_sections(self, self.stacked, label, ": revision", n_base_rules + 1)
        sections = []
        for shown, guess, revision in zip(self.shown_labels(label), guesses, revisions, strict=True):
            shows_default = len(revision.lines) == len(self.stacked[shown])
            if shows_default:  # Prediction never applies a stacked list's default.
                default = revision.lines.pop()
                revision.lines.append(Line("otherwise keep the guess", number=default.number))
            sections += [guess, revision]
        return sections

    def rounds(self, table: Table) -> Iterator[np.ndarray]:
        """The deciders after the first guess and after each round of bootstrapping (Figure 2).

        All labels are revised at once, and one for which no stacked rule fires keeps its value.
        """
        matcher = Matcher(table)
        n_base_rules = sum(map(len, self.base))
        is_default = self._is_default()
        # What conditions on a label see, for each rule that may have decided it.
        seen_as = np.array([rule.value for rule in self.all_rules()], np.int8)
        if self.start == "abstain":
            seen_as[is_default] = UNKNOWN
        deciders = first_matches(self.base, matcher, _NO_LABELS)
        yield deciders
        for _ in range(self.iterations):
            state = seen_as[deciders]
            matches = n_base_rules + first_matches(self.stacked, matcher, state)
            deciders = np.where(is_default[matches], deciders, matches)
            yield deciders
            if np.array_equal(seen_as[deciders], state):
                return  # Further rounds would repeat this one.

    def _is_default(self) -> np.ndarray:
        """For each of `all_rules`, whether it is the default that ends its list."""
        list_ends = np.cumsum([len(rule_list) for rule_list in (*self.base, *self.stacked)])
        is_default = np.zeros(list_ends[-1], bool)
        is_default[list_ends - 1] = True
        return is_default
