"""From a name, a path or a frame to a Dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlrules.base.errors import InputError, place, unknown
from mlrules.base.notices import tell
from mlrules.base.remedies import how_to, option
from mlrules.data.dataset import Dataset
from mlrules.datasets import catalog
from mlrules.datasets.builtin import BUILTIN
from mlrules.reading.building import build_dataset, dataset_without_labels, finish, with_final_labels
from mlrules.reading.content import GUESSED_ENCODING
from mlrules.reading.formats.choice import read_source
from mlrules.reading.joining import join
from mlrules.reading.labels.guessing import Guess, guess_labels
from mlrules.reading.options import ReadingOptions
from mlrules.reading.source import Source

if TYPE_CHECKING:
    import pandas as pd


class UnnamedLabelsError(InputError):
    """Neither the file nor the user says which columns are labels."""


def load(
    data: "str | Path | pd.DataFrame",
    labels: Mapping[str, Any] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    data_dir: str | Path | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    tag_separator: str | None = None,
    min_label_rows: int | None = None,
    text: str = "words",
    blank_tags: str | None = None,
    groups: str | None = None,
    rename_labels: Mapping[str, str] | None = None,
) -> Dataset:
    """Read a data set.

    Parameters
    ----------
    data : a catalog name, a path, or a frame (of pandas, Polars or Arrow) with both features and labels.
    labels : which columns are labels, where the file does not say. One of ``{"names": [...]}``,
        ``{"first": n}``, ``{"last": n}``, ``{"pattern": "tag_*"}``, ``{"tag_column": c}``, ``{"xml": path}``.
    columns : how to treat single columns, such as ``{"subject": "words", "zip": "nominal", "note": "ignore"}``.
    data_dir : where to look for catalog data before ``MLRULES_DATA`` and the download cache.
    encoding : that of a text file, where it is not recognised.
    separator, tag_separator : what divides a row's cells and a cell's tags, where that is in doubt.
    min_label_rows : leave out the labels that fewer rows have.
    text : "words" to learn from all free text, or "ignore" to leave out what `columns` does not name.
    blank_tags : what a row with only blanks for labels means: "none" if it has no tags, or "unknown" if it is not
        yet tagged, which leaves it out. Needed where over a fifth of the rows are such.
    groups : a column in which rows with the same cell stay on one side of every split. By default, any identifier.
    rename_labels : other names for labels, such as ``{"refunds": "refund"}``. Those with the same name become one.

    Examples
    --------
    >>> load("digits").label_names
    ('even', 'odd', 'prime', 'square', 'at_least_5', 'has_loop')
    """
    options = ReadingOptions.of(
        labels=labels,
        columns=columns,
        encoding=encoding,
        separator=separator,
        tag_separator=tag_separator,
        min_label_rows=min_label_rows,
        text=text,
        blank_tags=blank_tags,
        groups=groups,
        rename_labels=rename_labels,
    )
    return load_with(data, options, data_dir)


def load_with(data: Any, options: ReadingOptions, data_dir: str | Path | None = None) -> Dataset:
    """As `load`, with the options in one object."""
    if not isinstance(data, str | Path):
        return _load_frame(data, options)
    if not is_catalog_name(data):
        return load_files(default_name(Path(data)), [Path(data)], options)
    if options.labels and not options.earlier:
        raise InputError(f"{data} is not a file, and a catalog data set takes no choice of labels")
    return load_named(str(data), data_dir, options=replace(options, labels=None))


def is_catalog_name(data: str | Path) -> bool:
    path = Path(data)
    return isinstance(data, str) and not path.is_file() and not path.suffix and len(path.parts) == 1


def default_name(path: Path) -> str:
    """The file's name without the endings of its format and compression."""
    return re.sub(r"(\.[a-z]+)?(\.(gz|bz2|xz|zip))?(?=#|$)", "", path.name, flags=re.IGNORECASE) or path.name


def load_named(
    name: str, data_dir: str | Path | None = None, given_split: bool = False, options: ReadingOptions | None = None
) -> Dataset:
    """A built-in or catalog data set; with `given_split`, its training rows and then its test rows."""
    options = options or ReadingOptions()
    if name in catalog.CATALOG:
        paths, labels = catalog.fetch(name, data_dir, given_split)
        return load_files(name, paths, replace(options, labels=labels), given_split, is_published=True)
    places = [folder / name / f"{name}.arff" for folder in catalog.folders(data_dir)]
    paths = [path for path in places if path.is_file()]
    if name not in BUILTIN and not paths:
        raise unknown("data set", name, [*catalog.CATALOG, *BUILTIN])
    if given_split:
        raise catalog.no_given_split(name)
    if name not in BUILTIN:
        return load_files(name, paths[:1], options, is_published=True)
    if options.columns or options.groups or options.date_column:
        raise InputError(f"{name} is built in, and takes no choice of columns")
    data = with_final_labels(BUILTIN[name].make(), options)
    tell(*data.noticed, about=name)
    return data


def load_files(
    name: str,
    paths: Sequence[Path],
    options: ReadingOptions,
    given_split: bool = False,
    is_published: bool = False,
) -> Dataset:
    """The rows of one file, or of a training and a test file."""
    # Which labels are rare is told once the files are joined.
    part_options = options if len(paths) == 1 else replace(options, min_label_rows=0)
    data = None
    for path in paths:
        with place(path):
            source = read_source(path, options)
            part = _build(name, path, source, part_options, data)
            if data is None:
                data = part
            else:
                n_train = len(data) if given_split else None
                data = replace(join(data, part, source.absent_is_zero), n_train=n_train)
    assert data is not None
    return finish(with_final_labels(data, options), options, is_published)


def _build(name: str, path: Path, source: Source, options: ReadingOptions, first_part: Dataset | None) -> Dataset:
    try:
        labels = _labels_of_file(path, source) if options.labels is None else options.labels
        return build_dataset(name, source, replace(options, labels=labels), first_part)
    except InputError as error:
        guesses = [notice for notice in source.notices if notice.text.startswith(GUESSED_ENCODING)]
        if guesses and not str(error).isascii():  # That may be the cause.
            raise type(error)(f"{error}. Note that {guesses[0]}") from None
        raise


def load_without_labels(path: Path, options: ReadingOptions) -> tuple[Dataset, Guess]:
    """All of a file's columns as features, and a `labels` setting for those that look like labels."""
    with place(path):
        source = read_source(path, options)
        return dataset_without_labels(default_name(path), source, options), guess_labels(source)


def _load_frame(frame: Any, options: ReadingOptions) -> Dataset:
    import pandas as pd

    from mlrules.data.frames import as_pandas
    from mlrules.reading.formats.frame import read_frame

    frame = as_pandas(frame)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"load takes a name, a path or a frame, not a {type(frame).__name__}")
    if not len(frame):
        raise InputError("the frame has no rows")
    source = read_frame(frame)
    if options.labels is None:
        raise _unnamed_labels("say which columns are labels", source)
    data = build_dataset("frame", source, options)
    return finish(with_final_labels(data, options), options)


def _labels_of_file(path: Path, source: Source) -> dict[str, Any]:
    """The labels that the file names: in a Mulan XML of its own name, inside itself, or in a shared XML."""
    stem = default_name(path).lower()
    shared_stem = re.sub(r"([-_.](train|test|sparse))+$", "", stem)
    beside = {xml.stem.lower(): xml for xml in sorted(path.parent.glob("*.[xX][mM][lL]"))}
    if stem in beside:
        return {"xml": beside[stem]}
    if source.labels:
        return source.labels
    if shared_stem in beside:
        return {"xml": beside[shared_stem]}
    raise _unnamed_labels("the file does not say which columns are labels, nor a Mulan XML file of its name", source)


def _unnamed_labels(cause: str, source: Source) -> UnnamedLabelsError:
    guess = guess_labels(source)
    return UnnamedLabelsError(f"{cause}. {what_looks_like_labels(guess)}")


def what_looks_like_labels(guess: Guess, also: str = "") -> str:
    """`also` follows the suggested setting."""
    if guess.labels and guess.faults:
        also = f" {option('columns', dict.fromkeys(guess.faults, 'ignore'))}{also}"
    if not guess.labels:
        advice = f"You can {how_to_name_labels()}{also}"
    elif "tag_column" in guess.labels:
        advice = f"Column {guess.labels['tag_column']!r} looks like tags: {how_to('labels', guess.labels)}{also}"
    else:
        advice = f"These columns look like labels: {how_to('labels', guess.labels)}{also}"
    if guess.faults:
        advice += f". To have the rest as labels too, correct them: {'. '.join(list(guess.faults.values())[:3])}"
    return advice


def how_to_name_labels() -> str:
    return f"name them, as in {option('labels', {'names': ['A', 'B']})} or {option('labels', {'tag_column': 'C'})}"
