from pathlib import Path
from typing import Any

import click

from mlrules.base.outputs import check_output, write_output
from mlrules.cli.console import tell
from mlrules.cli.options import PATH, data_files, force_option, reading_options, training_options


@click.command()
@click.argument("data", required=False)
@training_options
@click.option("--output", type=PATH, default="study.yaml", show_default=True, help="The config to write.")
@force_option
def init(data: str | None, output: Path, force: bool, **flags: Any) -> None:
    """Write a starter config, for DATA if it is given.

    Example: mlrules init tickets.csv --tag-column tags
    """
    from mlrules.experiment.starter import starter_config

    check_output(output, data_files(data), force)
    write_output(output, starter_config(output, data, reading_options(**flags)))
    tell(f"Wrote {output}. Next: mlrules run {output}")
