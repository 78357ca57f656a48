"""The one computation behind every table, test and verdict for a metric."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlrules.metrics import Metric, get_metric
from mlrules.report.decision import Decision, decide
from mlrules.report.significance import Friedman, critical_distance, rank_rows
from mlrules.report.study import Study


class FoldSummary(NamedTuple):
    """A metric over the folds, as data sets × learners. NaN where a fold is missing."""

    means: pd.DataFrame
    spreads: pd.DataFrame  # Standard deviations.


@dataclass(frozen=True)
class Comparison:
    """The learners' means and ranks by one metric, and what the tests say of them."""

    name: str
    metric: Metric
    alpha: float
    # Data sets × learners. NaN where a fold is missing: a mean over fewer folds is not comparable.
    means: pd.DataFrame
    spreads: pd.DataFrame  # Standard deviations over folds.
    ranks: pd.DataFrame
    ranked_on: list[str]  # The data sets that every ranked learner completed.
    average_ranks: pd.Series  # Best first.
    decision: Decision | None  # None without two learners that share a data set.
    friedman: Friedman | None
    # Nemenyi's, if that test was asked for; see `applied_distance`.
    critical_distance: float | None
    test: str  # Of pairs: "nemenyi" or "wilcoxon".
    p_values: dict[tuple[str, str], float]  # Wilcoxon's, corrected.
    significant_pairs: list[tuple[str, str]]  # Better, worse.

    @property
    def applied_distance(self) -> float | None:
        """The critical distance, if it is what picked the significant pairs."""
        if self.test == "nemenyi" and self.decision and self.decision.learners_differ:
            return self.critical_distance
        return None

    def groups(self) -> list[tuple[float, float]]:
        """The first and last average rank of each group of learners that do not differ."""
        return [(self.average_ranks[run[0]], self.average_ranks[run[-1]]) for run in self._runs()]

    def ungrouped_pairs(self) -> list[tuple[str, str]]:
        """The pairs that share no group, though not significant.

        Wilcoxon's test need not follow the average ranks.
        """
        grouped = {pair for run in self._runs() for pair in combinations(run, 2)}
        pairs = combinations(self.average_ranks.index, 2)
        return [pair for pair in pairs if pair not in grouped and not self._differ(*pair)]

    def _differ(self, a: str, b: str) -> bool:
        return (a, b) in self.significant_pairs or (b, a) in self.significant_pairs

    def _runs(self) -> list[list[str]]:
        """The longest stretches of learners, in order of rank, within which no pair differs."""
        order = list(self.average_ranks.index)
        runs: list[list[str]] = []
        for position, first in enumerate(order):
            run = [first]
            for learner in order[position + 1 :]:
                if any(self._differ(member, learner) for member in run):
                    break
                run.append(learner)
            is_in_previous_run = bool(runs) and run[-1] in runs[-1]
            if len(run) > 1 and not is_in_previous_run:
                runs.append(run)
        return runs


def compare(study: Study, name: str, alpha: float, test: str = "nemenyi") -> Comparison:
    """Rank and test the learners by the metric `name`.

    Two learners get Wilcoxon's test, whatever `test` is.
    """
    metric = get_metric(name)
    means, spreads = cell_means(study, name)
    complete = means.dropna(axis=1, how="all").dropna(axis=0)
    n_datasets, n_learners = complete.shape
    learners = list(complete.columns)
    decision = None
    distance = None
    p_values = {}
    pairs = []
    if n_datasets >= 1 and n_learners >= 2:
        scores = complete if metric.higher_is_better else -complete
        decision = decide(scores.to_numpy(), alpha, test)
    if decision and n_datasets >= 2:
        p_values = {(learners[a], learners[b]): p_value for (a, b), p_value in decision.p_values.items()}
        pairs = [(learners[a], learners[b]) for a, b in decision.significant_pairs]
        if test == "nemenyi":
            distance = critical_distance(n_learners, n_datasets, alpha)
        test = decision.pair_test
    return Comparison(
        name=name,
        metric=metric,
        alpha=alpha,
        means=means,
        spreads=spreads,
        ranks=_ranks(means, metric),
        ranked_on=list(complete.index) if learners else [],
        average_ranks=_ranks(complete, metric).mean().dropna().sort_values(kind="stable"),
        decision=decision,
        friedman=decision.friedman if decision else None,
        critical_distance=distance,
        test=test,
        p_values=p_values,
        significant_pairs=pairs,
    )


def cell_means(study: Study, metric: str) -> FoldSummary:
    """The metric's mean and spread for each data set and learner that has all its folds."""
    manifest = study.manifest
    planned = Counter((slot.dataset, slot.learner) for slot in study.fold_slots)
    means = pd.DataFrame(np.nan, index=list(manifest.datasets), columns=list(manifest.learners))
    spreads = means.copy()
    for cell, values in study.values(metric).groupby(["dataset", "learner"]).value:
        if len(values) == planned[cell]:
            means.at[cell] = values.mean()
            spreads.at[cell] = values.std()
    return FoldSummary(means, spreads)


def _ranks(means: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    if means.empty:
        return means
    ranks = rank_rows(means.to_numpy(), metric.higher_is_better)
    return pd.DataFrame(ranks, means.index, means.columns)
