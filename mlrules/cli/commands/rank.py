from pathlib import Path
from typing import Any

import click

from mlrules.cli.console import echo_table
from mlrules.cli.options import data_options, reading_options


@click.command()
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Features to show for each label.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=1,
    show_default=True,
    help="For the random choices of the forest that ranks them.",
)
@data_options
def rank(top: int, seed: int, data: str, data_dir: Path | None, **flags: Any) -> None:
    """Show which features matter most for each label (GENIE3).

    DATA is a path or a catalog name.

    Example: mlrules rank emotions --top 3
    """
    from mlrules.learners.trees.ranking import rank_features
    from mlrules.reading.loading import load_with

    dataset = load_with(data, reading_options(**flags), data_dir)
    ranking = rank_features(dataset, None, random_state=seed)
    rows = []
    for label, importances in ranking.items():
        rows += [(label, feature, f"{value:.2f}") for feature, value in importances.nlargest(top).items()]
    echo_table(["label", "feature", "importance"], rows)
