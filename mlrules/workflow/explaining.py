"""Explanations that are short enough to read in a spreadsheet's cell, made from a model's reasons."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrules.base.text import count
from mlrules.data.names import match_names
from mlrules.data.table import Table
from mlrules.data.words import PLACES
from mlrules.models.condition import Condition, Flag
from mlrules.models.model import Model, Reason, cells_of
from mlrules.reading.cells.written import is_blank
from mlrules.reading.source import Source

_ROWS_AT_ONCE = 2000  # Explaining keeps every round of every row.
_MOST_REASONS = 3  # For a label; the others are summed up.
_MOST_MISSES = 2  # For a row.


def short_explanations(model: Model, rows: Table, source: Source | None = None) -> list[str]:
    """For each row, "label: why" for its predicted labels and "nearly label (why)" for narrow misses, joined by " | ".

    `rows` has the model's features. `source` holds the same rows as they were written, so that a category which
    the model does not know can be named.
    """
    is_given = model.predict(rows).labels > 0
    leads, is_near = model.leads(rows) or (np.zeros(is_given.shape), np.zeros_like(is_given))
    at_rows, labels = np.nonzero(is_given | is_near)
    is_miss = ~is_given[at_rows, labels]
    order = np.lexsort((-leads[at_rows, labels], is_miss, at_rows))
    at_rows, labels, is_miss = at_rows[order], labels[order], is_miss[order]
    misses_so_far = is_miss.cumsum()
    in_earlier_rows = (misses_so_far - is_miss)[np.searchsorted(at_rows, at_rows)]
    is_shown = misses_so_far - in_earlier_rows <= _MOST_MISSES
    at_rows, labels, is_miss = at_rows[is_shown], labels[is_shown], is_miss[is_shown]
    whys = _whys(model, rows, source, at_rows, labels, is_given)
    parts = [
        f"nearly {model.labels[label]} ({why})" if missed else f"{model.labels[label]}: {why}"
        for label, missed, why in zip(labels.tolist(), is_miss.tolist(), whys, strict=True)
    ]
    return _joined_by_row(parts, at_rows, len(rows))


def explain_misses(model: Model, rows: Table, source: Source, is_missed: np.ndarray, names: Sequence[str]) -> list[str]:
    """For each row, "label: why not". `is_missed` and `names` have the model's labels first, then unknown ones."""
    at_rows, labels = np.nonzero(is_missed)
    is_known = labels < len(model.labels)
    is_given = model.predict(rows).labels > 0
    whys = np.full(len(labels), "the model does not know this label", object)
    whys[is_known] = _whys(model, rows, source, at_rows[is_known], labels[is_known], is_given)
    parts = [f"{names[label]}: {why}" for label, why in zip(labels.tolist(), whys, strict=True)]
    return _joined_by_row(parts, at_rows, len(rows))


def _joined_by_row(parts: list[str], at_rows: np.ndarray, n_rows: int) -> list[str]:
    starts = np.searchsorted(at_rows, np.arange(n_rows + 1)).tolist()
    return [" | ".join(parts[start:stop]) for start, stop in pairwise(starts)]


def _whys(
    model: Model, rows: Table, source: Source | None, at_rows: np.ndarray, labels: np.ndarray, is_given: np.ndarray
) -> np.ndarray:
    """The text for each pair of a row and a label. Of the pairs that are the same case, one is explained."""
    examples = np.empty_like(at_rows)
    for label in np.unique(labels).tolist():
        pairs = np.flatnonzero(labels == label)
        examples[pairs] = _first_alike(model, rows, at_rows[pairs], label, is_given)
    cases, case_of_pair = np.unique(examples * len(model.labels) + labels, return_inverse=True)
    case_rows, case_labels = np.divmod(cases, len(model.labels))
    explained, positions = np.unique(case_rows, return_inverse=True)
    wanted = np.zeros((len(explained), len(model.labels)), bool)
    wanted[positions, case_labels] = True
    whys: list[str] = []
    for start in range(0, len(explained), _ROWS_AT_ONCE):
        part = explained[start : start + _ROWS_AT_ONCE]
        facts = _Facts(model, rows.take(part), source, part)
        whys += _explained(facts, wanted[start : start + _ROWS_AT_ONCE], is_given[part])
    return np.array(whys, object)[case_of_pair]


def _first_alike(model: Model, table: Table, rows: np.ndarray, label: int, is_given: np.ndarray) -> np.ndarray:
    """For each of the `rows`, the first of them that agrees with it in all that the label's reasons depend on."""
    features = sorted(model.features_of(label))
    values = sparse.csr_array(table.X[rows][:, features])
    stored = np.column_stack([values.indices, values.data])
    as_bytes, starts = stored.tobytes(), (values.indptr.astype(np.int64) * 2 * stored.itemsize).tolist()
    # A label is given only with all above it, so their number tells which of them are.
    n_given = is_given[rows[:, None], [label, *model.ancestors(label)]].sum(axis=1)
    # A missing or unknown value is quoted as it was written, which makes its row a case of its own.
    tested = [model.features[index] for index in features]
    others = np.array([len(feature.values) if feature.has_others else np.nan for feature in tested])
    is_quoted = np.isnan(values.data) | (values.data == others[values.indices])
    quoting = np.searchsorted(values.indptr, np.flatnonzero(is_quoted), side="right") - 1
    n_given[quoting] = -1 - quoting
    cases = zip(n_given.tolist(), (as_bytes[start:stop] for start, stop in pairwise(starts)), strict=True)
    firsts: dict[tuple[int, bytes], int] = {}
    return np.array(list(map(firsts.setdefault, cases, rows.tolist())))


def _explained(facts: "_Facts", wanted: np.ndarray, is_given: np.ndarray) -> Iterator[str]:
    """The text for each wanted cell, row by row."""
    by_cell = groupby(facts.model.reasons(facts.table, wanted), attrgetter("row", "label"))
    of_cell = {cell: list(reasons) for cell, reasons in by_cell}
    for row, label in cells_of(wanted):
        reasons, needed = of_cell.get((row, label), []), facts.model.points_needed(label)
        if needed is None:
            yield "; ".join(_with_values(reason, facts) for reason in reasons)
        else:
            yield _sum_text(reasons, needed, is_given[row, label], facts)


class _Facts:
    """Puts into words what some rows hold in the columns that conditions test."""

    def __init__(self, model: Model, table: Table, source: Source | None, rows: np.ndarray) -> None:
        self.model = model
        self.table = table
        self._source = source
        self._rows = rows  # In the source.
        self._column = cache(table.column)
        self._written = cache(self._written_column)

    def of(self, body: Sequence[Condition], row: int) -> str:
        return " and ".join(dict.fromkeys(fact for condition in body for fact in self._about(condition, row)))

    def _about(self, condition: Condition, row: int) -> Iterator[str]:
        """What the row has where the condition looks, whether or not it holds."""
        found: dict[str, list[str]] = {}
        lacking: dict[str, list[str]] = {}
        if not condition.features:
            yield condition.text(self.model)
        for index in condition.features:
            if word := self.model.features[index].word:
                column, text = word
                shown = f'"{text}"{PLACES[self.model.features[index].place]}'
                (found if self._column(index)[row] == 1 else lacking).setdefault(column, []).append(shown)
            elif isinstance(condition, Flag) and (value := self._column(index)[row]) in (0, 1):
                yield Flag(index, bool(value)).text(self.model)
            else:
                yield self._value(index, row)
        for column, words in (found or lacking).items():
            yield f"{column} {'has' if found else 'lacks'} {' '.join(words)}"

    def _value(self, index: int, row: int) -> str:
        feature, value = self.model.features[index], self._column(index)[row]
        is_unnamed = np.isnan(value) or (feature.has_others and value == len(feature.values))
        written = self._written(feature.name) if is_unnamed else None
        if not np.isnan(value):
            return f"{feature.name} = {feature.show(value) if written is None else written[row]}"
        if written is None or is_blank(written[row]):
            return f"{feature.name} is missing"
        return f'{feature.name} "{written[row]}" counts as missing'

    def _written_column(self, name: str) -> np.ndarray | None:
        if self._source is None:
            return None
        [index] = match_names([name], self._source.names)
        if index is None:
            return None
        cells = self._source.cells(self._source.names[index])
        return cells.distinct[cells.codes[self._rows]]


def _with_values(reason: Reason, facts: _Facts) -> str:
    """For lists and trees: the model's own words, and the row's values."""
    untold = [condition for condition in reason.body if condition.features and not condition.tells_value]
    return f"{reason.text}; here {facts.of(untold, reason.row)}" if untold else reason.text


class _Term(NamedTuple):
    """The points that one fact about a row brings, through one rule or several."""

    points: int
    fact: str
    rules: list[int]

    def text(self) -> str:
        numbers = ", ".join(map(str, sorted(self.rules)))
        return f"{self.points:+} {self.fact} ({'rule' if len(self.rules) == 1 else 'rules'} {numbers})"


def _sum_text(reasons: list[Reason], needed: int, is_given: bool, facts: _Facts) -> str:
    """The total and its parts, which add up to it."""
    first = reasons[0] if reasons else None
    if first and first.rule and first.verdict is not None:  # A rule with "always" or "never" decides alone.
        fact = facts.of(first.body, first.row)
        return f"{'always' if first.verdict else 'never'}{' where ' if fact else ''}{fact} (rule {first.rule})"
    terms = _terms(reasons, facts)
    shown = terms[:_MOST_REASONS]
    if not is_given or all(term.points <= 0 for term in shown):
        shown = _for_and_against(terms)
    if len(shown) == len(terms) - 1:  # To sum up a single term would save little.
        shown = terms
    parts = [f"{reason.points:+} {reason.text}" for reason in reasons if reason.points and not reason.rule]
    parts += [term.text() for term in shown]
    if others := [term for term in terms if term not in shown]:
        n_rules = sum(len(term.rules) for term in others)
        parts.append(f"{sum(term.points for term in others):+} from {count(n_rules, 'other rule')}")
    text = f"{count(sum(reason.points or 0 for reason in reasons), 'point')}, needs {needed}"
    text += "".join(f", but {reason.text}" for reason in reasons if reason.verdict is not None)
    if parts or not is_given:
        text += f": {', '.join(parts) or 'no rule gives it any'}"
    return "; ".join([text, *(reason.text for reason in reasons if reason.points is None and reason.verdict is None)])


def _terms(reasons: list[Reason], facts: _Facts) -> list[_Term]:
    """The strongest first. Rules about the same fact, such as steps along one number, make one term."""
    by_fact: dict[str, _Term] = {}
    for reason in reasons:
        if reason.rule and reason.points:
            fact = facts.of(reason.body, reason.row)
            points, _, rules = by_fact.get(fact, _Term(0, fact, []))
            by_fact[fact] = _Term(points + reason.points, fact, [*rules, reason.rule])
    return sorted(by_fact.values(), key=lambda term: -abs(term.points))


def _for_and_against(terms: list[_Term]) -> list[_Term]:
    """What brought a label so far, and what held it back most."""
    in_favour = [term for term in terms if term.points > 0][:1]
    against = [term for term in terms if term.points < 0][:1]
    return [term for term in terms if term in in_favour + against]
