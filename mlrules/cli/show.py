from pathlib import Path

import click

from mlrules.base.errors import unknown
from mlrules.base.text import count, printable
from mlrules.cli.options import PATH


@click.command()
@click.argument("path", metavar="MODEL", type=PATH)
@click.option("--label", help="Show only what concerns this label.")
@click.option("--format", "style", type=click.Choice(["text", "markdown"]), default="text", show_default=True)
@click.option("--by-rule", is_flag=True, help="List each scored rule once with all its labels, not label by label.")
def show(path: Path, label: str | None, style: str, by_rule: bool) -> None:
    """Print a model for a person to read.

    Example: mlrules show model.json --label refund
    """
    from mlrules.data.names import match_names
    from mlrules.models.file import read_model
    from mlrules.report.listing import model_as_markdown

    file = read_model(path)
    model, origin = file.model, file.origin
    position = None
    if label is not None:
        [position] = match_names([label], model.labels)
        if position is None:
            raise unknown("label", label, model.labels)
    title = origin.learner or origin.estimator
    if origin.data:
        title += f" on {origin.data}; the figures are those of its {count(origin.n_rows, 'training row')}"
    if style == "markdown":
        click.echo(model_as_markdown(title, model, position, by_rule), nl=False)
    else:
        click.echo(f"{printable(title)}\n{model.text(position, by_rule)}")
