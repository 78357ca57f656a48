import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlrules.base.errors import InputError
from mlrules.base.outputs import check_output
from mlrules.base.text import count, printable
from mlrules.cli.console import echo_table, tell
from mlrules.cli.options import PATH, data_dir_option, data_files, force_option, judging_options, reading_options

if TYPE_CHECKING:
    from mlrules.workflow.evaluating import Evaluation
    from mlrules.workflow.writing import OutputColumns

_MOST_ROWS = 40
_WIDEST_CELL = 70


@click.command()
@click.argument("model", type=PATH)
@click.argument("data")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with shares as fractions.")
@click.option(
    "--errors",
    type=PATH,
    help="Write the wrong rows, surest first, and the reasons to a .csv, .tsv, .xlsx, .jsonl or .parquet file.",
)
@click.option("--rule", type=int, metavar="N", help="List the rows that this rule covers.")
@click.option("--against", type=PATH, metavar="MODEL", help="List the rows that this other model tags differently.")
@click.option("--all", "show_all", is_flag=True, help=f"Show every rule and differing row, not only {_MOST_ROWS}.")
@judging_options
@data_dir_option
@force_option
def evaluate(
    model: Path,
    data: str,
    as_json: bool,
    errors: Path | None,
    rule: int | None,
    against: Path | None,
    show_all: bool,
    data_dir: Path | None,
    force: bool,
    **flags: Any,
) -> None:
    """Judge a model on rows whose labels are known: overall, label by label, and rule by rule.

    MODEL is a file from `mlrules fit`. DATA is a path or a catalog name.
    The labels are read as they were in training, unless --labels or --tag-column names them.

    Example: mlrules evaluate model.json test.csv --errors wrong.xlsx
    """
    from mlrules.models.confidence import stored_calibration
    from mlrules.models.file import read_model
    from mlrules.workflow.evaluating import Fitted, evaluate_with

    paths = [model, against] if against else [model]
    models = [Fitted(file.model, file.schema, stored_calibration(file.origin)) for file in map(read_model, paths)]
    if errors:
        _check_errors_file(errors, [*paths, *data_files(data, data_dir)], force)
    result = evaluate_with(models[0], data, reading_options(**flags), data_dir, models[1] if against else None)
    if rule is not None:
        result.check_rule(rule)
    if errors:
        _write_errors(errors, result)
    if as_json:
        click.echo(json.dumps(_as_json(result, rule), indent=2, default=str))
    else:
        _echo_report(result, rule, None if show_all else _MOST_ROWS)


def _check_errors_file(path: Path, inputs: list[Path], force: bool) -> None:
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"):
        raise InputError(f"{path}: end the name of the list of errors in .csv, .tsv, .xlsx, .jsonl or .parquet")
    check_output(path, inputs, force)


def _write_errors(path: Path, result: "Evaluation") -> None:
    from mlrules.workflow.writing import in_pieces, write_table

    (place_name, places), *others = result.error_columns()
    columns = [(place_name, list(map(str, places))), *others]
    write_table(path, in_pieces(path, columns))
    tell(f"Wrote {count(len(places), 'wrong row')} to {path}")


def _as_json(result: "Evaluation", rule: int | None) -> dict[str, Any]:
    content = result.as_dict()
    if rule is not None:
        content["rule_rows"] = _as_objects(result.rule_columns(rule))
    if result.against:
        content["against"]["differences"] = _as_objects(result.difference_columns())
    return content


def _as_objects(columns: "OutputColumns") -> list[dict[str, Any]]:
    import numpy as np

    names, cells = zip(*columns, strict=True)
    plain = [np.asarray(cells[0]).tolist(), *cells[1:]]  # JSON has no NumPy numbers.
    return [dict(zip(names, row, strict=True)) for row in zip(*plain, strict=True)]


def _echo_report(result: "Evaluation", rule: int | None, most: int | None) -> None:
    from mlrules.workflow.evaluation_tables import measures_table, overview

    if rule is not None:
        _echo_rules([record for record in result.rules if record["rule"] == rule], None)
        click.echo()
        _echo_rows(result.rule_columns(rule), None)
    if result.against:
        echo_table(*measures_table(result))
        _echo_differences(result.difference_columns(), result.rows, most)
    elif rule is None:
        for position, part in enumerate(overview(result)):
            if position:
                click.echo()
            if isinstance(part, str):
                click.echo(printable(part))
            else:
                echo_table(*part)
        if result.rules:
            click.echo()
            _echo_rules(result.rules, most)


def _shortfall(record: dict[str, Any]) -> float:
    """How many more rows the rule would get right if it were as good as in training."""
    return (record["training"]["precision"] or 0) * record["covered"] - record["correct"]


def _echo_rules(records: list[dict[str, Any]], most: int | None) -> None:
    from mlrules.workflow.figures import percent

    if most is not None and len(records) > most:
        click.echo(f"The {most} of {len(records):,} records that fall furthest short of training; see --all.")
        records = sorted(records, key=_shortfall, reverse=True)[:most]
    rows = []
    for record in records:
        label = record["label"] or "any label"
        claim = label if record["says"] == "present" else f"not {label}"
        here = [record["covered"], percent(record["precision"])]
        in_training = [record["training"]["covered"], percent(record["training"]["precision"])]
        text = record["text"] if most is None else _cut(record["text"])
        rows.append([record["rule"], claim, *here, *in_training, text])
    echo_table(["rule", "speaks for", "covers", "right", "in training", "right", "text"], rows)


def _echo_differences(columns: "OutputColumns", n_rows: int, most: int | None) -> None:
    closer = Counter(dict(columns)["closer"])
    if not closer:
        click.echo("\nThe two models tag every row alike.")
        return
    click.echo(
        f"\nThey tag {closer.total():,} of {count(n_rows, 'row')} differently. This model is closer to the truth in "
        f"{closer['this model']:,}, and the other in {closer['the other']:,}.\n"
    )
    _echo_rows(columns, most)


def _echo_rows(columns: "OutputColumns", most: int | None) -> None:
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    echo_table([printable(name) for name, _ in columns], [[_cut(str(cell)) for cell in row] for row in rows[:most]])
    if most is not None and len(rows) > most:
        click.echo(f"({len(rows) - most:,} more; see --all)")


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."
