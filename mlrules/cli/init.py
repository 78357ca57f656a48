from pathlib import Path

import click

from mlrules.cli.console import tell
from mlrules.cli.options import PATH, column_option, column_setting, label_options, label_setting
from mlrules.errors import InputError
from mlrules.files import write_atomically


@click.command()
@click.argument("data", required=False)
@label_options
@column_option
@click.option("--output", type=PATH, default="study.yaml", show_default=True, help="The config to write.")
def init(data: str | None, labels: str | None, tag_column: str | None, columns: tuple[str, ...], output: Path) -> None:
    """Write a starter config, for DATA if it is given.

    Example: mlrules init tickets.csv --tag-column tags
    """
    from mlrules.experiment.starter import starter_config

    if output.exists():
        raise InputError(f"{output} exists already, and is not overwritten; change --output")
    write_atomically(output, starter_config(output, data, label_setting(labels, tag_column), column_setting(columns)))
    tell(f"Wrote {output}. Next: mlrules run {output}")
