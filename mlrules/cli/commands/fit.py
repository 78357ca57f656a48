import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mlrules.base.errors import InputError, place
from mlrules.base.text import count
from mlrules.cli.console import tell
from mlrules.cli.options import PATH, data_files, data_options, force_option, reading_options

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner

_NOUNS = {"n_rules": "rule", "n_conditions": "condition", "n_splits": "split"}


@click.command()
@data_options
@click.option("--learner", help="One of `mlrules learners`.  [default: scored_rules]")
@click.option("--param", "params", multiple=True, metavar="KEY=VALUE", help="A parameter of the learner; repeatable.")
@click.option(
    "--holdout",
    type=float,
    metavar="SHARE",
    help="The share of the rows to judge the learner on; 0 for none.  [default: 0.2, where that is cheap]",
)
@click.option("--holdout-by", metavar="COLUMN", help="Hold out the latest rows by this date or number.")
@click.option(
    "--forbid", multiple=True, metavar="COLUMN[:WORD,...]", help="Keep a column, or some of its words, out; repeatable."
)
@click.option(
    "--min-precision",
    multiple=True,
    metavar="[LABEL=]P",
    help="Predict a label, or every label, only where it reaches this precision, such as 0.9; repeatable.",
)
@click.option(
    "--from",
    "earlier",
    type=PATH,
    metavar="MODEL",
    help="Carry this model forward: read DATA in the same way, and keep its settings, corrections and useful rules.",
)
@click.option(
    "--rules",
    type=PATH,
    metavar="FILE",
    help="A file of `show --format rules`. With --from it corrects that model; without, it is the model.",
)
@click.option("--extend", is_flag=True, help="Learn further rules beside those of --rules.")
@click.option("--output", type=PATH, required=True, help="The model file to write.")
@force_option
def fit(
    learner: str | None, params: tuple[str, ...], earlier: Path | None, output: Path, force: bool, **flags: Any
) -> None:
    """Learn a model from all rows of DATA, save it as JSON, and say how the learner does on held-out rows.

    DATA is a path or a catalog name.

    Example: mlrules fit tickets.csv --tag-column tags --output model.json
    """
    from mlrules.learners.saving import load_model, save_model
    from mlrules.models.file import check_model_output
    from mlrules.reading.loading import load_with
    from mlrules.reading.options import Earlier
    from mlrules.workflow import fitting

    settings = {name: flags.pop(name) for name in ("holdout", "holdout_by", "forbid", "rules", "extend")}
    settings["min_precision"] = _precisions(flags.pop("min_precision"))
    before = None if earlier is None else load_model(earlier)
    learner = learner or (before.origin_.learner if before else "scored_rules")
    estimator = _learner(learner, dict(map(_parameter, params)), before)
    if estimator.runs_foreign_code():
        raise InputError(
            f"--learner {learner}: its model has no rules and cannot be saved; "
            "compare it in a config with `mlrules run`, or fit a learner such as scored_rules"
        )
    if getattr(estimator, "n_jobs", 1) is None:
        estimator.set_params(n_jobs=-1)
    data, data_dir = flags.pop("data"), flags.pop("data_dir")
    inputs = [*data_files(data, data_dir), *filter(None, [settings["rules"], earlier])]
    check_model_output(output, inputs, force)
    options = reading_options(**flags)
    dataset = load_with(
        data, options.after(Earlier(before.schema_, before.model_.labels)) if before else options, data_dir
    )
    fitted = fitting.fit(dataset, estimator, earlier=before, **settings)
    fitting.note_name(fitted, learner)
    save_model(fitted, output, force=force)
    if summary := str(fitted.summary_):
        click.echo(summary)
    model = fitted.model_
    size = "".join(f", {count(n, _NOUNS[measure])}" for measure, n in model.size().items())
    made = f"{fitted.origin_.learner or fitted.origin_.estimator} on {count(len(dataset), 'row')}"
    against = f" --against {earlier}" if earlier and "n_rules" in model.size() else ""
    tell(f"Fitted {made}: {count(len(model.labels), 'label')}{size}. Next: mlrules show {output}{against}")


def _learner(name: str, params: dict[str, Any], earlier: "Learner | None") -> "Learner":
    """An earlier model's learner keeps the settings that `params` does not change."""
    from mlrules.learners.named import make_learner, with_parameters

    if earlier is None or name != earlier.origin_.learner:
        return make_learner(name, **params)
    return with_parameters(earlier, params)


def _precisions(settings: tuple[str, ...]) -> dict[str, float]:
    from mlrules.workflow.precision import EVERY_LABEL

    precisions = {}
    for setting in settings:
        label, equals, value = map(str.strip, setting.rpartition("="))
        parts = re.fullmatch(r"(\d*\.?\d+) *(%?)", value)
        if (equals and not label) or not parts:
            raise InputError(f"--min-precision needs P or LABEL=P, such as refund=0.9, not {setting!r}")
        label = label or EVERY_LABEL
        if label in precisions:
            raise InputError(f"--min-precision is given twice for {label!r}; keep one")
        number, percent_sign = parts.groups()
        precisions[label] = float(number) / 100 if percent_sign else float(number)
    return precisions


def _parameter(setting: str) -> tuple[str, Any]:
    from mlrules.experiment.config.strict_yaml import parse_yaml

    key, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--param needs KEY=VALUE, such as pruning=false, not {setting!r}")
    with place(f"--param {key}"):
        return key.strip(), parse_yaml(value)
