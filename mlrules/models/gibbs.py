"""Stacked rule lists that predict by Gibbs sampling (section 3.2.1 of the rules paper)."""

from collections.abc import Iterator

import numpy as np

from mlrules.data.table import Table
from mlrules.models.model import Prediction, Section, require
from mlrules.models.per_label import MOST_ITERATIONS, check_lists, first_matches, list_sections
from mlrules.models.rule import Matcher, Rule, RuleList, RuleModel

MOST_SAMPLES = 100_000


class GibbsModel(RuleModel, frozen=True, tag="gibbs"):
    stacked: tuple[RuleList, ...]
    priors: tuple[float, ...]
    n_samples: int
    iterations: int
    seed: int

    def all_rules(self) -> list[Rule]:
        return [rule for rule_list in self.stacked for rule in rule_list]

    def starts(self) -> np.ndarray:
        """Labels × samples. Every row starts from the same ones, so its prediction depends on no other row."""
        # NumPy keeps the stream of RandomState the same for ever, and a stored model must not change.
        draws = np.random.RandomState(self.seed).random_sample((len(self.labels), self.n_samples))
        return draws < np.array(self.priors)[:, None]

    def predict(self, table: Table) -> Prediction:
        from mlrules.kernels.gibbs import LabelRules, count_votes  # Reading a model must not load Numba.

        rules, matcher = self.all_rules(), Matcher(table)
        active = np.zeros((len(table), len(rules)), bool)
        for position, rule in enumerate(rules):
            active[matcher.by_features(rule.body), position] = True
        tests = [[(c.index, c.value) for c in rule.body if c.on_label] for rule in rules]
        label_rules = LabelRules(
            np.cumsum([0, *map(len, self.stacked)]),
            np.array([rule.value for rule in rules]),
            np.cumsum([0, *map(len, tests)]),
            np.array([test for own in tests for test in own], np.int64).reshape(-1, 2),
        )
        bits = np.pad(np.vstack([np.ones(self.n_samples, bool), self.starts()]), [(0, 0), (0, -self.n_samples % 64)])
        words = np.packbits(bits, axis=1).view(np.uint64)
        votes = count_votes(label_rules, active, words[1:], words[0], self.iterations)
        return Prediction((2 * votes > self.n_samples).astype(np.uint8), (votes + 1) / (self.n_samples + 2))

    def explain(self, table: Table) -> Iterator[dict[int, str]]:
        labels, scores = self.predict(table)
        rules, matches = self.all_rules(), first_matches(self.stacked, Matcher(table), labels.T)

        def reason(row: int, label: int) -> str:
            position = matches[label, row]
            support = f"; the result fits {self.cite(position, rules[position])}" if rules[position].value else ""
            return f"{scores[row, label]:.0%} of the samples vote for it{support}"

        return ({label: reason(row, label) for label in np.flatnonzero(own).tolist()} for row, own in enumerate(labels))

    def check(self) -> None:
        super().check()
        check_lists(self, self.stacked, may_test_labels=True)
        require(len(self.priors) == len(self.labels) and 0 <= self.seed < 2**32, "a prior for each label, and a seed")
        require(all(0 <= prior <= 1 for prior in self.priors), "priors from 0 to 1")
        require(
            0 < self.n_samples <= MOST_SAMPLES and 0 <= self.iterations <= MOST_ITERATIONS, "a sane amount of sampling"
        )

    def how_to_read(self) -> str:
        return (
            f"In each list the first rule that fits decides, with [label] testing the latest guess. {self.n_samples} "
            f"random guesses are each revised up to {self.iterations} times, and then vote."
        )

    def sections(self, label: int | None = None) -> list[Section]:
        return list_sections(self, self.stacked, label)
