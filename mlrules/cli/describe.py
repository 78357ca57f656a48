import json
from pathlib import Path

import click

from mlrules.cli.console import data_dir_option, echo_table


@click.command()
@click.argument("data")
@data_dir_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def describe(data: str, data_dir: Path | None, as_json: bool) -> None:
    """Show the size of a data set and how its labels are spread.

    DATA is a catalog name or a path. Example: mlrules describe emotions
    """
    from mlrules.data.loading import load
    from mlrules.data.summary import summarize

    summary = summarize(load(data, data_dir=data_dir))
    if as_json:
        click.echo(json.dumps(summary, indent=2))
    else:
        echo_table([], [(key, f"{value:.3f}" if isinstance(value, float) else value) for key, value in summary.items()])
