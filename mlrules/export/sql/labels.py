"""Each kind of model in SQL: its steps, and the expressions for each label."""

from collections.abc import Iterator, Sequence

from mlrules.base.errors import InputError
from mlrules.export.sql.conditions import Conditions
from mlrules.export.sql.query import Decisions, case, comment
from mlrules.export.sql.scores import scoreboard_decisions
from mlrules.models.condition import label_tests
from mlrules.models.lists.cluster_list import ClusteringRuleList, ClusterRule
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.gibbs import GibbsModel
from mlrules.models.lists.per_label import BinaryRelevanceModel, StackedModel
from mlrules.models.model import Model
from mlrules.models.prior import PriorModel
from mlrules.models.rule import UNKNOWN, AnyRule, Rule, RuleList
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.tree import TreeModel

_MOST_REVISIONS = 50  # Of a stacked model. Each repeats all its rules in the query.
_FIRST_RULE = "For each label, the first rule that fits decides"
_ITS_CHANCE = "For each label, the chance that the deciding rule is right, by its record in training"
_UNDECIDED = "CAST(NULL AS INTEGER)"


def decisions_of(model: Model, conditions: Conditions, with_chances: bool) -> Decisions:
    if isinstance(model, Scoreboard):
        return scoreboard_decisions(model, conditions, with_chances)
    if isinstance(model, BinaryRelevanceModel):
        return _binary_relevance(model, conditions, with_chances)
    if isinstance(model, StackedModel):
        return _stacked(model, conditions, with_chances)
    if isinstance(model, MultiLabelDecisionList):
        return _decision_list(model, conditions, with_chances)
    if isinstance(model, ClusteringRuleList):
        return _clustering_rules(model, conditions, with_chances)
    if isinstance(model, PriorModel):
        pairs = zip(model.frequencies, model.predicted, strict=True)
        chances = [conditions.dialect.number(share if is_predicted else 1 - share) for share, is_predicted in pairs]
        return Decisions([str(int(is_predicted)) for is_predicted in model.predicted], chances)
    if isinstance(model, GibbsModel):
        reason = "it draws random numbers to predict"
    elif isinstance(model, TreeModel):
        reason = "a tree averages over its branches where a value is missing"
    else:
        reason = "it is not made of rules"
    raise InputError(f"this model has no form in SQL, as {reason}; fit scored_rules or a rule list")


def _branch(
    conditions: Conditions, number: int, rule: AnyRule, result: int | str, labels: Sequence[str] = ()
) -> list[str]:
    return [
        comment(f"Rule {number}: {rule.text(conditions.model)}"),
        f"WHEN {conditions.all_of(rule.body, labels)} THEN {result}",
    ]


def _chance(conditions: Conditions, rule: Rule) -> str:
    return conditions.dialect.number(rule.score if rule.value else 1 - rule.score)


def _binary_relevance(model: BinaryRelevanceModel, conditions: Conditions, with_chances: bool) -> Decisions:
    rules = model.all_rules()
    labels = _apply_lists(conditions, "rules", _FIRST_RULE, model.lists, [str(rule.value) for rule in rules])
    if not with_chances:
        return Decisions(labels, [])
    of_rules = [_chance(conditions, rule) for rule in rules]
    return Decisions(labels, _apply_lists(conditions, "chance", _ITS_CHANCE, model.lists, of_rules))


def _apply_lists(
    conditions: Conditions, step: str, purpose: str, lists: Sequence[RuleList], results: Sequence[str]
) -> list[str]:
    """A step with a column for each list, which tests only features. `results` has what each rule gives."""
    conditions.query.add_step(step, purpose)
    columns = []
    position = 0
    for name, rule_list in zip(conditions.model.labels, lists, strict=True):
        branches = []
        for rule in rule_list.rules:
            branches += _branch(conditions, position + 1, rule, results[position])
            position += 1
        remark = f"Rule {position + 1}: otherwise {rule_list.default.head_text(conditions.model)}"
        columns.append(conditions.query.add(step, name, _first_of(branches, remark, results[position])))
        position += 1
    return columns


def _first_of(branches: list[str], remark: str, otherwise: str) -> str:
    if not branches:
        return f"{comment(remark)}\n  {otherwise}"
    return case([*branches, comment(remark), f"ELSE {otherwise}"])


def _stacked(model: StackedModel, conditions: Conditions, with_chances: bool) -> Decisions:
    if model.iterations > _MOST_REVISIONS:
        raise conditions.dialect.refusal(
            f"each of its {model.iterations} revisions would repeat all rules; fit it with at most {_MOST_REVISIONS}"
        )
    results = [_UNDECIDED if value == UNKNOWN else str(value) for value in model.seen_as()]
    of_rules = [_chance(conditions, rule) for rule in model.all_rules()]
    labels = _apply_lists(conditions, "first guess", _FIRST_RULE, model.base, results)
    chances = _apply_lists(conditions, "first chance", _ITS_CHANCE, model.base, of_rules) if with_chances else []
    for revision in range(1, model.iterations + 1):
        if with_chances:
            conditions.query.add_step(f"chance {revision}", _ITS_CHANCE)
            chances = _revise(model, conditions, f"chance {revision}", labels, chances, of_rules)
        conditions.query.add_step(f"revision {revision}", _FIRST_RULE)
        labels = _revise(model, conditions, f"revision {revision}", labels, labels, results)
    undecided = [0 if model.zeros_abstain else rule_list.default.value for rule_list in model.base]
    return Decisions([f"coalesce({label}, {value})" for label, value in zip(labels, undecided, strict=True)], chances)


def _revise(
    model: StackedModel, conditions: Conditions, step: str, guesses: list[str], before: list[str], results: list[str]
) -> list[str]:
    """A column for each label: the one of `results` for the rule that revises its guess, or else that of `before`."""
    idle, keeps_guess = model.idle_rules(), model.keeps_guess()
    columns = []
    position = sum(map(len, model.base))
    for name, rule_list, kept in zip(model.labels, model.stacked, before, strict=True):
        branches = []
        for rule in rule_list.rules:
            if position not in idle:
                result = kept if keeps_guess[position] else results[position]
                branches += _branch(conditions, position + 1, rule, result, guesses)
            position += 1
        remark = f"Rule {position + 1}: otherwise keep the guess"
        columns.append(conditions.query.add(step, name, _first_of(branches, remark, kept)))
        position += 1
    return columns


def _independent_runs(rules: Sequence[Rule]) -> Iterator[list[tuple[int, Rule]]]:
    """The numbered rules in runs, within which none depends on another's label. Only a run's last rule may stop."""
    run: list[tuple[int, Rule]] = []
    for number, rule in enumerate(rules, 1):
        needed = {test.label for test in label_tests(rule.body)}
        if rule.stops:
            needed.add(rule.label)
        if any(earlier.stops or earlier.label in needed for _, earlier in run):
            yield run
            run = []
        run.append((number, rule))
    if run:
        yield run


def _decision_list(model: MultiLabelDecisionList, conditions: Conditions, with_chances: bool) -> Decisions:
    query = conditions.query
    labels = [_UNDECIDED] * len(model.labels)
    chances = [_chance(conditions, default) for default in model.defaults]
    has_stopped = "FALSE"
    for run in _independent_runs(model.rules):
        last_number, last_rule = run[-1]
        step = f"after rule {last_number}"
        query.add_step(step, "A rule that fits sets its label, unless that is set or the list has stopped")
        before = list(labels)
        for label in sorted({rule.label for _, rule in run}):
            is_settled = f"{has_stopped} OR {before[label]} IS NOT NULL"
            of_label = [(number, rule) for number, rule in run if rule.label == label]
            branches = [f"WHEN {is_settled} THEN {before[label]}"]
            for number, rule in of_label:
                branches += _branch(conditions, number, rule, rule.value, before)
            labels[label] = query.add(step, model.labels[label], case(branches))
            if with_chances:
                branches = [f"WHEN {is_settled} THEN {chances[label]}"]
                for number, rule in of_label:
                    branches += _branch(conditions, number, rule, _chance(conditions, rule), before)
                branches.append(f"ELSE {chances[label]}")
                chances[label] = query.add(step, model.labels[label], case(branches), f"chance {last_number}")
        if last_rule.stops:
            stops = f"{before[last_rule.label]} IS NULL AND {conditions.all_of(last_rule.body, before)}"
            has_stopped = query.add(step, "stopped", f"({has_stopped} OR coalesce({stops}, FALSE))")
    expressions = []
    for number, (label_value, default) in enumerate(zip(labels, model.defaults, strict=True), len(model.rules) + 1):
        expressions.append(
            f"{comment(f'Rule {number}: {default.text(model)}')}\n  coalesce({label_value}, {default.value})"
        )
    return Decisions(expressions, chances)


def _clustering_rules(model: ClusteringRuleList, conditions: Conditions, with_chances: bool) -> Decisions:
    branches = []
    for number, rule in enumerate(model.all_rules(), 1):
        branches += _branch(conditions, number, rule, number)
    conditions.query.add_step("rules", "The first rule that fits gives all labels")
    first = conditions.query.add("rules", "first", case(branches), "rule")
    expressions = []
    for label in range(len(model.labels)):
        numbers = [str(n) for n, rule in enumerate(model.all_rules(), 1) if label in rule.predicted_labels()]
        expressions.append(f"CASE WHEN {first} IN ({', '.join(numbers)}) THEN 1 ELSE 0 END" if numbers else "0")
    chances = []
    for label in range(len(model.labels)) if with_chances else ():
        of_rules = (conditions.dialect.number(_cluster_chance(rule, label)) for rule in model.all_rules())
        chances.append(case([f"WHEN {first} = {number} THEN {chance}" for number, chance in enumerate(of_rules, 1)]))
    return Decisions(expressions, chances)


def _cluster_chance(rule: ClusterRule, label: int) -> float:
    """The rule goes with the majority of the rows that it covers."""
    n_present = dict(rule.counts).get(label, 0)
    return (max(n_present, rule.covered - n_present) + 1) / (rule.covered + 2)
