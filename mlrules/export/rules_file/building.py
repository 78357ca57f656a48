"""From a draft to the model that it describes, still without records."""

import dataclasses
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from mlrules.base.errors import InputError, place, unknown
from mlrules.base.remedies import how_to_read
from mlrules.data.names import fold
from mlrules.data.schema import Schema
from mlrules.data.tokenisers import TOKENISERS
from mlrules.export.rules_file.draft import DECISION_LIST, LISTS, SCORED, Draft, Need, WrittenRule
from mlrules.export.rules_file.names import Name, find, lookalike
from mlrules.export.rules_file.vocabulary import Vocabulary
from mlrules.learners.given.scored import Gaps
from mlrules.learners.scored.points import POINT
from mlrules.models.condition import Body
from mlrules.models.hierarchy import Hierarchy
from mlrules.models.rule import Rule
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule


def check_rules(draft: Draft, kind: str) -> None:
    """Raise for whatever this kind of model cannot do."""
    if kind != SCORED and draft.needs:
        raise InputError(f"{draft.place(draft.needs[0].line)}: only {SCORED} need points; remove the line")
    if kind != SCORED and draft.rejections:
        raise InputError(f"{draft.place(draft.rejections[0].line)}: only {SCORED} have rejections; remove it")
    if kind != SCORED and (draft.point or draft.at_least_one or draft.needs_reason):
        raise InputError(f"{draft.path}: only {SCORED} have settings besides 'model'; remove the others")
    for rule in draft.rules:
        with place(draft.place(rule.line)):
            if rule.is_override:
                _check_override(rule)
            elif kind == SCORED:
                _check_scored(rule)
            else:
                _check_listed(rule, kind)


def _check_override(rule: WrittenRule) -> None:
    if not all(effect.verb in ("always", "never") for effect in rule.effects):
        raise InputError("put 'always' or 'never' before each label of this rule, or make two rules")
    if rule.has_ramp or rule.is_negated or rule.tests_labels or rule.stops:
        raise InputError(
            "'always' and 'never' do not go with 'from ... to', 'unless', [label] or 'stop'; use plain tests"
        )


def _check_scored(rule: WrittenRule) -> None:
    if rule.stops or any(effect.verb for effect in rule.effects):
        raise InputError(f"{SCORED} have no 'not' or 'stop'; write 'never LABEL' or 'LABEL -5'")
    if not rule.clauses:
        raise InputError(f"{SCORED} have no 'otherwise'; change what the label needs instead")
    if rule.tests_labels and not rule.is_later:
        raise InputError("only later rules can test a label; move this one below a line 'later rules:'")
    if rule.has_ramp and rule.is_negated:
        raise InputError("'unless' does not go with 'from ... to'; write 'if', and swap the ends")


def _check_listed(rule: WrittenRule, kind: str) -> None:
    has_points = any(effect.points is not None for effect in rule.effects)
    if has_points or rule.has_ramp or rule.is_negated or rule.is_later:
        raise InputError(
            f"only {SCORED} have points, 'from ... to', 'unless' and later rules; write 'if x > 3 then LABEL'"
        )
    if len(rule.effects) > 1:
        raise InputError("a rule in a list sets one label; write a rule for each, or quote a label that has a comma")
    if kind == LISTS and (rule.stops or rule.tests_labels):
        raise InputError(f"[label] and 'stop' need 'model: {DECISION_LIST}'; change that line, or remove them")


def with_splittings(draft: Draft, schema: Schema) -> Schema:
    """The schema with the tokenisers that the file names."""
    columns = list(schema.columns)
    for line, name, version in draft.splittings:
        with place(draft.place(line)):
            position = find(name.text, [column.name for column in columns])
            if position is None:
                raise unknown("column", name.text, [column.name for column in columns])
            if columns[position].kind != "text":
                raise InputError(f"{name.text!r} is not read as words; {how_to_read(name.text, 'words')}")
            if ("text", version) not in TOKENISERS:
                raise InputError(f"this release has no version {version} of words; remove the line")
            columns[position] = replace(columns[position], tokeniser=version)
    return replace(schema, columns=tuple(columns))


def look_up(draft: Draft, vocabulary: Vocabulary) -> None:
    """Raise for the first unknown name. Afterwards the vocabulary is complete."""
    entries: list[Need | WrittenRule] = [*draft.needs, *draft.rules]
    for entry in sorted(entries, key=lambda entry: entry.line):
        with place(draft.place(entry.line)):
            if isinstance(entry, Need):
                vocabulary.label(entry.label)
                continue
            vocabulary.body(entry.clauses)
            labels = [vocabulary.label(effect.label) for effect in entry.effects]
            if len(set(labels)) < len(labels):
                raise InputError("this rule names a label twice; remove one")


def rejected_bodies(draft: Draft, vocabulary: Vocabulary) -> dict[int, list[Body]]:
    """By label. What an earlier model has rejected may be of a column that is gone, and then cannot return anyway."""
    bodies: dict[int, list[Body]] = {}
    for rejection in draft.rejections:
        if rejection.line or vocabulary.knows(rejection.clauses):
            with place(draft.place(rejection.line)):
                bodies.setdefault(vocabulary.label(rejection.label), []).append(vocabulary.body(rejection.clauses))
    return bodies


def new_labels(draft: Draft, labels: Sequence[str]) -> dict[str, int]:
    """Those that the file gives rules and the data lacks, each with its first line."""
    named = [(rule.line, effect.label) for rule in draft.rules for effect in rule.effects]
    meant = {
        fold(name.text) for name in (*(name for _, name in named), *(n.label for n in draft.needs)) if name.is_quoted
    }
    new: dict[str, int] = {}
    for line, name in named:
        if find(name.text, [*labels, *new]) is not None:
            continue
        if line and fold(name.text) not in meant and (known := lookalike(name.text, labels)):
            raise InputError(
                f"{draft.place(line)}: unknown label {name.text!r}; did you mean {known!r}? "
                "If it is a new one, put it in quotes"
            )
        new[name.text] = line
    return new


def with_needs_for(labels: Collection[str], draft: Draft) -> Draft:
    """No row has these labels, so nothing about them can be fitted, and they are never given for being the closest."""
    needs = [need for need in draft.needs if find(need.label.text, list(labels)) is None]
    for label in labels:
        for rule in draft.rules:
            effects = (effect for effect in rule.effects if find(effect.label.text, [label]) is not None)
            if any(effect.points is None and not effect.verb for effect in effects):
                raise InputError(
                    f"{draft.place(rule.line)}: no row has the label {label!r}, so its points cannot be fitted; "
                    f"correct its name, give it points such as +10, or write 'always {label}'"
                )
        given = [need for need in draft.needs if find(need.label.text, [label]) is not None]
        for need in given or [Need(0, Name(label, True), None)]:
            needed = 1 if need.needed is None else need.needed
            intercept = (draft.point or POINT) * (0.5 - needed) if need.intercept is None else need.intercept
            needs.append(need._replace(needed=needed, intercept=intercept, is_strict=True, usual=None, precision=None))
    return dataclasses.replace(draft, needs=needs)


def _overrides(draft: Draft, vocabulary: Vocabulary) -> list[Override]:
    return [
        Override(
            vocabulary.body(rule.clauses),
            vocabulary.label(effect.label),
            1 if effect.verb == "always" else 0,
            number=rule.number,
        )
        for rule in draft.rules
        if rule.is_override
        for effect in rule.effects
    ]


def scoreboard(draft: Draft, vocabulary: Vocabulary) -> tuple[Scoreboard, Gaps]:
    """The model with zeros for what is left out, and where those are."""
    needs = _needs_by_label(draft, vocabulary)
    written = [rule for rule in draft.rules if not rule.is_override]
    rules, open_points = [], set()
    for position, rule in enumerate(written):
        points = {vocabulary.label(effect.label): effect.points for effect in rule.effects}
        open_points |= {(position, label) for label, amount in points.items() if amount is None}
        head = tuple((label, amount or 0) for label, amount in points.items())
        by_hand = tuple(sorted(vocabulary.label(effect.label) for effect in rule.effects if effect.is_by_hand))
        body, no_record = vocabulary.body(rule.clauses), (0,) * len(head)
        rules.append(ScoredRule(body, head, 0, no_record, rule.is_negated, number=rule.number, by_hand=by_hand))
    n_first = sum(not rule.is_later for rule in written)
    zeros = (0,) * len(vocabulary.labels)
    model = Scoreboard(
        tuple(vocabulary.features),
        vocabulary.labels,
        rules=tuple(rules[:n_first]),
        later_rules=tuple(rules[n_first:]),
        needed=zeros,
        intercepts=zeros,
        point=draft.point or POINT,
        at_least_one=bool(draft.at_least_one),
        strict=tuple(sorted(label for label, need in needs.items() if need.is_strict)),
        usually_needed=tuple(sorted((label, need.usual) for label, need in needs.items() if need.usual is not None)),
        needs_reason=tuple(label for label in range(len(zeros)) if _needs_reason(draft, needs.get(label))),
        overrides=tuple(_overrides(draft, vocabulary)),
        last_number=draft.last_number,
    )
    return model, Gaps(
        open_points,
        needed={label: need.needed for label, need in needs.items() if need.needed is not None},
        provisional={label: need.provisional for label, need in needs.items() if need.provisional is not None},
        intercepts={label: need.intercept for label, need in needs.items() if need.intercept is not None},
    )


def under(hierarchy: Hierarchy | None, model: Scoreboard) -> Scoreboard:
    """To give a label always, the labels above it must be given too."""
    model = replace(model, hierarchy=hierarchy)
    overrides = list(model.overrides)
    for rule in (rule for rule in model.overrides if rule.value):
        had = {other.label for other in overrides if other.value and other.body == rule.body}
        overrides += [replace(rule, label=above, number=0) for above in model.ancestors(rule.label) if above not in had]
    return replace(model, overrides=tuple(overrides))


def _needs_reason(draft: Draft, need: Need | None) -> bool:
    """Where the file does not say, a need that it gives is meant as it stands."""
    if draft.needs_reason is None:
        return need is None or (need.needed is None and need.needs_reason)
    return draft.needs_reason and (need is None or need.needs_reason)


def _needs_by_label(draft: Draft, vocabulary: Vocabulary) -> dict[int, Need]:
    needs: dict[int, Need] = {}
    for need in draft.needs:
        first = needs.setdefault(vocabulary.label(need.label), need)
        if first is not need:
            raise InputError(
                f"{draft.place(need.line)}: line {first.line} already says what {need.label.text!r} needs; remove one"
            )
    return needs


def listed_rules(draft: Draft, vocabulary: Vocabulary, kind: str) -> Sequence[Rule]:
    """In the order in which they apply: those with "never", those with "always", and the rest as written."""
    overrides = sorted(_overrides(draft, vocabulary), key=lambda rule: rule.value)
    rules = [Rule(rule.body, rule.label, rule.value) for rule in overrides]
    last_lines: dict[int, int] = {}
    for rule in draft.rules:
        if rule.is_override:
            continue
        [effect] = rule.effects
        label = vocabulary.label(effect.label)
        if kind == LISTS and label in last_lines:
            raise InputError(
                f"{draft.place(rule.line)}: no row gets past 'otherwise' in line {last_lines[label]}; move this up"
            )
        if not rule.clauses:
            last_lines[label] = rule.line
        rules.append(Rule(vocabulary.body(rule.clauses), label, 0 if effect.verb == "not" else 1, stops=rule.stops))
    return rules
