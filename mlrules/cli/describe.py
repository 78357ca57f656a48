import json
from pathlib import Path
from typing import Any

import click

from mlrules.base.text import printable
from mlrules.cli.console import echo_table
from mlrules.cli.options import data_options, reading_options

_MOST_ROWS = 40
_OF_LABELS = ("labels", "cardinality", "density", "distinct")


@click.command()
@data_options
@click.option(
    "--all", "show_all", is_flag=True, help=f"List every column, not only the first {_MOST_ROWS} of each role."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def describe(show_all: bool, as_json: bool, data: str, data_dir: Path | None, **flags: Any) -> None:
    """Show a data set's size, and how each column was understood.

    DATA is a catalog name or a path. If no labels are named, it suggests them.

    Example: mlrules describe tickets.csv --tag-column tags
    """
    from mlrules.reading.loading import UnnamedLabelsError, load_with, load_without_labels
    from mlrules.reading.summary import advise_on_labels, describe_columns, summarize

    options = reading_options(**flags)
    try:
        dataset = load_with(data, options, data_dir)
        advice = advise_on_labels(dataset)
    except UnnamedLabelsError:
        dataset, suggestion = load_without_labels(Path(data), options)
        advice = [f"No labels are named yet, so every column is shown as a feature. {suggestion}"]
    summary, columns = summarize(dataset), describe_columns(dataset)
    if as_json:
        click.echo(json.dumps(summary | {"columns": columns, "notices": dataset.notices, "advice": advice}, indent=2))
        return
    if not dataset.label_names:
        summary = {key: value for key, value in summary.items() if key not in _OF_LABELS}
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
    for sentence in advice:
        click.echo(f"\n{printable(sentence)}")


def _rounded(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
