from pathlib import Path

import click

from mlrules.base.text import count
from mlrules.cli.console import tell
from mlrules.cli.options import PATH, data_dir_option, force_option


@click.command()
@click.argument("config", type=PATH)
@click.option("--output", type=PATH, required=True, metavar="FOLDER", help="Folder for the files.")
@click.option(
    "--format",
    type=click.Choice(["arff", "csv"]),
    default="arff",
    show_default=True,
    help="ARFF for MEKA and Mulan, or CSV for a script.",
)
@data_dir_option
@force_option
def folds(config: Path, output: Path, format: str, data_dir: Path | None, force: bool) -> None:
    """Write a study's folds as files, for methods that run elsewhere.

    CONFIG is the study's YAML file, as for `mlrules run`.

    Example: mlrules folds study.yaml --output folds
    """
    from mlrules.experiment.fold_files import write_folds

    n_folds = write_folds(config, output, format, data_dir, force)
    tell(f"Wrote {count(n_folds, 'fold')}. {output / 'README.md'} says what to write back.")
