from collections import Counter
from pathlib import Path
from typing import Any

import click

from mlrules.base.errors import InputError, listing
from mlrules.base.text import count
from mlrules.cli.console import echo_table, tell
from mlrules.cli.options import PATH, data_dir_option, force_option


@click.command()
@click.argument("config", type=PATH)
@click.option("--output", type=PATH, help="Folder for the results.  [default: results/<name>]")
@click.option("--jobs", type=int, help="Worker processes.  [default: one for each core]")
@data_dir_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--dry-run", is_flag=True, help="Check everything and sum up the plan, without fitting.")
@click.option(
    "--refit", multiple=True, metavar="LEARNER", help="Fit this learner again though it is stored; repeatable."
)
@click.option(
    "--verify",
    "n_to_verify",
    type=click.IntRange(min=1),
    metavar="N",
    help="Refit N stored units, drawn at random, and exit with 1 if they disagree. Changes nothing.",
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
    n_to_verify: int | None,
    force: bool,
) -> None:
    """Run the study in a YAML config, or what is left of it.

    Example: mlrules run configs/quickstart.yaml
    """
    from mlrules.experiment.engine.children import children_starting, n_workers

    if n_to_verify and (dry_run or refit or force):
        raise InputError("--verify only checks what is stored; leave out --dry-run, --refit and --force")
    fits_here = config.is_file() and not dry_run and not scheduler
    # The workers start up while this process does its own slow imports.
    with children_starting(n_workers(jobs) if fits_here else 1):
        from mlrules.experiment import runner

    if dry_run:
        _show_plan(config, output, data_dir, refit, force)
        return
    if n_to_verify:
        _verify(config, n_to_verify, output=output, jobs=jobs, data_dir=data_dir, scheduler=scheduler)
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


def _verify(config: Path, n_units: int, **options: Any) -> None:
    from mlrules.experiment.verifying import verify

    found = verify(config, n_units, **options)
    for line in found.disagreements:
        tell(f"Disagrees: {line}")
    n_agreeing = found.n_checked - len(found.disagreements)
    tell(
        f"Checked {found.n_checked:,} of {count(found.n_stored, 'stored unit')} in {found.folder}: "
        f"{n_agreeing:,} agreed, {len(found.disagreements):,} disagreed."
    )
    if found.disagreements:
        raise SystemExit(1)


def _show_plan(config: Path, output: Path | None, data_dir: Path | None, refit: tuple[str, ...], force: bool) -> None:
    """What the study is made of, and how much of it is left to fit."""
    from mlrules.experiment import runner
    from mlrules.store import WHOLE

    plan, store = runner.prepare(config, output, data_dir, force)
    stored, tasks = runner.what_is_left(plan, store, refit)
    manifest = plan.manifest
    to_fit = Counter(manifest.entry_of(job.slot.learner) for task in tasks for job in task.jobs)
    grids = Counter(map(manifest.entry_of, manifest.learners))
    entries = [f"{name} ({size} settings)" if size > 1 else name for name, size in grids.items()]
    folds = {(slot.repeat, slot.fold) for slot in manifest.slots if slot.fold != WHOLE}
    levels = {slot.level for slot in manifest.slots if slot.fold != WHOLE}
    fits = [count(len(folds), "fold") + (f" at {len(levels)} levels" if len(levels) > 1 else "")] if folds else []
    if any(slot.fold == WHOLE for slot in manifest.slots):
        fits.append("all rows")
    rows = [
        (count(len(manifest.datasets), "data set"), listing(manifest.datasets)),
        (count(len(manifest.learners), "learner"), listing(entries)),
        (count(len(manifest.slots), "unit"), f"each learner on each data set, on {' and '.join(fits)}"),
    ]
    if stored:
        rows.append((f"{len(stored):,} stored", f"left to fit: {listing(to_fit) or 'nothing'}"))
    echo_table(["plan", "what"], rows)
    tell(f"{count(to_fit.total(), 'unit')} would be fitted into {store.folder}")
