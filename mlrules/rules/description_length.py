"""The description length of a rule set and its errors, in bits, as JRip counts it."""

from collections.abc import Iterable
from math import log2


def subset_bits(total: float, chosen: float, share: float) -> float:
    """The cost of naming `chosen` of `total` things when a `share` of them is expected."""
    bits = -chosen * log2(share) if share > 0 else 0.0
    if total > chosen:
        bits -= (total - chosen) * log2(1 - share) if share < 1 else float("-inf")
    return bits


class DescriptionLength:
    """Costs within one run of RIPPER. A rule set is summed up by its true and false positives."""

    def __init__(self, n_examples: int, n_positives: int, n_possible_conditions: int) -> None:
        self.n_examples = n_examples
        self.n_positives = n_positives
        self.n_possible_conditions = n_possible_conditions

    def of_rule(self, n_conditions: int) -> float:
        if n_conditions == 0:
            return 0.0
        k, possible = n_conditions, max(self.n_possible_conditions, n_conditions)
        length_bits = log2(k) + (2 * log2(log2(k)) if k > 1 else 0)
        return (length_bits + subset_bits(possible, k, k / possible)) / 2

    def of_errors(self, tp: int, fp: int) -> float:
        covered, fn = tp + fp, self.n_positives - tp
        uncovered = self.n_examples - covered
        target_share = self.n_positives / self.n_examples
        if covered > uncovered:
            fp_share = target_share * (fp + fn) / covered
            fn_share = fn / uncovered if uncovered else 0
        else:
            fp_share = fp / covered if covered else 0
            fn_share = (1 - target_share) * (fp + fn) / uncovered
        errors = subset_bits(covered, fp, fp_share) + subset_bits(uncovered, fn, fn_share)
        return log2(self.n_examples + 1) + errors

    def after_deletions(self, tp: int, fp: int, rules: Iterable[tuple[int, int, int]]) -> tuple[list[bool], float]:
        """Apply the deletion test in turn to `rules`, each given as its conditions, tp and fp.

        `tp` and `fp` are the whole set's. Returns whether each rule stays, and the bits of the
        errors at the end less the savings.
        """
        kept, savings = [], 0.0
        with_rule = self.of_errors(tp, fp)
        for n_conditions, p, n in rules:
            without = self.of_errors(tp - p, fp - n)
            saving = self.of_rule(n_conditions) + with_rule - without
            kept.append(saving < 0 and not (n and n >= p))
            if not kept[-1]:
                tp, fp, with_rule, savings = tp - p, fp - n, without, savings + saving
        return kept, with_rule - savings
