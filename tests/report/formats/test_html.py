"""The report's page on paper, after Back, on wide and narrow screens, and its models."""

import json
import subprocess

import pytest
from msgspec.structs import replace

import mlrules
from mlrules.report.formats import html
from mlrules.report.sections.contents import Report
from mlrules.report.sections.models import why_no_model
from mlrules.report.statistics.comparison import Method, compare
from mlrules.report.study.loading import open_studies
from mlrules.store import Failure
from tests.export.test_page import browser  # noqa: F401
from tests.support import program, write

METRICS = [f"{mean}_{name}" for mean in ("micro", "macro") for name in ("f1", "precision", "recall")]
METRICS += ["subset_accuracy", "hamming_loss"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    X, Y = mlrules.load("planted").to_frames()
    X.join(Y)[:200].to_csv(folder / "d.csv", index=False)
    config = {
        "name": "page",
        "datasets": [{"name": name, "path": "d.csv", "labels": {"last": n}} for name, n in [("six", 6), ("two", 2)]],
        "learners": [
            "baseline",
            {"name": "lists", "learner": "br_pos"},
            {"name": "outside", "learner": "sklearn.tree.DecisionTreeClassifier"},
        ],
        "metrics": METRICS,
        "evaluation": {"folds": 2},
    }
    results = mlrules.run(write(folder / "c.yaml", json.dumps(config)), output=folder / "run", jobs=1)
    return open_studies(results.folder)[0]


@pytest.fixture(scope="module")
def address(study):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(html, "_source", lambda picture: "data:,")  # Drawing is slow, and tested elsewhere.
        text = html.to_html([Report(study, [compare(study, metric, Method()) for metric in METRICS])])
    path = study.store.folder / "report.html"
    path.write_text(text, encoding="utf-8")
    return path.as_uri()


@pytest.fixture
def page(browser, address):  # noqa: F811
    page, errors = browser.new_page(offline=True, viewport={"width": 380, "height": 700}), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(address)
    yield page
    page.close()
    assert not errors


def choose(page, dataset, learner):
    page.locator("#models-1 [data-key=dataset]").select_option(dataset)
    page.locator("#models-1 [data-key=learner]").select_option(learner)


def squeezed(text):
    return "".join(text.split())


def printed(page):
    command = [program("pdftotext"), "-raw", "-", "-"]
    return squeezed(subprocess.run(command, input=page.pdf(format="A4"), capture_output=True).stdout.decode())


def test_a_printout_has_every_cell_and_the_whole_model(page, study):
    choose(page, "six", study.title("lists"))
    # Marks that occur once, in cells so wide that no table fits the paper.
    marks = page.evaluate("""[...document.querySelectorAll("td:not(.name)")].map(
        (cell, position) => (cell.textContent = `x${String(position).padStart(36, "0")}`))""")
    text = printed(page)
    assert len(marks) > 150
    assert [mark for mark in marks if mark not in text] == []
    model = study.example_model("six", "lists").model
    assert all(squeezed(line.text) in text for section in model.sections() for line in section.lines)
    assert "outside:Foreign{" in text  # From the folded parameters.
    other_model = squeezed(study.title("lists") + " on two Fitted")
    assert ("onlythechosenmodel" in text, other_model in text) == (True, False)
    assert page.locator(".piece, details[open]").count() == 0

    page.get_by_label("Print every model").check()
    text = printed(page)
    assert ("onlythechosenmodel" in text, other_model in text, text.count("Howtoreadit")) == (False, True, 4)


def test_after_back_the_menus_name_what_is_shown(page, study):
    page.locator("#labels-1 select").select_option("two")
    choose(page, "two", study.title("lists"))
    page.get_by_label("Search").locator("visible=true").fill("rule 1")
    page.get_by_role("link", name="Setup").click()
    page.goto("about:blank")
    for step in (page.go_back, page.reload, page.go_back):
        step()
        assert page.locator("#labels-1 select").input_value() == page.inner_text("#labels-1 h3:visible") == "two"
        assert page.locator("#labels-1 tbody tr:visible").count() == 2
        assert page.inner_text("#models-1 .panel:visible > h3") == f"{study.title('lists')} on two"
        assert page.locator(".number:visible").all_inner_texts() == ["1"]


def test_the_summary_fits_a_wide_window_and_keeps_its_headers_on_a_phone(page):
    summary = page.locator(".scroll").first
    summary.evaluate("box => box.scrollLeft = 200")
    lefts = "row => [...row.cells].map(cell => cell.getBoundingClientRect().left)"
    assert summary.evaluate("box => box.scrollLeft") == 200
    assert summary.locator("tr").first.evaluate(lefts) == summary.locator("tr").last.evaluate(lefts)
    page.set_viewport_size({"width": 1100, "height": 900})
    assert summary.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_it_says_why_there_is_no_model_or_plot(page, study):
    choose(page, "six", study.title("outside"))
    assert "no forest or outside estimator" in page.inner_text(".about:visible")
    assert "in no plot against size: Baseline, outside." in page.inner_text("#rankings-1")
    choose(page, "six", study.title("lists"))
    assert "no rule of this model tests a label" in page.inner_text(".listing:visible .note:not(span)")


def test_a_missing_model_is_told_from_a_failed_one(study):
    slot = replace(study.manifest.slots[0], key="0" * 32)
    for slots, failures, reason in [
        ([], [], "not run"),
        ([slot], [], "unfinished"),
        ([slot], [Failure(slot, "oh")], ": oh"),
    ]:
        changed = type(study)(study.store, replace(study.manifest, slots=slots, failures=failures), study.scores)
        assert reason in why_no_model(changed, slot.dataset, slot.learner)
