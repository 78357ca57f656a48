import re
from pathlib import Path
from typing import Any

import click

from mlrules.base.errors import InputError
from mlrules.base.outputs import check_output, write_output
from mlrules.cli.options import PATH, force_option

_SUFFIXES = {".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html", ".json": "json"}
_POINTS = {"pt": 1.0, "in": 72.27, "cm": 72.27 / 2.54, "mm": 72.27 / 25.4}
_NARROWEST, _WIDEST = 170, 1500  # In points.


def _length(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    """In TeX's points."""
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d+(?:\.\d*)?)\s*(pt|in|cm|mm)\s*", text.lower())
    if not match:
        raise click.BadParameter(f"{text!r} is no length; give one such as 8.5cm, 3.3in or 240pt")
    points = float(match[1]) * _POINTS[match[2]]
    if not _NARROWEST <= points <= _WIDEST:
        raise click.BadParameter(f"expected {_NARROWEST}pt to {_WIDEST}pt (6cm to 52cm), not {text}")
    return points


@click.command()
@click.argument("folder", metavar="DIR...", type=PATH, nargs=-1, required=True)
@click.option("--merge", is_flag=True, help="Compare the learners and data sets of all the runs in one report.")
@click.option("--published", type=PATH, metavar="CSV", help="Add these figures: dataset,learner,metric,value.")
@click.option("--metric", "metrics", multiple=True, help="Report this metric; repeatable.  [default: the run's]")
@click.option("--dataset", "datasets", multiple=True, help="Only this data set, or pattern with * and ?; repeatable.")
@click.option("--learner", "learners", multiple=True, help="Only this learner, or pattern with * and ?; repeatable.")
@click.option(
    "--missing",
    type=click.Choice(["omit", "hide", "worst"]),
    default="omit",
    show_default=True,
    help="An unfinished cell takes its data set out of the ranks, or of the tables too, or is ranked last.",
)
@click.option(
    "--test",
    type=click.Choice(["nemenyi", "wilcoxon", "bayes"]),
    help="For pairs of learners. Two learners get Wilcoxon's, and one data set a t-test, unless this is bayes."
    "  [default: nemenyi; with --control, wilcoxon]",
)
@click.option("--control", metavar="NAME", help="Test this learner against each other one, not all pairs.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="Significance level.")
@click.option("--rope", type=float, help="For bayes: the largest difference that counts as none.  [default: 0.01]")
@click.option(
    "--vary",
    metavar="PARAMETER",
    help="Show each metric against this parameter of a grid, train_share or missing_labels.",
)
@click.option("--digits", type=click.IntRange(0, 10), help="Decimals; scores are then ranked as printed.")
@click.option("--percent/--no-percent", default=True, help="Shares in percent, or as fractions.  [default: percent]")
@click.option("--spread/--no-spread", default=None, help="The standard deviation over folds.  [default: only in HTML]")
@click.option("--ranks/--no-ranks", default=None, help="Ranks in brackets.  [default: not in text]")
@click.option(
    "--rows",
    type=click.Choice(["auto", "learners", "datasets"]),
    default="auto",
    show_default=True,
    help="What a LaTeX table of scores has a row for.",
)
@click.option(
    "--rename", "renames", multiple=True, metavar="OLD=NEW", help="Show a learner, grid, parameter or data set as NEW."
)
@click.option(
    "--order",
    type=click.Choice(["given", "rank"]),
    default="given",
    show_default=True,
    help="Learners as --learner or the config gives them, or by the first metric's average rank.",
)
@click.option("--name", help="The title, and the start of file names and LaTeX labels.  [default: the run's]")
@click.option(
    "--format", "style", type=click.Choice(list(_SUFFIXES.values())), help="[default: by the output's name, or text]"
)
@click.option("--output", type=PATH, help="Write to this file instead of standard output.")
@click.option("--tables", type=PATH, metavar="FOLDER", help="Also write each table there, as LaTeX for \\input.")
@click.option("--figures", type=PATH, metavar="FOLDER", help="Also write the figures there, as PDF and PNG.")
@click.option("--width", callback=_length, metavar="LENGTH", help="Of a column, and so of figures.  [default: 220pt]")
@click.option("--page-width", callback=_length, metavar="LENGTH", help="Of the widest table.  [default: 345pt]")
@force_option
def report(
    *,
    folder: tuple[Path, ...],
    style: str | None,
    output: Path | None,
    tables: Path | None,
    figures: Path | None,
    width: float | None,
    page_width: float | None,
    force: bool,
    spread: bool | None,
    ranks: bool | None,
    **options: Any,
) -> None:
    """Rank tables and significance tests for runs, or folders of runs.

    Example: mlrules report results/study --control mine --tables paper/tables --figures paper/figures
    """
    from mlrules.learners.named import LEARNERS
    from mlrules.report.document import COLUMN, PAGE
    from mlrules.report.numbers import Style
    from mlrules.report.render import Outputs, Request, input_files, render
    from mlrules.report.statistics.comparison import Method

    def taken(*names: str) -> dict[str, Any]:
        return {name: options.pop(name) for name in names}

    if output:
        check_output(output, input_files(folder, options["published"]), force)
    style = style or _style_for(output)
    if spread is None:
        spread = style == "html" and not tables
    if ranks is None:
        ranks = style != "text" or bool(tables)
    cells = Style(spread=spread, ranks=ranks, **taken("digits", "percent", "rows"))
    options["glossary"] = {name: (learner.title, learner.about) for name, learner in LEARNERS.items()}
    method = Method(style=cells, **taken("alpha", "test", "control", "missing", "rope"))
    column = COLUMN._replace(width=width or min(COLUMN.width, page_width or COLUMN.width))
    page = PAGE._replace(width=page_width or max(PAGE.width, column.width))
    text = render(
        Request(folder, method=method, **options), Outputs(style, output, figures, tables, column, page, force)
    )
    if output:
        write_output(output, text)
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
