"""The tables and figures of Nikoloski, Kocev and Džeroski."""

import math
from collections.abc import Iterator

import numpy as np

import mlrules
from mlrules.metrics import METRICS, evaluate_stored
from mlrules.models.tree import TreeModel
from mlrules.reading.loading import load_named
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph
from mlrules.report.pictures import picture
from mlrules.report.tables import protocol
from scripts.paper.evidence import Evidence, beside, published

METHODS = ("single", "complete", "pct")
MEASURES = (
    "average_precision",
    "coverage",
    "one_error",
    "ranking_loss",
    "macro_auroc",
    "macro_auprc",
    "weighted_auprc",
    "pooled_auprc",
)
AS_PUBLISHED = ("hamming_loss", *(f"clus_{measure}" for measure in MEASURES))


def blocks(evidence: Evidence) -> Iterator[Block]:
    study = evidence.trees
    yield Heading("Nikoloski, Kocev and Džeroski, reproduced", 1)
    yield Paragraph(
        "Cells read: ours / the paper's (gap). The paper's swapped columns are put right, and its scene "
        "rows are not comparable."
    )
    yield from map(Paragraph, protocol(study))
    yield from data_sets(evidence)
    if "emotions" in study.manifest.datasets:
        yield from figures(evidence)
    for title, kind in {"Table 2: single trees": "tree", "Table 3: random forests": "forest"}.items():
        rows = [
            [
                *map(Cell, (dataset, study.title(learner).partition(" ")[2])),
                *(
                    beside(*evidence.tree_scores.loc[(m, dataset, learner)], scale=100 if METRICS[m].is_share else 1)
                    for m in AS_PUBLISHED
                ),
            ]
            for dataset in study.manifest.datasets
            for learner in (f"{kind}_{method}" for method in ("flat", *METHODS))
        ]
        yield Heading(title)
        yield Paragraph("The measures as CLUS computes them; all but coverage in percent.")
        yield Grid(["Data set", "Hierarchy", *(METRICS[m.removeprefix("clus_")].title for m in AS_PUBLISHED)], rows, 2)
    yield from ties(evidence)


def data_sets(evidence: Evidence) -> Iterator[Block]:
    digits = {"train_examples": 0, "test_examples": 0, "descriptors": 0, "labels": 0, "cardinality": 2}
    rows = []
    for row in published("datasets").query("paper == 'hierarchy'").to_dict("records"):
        ours = [math.nan] * len(digits)
        if row["dataset"] in evidence.trees.manifest.datasets:
            data = load_named(row["dataset"], given_split=True)
            n_train = data.n_train or 0
            ours = [
                n_train,
                len(data) - n_train,
                len(data.feature_names),
                len(data.label_names),
                data.Y.sum() / len(data),
            ]
        rows.append(
            [
                Cell(row["dataset"]),
                *(beside(own, row[key], digits=n, scale=1) for own, (key, n) in zip(ours, digits.items(), strict=True)),
            ]
        )
    yield Heading("Table 1: the data sets")
    yield Grid(["Data set", "Training rows", "Test rows", "Features", "Labels", "Cardinality"], rows)


def figures(evidence: Evidence) -> Iterator[Block]:
    data = load_named("emotions", given_split=True)
    X, Y = (frame[: data.n_train] for frame in data.to_frames())
    shown = [name for name in X if "Peak" in name][:3]
    yield Heading("Figure 1: emotions' labels, and their feature rankings")
    rows = [[*(Cell(f"{x:g}") for x in X[shown].iloc[row]), *(Cell(str(y)) for y in Y.iloc[row])] for row in range(4)]
    yield Grid([*shown, *Y], rows, 0)
    ranking = mlrules.rank_features(X, Y, random_state=1)
    yield Paragraph("GENIE3 importances of the first four features. Each label's column is what gets clustered.")
    yield Grid(
        ["Feature", *Y],
        [[Cell(name), *(Cell(f"{value:.2f}") for value in ranking.loc[name])] for name in X.columns[:4]],
    )
    yield Heading("Figure 2: the hierarchies of emotions")
    models = {method: evidence.trees.example_model("emotions", f"tree_{method}")[0] for method in METHODS}
    found = {
        evidence.trees.title(f"tree_{m}").partition(" ")[2]: model.hierarchy
        for m, model in models.items()
        if isinstance(model, TreeModel)
    }
    yield picture(
        "emotions-hierarchies", "Learned from the training rows' feature rankings.", "hierarchies", found, Y.shape[1]
    )


def ties(evidence: Evidence) -> Iterator[Block]:
    """How much of a single tree's ranking measures is the order in which ties are broken."""
    study, names = evidence.trees, ("ranking_loss", "average_precision")
    as_clus, rng = [f"clus_{name}" for name in names], np.random.default_rng(0)
    rows = []
    for learner in (f"tree_{method}" for method in ("flat", *METHODS)):
        values = []
        for unit in filter(
            None, (study.store.read_unit(slot.key) for slot in study.fold_slots if slot.learner == learner)
        ):
            own = unit.arrays["order"]
            orders = [own, np.sort(own), *(rng.permutation(own) for _ in range(30))]
            by_order = np.array(
                [list(evaluate_stored(as_clus, unit.arrays | {"order": o}, "zero").values()) for o in orders]
            )
            textbook = list(evaluate_stored(names, unit.arrays, "zero").values())
            values.append(np.array([by_order[0], by_order[1], np.ptp(by_order[2:], axis=0), textbook]).T.ravel())
        rows.append([Cell(study.title(learner)), *(Cell(f"{100 * value:.1f}") for value in np.mean(values, axis=0))])
    yield Heading("Ties in single trees")
    yield Paragraph(
        "The same scores under different ways to break ties: CLUS's (depth-first for a hierarchy), the "
        "file's label order, "
        "the range over 30 random orders, and the textbook form, which no order changes. Means over the "
        "data sets, in percent."
    )
    ways = ("file order", "range", "textbook")
    yield Grid(["Learner", "Ranking loss: CLUS", *ways, "Average precision: CLUS", *ways], rows)
