"""Multi-label iterative separate-and-conquer (Figures 3 to 6 of the rules paper).

Sets of examples are ints with a bit for each row.
"""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from mlrules.learners.ripper.ripper import Candidate, Ripper, RipperSettings
from mlrules.learners.ripper.search import Search

Heads = Literal["positive", "both"]
# Only ever compared as a whole, and higher is better. See `Covering.rank`.
Rank = tuple[float, int, int]

_MIN_EXAMPLES = 3  # RIPPER splits its examples into thirds.


class CoveringSettings(NamedTuple):
    """`MultiLabelSeCo` explains these."""

    heads: Heads  # The targets B.
    ripper: RipperSettings
    min_remaining: float  # θ
    stop_tolerance: float = 0.1  # 1 − τ in Figure 6.
    beta: float = 1.0
    stopping_rules: bool = True
    reinsert: bool = True
    sees_predictions: bool = False  # Whether the search has the labels as features, to fill in.


class Head(NamedTuple):
    """What a rule predicts: that this label is present (1) or absent (0)."""

    label: int
    value: int


class Proposal(NamedTuple):
    """A rule that may join the list."""

    head: Head
    candidate: Candidate


class Step(NamedTuple):
    """A rule that has joined the list."""

    head: Head
    candidate: Candidate
    open_rows: int  # The examples that were still waiting for its label.
    stops: bool


class Covering:
    """One run of the paper's algorithm. `having` gives the rows that have each label."""

    def __init__(
        self,
        search: Search,
        having: Mapping[int, int],
        settings: CoveringSettings,
        stream: np.ndarray,
    ) -> None:
        self.search = search
        self.having = having
        self.settings = settings
        self.stream = stream
        self.ties = np.random.default_rng(stream)
        self.remaining = search.every_row  # T
        # The predictions ŷ: for each label, the rows where it is still "?", and where it is 1.
        self.unset = dict.fromkeys(having, search.every_row)
        self.predicted = dict.fromkeys(having, 0)
        self.positives = _positives_by_head(having, settings.heads, search.every_row)

    def steps(self) -> Iterator[Step]:
        """Figure 3: the decision list, rule by rule.

        Every rule sets at least one value that was unset, so this ends.
        """
        few_enough = self.settings.min_remaining * self.remaining.bit_count()
        while self.remaining.bit_count() > few_enough:
            rule = self.find_best_global_rule()
            if rule is None:
                return
            open_rows = self.open_rows(rule.head.label)
            partly, fully = self.get_covered_sets(rule)
            stops = self.is_stopping_rule(partly, fully)
            re_added = self.get_re_add_set(partly, fully, stops)
            self.remove((partly | fully) & ~re_added)
            yield Step(rule.head, rule.candidate, open_rows, stops)

    def find_best_global_rule(self) -> Proposal | None:
        """Figure 4: learn a rule for each head, and take the best. None if all labels are set."""
        candidates, ranks = {}, {}
        for head in self.positives:
            if self.open_rows(head.label):
                candidates[head] = self.find_best_rule(head)
                ranks[head] = self.rank(head, candidates[head])
        if not ranks:
            return None
        best = self.best_head(ranks)
        return Proposal(best, candidates[best])

    def get_covered_sets(self, rule: Proposal) -> tuple[int, int]:
        """Figure 5: apply the rule, and return the examples that it covers partly and fully.

        An example is partly covered while one of its labels is unset. With only positive
        heads, just the labels that it truly has count.
        """
        covered = rule.candidate.covered & self.remaining
        self.apply_head(rule.head, covered)
        waiting = 0
        if self.settings.heads == "both":
            for unset in self.unset.values():
                waiting |= unset
        else:
            for label, unset in self.unset.items():
                waiting |= unset & self.having[label]
        return covered & waiting, covered & ~waiting

    def is_stopping_rule(self, partly: int, fully: int) -> bool:
        """Figure 6, lines 1 and 2: whether the full coverage rate is high enough."""
        if not self.settings.stopping_rules:
            return False
        n_covered = (partly | fully).bit_count()
        return bool(partly.bit_count() <= self.settings.stop_tolerance * n_covered)

    def get_re_add_set(self, partly: int, fully: int, stops: bool) -> int:
        """Figure 6: the covered examples that go back into the training set."""
        if stops:
            return 0  # Do not re-add any example.
        if self.settings.reinsert:
            return partly | fully  # Re-add also the fully covered examples.
        return partly  # Re-add the partially covered examples.

    def find_best_rule(self, head: Head) -> Candidate:
        """RIPPER's first rule for this head, or else the rule with the empty body."""
        examples = self.open_rows(head.label)
        if examples.bit_count() >= _MIN_EXAMPLES:
            # The label itself is unset in all these examples, so no rule can test it.
            positives = self.positives[head]
            ripper = Ripper(self.search, examples, positives, self.settings.ripper, self.stream)
            rule = ripper.first_rule()
            if rule is not None and rule.covered & examples:
                return rule
        return Candidate.of((), self.search)

    def rank(self, head: Head, rule: Candidate) -> Rank:
        """The heuristic h, which is the F-measure; then, for ties, positives covered and brevity.

        The rule must cover an example that waits for its label.
        """
        examples = self.open_rows(head.label)
        covered = rule.covered & examples
        positives = self.positives[head] & examples
        tp = (covered & positives).bit_count()
        weight = self.settings.beta**2
        f_measure = (1 + weight) * tp / (covered.bit_count() + weight * positives.bit_count())
        return f_measure, tp, -len(rule.tests)

    def best_head(self, ranks: Mapping[Head, Rank]) -> Head:
        """The head of the highest rank; a random one on ties."""
        highest = max(ranks.values())
        tied = [head for head, rank in ranks.items() if rank == highest]
        if len(tied) == 1:
            return tied[0]
        return tied[self.ties.integers(len(tied))]

    def open_rows(self, label: int) -> int:
        """The remaining examples in which this label is unset (Tⁱ)."""
        return self.remaining & self.unset[label]

    def known_rows(self, label: int) -> int:
        """The rows in which a rule has set this label."""
        return self.search.every_row ^ self.unset[label]

    def apply_head(self, head: Head, covered: int) -> None:
        """Set the label in the covered examples where it is unset, for later rules to test."""
        label = head.label
        if head.value == 1:
            self.predicted[label] |= covered & self.unset[label]
        self.unset[label] &= ~covered
        if self.settings.sees_predictions:
            self.search.set_label(label, self.predicted[label], self.known_rows(label))

    def remove(self, examples: int) -> None:
        """Take these examples out of the training set."""
        self.remaining &= ~examples


def _positives_by_head(having: Mapping[int, int], heads: Heads, every_row: int) -> dict[Head, int]:
    """The rows for which each head is right. A head that is never right is left out."""
    positives = {Head(label, 1): rows for label, rows in having.items()}
    if heads == "both":
        for label, rows in having.items():
            positives[Head(label, 0)] = every_row ^ rows
    return {head: rows for head, rows in positives.items() if rows}
