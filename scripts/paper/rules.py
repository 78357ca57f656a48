"""The tables and figures of Loza Mencía and Janssen (2016)."""

import math
from collections import Counter
from collections.abc import Iterator

from mlrules.metrics import DEFAULT_METRICS, METRICS
from mlrules.models.per_label import StackedModel
from mlrules.models.rule import RuleModel
from mlrules.report import pictures
from mlrules.report.comparison import compare
from mlrules.report.document import MISSING, Block, Cell, Grid, Heading, Paragraph
from mlrules.report.models import COLUMNS, LEGEND
from mlrules.report.significance import friedman, rank_rows
from mlrules.report.study import Study
from mlrules.report.tables import protocol
from mlrules.report.verdicts import significant
from scripts.paper.evidence import LARGE, SMALL, Evidence, beside, published

ALPHA = 0.01
_MODELS = {"sbr_pos": "SBR⁺", "sbr_both": "SBR±", "sbr_y": "SBR⁺y", "pcr": "PCR"}


def blocks(evidence: Evidence) -> Iterator[Block]:
    yield Heading("Loza Mencía and Janssen (2016), reproduced", 1)
    yield Paragraph(
        f"Cells read: ours / the paper's (gap). {MISSING} marks a value that we lack, or that is unreadable "
        "in the paper."
    )
    yield from map(Paragraph, protocol(evidence.without_seco))
    yield from data_sets(evidence)
    yield from model_statistics(evidence)
    yield from example_rules(evidence)
    yield Heading("Figures 9 and 10: label dependencies of SBR±")
    for dataset in evidence.rules.manifest.datasets:
        if dataset != "genbase":
            yield from pictures.model_pictures(evidence.without_seco, dataset, "sbr_both_abstain")
    yield from performance(evidence, "Tables 8 and 9: the seven small sets", evidence.small, SMALL)
    yield from performance(evidence, "Table 10: the large sets", evidence.without_seco, LARGE)
    yield from tests(evidence)


def data_sets(evidence: Evidence) -> Iterator[Block]:
    digits = {"instances": 0, "nominal": 0, "numeric": 0, "labels": 0, "cardinality": 3, "density": 3, "distinct": 0}
    rows = []
    for row in published("datasets").query("paper == 'rules'").to_dict("records"):
        ours = evidence.rules.manifest.datasets.get(row["dataset"], {})
        rows.append(
            [
                Cell(row["dataset"]),
                *(beside(ours.get(key, math.nan), row[key], digits=n, scale=1) for key, n in digits.items()),
            ]
        )
    yield Heading("Table 4: the data sets")
    yield Grid(["Data set", *digits], rows)
    yield Paragraph("We leave out genbase's protein identifier. The paper rounds cal500's cardinality.")


def model_statistics(evidence: Evidence) -> Iterator[Block]:
    table = published("rules_model_statistics").fillna({"pruned": True})
    printed = table.set_index(["table", "dataset", "learner", "pruned", "name"]).value.to_dict()
    datasets, names = list(evidence.rules.manifest.datasets), list(COLUMNS.values())

    def cells(number: int, dataset: str, learner: str, pruned: bool, part: str, wanted: list[str]) -> Iterator[Cell]:
        ours = evidence.statistics(dataset, learner, part, pruned)
        for name in wanted:
            n, scale = (0, 100) if name.startswith("share") else (0, 1) if number == 7 else (2, 1)
            yield beside(
                ours.get(name, math.nan),
                printed.get((number, dataset, learner, pruned, name), math.nan),
                digits=n,
                scale=scale,
            )

    yield Heading("Table 5: BR and the stacked lists, fitted on all rows")
    yield Paragraph(f"(1) to (3) are (4) to (6) for BR. {LEGEND}")
    rows = [
        [
            *map(Cell, (dataset, f"{'pruned' if pruned else 'unpruned'} {sign}")),
            *cells(5, dataset, f"br_{heads}", pruned, "base", names[:3]),
            *cells(5, dataset, f"sbr_{heads}", pruned, "stacked", names),
        ]
        for dataset in datasets
        for heads, sign in (("pos", "+"), ("both", "±"))
        for pruned in (True, False)
    ]
    yield Grid(["Data set", "Model", *(f"({number})" for number in range(1, 14))], rows, 2)
    yield Heading("Table 6: the whole models")
    titles = _MODELS | {
        name: info.title for name, info in evidence.studies["rules-paper-seco"].manifest.learners.items()
    }
    rows = [
        [Cell(dataset), Cell(title), *cells(6, dataset, learner, True, "all", names)]
        for dataset in datasets
        for learner, title in titles.items()
        if learner != "pcr" and evidence.model(dataset, learner)
    ]
    yield Grid(["Data set", "Model", *(f"({number})" for number in COLUMNS)], rows, 2)
    yield Heading("Table 7: the number of rules")
    rows = [
        [Cell(d), *(next(cells(7, d, learner, True, "all", ["total_rules"])) for learner in _MODELS)] for d in datasets
    ]
    yield Grid(["Data set", *_MODELS.values()], rows)


def example_rules(evidence: Evidence) -> Iterator[Block]:
    yield Heading("Figure 8: example rules")
    yield Paragraph(
        "The public files do not name the paper's labels Cough and Joke. For medical we show the label whose BR rules "
        "test the word cough most often, and for enron the label B.B12, which we take to be Joke."
    )
    for dataset, name in {"yeast": "Class4", "medical": None, "enron": "B.B12"}.items():
        stacked, seco = (evidence.model(dataset, learner) for learner in ("sbr_pos", "seco_pos_opt"))
        if not isinstance(stacked, StackedModel) or not seco:
            continue
        label = stacked.labels.index(name) if name else _most_testing(stacked, "cough")
        lists = {"BR⁺": stacked.base[label].rules, "SBR⁺": stacked.stacked[label].rules, "SeCo⁺opt": seco.all_rules()}
        rows = [
            [Cell(title), Cell(rule.text(stacked))]
            for title, rules in lists.items()
            for rule in rules
            if rule.body and label in rule.predicted_labels()
        ]
        yield Heading(f"{dataset}: {stacked.labels[label]}", 3)
        yield Grid(["Learner", "Rule"], rows, 2)


def _most_testing(model: RuleModel, feature: str) -> int:
    rules = (rule for rule in model.all_rules() if any(c.text(model) == f"{feature} = 1" for c in rule.body))
    return Counter(label for rule in rules for label in rule.predicted_labels()).most_common(1)[0][0]


def performance(evidence: Evidence, title: str, study: Study, datasets: tuple[str, ...]) -> Iterator[Block]:
    yield Heading(title)
    yield Paragraph(
        "In percent. Average ranks are over all of our data sets in this comparison; the paper's are over "
        "the same ones."
    )
    for metric in DEFAULT_METRICS:
        scores, comparison = evidence.rule_scores.loc[metric], compare(study, metric, ALPHA)
        printed = (
            published("rules_performance")
            .query("metric == @metric")
            .pivot(index="dataset", columns="learner", values="value")
        )
        theirs = (
            printed.reindex(index=comparison.ranked_on, columns=comparison.means.columns)
            .rank(axis=1, ascending=False)
            .mean()
        )
        rows = [
            [
                Cell(study.title(learner)),
                *(beside(*scores.reindex([(dataset, learner)]).iloc[0]) for dataset in datasets),
                beside(comparison.average_ranks.get(learner, math.nan), theirs[learner], digits=2, scale=1),
            ]
            for learner in study.manifest.learners
        ]
        yield Heading(METRICS[metric].title, 3)
        yield Grid(["Learner", *datasets, "Average rank"], rows)


def tests(evidence: Evidence) -> Iterator[Block]:
    yield Heading("Section 6.4.2: the tests")
    cases = [
        ("All learners, small sets", evidence.small, 8.54),
        ("Without SeCo, all sets", evidence.without_seco, 4.71),
    ]
    for title, study, distance in cases:
        rows = []
        for metric in DEFAULT_METRICS:
            c = compare(study, metric, ALPHA)
            printed = evidence.rule_scores.loc[metric].theirs.unstack().reindex(c.ranked_on)[c.means.columns].dropna()
            theirs = friedman(rank_rows(printed.to_numpy(), True)) if len(printed) > 1 else None
            p_values = " / ".join(
                f"{test.chi_square_p_value:.1e}" if test else MISSING for test in (c.friedman, theirs)
            )
            rows.append([Cell(c.metric.title), Cell(p_values), Cell(" ".join(significant(study, c)) or "none")])
        yield Heading(title, 3)
        yield Paragraph(
            f"At α = {ALPHA}, over {len(c.ranked_on)} data sets, the critical distance is "
            f"{beside(c.critical_distance or math.nan, distance, digits=2, scale=1).text}; it depends only on the "
            "numbers of learners and data sets. The paper's p is computed from its printed scores on the same sets, "
            "as far as they are readable. Both are from the χ² approximation; our pairs rest on the report's own test."
        )
        yield Grid(["Metric", "Friedman p", "Our significant pairs"], rows, 3)
