"""The hierarchy paper's claims, each judged beside hierarchies that were clustered from random numbers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from mlrules.metrics import METRICS
from mlrules.report.document import Block, Cell, Grid, Paragraph
from mlrules.report.study.loading import Study
from scripts.paper.hierarchy import MEASURES, METHODS

_NINE = ("hamming_loss", *MEASURES)
_ALSO_ON_TRAINING = ("hamming_loss", "average_precision", "pooled_auprc")
_RULE = (
    "Each claim is checked in many cases, such as each data set in each of the nine measures, in their textbook form. "
    "The table gives the share of the cases that bear it out: the mean over the seeds, and in brackets their range. "
    "There are two controls. Random hierarchies are clustered in the same way, but from random numbers. And since a "
    "hierarchy also changes the split criterion from information gain to variance, the flat model gets that criterion "
    "too. A claim is supported if most cases bear it out against both flat models, and significantly more than with "
    "random hierarchies (Mann and Whitney's test over the seeds, one-sided, α = 0.05)."
)


class Gains:
    """What the hierarchies of one kind gain over one flat model, with one seed."""

    def __init__(self, study: Study, repeat: int, suffix: str = "", flat: str = "flat") -> None:
        scores = study.scores[study.scores.repeat == repeat]
        self._values = scores.pivot(index=["metric", "dataset"], columns="learner", values="value")
        self._suffix = suffix
        self._flat = flat

    def of(self, kind: str, metrics: Sequence[str], methods: Sequence[str] = METHODS, prefix: str = "") -> pd.Series:
        """For each metric and data set, the methods' mean lead over the flat tree or forest."""
        leads = {}
        for metric in metrics:
            values = self._values.loc[prefix + metric]
            hierarchical = values[[f"{kind}_{method}{self._suffix}" for method in methods]].mean(axis=1)
            lead = hierarchical - values[f"{kind}_{self._flat}"]
            leads[metric] = lead if METRICS[metric].higher_is_better else -lead
        return pd.concat(leads).round(12)


def _help_trees(gains: Gains) -> pd.Series:
    return gains.of("tree", _NINE) > 0


def _help_forests(gains: Gains) -> pd.Series:
    return gains.of("forest", _NINE) > 0


def _help_trees_more(gains: Gains) -> pd.Series:
    return gains.of("tree", _NINE) > gains.of("forest", _NINE).clip(lower=0)


def _single_linkage_is_worst(gains: Gains) -> pd.Series:
    cases = product(("tree", "forest"), ("complete", "pct"))
    return pd.concat([gains.of(kind, _NINE, [method]) > gains.of(kind, _NINE, ["single"]) for kind, method in cases])


def _flat_models_overfit(gains: Gains) -> pd.Series:
    """Hierarchies gain more on the test rows than on the training rows."""
    checks = [
        gains.of(kind, _ALSO_ON_TRAINING) > gains.of(kind, _ALSO_ON_TRAINING, prefix="train_")
        for kind in ("tree", "forest")
    ]
    return pd.concat(checks)


_CLAIMS: dict[str, Callable[[Gains], pd.Series]] = {
    "Learned hierarchies help a single tree": _help_trees,
    "They help a forest": _help_forests,
    "They help a tree more than a forest": _help_trees_more,
    "Complete linkage and the clustering tree beat single linkage": _single_linkage_is_worst,
    "Flat models overfit more": _flat_models_overfit,
}


def is_supported(learned: np.ndarray, random: np.ndarray, against_variance: np.ndarray) -> bool:
    """From each seed's share of the cases that bear a claim out."""
    beats_random = mannwhitneyu(learned, random, alternative="greater").pvalue < 0.05
    return bool(beats_random and learned.mean() > 0.5 and against_variance.mean() > 0.5)


def claim_blocks(study: Study) -> Iterator[Block]:
    repeats = sorted(study.scores.repeat.unique())
    settings = [("", "flat"), ("_random", "flat"), ("", "variance")]
    gains = [[Gains(study, repeat, *setting) for repeat in repeats] for setting in settings]
    rows = []
    for claim, check in _CLAIMS.items():
        shares = [np.array([check(of_seed).mean() for of_seed in of_setting]) for of_setting in gains]
        verdict = "Supported" if is_supported(*shares) else "Not supported"
        figures = [Cell(f"{s.mean():.0%}", aside=f"{s.min():.0%} to {s.max():.0%}") for s in shares]
        rows.append([Cell(claim), Cell(verdict), Cell(str(len(check(gains[0][0])))), *figures])
    yield Paragraph(_RULE)
    header = ["Claim", "Verdict", "Cases", "Learned", "Random", "Learned, against the flat variance model"]
    yield Grid(header, rows, n_names=2)

    shares_only = [metric for metric in _NINE if METRICS[metric].is_share]

    def mean_gain(of_setting: list[Gains], kind: str) -> float:
        return 100 * float(np.mean([of_seed.of(kind, shares_only).mean() for of_seed in of_setting]))

    for kind in ("tree", "forest"):
        learned, random, against_variance = (mean_gain(of_setting, kind) for of_setting in gains)
        yield Paragraph(
            f"Over the eight measures other than coverage, a {kind} gains {learned:+.2f} points from a learned "
            f"hierarchy, {random:+.2f} from a random one, and {learned - against_variance:+.2f} from the variance "
            "criterion alone."
        )
