from pathlib import Path

import click

from mlrules.base.text import printable
from mlrules.cli.console import echo_table


@click.command()
@click.argument("name", required=False)
def learners(name: str | None) -> None:
    """List the learners, or explain one and its parameters.

    NAME may also be the import path of your own estimator, or a config, whose learners are then listed.
    Either runs the code that it names.

    Example: mlrules learners br_pos
    """
    import inspect

    from mlrules.experiment.user_code.imports import is_import_path
    from mlrules.learners.named import LEARNERS, make_learner

    if name is None:
        rows = [(key, learner.title, learner.about) for key, learner in LEARNERS.items()]
        echo_table(["name", "in reports", "what it is"], rows)
        return
    if name.lower().endswith((".yaml", ".yml")):
        _list_config(Path(name))
        return
    if is_import_path(name):
        _explain_import_path(name)
        return
    estimator = make_learner(name)
    click.echo(_without_examples(inspect.getdoc(estimator) or ""))
    echo_table(["parameter", f"in {name}"], estimator.get_params().items())


def _without_examples(docstring: str) -> str:
    return docstring.partition("Examples\n")[0]


def _list_config(path: Path) -> None:
    """Each learner of a study, with the first line of its estimator's docstring."""
    from mlrules.experiment.config.loading import read_config
    from mlrules.experiment.user_code.imports import forget_own_modules
    from mlrules.learners.foreign.learner import Foreign

    try:
        specs = read_config(path).learners
    finally:
        forget_own_modules()
    rows = []
    for spec in specs:
        estimator = spec.estimator.estimator if isinstance(spec.estimator, Foreign) else spec.estimator
        about = (type(estimator).__doc__ or "").strip().partition("\n")[0]
        rows.append((spec.name, spec.info.title, about))
    echo_table(["name", "in reports", "what it is"], rows)


def _explain_import_path(path: str) -> None:
    """The docstring and parameters of an estimator, whose file may be in the current folder."""
    import inspect

    from mlrules.experiment.user_code.imports import check_is_estimator, find_factory, forget_own_modules

    try:
        factory, _ = find_factory(path, Path())
    finally:
        forget_own_modules()
    if isinstance(factory, type):
        check_is_estimator(path, factory, "fit")
    explanation = _without_examples(inspect.cleandoc(factory.__doc__ or ""))
    for line in explanation.splitlines():
        click.echo(printable(line))
    rows = []
    for parameter in inspect.signature(factory).parameters.values():
        default = "(none)" if parameter.default is parameter.empty else parameter.default
        rows.append((parameter.name, default))
    click.echo()
    echo_table(["parameter", "default"], rows)
