from pathlib import Path

import click

from mlrules.base.errors import place
from mlrules.base.outputs import check_output, write_output
from mlrules.cli.options import PATH, force_option


@click.command()
@click.argument("path", metavar="MODEL", type=PATH)
@click.option(
    "--format",
    type=click.Choice(["sql"]),
    default="sql",
    show_default=True,
    expose_value=False,
    help="The language to write.",
)
@click.option("--dialect", type=click.Choice(["duckdb", "postgres", "sqlite"]), required=True, help="The database.")
@click.option("--table", metavar="NAME", required=True, help="The table to read, such as tickets or sales.tickets.")
@click.option("--confidence", is_flag=True, help="Add a column with the probability that a row is wholly right.")
@click.option("--output", type=PATH, help="A file for the query.  [default: standard output]")
@force_option
def export(path: Path, dialect: str, table: str, confidence: bool, output: Path | None, force: bool) -> None:
    """Write a model as one SELECT that gives its predictions.

    MODEL is a file from `mlrules fit`, of scored rules or a rule list.

    Example: mlrules export model.json --format sql --dialect postgres --table sales.tickets
    """
    from mlrules.export.sql import write_select
    from mlrules.models.confidence import required_calibration
    from mlrules.models.file import read_model

    file = read_model(path)
    with place(path):
        calibration = required_calibration(file.origin) if confidence else None
    if output:
        check_output(output, [path], force)
    query = write_select(file.model, file.schema, dialect, table, calibration)
    if output:
        write_output(output, query)
    else:
        click.echo(query.encode(), nl=False)  # UTF-8 whatever the locale.
