"""What a report opens with: the outcome, in plain words."""

from collections import Counter
from collections.abc import Sequence

from mlrules.base.text import count
from mlrules.report.sections.caveats import merge_caveats
from mlrules.report.sections.verdicts import NO_FOLDS, leaders, no_pair, surely, without_scores
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.pairs import pair_results
from mlrules.report.study.loading import Study

_MOST_NAMED = 5


def conclusion(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    """Paragraphs: who leads overall, who leads by each metric and how surely, and what makes scores unlike."""
    paragraphs = []
    if len(comparisons) > 1:
        paragraphs += _overall(study, comparisons)
    for comparison in comparisons:
        sentences = _by_metric(study, comparison) + without_scores(study, comparison)
        paragraphs.append(" ".join(sentences))
    first, *others = paragraphs or ["This run has no test folds, so it compares no learners."]
    return [f"In short: {first}", *others, *merge_caveats(study)]


def _overall(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    contests = [comparison for comparison in comparisons if comparison.decision]
    wins = Counter(leaders(contest)[0] for contest in contests if len(leaders(contest)) == 1)
    if not wins:
        return []
    (best, n_wins), *others = wins.most_common()
    if n_wins == len(comparisons):
        return [f"{study.title(best)} comes first by every metric."]
    parts = [f"{study.title(best)} comes first by {n_wins} of the {len(comparisons)} metrics"]
    parts += [f"{study.title(learner)} by {n}" for learner, n in others]
    return [", ".join(parts) + "."]


def _by_metric(study: Study, comparison: Comparison) -> list[str]:
    title = comparison.metric.title
    if len(comparison.average_ranks) == 1:
        only = comparison.average_ranks.index[0]
        return [f"By {title}, only {study.title(only)} has results{_mean(comparison, only)}, so nothing is compared."]
    if comparison.decision is None:
        return [f"By {title}, there are too few complete results for a comparison."]
    first = leaders(comparison)
    if len(comparison.ranked_on) == 1:
        where = f"on {comparison.ranked_on[0]}"
    else:
        where = f"over {count(len(comparison.ranked_on), 'data set')}"
    if len(first) == 1:
        opening = f"By {title}, {study.title(first[0])} ranks first {where}{_mean(comparison, first[0])}."
    else:
        opening = f"By {title}, {_some(study, first)} share the first rank {where}."
    rival = _with_better_mean(comparison, first)
    if rival:
        opening += f" The best mean is that of {study.title(rival)}."
    if len(comparison.tested) == 1:
        return [opening, NO_FOLDS]
    subject = comparison.control or first[0]
    standing = _standing(study, comparison, subject, is_named=first != [subject] or bool(rival))
    if standing:
        return [opening, *standing]
    if comparison.significant_pairs:
        n_pairs = count(len(comparison.significant_pairs), "other pair")
        return [opening, f"That lead is not shown to hold, but the test tells {n_pairs} apart."]
    return [opening, no_pair(comparison)]


def _with_better_mean(comparison: Comparison, first: list[str]) -> str | None:
    """The learner with the best mean, unless it also ranks first."""
    if not comparison.finished_on:
        return None
    means = comparison.overall_means.round(12)
    best = means.idxmax() if comparison.metric.higher_is_better else means.idxmin()
    return None if means[best] in means[first].tolist() else best


def _mean(comparison: Comparison, learner: str) -> str:
    if not comparison.finished_on:
        return ""
    style = comparison.method.style
    text = style.number(comparison.overall_means[learner], comparison.metric)
    unit = "%" if style.unit(comparison.metric) else ""
    n_finished = len(comparison.finished_on)
    where = f" on the {n_finished} that all finished" if n_finished < len(comparison.ranked_on) else ""
    return f", with a mean of {text}{unit}{where}"


def _standing(study: Study, comparison: Comparison, learner: str, is_named: bool) -> list[str]:
    """How this learner fares against the others; nothing if the test shows nothing."""
    rivals: dict[str, list[str]] = {"better": [], "worse": [], "equivalent": [], "open": []}
    for pair in pair_results(comparison):
        if pair.first == learner:  # The leader and the control come first in all their pairs.
            rivals[pair.verdict].append(pair.second)
    phrases = {
        "better": f"{surely(comparison)} better than",
        "worse": f"{surely(comparison)} worse than",
        "equivalent": "practically equivalent to",
    }
    findings = [f"{phrase} {_some(study, rivals[key])}" for key, phrase in phrases.items() if rivals[key]]
    if not findings:
        return []
    subject = study.title(learner) if is_named else "It"
    sentences = [f"{subject} is {', and '.join(findings)}."]
    if rivals["open"]:
        sentences.append(f"The test cannot tell it from {_some(study, rivals['open'])}.")
    return sentences


def _some(study: Study, learners: list[str]) -> str:
    """The first few by name, and the number of the rest."""
    titles = list(map(study.title, learners))
    if len(titles) > _MOST_NAMED:
        titles[_MOST_NAMED - 1 :] = [f"{len(titles) - _MOST_NAMED + 1} others"]
    *head, last = titles
    return f"{', '.join(head)} and {last}" if head else last
