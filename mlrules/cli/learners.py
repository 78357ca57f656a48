import click

from mlrules.cli.console import echo_table


@click.command()
@click.argument("name", required=False)
def learners(name: str | None) -> None:
    """List the learners, or explain one and its parameters.

    Example: mlrules learners br_pos
    """
    import inspect

    from mlrules.learners.named import LEARNERS, make_learner

    if name is None:
        rows = [(key, learner.title, learner.about) for key, learner in LEARNERS.items()]
        echo_table(["name", "in reports", "what it is"], rows)
        return
    estimator = make_learner(name)
    docstring = inspect.getdoc(estimator) or ""
    explanation, _, _ = docstring.partition("Examples\n")
    click.echo(explanation)
    echo_table(["parameter", f"in {name}"], estimator.get_params().items())
