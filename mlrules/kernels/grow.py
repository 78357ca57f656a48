"""Growing a rule body by information gain, as RIPPER does.

The search is exact. Counts at the bins' edges bound the gain inside each bin, and only a bin whose
bound reaches the best gain at any edge is scanned value by value.

As in FOIL's gain, `p` counts covered positives and `t` all covered examples; `P` and `T` are those
counts before the new condition, and `before` is log2((P + 1) / (T + 1)). `f` is a feature, `b` a bin.
"""

from typing import NamedTuple

import numpy as np

from mlrules.kernels.bins import EVERY_ROW, Bins
from mlrules.kernels.bits import HALF, LOW_HALF, ONE, ZERO, add, has, popcount, signed, unsigned
from mlrules.kernels.compiler import kernel

AT_MOST, AT_LEAST, EQUALS = 0, 1, 2
OPERATORS = ("<=", ">=", "=")
# Gains closer than this are tied. The earlier feature wins, then the smaller value, then ≥ before ≤.
_TIE = 1e-9
# A line of what `grow_body` writes, for `struct`, given the bytes in a set of rows.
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


class _Edges(NamedTuple):
    """The counts from which the gain of a condition at one bin, or at one value, follows."""

    p_below: int  # Among the rows with a smaller value.
    t_below: int
    p_up_to: int  # Among those and the rows of the bin or value itself.
    t_up_to: int
    p_known: int  # Among all rows that have a value.
    t_known: int


class _Candidate(NamedTuple):
    """A condition, and how good it is."""

    gain: float
    p: int
    feature: int
    bin: int
    operator: int
    value: float


@kernel()
def grow_body(
    bins: Bins,
    usable: np.ndarray,
    log2: np.ndarray,
    examples: np.ndarray,
    watched: np.ndarray,
    positives: np.ndarray,
    min_positives: int,
    body: np.ndarray,
) -> int:
    """Add the best condition until none of `examples` is covered wrongly, no condition helps or `body` is full.

    It also ends with the first condition after which no negative among the `watched` rows is covered.
    `usable` is bool[features], `log2` is as in `_Workspace`, and the sets of rows are uint64[words].
    Returns the number of conditions. Each overwrites a line of `body` (uint64[lines, 3 + words]) with its
    feature, operator and value, and all rows that pass it.
    On small data, passing the workspace in and a list of arrays out would add a tenth to a fit.
    """
    n_words, n_columns = bins.bits.shape
    n_bins = len(bins.value)
    work = _Workspace(
        counts=np.empty(n_columns, np.uint64),
        words=np.empty(n_words, np.int64),
        promising=np.empty((n_bins, 2), np.int64),
        bounds=np.empty(n_bins),
        inside=np.empty(len(log2), np.uint64),
        allowed=np.empty(len(log2)),
        log2=log2,
    )
    covered = examples.copy()
    watched_negatives = watched & ~positives
    length = 0
    while length < len(body) and _may_improve(covered, positives, min_positives):
        count_covered(bins.bits, covered, positives, work)
        n_promising, floor = _bound_bins(bins, usable, work)
        best = _best_condition(bins, covered, positives, n_promising, floor, work)
        if best.p < min_positives:
            break
        line = body[length]
        line[0] = best.feature
        line[1] = best.operator
        line[2] = np.float64(best.value).view(np.uint64)
        passing_rows(bins, best.feature, best.bin, best.operator, best.value, line[3:])
        still_wrong = ZERO
        for w in range(n_words):
            covered[w] &= line[3 + w]
            watched_negatives[w] &= line[3 + w]
            still_wrong |= watched_negatives[w]
        length += 1
        if not still_wrong:
            break
    return length


@kernel(inner=True, allocates=False)
def _may_improve(covered: np.ndarray, positives: np.ndarray, min_positives: int) -> bool:
    """Whether enough positives are covered, and a negative too."""
    n_positives, negatives = 0, ZERO
    for w in range(len(covered)):
        n_positives += signed(popcount(covered[w] & positives[w]))
        negatives |= covered[w] & ~positives[w]
    return n_positives >= min_positives and negatives != ZERO


@kernel(inner=True, allocates=False)
def count_covered(bits: np.ndarray, covered: np.ndarray, positives: np.ndarray, work: _Workspace) -> None:
    """Overwrite `work.counts` with the covered positives and examples in every column of `bits`."""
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
        in_v = covered[v]
        in_w = covered[w] if w != v else ZERO
        good_v, good_w = in_v & positives[v], in_w & positives[w]
        bits_v, bits_w = bits[v], bits[w]
        for j in range(len(counts)):
            t = popcount(bits_v[j] & in_v) + popcount(bits_w[j] & in_w)
            p = popcount(bits_v[j] & good_v) + popcount(bits_w[j] & good_w)
            counts[j] += t + (p << HALF)


@kernel(inner=True, allocates=False)
def unpack(counts: np.ndarray, column: int) -> tuple[int, int]:
    """A column's `p` and `t`."""
    return signed(counts[column] >> HALF), signed(counts[column] & LOW_HALF)


@kernel(inner=True, allocates=False)
def _edges(bins: Bins, f: int, b: int, counts: np.ndarray) -> _Edges:
    p_known, t_known = unpack(counts, bins.column[bins.first[f + 1] - 1])
    p_up_to, t_up_to = unpack(counts, bins.column[b])
    p_below, t_below = 0, 0
    if b > bins.first[f]:
        p_below, t_below = unpack(counts, bins.column[unsigned(b) - ONE])
    return _Edges(p_below, t_below, p_up_to, t_up_to, p_known, t_known)


@kernel(inner=True, allocates=False)
def _gain(p: int, t: int, before: float, log2: np.ndarray) -> float:
    """FOIL's information gain."""
    # Unsigned indices spare the check for negative ones.
    return p * (log2[unsigned(p)] - log2[unsigned(t)] - before)


@kernel(inner=True, allocates=False)
def _bound_bins(bins: Bins, usable: np.ndarray, work: _Workspace) -> tuple[int, float]:
    """List the bins that may hold the best condition in `work.promising` and `work.bounds`.

    Returns their number and the floor: a gain that some condition reaches, or else the least that counts.
    """
    P, T = unpack(work.counts, EVERY_ROW)
    before = work.log2[P] - work.log2[T]
    floor = 2 * _TIE
    n_promising = 0
    _allow(floor, P, before, work)
    for f in range(len(usable)):
        if bins.first[f] == bins.first[f + 1] or not usable[f]:
            continue
        old_floor = floor
        for i in range(_screen(bins, f, P, T, work)):
            b = work.inside[i]
            bound, reached = _bound(bins, f, b, before, work)
            if bound >= floor - _TIE:
                work.promising[n_promising, 0] = f
                work.promising[n_promising, 1] = b
                work.bounds[n_promising] = bound
                n_promising += 1
                floor = max(floor, reached)
        if floor > old_floor:
            _allow(floor, P, before, work)
    return n_promising, floor


@kernel(inner=True, allocates=False)
def _screen(bins: Bins, f: int, P: int, T: int, work: _Workspace) -> int:
    """Write to `work.inside` the feature's bins that have a positive and may reach the floor. Returns how many."""
    first, stop = unsigned(bins.first[f]), unsigned(bins.first[f + 1])
    p_known, t_known = unpack(work.counts, bins.column[stop - ONE])
    # Two values and no gaps, as in most sparse data: ruling these out here is a fifth quicker.
    if stop - first == 2 and t_known == T and not np.isnan(bins.value[first] + bins.value[stop - ONE]):
        p, t = unpack(work.counts, bins.column[first])
        either_may_reach = _is_allowed(p, t, work) | _is_allowed(P - p, T - t, work)  # `or` would branch.
        if not either_may_reach:
            return 0
    is_nominal = bins.is_nominal[f]
    n_kept = 0
    p_from_here = p_known
    negatives_below = 0
    for b in range(first, stop):
        p, t = unpack(work.counts, bins.column[b])
        negatives_above = (t_known - p_known) - (t - p)
        at_most_may_reach = _is_allowed(p, p + negatives_below, work)
        at_least_may_reach = _is_allowed(p_from_here, p_from_here + negatives_above, work)
        # Branch-free on purpose: every bin is written, and the next overwrites it unless it is kept.
        work.inside[unsigned(n_kept)] = b
        has_positives = p_from_here > p_known - p
        n_kept += has_positives & (is_nominal | at_most_may_reach | at_least_may_reach)
        p_from_here = p_known - p
        negatives_below = t - p
    return n_kept


@kernel(inner=True, allocates=False)
def _bound(bins: Bins, f: int, b: int, before: float, work: _Workspace) -> tuple[float, float]:
    """A gain that no condition on a value of this bin exceeds, and one that some condition reaches."""
    edges = _edges(bins, f, b, work.counts)
    p_inside = edges.p_up_to - edges.p_below
    t_inside = edges.t_up_to - edges.t_below
    if bins.is_nominal[f]:
        gain = _gain(p_inside, t_inside, before, work.log2)
        return gain, gain
    # At best, a cut inside a bin of several values keeps all its positives and sheds all its negatives.
    n_shed = t_inside - p_inside if np.isnan(bins.value[b]) else 0
    bound = max(_cut_gains(edges, n_shed, before, work.log2))
    reached = max(_cut_gains(edges, 0, before, work.log2))
    return bound, reached


@kernel(inner=True, allocates=False)
def _cut_gains(edges: _Edges, n_shed: int, before: float, log2: np.ndarray) -> tuple[float, float]:
    """The gains of ≤ and of ≥, if each covered `n_shed` negatives fewer than it does."""
    at_most = _gain(edges.p_up_to, edges.t_up_to - n_shed, before, log2)
    at_least = _gain(edges.p_known - edges.p_below, edges.t_known - edges.t_below - n_shed, before, log2)
    return at_most, at_least


@kernel(inner=True, allocates=False)
def _is_allowed(p: int, t: int, work: _Workspace) -> bool:
    """Whether a condition with these counts reaches the floor that `_allow` was last given."""
    return work.log2[unsigned(t)] <= work.allowed[unsigned(p)]


@kernel(inner=True, allocates=False)
def _allow(floor: float, P: int, before: float, work: _Workspace) -> None:
    """Solve gain ≥ floor for log2[t], for each p, into `work.allowed`. A look-up is cheaper than a gain."""
    work.allowed[0] = -1
    for p in range(1, P + 1):
        work.allowed[unsigned(p)] = work.log2[unsigned(p)] - before - (floor - 1.5 * _TIE) / p


@kernel(inner=True, allocates=False)
def _best_condition(
    bins: Bins, covered: np.ndarray, positives: np.ndarray, n_promising: int, floor: float, work: _Workspace
) -> _Candidate:
    """The best condition in the bins that `_bound_bins` listed. Its `p` is 0 if nothing gains."""
    best = _Candidate(0.0, 0, 0, 0, AT_MOST, 0.0)
    to_beat = floor - _TIE
    for i in range(n_promising):
        if work.bounds[i] > to_beat:
            f, b = work.promising[i, 0], work.promising[i, 1]
            candidate = _best_in_bin(bins, f, b, covered, positives, to_beat, work)
            if candidate.gain > to_beat:
                best = candidate
                to_beat = candidate.gain + _TIE
    return best


@kernel(inner=True, allocates=False)
def _best_in_bin(
    bins: Bins, f: int, b: int, covered: np.ndarray, positives: np.ndarray, to_beat: float, work: _Workspace
) -> _Candidate:
    """The best condition on a value of this bin. Only its gain is of use if that does not exceed `to_beat`."""
    P, T = unpack(work.counts, EVERY_ROW)
    before = work.log2[P] - work.log2[T]
    edges = _edges(bins, f, b, work.counts)
    value = bins.value[b]
    if bins.is_nominal[f]:
        p, t = edges.p_up_to - edges.p_below, edges.t_up_to - edges.t_below
        return _Candidate(_gain(p, t, before, work.log2), p, f, b, EQUALS, value)
    best = _Candidate(to_beat - _TIE, 0, f, b, AT_MOST, value)
    if not np.isnan(value):
        return _try_value(best, value, edges, before, work.log2)

    inside = work.inside
    n_inside = _list_covered(bins, b, covered, inside)
    p_below, t_below = edges.p_below, edges.t_below
    p, t = p_below, t_below
    for k in range(n_inside):
        value = bins.values[inside[k]]
        p += has(positives, bins.rows[inside[k]])
        t += 1
        if k + 1 < n_inside and bins.values[inside[unsigned(k + 1)]] == value:
            continue  # No cut between equal values.
        at_value = _Edges(p_below, t_below, p, t, edges.p_known, edges.t_known)
        best = _try_value(best, value, at_value, before, work.log2)
        p_below, t_below = p, t
    return best


@kernel(inner=True, allocates=False)
def _list_covered(bins: Bins, b: int, covered: np.ndarray, entries: np.ndarray) -> int:
    """Overwrite `entries` with those of the bin whose rows are covered, and return their number."""
    n_covered = 0
    for e in range(unsigned(bins.entries[b, 0]), unsigned(bins.entries[b, 1])):
        # Branch-free on purpose, as in `_screen`.
        entries[unsigned(n_covered)] = e
        n_covered += has(covered, bins.rows[e])
    return n_covered


@kernel(inner=True, allocates=False)
def _try_value(best: _Candidate, value: float, edges: _Edges, before: float, log2: np.ndarray) -> _Candidate:
    """The best of `best`, ≥ `value` and ≤ `value`, all in one bin. The earlier wins a tie."""
    at_most, at_least = _cut_gains(edges, 0, before, log2)
    if at_least > best.gain + _TIE:
        best = _Candidate(at_least, edges.p_known - edges.p_below, best.feature, best.bin, AT_LEAST, value)
    if at_most > best.gain + _TIE:
        best = _Candidate(at_most, edges.p_up_to, best.feature, best.bin, AT_MOST, value)
    return best


@kernel(inner=True, allocates=False)
def passing_rows(bins: Bins, f: int, b: int, operator: int, value: float, passing: np.ndarray) -> None:
    """Overwrite `passing` (uint64[words]) with the rows that pass a condition whose value lies in bin `b`."""
    has_several_values = np.isnan(bins.value[b])
    known = bins.column[bins.first[f + 1] - 1]
    for w in range(len(passing)):
        below = bins.bits[w, bins.column[b - 1]] if b > bins.first[f] else ZERO
        up_to = bins.bits[w, bins.column[b]]
        passing[w] = ZERO if has_several_values else up_to & ~below
        if operator == AT_MOST:
            passing[w] |= below
        elif operator == AT_LEAST:
            passing[w] |= bins.bits[w, known] & ~up_to
    if has_several_values:
        for e in range(bins.entries[b, 0], bins.entries[b, 1]):
            passes = bins.values[e] <= value if operator == AT_MOST else bins.values[e] >= value
            if passes:
                add(passing, bins.rows[e])
