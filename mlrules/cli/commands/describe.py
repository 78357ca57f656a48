import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlrules.base.remedies import as_config_key
from mlrules.base.text import printable
from mlrules.cli.console import echo_table
from mlrules.cli.options import data_options, reading_options

if TYPE_CHECKING:
    from mlrules.data.dataset import Dataset
    from mlrules.reading.options import ReadingOptions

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
    from mlrules.reading.summary import describe_columns, summarize

    dataset, advice = _look_at(data, reading_options(**flags), data_dir)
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


def _look_at(data: str, options: "ReadingOptions", data_dir: Path | None) -> tuple["Dataset", list[str]]:
    """Where training would stop to ask about the labels, this goes on and gives the question as advice."""
    from mlrules.reading.labels.blanks import BlankTagsError
    from mlrules.reading.loading import UnnamedLabelsError, load_with, load_without_labels, what_looks_like_labels
    from mlrules.reading.summary import advise_on_labels

    try:
        dataset = load_with(data, options, data_dir)
        return dataset, advise_on_labels(dataset)
    except BlankTagsError as question:
        dataset, advice = _look_at(data, replace(options, blank_tags="none"), data_dir)
        return dataset, [f"{question}. Here they count as having none.", *advice]
    except UnnamedLabelsError:
        dataset, guess = load_without_labels(Path(data), options)
        also = f" (in Python or a config, {as_config_key('labels', guess.labels)})"
        hint = what_looks_like_labels(guess, also)
        return dataset, [f"No labels are named yet, so every column is shown as a feature. {hint}."]


def _rounded(value: object) -> object:
    return f"{value:.3f}" if isinstance(value, float) else value
