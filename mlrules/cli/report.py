from pathlib import Path

import click

from mlrules.cli.options import PATH, refuse_to_replace
from mlrules.files import write_atomically


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--metric", "metrics", multiple=True, help="Report this metric; repeatable.  [default: the run's]")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="Significance level.")
@click.option("--format", "style", type=click.Choice(["text", "markdown", "json"]), default="text", show_default=True)
@click.option("--output", type=PATH, help="Write to this file instead of standard output.")
def report(folder: Path, metrics: tuple[str, ...], alpha: float, style: str, output: Path | None) -> None:
    """Rank tables and significance tests for a run, or a folder of runs.

    Example: mlrules report results/ --metric micro_f1 --format markdown
    """
    from mlrules.report.render import render

    if output:
        refuse_to_replace(output, folder.glob("**/scores.csv"), folder.glob("**/run.json"))
    text = render(folder, style, metrics, alpha)
    if output:
        write_atomically(output, text)
    else:
        click.echo(text, nl=False)
