"""Explanations that are short enough to read in a spreadsheet's cell, made from a model's reasons."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mlrules.base.text import count
from mlrules.data.names import match_names
from mlrules.data.table import Table
from mlrules.data.words import PLACES
from mlrules.models.condition import Condition, Flag
from mlrules.models.model import Model, Reason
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
    by_lead = np.argsort(-leads, axis=1, kind="stable")
    near = np.take_along_axis(is_near, by_lead, axis=1)
    np.put_along_axis(is_near, by_lead, near & (near.cumsum(axis=1) <= _MOST_MISSES), axis=1)
    whys = _whys(model, rows, source, is_given | is_near, is_given)
    parts: list[list[str]] = [[] for _ in range(len(rows))]
    for is_shown, form in ((is_given, "{}: {}"), (is_near, "nearly {} ({})")):
        at_rows, places = np.nonzero(np.take_along_axis(is_shown, by_lead, axis=1))
        for row, label in zip(at_rows.tolist(), by_lead[at_rows, places].tolist(), strict=True):
            parts[row].append(form.format(model.labels[label], whys[row, label]))
    return list(map(" | ".join, parts))


def explain_misses(model: Model, rows: Table, source: Source, is_missed: np.ndarray, names: Sequence[str]) -> list[str]:
    """For each row, "label: why not". `is_missed` and `names` have the model's labels first, then unknown ones."""
    of_known = is_missed[:, : len(model.labels)]
    whys = _whys(model, rows, source, of_known, np.zeros_like(of_known))
    parts: list[list[str]] = [[] for _ in range(len(rows))]
    for row, label in np.argwhere(is_missed).tolist():
        parts[row].append(f"{names[label]}: {whys.get((row, label), 'the model does not know this label')}")
    return list(map(" | ".join, parts))


def _whys(
    model: Model, rows: Table, source: Source | None, wanted: np.ndarray, is_given: np.ndarray
) -> dict[tuple[int, int], str]:
    """The text for each wanted row and label."""
    whys = {}
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = np.arange(start, min(start + _ROWS_AT_ONCE, len(rows)))
        facts = _Facts(model, rows.take(part), source, part)
        of_cell = {
            cell: list(reasons)
            for cell, reasons in groupby(model.reasons(facts.table, wanted[part]), attrgetter("row", "label"))
        }
        for row, label in np.argwhere(wanted[part]).tolist():
            reasons, needed = of_cell.get((row, label), []), model.points_needed(label)
            if needed is None:
                whys[start + row, label] = "; ".join(_with_values(reason, facts) for reason in reasons)
            else:
                whys[start + row, label] = _sum_text(reasons, needed, is_given[start + row, label], facts)
    return whys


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
