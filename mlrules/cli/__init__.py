"""The command line. Commands import the library only when they run, so that --help is instant."""

import click

from mlrules import __version__
from mlrules.cli import datasets, describe, learners, rank, report, run
from mlrules.cli.console import Group


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mlrules")
def main() -> None:
    """Multi-label classification with models that people can read.

    \b
    Compare learners:  mlrules run study.yaml && mlrules report results/
    """


for _command in (run.run, report.report, describe.describe, rank.rank, datasets.datasets, learners.learners):
    main.add_command(_command)
