"""The command line. Commands import the library only when they run, so that --help is instant."""

import click

from mlrules import __version__
from mlrules.cli import datasets, describe, fit, init, learners, predict, rank, report, run, show
from mlrules.cli.console import Group


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mlrules")
def main() -> None:
    """Multi-label classification with models that people can read.

    \b
    Compare learners:  mlrules run study.yaml && mlrules report results/
    Learn rules:       mlrules fit data.csv --tag-column tags --output model.json
    Read, apply them:  mlrules show model.json; mlrules predict model.json new.csv
    """


for _command in (
    run.run,
    report.report,
    fit.fit,
    show.show,
    predict.predict,
    init.init,
    describe.describe,
    rank.rank,
    datasets.datasets,
    learners.learners,
):
    main.add_command(_command)
