"""Growing a rule body by information gain, as RIPPER does.

The search is exact. Counts at the bins' edges bound the gain inside each bin, and only a bin whose
bound reaches the best gain at any edge is scanned value by value.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bins import EVERY_ROW, Bins
from mlrules.kernels.bits import HALF, LOW_HALF, ONE, ZERO, add, has, popcount, signed, unsigned
from mlrules.kernels.compiler import kernel

AT_MOST, AT_LEAST, EQUALS = 0, 1, 2
OPERATORS = ("<=", ">=", "=")
# Gains closer than this are tied. The earlier feature wins, then the smaller value, then ≥ before ≤.
TOLERANCE = 1e-9
# A line of what `grow_body` returns, for `struct`, given the bytes in a set of rows.
LINE = "qqd{}s"


class _Workspace(NamedTuple):
    """What one search overwrites, and a table of logarithms."""

    counts: np.ndarray  # uint64[columns]: covered positives << 32 | covered examples
    words: np.ndarray  # int64[words]
    promising: np.ndarray  # int64[bins, 2]: feature and bin
    bounds: np.ndarray  # float64[bins]
    inside: np.ndarray  # uint64[rows + 1]: a feature's bins, or a bin's entries
    allowed: np.ndarray  # float64[rows + 1]: see `_allow`
    log2: np.ndarray  # float64[rows + 1]: log2(count + 1)


@kernel()
def grow_body(
    bins: Bins,
    usable: np.ndarray,
    log2: np.ndarray,
    examples: np.ndarray,
    positives: np.ndarray,
    min_positives: int,
    body: np.ndarray,
) -> int:
    """Add the best condition until none of `examples` is covered wrongly, no condition helps or `body` is full.

    Returns the number of conditions. Each gets a line of `body` (uint64[lines, 3 + words]): its feature,
    operator and value, and all rows that pass it.
    On small data, passing the workspace in and a list of arrays out would add a tenth to a fit.
    """
    (n_words, n_columns), n_bins = bins.bits.shape, len(bins.value)
    work = _Workspace(
        np.empty(n_columns, np.uint64),
        np.empty(n_words, np.int64),
        np.empty((n_bins, 2), np.int64),
        np.empty(n_bins),
        np.empty(len(log2), np.uint64),
        np.empty(len(log2)),
        log2,
    )
    covered, length = examples.copy(), 0
    while length < len(body) and _may_improve(covered, positives, min_positives):
        count_covered(bins.bits, covered, positives, work)
        n_promising, floor = _bound_bins(bins, usable, work)
        p, feature, b, operator, value = _best_condition(bins, covered, positives, n_promising, floor, work)
        if p < min_positives:
            break
        line, length = body[length], length + 1
        line[0], line[1], line[2] = feature, operator, np.float64(value).view(np.uint64)
        passing_rows(bins, feature, b, operator, value, line[3:])
        for w in range(n_words):
            covered[w] &= line[3 + w]
    return length


@kernel(inner=True, allocates=False)
def _may_improve(covered: np.ndarray, positives: np.ndarray, min_positives: int) -> bool:
    n_positives, negatives = 0, ZERO
    for w in range(len(covered)):
        n_positives += signed(popcount(covered[w] & positives[w]))
        negatives |= covered[w] & ~positives[w]
    return n_positives >= min_positives and negatives != ZERO


@kernel(inner=True, allocates=False)
def count_covered(bits: np.ndarray, covered: np.ndarray, positives: np.ndarray, work: _Workspace) -> None:
    """Count the covered examples and positives in every column of `bits`."""
    counts, words = work.counts, work.words
    n_words = 0
    for w in range(len(covered)):
        if covered[w]:
            words[n_words] = w
            n_words += 1
    for j in range(len(counts)):
        counts[j] = ZERO
    # Two words a sweep halve the traffic to `counts`. An odd one out is paired with nothing.
    for i in range(0, n_words, 2):
        v, w = words[i], words[min(i + 1, n_words - 1)]
        in_v, in_w = covered[v], covered[w] if w != v else ZERO
        good_v, good_w = in_v & positives[v], in_w & positives[w]
        bits_v, bits_w = bits[v], bits[w]
        for j in range(len(counts)):
            t = popcount(bits_v[j] & in_v) + popcount(bits_w[j] & in_w)
            p = popcount(bits_v[j] & good_v) + popcount(bits_w[j] & good_w)
            counts[j] += t + (p << HALF)


@kernel(inner=True, allocates=False)
def unpack(counts: np.ndarray, column: int) -> tuple[int, int]:
    return signed(counts[column] >> HALF), signed(counts[column] & LOW_HALF)


@kernel(inner=True, allocates=False)
def _gain(p: int, t: int, before: float, log2: np.ndarray) -> float:
    # Unsigned indices spare the check for negative ones.
    return p * (log2[unsigned(p)] - log2[unsigned(t)] - before)


@kernel(inner=True, allocates=False)
def _bound_bins(bins: Bins, usable: np.ndarray, work: _Workspace) -> tuple[int, float]:
    """List the bins that may hold the best condition. Returns their number and a gain that is reached."""
    P, T = unpack(work.counts, EVERY_ROW)
    before = work.log2[P] - work.log2[T]
    floor, n = 2 * TOLERANCE, 0
    _allow(floor, P, before, work)
    for f in range(len(usable)):
        if bins.first[f] == bins.first[f + 1] or not usable[f]:
            continue
        floor_before = floor
        for i in range(_screen(bins, f, P, T, work)):
            b = work.inside[i]
            bound, reached = _bound(bins, f, b, before, work)
            if bound >= floor - TOLERANCE:
                work.promising[n, 0], work.promising[n, 1], work.bounds[n] = f, b, bound
                n, floor = n + 1, max(floor, reached)
        if floor > floor_before:
            _allow(floor, P, before, work)
    return n, floor


@kernel(inner=True, allocates=False)
def _screen(bins: Bins, f: int, P: int, T: int, work: _Workspace) -> int:
    """Write to `work.inside` the feature's bins that may reach the floor, and return their number."""
    first, stop = unsigned(bins.first[f]), unsigned(bins.first[f + 1])
    p_known, t_known = unpack(work.counts, bins.column[stop - ONE])
    # Two values and no gaps, as in most sparse data: ruling these out here is a fifth quicker.
    if stop - first == 2 and t_known == T and not np.isnan(bins.value[first] + bins.value[stop - ONE]):
        p, t = unpack(work.counts, bins.column[first])
        if not _is_allowed(p, t, work) | _is_allowed(P - p, T - t, work):
            return 0
    is_nominal, n, p_above, negatives_below = bins.is_nominal[f], 0, p_known, 0
    for b in range(first, stop):
        p, t = unpack(work.counts, bins.column[b])
        negatives_above = (t_known - p_known) - (t - p)
        work.inside[unsigned(n)] = b
        at_most = _is_allowed(p, p + negatives_below, work)
        n += is_nominal | at_most | _is_allowed(p_above, p_above + negatives_above, work)
        p_above, negatives_below = p_known - p, t - p
    return n


@kernel(inner=True, allocates=False)
def _bound(bins: Bins, f: int, b: int, before: float, work: _Workspace) -> tuple[float, float]:
    """A gain that no condition on a value of this bin exceeds, and one that some condition reaches."""
    log2 = work.log2
    P, T = unpack(work.counts, bins.column[bins.first[f + 1] - 1])  # Of the rows with a known value.
    p, t = unpack(work.counts, bins.column[b])
    p_below, t_below = unpack(work.counts, bins.column[b - ONE]) if b > bins.first[f] else (0, 0)
    if bins.is_nominal[f] or p == p_below:
        gain = _gain(p - p_below, t - t_below, before, log2)
        return gain, gain
    # At best, a cut inside the bin keeps all its positives and sheds all its negatives.
    shed = (t - p) - (t_below - p_below) if np.isnan(bins.value[b]) else 0
    bound = max(_gain(p, t - shed, before, log2), _gain(P - p_below, T - t_below - shed, before, log2))
    return bound, max(_gain(p, t, before, log2), _gain(P - p_below, T - t_below, before, log2))


@kernel(inner=True, allocates=False)
def _is_allowed(p: int, t: int, work: _Workspace) -> bool:
    return work.log2[unsigned(t)] <= work.allowed[unsigned(p)]


@kernel(inner=True, allocates=False)
def _allow(floor: float, P: int, before: float, work: _Workspace) -> None:
    """Solve gain ≥ floor for log2[t], for each p. Looking that up is cheaper than computing a gain."""
    work.allowed[0] = -1
    for p in range(1, P + 1):
        work.allowed[unsigned(p)] = work.log2[unsigned(p)] - before - (floor - 1.5 * TOLERANCE) / p


@kernel(inner=True, allocates=False)
def _best_condition(
    bins: Bins, covered: np.ndarray, positives: np.ndarray, n_promising: int, floor: float, work: _Workspace
) -> tuple[int, int, int, int, float]:
    """The winner's positives (0 if nothing gains), feature, bin, operator and value."""
    to_beat, best = floor - TOLERANCE, (0, 0, 0, 0, 0.0)
    for i in range(n_promising):
        if work.bounds[i] > to_beat:
            f, b = work.promising[i, 0], work.promising[i, 1]
            gain, p, operator, value = _best_in_bin(bins, f, b, covered, positives, to_beat, work)
            if gain > to_beat:
                to_beat, best = gain + TOLERANCE, (p, f, b, operator, value)
    return best


@kernel(inner=True, allocates=False)
def _best_in_bin(
    bins: Bins, f: int, b: int, covered: np.ndarray, positives: np.ndarray, to_beat: float, work: _Workspace
) -> tuple[float, int, int, float]:
    """The best gain of a condition on a value of this bin, with its positives, operator and value.

    If that is no more than `to_beat`, some such gain.
    """
    counts, log2, inside = work.counts, work.log2, work.inside
    P, T = unpack(counts, bins.column[bins.first[f + 1] - 1])  # Of the rows with a known value.
    p_all, t_all = unpack(counts, EVERY_ROW)
    before = log2[p_all] - log2[t_all]
    p, t = unpack(counts, bins.column[b])
    p_below, t_below = unpack(counts, bins.column[b - 1]) if b > bins.first[f] else (0, 0)
    value = bins.value[b]
    if bins.is_nominal[f]:
        return _gain(p - p_below, t - t_below, before, log2), p - p_below, EQUALS, value
    n_inside = 0
    if np.isnan(value):
        for e in range(unsigned(bins.entries[b, 0]), unsigned(bins.entries[b, 1])):
            inside[unsigned(n_inside)] = e
            n_inside += has(covered, bins.rows[e])
        p, t = p_below, t_below
    best_gain, best_p, best_operator, best_value = to_beat - TOLERANCE, 0, AT_MOST, value
    for k in range(max(n_inside, 1)):
        if n_inside:
            value = bins.values[inside[k]]
            p, t = p + has(positives, bins.rows[inside[k]]), t + 1
            if k + 1 < n_inside and bins.values[inside[unsigned(k + 1)]] == value:
                continue
        at_least, at_most = _gain(P - p_below, T - t_below, before, log2), _gain(p, t, before, log2)
        if at_least > best_gain + TOLERANCE:
            best_gain, best_p, best_operator, best_value = at_least, P - p_below, AT_LEAST, value
        if at_most > best_gain + TOLERANCE:
            best_gain, best_p, best_operator, best_value = at_most, p, AT_MOST, value
        p_below, t_below = p, t
    return best_gain, best_p, best_operator, best_value


@kernel(inner=True, allocates=False)
def passing_rows(bins: Bins, f: int, b: int, operator: int, value: float, passing: np.ndarray) -> None:
    """Write the rows that pass a condition whose value lies in bin `b` of feature `f`."""
    has_several = np.isnan(bins.value[b])
    known = bins.column[bins.first[f + 1] - 1]
    for w in range(len(passing)):
        below = bins.bits[w, bins.column[b - 1]] if b > bins.first[f] else ZERO
        up_to = bins.bits[w, bins.column[b]]
        passing[w] = ZERO if has_several else up_to & ~below
        if operator == AT_MOST:
            passing[w] |= below
        elif operator == AT_LEAST:
            passing[w] |= bins.bits[w, known] & ~up_to
    if has_several:
        for e in range(bins.entries[b, 0], bins.entries[b, 1]):
            if bins.values[e] <= value if operator == AT_MOST else bins.values[e] >= value:
                add(passing, bins.rows[e])
