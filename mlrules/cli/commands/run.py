from collections import Counter
from pathlib import Path

import click

from mlrules.base.text import count
from mlrules.cli.console import echo_table, tell
from mlrules.cli.options import PATH, data_dir_option, force_option


@click.command()
@click.argument("config", type=PATH)
@click.option("--output", type=PATH, help="Folder for the results.  [default: results/<name>]")
@click.option("--jobs", type=int, help="Worker processes.  [default: one for each core]")
@data_dir_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--dry-run", is_flag=True, help="Check everything and show the plan, without fitting.")
@click.option(
    "--refit", multiple=True, metavar="LEARNER", help="Fit this learner again though it is stored; repeatable."
)
@force_option
def run(
    config: Path,
    output: Path | None,
    jobs: int | None,
    data_dir: Path | None,
    scheduler: str | None,
    dry_run: bool,
    refit: tuple[str, ...],
    force: bool,
) -> None:
    """Run the study in a YAML config, or what is left of it.

    Example: mlrules run configs/quickstart.yaml
    """
    from mlrules.experiment.engine.children import children_starting, n_workers

    fits_here = config.is_file() and not dry_run and not scheduler
    # The workers start up while this process does its own slow imports.
    with children_starting(n_workers(jobs) if fits_here else 1):
        from mlrules.experiment import runner

    if dry_run:
        _show_plan(config, output, data_dir, refit, force)
        return
    summary = runner.run(
        config, output=output, jobs=jobs, data_dir=data_dir, scheduler=scheduler, refit=refit, force=force
    )
    tell(
        f"{count(summary.n_fitted, 'unit')} fitted, {summary.n_reused:,} reused, {len(summary.failures):,} failed. "
        f"Next: mlrules report {summary.folder}"
    )
    if summary.failures:
        raise SystemExit(1)


def _show_plan(config: Path, output: Path | None, data_dir: Path | None, refit: tuple[str, ...], force: bool) -> None:
    """For each data set and learner, how many units are stored and how many are left to fit."""
    from mlrules.experiment import runner

    plan, store = runner.prepare(config, output, data_dir, force)
    stored_scores, tasks = runner.what_is_left(plan, store, refit)
    slots = plan.manifest.slots
    planned = Counter((slot.dataset, slot.learner) for slot in slots)
    stored = Counter((slot.dataset, slot.learner) for slot in slots if slot in stored_scores)
    to_fit = Counter((job.slot.dataset, job.slot.learner) for task in tasks for job in task.jobs)
    rows = [(*pair, planned[pair], stored[pair], to_fit[pair]) for pair in planned]
    echo_table(["data set", "learner", "units", "stored", "to fit"], rows)
    tell(f"{count(to_fit.total(), 'unit')} would be fitted into {store.folder}")
