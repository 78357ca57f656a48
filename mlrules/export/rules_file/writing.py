"""From a model to the text of its rules file."""

import textwrap
from datetime import datetime

from mlrules.base.errors import InputError
from mlrules.base.text import count, printable
from mlrules.data.table import EPOCH, Feature
from mlrules.data.tokenisers import newest_version
from mlrules.data.words import PLACES
from mlrules.export.rules_file.draft import DECISION_LIST, LISTS, SCORED
from mlrules.export.rules_file.names import lookalike, quoted, written
from mlrules.models.condition import Categories, Condition, Flag, HasLabel, Missing, Ramp, Threshold, Words
from mlrules.models.file import ModelFile
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.per_label import BinaryRelevanceModel
from mlrules.models.model import Model
from mlrules.models.rule import AnyRule, Rule
from mlrules.models.scoreboard import Scoreboard, head_start
from mlrules.models.scored_rule import Override, ScoredRule

_HOW_TO_EDIT = (
    "Change, delete or add lines, and then run `mlrules fit DATA --rules FILE` with the options that read DATA before. "
    "All after a # is a comment, such as each rule's number and its record in training. A rule may also end in "
    "'then always LABEL' or 'then never LABEL'."
)
_HOW_TO_SCORE = (
    "A label is predicted if the points of the rules that fit add up to what it needs. Write ? for points or a need to "
    "have them fitted. 'x from 50 to 70' gives no points up to 50, all from 70 on, and a share in between. "
    "The log-odds only turn points into probabilities."
)


def rules_text(file: ModelFile) -> str:
    """The rules file of a stored model."""
    model = file.model
    if model.cut is not None:
        raise InputError("a list under a study's common threshold has no rules file; fit the learner by itself")
    if isinstance(model, Scoreboard):
        lines = _scored_lines(model)
    elif isinstance(model, BinaryRelevanceModel):
        lines = _list_lines(model)
    elif isinstance(model, MultiLabelDecisionList):
        lines = [*_comment(f"{model.how_to_read()} A label that no rule sets is absent."), ""]
        lines += [f"model: {DECISION_LIST}", ""]
        lines += [_line(model, rule, number) for number, rule in enumerate(model.rules, 1)]
    else:
        raise InputError(
            f"a {file.origin.learner or file.origin.estimator} model has no rules file; that is for scored rules and "
            "the plain lists, so fit scored_rules, br_pos, br_both or one of the seco learners"
        )
    return "\n".join([*_header(file), *lines, *_earlier_splittings(file)]) + "\n"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 116, initial_indent="# ", subsequent_indent="# ")


def _header(file: ModelFile) -> list[str]:
    lines = _comment(f"Rules for mlrules, from {count(file.origin.n_rows, 'row')} of {file.origin.data or 'data'}.")
    used = _used_columns(file.model)
    if columns := [f"{column.name} ({column.kind})" for column in file.schema.columns if column.name in used]:
        lines += _comment(f"Columns: {', '.join(columns)}.")
    return [*lines, "#", *_comment(_HOW_TO_EDIT), "#"]


def _earlier_splittings(file: ModelFile) -> list[str]:
    """Today's tokeniser would find other words than the model was trained on."""
    lines = [
        f"words of {written(name)}: version {tokeniser.version}"
        for name, tokeniser in file.schema.tokenisers.items()
        if tokeniser.version != newest_version(tokeniser.kind) and name in _used_columns(file.model)
    ]
    return ["", "# Texts are cut into words as when the model was made.", *lines] if lines else []


def _used_columns(model: Model) -> set[str]:
    return {model.features[index].column for index in model.used_features()}


def _scored_lines(model: Scoreboard) -> list[str]:
    lines = _comment(_HOW_TO_SCORE)
    if any(rule.negated for rule in model.scored_rules()):
        lines += _comment("A rule with 'unless' fits all rows but those that meet its conditions.")
    lines += ["", f"model: {SCORED}", f"log-odds per point: {model.point!r}"]
    lines += [
        f"at least one label: {'yes' if model.at_least_one else 'no'}  # If yes, the closest where none fits.",
        f"a label needs a reason: {'yes' if model.needs_reason else 'no'}  # If yes, a rule for it, or odds of 1 to 2.",
        "",
    ]
    lines += [_need_line(model, label) for label in range(len(model.labels))]
    last_label = None
    for position, rule in enumerate(model.all_rules()):
        if model.later_rules and position == len(model.rules):
            lines += ["", "later rules:  # [label] tests whether the rules above gave it its provisional points."]
        label = rule.predicted_labels()[0]
        if label != last_label:
            lines.append("")
        last_label = label
        lines.append(_line(model, rule, position + 1))
    return lines


def _need_line(model: Scoreboard, label: int) -> str:
    start = head_start(model.needed[label])
    text = written(model.labels[label])
    if start:
        text += f" starts with {start} and"
    text += f" needs {start + model.needed[label]}"
    if model.later_rules:
        text += f", provisionally {start + model.provisional[label]}"
    if label in model.strict:
        text += ", strictly"
    if (usual := dict(model.usually_needed).get(label)) is not None:
        text += f", usually {start + usual}"
    if model.needs_reason and label not in model.needs_reason:
        text += ", even without a reason"
    return f"{text}, log-odds {model.intercepts[label]!r}"


def _list_lines(model: BinaryRelevanceModel) -> list[str]:
    lines = [*_comment(model.how_to_read()), "", f"model: {LISTS}"]
    first = 1
    for rule_list in model.lists:
        lines.append("")
        lines += [_line(model, rule, number) for number, rule in enumerate(rule_list.reachable, first)]
        first += len(rule_list)
    return lines


def _line(model: Model, rule: Rule | ScoredRule, number: int) -> str:
    text = _scored_rule(model, rule) if isinstance(rule, ScoredRule) else _plain_rule(model, rule)
    return f"{text}  # {number}. {rule.note()}"


def _scored_rule(model: Model, rule: ScoredRule) -> str:
    lead = "up to " if rule.ramp else ""
    head = ", ".join(f"{written(model.labels[label])} {lead}{points:+}" for label, points in rule.points)
    if rule.ramp is None:
        return f"{'unless' if rule.negated else 'if'} {_body(model, rule)} then {head}"
    gate, ramp = _body(model, AnyRule(rule.body[:-1])), _condition(model, rule.ramp)
    return f"if {gate}, {ramp} then {head}" if gate else f"{ramp} then {head}"


def _plain_rule(model: Model, rule: Rule) -> str:
    label = written(model.labels[rule.label])
    if isinstance(rule, Override):
        head = f"{rule.adverb} {label}"
        return f"if {_body(model, rule)} then {head}" if rule.body else head
    head = label if rule.value else f"not {label}"
    if rule.stops:
        head += ", and stop"
    return f"if {_body(model, rule)} then {head}" if rule.body else f"otherwise {head}"


def _body(model: Model, rule: AnyRule) -> str:
    return " and ".join(_condition(model, condition) for condition in rule.shown_conditions())


def _condition(model: Model, condition: Condition) -> str:
    """As `Condition.text`, but in a form that reads back exactly."""
    match condition:
        case HasLabel(label, value):
            return f"[{'' if value else 'not '}{written(model.labels[label])}]"
        case Words():
            return _on_words(model, condition)
        case Missing(index):
            return f"{written(model.features[index].name)} is missing"
        case Flag(index, is_set):
            return f"{written(model.features[index].name)} = {'yes' if is_set else 'no'}"
        case Threshold(index, operator, value):
            feature = model.features[index]
            return f"{written(feature.name)} {operator} {_value(feature, value)}"
        case Ramp(index, foot, top):
            feature, direction = model.features[index], "to" if condition.faces_up else "down to"
            return f"{written(feature.name)} from {_value(feature, foot)} {direction} {_value(feature, top)}"
        case Categories(index, values, negated):
            feature = model.features[index]
            listed = ", ".join(_value(feature, value) for value in values)
            if len(values) == 1:
                return f"{written(feature.name)} {'!=' if negated else '='} {listed}"
            return f"{written(feature.name)} is {'none' if negated else 'one'} of: {listed}"
    raise NotImplementedError(f"a rules file has no form for {type(condition).__name__}")


def _on_words(model: Model, condition: Words) -> str:
    verb = "include" if model.features[condition.words[0]].is_item else "mention"
    columns, words = condition.group(model)
    subject, listed = " or ".join(map(written, columns)), ", ".join(map(quoted, words))
    listed += PLACES[model.features[condition.words[0]].place]
    if condition.negated:
        return f"{subject} does not {verb} {listed}"
    return f"{subject} {verb}s any of: {listed}" if len(words) > 1 else f"{subject} {verb}s {listed}"


def _value(feature: Feature, value: float) -> str:
    text = feature.show(value)
    if feature.kind == "nominal":
        # Without quotes it would pass for a slip, in data that has only the other.
        return quoted(text) if lookalike(text, feature.values) else written(text)
    if feature.kind == "date" and (datetime.fromisoformat(text) - EPOCH).total_seconds() != value:
        return f"{float(value)!r} seconds"  # It lies between two microseconds.
    return text
