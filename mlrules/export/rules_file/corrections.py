"""The draft with which a model is carried forward: its own rules file, and a person's corrections of that."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from mlrules.base.errors import InputError
from mlrules.base.remedies import option
from mlrules.data.names import fold
from mlrules.export.rules_file.draft import Clause, Draft, Need, Rejection, WrittenRule
from mlrules.export.rules_file.names import Name, find
from mlrules.export.rules_file.parsing import parse_draft
from mlrules.export.rules_file.writing import clause_text, rules_text
from mlrules.models.file import ModelFile
from mlrules.models.scoreboard import Scoreboard

Key = tuple[str, frozenset[str], bool, bool]  # A label, conditions, "unless", and whether the rule is a later one.


def carried_draft(earlier: ModelFile, edited: Draft | None, labels: Sequence[str], renamed: Mapping[str, str]) -> Draft:
    """Each rule has one label, and is marked if it is by hand. `labels` are those of the data, after renaming."""
    model = earlier.model
    assert isinstance(model, Scoreboard)
    own = _relabelled(parse_draft(rules_text(earlier)), renamed)
    draft = own if edited is None else _corrected(own, _relabelled(edited, renamed))
    # Settings that no person has chosen are chosen anew.
    for setting in ("at_least_one", "needs_reason") if not earlier.origin.rules_file else ():
        if getattr(draft, setting) == getattr(own, setting):
            setattr(draft, setting, None)
    last_number = max([model.last_number, *map(model.number, range(len(model.all_rules())))])
    had = {fold(need.label.text) for need in own.needs}
    return _for_labels(replace(draft, last_number=last_number), labels, had)


def without_learned(draft: Draft, is_kept: Callable[[WrittenRule], bool] = lambda rule: False) -> Draft:
    return replace(draft, rules=[rule for rule in draft.rules if _is_by_hand(rule) or is_kept(rule)])


def _is_by_hand(rule: WrittenRule) -> bool:
    return rule.is_override or rule.effects[0].is_by_hand


def _label(rule: WrittenRule) -> str:
    return fold(rule.effects[0].label.text)


def _relabelled(draft: Draft, renamed: Mapping[str, str]) -> Draft:
    """With a rule for each label of a line. Of labels that merge, the rules are pooled and the needs fitted again."""
    new_names = {fold(old): Name(new, True) for old, new in renamed.items()}

    def new(label: Name) -> Name:
        return new_names.get(fold(label.text), label)

    def moved(clause: Clause) -> Clause:
        return clause._replace(subjects=(new(clause.subjects[0]),)) if clause.operator == "label" else clause

    rules = []
    first_labels: dict[tuple, str] = {}
    for rule in draft.rules:
        for effect in rule.effects:
            one = rule._replace(
                clauses=tuple(map(moved, rule.clauses)), effects=(effect._replace(label=new(effect.label)),)
            )
            # A rule that merged labels both had must not count twice.
            was = first_labels.setdefault((_key(one), effect.verb, effect.is_by_hand), fold(effect.label.text))
            if was == fold(effect.label.text):
                rules.append(one)
    needs: list[Need] = []
    merged: dict[str, tuple[int, str]] = {}
    for need in draft.needs:
        position, was = merged.setdefault(fold(new(need.label).text), (len(needs), fold(need.label.text)))
        if was == fold(need.label.text):
            needs.append(need._replace(label=new(need.label)))
        else:
            precision = max(filter(None, (need.precision, needs[position].precision)), default=None)
            needs[position] = Need(need.line, new(need.label), None, precision=precision)
    rejections = [rejection._replace(label=new(rejection.label)) for rejection in draft.rejections]
    return replace(draft, rules=rules, needs=needs, rejections=rejections)


def _conditions(clauses: Sequence[Clause]) -> frozenset[str]:
    """The same however they are ordered, quoted or capitalised."""
    plain = []
    for clause in clauses:
        values = [Name(fold(name.text), False) for name in clause.values]
        subjects = tuple(sorted(Name(fold(name.text), False) for name in clause.subjects))
        in_order = values if clause.operator == "ramp" else sorted(values)
        plain.append(clause._replace(subjects=subjects, values=tuple(in_order), says_down=False))
    return frozenset(map(clause_text, plain))


def _key(rule: WrittenRule) -> Key:
    return _label(rule), _conditions(rule.clauses), rule.is_negated, rule.is_later


def _corrected(own: Draft, edited: Draft) -> Draft:
    if edited.written_from not in ("", own.written_from):
        raise InputError(
            f"{edited.path}: was written from another model, so all that differs would pass for a correction; "
            f"name that model with {option('earlier')}, or if this one has the corrections, leave out {option('rules')}"
        )
    before = {(_key(rule), rule.effects[0].verb): rule for rule in own.rules}
    rules = [_marked(rule, before.get((_key(rule), rule.effects[0].verb))) for rule in edited.rules]
    needs_before = {fold(need.label.text): need for need in own.needs}
    needs = [_marked_need(need, needs_before.get(fold(need.label.text))) for need in edited.needs]
    draft = replace(edited, rules=rules, needs=needs, rejections=[*edited.rejections, *_struck_out(own, edited)])
    if edited.written_from:
        return draft
    # A file from elsewhere does not show the earlier corrections, so it cannot undo them.
    named = {fold(need.label.text) for need in needs}
    needs += [need for label, need in needs_before.items() if label not in named]
    rejections = [*own.rejections, *draft.rejections]
    return replace(draft, needs=needs, rejections=rejections, forbidden=own.forbidden | draft.forbidden)


def _marked(rule: WrittenRule, before: WrittenRule | None) -> WrittenRule:
    [effect] = rule.effects
    if before is None:
        return rule._replace(effects=(effect._replace(is_by_hand=True),))
    is_changed = effect.points not in (None, before.effects[0].points)
    effects = (effect._replace(is_by_hand=effect.is_by_hand or is_changed),)
    return rule._replace(effects=effects, number=before.number, line=rule.line if effects[0].is_by_hand else 0)


def _marked_need(need: Need, before: Need | None) -> Need:
    def said(need: Need) -> tuple:
        return need.needed, need.is_strict, need.needs_reason

    if need.needed is not None and (before is None or said(need) != said(before)):
        # A precision that was asked for earlier would overrule it.
        is_overruled = before is not None and need.precision == before.precision
        return need._replace(is_by_hand=True, precision=None if is_overruled else need.precision)
    return need


def _struck_out(own: Draft, edited: Draft) -> Iterator[Rejection]:
    """The rules that are gone; of a group of words or categories, only those that are in no other."""
    kept = set(map(_key, edited.rules))
    listed = {(_label(rule), *member) for rule in edited.rules for member in _members(rule)}
    for rule in own.rules:
        if _key(rule) in kept or rule.is_override or rule.is_negated or rule.tests_labels:
            continue
        clauses = rule.clauses
        if members := _members(rule):
            values = (
                name
                for name, member in zip(clauses[0].values, members, strict=True)
                if (_label(rule), *member) not in listed
            )
            yield from (Rejection(0, rule.effects[0].label, (clauses[0]._replace(values=(name,)),)) for name in values)
        else:
            yield Rejection(0, rule.effects[0].label, clauses)


def _members(rule: WrittenRule) -> list[tuple[str, str]]:
    """Of a rule that only lists words or categories, each with its column; for a word, any text is the same."""
    if len(rule.clauses) != 1 or rule.is_override:
        return []
    [clause] = rule.clauses
    if clause.operator not in ("mentions", "includes", "=", "in") or clause.is_negated:
        return []
    column = "" if clause.operator == "mentions" else fold(clause.subjects[0].text)
    return [(column, fold(name.text)) for name in clause.values]


def _for_labels(draft: Draft, labels: Sequence[str], had: Collection[str]) -> Draft:
    """An earlier label that the data now lacks stays only for its rules by hand. Other needs are fitted again."""
    written_for = {_label(rule) for rule in draft.rules if _is_by_hand(rule)}

    def is_in_data(label: Name) -> bool:
        return find(label.text, labels) is not None

    def stays(label: Name) -> bool:
        return is_in_data(label) or fold(label.text) in written_for or fold(label.text) not in had

    needs = []
    for need in (need for need in draft.needs if stays(need.label)):
        is_fitted = is_in_data(need.label) and (not need.is_by_hand or need.needed is None)
        needs.append(Need(need.line, need.label, None, precision=need.precision) if is_fitted else need)
    rules = without_learned(draft, lambda rule: is_in_data(rule.effects[0].label)).rules
    rejections = {(fold(one.label.text), _conditions(one.clauses)): one for one in draft.rejections if stays(one.label)}
    return replace(draft, rules=rules, needs=needs, rejections=list(rejections.values()))
