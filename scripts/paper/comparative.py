"""Our baselines beside their figures in the comparative study of Bogatinovski, Todorovski, Džeroski and Kocev."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mlrules.base.files import write_atomically
from mlrules.metrics import METRICS, evaluate_stored
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.sections import pictures
from mlrules.report.sections.protocol import protocol
from mlrules.report.sections.score_tables import summary_table
from mlrules.report.statistics.comparison import Method, compare
from mlrules.report.study.loading import Study, open_studies
from mlrules.report.study.published import read_published, with_published
from scripts.paper.evidence import PUBLISHED, beside, means_of, published
from scripts.paper.pages import NOTES, write_page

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


def paired_scores(study: Study) -> pd.DataFrame:
    """By metric, data set and our learner: `ours`, `theirs`, and the `median` of all the study's methods."""
    figures = published("comparative_study")
    ours_by_theirs = {theirs: ours for ours, theirs in COUNTERPARTS.items()}
    renamed = figures.assign(learner=figures.learner.map(ours_by_theirs)).dropna()
    scores = means_of(study).rename("ours").to_frame()
    scores["theirs"] = renamed.set_index(["metric", "dataset", "learner"]).value
    medians = figures.groupby(["metric", "dataset"]).value.median().rename("median")
    return scores.join(medians).sort_index()


def micro_f1_with_as_many_labels(study: Study, dataset: str, learner: str) -> float:
    """If each fold's highest scores were predicted, as many for a row as the training rows have labels."""
    summary = study.manifest.datasets[dataset]
    values = []
    for slot in study.fold_slots:
        unit = study.store.read_unit(slot.key) if (slot.dataset, slot.learner) == (dataset, learner) else None
        if unit:
            truth, scores = unit.arrays["truth"], unit.arrays["scores"]
            n_in_training = summary["cardinality"] * summary["instances"] - truth.sum()
            n_wanted = round(len(truth) * n_in_training / (summary["instances"] - len(truth)))
            threshold = np.sort(scores, axis=None)[-n_wanted]
            arrays = unit.arrays | {"predicted": ((scores >= threshold) & (scores > 0)).astype(np.uint8)}
            values.append(evaluate_stored(["micro_f1"], arrays, "zero")["micro_f1"])
    return float(np.mean(values))


def blocks(study: Study) -> Iterator[Block]:
    scores = paired_scores(study)
    micro_f1 = scores.loc["micro_f1"].dropna()
    micro_f1 = micro_f1.assign(recut=[micro_f1_with_as_many_labels(study, *cell) for cell in micro_f1.index])
    yield Heading("The standard baselines beside a published study", 1)
    yield Paragraph(NOTES["comparative"]["introduction"])
    yield from map(Paragraph, protocol(study))
    yield from summary_table(study, [compare(study, metric, Method()) for metric in study.manifest.metrics])
    yield from mean_gaps(study, scores, micro_f1)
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


def mean_gaps(study: Study, scores: pd.DataFrame, micro_f1: pd.DataFrame) -> Iterator[Block]:
    metrics = study.manifest.metrics
    gaps = (scores.ours - scores.theirs).groupby(["learner", "metric"]).mean()
    recut_gaps = (micro_f1.recut - micro_f1.theirs).groupby("learner").mean()
    rows = []
    for learner, counterpart in COUNTERPARTS.items():
        figures = [*(gaps[learner, metric] for metric in metrics), recut_gaps[learner]]
        rows.append([Cell(study.title(learner)), Cell(counterpart), *(Cell(f"{100 * gap:+z.1f}") for gap in figures)])
    yield Heading("Mean gaps")
    yield Grid(
        ["Ours", "The study's", *(METRICS[metric].title for metric in metrics), "Micro F1, recut"],
        rows,
        n_names=2,
        caption="Ours less theirs, in points. Recut takes our stored scores, and moves the threshold until it "
        "predicts as many labels for a row as the training rows have.",
    )
    yield Paragraph(NOTES["comparative"]["means"])


def _cause(dataset: str, learner: str, cell: pd.Series) -> str:
    """A key of the causes in notes.toml."""
    gap = cell.ours - cell.theirs
    if cell.theirs < cell["median"] - LARGE_GAP <= cell.ours:
        return "outlier"
    if gap < 0 and cell.theirs - cell.recut < -gap / 2:
        return "threshold"
    return NOTES["comparative"]["gaps"].get(f"{dataset}/{learner}", "unknown")


def large_gaps(study: Study, micro_f1: pd.DataFrame) -> Iterator[Block]:
    large = micro_f1[(micro_f1.ours - micro_f1.theirs).abs() > LARGE_GAP]
    by_cause: dict[str, list[list[Cell]]] = {}
    for (dataset, learner), cell in large.iterrows():
        others = [Cell(f"{100 * cell[column]:.1f}") for column in ("recut", "median")]
        row = [Cell(dataset), Cell(study.title(learner)), beside(cell.ours, cell.theirs), *others]
        by_cause.setdefault(_cause(dataset, learner, cell), []).append(row)
    yield Heading(f"Micro F1 gaps above {100 * LARGE_GAP:.0f} points")
    yield Paragraph(f"There are {len(large)} among {len(micro_f1)} figures.")
    header = ["Data set", "Learner", "Ours / theirs (gap)", "Ours, recut", "Median of the study's methods"]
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
