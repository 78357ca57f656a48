"""Options that several commands take."""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlrules.base.errors import InputError

if TYPE_CHECKING:
    from mlrules.data.dataset import Dataset

PATH = click.Path(path_type=Path)
data_dir_option = click.option("--data-dir", type=PATH, help="Look for catalog data here first.")
force_option = click.option(
    "--force", is_flag=True, help="Replace what is there, even if it is not this command's output."
)
column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=KIND",
    help="Treat a column as words, nominal, numeric, date, decimal_point, decimal_comma, day_first or month_first, "
    "or ignore it; repeatable.",
)


def label_options(command: Callable[..., None]) -> Callable[..., None]:
    labels = click.option("--labels", metavar="A,B,C", help="The label columns, or a pattern such as 'tag_*'.")
    return labels(click.option("--tag-column", metavar="C", help="One column that lists each row's labels.")(command))


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """DATA and all that says how to read it, for `load_data`."""
    return click.argument("data")(label_options(column_option(data_dir_option(command))))


def label_setting(labels: str | None, tag_column: str | None) -> dict[str, Any] | None:
    if labels is not None and tag_column is not None:
        raise InputError("give either --labels or --tag-column, not both")
    if labels is not None:
        names = [
            name for name in next(csv.reader([labels.replace("\n", " ")], skipinitialspace=True), []) if name.strip()
        ]
        return {"pattern": labels} if "*" in labels and len(names) == 1 else {"names": names}
    return None if tag_column is None else {"tag_column": tag_column}


def column_setting(columns: Sequence[str]) -> dict[str, str]:
    from mlrules.reading.loading import check_columns

    for setting in columns:
        if "=" not in setting:
            raise InputError(f"--column needs NAME=KIND, such as subject=words, not {setting!r}")
    return check_columns({name.strip(): kind.strip() for name, _, kind in (s.rpartition("=") for s in columns)})


def load_data(
    data: str, labels: str | None, tag_column: str | None, columns: Sequence[str], data_dir: Path | None
) -> "Dataset":
    from mlrules.reading.loading import load

    return load(data, label_setting(labels, tag_column), columns=column_setting(columns), data_dir=data_dir)


def data_files(data: str | None, data_dir: Path | None = None) -> Iterator[Path]:
    """The files that reading DATA may open, which no output must replace."""
    from mlrules.reading.catalog import folders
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
