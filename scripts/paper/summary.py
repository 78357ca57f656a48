"""The front page of the results."""

from collections.abc import Iterator

from mlrules.metrics import METRICS
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph
from mlrules.report.sections import pictures
from mlrules.report.statistics.comparison import compare
from scripts.paper import agreement, claims, controls, verdicts
from scripts.paper.evidence import METHOD, Evidence, beside
from scripts.paper.pages import NOTES

LARGE_F1_GAP, LARGE_GAP = 5, 10  # In micro F1, and in any measure.


def blocks(evidence: Evidence) -> Iterator[Block]:
    """The page: how well we agree, the claims, the large gaps, and the discrepancies."""
    yield Heading("Both papers, reproduced", 1)
    versions = ", ".join(f"{name} {version}" for name, version in evidence.rules.manifest.versions.items())
    yield Paragraph(
        f"Written by make reproduce-paper with {versions}. The papers' tables are in rules-paper.md and "
        "hierarchy-paper.md, the checks of their claims in claims.md, and every fold's scores in the folder scores. "
        "Three more pages go beyond the papers: hierarchy-study.md on given hierarchies and larger sets, "
        "comparative-study.md on the standard baselines, and seco-large.md on SeCo with many labels."
    )
    missing = sorted({name for study in evidence.studies.values() for name in study.manifest.unavailable})
    if missing:
        yield Paragraph(
            f"Missing, because it could not be fetched, and left out of all ranks and means: {', '.join(missing)}."
        )
    yield from agreement.rule_scores(evidence)
    yield from agreement.theta(evidence)
    yield from agreement.rule_statistics(evidence)
    yield from large_gaps(evidence)
    yield from agreement.tree_scores(evidence)
    yield Heading("How the claims are judged")
    yield from map(Paragraph, NOTES["judging"]["rule"])
    yield Heading("The rules paper's claims")
    yield from verdicts.overview(claims.claims(evidence))
    yield Paragraph(claims.gain_in_points(evidence))
    yield from pictures.rank_diagram(evidence.small, compare(evidence.small, "micro_f1", METHOD))
    yield Heading("The hierarchy paper's claims")
    scores = controls.Scores(evidence.controls.scores)
    yield from verdicts.overview(controls.claims(scores))
    yield Paragraph(controls.gain_in_points(scores))
    yield Paragraph(controls.largest_published_gain(list(evidence.controls.manifest.datasets)))
    yield Heading("Discrepancies that we found")
    yield Paragraph(
        "The papers' tables were transcribed by machine from their text, and not checked against the pages."
    )
    rows = [[Cell(found["paper"]), Cell(found["text"])] for found in NOTES["discrepancies"]]
    yield Grid(["Paper", "What we found"], rows, n_names=2)


def claim_blocks(evidence: Evidence) -> Iterator[Block]:
    """The page with every check behind the verdicts."""
    yield Heading("The papers' claims, check by check", 1)
    yield Paragraph(NOTES["judging"]["tables"])
    yield Heading("The rules paper")
    yield Paragraph(
        f"On {', '.join(evidence.rules.manifest.datasets)}. SeCo and the second seed are run only on "
        f"{', '.join(evidence.small.manifest.datasets)}. F1 is the mean of micro and macro F1."
    )
    yield from verdicts.details(claims.claims(evidence))
    yield Heading("The hierarchy paper")
    manifest = evidence.controls.manifest
    yield Paragraph(
        f"On {', '.join(manifest.datasets)}, with {manifest.evaluation['repeats']} seeds. The measures are the "
        "paper's, as CLUS computes them, unless a row says otherwise."
    )
    yield from verdicts.details(controls.claims(controls.Scores(evidence.controls.scores)))


def large_gaps(evidence: Evidence) -> Iterator[Block]:
    """The learners and data sets with a score far from the paper's, by the causes in notes.toml."""
    scores = evidence.rule_scores
    gaps = 100 * (scores.ours - scores.theirs).abs().unstack("metric").dropna(how="all")
    is_large = (gaps.micro_f1 > LARGE_F1_GAP) | (gaps.max(axis=1) > LARGE_GAP)
    by_cause: dict[str, list[list[Cell]]] = {}
    for (dataset, learner), of_cell in gaps[is_large].iterrows():
        worst = of_cell.idxmax()
        row = [Cell(dataset), Cell(evidence.rules.title(learner)), Cell(METRICS[worst].title)]
        for metric in (worst, "micro_f1"):
            cell = scores.loc[(metric, dataset, learner)]
            row.append(beside(cell.ours, cell.theirs))
        by_cause.setdefault(NOTES["gaps"].get(f"{dataset}/{learner}", "unknown"), []).append(row)
    yield Heading("The large gaps", 3)
    yield Paragraph(
        f"{is_large.sum()} of the paper's {len(gaps)} rows have a gap above {LARGE_F1_GAP} points in micro F1, "
        f"or above {LARGE_GAP} in any measure. Cells read: ours / the paper's (ours less the paper's)."
    )
    for cause, text in NOTES["causes"].items():
        if cause in by_cause:
            header = ["Data set", "Learner", "Furthest off", "In that measure", "In micro F1"]
            yield Grid(header, by_cause[cause], n_names=3, caption=text)
