"""Our results and the published ones, side by side."""

import math
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from mlrules.learners.named import LEARNERS
from mlrules.models.analysis import analyze, as_rule_model
from mlrules.models.rule import RuleModel
from mlrules.report.document import MISSING, Cell
from mlrules.report.statistics.comparison import Method, cell_means
from mlrules.report.study.loading import Study, open_studies
from mlrules.report.study.merging import merge

METHOD = Method(alpha=0.01)  # The rules paper's significance level.
RUNS = (
    "rules-paper",
    "rules-paper-seco",
    "rules-paper-unpruned",
    "rules-paper-no-reinsertion",
    "rules-paper-reseeded",
    "rules-paper-theta",
    "hierarchy-paper",
    "hierarchy-controls",
)
PUBLISHED = Path(__file__).parent / "published"
UNOPTIMISED = "br_both_unoptimised"
SMALL = ("emotions", "scene", "yeast", "genbase", "medical", "enron", "cal500")
LARGE = ("mediamill", "corel16k", "bibtex", "corel5k")
# The learner that holds each model of the paper's Tables 5 to 7, where its name differs.
_FITTED_AS = {
    "br_pos": "sbr_pos_default",
    "sbr_pos": "sbr_pos_default",
    "br_both": "sbr_both_default",
    "sbr_both": "sbr_both_default",
    "sbr_y": "sbr_y_default",
}


def published(name: str) -> pd.DataFrame:
    """One of the tables that hold the papers' figures."""
    return pd.read_csv(PUBLISHED / f"{name}.csv")


def beside(ours: float, theirs: float, *, digits: int = 1, scale: float = 100) -> Cell:
    """Ours, the paper's, and the gap, as in "61.4 / 61.0 (+0.4)"."""
    parts = [MISSING if math.isnan(value) else f"{scale * value:.{digits}f}" for value in (ours, theirs)]
    text = " / ".join(parts)
    gap = scale * (ours - theirs)
    if not math.isnan(gap):
        text += f" ({round(gap, digits):+z.{digits}f})"  # With z, -0.0 is written +0.0.
    return Cell(text)


def _opened(folder: Path) -> Study:
    """The run, with the papers' names also for learners whose parameters it sets."""
    (study,) = open_studies(folder)
    return study.retitled({name: named.title for name, named in LEARNERS.items()})


class Evidence:
    """The runs in a folder, and the views of them that the papers take."""

    def __init__(self, folder: Path) -> None:
        self.studies = {name: _opened(folder / name) for name in RUNS}
        self.trees = self.studies["hierarchy-paper"]
        self.controls = self.studies["hierarchy-controls"]
        main = self.studies["rules-paper"]
        # The paper's two comparisons.
        self.without_seco = main.subset(learners=[name for name in main.manifest.learners if name != UNOPTIMISED])
        self.rules = merge([self.without_seco, self.studies["rules-paper-seco"]]).with_manifest(name="rules-paper")
        self.small = self.rules.subset(SMALL)

    def model(self, dataset: str, learner: str, run: str | None = None) -> RuleModel | None:
        """Our model fitted on all rows, for a learner as the paper's Tables 5 to 7 name it."""
        study = self.studies[run] if run else self.rules
        return as_rule_model(study.example_model(dataset, _FITTED_AS.get(learner, learner)).model)

    def statistics(self, dataset: str, learner: str, part: str = "all", run: str | None = None) -> dict[str, float]:
        """Those of a model's `part`: "all", "base" or "stacked". Empty if we lack the model."""
        model = self.model(dataset, learner, run)
        return analyze(model, as_learned=True)[part] if model else {}

    @cached_property
    def rule_scores(self) -> pd.DataFrame:
        """By metric, data set and learner: `ours`, the rules paper's (`theirs`), and ours with another seed."""
        scores = _paired(self.rules, published("rules_performance"))
        return scores.assign(reseeded=means_of(self.studies["rules-paper-reseeded"]))

    @cached_property
    def tree_scores(self) -> pd.DataFrame:
        """Likewise `ours` and the hierarchy paper's, without those of its rows that cannot be compared."""
        return _paired(self.trees, published("hierarchy_performance").query("comparable"))

    @cached_property
    def rule_statistics(self) -> pd.DataFrame:
        """The published cells of Tables 5 to 7, with the columns `ours` and `reseeded` beside `value`."""
        cells = published("rules_model_statistics").fillna({"pruned": True})

        @cache
        def statistics(table: int, dataset: str, learner: str, run: str | None) -> dict[str, float]:
            stage = "base" if learner.startswith("br") else "stacked"
            return self.statistics(dataset, learner, stage if table == 5 else "all", run)

        ours, reseeded = [], []
        for cell in cells.itertuples():
            key = (cell.table, cell.dataset, cell.learner)
            ours.append(statistics(*key, None if cell.pruned else "rules-paper-unpruned").get(cell.name, math.nan))
            again = statistics(*key, "rules-paper-reseeded") if cell.pruned else {}
            reseeded.append(again.get(cell.name, math.nan))
        return cells.assign(ours=ours, reseeded=reseeded)


_INDEX = ["metric", "dataset", "learner"]


def means_of(study: Study) -> pd.Series:
    """By metric, data set and learner."""
    means = {metric: cell_means(study, metric).means.stack() for metric in study.manifest.metrics}
    return pd.concat(means, names=_INDEX)


def _paired(study: Study, theirs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"ours": means_of(study), "theirs": theirs.set_index(_INDEX).value}).sort_index()
