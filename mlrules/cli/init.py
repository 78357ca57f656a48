from pathlib import Path

import click

from mlrules.base.files import OutputKind, check_output, check_writable, write_atomically
from mlrules.cli.console import tell
from mlrules.cli.options import (
    PATH,
    column_option,
    column_setting,
    data_files,
    force_option,
    label_options,
    label_setting,
)


@click.command()
@click.argument("data", required=False)
@label_options
@column_option
@click.option("--output", type=PATH, default="study.yaml", show_default=True, help="The config to write.")
@force_option
def init(
    data: str | None, labels: str | None, tag_column: str | None, columns: tuple[str, ...], output: Path, force: bool
) -> None:
    """Write a starter config, for DATA if it is given.

    Example: mlrules init tickets.csv --tag-column tags
    """
    from mlrules.experiment.starter import starter_config

    check_writable(output, data_files(data))
    config = starter_config(output, data, label_setting(labels, tag_column), column_setting(columns))
    # A config is there to be edited, so any difference from this one may be the user's work.
    unedited = OutputKind("the config that this command writes", lambda path: path.read_bytes() == config.encode())
    check_output(output, unedited, force=force)
    write_atomically(output, config)
    tell(f"Wrote {output}. Next: mlrules run {output}")
