"""From a model to the text of its rules file."""

import hashlib
import re
import textwrap
from collections.abc import Iterator, Sequence
from datetime import datetime

from mlrules.base.errors import InputError
from mlrules.base.text import count, printable
from mlrules.data.table import EPOCH, Feature
from mlrules.data.tokenisers import newest_version
from mlrules.data.words import PLACES
from mlrules.export.rules_file.draft import DECISION_LIST, LISTS, SCORED, Clause
from mlrules.export.rules_file.names import Name, lookalike, quoted, written
from mlrules.models.condition import Categories, Condition, Flag, HasLabel, Missing, Ramp, Threshold, Words
from mlrules.models.file import ModelFile, Origin
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.per_label import BinaryRelevanceModel
from mlrules.models.model import Model
from mlrules.models.rule import AnyRule, Rule
from mlrules.models.scoreboard import Scoreboard, head_start
from mlrules.models.scored_rule import BY_HAND, Override, ScoredRule

_HOW_TO_EDIT = (
    "Change, delete or add lines, and then run `mlrules fit DATA --rules FILE` with the options that read DATA before. "
    "All after a # is a comment, such as a rule's record in training. A rule may also end in "
    "'then always LABEL' or 'then never LABEL'."
)
_HOW_TO_CORRECT = (
    "Change, delete or add lines, and then run `mlrules fit DATA --from MODEL --rules FILE`. What you write or change "
    "is marked 'by hand' and stays; what you delete is 'rejected' for its label and does not return. To undo that, "
    "remove the mark or line. Other rules are fitted again. Without --from, you get exactly this file's model. "
    "All after a # is a comment. In place of points, a rule may say 'always' or 'never'."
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
        lines = _scored_lines(model, file.origin)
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
    return "\n".join([*_header(file), *lines, *_forbidden(file.origin), *_earlier_splittings(file)]) + "\n"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(printable(text), 116, initial_indent="# ", subsequent_indent="# ")


def _header(file: ModelFile) -> list[str]:
    lines = _comment(f"Rules for mlrules, from {count(file.origin.n_rows, 'row')} of {file.origin.data or 'data'}.")
    used = _used_columns(file.model)
    if columns := [f"{column.name} ({column.kind})" for column in file.schema.columns if column.name in used]:
        lines += _comment(f"Columns: {', '.join(columns)}.")
    return [*lines, "#", *_comment(_HOW_TO_CORRECT if isinstance(file.model, Scoreboard) else _HOW_TO_EDIT), "#"]


def _forbidden(origin: Origin) -> list[str]:
    lines = []
    for column, words in origin.forbidden.items():
        listed = ", ".join(map(quoted, words))
        lines.append(f"forbidden in {written(column)}: {listed}" if words else f"forbidden: {written(column)}")
    return ["", *lines] if lines else []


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


def _scored_lines(model: Scoreboard, origin: Origin) -> list[str]:
    lines = _comment(_HOW_TO_SCORE)
    if any(rule.negated for rule in model.scored_rules()):
        lines += _comment("A rule with 'unless' fits all rows but those that meet its conditions.")
    labels = list(_label_by_label(model, origin))
    fingerprint = hashlib.sha256("\n".join(labels).encode(errors="replace")).hexdigest()[:8]
    return [
        *lines,
        "",
        f"model: {SCORED}",
        f"written from: {fingerprint}  # So that these lines are not taken for corrections of another model.",
        f"log-odds per point: {model.point!r}",
        f"at least one label: {'yes' if model.at_least_one else 'no'}  # If yes, the closest where none fits.",
        f"a label needs a reason: {'yes' if model.needs_reason else 'no'}  # If yes, a rule or a 1 in 3 chance.",
        *labels,
    ]


def _label_by_label(model: Scoreboard, origin: Origin) -> Iterator[str]:
    """In the order of `show`. Later rules follow apart, each with its label."""
    # Where a file was taken as it stood, nobody knows which of its lines a person wrote.
    is_given = bool(origin.rules_file) and not origin.is_carried
    by_number = {model.number(position): rule for position, rule in enumerate(model.all_rules())}
    later_numbers = {model.number(position) for position in range(len(model.rules), len(model.scored_rules()))}
    later = []
    positions = {name: label for label, name in enumerate(model.labels)}
    for section in model.sections():
        name = section.label or ""
        label = positions[name]
        is_need_by_hand = name in origin.needs_by_hand or (is_given and name not in origin.min_precision)
        yield ""
        yield _need_line(model, label, origin.min_precision.get(name)) + _mark(is_need_by_hand and model.has_met(label))
        for line in section.lines:
            rule = by_number[line.number or 0]
            if isinstance(rule, Override):
                text = f"if {_body(model, rule)}: {rule.adverb}" if rule.body else f"{rule.adverb} {written(name)}"
            else:
                joint = f" then {written(name)}" if line.number in later_numbers else ":"
                text = f"{_premise(model, rule)}{joint} {'up to ' if rule.ramp else ''}{dict(rule.points)[label]:+}"
                text += _mark(label in rule.by_hand or (is_given and not rule.is_added))
            text = f"{line.number:>5}. {text}  # {line.note.removeprefix(f'{BY_HAND}; ')}"
            if line.number in later_numbers:
                later.append(text)
            else:
                yield text
        yield from (f"       rejected: {conditions}" for conditions in origin.rejected.get(name, ()))
    if later:
        yield from ["", "later rules:  # [label] tests whether the rules above gave it its provisional points.", *later]


def _mark(is_by_hand: bool) -> str:
    return f", {BY_HAND}" if is_by_hand else ""


def _need_line(model: Scoreboard, label: int, precision: float | None) -> str:
    start = head_start(model.needed[label])
    # Without quotes, a label that the data lacks might pass for a slip.
    text = (written if model.has_met(label) else quoted)(model.labels[label])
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
    if precision is not None:
        text += f", least precision {precision!r}"
    return f"{text}, log-odds {model.intercepts[label]!r}"


def _list_lines(model: BinaryRelevanceModel) -> list[str]:
    lines = [*_comment(model.how_to_read()), "", f"model: {LISTS}"]
    first = 1
    for rule_list in model.lists:
        lines.append("")
        lines += [_line(model, rule, number) for number, rule in enumerate(rule_list.reachable, first)]
        first += len(rule_list)
    return lines


def _line(model: Model, rule: Rule, number: int) -> str:
    return f"{_plain_rule(model, rule)}  # {number}. {rule.note()}"


def _premise(model: Model, rule: ScoredRule) -> str:
    if rule.ramp is None:
        return f"{'unless' if rule.negated else 'if'} {_body(model, rule)}"
    gate, ramp = _body(model, AnyRule(rule.body[:-1])), clause_text(_clause(model, rule.ramp))
    return f"if {gate}, {ramp}" if gate else ramp


def _plain_rule(model: Model, rule: Rule) -> str:
    label = written(model.labels[rule.label])
    head = label if rule.value else f"not {label}"
    if rule.stops:
        head += ", and stop"
    return f"if {_body(model, rule)} then {head}" if rule.body else f"otherwise {head}"


def _body(model: Model, rule: AnyRule) -> str:
    return conditions_text([_clause(model, condition) for condition in rule.shown_conditions()])


def _clause(model: Model, condition: Condition) -> Clause:
    """As `Condition.text`, but in a form that reads back exactly."""
    if isinstance(condition, HasLabel):
        return Clause((Name(model.labels[condition.label], False),), "label", is_negated=not condition.value)
    feature = model.features[condition.features[0]]
    column = (Name(feature.name, False),)
    match condition:
        case Words():
            columns, words = condition.group(model)
            subjects, values = (tuple(Name(text, False) for text in texts) for texts in (columns, words))
            operator = "includes" if feature.is_item else "mentions"
            return Clause(subjects, operator, values, condition.negated, place=feature.place)
        case Missing():
            return Clause(column, "missing")
        case Flag(_, is_set):
            return Clause(column, "=", (Name("yes" if is_set else "no", False),))
        case Threshold(_, operator, value):
            return Clause(column, operator, (_value(feature, value),))
        case Ramp(_, foot, top):
            return Clause(column, "ramp", (_value(feature, foot), _value(feature, top)), says_down=top < foot)
        case Categories(_, values, negated):
            return Clause(column, "in", tuple(_value(feature, value) for value in values), negated)
    raise NotImplementedError(f"a rules file has no form for {type(condition).__name__}")


def _value(feature: Feature, value: float) -> Name:
    text = feature.show(value)
    if feature.kind == "date" and (datetime.fromisoformat(text) - EPOCH).total_seconds() != value:
        return Name(f"{float(value)!r} seconds", False)  # It lies between two microseconds.
    # Without quotes a category would pass for a slip, in data that has only one like it.
    return Name(text, feature.kind == "nominal" and lookalike(text, feature.values) is not None)


def conditions_text(clauses: Sequence[Clause]) -> str:
    return " and ".join(map(clause_text, clauses))


def clause_text(clause: Clause) -> str:
    subject = " or ".join(written(name.text) for name in clause.subjects)
    values = [name.text for name in clause.values]
    if clause.operator == "label":
        return f"[{'not ' if clause.is_negated else ''}{subject}]"
    if clause.operator == "missing":
        return f"{subject} is missing"
    if clause.operator == "ramp":
        return f"{subject} from {values[0]} {'down to' if clause.says_down else 'to'} {values[1]}"
    if clause.operator in ("mentions", "includes"):
        listed = ", ".join(map(quoted, values)) + PLACES[clause.place]
        if clause.is_negated:
            return f"{subject} does not {clause.operator.removesuffix('s')} {listed}"
        return f"{subject} {clause.operator} {'any of: ' if len(values) > 1 else ''}{listed}"
    if clause.operator not in ("=", "in"):
        return f"{subject} {clause.operator} {values[0]}"
    listed = ", ".join(map(_category_or_number, clause.values))
    if len(values) > 1:
        return f"{subject} is {'none' if clause.is_negated else 'one'} of: {listed}"
    return f"{subject} {'!=' if clause.is_negated else '='} {listed}"


def _category_or_number(name: Name) -> str:
    is_number_or_date = re.fullmatch(r"-?[0-9][0-9.e+:-]*( [0-9:.]+| seconds)?", name.text)
    return quoted(name.text) if name.is_quoted else name.text if is_number_or_date else written(name.text)
