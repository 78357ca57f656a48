from pathlib import Path
from typing import Any

import click

from mlrules.cli.console import tell
from mlrules.cli.options import PATH, check_output, column_setting, data_options, load_data
from mlrules.errors import InputError, place
from mlrules.text import count


@click.command()
@data_options
@click.option("--learner", default="scored_rules", show_default=True, help="One of `mlrules learners`.")
@click.option("--param", "params", multiple=True, metavar="KEY=VALUE", help="A parameter of the learner; repeatable.")
@click.option("--output", type=PATH, required=True, help="The model file to write.")
def fit(learner: str, params: tuple[str, ...], output: Path, **data: Any) -> None:
    """Learn a model from all rows of DATA and save it as JSON.

    Example: mlrules fit tickets.csv --tag-column tags --output model.json
    """
    from mlrules.applying import fit_model
    from mlrules.learners import make_learner
    from mlrules.model_file import FORMAT, write_model

    estimator = make_learner(learner, **dict(map(_parameter, params)))
    if estimator.random_state is None:
        estimator.random_state = 1  # The same command gives the same model.
    if getattr(estimator, "n_jobs", 1) is None:
        estimator.set_params(n_jobs=-1)
    check_output(output, [data["data"]])
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as file:
            if FORMAT.encode() not in file.read(200):
                raise InputError(f"{output} exists and is not a model, so it is not overwritten; change --output")
    dataset = load_data(**data)
    model, origin = fit_model(learner, estimator, dataset, column_setting(data["columns"]))
    write_model(output, model, origin)
    size = "".join(f", {count(n, name[2:-1])}" for name, n in model.size().items())
    labels = count(len(model.labels), "label")
    tell(f"Fitted {learner} on {count(len(dataset), 'row')}: {labels}{size}. Next: mlrules show {output}")


def _parameter(setting: str) -> tuple[str, Any]:
    from mlrules.experiment.strict_yaml import parse_yaml

    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--param needs KEY=VALUE, such as pruning=false, not {setting!r}")
    with place(f"--param {key}"):
        return key.strip(), parse_yaml(value)
