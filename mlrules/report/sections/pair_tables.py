"""The table of a metric's pairwise tests."""

from collections.abc import Iterator
from string import ascii_letters

from mlrules.base.text import count
from mlrules.report.document import STAR, Cell, Grid
from mlrules.report.numbers import probability_text
from mlrules.report.sections.caveats import caption_caveats
from mlrules.report.sections.verdicts import pair_test
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.pairs import PairResult, in_order, pair_results
from mlrules.report.study.loading import Study

_MOST_LISTED_LEARNERS = 6  # More make a matrix.


def pair_layout(comparison: Comparison, for_terminal: bool) -> str | None:
    """How the pairs are shown: as a "list", a "matrix" or "letters"; None if no test could show a difference."""
    decision = comparison.decision
    if not decision or not comparison.has_test or (decision.has_too_few_datasets and not comparison.control):
        return None
    n_learners = len(comparison.tested.columns)
    if comparison.control or comparison.test == "corrected_t" or n_learners <= _MOST_LISTED_LEARNERS:
        return "list"
    # Nemenyi's p-values say no more than the average ranks do, and its groups are fewer than the learners.
    if for_terminal and comparison.test == "nemenyi" and n_learners <= len(ascii_letters):
        return "letters"
    return "matrix"


def pair_notes(study: Study, comparison: Comparison, for_terminal: bool) -> list[str]:
    """How to read the pairs, for a report that has named its tests."""
    layout = pair_layout(comparison, for_terminal)
    if layout is None:
        return []
    if layout == "letters":
        return ["Learners that share a letter under Groups do not differ; the other formats give each pair's p."]
    if layout == "list":
        legend = _list_legend(study, comparison, "The table of pairs", unit="")
    else:
        legend = f"A matrix gives {_matrix_legend(comparison)}"
    return [legend, f"There, {_star_legend(comparison)}."]


def pair_table(study: Study, comparison: Comparison, for_terminal: bool) -> Iterator[Grid]:
    """A row for each pair, or a matrix if there are many."""
    layout = pair_layout(comparison, for_terminal)
    if layout not in ("list", "matrix"):
        return
    pairs = pair_results(comparison)
    is_list = layout == "list"
    if is_list:
        header, rows = _list(study, comparison, pairs)
    else:
        header, rows = _matrix(study, comparison, pairs)
    sentences = [
        _list_caption(study, comparison) if is_list else f"{_basis(comparison)}: {_matrix_legend(comparison)}",
        *_test_caption(comparison),
        *caption_caveats(study, comparison.tested.columns, comparison.ranked_on),
    ]
    yield Grid(
        header,
        rows,
        n_names=2 if is_list and not comparison.control else 1,
        name=f"{study.manifest.name}-{comparison.name}-pairs",
        caption=" ".join(sentences),
        brief="",
    )


def _list(study: Study, comparison: Comparison, pairs: list[PairResult]) -> tuple[list[str], list[list[Cell]]]:
    style, metric = comparison.method.style, comparison.metric
    rows = []
    for pair in pairs:
        row = {} if comparison.control else {"Learner": Cell(study.title(pair.first))}
        row["Against"] = Cell(study.title(pair.second))
        row["Lead"] = Cell(style.number(pair.lead, metric, signed=True))
        if pair.interval:
            low, high = (Cell(style.number(end, metric, signed=True)) for end in pair.interval)
            row |= {"CI low": low, "CI high": high}
        row |= {"Wins": Cell(str(pair.wins)), "Ties": Cell(str(pair.ties)), "Losses": Cell(str(pair.losses))}
        if pair.posterior:
            for outcome, probability in pair.posterior._asdict().items():
                row[outcome.capitalize()] = _probability_cell(comparison, probability)
        else:
            row["Adjusted p" if len(pairs) > 1 else "p"] = _p_value_cell(comparison, pair)
        rows.append(row)
    return list(rows[0]), [list(row.values()) for row in rows]


def _matrix(study: Study, comparison: Comparison, pairs: list[PairResult]) -> tuple[list[str], list[list[Cell]]]:
    """Columns go by the rows' numbers, which keeps them narrow."""
    cells = {}
    for pair in pairs:
        if pair.posterior:
            cells[pair.first, pair.second] = _probability_cell(comparison, pair.posterior.better)
            cells[pair.second, pair.first] = _probability_cell(comparison, pair.posterior.worse)
        else:
            cells[pair.second, pair.first] = _p_value_cell(comparison, pair)
    learners = in_order(comparison)
    columns = learners if comparison.test == "bayes" else learners[:-1]
    rows = []
    for number, learner in enumerate(learners, 1):
        figures = [cells.get((learner, other), Cell("")) for other in columns]
        rows.append([Cell(f"({number}) {study.title(learner)}"), *figures])
    return ["Learner", *(f"({number})" for number in range(1, len(columns) + 1))], rows


def _marked(text: str, is_marked: bool) -> Cell:
    return Cell(text + STAR if is_marked else text)


def _p_value_cell(comparison: Comparison, pair: PairResult) -> Cell:
    assert pair.p_value is not None
    return _marked(probability_text(pair.p_value, comparison.alpha), pair.verdict != "open")


def _probability_cell(comparison: Comparison, probability: float) -> Cell:
    border = 1 - comparison.alpha
    return _marked(probability_text(probability, border), probability > border)


def _basis(comparison: Comparison) -> str:
    if len(comparison.ranked_on) == 1:
        return f"{comparison.metric.title} on the {len(comparison.tested)} folds of {comparison.ranked_on[0]}"
    return f"{comparison.metric.title} over {count(len(comparison.ranked_on), 'data set')}"


def _list_caption(study: Study, comparison: Comparison) -> str:
    who = (
        f"{study.title(comparison.control)} against each other learner"
        if comparison.control
        else "each pair of learners"
    )
    unit = " in points" if comparison.method.style.unit(comparison.metric) else ""
    return f"{_basis(comparison)}, {who}. {_list_legend(study, comparison, 'It', unit)}"


def _list_legend(study: Study, comparison: Comparison, subject: str, unit: str) -> str:
    first = study.title(comparison.control) if comparison.control else "the first of a pair"
    lead = f"mean lead{unit} (positive where it is better)"
    if comparison.test == "corrected_t":
        lead += f" with its {100 * (1 - comparison.alpha):g}% confidence interval (CI)"
    counted = "folds" if len(comparison.ranked_on) == 1 else "data sets"
    legend = f"{subject} gives, for {first}, its {lead}, and the {counted} that it wins, ties and loses"
    if comparison.test == "bayes":
        return f"{legend}; then the probabilities that it is better, practically equivalent and worse."
    return f"{legend}."


def _matrix_legend(comparison: Comparison) -> str:
    if comparison.test == "bayes":
        shown = "the probability that the row's learner is better than the column's"
    else:
        shown = "the p-value for each pair of learners"
    return f"{shown}, numbered from the best average rank down."


def _star_legend(comparison: Comparison) -> str:
    if comparison.test == "bayes":
        return f"{STAR} marks probabilities above {1 - comparison.alpha:g}"
    return f"{STAR} marks significance"


def _test_caption(comparison: Comparison) -> Iterator[str]:
    decision = comparison.decision
    assert decision
    if len(comparison.finished_on) < len(comparison.ranked_on):
        yield "Unfinished runs count as losses."
    if decision.p_value is None:
        yield f"By {pair_test(comparison)}; {_star_legend(comparison)}."
        return
    yield f"p is from {pair_test(comparison)}; {_star_legend(comparison)} at α = {comparison.alpha:g}."
    if decision.deciding_test == "friedman":
        p_value = probability_text(decision.p_value, comparison.alpha)
        relation = p_value.replace("<", "< ") if p_value.startswith("<") else f"= {p_value}"
        consequence = "" if decision.learners_differ else ", so no pair counts as different"
        yield f"Friedman's test over all learners gives p {relation}{consequence}."
