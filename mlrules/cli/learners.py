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
        echo_table(["name", "in reports", "what it is"], [(key, n.title, n.about) for key, n in LEARNERS.items()])
        return
    estimator = make_learner(name)
    click.echo((inspect.getdoc(estimator) or "").partition("Examples\n")[0])
    echo_table(["parameter", f"in {name}"], estimator.get_params().items())
