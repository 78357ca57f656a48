from pathlib import Path
from typing import TYPE_CHECKING

import click

from mlrules.base.errors import InputError, unknown
from mlrules.base.outputs import check_output, write_output
from mlrules.cli.options import PATH, force_option

if TYPE_CHECKING:
    from mlrules.models.file import ModelFile

_STYLE_BY_ENDING = {".txt": "text", ".md": "markdown", ".html": "html", ".htm": "html", ".rules": "rules"}


@click.command()
@click.argument("path", metavar="MODEL", type=PATH)
@click.option("--label", help="Show only what concerns this label.")
@click.option("--against", type=PATH, metavar="MODEL", help="List what has changed since this earlier model.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "html", "rules"]),
    help="html is one page that works offline; rules is a file to edit, for fit --rules.  "
    "[default: by the ending of --output, or text]",
)
@click.option("--output", type=PATH, help="A .txt, .md, .html or .rules file.  [default: standard output]")
@force_option
def show(
    path: Path, label: str | None, against: Path | None, style: str | None, output: Path | None, force: bool
) -> None:
    """Print a model for a person to read.

    MODEL is a file from `mlrules fit`.

    Example: mlrules show model.json --label refund
    """
    from mlrules.data.names import match_names
    from mlrules.models.file import read_model

    style = style or _style_for(output)
    if style == "rules" and label is not None:
        raise InputError("a rules file holds the whole model; leave out --label, or choose another --format")
    if against and style != "text":
        raise InputError("--against lists the changes as text; leave out --format, and end --output in .txt")
    file = read_model(path)
    position = None
    if label is not None:
        [position] = match_names([label], file.model.labels)
        if position is None:
            raise unknown("label", label, file.model.labels)
    text = _changes(read_model(against), file, position) if against else _document(file, style, position)
    if output is None:
        click.echo(text, nl=False)
        return
    check_output(output, [path, against] if against else [path], force)
    write_output(output, text)


def _style_for(output: Path | None) -> str:
    if output is None:
        return "text"
    if output.suffix.lower() not in _STYLE_BY_ENDING:
        endings = ", ".join(_STYLE_BY_ENDING)
        raise InputError(f"{output}: cannot tell the format; pass --format, or end the name in one of {endings}")
    return _STYLE_BY_ENDING[output.suffix.lower()]


def _document(file: "ModelFile", style: str, label: int | None) -> str:
    if style == "rules":
        from mlrules.export.rules_file import rules_text

        return rules_text(file)
    if style == "html":
        from mlrules.export.page import page_text

        return page_text(file, label)
    if style == "markdown":
        from mlrules.report.formats.listing import model_as_markdown

        return model_as_markdown(file, label)
    from mlrules.export.text import model_as_text

    return model_as_text(file, label)


def _changes(earlier: "ModelFile", file: "ModelFile", label: int | None) -> str:
    from mlrules.models.changes import changes, in_short
    from mlrules.models.model import plain_section
    from mlrules.models.rule import RuleModel

    if not (isinstance(earlier.model, RuleModel) and isinstance(file.model, RuleModel)):
        raise InputError("--against compares two models of rules; to compare others, use `mlrules evaluate --against`")
    found = changes(earlier.model, file.model, file.schema.renamed)
    found = found if label is None else found[label : label + 1]
    return "\n\n".join([in_short(found), *(plain_section(one.section()) for one in found if not one.is_same)]) + "\n"
