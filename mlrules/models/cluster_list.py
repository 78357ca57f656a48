"""A decision list whose rules each predict all labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Model, Prediction, Section, require
from mlrules.models.rule import AnyRule, Matcher, RuleModel


class ClusterRule(AnyRule, frozen=True):
    covered: int
    counts: tuple[tuple[int, int], ...]  # Each label that occurs among the covered rows, and how often.

    def predicted_labels(self) -> list[int]:
        return [label for label, count in self.counts if 2 * count >= self.covered]

    def head_labels(self, n_labels: int) -> Sequence[int]:
        return range(n_labels)

    def check(self, model: Model) -> None:
        super().check(model)
        require(
            0 < self.covered < 2**53 and not any(c.on_label for c in self.body), "a rule on features that covers rows"
        )
        require(
            all(0 <= label < len(model.labels) and 0 < n <= self.covered for label, n in self.counts), "valid counts"
        )

    def head_text(self, model: Model) -> str:
        return ", ".join(model.labels[label] for label in self.predicted_labels()) or "no label"

    def note(self) -> str:
        hits = [count for _, count in self.counts if 2 * count >= self.covered]
        return f"covers {self.covered}" + (f", precision {sum(hits) / len(hits) / self.covered:.0%}" if hits else "")


class ClusteringRuleList(RuleModel, frozen=True, tag="clustering_rules"):
    rules: tuple[ClusterRule, ...]
    default: ClusterRule

    def all_rules(self) -> tuple[ClusterRule, ...]:
        return (*self.rules, self.default)

    def check(self) -> None:
        super().check()
        require(not self.default.body, "a default without conditions")

    def first_match(self, table: Table) -> np.ndarray:
        matcher, matches = Matcher(table), np.full(len(table), len(self.rules))
        for position in reversed(range(len(self.rules))):
            matches[matcher.by_features(self.rules[position].body)] = position
        return matches

    def predict(self, table: Table) -> Prediction:
        counts = np.zeros((len(self.rules) + 1, len(self.labels)))
        for own, rule in zip(counts, self.all_rules(), strict=True):
            own[[label for label, _ in rule.counts]] = [count for _, count in rule.counts]
        covered, matches = np.array([[rule.covered] for rule in self.all_rules()]), self.first_match(table)
        return Prediction((2 * counts >= covered).astype(np.uint8)[matches], ((counts + 1) / (covered + 2))[matches])

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        reasons = [
            dict.fromkeys(rule.predicted_labels(), self.cite(position, rule))
            for position, rule in enumerate(self.all_rules())
        ]
        return (reasons[position] for position in self.first_match(table))

    def how_to_read(self) -> str:
        return "Read the list from the top: the first rule that fits gives all the labels of the row."

    def sections(self, label: int | None = None) -> list[Section]:
        return [Section("Rules", self.lines(self.all_rules(), 1, label))]
