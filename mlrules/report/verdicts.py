"""What a comparison does and does not show, in words."""

import math

from mlrules.errors import listing
from mlrules.report.comparison import Comparison
from mlrules.report.study import Study
from mlrules.text import count


def verdict(study: Study, comparison: Comparison) -> list[str]:
    c = comparison
    if c.means.isna().all(axis=None):
        return ["There are no complete results for this metric, so nothing can be concluded."]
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
    assert c.friedman and c.critical_distance
    test, k = c.friedman, len(c.average_ranks)
    corrected = (
        f"Iman-Davenport F = {test.iman_davenport:.2f}, p = {test.iman_davenport_p_value:.3g}"
        if math.isfinite(test.iman_davenport)
        else "Iman-Davenport's F is unbounded, as all data sets agree"
    )
    sentences = [
        f"Friedman χ²({k - 1}) = {test.statistic:.2f}, p = {test.p_value:.3g}; {corrected}.",
        f"Nemenyi critical distance at α = {c.alpha:g}: {c.critical_distance:.2f}.",
    ]
    if k == 2:
        sentences.append("With two learners these tests only count wins, and are rough on few data sets.")
    if c.critical_distance >= k - 1:
        sentences.append("That is more than any two ranks can differ: it takes more data sets to show a difference.")
    if test.p_value >= c.alpha:
        return [*sentences, "No significant difference was found, which does not show that the learners are equal."]
    return [*sentences, *(significant(study, c) or ["The learners differ, but no single pair does significantly."])]


def significant(study: Study, c: Comparison) -> list[str]:
    beaten: dict[str, list[str]] = {}
    for better, worse in c.significant_pairs:
        beaten.setdefault(study.title(better), []).append(study.title(worse))
    return [f"{better} is significantly better than {', '.join(worse)}." for better, worse in beaten.items()]
