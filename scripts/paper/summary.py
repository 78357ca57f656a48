"""The front page of the results."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mlrules.report import pictures
from mlrules.report.comparison import compare
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from scripts.paper.claims import CLAIMS, RULE
from scripts.paper.evidence import LARGE, SMALL, Evidence, beside

NOTES = tomllib.loads((Path(__file__).parent / "notes.toml").read_text("utf-8"))
LARGE_GAP = 5


def blocks(evidence: Evidence) -> Iterator[Block]:
    yield Heading("Both papers, reproduced", 1)
    versions = ", ".join(f"{name} {version}" for name, version in evidence.rules.manifest.versions.items())
    yield Paragraph(
        f"Written by make reproduce-paper with {versions}. Every table and figure is in rules-paper.md and "
        "hierarchy-paper.md, and every fold's scores are in the folder scores."
    )
    if missing := sorted({name for study in evidence.studies.values() for name in study.manifest.unavailable}):
        yield Paragraph(
            f"Missing, because it could not be fetched, and left out of all ranks and means: {', '.join(missing)}."
        )
    yield from agreement(evidence)
    yield from pictures.rank_diagram(evidence.small, compare(evidence.small, "micro_f1", 0.01))
    yield Heading("The papers' claims")
    yield Paragraph(RULE)
    findings = {claim: check(evidence) for claim, check in CLAIMS.items()}
    yield Grid(
        ["Claim", "Verdict", "Our results"],
        [[Cell(c), Cell(f.verdict), Cell(f.evidence)] for c, f in findings.items()],
        3,
    )
    yield from large_gaps(evidence)
    yield Heading("Errors in the papers")
    yield Grid(
        ["Paper", "What we found"], [[Cell(error["paper"]), Cell(error["text"])] for error in NOTES["errors"]], 2
    )


def _mean_size(gaps: pd.Series) -> Cell:
    return Cell(f"{gaps.abs().mean():.1f}" if len(gaps) else MISSING)


def agreement(evidence: Evidence) -> Iterator[Block]:
    gaps = evidence.gaps()
    yield Heading("Agreement")
    yield Paragraph(
        f"Over the rules paper's {len(gaps)} micro F1 values that we could compute, the mean gap is "
        f"{gaps.abs().mean():.1f} points "
        f"and the median {gaps.abs().median():.1f}; {(gaps.abs() <= 3).sum()} are within 3 points."
    )
    rows = [
        [
            Cell(evidence.rules.title(learner)),
            *(_mean_size(own[own.index.isin(sets, level="dataset")]) for sets in (SMALL, LARGE)),
        ]
        for learner in evidence.rules.manifest.learners
        for own in [gaps[gaps.index.isin([learner], level="learner")]]
    ]
    yield Grid(["Learner", "Mean gap, small sets", "Large sets"], rows)
    trees = evidence.tree_scores.dropna().reset_index()
    trees = trees[trees.metric.str.contains("hamming|auroc|auprc") & (trees.dataset != "scene")]
    sizes = (trees.ours - trees.theirs).abs().groupby(trees.learner.str.partition("_")[0]).mean()
    yield Paragraph(
        f"In the hierarchy paper's Hamming loss and four areas, the mean gap is {sizes['tree']:.3f} for "
        "single trees and "
        f"{sizes['forest']:.3f} for forests, over {', '.join(trees.dataset.unique())}."
    )


def large_gaps(evidence: Evidence) -> Iterator[Block]:
    gaps = evidence.gaps()
    rows = [
        [
            Cell(dataset),
            Cell(evidence.rules.title(learner)),
            *(
                beside(*evidence.rule_scores.loc[(f"micro_{m}", dataset, learner)])
                for m in ("f1", "precision", "recall")
            ),
            Cell(NOTES["causes"].get(NOTES["gaps"].get(f"{dataset}/{learner}"), "Not looked into yet.")),
        ]
        for dataset, learner in gaps.index[gaps.abs() > LARGE_GAP]
    ]
    yield Heading(f"Micro F1 gaps above {LARGE_GAP} points")
    yield Paragraph("Cells read: ours / the paper's (gap)." if rows else "There are none.")
    if rows:
        yield Grid(["Data set", "Learner", "F1", "Precision", "Recall", "Likely cause"], rows, 6)
