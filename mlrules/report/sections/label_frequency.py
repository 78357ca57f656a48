"""F1 on rare, middling and frequent labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlrules.base.text import count
from mlrules.metrics import get_metric
from mlrules.report.document import Cell, Grid
from mlrules.report.numbers import Style
from mlrules.report.sections.caveats import caption_caveats, threshold_remark
from mlrules.report.sections.score_tables import lowest
from mlrules.report.study.loading import LabelCounts, Study

BANDS = ["rare", "middling", "frequent"]


def by_band(counts: LabelCounts) -> pd.DataFrame:
    """Bands × the mean `f1` of their labels, the mean `share` of rows that have one, and their number, `labels`.

    The bands are the thirds of the labels that occur. Labels that are equally frequent stay together.
    """
    labels = pd.DataFrame({"true": counts.true, "predicted": counts.predicted, "hits": counts.hits})
    labels = labels[labels.true > 0]
    labels = labels.assign(f1=2 * labels.hits / (labels.true + labels.predicted), share=labels.true / counts.n_rows)
    thirds = (len(BANDS) * (labels.true.rank() - 0.5) // len(labels)).astype(int)
    bands = labels.groupby(np.array(BANDS)[thirds])
    return bands.agg(f1=("f1", "mean"), share=("share", "mean"), labels=("f1", "size"))


def frequency_bands(study: Study) -> dict[str, dict[str, pd.DataFrame]]:
    """By data set and learner, where all learners with predictions finished and three labels occur."""
    counts = study.label_counts
    learners = [name for name in study.manifest.learners if any(name == learner for _, learner in counts)]
    bands = {}
    for dataset in study.manifest.datasets:
        cells = [counts.get((dataset, learner)) for learner in learners]
        if cells and all(cell and np.count_nonzero(cell.true) >= len(BANDS) for cell in cells):
            bands[dataset] = {learner: by_band(counts[dataset, learner]) for learner in learners}
    return bands


def frequency_table(study: Study, style: Style) -> Iterator[Grid]:
    """A row for each learner and a column for each band, as means over the data sets."""
    bands = frequency_bands(study)
    if not bands:
        return
    learners = list(next(iter(bands.values())))
    means = {
        learner: pd.concat([of_dataset[learner] for of_dataset in bands.values()]).groupby(level=0).mean()
        for learner in learners
    }
    metric = get_metric("macro_f1")
    header = ["Learner"]
    columns = [[Cell(study.title(learner)) for learner in learners]]
    shares = means[learners[0]].share
    for band in BANDS:
        if band in shares:
            values = [style.as_ranked(means[learner].f1.get(band, np.nan), metric) for learner in learners]
            header.append(f"{band.capitalize()} ({100 * shares[band]:.3g}%)")
            columns.append(list(map(Cell, style.numbers(values, metric), lowest([-value for value in values]))))
    where = f"on {next(iter(bands))}" if len(bands) == 1 else f"over {count(len(bands), 'data set')}"
    brief = (
        f"Mean F1{style.unit(metric)} {where}, for each third of a data set's labels by frequency, "
        "with all folds pooled. In brackets, the mean share of rows that have such a label."
    )
    caption = " ".join([brief, *threshold_remark(study, [metric]), *caption_caveats(study, learners, bands)])
    rows = [list(row) for row in zip(*columns, strict=True)]
    yield Grid(header, rows, name=f"{study.manifest.name}-label-frequency", caption=caption, brief=brief)
