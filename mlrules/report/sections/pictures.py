"""Which figures a study gets. Matplotlib is loaded only when one is drawn."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

from mlrules.base.errors import listing
from mlrules.base.text import count
from mlrules.models.analysis import as_rule_model, dependency_counts
from mlrules.report.document import Picture, Size
from mlrules.report.sections.caveats import caption_caveats
from mlrules.report.sections.verdicts import surely, test_basis, too_few_datasets
from mlrules.report.statistics.comparison import Comparison, cell_means
from mlrules.report.statistics.pairs import differing_from_control, groups, in_order
from mlrules.report.study.loading import Study

_LABELS_THAT_FIT = 14  # In a figure one column wide.


def picture(name: str, caption: str, plot: str, *arguments: Any) -> Picture:
    """A picture drawn by a function in `figures`, such as "curves.trade_off"."""
    module, function = plot.split(".")

    def draw(size: Size) -> Any:
        return getattr(import_module(f"mlrules.report.figures.{module}"), function)(size, *arguments)

    return Picture(name, caption, draw)


def axis_title(comparison: Comparison) -> str:
    return comparison.metric.title + (", %" if comparison.method.style.unit(comparison.metric) else "")


def rank_diagram(study: Study, comparison: Comparison) -> Iterator[Picture]:
    """The diagram of the comparison's test, if it has one. With one data set it shows scores, not ranks."""
    if not comparison.has_test:
        return
    if len(comparison.ranked_on) == 1:
        dataset = comparison.ranked_on[0]
        positions = comparison.method.style.scale(comparison.metric) * comparison.exact_means.loc[dataset]
        axis = axis_title(comparison)
        sentences = [f"{comparison.metric.title} on {dataset}: means over {len(comparison.tested)} folds."]
    else:
        positions = comparison.average_ranks
        axis = None
        datasets = count(len(comparison.ranked_on), "data set")
        sentences = [f"{comparison.metric.title}: average ranks over {datasets}; 1 is best."]
    brief = " ".join([*sentences, *_legend(study, comparison, basis="")])
    if len(comparison.finished_on) < len(comparison.ranked_on):
        sentences.append("Unfinished runs rank last.")
    if len(comparison.tested.columns) < len(comparison.average_ranks):
        sentences.append("Learners without these folds, such as published ones, are left out.")
    assert comparison.decision
    if comparison.decision.has_too_few_datasets:
        sentences.append(too_few_datasets(comparison))
    sentences += _legend(study, comparison, basis=f" ({test_basis(comparison)})")
    sentences += caption_caveats(study, comparison.tested.columns, comparison.ranked_on)

    name = f"{study.manifest.name}-{comparison.name}-ranks"
    caption = " ".join(sentences)
    by_title = {study.title(learner): positions[learner] for learner in in_order(comparison)}
    if comparison.control:
        control = study.title(comparison.control)
        differing = list(map(study.title, differing_from_control(comparison)))
        diagram = picture(name, caption, "ranks.against_control", by_title, control, differing, axis)
    else:
        titled_groups = [list(map(study.title, group)) for group in groups(comparison)]
        diagram = picture(name, caption, "ranks.all_pairs", by_title, titled_groups, comparison.applied_distance, axis)
    yield replace(diagram, brief=brief)


def _legend(study: Study, comparison: Comparison, basis: str) -> list[str]:
    """What the diagram's marks mean; nothing if no test could have set them apart."""
    assert comparison.decision
    if comparison.decision.has_too_few_datasets:
        return []
    if comparison.control:
        control = study.title(comparison.control)
        return [
            f"The diamond and the line mark {control}.",
            f"Filled circles differ {surely(comparison)} from it, and open ones do not{basis}.",
        ]
    sentences = [f"A bar joins learners that do not differ {surely(comparison)}{basis}."]
    order = in_order(comparison)
    if any(order.index(group[-1]) - order.index(group[0]) >= len(group) for group in groups(comparison)):
        sentences.append("Where it is dotted, it passes over a learner.")
    return sentences


def trade_offs(study: Study, comparison: Comparison) -> Iterator[Picture]:
    """The metric against the models' size, and against the time to fit them."""
    sizes = cell_means(study, "n_conditions").means.fillna(cell_means(study, "n_splits").means)
    n_labels = [summary.get("labels", float("nan")) for summary in study.manifest.datasets.values()]
    costs = {
        "size": ("conditions or splits per label", sizes.div(n_labels, axis=0)),
        "time": ("seconds to fit", cell_means(study, "fit_seconds").means),
    }
    metric = comparison.metric
    quality = comparison.method.style.scale(metric) * comparison.overall_means.dropna()
    everyone = [study.title(name) for name in study.manifest.learners if name not in study.published_learners]
    datasets = comparison.finished_on
    for kind, (x_title, cost) in costs.items():
        mean_costs = cost.loc[datasets].mean(skipna=False).dropna()
        learners = [learner for learner in mean_costs.index if learner in quality]
        if len(learners) > 1:
            points = {study.title(learner): (mean_costs[learner], quality[learner]) for learner in learners}
            name = f"{study.manifest.name}-{comparison.name}-{kind}"
            subject = f"{metric.title} against {x_title}; means over {count(len(datasets), 'data set')}."
            grids = {title: list(map(study.title, members)) for title, members in study.grids(learners).items()}
            for members in grids.values():
                if len(members) > 1:
                    by_cost = sorted(members, key=lambda title: points[title])
                    subject += f" A line joins, from left to right, {listing(by_cost, 6)}."
            caption = " ".join([subject, *caption_caveats(study, learners, datasets)])
            yield picture(name, caption, "curves.trade_off", points, everyone, x_title, axis_title(comparison), grids)


def model_pictures(study: Study, dataset: str, learner: str) -> Iterator[Picture]:
    """A rule model's label dependencies or a tree's label hierarchy, if it has any."""
    model = study.example_model(dataset, learner).model
    name = f"{study.manifest.name}-{dataset}-{learner}"
    subject = f"{study.title(learner)} on {dataset}"
    if model is None:
        return
    if rules := as_rule_model(model):
        counts = dependency_counts(rules)
        if any(matrix.any() for matrix in counts.values()):
            caption = f"Label dependencies of {subject}; darker marks stand for more rules."
            if len(model.labels) > _LABELS_THAT_FIT:
                caption += " If there is no room for all names, those of the most used labels are shown."
            yield picture(f"{name}-dependencies", caption, "labels.dependencies", model.labels, counts)
    if hierarchy := model.label_hierarchy():
        caption = f"The label hierarchy of {subject}."
        untitled = {"": hierarchy}
        yield picture(f"{name}-hierarchy", caption, "labels.hierarchies", untitled, len(model.labels))
