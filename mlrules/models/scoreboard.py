"""Scored rules: each adds points to labels, and a label is predicted once it has enough."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace
from scipy.special import expit, logit

from mlrules.base.errors import listing
from mlrules.base.text import count
from mlrules.data.table import Table
from mlrules.models.condition import HasLabel, label_tests
from mlrules.models.hierarchy import Hierarchy
from mlrules.models.model import MOST_ROWS, NARROW, Prediction, Reason, Section, cells_of, require
from mlrules.models.rule import FEW_ROWS, UNKNOWN, Matcher, RuleModel
from mlrules.models.scored_rule import Override, ScoredRule, earned
from mlrules.models.word_rules import WordRules

# From this probability on, a label needs no rule to speak for it. A half costs up to 3 points of micro F1.
LIKELY_ENOUGH = 1 / 3
_MOST_NAMED = 50  # Labels in one sentence.


class Tally(NamedTuple):
    """All are labels × rows."""

    points: np.ndarray
    is_spoken_for: np.ndarray  # Whether some rule has given the label points.
    state: np.ndarray  # What the later rules' conditions on labels see.


class Award(NamedTuple):
    """The points that one rule gives one label of one row."""

    position: int
    points: int


class Scoreboard(RuleModel, frozen=True, tag="scored_rules"):
    """A row's labels follow in six steps.

    1. `rules` add their points. A label "holds" for the later rules if it now has its `provisional` points.
    2. `later_rules` add theirs. A label is given if its points are at least `needed`, and it has a reason: one in
       `needs_reason` must have got points from some rule, or be `LIKELY_ENOUGH` without.
    3. A label is given, whatever its points, if one of the `overrides` with "always" fits.
    4. A label is denied, whatever steps 2 and 3 say, if one with "never" fits.
    5. With `at_least_one`, a row that has no label by now gets the closest, unless that is `strict`. It is the one
       with the highest points − needed (on a tie, the first) among those that have a reason and are not denied.
       A strict label takes part only if it is in `usually_needed`, and then with that figure.
    6. Under a `hierarchy`, a label is denied unless its parent is given. Step 5 then looks only at the top level.

    A score is expit(point × points + intercept), but 1 after step 3 and 0 after step 4, each to within 1e-12.
    It is at most that of the label's parent.
    """

    rules: tuple[ScoredRule, ...]
    needed: tuple[int, ...]  # The points from which on a label is predicted.
    intercepts: tuple[float, ...]  # A label's log-odds at no points.
    point: float  # The log-odds that one point adds.
    # Rules whose conditions may ask whether a label has `provisional` points from `rules`.
    later_rules: tuple[ScoredRule, ...] = ()
    provisional: tuple[int, ...] = ()
    at_least_one: bool = False  # Whether a row with too few points for any label gets the one that it is closest to.
    frequencies: tuple[float, ...] = ()  # Of the labels in training, for the reader.
    strict: tuple[int, ...] = ()  # The labels that `at_least_one` never gives.
    # Strict labels, with what they needed before. Without it, the rows that they lose would go to other labels.
    usually_needed: tuple[tuple[int, int], ...] = ()
    needs_reason: tuple[int, ...] = ()
    overrides: tuple[Override, ...] = ()
    hierarchy: Hierarchy | None = None  # Of the labels alone.
    last_number: int = 0  # The highest that a rule of this model or an earlier one has had, if above the count.

    def scored_rules(self) -> tuple[ScoredRule, ...]:
        """The rules that give points."""
        return self.rules + self.later_rules

    def all_rules(self) -> tuple[ScoredRule | Override, ...]:
        return self.scored_rules() + self.overrides

    def number(self, position: int) -> int:
        index = position
        for rules in (self.rules, self.later_rules, self.overrides):
            if index < len(rules):
                return rules[index].number or position + 1
            index -= len(rules)
        raise IndexError(position)

    def has_met(self, label: int) -> bool:
        return not self.frequencies or self.frequencies[label] > 0

    def with_rules(self, rules: Sequence[Any]) -> Self:
        n_first, n_scored = len(self.rules), len(self.scored_rules())
        first, later, overrides = rules[:n_first], rules[n_first:n_scored], rules[n_scored:]
        return replace(self, rules=tuple(first), later_rules=tuple(later), overrides=tuple(overrides))

    def covered_rows(self, table: Table) -> Iterator[np.ndarray]:
        state = self.tally(table).state if self.later_rules else np.empty(0)
        for rule in self.scored_rules():
            yield rule.covered_rows(Matcher(table), state)
        for override in self.overrides:
            yield Matcher(table).by_features(override.body)

    def overriders(self, table: Table) -> np.ndarray:
        """Rows × labels: the position in `overrides` of the one that decides, or UNKNOWN."""
        positions = np.full((len(table), len(self.labels)), UNKNOWN, np.int32)
        # The last to write wins: "never" over "always", and then the first in the list.
        numbered = sorted(enumerate(self.overrides), key=lambda entry: (entry[1].value, entry[0]), reverse=True)
        for position, rule in numbered:
            positions[Matcher(table).by_features(rule.body), rule.label] = position
        return positions

    def verdicts(self, table: Table) -> np.ndarray:
        """Rows × labels: 1 where an override gives the label, 0 where one denies it, and otherwise UNKNOWN."""
        if not self.overrides:
            return np.broadcast_to(np.int8(UNKNOWN), (len(table), len(self.labels)))
        values = np.array([*(rule.value for rule in self.overrides), UNKNOWN], np.int8)
        return values[self.overriders(table)]

    def tally(self, table: Table) -> Tally:
        """Steps 1 and 2, up to the points."""
        shape = (len(self.labels), len(table))
        tally = Tally(np.zeros(shape, np.int64), np.zeros(shape, bool), state=np.empty(0))
        self._word_rules.add_points(table, tally.points, tally.is_spoken_for)
        _add_points(self._word_rules.others, table, tally)
        tally = tally._replace(state=tally.points >= np.array(self.provisional or self.needed)[:, None])
        _add_points(self.later_rules, table, tally)
        return tally

    @cached_property
    def _word_rules(self) -> WordRules:
        return WordRules(self.rules, len(self.features))

    def needed_without_rule(self) -> dict[int, int]:
        """For each label that needs a reason, the points that make it likely enough. With no rule it has at most 0."""
        lacking = (logit(LIKELY_ENOUGH) - np.array(self.intercepts)) / self.point
        return {label: min(math.ceil(lacking[label]), 1) for label in self.needs_reason}

    def has_reason(self, tally: Tally) -> np.ndarray:
        """Rows × labels."""
        return (tally.is_spoken_for | (tally.points >= self._least_without_rule[:, None])).T

    @cached_property
    def _least_without_rule(self) -> np.ndarray:
        least = np.full(len(self.labels), -MOST_ROWS)
        least[list(self.needs_reason)] = list(self.needed_without_rule().values())
        return least

    def _decide(self, tally: Tally, verdicts: np.ndarray) -> np.ndarray:
        """From the points and the `verdicts` of the overrides to the labels."""
        is_open = self.has_reason(tally)
        is_given = is_open & (np.array(self.needed) <= tally.points.T)
        if self.overrides:
            is_given = np.where(verdicts == UNKNOWN, is_given, verdicts == 1)
            is_open = is_open & (verdicts != 0)
        if self.at_least_one:
            rows = np.flatnonzero(~is_given[:, self.top_labels()].any(axis=1))
            closest = self._closest(tally.points.T[rows], is_open[rows])
            is_given[rows[closest >= 0], closest[closest >= 0]] = True
        return np.ascontiguousarray(self.capped(is_given), np.uint8)

    def capped(self, figures: np.ndarray) -> np.ndarray:
        """Rows × labels, where no label has a higher figure than its parent."""
        return self.hierarchy.capped(figures) if self.hierarchy else figures

    def ancestors(self, label: int) -> list[int]:
        return self.hierarchy.ancestors(label) if self.hierarchy else []

    def top_labels(self) -> list[int]:
        return [label for label in range(len(self.labels)) if not self.ancestors(label)]

    def contenders(self) -> dict[int, int]:
        """The labels that can be the closest, each with the points from which its distance is measured."""
        usual = dict(self.usually_needed)
        contending = [label for label in self.top_labels() if label in usual or label not in self.strict]
        return {label: usual.get(label, self.needed[label]) for label in contending}

    def _closest(self, points: np.ndarray, is_open: np.ndarray) -> np.ndarray:
        """For each row, the label that step 5 gives, or -1."""
        leads = np.where(is_open, points - self._needs_of_contenders, -np.inf)
        closest = leads.argmax(axis=1)
        is_strict = np.zeros(len(self.labels), bool)
        is_strict[list(self.strict)] = True
        return np.where(np.isfinite(leads.max(axis=1)) & ~is_strict[closest], closest, -1)

    @cached_property
    def _needs_of_contenders(self) -> np.ndarray:
        contenders = self.contenders()
        needs = np.full(len(self.labels), np.inf)
        needs[list(contenders)] = list(contenders.values())
        return needs

    def _predict(self, table: Table) -> Prediction:
        tally, verdicts = self.tally(table), self.verdicts(table)
        scores = expit(self.point * np.ascontiguousarray(tally.points.T) + self.intercepts)
        if self.overrides:
            scores = np.where(verdicts == UNKNOWN, scores, verdicts)
        return Prediction(self._decide(tally, verdicts), self.capped(scores).clip(1e-12, 1 - 1e-12))

    def points_for(self, label: int, threshold: float, point_range: tuple[int, int]) -> int:
        """The fewest points whose score reaches the threshold; if none do, one more than the label can get."""
        least, most = point_range
        scores = expit(self.point * np.arange(least, most + 1) + self.intercepts[label])
        return least + int(np.searchsorted(scores, threshold))

    def deciding_at(self, threshold: float) -> Self:
        needed = [self.points_for(label, threshold, ends) for label, ends in enumerate(self.point_ranges())]
        return replace(self, needed=tuple(needed), at_least_one=False, needs_reason=())

    def with_thresholds(self, thresholds: Mapping[int, float]) -> Self:
        """These labels become strict. The others are predicted for the same rows as before, or for fewer."""
        needed, ranges = list(self.needed), self.point_ranges()
        usual = dict(self.usually_needed)
        for label, threshold in thresholds.items():
            if self.at_least_one and label not in self.strict:
                usual[label] = needed[label]
            needed[label] = self.points_for(label, threshold, ranges[label])
        strict = tuple(sorted({*self.strict, *thresholds}))
        return replace(self, needed=tuple(needed), strict=strict, usually_needed=tuple(sorted(usual.items())))

    def leads(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        tally = self.tally(table)
        leads = tally.points.T - np.array(self.needed)
        margin = max(math.log(NARROW) / self.point, 1)
        is_given = self._decide(tally, self.verdicts(table)) > 0
        # A label that no rule speaks for is as near for most rows, which tells a reviewer nothing.
        is_telling = tally.is_spoken_for.T | ((leads >= 0) & self.has_reason(tally))
        return leads, ~is_given & (leads >= -margin) & is_telling

    def points_needed(self, label: int) -> int:
        return self.needed[label] + head_start(self.needed[label])

    def features_of(self, label: int) -> set[int]:
        if self.later_rules:
            return self.used_features()
        rules = (rule for rule in self.all_rules() if label in rule.predicted_labels())
        return {feature for rule in rules for feature in rule.features}

    def _awards(self, table: Table, state: np.ndarray, wanted: np.ndarray) -> dict[tuple[int, int], list[Award]]:
        """For each row and label that is `wanted` (rows × labels), the rules that give it points, strongest first."""
        awards: dict[tuple[int, int], list[Award]] = {(row, label): [] for row, label in cells_of(wanted)}
        labels = {label for _, label in awards}
        for position, rule in enumerate(self.scored_rules()):
            if labels.isdisjoint(rule.predicted_labels()):
                continue
            matcher = Matcher(table)
            rows = rule.rows(matcher, state)
            shares = rule.shares(matcher, rows)
            for label, full_points in rule.points:
                points = earned(full_points, shares)
                counts = wanted[rows, label] & (points != 0)
                for row, row_points in zip(rows[counts].tolist(), points[counts].tolist(), strict=True):
                    awards[row, label].append(Award(position, row_points))
        for of_label in awards.values():
            of_label.sort(key=lambda award: -abs(award.points))
        return awards

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        """A reason for each rule that gives the label points, so that they add up to its total."""
        rules, tally, overriders = self.scored_rules(), self.tally(table), self.overriders(table)
        premises = [rule.premise(self) for rule in rules]
        is_given = self._decide(tally, self.verdicts(table))
        awards = self._awards(table, tally.state, np.ones_like(wanted) if self.later_rules else wanted)
        for row, label in cells_of(wanted):
            lacking = [above for above in self.ancestors(label) if not is_given[row, above]]
            if (position := int(overriders[row, label])) != UNKNOWN and not (
                lacking and self.overrides[position].value
            ):
                override, number = self.overrides[position], self.number(len(rules) + position)
                yield Reason(row, label, number, None, override.value, override.text(self), override.body)
                continue
            if start := head_start(self.needed[label]):
                yield Reason(row, label, None, start, None, "to start with")
            for position, points in awards[row, label]:
                yield Reason(row, label, self.number(position), points, None, premises[position], rules[position].body)
            has_points = tally.points[label, row] >= self.needed[label]
            if is_given[row, label] and not has_points:
                yield Reason(row, label, None, None, 1, "no label is closer")
            elif lacking:
                yield Reason(row, label, None, None, 0, f"{self.labels[lacking[-1]]} above it is not given")
            elif has_points and not is_given[row, label]:
                yield Reason(row, label, None, None, 0, "no rule speaks for it")
            if self.later_rules:
                tests = (test for award in awards[row, label] for test in label_tests(rules[award.position].body))
                for test in dict.fromkeys(tests):
                    yield Reason(row, label, None, None, None, self._why_it_holds(test, awards[row, test.label]))

    def _why_it_holds(self, test: HasLabel, awards: Sequence[Award]) -> str:
        """How the first rules have settled what a later one asks of a label."""
        early = [award for award in awards if award.position < len(self.rules)]
        total, needed = sum(award.points for award in early), self.provisional[test.label]
        start = head_start(self.needed[test.label])
        outcome = test.text(self, negated=test.value != (total >= needed))
        text = f"{outcome} as it had {count(start + total, 'point')}, needs {start + needed}"
        terms = [f"{award.points:+} by rule {self.number(award.position)}" for award in early]
        return f"{text}: {', '.join(terms)}" if terms else text

    def check(self) -> None:
        super().check()
        n_labels = len(self.labels)
        require(len(self.needed) == len(self.intercepts) == n_labels, "figures for each label")
        require(0 < self.point < math.inf and self.cut is None, "points that count for something")
        require(len(self.provisional) == (n_labels if self.later_rules else 0), "provisional points for each label")
        require(not self.hierarchy or self.hierarchy.names == self.labels, "a hierarchy of the labels")
        require(len(self.frequencies) in (0, n_labels), "a frequency for each label")
        needs = (*self.needed, *self.provisional, *dict(self.usually_needed).values())
        require(all(abs(points) < MOST_ROWS for points in needs), "sane thresholds")
        require(all(abs(intercept) < MOST_ROWS * self.point for intercept in self.intercepts), "sane log-odds")
        require(all(0 <= label < n_labels for label in self.strict + self.needs_reason), "known labels")
        require(set(dict(self.usually_needed)) <= set(self.strict), "usual needs for strict labels only")
        require(not any(rule.tests_labels() for rule in self.rules), "label conditions in later rules only")

    def point_ranges(self) -> list[tuple[int, int]]:
        """For each label, the sum of all negative points and that of all positive ones."""
        least, most = [0] * len(self.labels), [0] * len(self.labels)
        for rule in self.scored_rules():
            for label, points in rule.points:
                least[label] += min(points, 0)
                most[label] += max(points, 0)
        return list(zip(least, most, strict=True))

    def _how_to_read(self) -> str:
        rules = self.scored_rules()
        sentences = ["Add up the points of the rules that fit a row. A label is predicted if it gets what it needs."]
        if self.at_least_one:
            sentences.append("If no label does, the row gets the one that lacks the fewest; on a tie, the first.")
        if self.at_least_one and self.strict:
            names = listing((self.labels[label] for label in self.strict), _MOST_NAMED)
            sentences.append(f"Never given in that way: {names}.")
        if self.needs_reason and (self.at_least_one or min(self.needed) <= 0):
            sentences.append("A label is given only if a rule gives it points, or if it is at least a third likely.")
        if self.hierarchy:
            sentences.append("A label that stands indented under another is given only if that one is.")
        if self.overrides:
            sentences.append("A rule with 'always' or 'never' decides whatever the points; if both fit, 'never' wins.")
        if any(rule.ramp for rule in rules):
            sentences.append(
                "'x from 50 to 70: up to +8' gives nothing up to 50, all 8 from 70 on, and in between its share, "
                "rounded: +2 at 55. 'x from 70 down to 50' does the same the other way."
            )
        if any(rule.negated for rule in rules):
            sentences.append("A missing value fits a rule with 'or', and no other.")
        else:
            sentences.append("A blank fits no condition but 'is missing'.")
        if any(feature.word for feature in self.features):
            sentences.append("A word must stand by itself and exactly so, in any case.")
        if any(feature.word and not feature.is_item and "*" in feature.word[1] for feature in self.features):
            sentences.append("A * stands for any ending.")
        if self.later_rules:
            sentences.append("[label] tests whether the rules without brackets gave a label its provisional points.")
        if any(rule.by_hand for rule in rules):
            sentences.append("Rules marked 'by hand' were written or changed by a person.")
        if any(rule.is_added for rule in rules):
            sentences.append("Rules marked 'learned' were added to those of a rules file.")
        sentences.append(
            "Beside a rule is its record on the training rows, which flatters it: the rows that it covers (with at "
            f"least half its points), and how many of them have the label. Under {FEW_ROWS} rows are too few to judge."
        )
        return " ".join(sentences)

    def sections(self, label: int | None = None) -> list[Section]:
        """Label by label: first the rules that speak for it and then those against, the strongest first."""
        entries: list[list[tuple[int, int, ScoredRule]]] = [[] for _ in self.labels]  # Points, number and rule.
        for position, rule in enumerate(self.scored_rules()):
            for head_label, points in rule.points:
                entries[head_label].append((points, self.number(position), rule))
        ranges, without_rule = self.point_ranges(), self.needed_without_rule()
        sections = []
        for shown in self.hierarchy.walk if self.hierarchy and label is None else self.shown_labels(label):
            overrides = enumerate(self.overrides, len(self.scored_rules()))
            lines = [rule.line(self, self.number(position)) for position, rule in overrides if rule.label == shown]
            for _, number, rule in sorted(entries[shown], key=_strongest_first):
                lines.append(rule.line_for(self, shown, number))
            title = self._need(shown)
            if remark := self._remark(shown, ranges[shown], without_rule.get(shown, -MOST_ROWS)):
                title += f"  ({remark})"
            depth = len(self.ancestors(shown)) if label is None else 0
            sections.append(Section(title, lines, self.labels[shown], self.points_needed(shown), depth))
        return sections

    def _need(self, label: int) -> str:
        start = head_start(self.needed[label])
        text = self.labels[label]
        if start:
            text += f" starts with {count(start, 'point')} and"
        text += f" needs {self.points_needed(label)}"
        if self.later_rules:
            text += f", provisionally {start + self.provisional[label]}"
        if (usual := dict(self.usually_needed).get(label)) is not None:
            text += f", or {start + usual} to count as the closest"
        return text

    def _remark(self, label: int, point_range: tuple[int, int], without_rule: int) -> str:
        least, most = point_range
        needed = self.needed[label]
        verdicts = {rule.value for rule in self.overrides if rule.label == label}
        if max(needed, without_rule) <= least and 0 not in verdicts:
            return "so it is predicted whenever its parent is" if self.ancestors(label) else "so it is always predicted"
        can_have_reason = most > 0 or without_rule <= 0
        if needed > most or not can_have_reason:
            is_contender = label not in self.strict and not self.ancestors(label)
            can_be_closest = self.at_least_one and is_contender and can_have_reason
            return "out of its reach" if can_be_closest or 1 in verdicts else "so it is never predicted"
        if not self.has_met(label):
            return "no training row has it"
        return f"present in {self.frequencies[label]:.1%} of the training rows" if self.frequencies else ""


def frequencies_of(Y: np.ndarray) -> tuple[float, ...]:
    """Rounded, but to 0 only for a label that no row has."""
    return tuple(np.maximum(Y.mean(axis=0).round(4), 1e-4 * Y.any(axis=0)).tolist())


def head_start(needed: int) -> int:
    """Nobody can make sense of needing -2 points. Such a label is said to start with 3, and to need 1."""
    return max(1 - needed, 0)


def _strongest_first(entry: tuple[int, int, ScoredRule]) -> tuple[bool, int, int]:
    points, number, _ = entry
    return points < 0, -abs(points), number


def _add_points(rules: Sequence[ScoredRule], table: Table, tally: Tally) -> None:
    for rule in rules:
        # A matcher keeps the rows of every body, which for thousands of ramps would be most of the memory.
        matcher = Matcher(table)
        rows = rule.rows(matcher, tally.state)
        shares = rule.shares(matcher, rows)
        for label, full_points in rule.points:
            points = earned(full_points, shares) if rule.ramp else full_points
            tally.points[label, rows] += points
            if full_points > 0:
                tally.is_spoken_for[label, rows] |= points > 0
