"""Given, learned, random and no label hierarchy: run the two studies, and write their page."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from mlrules.base.files import write_atomically
from mlrules.metrics import METRICS
from mlrules.report.document import Block, Cell, Grid, Heading, Paragraph
from mlrules.store import Manifest, Store
from scripts.paper.evidence import published
from scripts.paper.pages import write_page
from scripts.paper.running import run_command

CONFIGS = Path(__file__).parents[2] / "configs"
FUNCAT, LARGE = "hierarchy-study", "hierarchy-study-large"
QUICK = {FUNCAT: ["derisi-fun", "eisen-fun"], LARGE: ["corel5k"]}
MODELS = ("tree", "forest")
# By what follows "tree_" or "forest_" in a learner's name.
HIERARCHIES = {
    "flat": "no hierarchy",
    "variance": "no hierarchy, by variance",
    "given": "given",
    "given_f_test": "given, stopped by an F-test",
    "single": "learned by single linkage",
    "complete": "learned by complete linkage",
    "pct": "learned by a clustering tree",
    "complete_random": "random, by complete linkage",
    "pct_random": "random, by a clustering tree",
}


class Side(NamedTuple):
    """One side of a comparison: the mean of the learners with these hierarchies."""

    title: str
    hierarchies: tuple[str, ...]

    def of(self, scores: pd.DataFrame, model: str) -> pd.Series:
        return scores[[f"{model}_{hierarchy}" for hierarchy in self.hierarchies]].mean(axis=1)


NONE = Side("none", ("flat",))
VARIANCE = Side("none, by variance", ("variance",))
GIVEN = Side("given", ("given",))
LEARNED = Side("learned", ("complete", "pct"))
RANDOM = Side("random", ("complete_random", "pct_random"))


class Run(NamedTuple):
    """A finished run. Its `scores` have a row for each metric and data set, and a column for each learner."""

    manifest: Manifest
    scores: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> "Run":
        store = Store(folder)
        manifest = store.read_manifest()
        scores = pd.read_csv(store.scores_path).pivot_table("value", ["metric", "dataset"], "learner")
        return cls(manifest, scores.loc[manifest.metrics, list(manifest.learners)])


def title(learner: str) -> str:
    model, _, hierarchy = learner.partition("_")
    return f"{model.capitalize()}, {HIERARCHIES[hierarchy]}" if model in MODELS else "Scored rules"


def verdict(leads: pd.Series) -> str:
    """With so few data sets, only what holds on each of them counts."""
    if (leads > 0).all():
        return "Better"
    if (leads < 0).all():
        return "Worse"
    return "Inconclusive"


def _points(lead: float) -> str:
    return f"{100 * lead:+z.1f}"


def _comparisons(first: str, leads: dict[str, pd.Series], caption: str) -> Grid:
    """A row for each comparison, from its lead on each data set."""
    rows = []
    for name, lead in leads.items():
        spread = f"{_points(lead.min())} to {_points(lead.max())}"
        cells = [name, verdict(lead), f"{(lead > 0).sum()} of {len(lead)}", _points(lead.mean()), spread]
        rows.append(list(map(Cell, cells)))
    return Grid([first, "Verdict", "Sets won", "Mean lead", "Range"], rows, n_names=2, caption=caption)


def _hierarchy_comparisons(run: Run, metric: str, pairs: Sequence[tuple[Side, Side]]) -> Grid:
    scores = run.scores.loc[metric]
    leads = {
        f"{model.capitalize()}: {side.title} against {other.title}": side.of(scores, model) - other.of(scores, model)
        for model in MODELS
        for side, other in pairs
    }
    return _comparisons("Hierarchies", leads, f"{METRICS[metric].title}; leads are in points.")


def _table(scores: pd.DataFrame, metric: str) -> Grid:
    """`scores` has a row for each data set, and a column under each learner's title."""
    scale = 100 if METRICS[metric].is_share else 1
    rows = []
    for name, values in scores.items():
        rows.append([Cell(str(name)), *(Cell(f"{scale * value:.1f}") for value in [*values, values.mean()])])
    unit = ", in percent" if METRICS[metric].is_share else ""
    caption = f"{METRICS[metric].title}{unit}; {METRICS[metric].direction}."
    return Grid(["Learner", *scores.index, "Mean"], rows, caption=caption)


def _settings(run: Run) -> str:
    """What the run was made of, as it recorded that."""
    sets = [
        f"{name} ({summary['instances']:,} rows, {len(summary['label_names'])} labels)"
        for name, summary in run.manifest.datasets.items()
    ]
    forest, tree = (run.manifest.learners[name].params for name in ("forest_pct", "tree_pct"))
    stopping = f"at least {tree['min_leaf']} rows in a leaf"
    threshold = "tuned for micro F1 within the training rows" if tree["optimize"] else "0.5"
    return (
        f"The sets are {', '.join(sets)}, each with its usual split. A forest has {forest['n_trees']} trees, and a "
        f"label's feature ranking comes from {forest['ranking_trees']}. Single trees keep {stopping}. "
        f"The threshold of trees and forests is {threshold}."
    )


def given_hierarchies(run: Run) -> Iterator[Block]:
    yield Heading("Where the labels come with a hierarchy")
    yield Paragraph(f"{_settings(run)} All describe yeast genes by their FunCat functions, and so are not independent.")
    pairs = [(GIVEN, NONE), (GIVEN, VARIANCE), (GIVEN, LEARNED), (GIVEN, RANDOM), (LEARNED, NONE), (LEARNED, RANDOM)]
    for metric in ("pooled_auprc", "hierarchical_f1"):
        yield _hierarchy_comparisons(run, metric, pairs)
    violations = run.scores.loc["hierarchy_violations"].max()
    offenders = [f"{title(str(name))} ({share:.1%})" for name, share in violations.items() if share > 0]
    if offenders:
        yield Paragraph(
            f"These predict a label without its parent, in up to this share of rows: {'; '.join(offenders)}."
        )
    else:
        yield Paragraph("No learner predicts a label without its parent, in any test row.")


def beside_published(run: Run) -> Iterator[Block]:
    metric = "clus_pooled_auprc"
    ours = run.scores.loc[metric]
    theirs = published("funcat").pivot_table("value", "dataset", "learner").loc[ours.index]
    yield Heading("Beside the published figures")
    yield Paragraph(
        "They are from Table 4 of Wehrmann, Cerri and Barros (2018). Clus-HMC is one tree and Clus-HMC-Ens an "
        "ensemble of trees, both with the given hierarchy; the other two are neural networks. Our areas are "
        "interpolated here, as CLUS's are, and our settings are the same on every set."
    )
    shown = ours[["tree_given_f_test", "forest_given", "scored_rules"]].rename(columns=title)
    yield _table(shown.join(theirs.add_suffix(", published")), metric)
    pairs = [("tree_given_f_test", "Clus-HMC"), ("forest_given", "Clus-HMC-Ens")]
    pairs += [("scored_rules", rival) for rival in theirs.columns]
    leads = {f"{title(learner)} against {rival}": ours[learner] - theirs[rival] for learner, rival in pairs}
    yield _comparisons("Ours against theirs", leads, "Leads are in points.")


def measures_won(run: Run, model: str, other: Side) -> pd.DataFrame:
    """For each data set, in how many measures the learned hierarchies have `won` and `lost`."""
    leads = (LEARNED.of(run.scores, model) - other.of(run.scores, model)).unstack("metric")
    leads *= [1 if METRICS[metric].higher_is_better else -1 for metric in leads.columns]
    return pd.DataFrame({"won": (leads > 0).sum(axis=1), "lost": (leads < 0).sum(axis=1)})


def larger_sets(run: Run) -> Iterator[Block]:
    yield Heading("Larger sets without a hierarchy")
    yield Paragraph(
        "Of single trees, the hierarchy paper says that “in bigger datasets the original flat_MLC method will be "
        "outperformed by AggComplete and ClusterPCTs methods” (section 5). That is, its learned hierarchies will "
        "beat the flat tree. For forests it claims only a smaller gain, with no link to size. A side wins a data set "
        "if it is ahead in more of the paper's nine measures, here in their textbook form. "
        f"{_settings(run)} The paper's own large set, mediamill, is not among them."
    )
    rows, verdicts = [], {}
    for model in MODELS:
        for other in (NONE, VARIANCE, RANDOM):
            counts = measures_won(run, model, other)
            verdicts[model, other] = verdict(counts.won - counts.lost)
            tallies = [f"{won} : {lost}" for won, lost in zip(counts.won, counts.lost, strict=True)]
            name = f"{model.capitalize()}: learned against {other.title}"
            rows.append(list(map(Cell, [name, verdicts[model, other], *tallies])))
    yield Paragraph(
        f"For trees with learned hierarchies against the flat tree, the verdict is “{verdicts['tree', NONE].lower()}”. "
        "The sets are too few for the test by which README.md judges claims. The controls ask where a gain would come "
        f"from: against a flat tree with the same split criterion the verdict is “{verdicts['tree', VARIANCE].lower()}”"
        f", and against random hierarchies “{verdicts['tree', RANDOM].lower()}”."
    )
    yield Grid(["Hierarchies", "Verdict", *counts.index], rows, n_names=2, caption="Measures won : lost.")
    yield _hierarchy_comparisons(run, "pooled_auprc", [(LEARNED, NONE), (LEARNED, VARIANCE), (LEARNED, RANDOM)])


def blocks(funcat: Run, large: Run, is_quick: bool = False) -> Iterator[Block]:
    yield Heading("Does a label hierarchy help?", 1)
    if is_quick:
        yield Paragraph("This is a quick trial with tiny forests. Its figures and verdicts mean nothing.")
    yield Paragraph(
        f"Written by make hierarchy-study, from configs/{FUNCAT}.yaml and configs/{LARGE}.yaml. A side is “better” if "
        "it leads on every data set, “worse” if it trails on every one, and otherwise the comparison is "
        "“inconclusive”. That is no test of significance: each figure comes from one split and one seed."
    )
    yield Paragraph(
        "A given hierarchy comes with the data. “Learned” is the mean of the hierarchy paper's two favoured methods, "
        "complete linkage and the clustering tree, and “random” the same two on random numbers in place of the feature "
        "rankings. A hierarchy also changes the split criterion from information gain to variance, so the models "
        "without one are run both ways."
    )
    yield from given_hierarchies(funcat)
    yield from beside_published(funcat)
    yield from larger_sets(large)
    for heading, run in {"Every figure on the FunCat sets": funcat, "Every figure on the larger sets": large}.items():
        yield Heading(heading)
        for metric in run.manifest.metrics:
            yield _table(run.scores.loc[metric].rename(columns=title), metric)


def quick_config(name: str, folder: Path) -> Path:
    """A copy of the config with fewer data sets and tiny forests."""
    settings = yaml.safe_load((CONFIGS / f"{name}.yaml").read_text("utf-8"))
    learners = []
    for entry in settings["learners"]:
        learner: dict[str, Any] = {"name": entry, "learner": entry} if isinstance(entry, str) else entry
        model = learner["name"].partition("_")[0]
        if model in MODELS:
            tiny = {"ranking_trees": 1, "n_trees": 3 if model == "forest" else 1, "max_depth": 6}
            learner["params"] = learner.get("params", {}) | tiny
        learners.append(learner)
    path = folder / f"{name}.yaml"
    write_atomically(path, yaml.safe_dump(settings | {"datasets": QUICK[name], "learners": learners}, sort_keys=False))
    return path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.paper.hierarchy_study", description=__doc__)
    parser.add_argument("--output", type=Path, help="results/, or results/quick/ with --quick")
    parser.add_argument("--quick", action="store_true", help="three data sets and tiny forests, to try the script")
    options = parser.parse_args()
    folder = options.output or Path("results/quick" if options.quick else "results")
    for name in (FUNCAT, LARGE):
        config = quick_config(name, folder) if options.quick else CONFIGS / f"{name}.yaml"
        # The verdicts need every unit, so after a failure no page is written.
        if status := run_command(config, folder / name):
            return status
    write_page(folder, FUNCAT, blocks(Run.read(folder / FUNCAT), Run.read(folder / LARGE), options.quick))
    for name in (FUNCAT, LARGE):
        write_atomically(folder / "scores" / f"{name}.csv", Store(folder / name).scores_path.read_bytes())
    print(f"Wrote {folder / FUNCAT}.md")
    return 0


if __name__ == "__main__":
    sys.exit(main())
