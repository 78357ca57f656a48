"""The one computation behind every table, test and verdict for a metric."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mlrules.metrics import Metric, get_metric
from mlrules.report.significance import Friedman, critical_distance, friedman, rank_rows, wilcoxon_holm
from mlrules.report.study import Study


@dataclass(frozen=True)
class Comparison:
    name: str
    metric: Metric
    alpha: float
    # Data sets × learners. NaN where a fold is missing: a mean over fewer folds is not comparable.
    means: pd.DataFrame
    spreads: pd.DataFrame  # Standard deviations over folds.
    ranks: pd.DataFrame
    ranked_on: list[str]  # The data sets that every ranked learner completed.
    average_ranks: pd.Series  # Best first.
    friedman: Friedman | None
    critical_distance: float | None
    test: str  # Of pairs: "nemenyi" or "wilcoxon".
    p_values: dict[tuple[str, str], float]  # Wilcoxon's, corrected.
    significant_pairs: list[tuple[str, str]]  # Better, worse.

    def groups(self) -> list[tuple[float, float]]:
        """The average ranks at the ends of each longest run of learners with no significant pair among them."""
        order, differ = list(self.average_ranks.index), set(map(frozenset, self.significant_pairs))
        groups, reached = [], 0
        for first in range(len(order)):
            last = first
            while last + 1 < len(order) and not any(
                {own, order[last + 1]} in differ for own in order[first : last + 1]
            ):
                last += 1
            if last > max(first, reached):
                groups.append((self.average_ranks.iloc[first], self.average_ranks.iloc[last]))
                reached = last
        return groups


def compare(study: Study, name: str, alpha: float, test: str = "nemenyi") -> Comparison:
    metric = get_metric(name)
    means, spreads = cell_means(study, name)
    complete = means.dropna(axis=1, how="all").dropna(axis=0)
    n, k = complete.shape
    average = _ranks(complete, metric).mean().dropna().sort_values(kind="stable")
    overall, distance, p_values, pairs = None, None, {}, []
    if n >= 2 and k >= 2:
        overall = friedman(_ranks(complete, metric).to_numpy())
        if test == "nemenyi":
            distance = critical_distance(k, n, alpha)
            pairs = [(a, b) for a, b in combinations(average.index, 2) if average[b] - average[a] > distance]
        else:
            by_position = wilcoxon_holm(complete.to_numpy() * (1 if metric.higher_is_better else -1))
            p_values = {(complete.columns[a], complete.columns[b]): p for (a, b), p in by_position.items()}
            pairs = [pair for pair, p in p_values.items() if p < alpha]
    # Pairs count only once Friedman's test has found a difference; Wilcoxon's on a single pair stands alone.
    if not (overall and overall.p_value < alpha) and not (test == "wilcoxon" and k == 2):
        pairs = []
    ranks, ranked_on = _ranks(means, metric), list(complete.index) if k else []
    return Comparison(
        name, metric, alpha, means, spreads, ranks, ranked_on, average, overall, distance, test, p_values, pairs
    )


def cell_means(study: Study, metric: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mean and the standard deviation over folds, for each data set and learner that has all its folds."""
    manifest = study.manifest
    planned = Counter((slot.dataset, slot.learner) for slot in study.fold_slots)
    means = pd.DataFrame(np.nan, index=list(manifest.datasets), columns=list(manifest.learners))
    spreads = means.copy()
    for cell, values in study.values(metric).groupby(["dataset", "learner"]).value:
        if len(values) == planned[cell]:
            means.at[cell], spreads.at[cell] = values.mean(), values.std()
    return means, spreads


def _ranks(means: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    if means.empty:
        return means
    return pd.DataFrame(rank_rows(means.to_numpy(), metric.higher_is_better), means.index, means.columns)
