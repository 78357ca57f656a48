"""Short explanations, against cases worked by hand."""

import re

import numpy as np
import pytest
from msgspec.structs import replace

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.data.words import word_feature
from mlrules.learners.training import Training
from mlrules.models.condition import Categories, Flag, HasLabel, Missing, Ramp, Threshold, Words
from mlrules.models.hierarchy import TOP, Hierarchy
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule
from mlrules.reading.cells.written import Cells
from mlrules.reading.source import Source
from mlrules.workflow.explaining import explain_misses, short_explanations

WORDS = [Feature(f"note:{word}", word=("note", word)) for word in ("wet", "torn", "late", "fine", "cold")]
FEATURES = (Feature("kg"), Feature("route", "nominal", ("air", "sea")), *WORDS)


def rule(points, *body, label=0):
    return ScoredRule(body, ((label, points),), 1, (1,))


MODEL = Scoreboard(
    FEATURES,
    ("claim", "delay"),
    rules=(
        rule(30, Words((2, 3))),
        rule(20, Ramp(0, 10, 20)),
        rule(5, Threshold(0, ">", 12)),
        rule(-12, Words((5,))),
        rule(3, Words((4,))),
        rule(2, Words((6,))),
        rule(9, Missing(1), label=1),
    ),
    needed=(35, 9),
    intercepts=(0, 0),
    point=0.1,
)


def explain(model, *row, source=None):
    [text] = short_explanations(model, Table(np.array([row], float), FEATURES), source)
    return text


def test_the_strongest_reasons_have_the_rows_values_and_the_rest_is_summed_up():
    assert explain(MODEL, 15, 0, 0, 1, 1, 1, 1) == (
        'claim: 38 points, needs 35: +30 note has "torn" (rule 1), +15 kg = 15 (rules 2, 3), '
        '-12 note has "fine" (rule 4), +5 from 2 other rules'
    )


def test_only_a_narrow_miss_is_explained():
    assert explain(MODEL, 0, 0, 1, 0, 0, 0, 0) == 'nearly claim (30 points, needs 35: +30 note has "wet" (rule 1))'
    assert explain(MODEL, 0, 0, 1, 0, 0, 1, 0) == ""


def test_the_closest_label_says_that_it_lacks_points():
    text = explain(replace(MODEL, at_least_one=True), 0, 0, 0, 0, 0, 0, 0)
    assert text == "delay: 0 points, needs 9, but no label is closer"


def test_an_unknown_category_is_named():
    source = Source(["Route"], [2], written={"Route": Cells.of(["rail"])})
    assert "+9 route is missing" in explain(MODEL, 0, np.nan, 0, 0, 0, 0, 0)
    assert '+9 route "rail" counts as missing' in explain(MODEL, 0, np.nan, 0, 0, 0, 0, 0, source=source)


def test_always_and_never():
    by_sea = (Categories(1, (1,)),)
    model = replace(MODEL, overrides=(Override(by_sea, 0, 0), Override(by_sea, 1, 1)))
    assert explain(model, 20, 1, 1, 0, 0, 0, 0) == (
        "delay: always where route = sea (rule 9) | nearly claim (never where route = sea (rule 8))"
    )


@pytest.mark.parametrize(
    ("condition", "fact"),
    [
        (Words((0, 1, 2)), 'note has "refund*" "money back"'),
        (Words((3,)), 'note has "late" in its first 12 words'),
        (Words((4,)), 'note has "late" twice'),
        (Words((5,), negated=True), 'note lacks "refund*" twice'),
        (Flag(6, True), "insured = yes"),
        (Flag(7, False), "paid = no"),
    ],
)
def test_prefixes_phrases_places_and_flags_are_named(condition, fact):
    phrases = [("refund*", ""), ("money back", ""), ("credit card", "")]
    phrases += [("late", "start"), ("late", "twice"), ("refund*", "twice")]
    features = (*(word_feature("note", *phrase) for phrase in phrases), Feature("insured"), Feature("paid"))
    model = replace(MODEL, features=features, rules=(rule(40, condition),))
    [text] = short_explanations(model, Table(np.array([[1, 1, 0, 1, 1, 0, 1, 0]], float), features))
    assert text == f"claim: 40 points, needs 35: +40 {fact} (rule 1)"


def test_label_conditions_are_followed_back():
    later = (rule(9, HasLabel(0, 1), label=1),)
    text = explain(replace(MODEL, later_rules=later, provisional=(20, 9)), 0, 0, 1, 0, 0, 0, 0)
    assert "+9 [claim] (rule 8); [claim] as it had 30 points, needs 20: +30 by rule 1" in text


def test_points_add_up_and_agree_with_the_prediction(planted):
    model = mlrules.make_learner("scored_rules")._learn(Training(planted), 1)
    predicted = model.predict(planted.table).labels
    for labels, text in zip(predicted, short_explanations(model, planted.table), strict=True):
        parts = text.split(" | ") if text else []
        given = {part.split(":")[0] for part in parts if not part.startswith("nearly ")}
        assert given == {model.labels[label] for label in np.flatnonzero(labels)}
        for part in parts:
            total = re.search(r"(-?\d+) points?, needs", part)[1]
            assert sum(map(int, re.findall(r"[:,] ([+-]\d+) ", part))) == int(total)


@pytest.mark.parametrize("seed", range(6))
def test_rows_that_share_a_case_are_explained_as_each_is_alone(seed):
    rng = np.random.default_rng(seed)
    features = (Feature("kind", "nominal", ("a",), has_others=True), Feature("n"), word_feature("text", "w"))
    tests = [Categories(0, (0,), negated=True), Missing(1), Threshold(1, ">", 0.5), Words((2,))]
    heads = [(label, int(rng.integers(-2, 4))) for label in rng.integers(0, 4, 8).tolist()]
    rules = tuple(ScoredRule((test,), (head,)) for test, head in zip(tests * 2, heads, strict=True))
    labels = ("top", "below", "lowest", "apart")
    model = Scoreboard(features, labels, rules, (2, 1, 0, 3), (0.0,) * 4, 0.3, at_least_one=True)
    if seed % 2:
        model = replace(model, hierarchy=Hierarchy(labels, (TOP, 0, 1, TOP), (0, 1, 2, 3)))
    kinds, numbers = rng.choice(["a", "b", "c"], 40), rng.choice(["0", "1", "2", "", "soon"], 40)
    X = np.column_stack([kinds != "a", [int(n) if n.isdigit() else np.nan for n in numbers], rng.integers(0, 2, 40)])
    table = Table(X, features)
    source = Source(["kind", "n"], range(40), written={"kind": Cells.of(kinds), "n": Cells.of(numbers)})
    is_missed = model.predict(table).labels == 0
    rows = np.arange(40)[:, None]
    alone = [short_explanations(model, table.take(row), source.take(row))[0] for row in rows]
    assert short_explanations(model, table, source) == alone
    alone = [explain_misses(model, table.take(row), source.take(row), is_missed[row], labels)[0] for row in rows]
    assert explain_misses(model, table, source, is_missed, labels) == alone
