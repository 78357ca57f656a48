from typing import Any

import click

from mlrules.cli.console import echo_table
from mlrules.cli.options import data_options, load_data


@click.command()
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Features to show for each label.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, show_default=True)
@data_options
def rank(top: int, seed: int, **data: Any) -> None:
    """Show which features matter most for each label (GENIE3).

    Example: mlrules rank emotions --top 3
    """
    from mlrules.learners.trees.ranking import rank_features

    dataset = load_data(**data)
    dataset.require_features()
    ranking = rank_features(*dataset.to_frames(), random_state=seed)
    rows = [
        (label, feature, f"{value:.2f}") for label in ranking for feature, value in ranking[label].nlargest(top).items()
    ]
    echo_table(["label", "feature", "importance"], rows)
