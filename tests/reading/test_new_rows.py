"""A row's prediction depends on that row alone."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlrules
from tests.support import write

CELLS = {
    "when": ["01/02/2024", "11/03/2024", "13/01/2024", "01/13/2024", "2024-09-01", "", "soon"],
    "amount": ["1.5", "900", "1,200", "2,5", "1.200", "", "n/a", "3 kg", "$4"],
    "share": ["30%", "80%", "0.3", "80", "1,5%", ""],
    "code": ["1", "1.0", "2", "01", "x", "X", ""],
    "items": ["a, b", "b; c", "['a']", "a", "c", ""],
}
rows = st.fixed_dictionaries({name: st.sampled_from(cells[:2] * 4 + cells) for name, cells in CELLS.items()})


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 360, 400), "D")
    amount, share, code = rng.random(400) * 2000, rng.integers(0, 100, 400), rng.choice(["1", "2", "x"], 400)
    items = rng.choice(["a, b", "b, c", "a", "c"], 400)
    X = pd.DataFrame({"when": days.strftime("%m/%d/%Y"), "amount": [f"{value:.2f}" for value in amount]})
    X = X.assign(share=[f"{value}%" for value in share], code=code, items=items)
    Y = {"late": days.month > 6, "big": amount > 800, "high": share > 50, "one": code == "1"}
    frame = X.assign(**Y, has_a=["a" in cell for cell in items])
    data = mlrules.load(frame, {"last": 5}, columns={"when": "date", "code": "nominal", "items": "list"})
    fitted = mlrules.make_learner("br_pos", random_state=1).fit(data)
    assert {fitted.model_.features[index].column for index in fitted.model_.used_features()} == set(CELLS)
    return fitted


def labels_or_refusal(model, some):
    try:
        return model.predict(pd.DataFrame(some)).tolist()
    except mlrules.InputError:
        return None


@given(st.lists(rows, min_size=2, max_size=4))
def test_a_row_gets_the_same_labels_alone_and_beside_any_others(model, some):
    alone = [labels_or_refusal(model, [row]) for row in some]
    for size in range(2, len(some) + 1):
        together = labels_or_refusal(model, some[:size])
        for labels, own in zip(together or [], alone, strict=False):
            assert own in (None, [labels])


USUAL = {name: cells[0] for name, cells in CELLS.items()}


@pytest.mark.parametrize(
    ("column", "cell", "words"),
    [("when", "13/01/2024", "day_first"), ("amount", "2,5", "decimal_comma"), ("share", "0.3", "30% for 0.3")],
)
def test_a_cell_in_another_style_is_refused_with_its_line(model, cli, column, cell, words):
    mlrules.save_model(model, "m.json")
    pd.DataFrame([USUAL | {column: ""}, USUAL | {column: cell}]).to_csv("new.csv", index=False)
    message = cli("predict", "m.json", "new.csv", status=2).stderr
    assert f"line 3: column {column!r}" in message and words in message
    if column != "share":
        cli("predict", "m.json", "new.csv", "--column", f"{column}={words}")


def test_a_bare_share_in_a_frame_is_refused_too(model):
    with pytest.raises(mlrules.InputError, match="'share'"):
        model.predict(pd.DataFrame([USUAL | {"share": 0.3}]))


def test_a_code_is_known_as_pandas_writes_it(model):
    predicted = model.predict_frame(pd.DataFrame([USUAL | {"code": code} for code in ("1", "1.0", "2.0")]))
    assert predicted["one"].tolist() == [1, 1, 0]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_blank_rows_get_a_prediction_too(model, cli, ending):
    mlrules.save_model(model, "m.json")
    frame = pd.DataFrame([USUAL, {}, USUAL | {"code": "2"}])
    getattr(frame, "to_csv" if ending == "csv" else "to_excel")(f"new.{ending}", index=False)
    assert pd.read_csv(io.StringIO(cli("predict", "m.json", f"new.{ending}").stdout))["one"].tolist() == [1, 0, 0]


@pytest.mark.parametrize("learner", ["scored_rules", "br_pos", "tree_flat"])
@pytest.mark.parametrize("form", [lambda days: days, lambda days: (days - pd.Timestamp("1899-12-30")).days])
def test_no_learner_tests_a_date_unless_it_is_asked_for(learner, form):
    days = pd.date_range("2023-01-01", periods=200, freq="2D")
    frame = pd.DataFrame({"x": np.arange(200) % 7, "order date": form(days), "y": np.arange(200) >= 100})

    def tested(**options):
        fitted = mlrules.make_learner(learner, random_state=1).fit(mlrules.load(frame, {"last": 1}, **options)).model_
        return {fitted.features[index].name for index in fitted.used_features()}

    assert "order date" not in tested()
    assert "order date" in tested(columns={"order date": "date"})


def test_many_blank_tags_are_a_question_whose_answer_the_model_keeps(cli):
    write("d.csv", "x,tags\n" + "".join(f"{row * 7 % 41},{['a', 'b', '', 'none'][row % 4]}\n" for row in range(40)))
    fit = ["fit", "d.csv", "--tag-column", "tags", "--output", "m.json", "--holdout", "0"]
    assert "--blank-tags none" in cli(*fit, status=2).stderr
    assert "--blank-tags" in cli("describe", "d.csv", "--tag-column", "tags").stdout
    for answer, n_rows in {"none": 40, "unknown": 30}.items():
        assert f"on {n_rows} rows" in cli(*fit, "--blank-tags", answer).stderr
        assert f"{n_rows} rows" in cli("evaluate", "m.json", "d.csv").stdout
