import re
from pathlib import Path
from typing import Any

import click

from mlrules.base.errors import InputError, place
from mlrules.base.files import OutputKind, check_output, read_start
from mlrules.base.text import count
from mlrules.cli.console import tell
from mlrules.cli.options import PATH, data_files, data_options, force_option, load_data

_NOUNS = {"n_rules": "rule", "n_conditions": "condition", "n_splits": "split"}


@click.command()
@data_options
@click.option("--learner", default="scored_rules", show_default=True, help="One of `mlrules learners`.")
@click.option("--param", "params", multiple=True, metavar="KEY=VALUE", help="A parameter of the learner; repeatable.")
@click.option("--output", type=PATH, required=True, help="The model file to write.")
@force_option
def fit(learner: str, params: tuple[str, ...], output: Path, force: bool, **data: Any) -> None:
    """Learn a model from all rows of DATA and save it as JSON.

    Example: mlrules fit tickets.csv --tag-column tags --output model.json
    """
    from mlrules.applying.fitting import fit_named
    from mlrules.learners.named import make_learner
    from mlrules.learners.saving import save_model

    estimator = make_learner(learner, **dict(map(_parameter, params)))
    if estimator.random_state is None:
        estimator.random_state = 1  # The same command gives the same model.
    if getattr(estimator, "n_jobs", 1) is None:
        estimator.set_params(n_jobs=-1)
    check_output(output, OutputKind("a model", _is_model), data_files(data["data"], data["data_dir"]), force)
    dataset = load_data(**data)
    fit_named(learner, estimator, dataset)
    save_model(estimator, output)
    model = estimator.model_
    size = "".join(f", {count(n, _NOUNS[measure])}" for measure, n in model.size().items())
    labels = count(len(model.labels), "label")
    tell(f"Fitted {learner} on {count(len(dataset), 'row')}: {labels}{size}. Next: mlrules show {output}")


def _is_model(path: Path) -> bool:
    """By its first key alone, so that a damaged model can be fitted again."""
    from mlrules.models.file import FORMAT

    return bool(re.match(rf'\s*\{{\s*"format"\s*:\s*"{FORMAT}"', read_start(path)))


def _parameter(setting: str) -> tuple[str, Any]:
    from mlrules.experiment.strict_yaml import parse_yaml

    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--param needs KEY=VALUE, such as pruning=false, not {setting!r}")
    with place(f"--param {key}"):
        return key.strip(), parse_yaml(value)
