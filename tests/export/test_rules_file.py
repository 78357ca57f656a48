"""Writing a model as a rules file, and making a model from one."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

import mlrules
from mlrules.base.errors import InputError
from mlrules.data.dataset import Dataset
from mlrules.data.table import Feature, from_columns
from mlrules.export.rules_file import rules_text
from mlrules.export.rules_file.learner import GivenRules
from mlrules.export.rules_file.parsing import read_draft
from mlrules.learners.training import Training
from mlrules.models.condition import Categories, HasLabel, Missing, Ramp, Threshold, Words
from mlrules.models.file import ModelFile, Origin
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.per_label import BinaryRelevanceModel
from mlrules.models.rule import Rule, RuleList
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule
from tests.support import FIXTURES, seeds

RELEASE = FIXTURES / "release-0.1.0"
ROWS = pd.DataFrame(
    {
        "size": [1, 2, 3, 4, 5, np.nan],
        "route": ["air", "rail", "air", "rail", "air", "rail"],
        "note": ["won't open", "open box", "zebra box", "box", "open", "box"],
        "tags": ["late", "late, lost", "lost", "lost", "late", "late"],
    }
)


@pytest.fixture(scope="module")
def small():
    return mlrules.load(ROWS, labels={"tag_column": "tags"}, columns={"note": "words", "route": "nominal"})


@pytest.fixture(scope="module")
def planted():
    """A is x > 0.7 or y > 0.8, and B is y < 0.3."""
    frame = pd.DataFrame(np.random.default_rng(0).random((300, 2)).round(2), columns=["x", "y"])
    frame = frame.assign(A=(frame.x > 0.7) | (frame.y > 0.8), B=frame.y < 0.3)
    return mlrules.load(frame, labels={"names": ["A", "B"]})


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "my.rules"

    def fit_text(text, data, extend=False, learner="scored_rules", encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        task = "extend" if extend else "complete"
        return clone(GivenRules.of(read_draft(path), mlrules.make_learner(learner, random_state=1), task)).fit(data)

    return fit_text


def records(model):
    return [(line.text, line.note) for section in model.model_.sections() for line in section.lines]


def rows_with(model, label, X=ROWS):
    return np.flatnonzero(model.predict_frame(X)[label]).tolist()


@pytest.mark.parametrize("name", ["scored_rules", "br_pos", "br_both", "seco_pos", "seco_both"])
def test_the_releases_models_come_back(name, fit, tmp_path):
    data = mlrules.load(RELEASE / "train.csv", labels={"tag_column": "tags"}, columns={"note": "words"})
    old = mlrules.load_model(RELEASE / "models" / f"{name}.json")
    mlrules.save_model(fit(mlrules.to_rules(old), data), tmp_path / "new.json")
    new = mlrules.load_model(tmp_path / "new.json")
    for X in (data, pd.read_csv(RELEASE / "new.csv", sep=";")):
        assert (new.predict(X) == old.predict(X)).all()
    if name != "seco_pos":  # Its last rule's stored record leaves out two of the rows that it decides.
        assert np.allclose(new.predict_proba(data), old.predict_proba(data))
        assert records(new) == records(old)


def test_other_models_say_so(fit, small):
    with pytest.raises(InputError, match="scored rules and the plain lists"):
        mlrules.to_rules(mlrules.load_model(RELEASE / "models" / "sbr_gibbs.json"))
    with pytest.raises(InputError, match="scored rules and the plain lists"):
        fit("late needs 1", small, learner="sbr_pos_default")


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('note mentions "Refund*"', [0, 1]),
        ("note mentions money back", [2]),
        ('note mentions any of: "no refund*", "money back"', [1, 2]),
        ('note mentions none of: "refund*", "back"', [4]),
        ('note mentions "back" twice', [3]),
        ('note mentions "money" in its first 12 words', [2]),
        ("paid = yes", [0, 2]),
        ("paid != yes", [1, 3]),
        ("route is one of: air, sea", [0, 2, 4]),
        ("route is none of: air, sea", [1, 3]),
    ],
)
def test_each_form_fits_its_rows_and_reads_back(condition, rows, fit):
    notes = ["Refunded", "no refunds", "my money back", "back " + "and so on " * 4 + "money, come on back", "fine"]
    frame = pd.DataFrame({"note": notes, "paid": [1, 0, 1, 0, np.nan], "route": ["air", "rail", "sea", "rail", "air"]})
    columns = {"note": "words", "route": "nominal", "paid": "numeric"}
    data = mlrules.load(
        frame.assign(A=[1, 0, 1, 0, 1], B=[0, 1, 1, 1, 0]), labels={"names": ["A", "B"]}, columns=columns
    )
    model = fit(f"A needs 1\nif {condition} then A +1", data)
    assert rows_with(model, "A", frame) == rows
    assert rows_with(fit(mlrules.to_rules(model), data), "A", frame) == rows


def test_writing_loads_no_learner():
    code = "import sys, mlrules.export.rules_file; sys.exit('sklearn' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


PIECES = [
    *"aA1 \"'“’\\#,:[]{}<=+-?\n\0é订.",
    "if",
    " and ",
    " or ",
    " then ",
    "not ",
    " from ",
    " to ",
    " needs ",
    " +3",
]
names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(str.strip)


def random_data(rng, columns, values, labels):
    number, date, category, text, other_text = columns
    cells = [
        (Feature(number), rng.choice([np.nan, -1e-7, 0.1 + 0.2, 3, 1e22], 40)),
        (Feature(date, "date"), rng.choice([np.nan, 0, 86400 * 9000, 1e9 + 1 / 3], 40)),
        (Feature(category, "nominal", tuple(values)), np.resize([0, 1, 2, np.nan], 40)),
        (Feature(text, "text"), np.resize(["and c#", "won't", "then ?"], 40)),
        (Feature(other_text, "text"), np.resize(["", "and", "c# won't then", "?"], 40)),
    ]
    return Dataset("d", from_columns(cells, 40), rng.integers(2, size=(40, 3), dtype=np.uint8), tuple(labels))


def random_body(rng, table, on_labels=False, ramp=False):
    def bound(index):
        return float(rng.choice(np.nan_to_num(table.column(index))))

    words = [rng.permutation(5)[: rng.integers(1, 4)].tolist() for _ in range(2)]
    joint = tuple(feature for word in words[1] for feature in (3 + word, 8 + word))
    conditions = [
        Threshold(index, operator, bound(index)) for index in (0, 0, 1) for operator in ("<", "<=", ">", ">=", "=")
    ]
    conditions += [
        Categories(2, tuple(rng.permutation(3)[: rng.integers(1, 3)].tolist()), negated)
        for negated in (False, False, True)
    ]
    conditions += [Missing(int(rng.integers(3))), Words((int(rng.integers(3, 13)),), negated=True)]
    conditions += [Words(tuple(3 + word for word in words[0])), Words(joint, n_texts=2)]
    if on_labels:
        conditions += [HasLabel(label, int(rng.integers(2))) for label in range(3)]
    body = [conditions[index] for index in rng.integers(len(conditions), size=rng.integers(1, 4))]
    if ramp:
        index = int(rng.integers(2))
        body[-1] = Ramp(index, bound(index), float(rng.normal() * 5))
    return tuple(body)


def random_models(rng, table, labels):
    def figures():
        return tuple(rng.integers(-4, 9, 3).tolist())

    def scored(is_later):
        form = rng.choice(["plain", "ramp", "negated"])
        head = tuple(zip(rng.permutation(3)[: rng.integers(1, 4)].tolist(), figures(), strict=False))
        return ScoredRule(
            random_body(rng, table, is_later, form == "ramp"), head, 0, (0,) * len(head), form == "negated"
        )

    def plain(kind, label, on_labels=False, stops=False):
        return kind(random_body(rng, table, on_labels), label, int(rng.integers(2)), stops=stops)

    yield Scoreboard(
        table.features,
        labels,
        rules=tuple(scored(False) for _ in range(6)),
        needed=figures(),
        intercepts=tuple(rng.normal(size=3).tolist()),
        point=0.25,
        later_rules=(scored(True), scored(True)),
        provisional=figures(),
        at_least_one=bool(rng.integers(2)),
        strict=(int(rng.integers(3)),),
        overrides=tuple(plain(Override, label) for label in (0, 0, 1)),
    )
    lists = [RuleList((plain(Rule, n), plain(Rule, n)), Rule((), n, int(rng.integers(2)))) for n in range(3)]
    yield BinaryRelevanceModel(table.features, labels, tuple(lists))
    rules = tuple(plain(Rule, n % 3, True, n == 2) for n in range(8))
    yield MultiLabelDecisionList(table.features, labels, rules, tuple(Rule((), n, 0) for n in range(3)))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(chosen=st.lists(names, min_size=11, max_size=11, unique=True), seed=seeds)
def test_generated_models_with_awkward_names_come_back(fit, chosen, seed):
    rng = np.random.default_rng(seed)
    data = random_data(rng, chosen[:5], chosen[5:8], chosen[8:])
    training = Training(data, with_dates=True)
    for model in random_models(rng, training.table, training.labels):
        model.check()
        text = rules_text(ModelFile(origin=Origin("", {}), schema=training.schema, model=model))
        back = fit(text, data)
        expected = model.predict(training.table)
        assert (back.predict(data) == expected.labels).all(), text
        if isinstance(model, Scoreboard):
            assert (back.predict_proba(data) == expected.scores).all(), text


CORRECTED = """
at least one label: yes
late needs 5
  if size < 3: +5
lost needs 2, strictly  # Never as the closest.
if note mentions "Zebra" then lost +2
if size >= 4 then always lost
if size > 4 then never lost
if note mentions "won't" then never late
"""


def test_always_never_and_the_fallback(fit, small):
    model = fit(CORRECTED, small)
    assert rows_with(model, "late") == [1, 4, 5]
    assert rows_with(model, "lost") == [2, 3]
    assert [rule.covered for rule in model.model_.all_rules()] == [2, 1, 2, 1, 1]
    assert [rule.correct for rule in model.model_.overrides] == [1, 1, 0]
    assert model.explain(ROWS).query("row == 3")[["rule", "text"]].values.tolist() == [
        [3, "if size >= 4 then always lost"]
    ]
    assert "if size < 3: +5" in model.model_.text()
    assert mlrules.to_rules(fit(mlrules.to_rules(model), small)) == mlrules.to_rules(model)


def test_a_strict_bound_leaves_out_its_number_and_reads_as_written(fit, small):
    model = fit("late needs 1\nif size < 3 then late +1\nif size < 0 then late +1", small)
    assert rows_with(model, "late") == [0, 1]
    assert "if size < 0: +1" in mlrules.to_rules(model)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_saved_by_any_editor(encoding, fit, small):
    text = CORRECTED.replace('s "', "s\xa0“").replace('"', "”").replace("'", "’").replace("\n", "\r\n").upper()
    assert fit(text, small, encoding=encoding).model_ == fit(CORRECTED, small).model_


def test_lines_can_be_copied_from_show(fit, small):
    model = fit(CORRECTED, small)
    _, _, sections = model.model_.text().partition("\n\n")
    copied = fit(sections, small)
    assert copied.model_.needed == model.model_.needed
    assert records(copied) == records(model)


def test_never_beats_always_in_a_list(fit, small):
    text = "if size > 1 then late\notherwise not late\nif size = 1 then always late\nif route != air then never late"
    for learner in ("br_pos", "seco_pos"):
        assert rows_with(fit(text, small, learner=learner), "late") == [0, 2, 4]


def test_words_and_categories_that_training_lacks(fit, small, tmp_path, caplog):
    text = 'lost needs 1\nif route != air then late +1\nif route = ship and note mentions "boxx" then lost +1'
    mlrules.save_model(fit(f"{text}\nlate needs 1", small), tmp_path / "model.json")
    new = pd.DataFrame({"route": ["ship", "ship", "air"], "note": ["a Boxx", "box", "boxx"]})
    assert mlrules.load_model(tmp_path / "model.json").predict(new).tolist() == [[1, 1], [1, 0], [0, 0]]
    assert "line 3: no training row has 'boxx' in 'note'; did you mean 'box'?" in caplog.text


def test_only_what_is_left_out_is_fitted(fit, planted):
    model = fit("A needs 40\nif x > 0.7 then A +41\nif y > 0.8 then A ?\nif y < 0.3 then B", planted)
    assert model.model_.needed[0] == 40
    assert model.model_.rules[0].points == ((0, 41),)
    assert len(model.model_.rules) == 3
    assert (model.predict(planted) == planted.Y).all()


@pytest.mark.parametrize(
    ("learner", "text"),
    [
        ("scored_rules", "if x > 0.7 then A +60"),
        ("scored_rules", "A needs 100\nif x > 0.7 then A +120"),
        ("scored_rules", "if x > 0.7 then A ?\nlater rules:\nif [A] and y < 0.3 then B ?"),
        ("br_pos", "if x > 0.7 then A\notherwise not A"),
        ("seco_pos", "if x > 0.7 then A"),
        ("seco_both", "if x > 0.7 then A"),
    ],
)
def test_extending_keeps_the_given_rules_and_marks_the_rest(learner, text, fit, planted):
    model = fit(text, planted, extend=True, learner=learner)
    first, *others = [rule for rule in model.model_.all_rules() if rule.body and not rule.tests_labels()]
    assert first == fit(text, planted, learner=learner).model_.all_rules()[0]
    assert others
    assert all(rule.is_added for rule in others)
    assert (model.predict(planted) >= planted.Y).all()
    if learner != "seco_pos":  # It has no way to leave a row without labels.
        assert (model.predict(planted) == planted.Y).mean() > 0.98
    assert "(learned; covers" in model.model_.text()
    assert " learned; covers" in mlrules.to_rules(model)
    assert (fit(mlrules.to_rules(model), planted).predict(planted) == model.predict(planted)).all()


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("if sise > 3 then late +1", "did you mean 'size'"),
        ("if size > 3 then lots +1", "did you mean 'lost'"),
        ("if route = raill then late +1", "did you mean 'rail'"),
        ("if size > 3,5 then late +1", "like 1250.5"),
        ("if size > nan then late +1", "expected a number"),
        ("if size > 3 then late +1.5", "whole numbers"),
        ("if size > 3 then late +1, late +2", "twice"),
        ("if size > 3 than late +1", "needs 'then'"),
        ("if route = air or rail then late +1", "a rule for each"),
        ('if note mentions "op*en" then late +1', "that ends no word"),
        ('if note mentions "open" in its first 5 words then late +1', "first 12 words, not 5"),
        ('if note mentions "?" twice then late +1', "remove 'twice'"),
        ('if note mentions "open then late +1', "not closed"),
        ("if route > 3 then late +1", "holds categories"),
        ("if [lost] then late +1", "later rules"),
        ("if size > 3 then not late", "never LABEL"),
        ("size from 3 to 3 then late +1", "different ends"),
        ("size from 3 down to 4 then late +1", "swap the ends"),
        ("late needs 3", "line 2 already"),
        ("modle: scored rules", "did you mean 'model'"),
    ],
)
def test_a_mistake_gets_its_line_and_a_suggestion(line, hint, fit, small):
    with pytest.raises(InputError, match=f"my.rules: line 3: .*{hint}"):
        fit(f"# A comment\nlate needs 1\n{line}\n", small)
