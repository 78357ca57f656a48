"""How commands talk: results to standard output; progress, notices and errors to standard error."""

import io
import logging
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from mlrules.base import progress
from mlrules.base.errors import InputError, WorkError
from mlrules.base.files import is_full_disk, write_error
from mlrules.base.remedies import worded_in
from mlrules.base.text import printable, printable_lines
from mlrules.cli.flags import FLAGS


def tell(message: str) -> None:
    """Write a message to standard error, with control characters made visible."""
    # Written to the current sys.stderr, which a progress bar redirects above itself.
    sys.stderr.write(printable_lines(message) + "\n")


def echo_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table to standard output, with every cell as text."""
    from tabulate import tabulate

    texts = [[printable(str(cell)) for cell in row] for row in rows]
    click.echo(tabulate(texts, header, disable_numparse=True))


def _prepare_output() -> None:
    """A pipe or a file gets UTF-8 in any locale. A terminal keeps its encoding, and shows codes for what that lacks."""
    if not isinstance(sys.stdout, io.TextIOWrapper):
        return
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    if isinstance(sys.stdout.buffer, io.FileIO):  # Unbuffered, it would drop what a full disk does not take.
        sys.stdout = open(sys.stdout.fileno(), "w", encoding=encoding, errors="backslashreplace", closefd=False)  # noqa: SIM115


class _Notices(logging.Handler):
    """Shows what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


class Group(click.Group):
    """Turns the library's errors into one message and an exit status."""

    def main(self, *args: Any, **settings: Any) -> Any:
        # On Windows, click would expand a pattern of labels into the names of files.
        settings["windows_expand_args"] = False
        return super().main(*args, **settings)

    def invoke(self, ctx: click.Context) -> Any:
        _prepare_output()
        notices = _Notices()
        level = progress.log.level
        progress.log.addHandler(notices)
        progress.log.setLevel(logging.INFO)
        token = progress.display.set(_bar if sys.stderr.isatty() else _lines)
        try:
            with worded_in(FLAGS):
                return super().invoke(ctx)
        except (InputError, WorkError) as error:
            tell(f"Error: {error}")
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except OSError as error:
            if not is_full_disk(error):
                raise
            tell(f"Error: {write_error(error.filename or 'the output is incomplete', error)}")
            with suppress(OSError):
                sys.stdout.close()  # Or Python would try again to write the rest, as it exits.
            ctx.exit(1)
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
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[left]}"),
        console=Console(stderr=True),
        transient=True,
    )
    clock = _Clock()
    with bar:
        task = bar.add_task(description, total=None, left=clock)

        def update(done: float, total: float) -> None:
            clock.update(done, total)
            bar.update(task, completed=done, total=total or None)

        yield update


@contextmanager
def _lines(description: str) -> Iterator[progress.Update]:
    """For a log file: a line now and then, also while nothing finishes, and fewer as the hours pass."""
    clock = _Clock()
    ended = threading.Event()

    def write_lines() -> None:
        while not ended.wait(_seconds_to_next_line(clock.elapsed())):
            tell(f"{description}: {_duration(clock.elapsed())} so far, {clock}")

    tell(description)
    threading.Thread(target=write_lines, daemon=True).start()
    try:
        yield clock.update
    finally:
        ended.set()


def _seconds_to_next_line(elapsed: float) -> float:
    """A twentieth of the time so far, but between 15 seconds and 10 minutes."""
    return min(max(15, elapsed / 20), 600)


class _Clock:
    """Times a piece of work. As text, it is the time left."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._expected_seconds: float | None = None

    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def update(self, done: float, total: float) -> None:
        if 0 < done <= total:
            self._expected_seconds = self.elapsed() * total / done

    def __str__(self) -> str:
        if self._expected_seconds is None:
            return "time left not yet known"
        elapsed = self.elapsed()
        if elapsed > self._expected_seconds + 1:
            return "taking longer than expected"
        left = max(self._expected_seconds - elapsed, 1)
        return f"{elapsed / (elapsed + left):.0%}, about {_duration(left)} left"


def _duration(seconds: float) -> str:
    """A time in the unit that suits it.

    >>> _duration(42.4), _duration(600), _duration(9000)
    ('42 s', '10 min', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
