"""A worked example of scored rules. Its row is made up from the rules, so it gives away no row of the user's."""

import json
import math
from typing import NamedTuple

import numpy as np

from mlrules.base.text import count
from mlrules.data.mentions import PREFIX_MARK
from mlrules.data.schema import Schema
from mlrules.data.table import Feature, Table
from mlrules.models.condition import Categories, Condition, Flag, Ramp, Threshold, Words
from mlrules.models.model import Reason
from mlrules.models.rule import FEW_ROWS
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import ScoredRule
from mlrules.reading.cells.dates import SECONDS_A_DAY

_MOST_LABELS = 5  # That are tried.
_MOST_RULES = 8  # That are tried for a label.
_MOST_STEPS = 6  # That a reader will follow.

# By column: a number as a `Table` holds it, or the words of a text, or the items of a list.
Row = dict[str, float | tuple[str, ...]]


class Step(NamedTuple):
    points: int
    text: str
    rule: int | None  # None for a head start.
    is_ramp: bool = False


class Example(NamedTuple):
    label: str
    cells: dict[str, str]  # By column, as a person writes them. All others are blank.
    steps: list[Step]
    needed: int

    @property
    def total(self) -> int:
        return sum(step.points for step in self.steps)

    @property
    def introduction(self) -> str:
        cells = "; ".join(f"{column} is {cell}" for column, cell in self.cells.items())
        return (
            "Each rule that fits a row adds its points, and the row gets every label that has the points it needs. "
            f"Take a made-up row where {cells}; and all else is blank. For {self.label}, it gets:"
        )

    @property
    def conclusion(self) -> str:
        return f"That makes {count(self.total, 'point')}. {self.label} needs {self.needed}, so the row gets this label."


def worked_example(model: Scoreboard, schema: Schema, labels: list[int]) -> Example | None:
    """For an early one of the `labels`; if possible a short one, with a ramp and a sum. None if no row is found."""
    found = [example for label in labels[:_MOST_LABELS] if (example := _example_for(model, schema, label))]
    return min(found, key=_drawbacks, default=None)


def _drawbacks(example: Example) -> tuple[bool, ...]:
    steps = example.steps
    has_head_start = steps[0].rule is None
    return len(steps) > _MOST_STEPS, has_head_start, len(steps) < 2, not any(step.is_ramp for step in steps)


def _example_for(model: Scoreboard, schema: Schema, label: int) -> Example | None:
    """Fills in a blank row, rule by rule, until the model gives it the label."""
    row: Row = {}
    example = None
    for rule in _rules_to_try(model, label):
        filled = _fitted_to(row, rule, model, schema)
        if filled is None:
            continue
        row = filled
        example = _worked_out(model, schema, row, label) or example
        if example and len(example.steps) > 1:
            break
    return example


def _rules_to_try(model: Scoreboard, label: int) -> list[ScoredRule]:
    """The strongest that speak for the label on many rows. A ramp comes first, as it needs explaining."""
    rules = [rule for rule in model.rules if dict(rule.points).get(label, 0) > 0 and not rule.negated]
    rules.sort(key=lambda rule: (rule.covered < FEW_ROWS, -dict(rule.points)[label]))
    first_ramp = next((rule for rule in rules if rule.ramp), None)
    rules.sort(key=lambda rule: rule is not first_ramp)
    return rules[:_MOST_RULES]


def _fitted_to(row: Row, rule: ScoredRule, model: Scoreboard, schema: Schema) -> Row | None:
    """The row with the cells that the rule asks for. None if it asks for none, or for one that is taken."""
    # A cell has one unit, so of a column's parts only one can be filled in.
    whole = schema.input_names()
    filled = dict(row)
    for condition in rule.body:
        if not condition.features:
            return None
        feature = model.features[condition.features[0]]
        if isinstance(condition, Words):
            if not condition.negated:
                earlier = filled.get(feature.column, ())
                assert isinstance(earlier, tuple)
                filled[feature.column] = earlier + _words_for(condition, model)
        elif any(whole[name] == whole[feature.column] for name in row):
            return None
        elif (value := _value_for(condition, feature)) is not None:
            filled[feature.column] = value
    return None if filled == row else filled


def _words_for(condition: Words, model: Scoreboard) -> tuple[str, ...]:
    """A whole word if the group has one, since a prefix such as "aveng" looks like a slip."""
    feature = model.features[condition.words[0]]
    _, words = condition.group(model)
    if feature.is_item:
        return (words[0],)
    word = min(words, key=lambda word: PREFIX_MARK in word).replace(PREFIX_MARK, "")
    return (word, word) if feature.place == "twice" else (word,)


def _value_for(condition: Condition, feature: Feature) -> float | None:
    """A plain value that meets the condition; for a ramp, one near its middle."""
    match condition:
        case Flag():
            return float(condition.is_set)
        case Categories():
            fitting = (code for code in range(len(feature.values)) if (code in condition.values) != condition.negated)
            return next(fitting, None)
        case Ramp():
            middle, width = (condition.foot + condition.top) / 2, abs(condition.top - condition.foot)
            if feature.kind == "date":
                return middle // SECONDS_A_DAY * SECONDS_A_DAY if width > 2 * SECONDS_A_DAY else round(middle)
            return round(middle, -math.floor(math.log10(width / 2)))
        case Threshold(operator="<" | ">"):
            step = 1 if abs(condition.value) >= 1 or not condition.value else 0.01
            if feature.kind == "date":
                step = SECONDS_A_DAY
            if condition.faces_up:
                return round((math.floor(condition.value / step + 1e-9) + 1) * step, 2)
            return round((math.ceil(condition.value / step - 1e-9) - 1) * step, 2)
        case Threshold():
            return condition.value
    return None


def _worked_out(model: Scoreboard, schema: Schema, row: Row, label: int) -> Example | None:
    """What the model itself makes of the row. None unless it gives the label, and does so for its points."""
    table = _as_table(row, model, schema)
    wanted = np.arange(len(model.labels))[None] == label
    reasons = list(model.reasons(table, wanted))
    if any(reason.verdict is not None for reason in reasons) or not model.predict(table).labels[0, label]:
        return None
    steps = [_step(reason, model, table) for reason in reasons if reason.points is not None]
    features = {column.name: column.feature for column in schema.columns}
    cells = {}
    for name, cell in row.items():
        cells[name] = f'"{", ".join(cell)}"' if isinstance(cell, tuple) else features[name].show(cell)
    return Example(model.labels[label], cells, steps, model.points_needed(label))


def _as_table(row: Row, model: Scoreboard, schema: Schema) -> Table:
    """By way of texts, as new rows come, since one word can meet several conditions."""
    columns = schema.with_role("feature")
    X, texts = np.full((1, len(columns)), np.nan), {}
    for index, column in enumerate(columns):
        cell = row.get(column.name, ())
        if not isinstance(cell, tuple):
            X[0, index] = cell
        elif column.feature.kind == "text":
            text = json.dumps(cell) if cell and column.kind == "list" else ", ".join(cell)
            X[0, index], texts[column.name] = 0, np.array([text], object)
    table = Table(X, tuple(column.feature for column in columns), texts)
    return schema.encode(table, model.features, model.used_features())


def _step(reason: Reason, model: Scoreboard, table: Table) -> Step:
    assert reason.points is not None
    source = "" if reason.rule is None else f"by rule {reason.rule}, "
    ramp = reason.body[-1] if reason.body else None
    if not isinstance(ramp, Ramp):
        return Step(reason.points, source + reason.text, reason.rule)
    [rule] = [rule for position, rule in enumerate(model.scored_rules()) if model.number(position) == reason.rule]
    value = model.features[ramp.index].show(table.column(ramp.index)[0])
    share = ramp.shares(table)[0]
    way = "is at or past the end, so it gets all" if share == 1 else f"is {share:.0%} of the way, so it gets that share"
    text = f"{source}{rule.text_for(model, reason.label)}; {value} {way}"
    return Step(reason.points, text, reason.rule, is_ramp=bool(share < 1))
