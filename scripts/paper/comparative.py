"""Our baselines beside their figures in the comparative study of Bogatinovski, Todorovski, Džeroski and Kocev."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mlrules.base.files import write_atomically
from mlrules.metrics import METRICS
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.sections import pictures
from mlrules.report.sections.protocol import protocol
from mlrules.report.sections.score_tables import summary_table
from mlrules.report.statistics.comparison import Method, compare
from mlrules.report.study.loading import Study, open_studies
from mlrules.report.study.published import read_published, with_published
from scripts.paper.evidence import PUBLISHED, beside, means_of, published
from scripts.paper.pages import NOTES, write_page
from scripts.paper.verdicts import signed_rank_test

# Our learners, and the study's names for the same methods.
COUNTERPARTS = {
    "br_logistic": "BR",
    "cc": "CC",
    "ecc": "ECCJ48",
    "lp": "LP",
    "rakel": "RAkEL2",
    "mlknn": "MLkNN",
    "homer": "HOMER",
    "forest_flat": "RFPCT",
}
LARGE_GAP = 0.1
LEVEL = 0.01


def paired_scores(study: Study) -> pd.DataFrame:
    """By metric, data set and our learner: `ours`, `theirs`, and the `median` of all the study's methods."""
    figures = published("comparative_study")
    ours_by_theirs = {theirs: ours for ours, theirs in COUNTERPARTS.items()}
    renamed = figures.assign(learner=figures.learner.map(ours_by_theirs)).dropna()
    scores = means_of(study).rename("ours").to_frame()
    scores["theirs"] = renamed.set_index(["metric", "dataset", "learner"]).value
    medians = figures.groupby(["metric", "dataset"]).value.median().rename("median")
    return scores.join(medians).sort_index()


def blocks(study: Study) -> Iterator[Block]:
    scores = paired_scores(study)
    micro_f1 = scores.loc["micro_f1"].dropna()
    yield Heading("The standard baselines beside a published study", 1)
    yield Paragraph(NOTES["comparative"]["introduction"])
    yield from map(Paragraph, protocol(study))
    yield from summary_table(study, [compare(study, metric, Method()) for metric in study.manifest.metrics])
    yield Heading("Scored rules beside the forest")
    yield Paragraph(
        f"On a data set, level means within {100 * LEVEL:.0f} point. The test is Wilcoxon's over the data sets, "
        "two-sided at 0.05, for each measure by itself."
    )
    for metric in study.manifest.metrics:
        yield Paragraph(beside_the_forest(metric, scores.ours[metric].unstack("learner")))
    yield from mean_gaps(study, scores)
    yield from large_gaps(study, micro_f1)
    yield Heading("Among all the published methods")
    everyone = with_published(study, read_published(PUBLISHED / "comparative_study.csv"))
    yield from pictures.rank_diagram(everyone, compare(everyone, "micro_f1", Method(missing="worst")))
    yield Heading("Every figure")
    yield Paragraph(f"Cells read: ours / the study's (gap), in percent. {MISSING} is a run that it did not finish.")
    for metric in study.manifest.metrics:
        rows = []
        for dataset in study.manifest.datasets:
            cells = (scores.loc[(metric, dataset, learner)] for learner in COUNTERPARTS)
            rows.append([Cell(dataset), *(beside(cell.ours, cell.theirs) for cell in cells)])
        yield Heading(METRICS[metric].title, 3)
        yield Grid(["Data set", *map(study.title, COUNTERPARTS)], rows)


def beside_the_forest(metric: str, means: pd.DataFrame) -> str:
    """Where scored rules are behind the forest, level with it and ahead, from data sets × learners."""
    sign = 1 if METRICS[metric].higher_is_better else -1
    leads = (sign * (means.scored_rules - means.forest_flat)).dropna().round(12).sort_values()
    is_ahead, one_sided = signed_rank_test(leads)
    p_value = 2 * one_sided
    if p_value < 0.05:
        standing = "are ahead of the forest" if is_ahead else "are behind the forest"
    else:
        standing = "cannot be told from the forest"
    sentences = [
        f"{METRICS[metric].title}: scored rules {standing} (p = {p_value:.2g}); in the mean they are "
        f"{100 * abs(leads.mean()):.1f} points {'better' if leads.mean() > 0 else 'worse'}."
    ]
    groups = {"Behind": leads < -LEVEL, "Level": leads.abs() <= LEVEL, "Ahead": leads > LEVEL}
    for title, is_in_group in groups.items():
        if is_in_group.any():
            listed = ", ".join(f"{dataset} ({100 * lead:+z.1f})" for dataset, lead in leads[is_in_group].items())
            sentences.append(f"{title} on {is_in_group.sum()}: {listed}.")
    return " ".join(sentences)


def mean_gaps(study: Study, scores: pd.DataFrame) -> Iterator[Block]:
    metrics = study.manifest.metrics
    gaps = (scores.ours - scores.theirs).groupby(["learner", "metric"]).mean()
    rows = []
    for learner, counterpart in COUNTERPARTS.items():
        figures = [Cell(f"{100 * gaps[learner, metric]:+z.1f}") for metric in metrics]
        rows.append([Cell(study.title(learner)), Cell(counterpart), *figures])
    yield Heading("Mean gaps")
    header = ["Ours", "The study's", *(METRICS[metric].title for metric in metrics)]
    yield Grid(header, rows, n_names=2, caption="Ours less theirs, in points.")


def _cause(cell: pd.Series) -> str:
    """A key of the causes in notes.toml."""
    if cell.theirs < cell["median"] - LARGE_GAP <= cell.ours:
        return "outlier"
    return "ahead" if cell.ours > cell.theirs else "behind"


def large_gaps(study: Study, micro_f1: pd.DataFrame) -> Iterator[Block]:
    large = micro_f1[(micro_f1.ours - micro_f1.theirs).abs() > LARGE_GAP]
    by_cause: dict[str, list[list[Cell]]] = {}
    for (dataset, learner), cell in large.iterrows():
        median = Cell(f"{100 * cell['median']:.1f}")
        row = [Cell(dataset), Cell(study.title(learner)), beside(cell.ours, cell.theirs), median]
        by_cause.setdefault(_cause(cell), []).append(row)
    yield Heading(f"Micro F1 gaps above {100 * LARGE_GAP:.0f} points")
    yield Paragraph(f"There are {len(large)} among {len(micro_f1)} figures.")
    header = ["Data set", "Learner", "Ours / theirs (gap)", "Median of the study's methods"]
    for cause, text in NOTES["comparative"]["causes"].items():
        if cause in by_cause:
            yield Grid(header, by_cause[cause], n_names=2, caption=text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.paper.comparative", description=__doc__)
    parser.add_argument("run", type=Path, help="the results of configs/comparative-study.yaml")
    parser.add_argument("--output", type=Path, default=Path("results"))
    options = parser.parse_args()
    (study,) = open_studies(options.run)
    write_page(options.output, "comparative-study", blocks(study))
    write_atomically(options.output / "scores" / "comparative-study.csv", study.store.scores_path.read_bytes())


if __name__ == "__main__":
    main()
