"""The one computation behind every table, test and verdict for a metric."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlrules.metrics import Metric
from mlrules.report.numbers import Style
from mlrules.report.statistics.decision import Decision, decide, decide_by_bayes, decide_on_folds
from mlrules.report.statistics.significance import Friedman, critical_distance, rank_rows
from mlrules.report.study.loading import Study

_USUAL_ROPE = 0.01  # For shares; Benavoli et al. take it for accuracy.


@dataclass(frozen=True)
class Method:
    """How learners are compared."""

    alpha: float = 0.05
    test: str | None = None  # "nemenyi", "wilcoxon" or "bayes". By default Wilcoxon's with a control, else Nemenyi's.
    control: str | None = None  # The learner that all others are tested against.
    missing: str = "omit"  # An unfinished cell takes its data set out of the ranks; with "worst" it ranks last.
    rope: float | None = None  # For "bayes": the largest difference that counts as none.
    style: Style = field(default_factory=Style)


class FoldSummary(NamedTuple):
    """A metric over the folds, as data sets × learners. NaN where a fold is missing."""

    means: pd.DataFrame
    spreads: pd.DataFrame  # Standard deviations.


@dataclass(frozen=True)
class Comparison:
    """The learners' means and ranks by one metric, and what the tests say of them."""

    name: str
    metric: Metric
    method: Method
    # Data sets × learners. NaN where a fold is missing: a mean over fewer folds is not comparable.
    means: pd.DataFrame
    exact_means: pd.DataFrame  # Unlike `means`, never rounded to the digits that the user chose.
    spreads: pd.DataFrame  # Standard deviations over folds.
    ranks: pd.DataFrame
    ranked_on: list[str]  # The data sets behind the average ranks.
    average_ranks: pd.Series  # Best first.
    tested: pd.DataFrame  # What the tests were given: data sets or folds × learners, with higher as better.
    decision: Decision | None  # None without two learners that share a data set.

    @property
    def alpha(self) -> float:
        return self.method.alpha

    @property
    def control(self) -> str | None:
        """The chosen control, if it has results to test."""
        return self.method.control if self.method.control in self.tested.columns else None

    @property
    def rope(self) -> float:
        return _rope(self.method, self.metric)

    @property
    def friedman(self) -> Friedman | None:
        return self.decision.friedman if self.decision else None

    @property
    def has_test(self) -> bool:
        """A single score for each learner gets none, and neither does a table of nothing but ties."""
        if self.decision is None or len(self.tested) < 2:
            return False
        return self.friedman is not None or self.decision.pair_test in ("bayes", "corrected_t")

    @property
    def test(self) -> str:
        """The test of pairs."""
        if self.decision and len(self.tested) > 1:
            return self.decision.pair_test
        return _chosen_test(self.method, self.tested)

    @property
    def critical_distance(self) -> float | None:
        """Nemenyi's, if that test was asked for."""
        is_asked_for = _chosen_test(self.method, self.tested) == "nemenyi"
        if self.decision and is_asked_for and not self.control and len(self.ranked_on) > 1:
            return critical_distance(len(self.average_ranks), len(self.ranked_on), self.alpha)
        return None

    @property
    def applied_distance(self) -> float | None:
        """The critical distance, if it is what picked the significant pairs."""
        if self.test == "nemenyi" and self.decision and self.decision.learners_differ:
            return self.critical_distance
        return None

    @property
    def significant_pairs(self) -> list[tuple[str, str]]:
        """The better learner of each comes first."""
        learners = self.tested.columns
        return [(learners[a], learners[b]) for a, b in self.decision.significant_pairs] if self.decision else []

    @property
    def finished_on(self) -> list[str]:
        """The data sets on which every ranked learner has a score."""
        return list(self.means.loc[self.ranked_on, self.average_ranks.index].dropna().index)

    @property
    def overall_means(self) -> pd.Series:
        """Each ranked learner's mean over those data sets."""
        return self.exact_means.loc[self.finished_on, self.average_ranks.index].mean()


def compare(study: Study, name: str, method: Method) -> Comparison:
    """Rank and test the learners by the metric `name`."""
    metric = study.metric(name)
    exact_means, spreads = cell_means(study, name)
    means = exact_means.map(lambda value: method.style.as_ranked(value, metric))
    scores = means if metric.higher_is_better else -means
    if method.missing == "worst":
        scores = _with_unfinished_last(scores, _never_finished(study))
    complete = scores.dropna(axis=1, how="all").dropna(axis=0)
    tested, decision = _test(study, name, complete, method)
    return Comparison(
        name=name,
        metric=metric,
        method=method,
        means=means,
        exact_means=exact_means,
        spreads=spreads,
        ranks=_ranks(scores),
        ranked_on=list(complete.index) if len(complete.columns) else [],
        average_ranks=_ranks(complete).mean().dropna().sort_values(kind="stable"),
        tested=tested,
        decision=decision,
    )


def cell_means(study: Study, metric: str) -> FoldSummary:
    """The metric's mean and spread for each data set and learner that has all its folds, and the published figures."""
    manifest = study.manifest
    published = {key[:2]: value for key, value in study.published.items() if key[2] == metric}
    # A paper that does not give this metric has no place in its table.
    silent = set(study.published_learners) - {learner for _, learner in published}
    learners = [learner for learner in manifest.learners if learner not in silent]
    means = pd.DataFrame(np.nan, index=list(manifest.datasets), columns=learners)
    spreads = means.copy()
    for cell, values in study.values(metric).groupby(["dataset", "learner"]).value:
        if len(values) == study.n_planned_folds[cell]:
            means.at[cell] = values.mean()
            spreads.at[cell] = values.std()
    for cell, value in published.items():
        means.at[cell] = value
    return FoldSummary(means, spreads)


def _ranks(scores: pd.DataFrame) -> pd.DataFrame:
    if scores.empty:
        return scores
    return pd.DataFrame(rank_rows(scores.to_numpy(), higher_is_better=True), scores.index, scores.columns)


def _never_finished(study: Study) -> set[str]:
    """The learners that completed no data set. Any other learner without a value just lacks the metric."""
    planned = study.n_planned_folds
    n_folds = study.scores.groupby(["dataset", "learner", "metric"]).size()
    finished = {learner for (dataset, learner, _), n in n_folds.items() if n == planned[dataset, learner]}
    return {learner for _, learner in planned} - finished


def _with_unfinished_last(scores: pd.DataFrame, never_finished: set[str]) -> pd.DataFrame:
    """An unfinished cell loses by more than any finished one does, which matters to the signed-rank tests."""
    takes_part = scores.notna().any() | scores.columns.isin(never_finished)
    widest_gap = (scores.max(axis=1) - scores.min(axis=1)).max()
    last = scores.min(axis=1) - widest_gap - 1
    return scores.apply(lambda column: column.fillna(last) if takes_part[column.name] else column)


def _rope(method: Method, metric: Metric) -> float:
    if method.rope is not None:
        return method.rope
    return _USUAL_ROPE if metric.is_share else 0.0


def _chosen_test(method: Method, table: pd.DataFrame) -> str:
    """Average ranks depend on who else is compared, which should not decide how a rival fares against the control."""
    return method.test or ("wilcoxon" if method.control in table.columns else "nemenyi")


def _test(study: Study, name: str, complete: pd.DataFrame, method: Method) -> tuple[pd.DataFrame, Decision | None]:
    """The table that is tested, and the outcome. With one data set, that table holds its folds if it can."""
    if len(complete) < 1 or len(complete.columns) < 2:
        return complete, None
    metric = study.metric(name)
    rope = _rope(method, metric) if method.test == "bayes" else None

    def control_in(table: pd.DataFrame) -> int | None:
        return list(table.columns).index(method.control) if method.control in table.columns else None

    if len(complete) == 1:
        dataset = complete.index[0]
        folds = _paired_folds(study, name, dataset)
        ratio = _test_to_training(study, dataset)
        if ratio and min(folds.shape) > 1 and dataset not in study.mismatches:
            folds = folds if metric.higher_is_better else -folds
            return folds, decide_on_folds(folds.to_numpy(), ratio, method.alpha, rope, control_in(folds))
    elif rope is not None:
        return complete, decide_by_bayes(complete.to_numpy(), method.alpha, rope, control_in(complete))
    test = "wilcoxon" if _chosen_test(method, complete) == "wilcoxon" else "nemenyi"
    return complete, decide(complete.to_numpy(), method.alpha, test, control_in(complete))


def _paired_folds(study: Study, metric: str, dataset: str) -> pd.DataFrame:
    """Folds × the learners that have all of them, without the folds on which the metric is undefined."""
    values = study.values(metric)
    table = values[values.dataset == dataset].pivot(index=["repeat", "fold"], columns="learner", values="value")
    has_mean = cell_means(study, metric).means.loc[dataset].notna()
    return table[[learner for learner in has_mean.index[has_mean] if learner in table]].dropna()


def _test_to_training(study: Study, dataset: str) -> float | None:
    """The ratio of a fold's test rows to its training rows. None if every repeat tests the same rows."""
    slots = [slot for slot in study.fold_slots if slot.dataset == dataset]
    n_folds = len({slot.fold for slot in slots})
    if n_folds > 1:
        return 1 / (n_folds - 1)
    repeats = {slot.repeat for slot in slots}
    units = [study.first_unit(slot for slot in slots if slot.repeat == repeat) for repeat in repeats]
    splits = {tuple(unit.arrays["rows"]) for unit in units if unit}
    if len(splits) < 2:
        return None
    n_test = float(np.mean([len(rows) for rows in splits]))
    return n_test / (study.manifest.datasets[dataset]["instances"] - n_test)
