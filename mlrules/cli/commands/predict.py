from pathlib import Path
from typing import Any

import click

from mlrules.base.errors import place
from mlrules.base.outputs import check_output
from mlrules.base.text import printable_lines
from mlrules.cli.options import PATH, data_dir_option, data_files, file_options, force_option, reading_options


@click.command()
@click.argument("model", type=PATH)
@click.argument("data")
@click.option(
    "--output",
    type=PATH,
    help="A .csv, .tsv, .xlsx, .jsonl, .parquet or .arff file.  [default: CSV on standard output]",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column of DATA too. Can be repeated.")
@click.option("--as-tags", is_flag=True, help="Write one column of tags, not a 0/1 column for each label.")
@click.option("--explain", is_flag=True, help="Add a column with the reasons for predicted and narrowly missed labels.")
@click.option("--scores", is_flag=True, help="Add a column with each label's score.")
@click.option("--confidence", is_flag=True, help="Add a column with the probability that a row is wholly right.")
@file_options
@data_dir_option
@force_option
def predict(
    model: Path,
    data: str,
    output: Path | None,
    keep: tuple[str, ...],
    as_tags: bool,
    explain: bool,
    scores: bool,
    confidence: bool,
    data_dir: Path | None,
    force: bool,
    **flags: Any,
) -> None:
    """Apply a model to the rows of DATA. Columns are matched by name; labels are not needed.

    MODEL is a file from `mlrules fit`. DATA is a path or a catalog name.

    Example: mlrules predict model.json new.csv --explain --output tagged.xlsx
    """
    from mlrules.models.confidence import required_calibration
    from mlrules.models.file import read_model
    from mlrules.workflow.predicting import OutputWishes, predict_in_pieces, read_rows
    from mlrules.workflow.writing import as_csv, check_ending, once_complete, write_table

    file = read_model(model)
    with place(model):
        calibration = required_calibration(file.origin) if confidence else None
    if output:
        check_ending(output)
        check_output(output, [model, *data_files(data, data_dir)], force)
    rows = read_rows(file, data, reading_options(**flags), data_dir, keep)
    pieces = predict_in_pieces(file.model, rows, OutputWishes(scores, explain, as_tags, calibration), output)
    if output:
        write_table(output, pieces)
        return
    # A progress bar takes over standard output while it is shown, so nothing is printed until it has gone.
    for text in once_complete(as_csv(pieces)):
        click.echo(printable_lines(text), nl=False)
