"""What stands before a model's rules in every format: its figures, and the worked example."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import mlrules
from mlrules.data.schema import Schema
from mlrules.data.table import Feature
from mlrules.export.opening import opening_of
from mlrules.export.page import page_text
from mlrules.export.text import model_as_text
from mlrules.models.condition import Flag, Missing, Ramp, Threshold
from mlrules.models.file import ModelFile, Origin
from mlrules.models.judgement import Judgement, LabelCounts, SureRows
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule
from mlrules.report.formats.listing import model_as_markdown

LABELS = ("rare", "heavy", "missed", "new")
FEATURES = (Feature("kg"), Feature("wet"), Feature("age"))
RULES = (
    ScoredRule((Ramp(0, 50, 70),), ((1, 8),), 50, (25,)),
    ScoredRule((Flag(1, True),), ((1, 6),), 50, (25,)),
    ScoredRule((Missing(2),), ((1, -1),), 50, (5,)),
)


def judged(labels, counts=None):
    counts = counts or [LabelCounts(40, 40, 30)] * len(labels)
    metrics = {"micro_f1": 0.7, "subset_accuracy": 0.55}
    baseline = {"micro_f1": 0.3, "subset_accuracy": 0.2}
    return Judgement(200, "drawn at random", metrics, baseline, dict(zip(labels, counts, strict=True)))


def parcels(judgement=None, rules=RULES, **parts):
    model = Scoreboard(FEATURES, LABELS, rules, (9, 9, 9, 9), (0, 0, 0, 0), 0.1, **parts)
    origin = Origin("ScoredRules", {"price": 2}, judgement=judgement)
    return ModelFile(origin=origin, schema=Schema.of(FEATURES), model=model)


JUDGEMENT = judged(LABELS[:3], [LabelCounts(2, 0, 0), LabelCounts(78, 70, 63), LabelCounts(20, 10, 5)])


def test_the_figures_are_those_of_the_held_out_rows_with_the_commonest_label_first():
    levels = (SureRows(0.99, 4, 4), SureRows(0.9, 40, 39), SureRows(0.8, 60, 54), SureRows(0.5, 150, 100))
    opening = opening_of(parcels(replace(JUDGEMENT, sure_rows=levels)))
    assert opening.verdict.startswith("On 200 unseen rows, 85% of the labels that it gave were right, and it found 68%")
    assert "0.8 or more in 30% of the rows, and got every label right in 90% of those" in opening.strengths[0]
    assert opening.strengths[1].endswith("80% for 1 of 4 labels: heavy.")
    assert opening.labels.rows == [
        ["heavy", "78", "90%", "81%", ""],
        ["missed", "20", "50%", "25%", "mostly missed"],
        ["rare", "2", "–", "0%", "too few rows to judge"],
        ["new", "0", "–", "–", "too few rows to judge"],
    ]
    assert [caution.rpartition(": ")[2] for caution in opening.cautions] == ["missed.", "rare, new."]
    assert [row[0] for row in opening_of(parcels(JUDGEMENT), label=2).labels.rows] == ["missed"]


def test_confidence_is_not_advised_where_it_sorts_nothing_out():
    levels = (SureRows(0.9, 100, 50), SureRows(0.5, 200, 110), SureRows(0, 200, 110))
    assert "confidence" not in model_as_text(parcels(replace(JUDGEMENT, sure_rows=levels)))


def test_a_poor_model_is_called_poor():
    opening = opening_of(parcels(replace(JUDGEMENT, n_rows=80, baseline=JUDGEMENT.metrics)))
    assert "no better than the baseline" in opening.cautions[0]
    assert "rough" in opening.cautions[1]
    assert "gave no label at all" in opening_of(parcels(judged(["rare"], [LabelCounts(5, 0, 0)]))).verdict
    assert "cannot tell" in opening_of(parcels(judged(["rare"], [LabelCounts(0, 0, 0)]))).verdict


@pytest.mark.parametrize("render", [model_as_text, model_as_markdown, page_text])
def test_every_format_has_the_same_parts_in_the_same_order(render):
    text = " ".join(html.unescape(render(parcels(JUDGEMENT))).split())
    parts = ["It reads 3 columns", "On 200 unseen rows", "70.0%", "30.0%", "81%", "made-up row", "covers 50", "price=2"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "not judged" not in text
    assert "not judged" in render(parcels())


def test_the_example_is_worked_as_by_hand():
    example = opening_of(parcels()).example
    assert example.cells == {"kg": "60", "wet": "1"}
    assert [step.points for step in example.steps] == [6, 4, -1]  # The blank age counts too.
    assert "60 is 50% of the way" in example.steps[1].text
    assert example.conclusion == "That makes 9 points. heavy needs 9, so the row gets this label."


@pytest.mark.parametrize(
    ("operator", "bound", "value"), [(">", 41.4, "42"), ("<", 3, "2"), (">", 0.29, "0.3"), ("<=", 0.125, "0.125")]
)
def test_the_made_up_value_is_plain_and_meets_its_condition(operator, bound, value):
    rule = ScoredRule((Threshold(0, operator, bound),), ((0, 9),), 50, (25,))
    assert opening_of(parcels(rules=(rule,))).example.cells == {"kg": value}


def test_without_a_true_example_the_way_to_read_comes_first():
    opening = opening_of(parcels(overrides=(Override((), 1, 0),)))
    assert opening.example is None
    assert opening.how_to_read[0].startswith("Add up the points")


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(1)
    is_torn, is_fragile, by_sea = random.random((3, 400)) < 0.5
    frame = pd.DataFrame(
        {
            "note": [
                f"the box {number} came {'torn' if torn else 'whole'} today" for number, torn in enumerate(is_torn)
            ],
            "marks": np.where(is_fragile, "fragile;large", "large;dry"),
            "route": np.where(by_sea, "sea", "air"),
            "<b>claim": is_torn & is_fragile & by_sea,
            "late": by_sea & is_torn & is_fragile,
        }
    )
    return mlrules.fit(mlrules.load(frame, labels={"last": 2}, columns={"note": "words", "marks": "list"}))


def test_the_row_of_the_example_gets_those_points_when_it_is_predicted(fitted):
    example = opening_of(ModelFile(origin=fitted.origin_, schema=fitted.schema_, model=fitted.model_)).example
    assert example.cells == {"note": '"torn"', "marks": '"fragile"', "route": "sea"}
    reasons = fitted.explain(pd.DataFrame([{name: cell.strip('"') for name, cell in example.cells.items()}]))
    assert reasons.points[reasons.label == example.label].tolist() == [step.points for step in example.steps]


def test_a_notebook_shows_a_fitted_model_and_nothing_that_could_leak(fitted):
    shown = fitted._repr_mimebundle_()["text/html"]
    assert shown == fitted._repr_html_()
    assert "On 80 unseen rows" in shown
    assert "&lt;b&gt;claim needs" in shown
    assert not re.search(r"<script|<style|<b>claim| id=", shown)
    assert "sk-estimator" in mlrules.ScoredRules()._repr_mimebundle_()["text/html"]
