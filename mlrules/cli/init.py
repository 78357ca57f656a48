from pathlib import Path
from typing import Any

import click

from mlrules.base.files import OutputKind, check_output, check_writable, write_atomically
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

    check_writable(output, data_files(data))
    config = starter_config(output, data, reading_options(**flags))
    # A config is there to be edited, so any difference from this one may be the user's work.
    unedited = OutputKind("the config that this command writes", lambda path: path.read_bytes() == config.encode())
    check_output(output, unedited, force=force)
    write_atomically(output, config)
    tell(f"Wrote {output}. Next: mlrules run {output}")
