"""The one computation behind every table, test and verdict for a metric."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from mlrules.metrics import Metric, get_metric
from mlrules.report.significance import Friedman, critical_distance, friedman, rank_rows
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
    significant_pairs: list[tuple[str, str]]  # Better, worse.


def compare(study: Study, name: str, alpha: float) -> Comparison:
    metric = get_metric(name)
    means, spreads = cell_means(study, name)
    ranks = _ranks(means, metric)
    complete = _ranks(means.dropna(axis=1, how="all").dropna(axis=0), metric)
    n, k = complete.shape
    average_ranks = complete.mean().dropna().sort_values(kind="stable")
    is_testable = n >= 2 and k >= 2
    test = friedman(complete.to_numpy()) if is_testable else None
    distance = critical_distance(k, n, alpha) if is_testable else None
    pairs = []
    if test and distance and test.p_value < alpha:
        pairs = [
            (a, b) for a, b in combinations(average_ranks.index, 2) if average_ranks[b] - average_ranks[a] > distance
        ]
    ranked_on = list(complete.index) if k else []
    return Comparison(name, metric, alpha, means, spreads, ranks, ranked_on, average_ranks, test, distance, pairs)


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
