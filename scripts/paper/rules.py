"""The tables and figures of Loza Mencía and Janssen (2016)."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product

import pandas as pd

from mlrules.metrics import DEFAULT_METRICS, METRICS
from mlrules.models.analysis import analyze
from mlrules.models.rule import RuleModel
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.sections import pictures
from mlrules.report.sections.models import LEGEND, SIZE_STATISTICS, STATISTICS
from mlrules.report.sections.protocol import protocol
from mlrules.report.sections.verdicts import significant
from mlrules.report.statistics.comparison import Comparison, compare
from mlrules.report.statistics.significance import Friedman, critical_distance, friedman, rank_rows
from mlrules.report.study.loading import Study
from scripts.paper.evidence import LARGE, METHOD, SMALL, UNOPTIMISED, Evidence, beside, means_of, published
from scripts.paper.pages import NOTES

_HEAD_SIGNS = {"pos": "+", "both": "±"}
_NO_REINSERTION = "rules-paper-no-reinsertion"
_MODELS = {"sbr_pos": "SBR⁺", "sbr_both": "SBR±", "sbr_y": "SBR⁺y", "pcr": "PCR"}


def blocks(evidence: Evidence) -> Iterator[Block]:
    """The page, in the paper's order."""
    yield Heading("Loza Mencía and Janssen (2016), reproduced", 1)
    yield Paragraph(
        f"Cells read: ours / the paper's (ours less the paper's). "
        f"{MISSING} marks a value that we lack, or that is unreadable in the paper. {NOTES['readings']}"
    )
    yield from map(Paragraph, protocol(evidence.without_seco))
    yield from data_sets(evidence)
    yield from stage_statistics(evidence)
    yield from model_statistics(evidence)
    yield from rule_counts(evidence)
    yield from idle_rules(evidence)
    yield from example_rules(evidence)
    yield Heading("Figures 9 and 10: label dependencies of SBR±")
    yield Paragraph(
        "For two data sets with few labels. The HTML report of the run rules-paper draws them for all the others."
    )
    for dataset in ("emotions", "yeast"):
        if dataset in evidence.rules.manifest.datasets:
            yield from pictures.model_pictures(evidence.without_seco, dataset, "sbr_both_default")
    yield from performance(evidence, "Tables 8 and 9: the seven small sets", evidence.small, SMALL)
    yield from performance(evidence, "Table 10: the large sets", evidence.without_seco, LARGE)
    yield from both_settings_of_br(evidence)
    yield from tests(evidence)


def data_sets(evidence: Evidence) -> Iterator[Block]:
    """The sizes of the data sets, beside the paper's."""
    decimals = {"instances": 0, "nominal": 0, "numeric": 0, "labels": 0, "cardinality": 3, "density": 3, "distinct": 0}
    rows = []
    for theirs in published("datasets").query("paper == 'rules'").to_dict("records"):
        ours = evidence.rules.manifest.datasets.get(theirs["dataset"], {})
        row = [Cell(theirs["dataset"])]
        for key, digits in decimals.items():
            row.append(beside(ours.get(key, math.nan), theirs[key], digits=digits, scale=1))
        rows.append(row)
    yield Heading("Table 4: the data sets")
    yield Grid(["Data set", *decimals], rows)
    yield Paragraph("We leave out genbase's protein identifier. The paper rounds cal500's cardinality.")


@cache
def _published_statistics() -> dict[tuple[int, str, str, bool, str], float]:
    """The values of Tables 5 to 7, by table, data set, learner, pruning and statistic."""
    values = published("rules_model_statistics").fillna({"pruned": True})
    return values.set_index(["table", "dataset", "learner", "pruned", "name"]).value.to_dict()


def _statistic_cells(
    evidence: Evidence,
    dataset: str,
    learner: str,
    names: Iterable[str],
    *,
    table: int,
    part: str = "all",
    pruned: bool = True,
    run: str | None = None,
) -> list[Cell]:
    """These statistics of a model, each beside its value in the paper's `table`."""
    statistics = evidence.statistics(dataset, learner, part, run if pruned else "rules-paper-unpruned")
    cells = []
    for name in names:
        ours = statistics.get(name, math.nan)
        theirs = _published_statistics().get((table, dataset, learner, pruned, name), math.nan)
        if name.startswith("share"):
            cells.append(beside(ours, theirs, digits=0, scale=100))
        elif name == "total_rules":
            cells.append(beside(ours, theirs, digits=0, scale=1))
        else:
            cells.append(beside(ours, theirs, digits=2, scale=1))
    return cells


def stage_statistics(evidence: Evidence) -> Iterator[Block]:
    """Table 5: the two stages of the stacked models, with and without pruning."""
    rows = []
    for dataset, heads, pruned in product(evidence.rules.manifest.datasets, _HEAD_SIGNS, (True, False)):
        pruning = "pruned" if pruned else "unpruned"
        base = _statistic_cells(evidence, dataset, f"br_{heads}", SIZE_STATISTICS, table=5, part="base", pruned=pruned)
        stacked = _statistic_cells(
            evidence, dataset, f"sbr_{heads}", STATISTICS.values(), table=5, part="stacked", pruned=pruned
        )
        rows.append([Cell(dataset), Cell(f"{pruning} {_HEAD_SIGNS[heads]}"), *base, *stacked])
    yield Heading("Table 5: BR and the stacked lists, fitted on all rows")
    yield Paragraph(
        f"(1) to (3) are (4) to (6) for BR. {LEGEND} As in the paper, Tables 5 to 7 count the lists as they were "
        "learned; the table after them says how many of those rules can act."
    )
    yield Grid(["Data set", "Model", *(f"({number})" for number in range(1, 14))], rows, n_names=2)


def model_statistics(evidence: Evidence) -> Iterator[Block]:
    """Table 6: the stacked models as a whole, and SeCo's."""
    seco = evidence.studies["rules-paper-seco"]
    titles = _MODELS | {learner: seco.title(learner) for learner in seco.manifest.learners}
    del titles["pcr"]
    rows = []
    for dataset, learner in product(evidence.rules.manifest.datasets, titles):
        if evidence.model(dataset, learner):
            cells = _statistic_cells(evidence, dataset, learner, STATISTICS.values(), table=6)
            rows.append([Cell(dataset), Cell(titles[learner]), *cells])
        if evidence.model(dataset, learner, _NO_REINSERTION):
            cells = _statistic_cells(evidence, dataset, learner, STATISTICS.values(), table=6, run=_NO_REINSERTION)
            rows.append([Cell(dataset), Cell(f"{titles[learner]}, no re-insertion"), *cells])
    yield Heading("Table 6: the whole models")
    yield Paragraph(
        "The paper's SeCo⁺ models in this table fit a run without re-insertion, while its scores in Tables 8 and 9 "
        "need it. So both settings stand beside its one row. The summary of agreement uses that with re-insertion."
    )
    yield Grid(["Data set", "Model", *(f"({number})" for number in STATISTICS)], rows, n_names=2)


def rule_counts(evidence: Evidence) -> Iterator[Block]:
    """Table 7: the stacked models against predictive clustering rules."""
    rows = []
    for dataset in evidence.rules.manifest.datasets:
        row = [Cell(dataset)]
        for learner in _MODELS:
            row += _statistic_cells(evidence, dataset, learner, ["total_rules"], table=7)
        rows.append(row)
    yield Heading("Table 7: the number of rules")
    yield Grid(["Data set", *_MODELS.values()], rows)


def idle_rules(evidence: Evidence) -> Iterator[Block]:
    """How many of the stacked rules can change a label, under each way to predict."""
    study = evidence.without_seco
    learners = [name for name in study.manifest.learners if name.endswith(("_abstain", "_default"))]
    rows = []
    for dataset in study.manifest.datasets:
        row = [Cell(dataset)]
        for learner in learners:
            model = evidence.model(dataset, learner)
            counts = [analyze(model, flag)["stacked"]["total_rules"] for flag in (False, True)] if model else []
            row.append(Cell(" of ".join(map(str, counts)) or MISSING))
        rows.append(row)
    yield Heading("Stacked rules that can change a label")
    yield Paragraph(
        "Under ? no label is ever known to be absent. A rule that tests an absence then never fires, and one that "
        "predicts it changes nothing. Under both ? and d, some rules test a label that no rule can predict. "
        "Outside Tables 5 to 7, such rules are neither printed nor counted."
    )
    yield Grid(["Data set", *map(study.title, learners)], rows)


def both_settings_of_br(evidence: Evidence) -> Iterator[Block]:
    """BR± with and without RIPPER's optimisation, beside the paper's one row."""
    ours = means_of(evidence.studies["rules-paper"])
    rows = []
    for dataset, (learner, setting) in product(
        evidence.rules.manifest.datasets, {"br_both": "yes", UNOPTIMISED: "no"}.items()
    ):
        row = [Cell(dataset), Cell(setting)]
        for metric in DEFAULT_METRICS:
            row.append(beside(ours[metric, dataset, learner], evidence.rule_scores.theirs[metric, dataset, "br_both"]))
        rows.append(row)
    yield Heading("BR± in both settings")
    yield Paragraph(
        "The paper's BR± row fits optimised rules on some data sets and unoptimised ones on others. Its text says that "
        "they are optimised, so all other tables and the summary of agreement use that setting on every data set."
    )
    yield Grid(["Data set", "Optimised", *(METRICS[metric].title for metric in DEFAULT_METRICS)], rows, n_names=2)


def example_rules(evidence: Evidence) -> Iterator[Block]:
    """The rules that three learners find for the labels that the paper shows."""
    yield Heading("Figure 8: example rules")
    yield Paragraph(
        "The public files do not name the paper's labels Cough and Joke. For medical we show the label whose BR rules "
        "test the word cough most often, and for enron the label B.B12, which we take to be Joke."
    )
    for dataset, name in {"yeast": "Class4", "medical": None, "enron": "B.B12"}.items():
        stacked = evidence.model(dataset, "sbr_pos")
        seco = evidence.model(dataset, "seco_pos_opt")
        if not stacked or not seco:
            continue
        label = stacked.labels.index(name) if name else _most_testing(stacked, "cough")
        guess, revision = stacked.sections(label)
        rows = []
        for title, section in {"BR⁺": guess, "SBR⁺d": revision}.items():
            rules = [stacked.all_rules()[line.number - 1] for line in section.lines if line.number]
            rows += [[Cell(title), Cell(rule.text(stacked))] for rule in rules if rule.body]
        for rule in seco.all_rules():
            if rule.body and label in rule.predicted_labels():
                rows.append([Cell("SeCo⁺opt"), Cell(rule.text(seco))])
        yield Heading(f"{dataset}: {stacked.labels[label]}", 3)
        yield Grid(["Learner", "Rule"], rows, n_names=2)


def _most_testing(model: RuleModel, feature: str) -> int:
    """The label with the most rules that ask for the feature to be present."""
    n_rules: Counter[int] = Counter()
    for rule in model.all_rules():
        if any(condition.text(model) == f"{feature} = 1" for condition in rule.body):
            n_rules.update(rule.predicted_labels())
    return max(n_rules, key=lambda label: n_rules[label])


def performance(evidence: Evidence, title: str, study: Study, datasets: tuple[str, ...]) -> Iterator[Block]:
    """For each metric, the learners' scores and average ranks beside the paper's."""
    yield Heading(title)
    yield Paragraph(
        f"In percent. The average ranks are over {', '.join(study.manifest.datasets)}. "
        "The paper's are computed from its printed scores on those sets."
    )
    for metric in DEFAULT_METRICS:
        comparison = compare(study, metric, METHOD)
        their_ranks = _published_scores(evidence, comparison).rank(axis=1, ascending=False).mean()
        rows = []
        for learner in study.manifest.learners:
            scores = evidence.rule_scores.reindex([(metric, dataset, learner) for dataset in datasets])
            cells = [beside(score.ours, score.theirs) for score in scores.itertuples()]
            our_rank = comparison.average_ranks.get(learner, math.nan)
            ranks = beside(our_rank, their_ranks[learner], digits=2, scale=1)
            rows.append([Cell(study.title(learner)), *cells, ranks])
        yield Heading(METRICS[metric].title, 3)
        yield Grid(["Learner", *datasets, "Average rank"], rows)


def _published_scores(evidence: Evidence, comparison: Comparison) -> pd.DataFrame:
    """The paper's scores for the comparison's ranked data sets (rows) and its learners."""
    scores = evidence.rule_scores.loc[comparison.name].theirs.unstack()
    return scores.reindex(index=comparison.ranked_on, columns=comparison.means.columns)


def tests(evidence: Evidence) -> Iterator[Block]:
    """The paper's two rounds of significance tests."""
    yield Heading("Section 6.4.2: the tests")
    yield Heading("All learners, small sets", 3)
    yield from _tests_of(evidence, evidence.small, n_their_datasets=len(SMALL))
    yield Heading("Without SeCo, all sets", 3)
    yield from _tests_of(evidence, evidence.without_seco, n_their_datasets=len(SMALL + LARGE))


def _tests_of(evidence: Evidence, study: Study, n_their_datasets: int) -> Iterator[Block]:
    """The critical distance and each metric's Friedman test, beside the paper's."""
    rows = []
    for metric in DEFAULT_METRICS:
        comparison = compare(study, metric, METHOD)
        printed = _published_scores(evidence, comparison).dropna()
        theirs = None
        if len(printed) > 1:
            theirs = friedman(rank_rows(printed.to_numpy(), higher_is_better=True))
        p_values = f"{_p_value_text(comparison.friedman)} / {_p_value_text(theirs)}"
        pairs = " ".join(significant(study, comparison)) or "none"
        rows.append([Cell(comparison.metric.title), Cell(p_values), Cell(pairs)])
    n_datasets = len(comparison.ranked_on)
    distance = f"Nemenyi's critical distance is {comparison.critical_distance or math.nan:.2f}"
    if n_datasets == n_their_datasets:
        distance += ", as in the paper."
    else:
        their_distance = critical_distance(len(comparison.average_ranks), n_their_datasets, METHOD.alpha)
        distance += (
            f". The paper's is {their_distance:.2f} only because it has {n_their_datasets} data sets: the distance "
            "depends on nothing but the numbers of learners and data sets."
        )
    yield Paragraph(f"At α = {METHOD.alpha} and over our {n_datasets} data sets, {distance}")
    yield Paragraph(
        "Friedman's p reads ours / the paper's, both by the χ² approximation. The paper's is computed from its printed "
        "scores on the same sets, as far as they are readable."
    )
    yield Grid(["Metric", "Friedman p", "Our significant pairs"], rows, n_names=3)


def _p_value_text(test: Friedman | None) -> str:
    return f"{test.chi_square_p_value:.1e}" if test else MISSING
