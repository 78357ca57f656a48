"""Which figures a study gets. Matplotlib is loaded only when one is drawn."""

from collections.abc import Iterator
from typing import Any

from mlrules.base.text import count
from mlrules.models.analysis import dependency_counts
from mlrules.models.rule import RuleModel
from mlrules.models.tree import TreeModel
from mlrules.report.comparison import Comparison, cell_means
from mlrules.report.document import Picture
from mlrules.report.study import Study
from mlrules.report.verdicts import too_few_datasets


def picture(name: str, caption: str, plot: str, *arguments: Any) -> Picture:
    """A picture drawn by the function `plot` of the module `plots`."""

    def draw() -> Any:
        from mlrules.report import plots

        return getattr(plots, plot)(*arguments)

    return Picture(name, caption, draw)


def rank_diagram(study: Study, comparison: Comparison) -> Iterator[Picture]:
    """The diagram of average ranks, if the comparison has a test."""
    if not comparison.friedman:
        return
    name = f"{study.manifest.name}-{comparison.name}-ranks"
    caption = _rank_caption(study, comparison)
    ranks = {study.title(learner): rank for learner, rank in comparison.average_ranks.items()}
    groups = comparison.groups()
    yield picture(name, caption, "critical_difference", ranks, groups, comparison.applied_distance)


def _rank_caption(study: Study, comparison: Comparison) -> str:
    decision = comparison.decision
    assert decision
    tests = decision.deciding_test.capitalize()
    if decision.deciding_test == "friedman" and decision.learners_differ:
        tests += f", then {comparison.test.capitalize()}"
    datasets = count(len(comparison.ranked_on), "data set")
    sentences = [f"{comparison.metric.title}: average ranks over {datasets}; 1 is best."]
    if decision.has_too_few_datasets:
        sentences += ["The bar joins all learners.", too_few_datasets(comparison, decision)]
    else:
        basis = f"{tests}, α = {comparison.alpha:g}"
        sentences.append(f"A bar joins learners that do not differ significantly ({basis}).")
    pairs = [f"{study.title(a)} and {study.title(b)}" for a, b in comparison.ungrouped_pairs()]
    if pairs:
        sentences.append(f"Nor do these, which no bar can join: {'; '.join(pairs)}.")
    return " ".join(sentences)


def trade_offs(study: Study, comparison: Comparison) -> Iterator[Picture]:
    """The metric against the models' size, and against the time to fit them."""
    sizes = cell_means(study, "n_conditions").means.fillna(cell_means(study, "n_splits").means)
    n_labels = [summary.get("labels", float("nan")) for summary in study.manifest.datasets.values()]
    costs = {
        "size": ("conditions or splits per label", sizes.div(n_labels, axis=0)),
        "time": ("seconds to fit", cell_means(study, "fit_seconds").means),
    }
    metric = comparison.metric
    quality = comparison.means.loc[comparison.ranked_on].mean(skipna=False)
    y_title = metric.title
    if metric.is_share:
        quality *= 100
        y_title += ", %"
    everyone = list(map(study.title, comparison.means.columns))
    datasets = count(len(comparison.ranked_on), "data set")
    for kind, (x_title, cost) in costs.items():
        mean_costs = cost.loc[comparison.ranked_on].mean(skipna=False).dropna()
        points = {
            study.title(learner): (mean_cost, quality[learner])
            for learner, mean_cost in mean_costs.items()
            if learner in comparison.average_ranks
        }
        if len(points) > 1:
            name = f"{study.manifest.name}-{comparison.name}-{kind}"
            caption = f"{metric.title} against {x_title}; means over {datasets}."
            yield picture(name, caption, "trade_off", points, everyone, x_title, y_title)


def model_pictures(study: Study, dataset: str, learner: str) -> Iterator[Picture]:
    """A rule model's label dependencies or a tree's label hierarchy, if it has any."""
    model = study.example_model(dataset, learner).model
    name = f"{study.manifest.name}-{dataset}-{learner}"
    subject = f"{study.title(learner)} on {dataset}"
    if isinstance(model, RuleModel):
        counts = dependency_counts(model)
        if any(matrix.any() for matrix in counts.values()):
            caption = f"Label dependencies of {subject}; darker marks stand for more rules."
            yield picture(f"{name}-dependencies", caption, "dependencies", model.labels, counts)
    if isinstance(model, TreeModel) and model.hierarchy:
        caption = f"The label hierarchy of {subject}."
        untitled = {"": model.hierarchy}
        yield picture(f"{name}-hierarchy", caption, "hierarchies", untitled, len(model.labels))
