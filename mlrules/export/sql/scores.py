"""Scored rules in SQL, in the steps that `Scoreboard` lists."""

from collections.abc import Sequence

from mlrules.export.sql.conditions import Conditions
from mlrules.export.sql.query import Decisions, case, comment, total
from mlrules.models.confidence import override_chance
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ROUNDING, Override, ScoredRule

_BELOW_ALL = -(2**62)  # Less than any lead, and still a BIGINT.


def scoreboard_decisions(model: Scoreboard, conditions: Conditions, with_chances: bool) -> Decisions:
    query = conditions.query
    query.add_step("points", "Each label's points")
    points = _add_up(model, conditions, "points", range(len(model.rules)), ["0"] * len(model.labels))
    holds: list[str] = []
    if model.later_rules:
        query.add_step("total", "The points of the rules that ask whether a label has its provisional points")
        holds = [
            f"CASE WHEN {column} >= {needed} THEN 1 ELSE 0 END"
            for column, needed in zip(points, model.provisional, strict=True)
        ]
        points = _add_up(model, conditions, "total", range(len(model.rules), len(model.scored_rules())), points, holds)
    query.add_step("lead", "The points less those that the label needs: it is given from 0 on, and never if NULL")
    leads = [
        query.add("lead", name, _lead(model, conditions, label, points[label], holds))
        for label, name in enumerate(model.labels)
    ]
    tests = [f"{lead} >= 0" for lead in leads]
    open_labels = [label for label in model.top_labels() if label not in model.strict]
    if model.at_least_one and open_labels:
        closest = _closest(model, conditions, leads)
        for label in open_labels:
            tests[label] += f" OR {closest} = {label + 1}"
    if model.hierarchy:
        query.add_step("own", "Whether the label has its points. It is given only if those above it are too")
        own = [
            query.add("own", name, f"CASE WHEN {test} THEN 1 ELSE 0 END")
            for name, test in zip(model.labels, tests, strict=True)
        ]
        tests = [
            " AND ".join(f"{own[node]} = 1" for node in (label, *model.ancestors(label))) for label in range(len(own))
        ]
    labels = [f"CASE WHEN {test} THEN 1 ELSE 0 END" for test in tests]
    if not with_chances:
        return Decisions(labels, [])
    chances = [_chance(model, conditions, label, points[label], test) for label, test in enumerate(tests)]
    return Decisions(labels, chances)


def _chance(model: Scoreboard, conditions: Conditions, label: int, points: str, is_given: str) -> str:
    """As `confidence.label_chances`."""
    dialect = conditions.dialect
    log_odds = f"{dialect.number(model.point)} * {points} + {dialect.number(model.intercepts[label])}"
    chance = dialect.expit(f"CASE WHEN {is_given} THEN 1 ELSE -1 END * ({log_odds})")
    branches = [
        f"WHEN {conditions.all_of(rule.body)} THEN {dialect.number(override_chance(rule))}"
        for _, rule in _overrides(model, label)
    ]
    return case([*branches, f"ELSE {chance}"]) if branches else chance


def _overrides(model: Scoreboard, label: int) -> list[tuple[int, Override]]:
    """The label's, with their positions, in the order in which they decide: "never" wins."""
    overrides = enumerate(model.overrides, len(model.scored_rules()))
    return sorted((entry for entry in overrides if entry[1].label == label), key=lambda entry: entry[1].value)


def _fits(conditions: Conditions, rule: ScoredRule, labels: Sequence[str]) -> str:
    fits = conditions.all_of(rule.body, labels)
    return f"({fits}) IS NOT TRUE" if rule.negated else fits


def _add_up(
    model: Scoreboard,
    conditions: Conditions,
    step: str,
    positions: range,
    starts: Sequence[str],
    labels: Sequence[str] = (),
) -> list[str]:
    """A column for each label, with its start and the points of the rules at these positions."""
    rules = model.scored_rules()
    terms: list[list[str]] = [[] for _ in model.labels]
    for position in positions:
        rule = rules[position]
        fits = _fits(conditions, rule, labels)
        for label, points in rule.points:
            remark = comment(f"Rule {model.number(position)}, {model.labels[label]}: {rule.text_for(model, label)}")
            terms[label].append(
                f"\n    {remark}\n    + CASE WHEN {fits} THEN {_earned(conditions, rule, points)} ELSE 0 END"
            )
    columns = []
    for name, start, of_label in zip(model.labels, starts, terms, strict=True):
        columns.append(conditions.query.add(step, name, total(start, of_label)))
    return columns


def _earned(conditions: Conditions, rule: ScoredRule, points: int) -> str:
    """As `scored_rule.earned`, with the same floating-point operations in the same order."""
    if rule.ramp is None:
        return str(points)
    dialect, share = conditions.dialect, conditions.share(rule.ramp)
    rounded = dialect.round_down(f"{abs(points)} * ({share}) + {dialect.number(ROUNDING)}")
    return f"\n        CASE WHEN {share} >= 1 THEN {points}\n        ELSE {'-' if points < 0 else ''}{rounded} END"


def _lead(model: Scoreboard, conditions: Conditions, label: int, points: str, holds: Sequence[str]) -> str:
    """It is 0 where a rule always gives the label, and NULL where one never does or the label lacks a reason."""
    lead = f"{points} - {model.needed[label]}"
    branches = []
    for position, rule in _overrides(model, label):
        branches.append(comment(f"Rule {model.number(position)}: {rule.text(model)}"))
        branches.append(f"WHEN {conditions.all_of(rule.body)} THEN {'0' if rule.value else 'NULL'}")
    least = model.needed_without_rule().get(label)
    # Any points above 0 come from a rule, so the reason is in doubt only for a label that can be given with fewer.
    if least is None or (model.needed[label] > 0 and not model.at_least_one):
        return case([*branches, f"ELSE {lead}"]) if branches else lead
    reasons = [f"{points} >= {least}"]
    if any(dict(rule.points).get(label, 0) < 0 for rule in model.scored_rules()):
        reasons += _rules_for(model, conditions, label, holds)
    branches.append("WHEN " + "\n      OR ".join(reasons) + f" THEN {lead}")
    return case(branches)


def _rules_for(model: Scoreboard, conditions: Conditions, label: int, holds: Sequence[str]) -> list[str]:
    """For each rule that speaks for the label, whether it gives it any points."""
    tests = []
    for rule in model.scored_rules():
        if (points := dict(rule.points).get(label, 0)) > 0:
            fits = _fits(conditions, rule, holds)
            tests.append(
                f"CASE WHEN {fits} THEN {_earned(conditions, rule, points)} END > 0" if rule.ramp else f"({fits})"
            )
    return tests


def _closest(model: Scoreboard, conditions: Conditions, leads: Sequence[str]) -> str:
    """A column with the number of the label that `at_least_one` gives, or of one that the row has anyway."""
    query = conditions.query
    distances = {}
    for label, needed in model.contenders().items():
        rise = model.needed[label] - needed
        distances[label] = f"{leads[label]} + {rise}" if rise else leads[label]
    query.add_step("best", "A row without any label gets the one that lacks the fewest points")
    candidates = [f"coalesce({distance}, {_BELOW_ALL})" for distance in distances.values()]
    best = query.add("best", "best", conditions.dialect.greatest(candidates), "lead")
    branches = [f"WHEN {leads[label]} >= 0 THEN 0" for label in model.strict if not model.ancestors(label)]
    branches += [f"WHEN {distance} = {best} THEN {label + 1}" for label, distance in distances.items()]
    query.add_step("closest", "That label's number; on a tie, the first")
    return query.add("closest", "closest", case(branches), "label")
