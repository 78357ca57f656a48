"""The manual says what the product does."""

import inspect
import re
import shlex
import sqlite3
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import mlrules
from mlrules.metrics import Outcome, evaluate
from scripts import reference
from tests.support import ROOT, program, write

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("d[oa]*s/*.md")),
    *sorted(ROOT.glob("results/*.md")),
]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_commands(cli, page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return "".join(cli(*shlex.split(line, comments=True)[1:]).output for line in lines)


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_current(name):
    assert (ROOT / "docs" / name).read_text("utf-8") == reference.PAGES[name](), "run make docs"


def test_the_reference_explains_every_public_name_and_parameter():
    assert sorted(name for names in reference.SECTIONS.values() for name in names) == sorted(mlrules.__all__)
    for name in reference.SECTIONS["Estimators"]:
        estimator = getattr(mlrules, name)
        assert [key for key in estimator().get_params() if key not in inspect.getdoc(estimator)] == []


def test_both_routes_of_the_readme_run_and_give_its_model(cli):
    output = run_commands(cli, "README.md")
    (model,) = blocks("README.md", "text")
    assert all(line in output for line in model.splitlines())
    assert "In short: " in output
    assert Path("tables/tickets-summary.tex").is_file()


def test_the_first_study_ends_in_a_paper(cli):
    page = "docs/first-study.md"
    for name, kind in {"ridge.py": "python", "study.yaml": "yaml", "paper.tex": "latex"}.items():
        write(name, *blocks(page, kind))
    run_commands(cli, page)
    command = [program("pdflatex"), "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    for _ in range(2):  # The second time resolves the references.
        log = subprocess.run(command, capture_output=True, errors="replace", check=True).stdout
    assert not re.search("Overfull|undefined", log)


def test_the_example_of_learners_runs():
    names = {}
    exec(*blocks("docs/learners.md", "python"), names)
    assert names["chain"].predict(names["X"]).shape == names["Y"].shape


def test_the_examples_of_using_a_model_run(cli):
    cli("datasets", "sample")
    run_commands(cli, "docs/models.md")
    names = {}
    exec(*blocks("docs/models.md", "python"), names)
    assert names["tagged"].index.tolist() == pd.read_excel("tagged.xlsx").ticket_id.tolist()


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
@pytest.mark.parametrize(("written", "amount"), [("1,200.5", "{},200.5"), ("1.200,5", "{}.200,5")])
def test_the_lines_that_convert_text_let_the_query_agree_with_predict(dialect, written, amount):
    page = (ROOT / "docs" / "sql.md").read_text("utf-8")
    lines = dict(re.findall(rf"^\|[^|]*`{dialect}`[^|]*\| `(.*)` \| `(.*)` \|$", page, re.MULTILINE))
    rows = [(f"T-{i}", amount.format(1 + i * 7 % 28), f"{1 + i:02}/12/2024") for i in range(28)] + [("T-28", "", "")]
    frame = pd.DataFrame(rows, columns=["ticket_id", "amount", "created"])
    truth = frame.assign(large=[i * 7 % 28 > 10 for i in range(29)], late=[18 < i < 28 for i in range(29)])
    data = mlrules.load(truth, labels={"last": 2}, columns={"created": "date"})
    model = mlrules.make_learner("br_pos", pruning=False, random_state=1).fit(data)

    database = {"duckdb": duckdb, "sqlite": sqlite3}[dialect].connect(":memory:")
    database.execute("CREATE TABLE tickets (ticket_id TEXT, amount TEXT, created TEXT)")
    database.executemany("INSERT INTO tickets VALUES (?, ?, ?)", rows)
    view = blocks("docs/sql.md", "sql")[-1].replace("/* the line for amount */", lines[written])
    database.execute(view.replace("/* the line for created */", lines["31/12/2024"]))
    found = {name: labels for name, *labels in database.execute(mlrules.to_sql(model, dialect, "typed")).fetchall()}
    database.close()
    assert [found[name] for name in frame.ticket_id] == model.predict(frame).tolist() == data.Y.tolist()


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`([\w/]+(?:/|\.py))`", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    assert len(paths) > 40
    assert [path for path in paths if not (ROOT / "mlrules" / path).exists() and not (ROOT / path).exists()] == []


def test_the_worked_example_of_the_terms():
    truth = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 0, 0]])
    predicted = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [1, 1, 1, 0]])
    rows = {
        "Precision": "micro_precision",
        "Recall": "micro_recall",
        "F1": "micro_f1",
        "Macro": "macro_f1",
        "Hamming loss": "hamming_loss",
        "Subset accuracy": "subset_accuracy",
    }
    values = evaluate(rows.values(), Outcome(truth, predicted, predicted), "zero")
    text = (ROOT / "docs" / "terms.md").read_text("utf-8")
    for term, metric in rows.items():
        assert re.search(rf"^\| {term} \|.* {values[metric]:.0%} \|$", text, re.MULTILINE), term


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_sample_is_the_one_in_the_repository_and_replaces_nothing_else(cli):
    for _ in range(2):
        cli("datasets", "sample")
    for name in ("tickets.csv", "new_tickets.csv"):
        assert Path(name).read_text() == (ROOT / "datasets" / f"synthetic_{name}").read_text()
    Path("tickets.csv").unlink()
    write("new_tickets.csv", "my own tickets")
    assert "--force" in cli("datasets", "sample", status=2).stderr
    assert not Path("tickets.csv").exists()
