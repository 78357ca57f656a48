"""Tables and figures at the size of a real study, through a real compiler."""

import re
import subprocess
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from pdfminer.high_level import extract_pages
from pdfminer.layout import LTChar, LTContainer

from mlrules.metrics import get_metric
from mlrules.models.hierarchy import from_groups
from mlrules.report.document import COLUMN, PAGE, Cell, Grid, Picture
from mlrules.report.figures.drawing import render
from mlrules.report.formats.latex import table_fragment
from mlrules.report.numbers import Style
from mlrules.report.render import Request, make_reports
from mlrules.report.sections.pictures import picture, rank_diagram
from mlrules.report.statistics.comparison import Method
from tests.report.test_report import as_json, scores
from tests.support import program, write

DATASETS = [f"{stem}-{n}" for n in range(5) for stem in ("emotions", "stackex_chess", "CAL500", "yeast", "água ą 标")]
SHORT = ["BR⁺", "SBR±?", "ML-kNN", "Scored rules", "Forest flat_MLC", "RAkEL", 'a "b" & 5%', "HOMER", "CC", "LP"]
GRID = [f"scored_rules[conditions_per_label={a}, max_conditions={b}]" for a in (2, 4, 8, 16, 32) for b in (1, 2, 3, 4)]


def big_study(learners, datasets=DATASETS, seed=0):
    """Learners that get better along the list, some steadily and some not. One cell is unfinished."""
    rng = np.random.default_rng(seed)
    noises = rng.choice([0.004, 0.05], len(learners))
    rows = ["dataset,learner,repeat,fold,metric,value"]
    for dataset in datasets:
        level = rng.uniform(0.15, 0.7)
        for index, learner in enumerate(learners):
            mean = level + 0.15 * index / len(learners) + noises[index] * rng.normal()
            quoted = learner.replace('"', '""')
            for fold in range(2 if (dataset, index) == (DATASETS[3], 2) else 3):
                values = {"micro_f1": mean + 0.01 * rng.normal(), "fit_seconds": 2 ** (index / 2 - 5) * (1 + fold)}
                values["hamming_loss"] = (1 - values["micro_f1"]) / 8
                rows += [f'{dataset},"{quoted}",0,{fold},{metric},{value}' for metric, value in values.items()]
    Path("study").mkdir(exist_ok=True)
    write("study/scores.csv", "\n".join(rows))
    return "study"


def compiled(folder, columns):
    """An article of all fragments under the folder, with nothing but the two packages. Gives its log."""
    inputs = [rf"\input{{{path.relative_to(folder).as_posix()}}}" for path in sorted(folder.glob("*/*.tex"))]
    preamble = rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}\extrafloats{{50}}"
    write(folder / f"{columns}.tex", "\n".join([preamble, r"\begin{document}Text.", *inputs, r"\end{document}"]))
    command = [program("pdflatex"), "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", columns]
    result = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout[-1500:]
    return result.stdout


def characters(item):
    if isinstance(item, LTChar):
        yield item
    elif isinstance(item, LTContainer):
        for part in item:
            yield from characters(part)


def printed(path):
    return [character for page in extract_pages(path) for character in characters(page)]


def test_25_data_sets_and_15_learners_fit_an_article_of_one_or_two_columns(cli):
    study = big_study(SHORT + GRID[:5])
    where = ["--tables", "paper/tables", "--figures", "paper/figures"]
    cli("report", study, *where, "--metric", "micro_f1", "--spread")
    cli("report", study, *where, "--metric", "hamming_loss", "--name", "w", "--test", "wilcoxon", "--missing", "worst")
    cli("report", study, *where, "--name", "c", "--control", "Scored rules", "--test", "bayes", "--digits", 1)
    fragments = {path.stem: path.read_text("utf-8") for path in Path("paper/tables").iterdir()}
    assert {"study-micro_f1", "study-micro_f1-pairs", "study-summary", "c-hamming_loss"} < fragments.keys()
    for name, text in fragments.items():
        assert text.count(r"\label{") == text.count(rf"\label{{tab:{name}}}") == text.count(r"\caption{") == 1
        assert not re.search("resizebox|scalebox", text)
    for columns in ("onecolumn", "twocolumn,a4paper"):
        log = compiled(Path("paper"), columns)
        assert not re.search("Overfull|Float too large|multiply", log), log
        letters = printed(f"paper/{columns}.pdf")
        assert min(letter.size if letter.matrix[0] else letter.width for letter in letters) >= 7
    assert not any(b"/Type3" in path.read_bytes() for path in Path("paper/figures").glob("*.pdf"))


def test_decimal_points_line_up_whatever_the_digits_and_the_weight(cli):
    texts = ["61.40", "5.123", "100.00", "-7.5*"]
    rows = [
        [Cell("row"), Cell(text, is_best=text == "100.00", aside="10.5"[index:2])] for index, text in enumerate(texts)
    ]
    Path("tables").mkdir()
    write("tables/t.tex", table_fragment(Grid(["a", "b"], rows, name="t", caption="C"), COLUMN, PAGE))
    compiled(Path(), "onecolumn")
    points = [letter.x0 for letter in printed("onecolumn.pdf") if letter.get_text() == "." and letter.size < 9]
    assert len(points) == 4
    assert np.ptp(points) < 0.05
    cli("report", scores({"d": {"a": [0.61404], "b": [0.61401], "c": [0.05], "e": [1]}}), "--output", "r.txt")
    lines = [line for line in Path("r.txt").read_text("utf-8").splitlines() if re.match(r"[abce] .*\d", line)]
    assert len({line.index(".") for line in lines[-4:]}) == 1


def text_boxes(figure_picture, size):
    """Of the texts that are drawn, and of the whole figure."""
    boxes = []

    def draw(room):
        figure = figure_picture.draw(room)
        figure.set_dpi(300)
        renderer = FigureCanvasAgg(figure).get_renderer()
        with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
            patch.setattr(Text, "draw", lambda text, _: boxes.append((text, text.get_window_extent(renderer))))
            figure.draw(renderer)
        boxes.append(figure)
        return figure

    render(Picture("", "", draw), size)
    figure = boxes.pop()
    return [(text.get_text(), box) for text, box in boxes if text.get_visible() and text.get_text()], figure


def assert_is_legible(figure_picture, size=COLUMN):
    boxes, figure = text_boxes(figure_picture, size)
    width, height = 72.27 * figure.get_size_inches()
    assert size.width - 0.1 < width <= size.width
    assert height <= size.height
    for text, box in boxes:
        assert figure.bbox.padded(1).contains(*box.p0) and figure.bbox.padded(1).contains(*box.p1), text
    for (one, first), (other, second) in combinations(boxes, 2):
        assert not first.padded(-0.5).overlaps(second.padded(-0.5)), (one, other)
    return [text for text, _ in boxes]


@pytest.mark.parametrize("method", [Method(), Method(test="wilcoxon"), Method(control="CC")], ids=["n", "w", "c"])
@pytest.mark.parametrize("learners", [SHORT + GRID, SHORT[5:], [f"m{n}" for n in range(29)] + ["CC"]], ids=len)
def test_diagrams_fit_their_width_without_overlapping_text(cli, learners, method):
    for datasets, size in ((DATASETS, COLUMN), (DATASETS[:1], COLUMN), (DATASETS, PAGE)):
        (report,) = make_reports(Request([Path(big_study(learners, datasets))], metrics=["micro_f1"], method=method))
        (diagram,) = rank_diagram(report.study, report.comparisons[0])
        names = [text for text in assert_is_legible(diagram, size) if "=" in text]
        assert len(set(names)) == len(set(learners) & set(GRID))


def test_charts_of_30_learners_are_legible_in_grey():
    learners = SHORT + [f"grid[C={n}]" for n in range(20)]
    points = {name: (0.01 * 1.5**index, 50 + index) for index, name in enumerate(learners)}
    grids = {name: [name] for name in learners}
    trade_off = picture("", "", "curves.trade_off", points, learners, "seconds to fit", "Micro F1, %", grids)
    values = [0.001, 0.01, 0.1, 1, 2, 3, 10, 100, 1000]
    curves = {name: {value: index + np.log(value) for value in values} for index, name in enumerate(learners)}
    against = picture(
        "", "", "curves.against_parameter", curves, {"BR": 1.0}, values, "C", "Hamming loss on the training rows, %"
    )
    for chart in (trade_off, against):
        assert set(learners) <= set(assert_is_legible(chart))
        lines = chart.draw(COLUMN).axes[0].lines
        assert len({(line.get_marker(), line.get_fillstyle()) for line in lines[:30]}) == 30


@pytest.mark.parametrize("n_labels", [4, 159])
def test_label_dependencies_are_legible(n_labels):
    labels = [f"TAG_some long label {n}" for n in range(n_labels)]
    counts = {kind: np.random.default_rng(0).poisson(0.3, (n_labels, n_labels)) for kind in ("full", "partial")}
    assert_is_legible(picture("", "", "labels.dependencies", labels, counts))


@given(st.lists(st.sampled_from([0.5, 0.50001, 0.500049, 0.50005, 0.5001, 0.4999999, 0.1, 1e-7, 0]), max_size=6))
def test_scores_print_alike_only_if_they_rank_alike(values):
    for name in ("micro_f1", "fit_seconds"):
        texts = Style().numbers(values, get_metric(name))
        for (a, text_a), (b, text_b) in combinations(zip(values, texts, strict=True), 2):
            assert np.sign(a - b) == np.sign(float(text_a) - float(text_b))


def test_chosen_digits_rank_as_they_print_and_a_row_of_ties_has_no_bold(cli):
    folder = scores({"close": {"a": [0.6141], "b": [0.6139]}, "clear": {"a": [0.5], "b": [0.7]}})
    assert as_json(cli, folder, "--digits", 1)["micro_f1"]["ranks"]["close"] == {"a": 1.5, "b": 1.5}
    text = cli("report", folder, "--digits", 1, "--format", "markdown").stdout
    assert re.search(r"\| b +\| +61\.4 \(1\.5\) \| +\*\*70\.0 \(1\)\*\* \|", text)
    text = cli("report", folder, "--no-percent", "--no-ranks", "--format", "markdown").stdout
    assert re.search(r"\| a +\| +\*\*0\.6141\*\* \| +0\.5000 \| +1\.50 \|", text)


def test_fragments_replace_only_our_own_files(cli):
    folder = scores({"d": {"a": [0.1], "b": [0.2]}})
    options = ["--name", "x", "--tables", "t"]
    cli("report", folder, *options)
    cli("report", folder, *options)
    write("t/x-summary.tex", "my own table")
    Path("t/x-micro_f1.tex").unlink()
    assert "--force" in cli("report", folder, *options, "--output", "r.md", status=2).stderr
    assert [path.name for path in Path("t").iterdir()] == ["x-summary.tex"]
    assert not Path("r.md").exists()


def test_an_author_adds_to_a_caption_and_turns_a_table_without_editing_it(cli):
    cli(
        "report",
        scores({d: {"a": [0.1], "b": [0.2]} for d in "de"}),
        "--name",
        "x",
        "--tables",
        "t",
        "--rows",
        "datasets",
    )
    assert "Data set &" in Path("t/x-micro_f1.tex").read_text()
    Path("own").mkdir()
    write("own/own.tex", r"{\def\captionstart{Ablation. }\def\captionend{ Mine.}\input{t/x-summary}}")
    compiled(Path(), "onecolumn")
    words = "".join(letter.get_text() for letter in printed("onecolumn.pdf"))
    assert (words.count("Ablation.Means"), words.count("Mine.")) == (1, 1)


@pytest.mark.parametrize("n_labels", [4, 101])
def test_hierarchies_are_legible(n_labels):
    hierarchy = from_groups([[0, 1], list(range(2, n_labels))], [f"some label {n}" for n in range(n_labels)])
    assert_is_legible(picture("", "", "labels.hierarchies", {"": hierarchy}, n_labels))
