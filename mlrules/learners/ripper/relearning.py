"""A shortcut through SeCo's Figure 4, which is ours and not the paper's.

The paper learns a new rule for every head in every round, although a round changes little for
most heads. Here each head keeps its candidate, and only a few are learned again.
"""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from mlrules.learners.ripper.covering import Covering, CoveringSettings, Head, Proposal, Rank
from mlrules.learners.ripper.ripper import Candidate
from mlrules.learners.ripper.search import Search


class ShortcutCovering(Covering):
    """Relearns `max_relearned` heads in a round, besides those without a usable candidate."""

    def __init__(
        self,
        search: Search,
        having: Mapping[int, int],
        settings: CoveringSettings,
        stream: np.ndarray,
        max_relearned: int,
    ) -> None:
        super().__init__(search, having, settings, stream)
        self.max_relearned = max_relearned
        # The candidate of each head, the one relearned longest ago first.
        self.candidates: dict[Head, Candidate | None] = dict.fromkeys(self.positives)
        # The ranks of those candidates for which nothing has changed since they were ranked.
        self.ranks: dict[Head, Rank] = {}
        self.n_empty_wins = 0  # Since a full search last found a rule with a body.

    def find_best_global_rule(self) -> Proposal | None:
        """The best candidate, after relearning the heads that are due."""
        self.drop_finished_heads()
        if not self.candidates:
            return None
        if len(self.candidates) <= self.max_relearned:
            self.ranks.clear()
            return self.relearn(list(self.candidates))
        self.rank_kept_candidates()
        due = self.due_heads()
        best = self.relearn(due)
        # Giving a label to every remaining example is costly, and the full search would often
        # find a better rule.
        if best.head.value == 1 and not best.candidate.tests:
            return self.look_again(best, n_relearned=len(due))
        return best

    def drop_finished_heads(self) -> None:
        """Forget the heads whose label no example waits for. A ranked head is never among them."""
        for head in list(self.candidates):
            if head not in self.ranks and not self.open_rows(head.label):
                del self.candidates[head]

    def rank_kept_candidates(self) -> None:
        """Rank every candidate that would still set a label, in the order of `candidates`."""
        ranks = {}
        for head, candidate in self.candidates.items():
            if head in self.ranks:
                ranks[head] = self.ranks[head]
            elif candidate is not None and candidate.covered & self.open_rows(head.label):
                ranks[head] = self.rank(head, candidate)
        self.ranks = ranks

    def due_heads(self) -> list[Head]:
        """The heads without a usable candidate, the likeliest winners, and the oldest."""
        n_oldest = self.max_relearned // 2
        n_leading = self.max_relearned - n_oldest
        unranked = [head for head in self.candidates if head not in self.ranks]
        leading = sorted(self.ranks, key=self.ranks.__getitem__, reverse=True)[:n_leading]
        oldest = [head for head in self.ranks if head not in leading][:n_oldest]
        return unranked + leading + oldest

    def look_again(self, empty_rule: Proposal, n_relearned: int) -> Proposal:
        """Relearn the other heads too before an empty body wins.

        While that stays in vain, it is done only at the 1st, 2nd, 4th, 8th, ... such win.
        """
        self.n_empty_wins += 1
        is_power_of_two = self.n_empty_wins.bit_count() == 1
        if not is_power_of_two:
            return empty_rule
        others = list(self.candidates)[:-n_relearned]  # Those just relearned are at the end.
        best = self.relearn(others)
        if best.candidate.tests:
            self.n_empty_wins = 0
        return best

    def relearn(self, heads: list[Head]) -> Proposal:
        """Give these heads a new candidate, unless the old is better. Returns the best of all."""
        for head in heads:
            old = self.candidates.pop(head)  # So that it goes back in as the newest.
            new = self.find_best_rule(head)
            new_rank = self.rank(head, new)
            if head in self.ranks and self.ranks[head] > new_rank:
                self.candidates[head] = old
            else:
                self.candidates[head] = new
                self.ranks[head] = new_rank
        best = self.best_head(self.ranks)
        candidate = self.candidates[best]
        assert candidate is not None  # Only candidates are ranked.
        return Proposal(best, candidate)

    def apply_head(self, head: Head, covered: int) -> None:
        """Also discard the candidates for this label, and update those that test it."""
        super().apply_head(head, covered)
        label = head.label
        feature = self.search.n_features + label
        for other, candidate in self.candidates.items():
            if other.label == label:
                self.candidates[other] = None
                self.ranks.pop(other, None)
            elif candidate is not None and feature in [test.feature for test in candidate.tests]:
                self.candidates[other] = self.retest(candidate, label)
                self.ranks.pop(other, None)

    def retest(self, candidate: Candidate, label: int) -> Candidate:
        """The candidate with its conditions on `label` brought up to date."""
        feature = self.search.n_features + label
        present = self.predicted[label]
        absent = self.known_rows(label) ^ present
        tests = []
        for test in candidate.tests:
            if test.feature != feature:
                tests.append(test)
            elif test.value == 1:
                tests.append(replace(test, passing=present))
            else:
                tests.append(replace(test, passing=absent))
        return Candidate.of(tuple(tests), self.search)

    def remove(self, examples: int) -> None:
        """Also forget the ranks, which were measured on the larger set."""
        super().remove(examples)
        if examples:
            self.ranks.clear()
