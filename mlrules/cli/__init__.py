"""The command line. Commands import the library only when they run, so that --help is instant."""

from importlib import import_module

import click

from mlrules import __version__
from mlrules.cli.console import Group

# Modules of `commands`, each with a command of the same name.
COMMANDS = (
    "run",
    "report",
    "folds",
    "fit",
    "evaluate",
    "show",
    "predict",
    "export",
    "init",
    "describe",
    "rank",
    "datasets",
    "learners",
)


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mlrules")
def main() -> None:
    """Multi-label classification with models that people can read.

    \b
    Compare learners:  mlrules run study.yaml && mlrules report results/
    Learn rules:       mlrules fit data.csv --tag-column tags --output model.json
    Read, apply them:  mlrules show model.json; mlrules predict model.json new.csv
    """


for _name in COMMANDS:
    main.add_command(getattr(import_module(f"mlrules.cli.commands.{_name}"), _name))
