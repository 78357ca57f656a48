from pathlib import Path
from typing import Any

import click

from mlrules.base.errors import InputError
from mlrules.base.files import check_output, write_atomically
from mlrules.cli.options import PATH, force_option

_SUFFIXES = {".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html", ".json": "json"}


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--metric", "metrics", multiple=True, help="Report this metric; repeatable.  [default: the run's]")
@click.option("--dataset", "datasets", multiple=True, help="Only this data set; repeatable.")
@click.option("--learner", "learners", multiple=True, help="Only this learner; repeatable.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="Significance level.")
@click.option(
    "--test",
    type=click.Choice(["nemenyi", "wilcoxon"]),
    default="nemenyi",
    show_default=True,
    help="For pairs among three or more learners; two always get Wilcoxon's.",
)
@click.option(
    "--format", "style", type=click.Choice(list(_SUFFIXES.values())), help="[default: by the output's name, or text]"
)
@click.option("--output", type=PATH, help="Write to this file instead of standard output.")
@click.option("--figures", type=PATH, help="Also write the figures to this folder, as PDF and PNG.")
@force_option
def report(
    folder: Path, style: str | None, output: Path | None, figures: Path | None, force: bool, **choices: Any
) -> None:
    """Rank tables and significance tests for a run, or a folder of runs.

    Example: mlrules report results/ --format html --output report.html
    """
    from mlrules.report.recognition import REPORT
    from mlrules.report.render import Choices, render, result_files

    if output:
        check_output(output, REPORT, result_files(folder), force)
    style = style or _style_for(output)
    text = render(folder, style, Choices(**choices), output, figures, force)
    if output:
        write_atomically(output, text)
    elif style == "text":
        click.echo(text, nl=False)
    else:
        click.echo(text.encode(), nl=False)  # Documents are UTF-8 in any locale.


def _style_for(output: Path | None) -> str:
    """The format that the output's name asks for."""
    if output is None or not output.suffix:
        return "text"
    suffix = output.suffix.lower()
    if suffix not in _SUFFIXES:
        known = ", ".join(_SUFFIXES)
        raise InputError(f"{output}: cannot tell the format; end the name in {known}, or give --format")
    return _SUFFIXES[suffix]
