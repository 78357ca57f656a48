"""What a comparison does and does not show, in words."""

import math
from collections.abc import Sequence

from mlrules.errors import listing
from mlrules.metrics import TRAINING
from mlrules.report.comparison import Comparison
from mlrules.report.study import Study
from mlrules.text import count


def verdict(study: Study, comparison: Comparison) -> list[str]:
    c = comparison
    if c.means.isna().all(axis=None):
        is_unasked = c.name.startswith(TRAINING) and c.name not in study.manifest.metrics
        remedy = [f"Add {c.name} to the config's metrics and run it again."] if is_unasked else []
        return ["There are no complete results for this metric, so nothing can be concluded.", *remedy]
    sentences = _gaps(study, c)
    if not c.ranked_on:
        return [*sentences, "No data set has results for all learners, so there are no average ranks and no test."]
    if len(c.average_ranks) < 2:
        return [*sentences, "There is only one learner, so there is nothing to compare."]
    sentences.append(leader(study, c))
    if len(c.ranked_on) < 2:
        return [*sentences, "With one data set no test applies: the order may not hold on other data."]
    if c.friedman is None:
        return [*sentences, "No test applies."]
    return [*sentences, *_tests(study, c)]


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


def _tests(study: Study, c: Comparison) -> list[str]:
    assert c.friedman
    test, k, n = c.friedman, len(c.average_ranks), len(c.ranked_on)
    corrected = (
        f"Iman-Davenport F = {test.iman_davenport:.2f}, p = {test.iman_davenport_p_value:.3g}"
        if math.isfinite(test.iman_davenport)
        else "Iman-Davenport's F is unbounded, as all data sets agree"
    )
    sentences = [f"Friedman χ²({k - 1}) = {test.statistic:.2f}, p = {test.p_value:.3g}; {corrected}."]
    if c.critical_distance is not None:
        sentences.append(f"Nemenyi critical distance at α = {c.alpha:g}: {c.critical_distance:.2f}.")
        if k == 2:
            sentences.append("With two learners these tests only count wins; --test wilcoxon also weighs them.")
        is_powerless = c.critical_distance >= k - 1
    else:
        name = "Wilcoxon" if k == 2 else "Smallest Wilcoxon-Holm"
        smallest = f"{name} p = {min(c.p_values.values()):.3g}, against α = {c.alpha:g}."
        sentences = [smallest] if k == 2 else [*sentences, smallest]
        is_powerless = len(c.p_values) * 2.0 ** (1 - n) >= c.alpha
    if is_powerless:
        sentences.append(f"No pair can be significant on {n} data sets: it takes more to show a difference.")
    if c.significant_pairs:
        return sentences + significant(study, c)
    if test.p_value < c.alpha and k > 2:
        return [*sentences, "The learners differ, but no single pair does significantly."]
    return [*sentences, "No significant difference was found, which does not show that the learners are equal."]


def summary(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    """A line for each metric: who leads, and what is significant."""
    lines = []
    for c in comparisons:
        if len(c.average_ranks) < 2:
            lines.append(f"{c.metric.title}: too few complete results for a comparison.")
            continue
        found = significant(study, c)
        rest = [f"In all, {count(len(c.significant_pairs), 'pair')} differ significantly."] if len(found) > 1 else []
        no_pair = "No pair differs significantly." if c.friedman else "No test applies."
        lines.append(" ".join([f"{c.metric.title}: {leader(study, c)}", *(found[:1] + rest or [no_pair])]))
    return lines or ["This run has no test folds, so it compares no learners."]


def significant(study: Study, c: Comparison) -> list[str]:
    beaten: dict[str, list[str]] = {}
    for better, worse in c.significant_pairs:
        beaten.setdefault(study.title(better), []).append(study.title(worse))
    return [f"{better} is significantly better than {', '.join(worse)}." for better, worse in beaten.items()]
