import json
from typing import Any

import click

from mlrules.cli.console import echo_table
from mlrules.cli.options import data_options, load_data

_MOST_ROWS = 40


@click.command()
@data_options
@click.option(
    "--all", "show_all", is_flag=True, help=f"List every column, not only the first {_MOST_ROWS} of each role."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def describe(show_all: bool, as_json: bool, **data: Any) -> None:
    """Show a data set's size, and how each column was understood.

    DATA is a catalog name or a path. Example: mlrules describe tickets.csv --tag-column tags
    """
    from mlrules.reading.summary import describe_columns, summarize

    dataset = load_data(**data)
    summary, columns = summarize(dataset), describe_columns(dataset)
    if as_json:
        click.echo(json.dumps(summary | {"columns": columns, "notices": dataset.notices}, indent=2))
        return
    figures = [(key, _rounded(value)) for key, value in summary.items()]
    echo_table([], figures)
    rows = []
    for role in ("feature", "label", "left out"):
        of_role = [list(column.values()) for column in columns if column["role"] == role]
        n_hidden = len(of_role) - _MOST_ROWS
        if show_all or n_hidden <= 0:
            rows += of_role
        else:
            rows += of_role[:_MOST_ROWS]
            rows.append([f"({n_hidden} more; see --all)", role, "", "", ""])
    click.echo()
    echo_table(["column", "role", "read as", "missing", "content"], rows)


def _rounded(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
