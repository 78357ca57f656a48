"""HTML in a real browser, and LaTeX through a real compiler."""

import json
import subprocess
from pathlib import Path

import pytest

import mlrules
from mlrules.report.document import COLUMN
from mlrules.report.figures.curves import trade_off
from mlrules.report.statistics.comparison import Method, compare
from mlrules.report.statistics.pairs import groups
from mlrules.report.study.loading import open_studies
from tests.support import program, write

HOSTILE = r"</script><b>$\x$ & 100%_[a]^ 标签 é λ≤β"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents")
    X, Y = mlrules.load("planted").to_frames()
    X.join(Y.rename(columns={"cause": HOSTILE}))[:300].to_csv(folder / "d.csv", index=False)
    config = {
        "name": HOSTILE,
        "datasets": ["planted", {"name": HOSTILE, "path": "d.csv", "labels": {"last": 6}}],
        "learners": ["baseline", {"name": HOSTILE, "learner": "sbr_pos_abstain"}, "tree_complete"],
        "metrics": ["micro_f1", "hamming_loss", "train_micro_f1"],
        "evaluation": {"folds": 2, "whole_data": True},
    }
    return mlrules.run(write(folder / "c.yaml", json.dumps(config)), output=folder / "run", jobs=1).folder


def test_the_page_works_offline(cli, results):
    executable = program("chromium", "chromium-browser", "google-chrome")
    cli("report", results, "--output", "r.html")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-background-networking"])
        page, requests, errors = browser.new_page(offline=True, viewport={"width": 380, "height": 700}), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(Path("r.html").resolve().as_uri())
        assert page.inner_text("h1") == HOSTILE
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")

        rankings = page.locator("#rankings-1")
        rankings.get_by_label("Metric").select_option("Hamming loss")
        assert rankings.locator("h3:visible").all_inner_texts() == ["Hamming loss (lower is better)"]
        for _ in range(2):
            rankings.get_by_role("button", name="Average rank").click()
        assert rankings.locator("td:visible").first.inner_text() == "Baseline"
        assert rankings.locator(".spread:visible").count() == 6
        rankings.get_by_label("Standard deviation").uncheck()
        assert rankings.locator(".spread:visible").count() == 0

        page.locator("#labels-1 select").select_option(HOSTILE)
        assert HOSTILE in page.locator("#labels-1 td:visible").all_inner_texts()
        models = page.locator("#models-1")
        for key in ("dataset", "learner"):
            models.locator(f"[data-key={key}]").select_option(HOSTILE)
        models.locator("#finder select:visible").select_option("locally_implied")
        titles = models.locator("#rules h4:visible").all_inner_texts()
        assert titles
        assert all(title.startswith("locally_implied") for title in titles)
        models.get_by_label("Search").locator("visible=true").fill("<b>")
        rules = models.locator("li .text:visible").all_inner_texts()
        assert rules
        assert all(f"[{HOSTILE}]" in rule for rule in rules)
        assert models.locator("img:visible").count() == 1
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not errors


def test_the_latex_compiles(cli, results):
    executable = program("pdflatex")
    cli("report", results, "--format", "latex", "--output", "out put/my report.tex")
    text = Path("out put/my report.tex").read_text("utf-8")
    assert r"\toprule" in text
    assert r"\textbf{" in text
    assert len(list(Path().rglob("*.png"))) == len(list(Path().rglob("*.pdf"))) == text.count(r"\includegraphics") > 8
    command = [executable, "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "my report.tex"]
    compiled = subprocess.run(command, cwd="out put", capture_output=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-1500:]


def test_an_unknown_file_type_is_refused(cli, results):
    assert ".html" in cli("report", results, "--output", "r.pdf", status=2).stderr
    assert not Path("r.pdf").exists()


def test_a_learner_keeps_its_mark_when_another_is_absent():
    everyone, points = ["a", "b", "c"], {"a": (1, 1), "b": (2, 2), "c": (3, 3)}
    full, part = (
        trade_off(COLUMN, own, everyone, "", "", {name: [name] for name in own}).axes[0].lines[-1]
        for own in (points, {"c": (3, 3)})
    )
    assert (full.get_color(), full.get_marker()) == (part.get_color(), part.get_marker())


def test_subsets_are_ranked_afresh_and_training_scores_flatter(cli, results):
    options = ["--learner", "baseline", "--learner", "tree_complete", "--dataset", "planted", "--format", "json"]
    metrics = json.loads(cli("report", results, *options).stdout)["runs"][0]["metrics"]
    assert metrics["micro_f1"]["average_ranks"] == {"tree_complete": 1, "baseline": 2}
    test, training = (metrics[name]["means"]["planted"]["tree_complete"] for name in ("micro_f1", "train_micro_f1"))
    assert test < training
    assert "did you mean 'baseline'" in cli("report", results, "--learner", "baselin", status=2).stderr


def test_the_diagrams_bars_join_exactly_the_pairs_that_do_not_differ(tmp_path):
    rows = (
        f"d{d},{name},0,0,micro_f1,{value}" for d in range(12) for name, value in zip("abcd", (4, 3, 2, 1), strict=True)
    )
    write(tmp_path / "scores.csv", "\n".join(["dataset,learner,repeat,fold,metric,value", *rows]))
    (study,) = open_studies(tmp_path)

    def bars(*method):
        return ["".join(group) for group in groups(compare(study, "micro_f1", Method(*method)))]

    assert bars(0.05) == ["ab", "bc", "cd"]  # The distance is 1.35.
    assert bars(0.001) == ["ab", "bc", "cd"]  # 1.98
    assert bars(0.0001) == ["abc", "bcd"]
    assert bars(0.05, "wilcoxon") == []
