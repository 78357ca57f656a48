"""What a comparison does and does not show, in words."""

from collections.abc import Sequence

from mlrules.base.errors import listing
from mlrules.base.text import count
from mlrules.metrics import TRAINING
from mlrules.metrics.custom import is_custom
from mlrules.report.caveats import metric_caveats
from mlrules.report.comparison import Comparison
from mlrules.report.decision import Decision
from mlrules.report.study import Study

_FRIEDMAN_METHODS = {"exact": "exact", "permutation": "by permutation", "chi-square": "by the χ² approximation"}


def verdict(study: Study, comparison: Comparison) -> list[str]:
    """The sentences under a metric's table: what is missing, who leads, what is significant."""
    if comparison.means.isna().all(axis=None):
        sentences = ["There are no complete results for this metric, so nothing can be concluded."]
        name = comparison.name
        needs_a_run = name.startswith(TRAINING) or is_custom(name) or name == "predict_seconds"
        if needs_a_run and name not in study.manifest.metrics:
            sentences.append(f"Add {name} to the config's metrics and run it again.")
        return sentences
    sentences = _gaps(study, comparison) + _without_scores(study, comparison) + metric_caveats(study, comparison.name)
    if not comparison.ranked_on:
        return [*sentences, "No data set has results for all learners, so there are no average ranks and no test."]
    if comparison.decision is None:
        return [*sentences, "There is only one learner, so there is nothing to compare."]
    sentences.append(leader(study, comparison))
    if len(comparison.ranked_on) < 2:
        sentences.append("With one data set no test applies: the order may not hold on other data.")
    elif comparison.friedman is None:
        sentences.append("No test applies.")
    else:
        sentences += _tests(comparison, comparison.decision)
    return sentences + (significant(study, comparison) or [_no_pair(comparison, comparison.decision)])


def leader(study: Study, comparison: Comparison) -> str:
    """A sentence on who has the best average rank."""
    ranks = comparison.average_ranks
    best = ranks.min()
    leaders = [study.title(learner) for learner in ranks.index[ranks <= best + 1e-9]]
    if len(leaders) == len(ranks):
        return "All learners tie in average rank."
    verb = "has" if len(leaders) == 1 else "share"
    datasets = count(len(comparison.ranked_on), "data set")
    return f"{', '.join(leaders)} {verb} the best average rank, {best:.2f}, over {datasets}."


def _gaps(study: Study, comparison: Comparison) -> list[str]:
    """Sentences on the learners and data sets that the ranks leave out."""
    absent = comparison.means.columns[comparison.means.isna().all()]
    partial = [dataset for dataset in comparison.means.index if dataset not in comparison.ranked_on]
    sentences = []
    if len(absent):
        sentences.append(f"Not ranked, for lack of results: {listing(map(study.title, absent), 30)}.")
    if partial:
        sentences.append(
            f"Left out of the average ranks and tests, because results are missing: {listing(partial, 30)}."
        )
    return sentences


def _without_scores(study: Study, comparison: Comparison) -> list[str]:
    """A warning if the metric wants scores and some learners give none."""
    ranked = comparison.means.columns[comparison.means.notna().any()]
    titles = [study.title(learner) for learner in ranked if learner in study.manifest.without_scores]
    if not titles or not comparison.metric.uses_scores:
        return []
    if len(titles) == 1:
        return [f"{titles[0]} gives no scores, so it is ranked on its 0/1 predictions."]
    return [f"{', '.join(titles)} give no scores, so they are ranked on their 0/1 predictions."]


def _tests(comparison: Comparison, decision: Decision) -> list[str]:
    """The deciding test, and the test of pairs if it came to that."""
    result = f"p = {_p_value_text(decision.p_value, comparison.alpha)}, against α = {comparison.alpha:g}"
    if decision.deciding_test == "wilcoxon":
        return [f"With two learners, Wilcoxon's signed-rank test decides: {result}."]
    assert comparison.friedman
    method = _FRIEDMAN_METHODS[comparison.friedman.method]
    statistic = f"χ²({len(comparison.average_ranks) - 1}) = {comparison.friedman.statistic:.2f}"
    sentences = [f"Friedman's test ({method}) decides whether any learners differ: {statistic}, {result}."]
    if not decision.learners_differ:
        return sentences
    if comparison.applied_distance is not None:
        pair_test = f"Nemenyi's critical distance, {comparison.applied_distance:.2f}"
    else:
        smallest = _p_value_text(min(comparison.p_values.values()), comparison.alpha)
        pair_test = f"Wilcoxon's signed-rank test with Holm's correction (smallest p = {smallest})"
    return [*sentences, f"They do, so pairs are compared by {pair_test}."]


def _p_value_text(p_value: float, alpha: float) -> str:
    """Three digits, or as many as it takes to show on which side of α it lies."""
    digits = 3
    while (float(f"{p_value:.{digits}g}") < alpha) != (p_value < alpha):
        digits += 1
    return f"{p_value:.{digits}g}"


def _no_pair(comparison: Comparison, decision: Decision) -> str:
    """Why no pair is significant."""
    if decision.has_too_few_datasets:
        return too_few_datasets(comparison, decision)
    if decision.learners_differ:
        return "The learners differ, but no single pair does significantly."
    return "No significant difference was found, which does not show that the learners are equal."


def too_few_datasets(comparison: Comparison, decision: Decision) -> str:
    """A sentence on how many data sets a significant difference would need."""
    opening = f"There are too few data sets to tell any two learners apart at α = {comparison.alpha:g}"
    if decision.n_untied == len(comparison.ranked_on):
        return f"{opening}: that needs at least {decision.n_needed} data sets, not {decision.n_untied}."
    return (
        f"{opening}: that needs at least {decision.n_needed} data sets on which the scores differ, "
        f"and they differ on {decision.n_untied} of {len(comparison.ranked_on)}."
    )


def summary(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    """A line for each metric: who leads, and what is significant."""
    lines = []
    for comparison in comparisons:
        if comparison.decision is None:
            lines.append(f"{comparison.metric.title}: too few complete results for a comparison.")
            continue
        found = significant(study, comparison) or [_no_pair(comparison, comparison.decision)]
        sentences = [leader(study, comparison), found[0]]
        if len(found) > 1:
            sentences.append(f"In all, {count(len(comparison.significant_pairs), 'pair')} differ significantly.")
        lines.append(" ".join([f"{comparison.metric.title}:", *sentences, *_without_scores(study, comparison)]))
    return lines or ["This run has no test folds, so it compares no learners."]


def significant(study: Study, comparison: Comparison) -> list[str]:
    """A sentence for each learner that is significantly better than some other."""
    beaten: dict[str, list[str]] = {}
    for better, worse in comparison.significant_pairs:
        beaten.setdefault(study.title(better), []).append(study.title(worse))
    return [f"{better} is significantly better than {', '.join(worse)}." for better, worse in beaten.items()]
