"""What a comparison does and does not show, in words."""

from collections.abc import Callable, Iterable, Sequence

from mlrules.base.errors import listing
from mlrules.base.remedies import option
from mlrules.base.text import count
from mlrules.metrics import TRAINING
from mlrules.metrics.custom import is_custom
from mlrules.report.sections.caveats import metric_caveats
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.pairs import pair_results
from mlrules.report.study.loading import Study

NO_FOLDS = "With one data set no test applies unless the learners share several folds, so the order may be chance."
_FRIEDMAN_METHODS = {"exact": "exact", "permutation": "from shuffles", "chi-square": "from the χ² approximation"}
_PAIR_TESTS = {
    "nemenyi": "Nemenyi's test",
    "holm": "Holm's procedure on the average ranks",
    "wilcoxon": "Wilcoxon's signed-rank test",
    "corrected_t": "the corrected resampled t-test",
}


def said_once(comparisons: Sequence[Comparison], sentences_of: Callable[[Comparison], Iterable[str]]) -> list[str]:
    """Each sentence once. One that does not hold for all the metrics names its own."""
    metrics: dict[str, list[str]] = {}
    for comparison in comparisons:
        for sentence in dict.fromkeys(sentences_of(comparison)):
            metrics.setdefault(sentence, []).append(comparison.metric.title)
    return [
        sentence if len(titles) == len(comparisons) else f"{sentence.removesuffix('.')} ({', '.join(titles)})."
        for sentence, titles in metrics.items()
    ]


def verdict(study: Study, comparison: Comparison) -> list[str]:
    """All that there is to say of one metric: what is missing, who leads, what is significant."""
    sentences = remarks(study, comparison) + without_scores(study, comparison)
    if comparison.decision is None:
        return sentences
    sentences.append(_leader(study, comparison))
    if comparison.has_test:
        sentences += how_tested(study, comparison) + _deciding_result(comparison)
    elif len(comparison.ranked_on) == 1:
        return [*sentences, NO_FOLDS]
    return sentences + (significant(study, comparison) or [no_pair(comparison)]) + _equivalent(study, comparison)


def remarks(study: Study, comparison: Comparison) -> list[str]:
    """What the ranks and tests leave out, and what to know when reading them."""
    if comparison.means.isna().all(axis=None):
        sentences = ["There are no complete results, so nothing can be concluded."]
        name = comparison.name
        needs_a_run = name.startswith(TRAINING) or is_custom(name) or name == "predict_seconds"
        if needs_a_run and name not in study.manifest.metrics:
            sentences.append(f"Add {name} to the config's metrics and run it again.")
        return sentences
    sentences = _gaps(study, comparison) + metric_caveats(study, comparison.name)
    if not comparison.ranked_on:
        sentences.append("No data set has results for all learners, so there are no average ranks and no test.")
    elif comparison.decision is None:
        sentences.append("There is only one learner, so there is nothing to compare.")
    elif comparison.has_test:
        sentences += _test_caveats(study, comparison)
    elif len(comparison.ranked_on) > 1:
        sentences.append("All learners tie, so no test applies.")
    return sentences


def findings(study: Study, comparison: Comparison) -> list[str]:
    """What the tests found, as far as the metric's tables do not show it."""
    if not comparison.has_test:
        return []
    ranks = comparison.average_ranks
    sentences = _deciding_result(comparison)
    # A matrix of p-values leaves it to the ranks to say which learner of a pair is the better.
    if any(ranks[better] >= ranks[worse] for better, worse in comparison.significant_pairs):
        sentences += significant(study, comparison)
    return sentences + _equivalent(study, comparison)


def leaders(comparison: Comparison) -> list[str]:
    """The learners with the best average rank."""
    ranks = comparison.average_ranks
    return list(ranks.index[ranks <= ranks.min() + 1e-9])


def _leader(study: Study, comparison: Comparison) -> str:
    titles = list(map(study.title, leaders(comparison)))
    if len(titles) == len(comparison.average_ranks):
        return "All learners tie in average rank."
    verb = "has" if len(titles) == 1 else "share"
    if len(comparison.ranked_on) == 1:
        return f"{', '.join(titles)} {verb} the best score on {comparison.ranked_on[0]}."
    datasets = count(len(comparison.ranked_on), "data set")
    return f"{', '.join(titles)} {verb} the best average rank, {comparison.average_ranks.min():.2f}, over {datasets}."


def left_out(comparison: Comparison) -> list[str]:
    """The data sets that the ranks and tests leave out."""
    return [dataset for dataset in comparison.means.index if dataset not in comparison.ranked_on]


def _gaps(study: Study, comparison: Comparison) -> list[str]:
    """Sentences on the learners and data sets that the ranks leave out."""
    absent = comparison.ranks.columns[comparison.ranks.isna().all()]
    sentences = []
    if len(absent):
        sentences.append(f"Not ranked, for lack of results: {listing(map(study.title, absent), 30)}.")
    if partial := left_out(comparison):
        sentences.append(
            f"Left out of the average ranks and tests, because results are missing: {listing(partial, 30)}."
        )
        if comparison.method.missing == "omit":
            hide, worst = option("missing", "hide"), option("missing", "worst")
            sentences.append(f"{hide} drops them from the tables, and {worst} ranks their gaps last.")
    if len(comparison.finished_on) < len(comparison.ranked_on):
        sentences.append("Unfinished runs rank last, and count as losses.")
    return sentences


def _test_caveats(study: Study, comparison: Comparison) -> list[str]:
    sentences = []
    if learners := [study.title(name) for name in comparison.average_ranks.index if name not in comparison.tested]:
        sentences.append(f"Not tested, for lack of folds: {listing(learners, 30)}.")
    if comparison.control and "[" in comparison.control:
        sentences.append("The control is one of a grid: if these scores picked it, the test flatters it.")
    if comparison.method.control and not comparison.control:
        sentences.append("The control has no results that can be tested here, so all pairs are tested.")
    return sentences


def without_scores(study: Study, comparison: Comparison) -> list[str]:
    """A warning if the metric wants scores and some learners give none."""
    ranked = comparison.means.columns[comparison.means.notna().any()]
    titles = [study.title(learner) for learner in ranked if learner in study.manifest.without_scores]
    if not titles or not comparison.metric.uses_scores:
        return []
    if len(titles) == 1:
        return [f"{titles[0]} gives no scores, so it is ranked on its 0/1 predictions."]
    return [f"{', '.join(titles)} give no scores, so they are ranked on their 0/1 predictions."]


def pair_test(comparison: Comparison) -> str:
    """The test of pairs, as a sentence would name it."""
    if comparison.test == "bayes":
        kind = "correlated t-test" if len(comparison.ranked_on) == 1 else "signed-rank test"
        rope = f"{comparison.method.style.scale(comparison.metric) * comparison.rope:g}"
        return f"the Bayesian {kind} with a region of practical equivalence of ±{rope}"
    is_corrected = comparison.test in ("wilcoxon", "corrected_t") and len(comparison.tested.columns) > 2
    return _PAIR_TESTS[comparison.test] + (" with Holm's correction" if is_corrected else "")


def test_basis(comparison: Comparison) -> str:
    """For a caption: the tests, and how much evidence they ask for."""
    assert comparison.decision
    if comparison.test == "bayes":
        return f"{pair_test(comparison)}, probability above {1 - comparison.alpha:g}"
    if comparison.decision.deciding_test != "friedman":
        return f"{pair_test(comparison)}, α = {comparison.alpha:g}"
    if comparison.decision.learners_differ:
        return f"Friedman's test, then {pair_test(comparison)}, α = {comparison.alpha:g}"
    return f"Friedman's test, α = {comparison.alpha:g}"


def surely(comparison: Comparison) -> str:
    """The word for a difference that the test accepts."""
    return "credibly" if comparison.test == "bayes" else "significantly"


def how_tested(study: Study, comparison: Comparison) -> list[str]:
    """The deciding test and the test of pairs, without their results."""
    decision = comparison.decision
    assert decision
    if len(comparison.ranked_on) == 1:
        return [
            f"The {len(comparison.tested)} folds are compared by {test_basis(comparison)}.",
            "That speaks for this data set alone.",
        ]
    if decision.deciding_test == "wilcoxon" and len(comparison.tested.columns) == 2:
        return [f"With two learners, Wilcoxon's signed-rank test decides, at α = {comparison.alpha:g}."]
    compared = "Pairs are compared"
    if comparison.control:
        compared = f"{study.title(comparison.control)} is compared with each other learner"
    if decision.deciding_test != "friedman":
        return [f"{compared} by {test_basis(comparison)}."]
    assert comparison.friedman
    test = pair_test(comparison)
    if comparison.critical_distance is not None:
        test += f": their average ranks must differ by more than {comparison.critical_distance:.2f}"
    return [
        f"Friedman's test decides whether any learners differ, at α = {comparison.alpha:g}.",
        f"Its p is {_FRIEDMAN_METHODS[comparison.friedman.method]}.",
        f"If they do, {compared if comparison.control else compared.lower()} by {test}.",
    ]


def _deciding_result(comparison: Comparison) -> list[str]:
    """Nothing where each pair has a result of its own, and none decides for all."""
    decision = comparison.decision
    assert decision
    if decision.p_value is None:
        return []
    result = f"p = {p_value_text(decision.p_value, comparison.alpha)}"
    if decision.deciding_test == "friedman":
        assert comparison.friedman
        result = f"χ²({len(comparison.average_ranks) - 1}) = {comparison.friedman.statistic:.2f}, {result}"
    elif len(comparison.tested.columns) > 2:
        return []
    return [f"{'The learners differ' if decision.learners_differ else 'No difference is shown'}: {result}."]


def p_value_text(p_value: float, alpha: float) -> str:
    """Three digits, or as many as it takes to show on which side of α it lies."""
    digits = 3
    while (float(f"{p_value:.{digits}g}") < alpha) != (p_value < alpha):
        digits += 1
    return f"{p_value:.{digits}g}"


def no_pair(comparison: Comparison) -> str:
    """Why no pair is significant."""
    decision = comparison.decision
    assert decision
    if decision.has_too_few_datasets:
        return too_few_datasets(comparison)
    if comparison.test == "bayes":
        return "No learner is credibly better than one that it was tested against."
    if decision.learners_differ and comparison.control:
        return "Some learners differ, but none does significantly from the control."
    if decision.learners_differ:
        return "The learners differ, but no single pair does significantly."
    return "No significant difference was found, which does not show that the learners are equal."


def too_few_datasets(comparison: Comparison) -> str:
    """A sentence on how many data sets a significant difference would need."""
    decision = comparison.decision
    assert decision
    opening = f"There are too few data sets to tell any two learners apart at α = {comparison.alpha:g}"
    if decision.n_untied == len(comparison.ranked_on):
        return f"{opening}: that needs at least {decision.n_needed} data sets, not {decision.n_untied}."
    return (
        f"{opening}: that needs at least {decision.n_needed} data sets on which the scores differ, "
        f"and they differ on {decision.n_untied} of {len(comparison.ranked_on)}."
    )


def significant(study: Study, comparison: Comparison) -> list[str]:
    """A sentence for each learner that is significantly better than some other."""
    order = list(comparison.average_ranks.index)
    beaten: dict[str, list[str]] = {}
    for better, worse in sorted(comparison.significant_pairs, key=lambda pair: list(map(order.index, pair))):
        beaten.setdefault(study.title(better), []).append(study.title(worse))
    return [f"{better} is {surely(comparison)} better than {', '.join(worse)}." for better, worse in beaten.items()]


def _equivalent(study: Study, comparison: Comparison) -> list[str]:
    if comparison.test != "bayes":
        return []
    pairs = [pair for pair in pair_results(comparison) if pair.verdict == "equivalent"]
    named = [f"{study.title(pair.first)} and {study.title(pair.second)}" for pair in pairs]
    return [f"Practically equivalent: {'; '.join(named)}."] if named else []
