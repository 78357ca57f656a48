"""Which figures a study gets. Matplotlib is loaded only when one is drawn."""

from collections.abc import Iterator
from importlib import import_module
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
    return Picture(name, caption, lambda: getattr(import_module("mlrules.report.plots"), plot)(*arguments))


def rank_diagram(study: Study, c: Comparison) -> Iterator[Picture]:
    if c.friedman:
        ranks = {study.title(learner): rank for learner, rank in c.average_ranks.items()}
        name, caption = f"{study.manifest.name}-{c.name}-ranks", _rank_caption(study, c)
        yield picture(name, caption, "critical_difference", ranks, c.groups(), c.applied_distance)


def _rank_caption(study: Study, c: Comparison) -> str:
    assert c.decision
    tests = c.decision.deciding_test.capitalize()
    if c.decision.deciding_test == "friedman" and c.decision.learners_differ:
        tests += f", then {c.test.capitalize()}"
    sentences = [f"{c.metric.title}: average ranks over {count(len(c.ranked_on), 'data set')}; 1 is best."]
    if c.decision.has_too_few_datasets:
        sentences += ["The bar joins all learners.", too_few_datasets(c, c.decision)]
    else:
        sentences.append(f"A bar joins learners that do not differ significantly ({tests}, α = {c.alpha:g}).")
    if pairs := [f"{study.title(a)} and {study.title(b)}" for a, b in c.ungrouped_pairs()]:
        sentences.append(f"Nor do these, which no bar can join: {'; '.join(pairs)}.")
    return " ".join(sentences)


def trade_offs(study: Study, c: Comparison) -> Iterator[Picture]:
    sizes = cell_means(study, "n_conditions")[0].fillna(cell_means(study, "n_splits")[0])
    n_labels = [summary.get("labels", float("nan")) for summary in study.manifest.datasets.values()]
    costs = {
        "size": ("conditions or splits per label", sizes.div(n_labels, axis=0)),
        "time": ("seconds to fit", cell_means(study, "fit_seconds")[0]),
    }
    quality = c.means.loc[c.ranked_on].mean(skipna=False) * (100 if c.metric.is_share else 1)
    everyone = list(map(study.title, c.means.columns))
    for name, (title, cost) in costs.items():
        means = cost.loc[c.ranked_on].mean(skipna=False).dropna()
        points = {
            study.title(learner): (x, quality[learner]) for learner, x in means.items() if learner in c.average_ranks
        }
        if len(points) > 1:
            caption = f"{c.metric.title} against {title}; means over {count(len(c.ranked_on), 'data set')}."
            y_title = c.metric.title + ", %" * c.metric.is_share
            yield picture(
                f"{study.manifest.name}-{c.name}-{name}", caption, "trade_off", points, everyone, title, y_title
            )


def model_pictures(study: Study, dataset: str, learner: str) -> Iterator[Picture]:
    model, name = study.example_model(dataset, learner)[0], f"{study.manifest.name}-{dataset}-{learner}"
    counts = dependency_counts(model) if isinstance(model, RuleModel) else {}
    if model and any(own.any() for own in counts.values()):
        caption = f"Label dependencies of {study.title(learner)} on {dataset}; darker marks stand for more rules."
        yield picture(f"{name}-dependencies", caption, "dependencies", model.labels, counts)
    if isinstance(model, TreeModel) and model.hierarchy:
        caption = f"The label hierarchy of {study.title(learner)} on {dataset}."
        yield picture(f"{name}-hierarchy", caption, "hierarchies", {"": model.hierarchy}, len(model.labels))
