from pathlib import Path

import click

from mlrules.base.errors import InputError, unknown
from mlrules.base.files import write_atomically
from mlrules.base.outputs import check_output
from mlrules.cli.console import echo_table, tell
from mlrules.cli.options import data_dir_option, force_option


# Older versions of click would print the command as required.
@click.group(invoke_without_command=True, subcommand_metavar="[COMMAND] [ARGS]...")
@click.pass_context
def datasets(context: click.Context) -> None:
    """List, describe or download the benchmark data sets, or write a sample table."""
    if context.invoked_subcommand is None:
        context.invoke(list_datasets)


@datasets.command("list")
@data_dir_option
def list_datasets(data_dir: Path | None) -> None:
    """Show the catalog, with credits, and what is on this machine."""
    from mlrules.datasets.builtin import BUILTIN
    from mlrules.datasets.catalog import CATALOG, is_present

    rows = [(name, entry.domain, "built in", "", entry.credit) for name, entry in BUILTIN.items()]
    for name, entry in CATALOG.items():
        status = "present" if is_present(name, data_dir) else "not fetched"
        rows.append((name, entry.domain, status, "yes" if entry.split else "", entry.credit))
    echo_table(["name", "domain", "status", "given split", "credit"], rows)


@datasets.command()
@click.argument("names", nargs=-1)
@data_dir_option
def statistics(names: tuple[str, ...], data_dir: Path | None) -> None:
    """Show the size, cardinality and imbalance of the named data sets, or of all on this machine.

    Example: mlrules datasets statistics emotions yeast
    """
    from mlrules.datasets.builtin import BUILTIN
    from mlrules.datasets.catalog import CATALOG, is_present
    from mlrules.reading.loading import load
    from mlrules.reading.summary import STATISTICS_HEADER, statistics_row, summarize

    at_hand = [*BUILTIN, *(name for name in CATALOG if is_present(name, data_dir))]
    for name in names:
        if name not in BUILTIN and name not in CATALOG:
            raise unknown("data set", name, [*BUILTIN, *CATALOG])
        if name not in at_hand:
            raise InputError(f"{name} is not on this machine; get it with `mlrules datasets fetch {name}`")
    rows = []
    for name in names or at_hand:
        summary = summarize(load(name, data_dir=data_dir))
        rows.append([name, *statistics_row(summary)])
    echo_table(["name", *STATISTICS_HEADER], rows)


@datasets.command()
@click.argument("names", nargs=-1)
@data_dir_option
def fetch(names: tuple[str, ...], data_dir: Path | None) -> None:
    """Download and verify the named data sets, or all of them.

    Example: mlrules datasets fetch emotions yeast
    """
    from mlrules.datasets import catalog

    for name in names:
        if name not in catalog.CATALOG:
            raise unknown("data set to download", name, catalog.CATALOG)
    failed = False
    for name in names or catalog.CATALOG:
        try:
            if catalog.CATALOG[name].split:
                catalog.fetch(name, data_dir, given_split=True)
            paths, _ = catalog.fetch(name, data_dir)
            click.echo(f"{name}: {paths[0].parent}")
        except InputError as error:
            if len(names) == 1:
                raise
            tell(f"Error: {error}")
            failed = True
    if failed:
        raise SystemExit(1)


@datasets.command()
@force_option
def sample(force: bool) -> None:
    """Write the tutorial's made-up tickets into the current folder: tickets.csv, new_tickets.csv, two_months.csv."""
    from mlrules.datasets.tickets import sample_files

    files = {Path(name): text.encode() for name, text in sample_files().items()}
    absent = [path for path, content in files.items() if not path.is_file() or path.read_bytes() != content]
    for path in absent:
        check_output(path, force=force)
    for path in absent:  # Not recorded as outputs: they hold true labels, which no prediction may replace.
        write_atomically(path, files[path])
    tell(f"Wrote {', '.join(map(str, files))}. Next: mlrules fit tickets.csv --tag-column tags --output model.json")
