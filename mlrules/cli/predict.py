from pathlib import Path
from typing import Any

import click

from mlrules.base.files import OutputKind, check_output, write_atomically
from mlrules.base.text import printable
from mlrules.cli.options import PATH, data_dir_option, data_files, file_options, force_option, reading_options


@click.command()
@click.argument("model", type=PATH)
@click.argument("data")
@click.option("--output", type=PATH, help="A .csv, .tsv, .xlsx or .arff file.  [default: CSV on standard output]")
@click.option("--explain", is_flag=True, help="Add a column with the reason for each predicted label.")
@click.option("--scores", is_flag=True, help="Add a column with each label's score.")
@file_options
@data_dir_option
@force_option
def predict(
    model: Path,
    data: str,
    output: Path | None,
    explain: bool,
    scores: bool,
    data_dir: Path | None,
    force: bool,
    **flags: Any,
) -> None:
    """Apply a model to the rows of DATA. Columns are matched by name; labels are not needed.

    Example: mlrules predict model.json new.csv --explain --output tagged.xlsx
    """
    from mlrules.applying.predicting import prediction_columns, read_rows
    from mlrules.applying.recognition import PredictionLayout
    from mlrules.applying.writing import to_csv, writer_for
    from mlrules.models.file import read_model

    file = read_model(model)
    if output:
        write = writer_for(output)
        features = [column.name for column in file.schema.with_role("feature")]
        known_identifiers = [column.name for column in file.schema.with_role("identifier")]
        layout = PredictionLayout(file.model.labels, features, known_identifiers)
        kind = OutputKind("a table of this model's predictions", layout.recognises)
        check_output(output, kind, [model, *data_files(data, data_dir)], force)
    rows, identifiers = read_rows(file, data, reading_options(**flags), data_dir)
    result = prediction_columns(file.model, rows, identifiers, scores, explain)
    if output:
        write_atomically(output, write(result))
    else:
        click.echo("\n".join(map(printable, to_csv(result).split("\n"))), nl=False)
