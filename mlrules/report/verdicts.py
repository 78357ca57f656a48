"""What a comparison does and does not show, in words."""

from collections.abc import Sequence

from mlrules.base.errors import listing
from mlrules.base.text import count
from mlrules.metrics import TRAINING
from mlrules.report.comparison import Comparison
from mlrules.report.decision import Decision
from mlrules.report.study import Study

_FRIEDMAN_METHODS = {"exact": "exact", "permutation": "by permutation", "chi-square": "by the χ² approximation"}


def verdict(study: Study, comparison: Comparison) -> list[str]:
    c = comparison
    if c.means.isna().all(axis=None):
        is_unasked = c.name.startswith(TRAINING) and c.name not in study.manifest.metrics
        remedy = [f"Add {c.name} to the config's metrics and run it again."] if is_unasked else []
        return ["There are no complete results for this metric, so nothing can be concluded.", *remedy]
    sentences = _gaps(study, c) + _without_scores(study, c)
    if not c.ranked_on:
        return [*sentences, "No data set has results for all learners, so there are no average ranks and no test."]
    if c.decision is None:
        return [*sentences, "There is only one learner, so there is nothing to compare."]
    sentences.append(leader(study, c))
    if len(c.ranked_on) < 2:
        sentences.append("With one data set no test applies: the order may not hold on other data.")
    elif c.friedman is None:
        sentences.append("No test applies.")
    else:
        sentences += _tests(c, c.decision)
    return sentences + (significant(study, c) or [_no_pair(c, c.decision)])


def leader(study: Study, c: Comparison) -> str:
    best = c.average_ranks.iloc[0]
    leaders = [study.title(learner) for learner in c.average_ranks.index[c.average_ranks <= best + 1e-9]]
    if len(leaders) == len(c.average_ranks):
        return "All learners tie in average rank."
    verb = "has" if len(leaders) == 1 else "share"
    return f"{', '.join(leaders)} {verb} the best average rank, {best:.2f}, over {count(len(c.ranked_on), 'data set')}."


def _gaps(study: Study, c: Comparison) -> list[str]:
    absent = c.means.columns[c.means.isna().all()]
    partial = [dataset for dataset in c.means.index if dataset not in c.ranked_on]
    sentences = []
    if len(absent):
        sentences.append(f"Not ranked, for lack of results: {listing(map(study.title, absent), 30)}.")
    if partial:
        sentences.append(
            f"Left out of the average ranks and tests, because results are missing: {listing(partial, 30)}."
        )
    return sentences


def _without_scores(study: Study, c: Comparison) -> list[str]:
    ranked = c.means.columns[c.means.notna().any()]
    titles = [study.title(learner) for learner in ranked if learner in study.manifest.without_scores]
    if not titles or not c.metric.uses_scores:
        return []
    if len(titles) == 1:
        return [f"{titles[0]} gives no scores, so it is ranked on its 0/1 predictions."]
    return [f"{', '.join(titles)} give no scores, so they are ranked on their 0/1 predictions."]


def _tests(c: Comparison, decision: Decision) -> list[str]:
    """The deciding test, and the test of pairs if it came to that."""
    result = f"p = {_p_value_text(decision.p_value, c.alpha)}, against α = {c.alpha:g}"
    if decision.deciding_test == "wilcoxon":
        return [f"With two learners, Wilcoxon's signed-rank test decides: {result}."]
    assert c.friedman
    method = _FRIEDMAN_METHODS[c.friedman.method]
    statistic = f"χ²({len(c.average_ranks) - 1}) = {c.friedman.statistic:.2f}"
    sentences = [f"Friedman's test ({method}) decides whether any learners differ: {statistic}, {result}."]
    if not decision.learners_differ:
        return sentences
    if c.applied_distance is not None:
        pair_test = f"Nemenyi's critical distance, {c.applied_distance:.2f}"
    else:
        smallest = _p_value_text(min(c.p_values.values()), c.alpha)
        pair_test = f"Wilcoxon's signed-rank test with Holm's correction (smallest p = {smallest})"
    return [*sentences, f"They do, so pairs are compared by {pair_test}."]


def _p_value_text(p_value: float, alpha: float) -> str:
    """Three digits, or as many as it takes to show on which side of α it lies."""
    digits = 3
    while (float(f"{p_value:.{digits}g}") < alpha) != (p_value < alpha):
        digits += 1
    return f"{p_value:.{digits}g}"


def _no_pair(c: Comparison, decision: Decision) -> str:
    """Why no pair is significant."""
    if decision.has_too_few_datasets:
        return too_few_datasets(c, decision)
    if decision.learners_differ:
        return "The learners differ, but no single pair does significantly."
    return "No significant difference was found, which does not show that the learners are equal."


def too_few_datasets(c: Comparison, decision: Decision) -> str:
    goal = f"There are too few data sets to tell any two learners apart at α = {c.alpha:g}"
    if decision.n_untied == len(c.ranked_on):
        return f"{goal}: that needs at least {decision.n_needed} data sets, not {decision.n_untied}."
    return (
        f"{goal}: that needs at least {decision.n_needed} data sets on which the scores differ, "
        f"and they differ on {decision.n_untied} of {len(c.ranked_on)}."
    )


def summary(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    """A line for each metric: who leads, and what is significant."""
    lines = []
    for c in comparisons:
        if c.decision is None:
            lines.append(f"{c.metric.title}: too few complete results for a comparison.")
            continue
        found = significant(study, c) or [_no_pair(c, c.decision)]
        sentences = [leader(study, c), found[0]]
        if len(found) > 1:
            sentences.append(f"In all, {count(len(c.significant_pairs), 'pair')} differ significantly.")
        lines.append(" ".join([f"{c.metric.title}:", *sentences, *_without_scores(study, c)]))
    return lines or ["This run has no test folds, so it compares no learners."]


def significant(study: Study, c: Comparison) -> list[str]:
    beaten: dict[str, list[str]] = {}
    for better, worse in c.significant_pairs:
        beaten.setdefault(study.title(better), []).append(study.title(worse))
    return [f"{better} is significantly better than {', '.join(worse)}." for better, worse in beaten.items()]
