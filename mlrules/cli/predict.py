from pathlib import Path

import click

from mlrules.base.files import OutputKind, check_output, write_atomically
from mlrules.base.text import printable
from mlrules.cli.options import PATH, column_option, column_setting, data_dir_option, data_files, force_option


@click.command()
@click.argument("model", type=PATH)
@click.argument("data")
@click.option("--output", type=PATH, help="A .csv, .tsv, .xlsx or .arff file.  [default: CSV on standard output]")
@click.option("--explain", is_flag=True, help="Add a column with the reason for each predicted label.")
@click.option("--scores", is_flag=True, help="Add a column with each label's score.")
@column_option
@data_dir_option
@force_option
def predict(
    model: Path,
    data: str,
    output: Path | None,
    explain: bool,
    scores: bool,
    columns: tuple[str, ...],
    data_dir: Path | None,
    force: bool,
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
        features = [feature.column for feature in file.model.features]
        layout = PredictionLayout(file.model.labels, features, file.origin.identifiers)
        kind = OutputKind("a table of this model's predictions", layout.recognises)
        check_output(output, kind, [model, *data_files(data, data_dir)], force)
    result = prediction_columns(file.model, *read_rows(file, data, column_setting(columns), data_dir), scores, explain)
    if output:
        write_atomically(output, write(result))
    else:
        click.echo("\n".join(map(printable, to_csv(result).split("\n"))), nl=False)
