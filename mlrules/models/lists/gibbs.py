"""Stacked rule lists that predict by Gibbs sampling (section 3.2.1 of the rules paper)."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from mlrules.data.table import Table
from mlrules.models.condition import label_tests
from mlrules.models.lists.per_label import MOST_ITERATIONS, check_lists, first_matches, list_sections
from mlrules.models.model import Prediction, Reason, Section, cells_of, require
from mlrules.models.rule import Matcher, Rule, RuleList, RuleModel, refilled, rows_decided

MOST_SAMPLES = 100_000


class GibbsModel(RuleModel, frozen=True, tag="gibbs"):
    """Guesses are drawn from the labels' `priors`, revised by the `stacked` lists, and vote."""

    stacked: tuple[RuleList, ...]
    priors: tuple[float, ...]
    n_samples: int
    iterations: int
    seed: int
    in_place: bool = False  # Whether each label sees the new values of those before it.

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in self.stacked for rule in rule_list]

    def with_rules(self, rules: Sequence[Rule]) -> Self:
        return replace(self, stacked=refilled(self.stacked, iter(rules)))

    def covered_rows(self, table: Table) -> Iterator[np.ndarray]:
        """The samples differ, so the rules are held against their vote."""
        voted = self._predict(table).labels
        return rows_decided(self.all_rules(), first_matches(self.stacked, Matcher(table), voted.T))

    def starts(self) -> np.ndarray:
        """The first guesses, labels × samples.

        Every row starts from the same ones, so its prediction depends on no other row.
        """
        # NumPy never changes the stream of RandomState, and a stored model must not change.
        rng = np.random.RandomState(self.seed)
        draws = rng.random_sample((len(self.labels), self.n_samples))
        return draws < np.array(self.priors)[:, None]

    def _predict(self, table: Table) -> Prediction:
        votes = self._votes(table)
        has_majority = 2 * votes > self.n_samples
        return Prediction(has_majority.astype(np.uint8), (votes + 1) / (self.n_samples + 2))

    def _votes(self, table: Table) -> np.ndarray:
        """For each row and label, the number of samples that end with the label present."""
        # Imported here, since reading a model must not load Numba.
        from mlrules.kernels.gibbs import LabelRules, count_votes

        rules = self.all_rules()
        matcher = Matcher(table)
        # Conditions on features are the same for all samples, so the kernel gets their outcome.
        passes_features = np.zeros((len(table), len(rules)), bool)
        label_conditions = []
        first_condition = [0]
        for position, rule in enumerate(rules):
            passes_features[matcher.by_features(rule.body), position] = True
            label_conditions += [(test.label, test.value) for test in label_tests(rule.body)]
            first_condition.append(len(label_conditions))
        label_rules = LabelRules(
            first_rule=np.cumsum([0, *map(len, self.stacked)]),
            value=np.array([rule.value for rule in rules]),
            first_condition=np.array(first_condition),
            conditions=np.array(label_conditions, np.int64).reshape(-1, 2),
        )
        starts = _pack_samples(self.starts())
        every_sample = _pack_samples(np.ones((1, self.n_samples), bool)).ravel()
        return count_votes(label_rules, passes_features, starts, every_sample, self.iterations, self.in_place)

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        labels, scores = self._predict(table)
        rules = self.all_rules()
        matches = first_matches(self.stacked, Matcher(table), labels.T)
        for row, label in cells_of(wanted):
            text = f"{scores[row, label]:.0%} of the samples vote for it"
            position, verdict = int(matches[label, row]), int(labels[row, label])
            if rules[position].value == verdict:
                text += f"; the result fits {self.cite(position, rules[position])}"
            yield Reason(row, label, None, None, verdict, text)

    def check(self) -> None:
        super().check()
        check_lists(self, self.stacked, may_test_labels=True)
        has_priors = len(self.priors) == len(self.labels)
        require(has_priors and 0 <= self.seed < 2**32, "a prior for each label, and a seed")
        require(all(0 <= prior <= 1 for prior in self.priors), "priors from 0 to 1")
        require(0 < self.n_samples <= MOST_SAMPLES, "a sane amount of sampling")
        require(0 <= self.iterations <= MOST_ITERATIONS, "a sane amount of sampling")

    def _how_to_read(self) -> str:
        order = "label by label, " if self.in_place else ""
        return (
            "In each list the first rule that fits decides, with [label] testing the latest guess. "
            f"{self.n_samples} random guesses are each revised up to {self.iterations} times, {order}"
            "and then vote."
        )

    def sections(self, label: int | None = None) -> list[Section]:
        return list_sections(self, self.stacked, label)


def _pack_samples(bits: np.ndarray) -> np.ndarray:
    """Each row of truth values as 64-bit words, padded with zeros."""
    n_rows, n_samples = bits.shape
    padded = np.zeros((n_rows, 64 * math.ceil(n_samples / 64)), bool)
    padded[:, :n_samples] = bits
    return np.packbits(padded, axis=1).view(np.uint64)
