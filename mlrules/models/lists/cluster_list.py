"""A decision list whose rules each predict all labels."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.models.model import MOST_ROWS, Claim, Model, Prediction, Reason, Section, cells_of, require
from mlrules.models.rule import AnyRule, Matcher, RuleModel


class ClusterRule(AnyRule, frozen=True):
    """Predicts the labels that at least half of its `covered` training rows have."""

    covered: int
    counts: tuple[tuple[int, int], ...]  # Each label among the covered rows, and how often.

    def majority(self) -> list[tuple[int, int]]:
        """The part of `counts` that the rule predicts."""
        return [(label, count) for label, count in self.counts if 2 * count >= self.covered]

    def predicted_labels(self) -> list[int]:
        return [label for label, _ in self.majority()]

    def head_labels(self, n_labels: int) -> Sequence[int]:
        return range(n_labels)

    def check(self, model: Model) -> None:
        super().check(model)
        covers_rows = 0 < self.covered < MOST_ROWS
        require(covers_rows and not self.tests_labels(), "a rule on features that covers rows")
        for label, count in self.counts:
            require(0 <= label < len(model.labels) and 0 < count <= self.covered, "valid counts")

    def head_text(self, model: Model) -> str:
        return ", ".join(model.labels[label] for label in self.predicted_labels()) or "no label"

    def note(self) -> str:
        hits = [count for _, count in self.majority()]
        if not hits:
            return f"covers {self.covered}"
        precision = sum(hits) / len(hits) / self.covered
        return f"covers {self.covered}, precision {precision:.0%}"

    def claims(self) -> list[Claim]:
        return [Claim(label, True, count) for label, count in self.majority()] or [Claim(None, False, None)]


class ClusteringRuleList(RuleModel, frozen=True, tag="clustering_rules"):
    """The first rule that covers a row gives all its labels; if none does, the default."""

    rules: tuple[ClusterRule, ...]
    default: ClusterRule

    def all_rules(self) -> tuple[ClusterRule, ...]:
        return (*self.rules, self.default)

    def check(self) -> None:
        super().check()
        require(not self.default.body, "a default without conditions")

    def first_match(self, table: Table) -> np.ndarray:
        """For each row, the position of the rule that decides it."""
        matcher = Matcher(table)
        matches = np.full(len(table), len(self.rules))
        # Backwards, so that earlier rules overwrite later ones.
        for position in reversed(range(len(self.rules))):
            matches[matcher.by_features(self.rules[position].body)] = position
        return matches

    def _predict(self, table: Table) -> Prediction:
        rules = self.all_rules()
        counts = np.zeros((len(rules), len(self.labels)))
        for position, rule in enumerate(rules):
            for label, count in rule.counts:
                counts[position, label] = count
        covered = np.array([[rule.covered] for rule in rules])
        labels_by_rule = (2 * counts >= covered).astype(np.uint8)
        scores_by_rule = (counts + 1) / (covered + 2)  # Laplace's smoothing.
        matches = self.first_match(table)
        return Prediction(labels_by_rule[matches], scores_by_rule[matches])

    def with_rules(self, rules: Sequence[ClusterRule]) -> Self:
        return replace(self, rules=tuple(rules[:-1]), default=rules[-1])

    def covered_rows(self, table: Table) -> Iterator[np.ndarray]:
        matches = self.first_match(table)
        return (np.flatnonzero(matches == position) for position in range(len(self.all_rules())))

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        rules, matches = self.all_rules(), self.first_match(table).tolist()
        for row, label in cells_of(wanted):
            position = matches[row]
            rule = rules[position]
            verdict = int(label in rule.predicted_labels())
            yield Reason(row, label, self.number(position), None, verdict, self.cite(position, rule), rule.body)

    def _how_to_read(self) -> str:
        return "Read the list from the top: the first rule that fits gives all the labels of the row."

    def sections(self, label: int | None = None) -> list[Section]:
        return [Section("Rules", self.lines(self.all_rules(), 1, label))]
