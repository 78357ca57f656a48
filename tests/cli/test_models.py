"""fit, show, predict and init."""

import io
import re
import shlex
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mlrules
from mlrules.data.table import Table
from mlrules.models.file import decode_model
from tests.support import FIXTURES, ROOT, SAVED_LEARNERS, write, write_config

TICKETS = ROOT / "datasets" / "synthetic_tickets.csv"
READING = ["--tag-column", "tags", "--column", "subject=words"]
NEW = "ticket_id,plan,hours_waiting,subject\n007,team,1,the service is down\n=1+1,gold,,asking for a refund\n"


@pytest.fixture
def model(cli):
    cli("fit", TICKETS, *READING, "--learner", "sbr_pos_abstain", "--output", "m.json")
    return "m.json"


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"ticket_id": str}, keep_default_na=False)


@pytest.mark.parametrize("name", SAVED_LEARNERS)
def test_every_learner_is_saved_shown_and_explained(cli, name):
    small = ["--param", "n_trees=3", "--param", "ranking_trees=2"] * name.startswith("forest")
    cli("fit", TICKETS, *READING, "--learner", name, *small, "--output", "m.json")
    assert "urgent" in cli("show", "m.json").stdout
    assert "urgent" in cli("show", "m.json", "--label", "Urgent", "--format", "markdown").stdout
    predicted = table(cli("predict", "m.json", TICKETS, "--explain"))
    X, Y = mlrules.load(TICKETS, {"tag_column": "tags"}, columns={"subject": "words"}).to_frames()
    loaded = mlrules.load_model("m.json")
    direct = mlrules.make_learner(name, **loaded.get_params()).fit(X, Y)
    np.testing.assert_array_equal(predicted[Y.columns], direct.predict(X))
    np.testing.assert_array_equal(loaded.predict_proba(X), direct.predict_proba(X))
    for label in Y:
        assert predicted.explanation.str.contains(f"(?:^|\\| ){label}: ").tolist() == (predicted[label] == 1).tolist()


def test_predict_matches_by_name_and_explains_label_conditions(cli, model):
    result = cli("predict", model, write("new.csv", NEW.replace("plan", "Plan")), "--explain")
    rows = table(result)
    assert rows.ticket_id.tolist() == ["007", "'=1+1"]
    assert rows[["outage", "urgent", "refund"]].to_numpy().tolist() == [[1, 1, 0], [0, 0, 1]]
    assert re.search(
        r'urgent: rule \d+ \(.*\[outage\] then urgent\); \[outage\] by rule \d+ \(if subject mentions "down"',
        rows.explanation[0],
    )
    assert (
        "needs the column 'plan'"
        in cli("predict", model, write("new.csv", NEW.replace("plan", "tier")), status=2).stderr
    )
    assert (
        "line 2: column 'hours_waiting'"
        in cli("predict", model, write("new.csv", NEW.replace(",1,", ",soon,")), status=2).stderr
    )


def test_output_formats(cli, model):
    for name in ("o.csv", "o.tsv", "o.xlsx", "o.arff"):
        cli("predict", model, write("new.csv", NEW), "--explain", "--scores", "--output", name)
        data = mlrules.load(name, {"names": ["outage", "refund"]})
        assert data.Y.tolist() == [[1, 0], [0, 1]]
        assert "refund score" in data.feature_names
    cell = openpyxl.load_workbook("o.xlsx").active["A3"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_nothing_is_overwritten(cli, model):
    new = write("new.csv", NEW)
    cli("predict", model, new, "--output", new, status=2)
    cli("fit", "planted", "--output", new, status=2)
    cli("init", "--output", new, status=2)
    assert new.read_text() == NEW
    assert (
        "no features"
        in cli("fit", write("d.csv", "id,t\n1,a\n2,b"), "--tag-column", "t", "--output", model, status=2).stderr
    )
    assert "urgent" in cli("show", model).stdout


def test_words_are_learned_from_the_training_rows_alone(cli):
    write("train.csv", "text,y\n" + "good day,1\nbad day,0\n" * 5)
    write("test.csv", "text,y\n" + "secret good,1\n" * 5)
    entry = "{name: d, train: train.csv, test: test.csv, labels: {last: 1}, columns: {text: words}}"
    cli("run", write_config("br_pos", f"[{entry}]", splitter="given"), "--jobs", 1)
    (unit,) = Path("results/c/units").iterdir()
    assert [f.word[1] for f in decode_model(np.load(unit)["model.json"]).model.features] == ["bad"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "is damaged"),
        (lambda text: "[1]", "not an mlrules-model file"),
        (lambda text: text.replace('"format_version": 3', '"format_version": 99'), "upgrade mlrules"),
        (lambda text: re.sub(r'"index": \d+', '"index": 99999', text), "the model is damaged"),
    ],
)
def test_damaged_and_newer_models(cli, model, damage, message):
    write(model, damage(Path(model).read_text()))
    assert message in cli("show", model, status=2).stderr


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("release-0.2.0/models/*.json")), ids=lambda path: path.stem)
@settings(max_examples=20)
@given(
    st.floats(0, 1, exclude_max=True),
    st.sampled_from(["-1", "0", "1", "7", "1e400", "10000000000000000000000", "0.5", "[]", "null"]),
)
def test_a_changed_number_gives_an_input_error_or_a_model_that_works(path, where, new):
    text = path.read_text()
    numbers = list(re.finditer(r"(?<=[ \[,:])-?[0-9][0-9.e-]*(?=[,\]\n}])", text))
    number = numbers[int(where * len(numbers))]
    with suppress(mlrules.InputError):
        model = decode_model((text[: number.start()] + new + text[number.end() :]).encode()).model
        rows = Table(np.zeros((2, len(model.features))), model.features)
        assert all(reason.row < len(model.predict(rows).labels) for reason in model.reasons(rows))
        assert str(model)


def test_init_writes_a_config_that_runs(cli):
    assert "guessed" in cli("init", ROOT / "datasets" / "weather.csv", "--output", "sub/c.yaml").stderr
    assert "weather" in cli("run", "sub/c.yaml", "--dry-run").stdout
    cli("init")
    assert "planted" in cli("run", "study.yaml", "--dry-run").stdout


def test_the_tutorial(cli):
    """Runs its commands, and checks that each line shown as output really is."""
    blocks = re.findall(
        r"```(sh|text|diff|python)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text("utf-8"), re.DOTALL
    )
    assert len(blocks) > 6
    for kind, block in blocks:
        if kind == "sh":
            output = "".join(cli(*shlex.split(line)[1:]).output for line in block.splitlines())
        elif kind == "python":
            exec(block, {})
            assert 0 < len(pd.read_csv("to_review.csv")) < len(pd.read_csv("tagged.csv"))
        elif kind == "diff":
            old, new = (line[1:] for line in block.splitlines())
            rules = Path("tickets.rules").read_text("utf-8")
            assert old in rules
            write("tickets.rules", rules.replace(old, new))
        else:
            assert all(" ".join(line.split()) in " ".join(output.split()) for line in block.splitlines())


@pytest.mark.parametrize(
    ("cell", "new", "expected"),
    [
        ("{i}.100,50", "x;z\n30.000;a\n3.000;b", [1, 0]),
        ("{i},5", "x\n30,5\n1,5", [1, 0]),
        ("{i:02}/12/2024", "x\n01/12/2024", [0]),
        ("{i} kg", "x\n30\n2", [1, 0]),
        ("{i} kg", "x\n500 g", "but its numbers are in kg"),
        ("{i}.100,50", "x,z\n30.000,a", [1]),
    ],
)
def test_new_rows_are_read_with_the_habits_of_the_training_file(cli, cell, new, expected):
    write("d.csv", "x;y\n" + "".join(f"{cell.format(i=i)};{int(i > 20)}\n" for i in range(1, 31)))
    asked = ["--column", "x=date"] * ("/" in cell)
    cli("fit", "d.csv", "--labels", "y", *asked, "--learner", "tree_flat", "--output", "m.json")
    result = cli("predict", "m.json", write("new.csv", new), status=2 * isinstance(expected, str))
    assert expected in result.stderr if isinstance(expected, str) else table(result).y.tolist() == expected


def test_a_label_that_nothing_speaks_for_is_not_predicted(cli):
    write("d.csv", "x,fraud\n" + "".join(f"{row % 7},{int(row % 5 == 0)}\n" for row in range(350)))
    cli("fit", "d.csv", "--labels", "fraud", "--output", "m.json")
    assert "so it is never predicted" in cli("show", "m.json").stdout
    assert not table(cli("predict", "m.json", "d.csv")).fraud.any()


def test_skipped_rows_get_a_warning_unless_an_identifier_lines_the_output_up(cli, model):
    rows = ["plan,hours_waiting,subject", "team,1,down", "plan,hours_waiting,subject", "free,2,refund"]
    notices = cli("predict", model, write("new.csv", "\n".join(rows))).stderr
    assert "skipped: line 3" in notices
    assert "does not line up" in notices
    with_ids = "\n".join(map("{},{}".format, ["ticket_id", "a", "ticket_id", "b"], rows))
    assert "does not line up" not in cli("predict", model, write("new.csv", with_ids)).stderr
