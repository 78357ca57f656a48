"""How far our figures lie from the papers', beside how far they move with the seed."""

from collections.abc import Iterator

import pandas as pd

from mlrules.metrics import DEFAULT_METRICS, METRICS
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from scripts.paper.evidence import LARGE, SMALL, Evidence, beside, means_of
from scripts.paper.hierarchy import AS_PUBLISHED, measure_title
from scripts.paper.pages import NOTES

_BESIDE_SEEDS = ["Gap on the reseeded cells", "Between our seeds"]


def _mean(values: pd.Series, digits: int = 2) -> Cell:
    return Cell(f"{values.mean():.{digits}f}" if values.notna().any() else MISSING)


def _gap_cells(gaps: pd.Series, moves: pd.Series) -> list[Cell]:
    """The sizes of the gaps, and the mean gap and the mean move where there is a second seed."""
    has_both = gaps.notna() & moves.notna()
    sizes = [f"{value:.2f}" if gaps.notna().any() else MISSING for value in (gaps.mean(), gaps.median(), gaps.max())]
    return [Cell(str(gaps.count())), *map(Cell, sizes), _mean(gaps[has_both]), _mean(moves[has_both])]


def rule_scores(evidence: Evidence) -> Iterator[Block]:
    """Tables 8 to 10 of the rules paper, by measure and by learner."""
    scores = 100 * evidence.rule_scores
    gaps = (scores.ours - scores.theirs).abs()
    moves = (scores.ours - scores.reseeded).abs()
    yield Heading("Agreement with the rules paper")
    yield Paragraph(
        f"A gap is the distance between our score and the paper's, in percentage points. Over all {gaps.count():,} "
        f"published scores that we can compute, the mean gap is {gaps.mean():.2f} and the median {gaps.median():.2f}. "
        + NOTES["readings"]
    )
    yield Paragraph(
        "The learners draw random numbers, so even an exact copy of the authors' program would leave gaps. "
        "To show their size, we ran ten of the learners again on the small sets, on the same folds with another seed. "
        "The last two columns set the gap on those cells beside the distance between our own two runs."
    )
    rows = [[Cell(METRICS[name].title), *_gap_cells(gaps[name], moves[name])] for name in DEFAULT_METRICS]
    rows.append([Cell("All eight"), *_gap_cells(gaps, moves)])
    yield Grid(["Measure", "Cells", "Mean gap", "Median", "Largest", *_BESIDE_SEEDS], rows)

    rows = []
    datasets = gaps.index.get_level_values("dataset")
    for learner in evidence.rules.manifest.learners:
        is_learner = gaps.index.get_level_values("learner") == learner
        on_small, on_large = (is_learner & datasets.isin(names) for names in (SMALL, LARGE))
        figures = [_mean(gaps[on_small]), _mean(moves[on_small]), _mean(gaps[on_large])]
        rows.append([Cell(evidence.rules.title(learner)), *figures])
    yield Grid(
        ["Learner", "Mean gap, small sets", "Between our seeds", "Mean gap, large sets"],
        rows,
        caption="By learner, over all eight measures.",
    )


def theta(evidence: Evidence) -> Iterator[Block]:
    """What one of the inferred readings does to BR±."""
    as_in_text = means_of(evidence.studies["rules-paper-theta"])
    rows = []
    for dataset in evidence.small.manifest.datasets:
        cell = ("micro_f1", dataset, "br_both")
        scores = evidence.rule_scores.loc[cell]
        rows.append([Cell(dataset), beside(scores.ours, scores.theirs), beside(as_in_text[cell], scores.theirs)])
    yield Grid(
        ["Data set", "min_remaining 0.05, inferred", "0.01, from the text"],
        rows,
        caption="One inferred reading is the share of the rows that a ± list may leave uncovered. Cells give BR±'s "
        "micro F1: ours / the paper's (ours less the paper's).",
    )


def rule_statistics(evidence: Evidence) -> Iterator[Block]:
    """Tables 5 to 7 of the rules paper."""
    cells = evidence.rule_statistics

    def distance(other: pd.Series) -> pd.Series:
        """In points for a share, and otherwise in percent of the larger value."""
        larger = pd.concat([cells.ours, other], axis=1).max(axis=1)
        unit = larger.where(~cells.name.str.startswith("share") & (larger > 0), 1)
        return 100 * (cells.ours - other).abs() / unit

    gaps, moves = distance(cells.value), distance(cells.reseeded)
    groups = {
        "Sizes (columns 1 to 6)": "(rules|conditions)_per",
        "Shares of conditions and rules (7 to 10)": "share_(label|rules)_",
        "Shares of labels (11 to 13)": "share_rulesets",
        "Numbers of rules (Table 7)": "total_rules",
    }
    rows = []
    for title, pattern in groups.items():
        is_chosen = cells.name.str.match(pattern)
        rows.append([Cell(title), *_gap_cells(gaps[is_chosen], moves[is_chosen])])
    yield Grid(
        ["Statistic", "Cells", "Mean gap", "Median", "Largest", *_BESIDE_SEEDS],
        rows,
        caption="The model statistics of Tables 5 to 7. Gaps in shares are in points, and the others in percent of the "
        "larger value. Each cell comes from a single model, so it moves more with the seed than a mean over folds.",
    )


def tree_scores(evidence: Evidence) -> Iterator[Block]:
    """Tables 2 and 3 of the hierarchy paper, by measure."""
    scores = evidence.tree_scores.dropna()
    rows = []
    for metric in AS_PUBLISHED:
        scale = 100 if METRICS[metric].is_share else 1
        gaps = scale * (scores.ours - scores.theirs)[metric].abs()
        by_seed = evidence.controls.values(metric).pivot(index=["dataset", "learner"], columns="repeat", values="value")
        moves = scale * by_seed.diff(axis=1).abs().mean(axis=1).reindex(gaps.index)
        row = [Cell(measure_title(metric))]
        for kind in ("tree", "forest"):
            is_kind = gaps.index.get_level_values("learner").str.startswith(kind)
            row += [_mean(gaps[is_kind]), _mean(moves[is_kind])]
        rows.append(row)
    yield Heading("Agreement with the hierarchy paper")
    yield Grid(
        ["Measure", "Trees: mean gap", "Between our seeds", "Forests: mean gap", "Between our seeds"],
        rows,
        caption=f"Over {', '.join(scores.index.unique('dataset'))}; the paper's scene rows cannot be compared. "
        "Gaps are in percentage points, and for coverage in labels. A single tree depends on the seed only through "
        "its hierarchy.",
    )
