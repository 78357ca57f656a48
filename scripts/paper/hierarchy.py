"""The tables and figures of Nikoloski, Kocev and Džeroski."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import mlrules
from mlrules.metrics import METRICS, evaluate_stored
from mlrules.reading.loading import load_named
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.sections.pictures import picture
from mlrules.report.sections.protocol import protocol
from mlrules.report.statistics.significance import friedman, rank_rows
from scripts.paper.evidence import Evidence, beside, means_of, published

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
    """The page, in the paper's order."""
    study = evidence.trees
    yield Heading("Nikoloski, Kocev and Džeroski, reproduced", 1)
    yield Paragraph(
        f"Cells read: ours / the paper's (ours less the paper's). {MISSING} marks a value that we lack. The paper's "
        "swapped columns are put right. claims.md judges its claims."
    )
    yield from map(Paragraph, protocol(study))
    yield from data_sets(evidence)
    if "emotions" in study.manifest.datasets:
        yield from figures(evidence)
    yield from performance(evidence, "Table 2: single trees", "tree")
    yield from performance(evidence, "Table 3: random forests", "forest")
    yield from average_ranks(evidence)
    yield from ties(evidence)


def _learners(kind: str) -> list[str]:
    """The flat and the hierarchical learners of a kind, "tree" or "forest"."""
    return [f"{kind}_{method}" for method in ("flat", *METHODS)]


def _hierarchy_title(evidence: Evidence, learner: str) -> str:
    """The learner's title without its first word, which tells a tree from a forest."""
    _, _, hierarchy = evidence.trees.title(learner).partition(" ")
    return hierarchy


def performance(evidence: Evidence, title: str, kind: str) -> Iterator[Block]:
    """The scores of the trees or of the forests, beside the paper's."""
    rows = []
    for dataset, learner in product(evidence.trees.manifest.datasets, _learners(kind)):
        is_comparable = dataset not in _not_comparable()
        row = [Cell(dataset if is_comparable else f"{dataset}*"), Cell(_hierarchy_title(evidence, learner))]
        for metric in AS_PUBLISHED:
            scores = evidence.tree_scores.loc[(metric, dataset, learner)]
            scale = 100 if METRICS[metric].is_share else 1
            if is_comparable:
                row.append(beside(scores.ours, scores.theirs, scale=scale))
            else:
                row.append(Cell(f"{scale * scores.ours:.1f}"))
        rows.append(row)
    yield Heading(title)
    yield Paragraph(
        "The measures as CLUS computes them; all but coverage in percent. Rows with * have only our values, since the "
        "paper's were scored on 121 other rows and cannot be compared."
    )
    yield Grid(["Data set", "Hierarchy", *map(measure_title, AS_PUBLISHED)], rows, n_names=2)


@cache
def _not_comparable() -> set[str]:
    return set(published("hierarchy_performance").query("not comparable").dataset)


def measure_title(metric: str) -> str:
    return METRICS[metric.removeprefix("clus_")].title


def average_ranks(evidence: Evidence) -> Iterator[Block]:
    """The paper's four methods, and then the same among the controls."""
    scores = evidence.tree_scores.dropna()
    yield Heading("Average ranks and tests")
    yield Paragraph(
        "The paper counts which method is best in each measure. Here the methods are ranked on each data set, with 1 "
        "for the best, and Friedman's test says whether their average ranks differ by more than chance. "
        "Among nine tests, one p below 0.05 is not unusual by chance."
    )
    for kind in ("tree", "forest"):
        learners = _learners(kind)
        ours, theirs = (_ranks(scores[side], AS_PUBLISHED, learners) for side in ("ours", "theirs"))
        rows = []
        for learner in learners:
            cells = [beside(ours.at[learner, c], theirs.at[learner, c], digits=2, scale=1) for c in ours.columns]
            rows.append([Cell(_hierarchy_title(evidence, learner)), *cells])
        p_values = [Cell(f"{ours.at['p', metric]:.3f} / {theirs.at['p', metric]:.3f}") for metric in AS_PUBLISHED]
        rows.append([Cell("Friedman's p"), *p_values, Cell("")])
        caption = f"{kind.capitalize()}s on {', '.join(scores.index.unique('dataset'))}, by CLUS's measures."
        yield Grid(["Hierarchy", *map(measure_title, AS_PUBLISHED), "All nine"], rows, caption=caption)

    textbook = ("hamming_loss", *MEASURES)
    controls = evidence.controls
    for kind in ("tree", "forest"):
        learners = [name for name in controls.manifest.learners if name.startswith(kind)]
        ranks = _ranks(means_of(controls), textbook, learners)
        rows = [[Cell(name), *(Cell(f"{rank:.2f}") for rank in ranks.loc[name])] for name in learners]
        rows.append([Cell("Friedman's p"), *(Cell(f"{ranks.at['p', metric]:.3f}") for metric in textbook), Cell("")])
        caption = (
            f"{kind.capitalize()}s among the controls: means over {controls.manifest.evaluation['repeats']} seeds on "
            f"{', '.join(controls.manifest.datasets)}, by the textbook measures."
        )
        yield Grid(["Learner", *map(measure_title, textbook), "All nine"], rows, caption=caption)


def _ranks(scores: pd.Series, metrics: Sequence[str], learners: list[str]) -> pd.DataFrame:
    """Learners × metrics, with the column "all" for the mean and the row "p" for Friedman's test."""
    columns = {}
    for metric in metrics:
        ranks = rank_rows(scores[metric].unstack()[learners].to_numpy(), METRICS[metric].higher_is_better)
        test = friedman(ranks) if len(ranks) > 1 else None
        columns[metric] = [*ranks.mean(axis=0), test.p_value if test else 1.0]
    table = pd.DataFrame(columns, index=[*learners, "p"])
    return table.assign(all=table.loc[learners].mean(axis=1))


def data_sets(evidence: Evidence) -> Iterator[Block]:
    """The sizes of the data sets, beside the paper's."""
    decimals = {"train_examples": 0, "test_examples": 0, "descriptors": 0, "labels": 0, "cardinality": 2}
    rows = []
    for theirs in published("datasets").query("paper == 'hierarchy'").to_dict("records"):
        dataset = theirs["dataset"]
        ours = _sizes(dataset) if dataset in evidence.trees.manifest.datasets else {}
        row = [Cell(dataset)]
        for key, digits in decimals.items():
            row.append(beside(ours.get(key, math.nan), theirs[key], digits=digits, scale=1))
        rows.append(row)
    yield Heading("Table 1: the data sets")
    yield Grid(["Data set", "Training rows", "Test rows", "Features", "Labels", "Cardinality"], rows)


def _sizes(dataset: str) -> dict[str, float]:
    data = load_named(dataset, given_split=True)
    n_train = data.n_train or 0
    return {
        "train_examples": n_train,
        "test_examples": len(data) - n_train,
        "descriptors": len(data.feature_names),
        "labels": len(data.label_names),
        "cardinality": data.Y.sum() / len(data),
    }


def figures(evidence: Evidence) -> Iterator[Block]:
    """The paper's worked example: from emotions' rows to feature rankings to hierarchies."""
    data = load_named("emotions", given_split=True)
    X, Y = (frame[: data.n_train] for frame in data.to_frames())
    shown = [name for name in X if "Peak" in name][:3]
    yield Heading("Figure 1: emotions' labels, and their feature rankings")
    rows = []
    for row in range(4):
        features = [Cell(f"{value:g}") for value in X[shown].iloc[row]]
        labels = [Cell(str(value)) for value in Y.iloc[row]]
        rows.append(features + labels)
    yield Grid([*shown, *Y], rows, n_names=0)

    ranking = mlrules.rank_features(X, Y, random_state=1)
    yield Paragraph("GENIE3 importances of the first four features. Each label's column is what gets clustered.")
    rows = []
    for name in X.columns[:4]:
        importances = [Cell(f"{value:.2f}") for value in ranking.loc[name]]
        rows.append([Cell(name), *importances])
    yield Grid(["Feature", *Y], rows)

    yield Heading("Figure 2: the hierarchies of emotions")
    hierarchies = {}
    for method in METHODS:
        learner = f"tree_{method}"
        model = evidence.trees.example_model("emotions", learner).model
        if model:
            hierarchies[_hierarchy_title(evidence, learner)] = model.label_hierarchy()
    caption = "Learned from the training rows' feature rankings."
    yield picture("emotions-hierarchies", caption, "labels.hierarchies", hierarchies, len(Y.columns))


def ties(evidence: Evidence) -> Iterator[Block]:
    """How much of a single tree's ranking measures is the order in which ties are broken."""
    study = evidence.trees
    rng = np.random.default_rng(0)
    rows = []
    for learner in _learners("tree"):
        units = [study.store.read_unit(slot.key) for slot in study.fold_slots if slot.learner == learner]
        means = np.mean([_by_tie_breaking(unit.arrays, rng) for unit in units if unit], axis=0)
        rows.append([Cell(study.title(learner)), *(Cell(f"{100 * mean:.1f}") for mean in means)])
    yield Heading("Ties in single trees")
    yield Paragraph(
        "The same scores under different ways to break ties: CLUS's (depth-first for a hierarchy), "
        "the file's label order, the range over 30 random orders, and the textbook form, "
        "which no order changes. Means over the data sets, in percent."
    )
    ways = ("file order", "range", "textbook")
    yield Grid(["Learner", "Ranking loss: CLUS", *ways, "Average precision: CLUS", *ways], rows)


def _by_tie_breaking(arrays: dict[str, np.ndarray], rng: np.random.Generator) -> list[float]:
    """One fold's values for the columns of the table of ties."""

    def score(metric: str, order: np.ndarray) -> float:
        return evaluate_stored([metric], arrays | {"order": order}, "zero")[metric]

    clus_order = arrays["order"]
    file_order = np.sort(clus_order)
    random_orders = [rng.permutation(clus_order) for _ in range(30)]
    values = []
    for textbook in ("ranking_loss", "average_precision"):
        as_clus = f"clus_{textbook}"
        by_chance = [score(as_clus, order) for order in random_orders]
        values.append(score(as_clus, clus_order))
        values.append(score(as_clus, file_order))
        values.append(max(by_chance) - min(by_chance))
        values.append(score(textbook, clus_order))
    return values
