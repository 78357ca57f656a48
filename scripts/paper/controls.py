"""The hierarchy paper's claims, with their checks and controls."""

from collections.abc import Sequence

import pandas as pd
from scipy.stats import mannwhitneyu

from mlrules.metrics import METRICS
from scripts.paper.evidence import published
from scripts.paper.hierarchy import AS_PUBLISHED, MEASURES, METHODS
from scripts.paper.verdicts import Check, Claim, Outcome, judge, p_text, verdict_of, won_less_lost

BEST = ("complete", "pct")  # The two methods for which the paper claims a gain.
KINDS = ("tree", "forest")
TEXTBOOK = ("hamming_loss", *MEASURES)
_SHARES = tuple(metric for metric in AS_PUBLISHED if METRICS[metric].is_share)
_ON_TEST = ("hamming_loss", "average_precision", "pooled_auprc")
_ON_TRAINING = tuple(f"train_{metric}" for metric in _ON_TEST)
_EXCEPTED = ["emotions", "medical"]  # By section 5.
_RANDOM = "Against hierarchies that are clustered in the same ways from random numbers"
_VARIANCE = "Against a flat model that splits by variance, as the hierarchical ones do"


class Scores:
    """The rows of a scores.csv, signed so that higher is better."""

    def __init__(self, scores: pd.DataFrame) -> None:
        scores = scores[scores.metric.isin([*AS_PUBLISHED, *TEXTBOOK, *_ON_TRAINING])]
        signs = [1 if METRICS[name.removeprefix("train_")].higher_is_better else -1 for name in scores.metric]
        signed = scores.assign(value=scores.value * signs)
        self._table = signed.pivot(index=["metric", "dataset", "repeat"], columns="learner", values="value")

    def of(self, kind: str, methods: Sequence[str], metrics: Sequence[str], pick: str = "mean") -> pd.Series:
        """For each metric, data set and seed: the "mean" or the "max" of these trees or forests."""
        return self._table.loc[list(metrics), [f"{kind}_{method}" for method in methods]].agg(pick, axis=1)

    def lead(
        self,
        kind: str,
        methods: Sequence[str] = BEST,
        rivals: Sequence[str] = ("flat",),
        metrics: Sequence[str] = AS_PUBLISHED,
        pick: str = "mean",
    ) -> pd.Series:
        return (self.of(kind, methods, metrics, pick) - self.of(kind, rivals, metrics, pick)).round(12)


def claims(scores: Scores) -> list[Claim]:
    return [help_trees(scores), help_forests(scores), help_trees_more(scores), best_methods(scores), overfit(scores)]


def _random(methods: Sequence[str]) -> list[str]:
    return [f"{method}_random" for method in methods]


def _by_count(*leads: pd.Series) -> Outcome:
    """The paper counts the measures in which a method wins, and so do we."""
    return judge(won_less_lost(pd.concat(leads)))


def _more_wins_than_random(scores: Scores, kind: str, pick: str) -> Outcome:
    """Mann and Whitney's test of each seed's share of wins over the flat model."""
    learned, random = (
        (scores.lead(kind, methods, metrics=TEXTBOOK, pick=pick) > 0).groupby("repeat").mean()
        for methods in (BEST, _random(BEST))
    )
    p_for, p_against = (mannwhitneyu(learned, random, alternative=side).pvalue for side in ("greater", "less"))
    leans_for, p_value = p_for <= p_against, min(p_for, p_against)
    cases = f"{learned.mean():.0%}, random {random.mean():.0%}"
    return Outcome(verdict_of(leans_for, p_value), cases, p_value=p_text(leans_for, p_value))


def _gain_checks(scores: Scores, kind: str) -> list[Check]:
    return [
        Check(
            f"The mean of complete linkage and the clustering tree against the flat {kind}, in the nine measures",
            _by_count(scores.lead(kind)),
        ),
        Check("The better of the two, chosen on the test rows", _by_count(scores.lead(kind, pick="max"))),
        Check("The mean of all three methods", _by_count(scores.lead(kind, METHODS))),
        Check("In the textbook measures, which no label order changes", _by_count(scores.lead(kind, metrics=TEXTBOOK))),
        Check("In points, without coverage", judge(scores.lead(kind, metrics=_SHARES))),
    ]


def _gain_controls(scores: Scores, kind: str) -> list[Check]:
    return [
        Check(_RANDOM, _by_count(scores.lead(kind, rivals=_random(BEST)))),
        Check("The better of the two on both sides", _by_count(scores.lead(kind, rivals=_random(BEST), pick="max"))),
        Check(
            "Textbook wins over the flat model, learned against random, by Mann and Whitney's test over the seeds",
            _more_wins_than_random(scores, kind, "mean"),
        ),
        Check("That test, with the better of the two on both sides", _more_wins_than_random(scores, kind, "max")),
        Check(_VARIANCE, _by_count(scores.lead(kind, rivals=["variance"]))),
    ]


def help_trees(scores: Scores) -> Claim:
    on_larger = won_less_lost(scores.lead("tree")).drop(_EXCEPTED, level="dataset", errors="ignore")
    return Claim(
        "Learned hierarchies help a single tree",
        "Compared to the original MLC method where there is no hierarchy this improves the performance for five "
        "datasets with high number of labels",
        "section 6",
        checks=[
            *_gain_checks(scores, "tree"),
            Check("Without emotions and medical, tested over the seeds", judge(on_larger, over="repeat")),
        ],
        controls=_gain_controls(scores, "tree"),
        remark="“This” is complete linkage and the clustering tree. The paper does not name the five; section 5 "
        "excepts emotions and medical, which leaves us too few data sets for a test over them. So the check includes "
        "those two, although the hierarchies do worse without them. A test over seeds speaks only of the data sets "
        "at hand.",
    )


def help_forests(scores: Scores) -> Claim:
    return Claim(
        "They help a forest",
        "in many of the cases (datasets and evaluation measures) the predictive models exploiting the hierarchy of "
        "labels yielded better predictive performance",
        "section 6",
        checks=_gain_checks(scores, "forest"),
        controls=_gain_controls(scores, "forest"),
        remark="We read “many” as more cases won than lost, since chance alone wins many. Section 5 grants that the "
        "flat forest is ahead on mediamill, yeast and scene, so its own account would not pass this check.",
    )


def help_trees_more(scores: Scores) -> Claim:
    def excess(rivals: Sequence[str] = ("flat",), metrics: Sequence[str] = AS_PUBLISHED) -> pd.Series:
        tree, forest = (scores.lead(kind, rivals=rivals, metrics=metrics) for kind in KINDS)
        return tree - forest

    return Claim(
        "They help a forest less than a tree",
        "Similar conclusions, but to a lesser extent, can be made for the random forests",
        "section 6",
        checks=[
            Check("The tree's gain from the two methods against the forest's", _by_count(excess())),
            Check("In the textbook measures", _by_count(excess(metrics=TEXTBOOK))),
        ],
        controls=[Check("With both gains taken over random hierarchies", _by_count(excess(_random(BEST))))],
    )


def best_methods(scores: Scores) -> Claim:
    def lead(kind: str, metrics: Sequence[str] = AS_PUBLISHED) -> pd.Series:
        return scores.lead(kind, BEST, ["single"], metrics)

    beyond_shape = [lead(kind) - scores.lead(kind, _random(BEST), ["single_random"]) for kind in KINDS]
    return Claim(
        "Complete linkage and the clustering tree beat single linkage",
        "the best methods for hierarchy construction are agglomerative clustering with complete linkage and "
        "clustering using PCTs",
        "section 6",
        checks=[
            Check("Their mean against single linkage, in trees and forests", _by_count(*map(lead, KINDS))),
            Check("In trees alone", _by_count(lead("tree"))),
            Check("In the textbook measures", _by_count(*(lead(kind, TEXTBOOK) for kind in KINDS))),
        ],
        controls=[Check("That lead against the same lead among random hierarchies", _by_count(*beyond_shape))],
        remark="Single linkage tends to make long chains, even from random numbers. The control takes out that shape.",
    )


def overfit(scores: Scores) -> Claim:
    def closer_fit(kind: str, flat: str = "flat") -> pd.Series:
        return scores.lead(kind, [flat], METHODS, _ON_TRAINING, pick="max")

    def wider_gap(kind: str) -> pd.Series:
        on_training = scores.lead(kind, ["flat"], METHODS, _ON_TRAINING)
        on_test = scores.lead(kind, ["flat"], METHODS, _ON_TEST)
        return on_training.rename(lambda name: name.removeprefix("train_"), level="metric") - on_test

    return Claim(
        "Flat models fit the training rows better, a sign of overfitting",
        "in a large majority of the cases, the original flat_MLC method performed the best. This means that other "
        "methods … do not overfit as the original one",
        "section 5, of the training errors",
        checks=[
            Check(
                "On the training rows, the flat model against the best of the three hierarchies, in trees and forests",
                _by_count(*map(closer_fit, KINDS)),
            ),
            Check("In trees alone", _by_count(closer_fit("tree"))),
            Check("In forests alone", _by_count(closer_fit("forest"))),
            Check("Its lead on the training rows against that on the test rows", _by_count(*map(wider_gap, KINDS))),
        ],
        controls=[
            Check(
                "With a flat model that splits by variance, as the hierarchical ones do",
                _by_count(*(closer_fit(kind, "variance") for kind in KINDS)),
            )
        ],
        remark="The paper prints no training errors. Ours are Hamming loss, average precision and pooled AUPRC.",
    )


def gain_in_points(scores: Scores) -> str:
    """The size of the effect that the paper is about."""
    sentences = ["Over the paper's eight measures other than coverage:"]
    for kind in KINDS:
        learned, random, variance = (
            100 * scores.lead(kind, methods, metrics=_SHARES).mean() for methods in (BEST, _random(BEST), ["variance"])
        )
        sentences.append(
            f"A {kind} gains {learned:+.2f} points from complete linkage or the clustering tree, {random:+.2f} from "
            f"their random counterparts, and {variance:+.2f} from the variance criterion alone."
        )
    return " ".join(sentences)


def largest_published_gain(datasets: Sequence[str]) -> str:
    """Where the paper's own trees gain most, and whether that is among these data sets of ours."""
    theirs = Scores(published("hierarchy_performance").query("comparable").assign(repeat=0))
    gains = 100 * theirs.lead("tree", metrics=_SHARES).groupby("dataset").mean().sort_values(ascending=False)
    largest, second = gains.index[:2]
    text = (
        f"By that mean, the largest gain in the paper's Table 2 is on {largest}: {gains[largest]:+.1f} points, "
        f"and next {gains[second]:+.1f} on {second}."
    )
    if largest not in datasets:
        text += (
            f" Our checks lack {largest}, and the paper ties its claim to such large data, so they may undersell it. "
            "hierarchy-study.md tries three other large sets."
        )
    return text
