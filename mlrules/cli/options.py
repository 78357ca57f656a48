"""Options that several commands take."""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlrules.base.errors import InputError

if TYPE_CHECKING:
    from mlrules.reading.options import ReadingOptions

PATH = click.Path(path_type=Path)
data_dir_option = click.option("--data-dir", type=PATH, help="Look for catalog data here first.")
force_option = click.option(
    "--force", is_flag=True, help="Replace what is there, even if it is not this command's output."
)
Command = Callable[..., None]

_LABEL_OPTIONS = [
    click.option("--labels", metavar="A,B,C", help="The label columns, or a pattern such as 'tag_*'."),
    click.option("--tag-column", metavar="C", help="One column that lists each row's labels."),
]
_FILE_OPTIONS = [
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="NAME=KIND",
        help="Treat a column as words, list, nominal, numeric, date or identifier, or ignore it; or give its style: "
        "decimal_point, decimal_comma, day_first or month_first. Repeatable.",
    ),
    click.option("--encoding", metavar="NAME", help="Of a text file, where it is not recognised."),
    click.option("--separator", metavar="S", help="What divides a row's cells, such as ';' or tab."),
]
_TAG_OPTIONS = [
    click.option("--tag-separator", metavar="S", help="What divides tags, such as '#' or space."),
    click.option(
        "--blank-tags",
        type=click.Choice(["none", "unknown"]),
        help="What a row with only blanks for labels means: it has no tags, or it is not yet tagged and is left out.",
    ),
    click.option(
        "--rename-label",
        "rename_labels",
        multiple=True,
        metavar="OLD=NEW",
        help="Give a label another name; labels with the same name become one. Repeatable.",
    ),
]
_LEARNING_OPTIONS = [
    click.option("--min-label-rows", type=int, metavar="N", help="Drop labels that fewer rows have."),
    click.option(
        "--text",
        type=click.Choice(["words", "ignore"]),
        help="Learn from free text, or leave it out.  [default: words]",
    ),
    click.option(
        "--groups", metavar="COLUMN", help="Rows with the same cell here are never split up.  [default: identifiers]"
    ),
]


def _with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def file_options(command: Command) -> Command:
    """How to read new rows. The model settles the rest."""
    return _with_options(command, _FILE_OPTIONS)


def judging_options(command: Command) -> Command:
    """How to read new rows and their labels."""
    return _with_options(command, _LABEL_OPTIONS + _FILE_OPTIONS + _TAG_OPTIONS)


def training_options(command: Command) -> Command:
    """How to read a table with labels."""
    return _with_options(command, _LABEL_OPTIONS + _FILE_OPTIONS + _TAG_OPTIONS + _LEARNING_OPTIONS)


def data_options(command: Command) -> Command:
    """DATA and all that says how to read it."""
    return _with_options(command, [click.argument("data"), training_options, data_dir_option])


def reading_options(
    columns: Sequence[str],
    labels: str | None = None,
    tag_column: str | None = None,
    rename_labels: Sequence[str] = (),
    **others: Any,
) -> "ReadingOptions":
    from mlrules.reading.options import ReadingOptions

    return ReadingOptions.of(
        labels=_label_setting(labels, tag_column),
        columns=_column_setting(columns),
        rename_labels=_renames(rename_labels),
        **others,
    )


def _renames(settings: Sequence[str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for setting in settings:
        names = [name.strip() for name in next(csv.reader([setting.replace("\n", " ")], delimiter="="), [])]
        if len(names) != 2 or not all(names):
            raise InputError(f"--rename-label needs OLD=NEW, not {setting!r}; put a name with = in double quotes")
        if renames.setdefault(*names) != names[1]:
            raise InputError(f"--rename-label is given twice for {names[0]!r}; keep one")
    return renames


def _label_setting(labels: str | None, tag_column: str | None) -> dict[str, Any] | None:
    if labels is not None and tag_column is not None:
        raise InputError("give either --labels or --tag-column, not both")
    if tag_column is not None:
        return {"tag_column": tag_column}
    if labels is None:
        return None
    cells = next(csv.reader([labels.replace("\n", " ")], skipinitialspace=True), [])
    names = [name for name in cells if name.strip()]
    return {"pattern": labels} if "*" in labels and names == [labels] else {"names": names}


def _column_setting(columns: Sequence[str]) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for setting in columns:
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise InputError(f"--column needs NAME=KIND, such as subject=words, not {setting!r}")
        if kinds.setdefault(name.strip(), kind.strip()) != kind.strip():
            raise InputError(f"--column is given twice for {name.strip()!r}; keep one (date_day_first says both)")
    return kinds


def data_files(data: str | None, data_dir: Path | None = None) -> Iterator[Path]:
    """The files that reading DATA may open, which no output must replace."""
    from mlrules.datasets.catalog import folders
    from mlrules.reading.loading import is_catalog_name

    if data is None:
        return
    if is_catalog_name(data):
        for folder in folders(data_dir):
            yield from (folder / data).glob("*")
        return
    path = Path(data)
    yield path
    yield path.parent / path.name.rpartition("#")[0]  # The workbook or archive, if a part of it is named.
    for label_file in path.parent.glob("*.[xX][mM][lL]"):
        if path.name.lower().startswith(label_file.stem.lower()):
            yield label_file
