"""The description length of a rule set and its errors, in bits, as JRip counts it."""

from collections.abc import Iterable
from functools import lru_cache, partial
from math import log2


def subset_bits(total: float, chosen: float, share: float) -> float:
    """The cost of naming `chosen` of `total` things when a `share` of them is expected."""
    bits = -chosen * log2(share) if share > 0 else 0.0
    if total > chosen:
        bits -= (total - chosen) * log2(1 - share) if share < 1 else float("-inf")
    return bits


@lru_cache(2**10)  # A run asks for the same few values over and over.
def _rule_bits(n_possible_conditions: int, k: int) -> float:
    if k == 0:
        return 0.0
    possible = max(n_possible_conditions, k)
    length_bits = log2(k) + (2 * log2(log2(k)) if k > 1 else 0)
    return (length_bits + subset_bits(possible, k, k / possible)) / 2


@lru_cache(2**10)
def _error_bits(n_examples: int, n_positives: int, tp: int, fp: int) -> float:
    covered, fn = tp + fp, n_positives - tp
    uncovered = n_examples - covered
    target_share = n_positives / n_examples
    if covered > uncovered:
        fp_share = target_share * (fp + fn) / covered
        fn_share = fn / uncovered if uncovered else 0
    else:
        fp_share = fp / covered if covered else 0
        fn_share = (1 - target_share) * (fp + fn) / uncovered
    errors = subset_bits(covered, fp, fp_share) + subset_bits(uncovered, fn, fn_share)
    return log2(n_examples + 1) + errors


class DescriptionLength:
    """Costs within one run of RIPPER. A rule set is summed up by its true and false positives."""

    def __init__(self, n_examples: int, n_positives: int, n_possible_conditions: int) -> None:
        self.of_rule = partial(_rule_bits, n_possible_conditions)  # Takes its number of conditions.
        self.of_errors = partial(_error_bits, n_examples, n_positives)  # Takes tp and fp.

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
