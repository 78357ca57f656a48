"""The one rule by which the claims of both papers are judged."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.statistics.significance import wilcoxon_holm

ALPHA = 0.05  # One-sided. At the rules paper's 0.01, no result on five data sets could count.
SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_TESTED = "Supported", "Contradicted", "Inconclusive", "Not tested"


class Outcome(NamedTuple):
    """What one check found."""

    verdict: str
    cases: str = MISSING  # The share of the cases that go the claim's way.
    tally: str = MISSING  # The data sets or seeds for and against it.
    p_value: str = MISSING


class Check(NamedTuple):
    description: str
    outcome: Outcome


class Claim(NamedTuple):
    """A sentence of a paper. Of its checks and of its controls the first decides, and the others are other readings."""

    title: str
    quotation: str
    section: str
    checks: Sequence[Check]  # The paper's own comparison.
    controls: Sequence[Check]  # Against something that lacks what the paper gives the credit to.
    remark: str = ""


def signed_rank_test(leads: pd.Series) -> tuple[bool, float]:
    """Whether the leads lean above zero, and Wilcoxon's one-sided p for the side that they lean to."""
    ((pair, two_sided),) = wilcoxon_holm(np.column_stack([leads, np.zeros(len(leads))])).items()
    return pair == (0, 1), two_sided / 2


def verdict_of(leans_for: bool, p_value: float) -> str:
    if p_value >= ALPHA:
        return INCONCLUSIVE
    return SUPPORTED if leans_for else CONTRADICTED


def judge(cases: pd.Series, over: str = "dataset") -> Outcome:
    """Test the cases' mean lead in each value of the index level `over`. A positive lead goes the claim's way."""
    return _judge(cases, over, n_parts=1)[1]


def judge_each(parts: dict[str, pd.Series]) -> Outcome:
    """For a claim that says several things at once: the outcome of its weakest part."""
    judged = {name: _judge(cases, "dataset", len(parts)) for name, cases in parts.items()}
    weakest = min(judged, key=lambda name: judged[name][0])
    outcome = judged[weakest][1]
    return outcome._replace(tally=f"{outcome.tally} ({weakest})")


def _judge(cases: pd.Series, over: str, n_parts: int) -> tuple[float, Outcome]:
    """The strength of the evidence, from -0.5 against the claim to 0.5 for it, and the outcome."""
    cases = cases.dropna().round(12)
    if cases.empty:
        return 0, Outcome(NOT_TESTED)
    leads = cases.groupby(level=over).mean().round(12)
    leans_for, p_value = signed_rank_test(leads)
    strength = 0.5 - p_value if leans_for else p_value - 0.5
    if not leans_for:
        # Support needs every part, but any one can contradict, and so has more chances: Bonferroni's correction.
        p_value = min(1.0, n_parts * p_value)
    tally = f"{(leads > 0).sum()} to {(leads < 0).sum()}"
    if over == "repeat":
        tally += " seeds"
    return strength, Outcome(
        verdict_of(leans_for, p_value), f"{(cases > 0).mean():.0%}", tally, p_text(leans_for, p_value)
    )


def p_text(leans_for: bool, p_value: float) -> str:
    text = f"{p_value:.3f}" if p_value >= 0.001 else "< 0.001"
    return text if leans_for else f"{text} against"


def won_less_lost(leads: pd.Series) -> pd.Series:
    """1, 0 or -1 for each case, so that measures of different scales can be averaged."""
    return np.sign(leads.round(12))


def _verdict_cell(checks: Sequence[Check]) -> Cell:
    """The first check's verdict, and the others where they differ."""
    first, *others = (check.outcome.verdict for check in checks)
    differing = [
        f"{verdict.lower()} by {others.count(verdict)}"
        for verdict in (SUPPORTED, INCONCLUSIVE, CONTRADICTED)
        if verdict != first and verdict in others
    ]
    if not differing:
        return Cell(first)
    noun = "reading" if len(others) == 1 else "readings"
    return Cell(f"{first}, but {' and '.join(differing)} of {len(others)} other {noun}")


def _cited(claim: Claim) -> str:
    return f"“{claim.quotation}” ({claim.section})"


def overview(claims: Sequence[Claim]) -> Iterator[Block]:
    """The verdicts, in a sentence and in a table."""
    sentences = []
    for verdict in (SUPPORTED, INCONCLUSIVE, CONTRADICTED, NOT_TESTED):
        if n_claims := sum(claim.checks[0].outcome.verdict == verdict for claim in claims):
            sentences.append(f"{n_claims} {'is' if n_claims == 1 else 'are'} {verdict.lower()}")
    yield Paragraph(f"Of {len(claims)} claims, {', '.join(sentences)}.")
    rows = [
        [Cell(claim.title), Cell(_cited(claim)), _verdict_cell(claim.checks), _verdict_cell(claim.controls)]
        for claim in claims
    ]
    yield Grid(["Claim", "In the paper's words", "Verdict", "Against the control"], rows, n_names=4)


def details(claims: Sequence[Claim]) -> Iterator[Block]:
    """Every check of every claim."""
    for claim in claims:
        yield Heading(claim.title, 3)
        yield Paragraph(f"{_cited(claim)}. {claim.remark}".strip())
        rows = []
        for role, checks in {"Check": claim.checks, "Control": claim.controls}.items():
            for position, check in enumerate(checks):
                texts = ["Other reading" if position else role, check.description, *check.outcome]
                rows.append([Cell(text, is_best=position == 0 and column == 2) for column, text in enumerate(texts)])
        yield Grid(["Role", "What is compared", "Verdict", "Cases won", "For and against", "p"], rows, n_names=3)
