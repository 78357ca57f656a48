"""What a report opens with: the outcome, in plain words."""

from collections import Counter
from collections.abc import Sequence

from mlrules.base.text import count
from mlrules.report.sections.caveats import leaks, merge_caveats, silent_learners
from mlrules.report.sections.verdicts import NO_FOLDS, leaders, no_pair, said_once, surely, without_scores
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.pairs import pair_results
from mlrules.report.study.loading import Study

_MOST_NAMED = 5


def conclusion(study: Study, comparisons: Sequence[Comparison]) -> list[str]:
    """Paragraphs: who leads overall, who leads by each metric and how surely, and what to beware of."""
    limits = said_once(comparisons, lambda comparison: _limits(study, comparison))
    if not comparisons:
        paragraphs = ["This run has no test folds, so it compares no learners."]
    elif len(comparisons) == 1:
        (comparison,) = comparisons
        sentences = _by_metric(study, comparison, f" {_where(comparison)}") + _open_pairs(study, comparison)
        paragraphs = [" ".join(sentences + limits)]
    else:
        paragraphs = _by_several_metrics(study, comparisons, limits)
    first, *others = paragraphs
    return [f"In short: {first}", *others, *merge_caveats(study), *silent_learners(study), *leaks(study)]


def _by_several_metrics(study: Study, comparisons: Sequence[Comparison], limits: list[str]) -> list[str]:
    """What the metrics have in common is said before them or after them."""
    contests = [comparison for comparison in comparisons if comparison.decision]
    winners = _winners(study, contests, len(comparisons))
    places = set(map(_where, contests))
    is_placed = bool(winners) and len(places) == 1
    paragraphs = []
    if winners:
        paragraphs.append(f"{places.pop()}, {winners}." if is_placed else f"{winners}.")
    for comparison in comparisons:
        paragraphs.append(" ".join(_by_metric(study, comparison, "" if is_placed else f" {_where(comparison)}")))
    if any(_open_pairs(study, contest) for contest in contests):
        controls = [study.title(contest.control) for contest in contests if contest.control]
        subject = controls[0] if controls else "a metric's leader"
        limits = [f"Beyond that, the test cannot tell {subject} from any rival.", *limits]
    return [*paragraphs, " ".join(limits)] if limits else paragraphs


def _where(comparison: Comparison) -> str:
    if len(comparison.ranked_on) == 1:
        return f"on {comparison.ranked_on[0]}"
    return f"over {count(len(comparison.ranked_on), 'data set')}"


def _winners(study: Study, contests: Sequence[Comparison], n_metrics: int) -> str:
    """How often each learner comes first. A shared place counts for all who share it, unless that is everyone."""
    firsts = [leaders(contest) for contest in contests if len(leaders(contest)) < len(contest.average_ranks)]
    wins = Counter(learner for first in firsts for learner in first)
    shared = Counter(learner for first in firsts if len(first) > 1 for learner in first)
    parts: list[str] = []
    for learner, n_wins in wins.most_common():
        if parts:
            part = f"by {n_wins}"
        elif n_wins == n_metrics:
            part = "comes first by every metric"
        else:
            part = f"comes first by {n_wins} of the {n_metrics} metrics"
        parts.append(f"{study.title(learner)} {part}" + (f" ({shared[learner]} shared)" if shared[learner] else ""))
    return ", ".join(parts)


def _by_metric(study: Study, comparison: Comparison, where: str) -> list[str]:
    title = comparison.metric.title
    if len(comparison.average_ranks) == 1:
        only = comparison.average_ranks.index[0]
        return [f"By {title}, only {study.title(only)} has results{_mean(comparison, only)}, so nothing is compared."]
    if comparison.decision is None:
        return [f"By {title}, there are too few complete results for a comparison."]
    first = leaders(comparison)
    if len(first) == 1:
        sentences = [f"By {title}, {study.title(first[0])} ranks first{where}{_mean(comparison, first[0])}."]
    else:
        sentences = [f"By {title}, {_some(study, first)} share the first rank{where}."]
    if rival := _with_better_mean(comparison, first):
        sentences.append(f"{study.title(rival)} has the best mean.")
    subject = _subject(comparison)
    if standing := _standing(study, comparison):
        sentences.append(f"{study.title(subject) if first != [subject] or rival else 'It'} is {standing}.")
    elif comparison.significant_pairs:
        n_pairs = count(len(comparison.significant_pairs), "other pair")
        sentences.append(f"That lead is not shown to hold, but the test tells {n_pairs} apart.")
    return sentences


def _limits(study: Study, comparison: Comparison) -> list[str]:
    """Why the test shows nothing, if so, and who is at a disadvantage."""
    sentences = []
    if comparison.decision and len(comparison.tested) == 1:
        sentences.append(NO_FOLDS)
    elif comparison.decision and not comparison.significant_pairs and not _standing(study, comparison):
        sentences.append(no_pair(comparison))
    return sentences + without_scores(study, comparison)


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
    return f", with a mean {comparison.metric.title} of {text}{unit}{where}"


def _subject(comparison: Comparison) -> str:
    """The learner whose standing is told. It comes first in all its pairs."""
    return comparison.control or leaders(comparison)[0]


def _rivals(comparison: Comparison, verdict: str) -> list[str]:
    """The learners against which the subject gets this verdict."""
    if comparison.decision is None:
        return []
    subject = _subject(comparison)
    return [pair.second for pair in pair_results(comparison) if (pair.first, pair.verdict) == (subject, verdict)]


def _standing(study: Study, comparison: Comparison) -> str:
    """How the subject fares against the others; empty if the test shows nothing."""
    phrases = {
        "better": f"{surely(comparison)} better than",
        "worse": f"{surely(comparison)} worse than",
        "equivalent": "practically equivalent to",
    }
    found = {phrase: _rivals(comparison, verdict) for verdict, phrase in phrases.items()}
    return ", and ".join(f"{phrase} {_some(study, rivals)}" for phrase, rivals in found.items() if rivals)


def _open_pairs(study: Study, comparison: Comparison) -> list[str]:
    rivals = _rivals(comparison, "open")
    return [f"The test cannot tell it from {_some(study, rivals)}."] if rivals and _standing(study, comparison) else []


def _some(study: Study, learners: list[str]) -> str:
    """The first few by name, and the number of the rest."""
    titles = list(map(study.title, learners))
    if len(titles) > _MOST_NAMED:
        titles[_MOST_NAMED - 1 :] = [f"{len(titles) - _MOST_NAMED + 1} others"]
    *head, last = titles
    return f"{', '.join(head)} and {last}" if head else last
