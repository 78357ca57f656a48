"""How commands talk: results to standard output; progress, notices and errors to standard error."""

import io
import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from mlrules.base import progress
from mlrules.base.errors import InputError, WorkError
from mlrules.base.text import printable


def tell(message: str) -> None:
    """Write a message to standard error, with control characters made visible."""
    # Written to the current sys.stderr, which a progress bar redirects above itself.
    sys.stderr.write("\n".join(map(printable, message.split("\n"))) + "\n")


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table to standard output, with every cell as text."""
    from tabulate import tabulate

    texts = [[printable(str(cell)) for cell in row] for row in rows]
    click.echo(tabulate(texts, header, disable_numparse=True))


def _set_output_encoding() -> None:
    """A pipe or a file gets UTF-8 in any locale.

    A terminal keeps its encoding, and shows codes for what that lacks.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


class _Notices(logging.Handler):
    """Shows what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


class Group(click.Group):
    """Turns the library's errors into one message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        _set_output_encoding()
        notices = _Notices()
        level = progress.log.level
        progress.log.addHandler(notices)
        progress.log.setLevel(logging.INFO)
        token = progress.display.set(_bar if sys.stderr.isatty() else _lines)
        try:
            return super().invoke(ctx)
        except (InputError, WorkError) as error:
            tell(f"Error: {error}")
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except KeyboardInterrupt:
            if ctx.invoked_subcommand in ("run", "datasets"):
                tell("Stopped. Finished work is kept; the same command goes on from there.")
            else:
                tell("Stopped.")
            ctx.exit(130)
        finally:
            progress.display.reset(token)
            progress.log.removeHandler(notices)
            progress.log.setLevel(level)


@contextmanager
def _bar(description: str) -> Iterator[progress.Update]:
    """For a terminal: a progress bar that vanishes when the work is done."""
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=600,
    )
    with bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)


@contextmanager
def _lines(description: str) -> Iterator[progress.Update]:
    """For a log file: a line now and then."""
    start = last = time.monotonic()

    def update(done: float, total: float) -> None:
        nonlocal last
        if 0 < done < total and time.monotonic() - last > 15:
            last = time.monotonic()
            seconds_left = (last - start) * (total / done - 1)
            tell(f"{description}: {done / total:.0%}, about {seconds_left:.0f} s left")

    tell(description)
    yield update
