"""The description length of a rule set and its errors, in bits, as JRip counts it."""

from collections.abc import Iterable
from functools import lru_cache, partial
from math import inf, log2

# A rule's number of conditions, and the positives and the negatives that it is first to cover.
RuleCounts = tuple[int, int, int]


def subset_bits(total: float, chosen: float, share: float) -> float:
    """The cost of naming `chosen` of `total` things when a `share` of them is expected."""
    bits = -chosen * log2(share) if share > 0 else 0.0
    if total <= chosen:
        return bits
    if share >= 1:
        return inf  # All were expected, so the exceptions cannot be named.
    return bits - (total - chosen) * log2(1 - share)


@lru_cache(2**10)  # A run asks for the same few values over and over.
def _rule_bits(n_possible_conditions: int, n_conditions: int) -> float:
    """The cost of saying how many conditions a rule has, and which."""
    if n_conditions == 0:
        return 0.0
    length_bits = log2(n_conditions)
    if n_conditions > 1:
        length_bits += 2 * log2(log2(n_conditions))
    n_possible = max(n_possible_conditions, n_conditions)
    choice_bits = subset_bits(n_possible, n_conditions, n_conditions / n_possible)
    return (length_bits + choice_bits) / 2  # Cohen halves it, as conditions are redundant.


@lru_cache(2**10)
def _error_bits(n_examples: int, n_positives: int, tp: int, fp: int) -> float:
    """The cost of naming the errors among the covered and among the uncovered examples."""
    covered = tp + fp
    uncovered = n_examples - covered
    fn = n_positives - tp
    target_share = n_positives / n_examples
    # The larger side is coded with an expected share of errors, the smaller with its true one.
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

    def after_deletions(
        self,
        tp: int,
        fp: int,
        rules: Iterable[RuleCounts],
    ) -> tuple[list[bool], float]:
        """Delete in turn each rule that does not shorten the description or is wrong half the time.

        `tp` and `fp` are the whole set's. Returns whether each rule stays, and the bits of the
        errors at the end less the savings.
        """
        kept = []
        savings = 0.0
        with_rule = self.of_errors(tp, fp)
        for n_conditions, p, n in rules:
            without_rule = self.of_errors(tp - p, fp - n)
            saving = self.of_rule(n_conditions) + with_rule - without_rule
            is_often_wrong = n > 0 and n >= p
            stays = saving < 0 and not is_often_wrong
            kept.append(stays)
            if not stays:
                tp -= p
                fp -= n
                with_rule = without_rule
                savings += saving
        return kept, with_rule - savings
