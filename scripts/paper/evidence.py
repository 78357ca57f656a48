"""Our results and the published ones, side by side."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import pandas as pd

from mlrules.models.analysis import analyze
from mlrules.models.rule import RuleModel
from mlrules.report.comparison import cell_means
from mlrules.report.document import MISSING, Cell
from mlrules.report.study import Study, open_studies

RUNS = ("rules-paper", "rules-paper-seco", "rules-paper-unpruned", "hierarchy-paper")
SMALL = ("emotions", "scene", "yeast", "genbase", "medical", "enron", "cal500")
LARGE = ("mediamill", "corel16k", "bibtex", "corel5k")
# The learner that holds each model of the paper's Tables 5 to 7, where its name differs.
_FITTED_AS = {
    "br_pos": "sbr_pos_abstain",
    "sbr_pos": "sbr_pos_abstain",
    "br_both": "sbr_both_abstain",
    "sbr_both": "sbr_both_abstain",
    "sbr_y": "sbr_y_abstain",
}


def published(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / "published" / f"{name}.csv")


def beside(ours: float, theirs: float, *, digits: int = 1, scale: float = 100) -> Cell:
    """Ours, the paper's, and the gap."""
    parts = [MISSING if math.isnan(value) else f"{scale * value:.{digits}f}" for value in (ours, theirs)]
    gap = "" if math.isnan(ours - theirs) else f" ({round(scale * (ours - theirs), digits) + 0.0:+.{digits}f})"
    return Cell(" / ".join(parts) + gap)


class Evidence:
    def __init__(self, folder: Path) -> None:
        self.studies = {name: open_studies(folder / name)[0] for name in RUNS}
        self.trees = self.studies["hierarchy-paper"]
        main, seco = self.studies["rules-paper"], self.studies["rules-paper-seco"]
        manifest = msgspec.structs.replace(
            main.manifest,
            learners=main.manifest.learners | seco.manifest.learners,
            slots=main.manifest.slots + seco.manifest.slots,
        )
        self.rules = Study(main.store, manifest, pd.concat([main.scores, seco.scores]))
        # The paper's two comparisons.
        self.small = self.rules.subset(SMALL)
        self.without_seco = main

    def model(self, dataset: str, learner: str, pruned: bool = True) -> RuleModel | None:
        name = "rules-paper-seco" if learner.startswith("seco") else "rules-paper" if pruned else "rules-paper-unpruned"
        model = self.studies[name].example_model(dataset, _FITTED_AS.get(learner, learner))[0]
        return model if isinstance(model, RuleModel) else None

    def statistics(self, dataset: str, learner: str, part: str = "all", pruned: bool = True) -> dict[str, float]:
        model = self.model(dataset, learner, pruned)
        return analyze(model)[part] if model else {}

    @cached_property
    def rule_scores(self) -> pd.DataFrame:
        return _paired(self.rules, "rules_performance")

    @cached_property
    def tree_scores(self) -> pd.DataFrame:
        return _paired(self.trees, "hierarchy_performance")

    def gaps(self, metric: str = "micro_f1", datasets: Sequence[str] = SMALL + LARGE) -> pd.Series:
        """Ours less the paper's, in points, by data set and learner."""
        scores = self.rule_scores.xs(metric, level="metric")
        gaps = 100 * (scores.ours - scores.theirs).dropna()
        return gaps[gaps.index.isin(datasets, level="dataset")]


def _paired(study: Study, name: str) -> pd.DataFrame:
    """The columns `ours` and `theirs`, by metric, data set and learner."""
    index = ["metric", "dataset", "learner"]
    ours = pd.concat({metric: cell_means(study, metric)[0].stack() for metric in study.manifest.metrics}, names=index)
    return pd.DataFrame({"ours": ours, "theirs": published(name).set_index(index).value}).sort_index()
