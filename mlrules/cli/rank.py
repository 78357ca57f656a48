from pathlib import Path

import click

from mlrules.cli.console import data_dir_option, echo_table


@click.command()
@click.argument("data")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Features to show for each label.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, show_default=True)
@data_dir_option
def rank(data: str, top: int, seed: int, data_dir: Path | None) -> None:
    """Show which features matter most for each label (GENIE3).

    Example: mlrules rank emotions --top 3
    """
    from mlrules.data.loading import load
    from mlrules.trees.ranking import rank_features

    dataset = load(data, data_dir=data_dir)
    dataset.require_features()
    ranking = rank_features(*dataset.to_frames(), random_state=seed)
    rows = [
        (label, feature, f"{value:.2f}") for label in ranking for feature, value in ranking[label].nlargest(top).items()
    ]
    echo_table(["label", "feature", "importance"], rows)
