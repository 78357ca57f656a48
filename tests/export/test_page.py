"""show: the page, what it says of a model's making, and its output files."""

import re
import shutil
from pathlib import Path

import pytest

import mlrules
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature
from mlrules.data.words import word_feature
from mlrules.export.page import page_text
from mlrules.models.condition import Categories, Ramp, Threshold, Words
from mlrules.models.file import ModelFile, Origin, read_model
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule
from tests.export.test_opening import judged
from tests.support import FIXTURES, write

MODELS = FIXTURES / "release-0.1.0" / "models"
MARKUP = '</script><img src="x" onerror="alert(1)">{{ 7 }}&amp;'


@pytest.fixture(scope="module")
def browser():
    programs = filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"]))
    executable = next(programs, None) or pytest.skip("chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a model's page on a narrow screen. It must load nothing else, and raise no error."""
    page, requests, errors = browser.new_page(offline=True, viewport={"width": 380, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    path = tmp_path / "model.html"

    def open_page(file):
        path.write_text(page_text(file), encoding="utf-8")
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        return page

    yield open_page
    page.close()
    assert (set(requests), errors) == ({path.as_uri()}, [])


def test_scored_rules_are_drawn_and_searched_and_names_stay_text(visit):
    features = (Feature("kg"), Feature("unused"), Feature(MARKUP))
    rules = (
        ScoredRule((Ramp(0, 20, 10),), ((0, 40),), 50, (25,)),
        ScoredRule((Threshold(2, ">", 1),), ((0, -10), (1, 5)), 40, (4, 30)),
    )
    never = (Override((Threshold(0, ">", 99),), 1, 0),)
    model = Scoreboard(
        features, ("light", MARKUP), rules, (20, 5), (0, 0), 0.1, overrides=never, frequencies=(0.2, 0.3)
    )
    origin = Origin("ScoredRules", {"price": MARKUP}, data=MARKUP, n_rows=90)
    page = visit(ModelFile(origin=origin, schema=Schema.of(features), model=model))
    assert page.locator("img").count() == 0
    assert page.locator("h3").all_inner_texts() == ["light", MARKUP]
    assert f"It reads 2 columns: kg, {MARKUP}." in page.inner_text("#purpose")
    light = page.locator("section").first
    needed, ramp, step = (bar.bounding_box()["width"] for bar in light.locator(".points .bar").all())
    assert (needed / ramp, step / ramp) == pytest.approx((20 / 40, 10 / 40), abs=0.01)
    assert light.get_by_role("img").get_attribute("aria-label") == "40 points up to 10, 0 from 20 on"
    assert light.locator(".record").all_inner_texts() == ["covers 50, precision 50%", "covers 40, present in 10%"]

    numbers = page.locator(".number:visible")
    for query, expected in [("KG", "13"), ("light", "12"), ("rule 2", "22"), ("unused", ""), ("", "1232")]:
        page.get_by_label("Search").fill(query)
        assert numbers.all_inner_texts() == list(expected)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_role("button", name="Show all").wait_for()
    assert numbers.all_inner_texts() == ["3", "2"]
    page.get_by_label("Search").fill("<img")
    assert page.locator("mark").all_inner_texts() == ["<img"]
    assert page.locator("img").count() == 0


def films(n_more_labels=0):
    """Rules 1 to 5 under three labels. Each further label has ten of them."""
    rating = Feature("rating", "nominal", ("R", "PG", "PG-13"))
    features = (rating, *(word_feature("plot", word) for word in ("man", "woman", "soldier*")))
    more = [f"Genre {number}" for number in range(n_more_labels)]
    rules = [
        ScoredRule((Categories(0, (0,)),), ((0, 9), (1, 4)), 50, (25, 9)),
        ScoredRule((Categories(0, (1,)),), ((1, 5),), 50, (25,)),
        ScoredRule((Categories(0, (2,)), Words((1,))), ((0, 3),), 50, (25,)),
        ScoredRule((Words((2,)),), ((2, 8),), 5, (4,)),
        ScoredRule((Words((3,)),), ((0, 7),), 50, (25,)),
    ]
    rules += [ScoredRule((Words((2,)),), ((3 + n // 10, 2),), 50, (25,)) for n in range(10 * n_more_labels)]
    labels = ("Action", "Dramas", "Romantic Dramas", *more)
    n_labels = len(labels)
    model = Scoreboard(features, labels, tuple(rules), (8,) * n_labels, (0,) * n_labels, 0.1)
    schema = Schema((Column.of(rating), Column.of(Feature("plot", "text"))))
    return ModelFile(origin=Origin("ScoredRules", {}, judgement=judged(labels)), schema=schema, model=model)


def shown(page):
    return "".join(page.locator(".number:visible").all_inner_texts())


def test_the_search_matches_whole_words_counts_rules_and_marks_the_hits(visit):
    page = visit(films())
    searches = [
        ("man", "3", ["man"]),  # Neither "woman" nor the heading "Romantic".
        ("rating = R", "11", ["rating = R"] * 2),
        ("rating=pg", "2", ["rating = PG"]),
        ("man rating", "3", ["rating", "man"]),
        ('"man rating"', "", []),
        ("soldiers", "5", ["soldier*"]),
        ("wom", "", []),
        ("wom*", "4", ["woman"]),
        ("dramas", "21", []),
        ("too few rows to judge", "4", []),
    ]
    for query, numbers, marks in searches:
        page.get_by_label("Search").fill(query)
        assert (shown(page), page.locator("mark").all_inner_texts()) == (numbers, marks), query
        assert page.get_by_role("status").inner_text().startswith(f"Showing {len(set(numbers))} of 5 rules")


def test_back_and_reload_show_the_rules_that_the_box_asks_for(visit):
    page = visit(films())
    box = page.get_by_label("Search")
    box.press_sequentially("woman")
    page.goto("about:blank")
    for step in (page.go_back, page.reload):
        step()
        assert (box.input_value(), shown(page)) == ("woman", "4")
    page.go_back()
    page.get_by_role("button", name="Show all").wait_for(state="hidden")
    assert (box.input_value(), shown(page)) == ("", "153214")


def test_on_a_phone_a_tapped_label_comes_into_view_and_the_box_stays_wide(visit):
    page = visit(films(20))
    assert page.locator("#labels a:visible").count() == 12
    page.get_by_role("button", name="List all 23 labels").click()
    page.get_by_role("link", name="Romantic Dramas").click()
    page.get_by_role("button", name="Show all").wait_for()
    finder, title = page.locator("#finder").bounding_box(), page.locator("h3:visible").bounding_box()
    assert page.locator(".held-out:visible").inner_text() == "On unseen rows: precision 75%, recall 75%"
    assert finder["y"] == 0
    assert finder["height"] <= title["y"] < 250
    assert page.get_by_label("Search").bounding_box()["width"] > 190
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")


def test_the_search_is_one_key_away(visit):
    page = visit(films(20))
    for key in ("Tab", "/"):
        page.keyboard.press(key)
        page.keyboard.type("man")
        assert shown(page) == "3"
        page.keyboard.press("Escape")
        assert page.get_by_label("Search").input_value() == ""
        page.get_by_role("link").first.focus()


def test_a_printout_is_short_light_and_says_if_it_is_filtered(visit):
    page = visit(films(40))

    def brightness():
        return page.evaluate("Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])")

    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.emulate_media(media="print")
    assert brightness() == 255
    assert page.locator("#labels a:visible").count() == 43
    assert not page.locator("#finder").is_visible()
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) in range(2, 11)  # For 406 lines of rules.
    page.emulate_media(media="screen")
    page.get_by_label("Search").fill("man")
    page.emulate_media(media="print")
    assert page.inner_text("#finder").strip() == "This printout is filtered. Showing 1 of 405 rules with “man”."


@pytest.mark.parametrize("name", ["baseline", "br_both", "pcr", "sbr_gibbs", "sbr_y_default", "seco_both"])
def test_every_kind_of_model_has_all_its_lines(visit, name):
    file = read_model(MODELS / f"{name}.json")
    lines = [line.text for section in file.model.sections() for line in section.lines]
    assert visit(file).locator(".text:visible").all_inner_texts() == lines


def test_a_search_in_a_tree_keeps_the_way_to_what_it_finds(visit):
    file = read_model(MODELS / "tree_single.json")
    lines = file.model.sections()[-1].lines
    deepest = max(lines, key=lambda line: line.depth)
    page = visit(file)
    page.get_by_label("Search").fill(deepest.text)
    shown = page.locator("section").last.locator("li:visible")
    assert 0 < shown.count() < len(lines)
    assert {int(row.get_attribute("data-depth")) for row in shown.all()} == set(range(deepest.depth + 1))


@pytest.mark.parametrize("name", ["baseline", "pcr", "seco_both"])
def test_the_label_menu_shows_what_show_gives_for_that_label(visit, name):
    file = read_model(MODELS / f"{name}.json")
    page = visit(file)
    for position, label in enumerate(file.model.labels):
        page.get_by_label("Label", exact=True).select_option(label)
        lines = [line.text for section in file.model.sections(position) for line in section.lines]
        assert page.locator(".text:visible").all_inner_texts() == lines


def test_the_label_menu_shows_the_leaves_that_predict_the_label(visit):
    file = read_model(MODELS / "tree_single.json")
    model, page = file.model, visit(file)
    for position, label in enumerate(model.labels):
        page.get_by_label("Label", exact=True).select_option(label)
        tree, needed = model.trees[0], model.thresholds[position]
        leaves = filter(tree.is_leaf, range(len(tree.weight)))
        n_leaves = sum(tree.frequencies(leaf).get(position, 0) >= needed for leaf in leaves)
        assert page.locator("li:visible", has_text="covers").count() == n_leaves


def test_a_reader_is_warned_if_no_more_rows_are_wholly_right_than_by_the_baseline():
    file = films()
    assert "as suggestions" not in page_text(file)
    file.origin.judgement.baseline["subset_accuracy"] = 0.6
    assert "as suggestions" in page_text(file)


def test_corrections_are_part_of_the_making():
    file = read_model(MODELS / "br_pos.json")
    file.origin = Origin("X", {}, forbidden={"route": (), "note": ("wet",)}, min_precision={"claim": 0.9})
    assert "Forbidden: route, 1 word of note. Least precision asked for: claim 0.9." in page_text(file)


def test_python_gives_the_commands_page(cli):
    path = MODELS / "seco_pos.json"
    assert mlrules.to_html(mlrules.load_model(path)) == cli("show", path, "--format", "html").stdout


@pytest.mark.parametrize("name", ["m.txt", "m.md", "m.html", "m.rules"])
def test_show_says_how_a_model_was_made_and_replaces_only_its_own_output(cli, name):
    show = ["show", MODELS / "br_pos.json", "--output", name]
    cli(*show)
    cli(*show)
    text = Path(name).read_text(encoding="utf-8")
    assert "160 rows of train" in " ".join(text.split())
    if name != "m.rules":  # It has a header of its own.
        assert all(part in text for part in ["mlrules 0.1.0", "random_state=1", "number in kg"])
    assert text.startswith("<!DOCTYPE html>") == (name == "m.html")
    write(name, "my notes\n")
    assert "--force" in cli(*show, status=2).stderr
    assert Path(name).read_text() == "my notes\n"
    cli(*show, "--force")


def test_show_keeps_edited_rules_and_refuses_what_it_cannot_do(cli):
    model = shutil.copy(MODELS / "br_pos.json", "m.json")
    write("m.rules", cli("show", model, "--format", "rules").stdout + "# checked\n")
    assert "--force" in cli("show", model, "--output", "m.rules", status=2).stderr
    assert "--format" in cli("show", model, "--output", "m.pdf", status=2).stderr
    assert "--label" in cli("show", model, "--format", "rules", "--label", "damage", status=2).stderr
    assert "is an input" in cli("show", model, "--format", "text", "--output", model, "--force", status=2).stderr
