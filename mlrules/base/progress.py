"""How the library tells of its progress without printing. The command line installs a display."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

# Receives the work done and the total.
Update = Callable[[float, float], None]
Display = Callable[[str], AbstractContextManager[Update]]

log = logging.getLogger("mlrules")


@contextmanager
def _silent(description: str) -> Iterator[Update]:
    yield lambda done, total: None


display: ContextVar[Display] = ContextVar("display", default=_silent)


def task(description: str) -> AbstractContextManager[Update]:
    """Show a piece of work while the block runs. The block gets a function to report to."""
    return display.get()(description)


def task_if(is_long: bool, description: str) -> AbstractContextManager[Update]:
    """As `task`, for work that is mostly too short to mention."""
    return task(description) if is_long else _silent(description)


@contextmanager
def silenced() -> Iterator[None]:
    """For work that is a small part of something else."""
    token = display.set(_silent)
    try:
        yield
    finally:
        display.reset(token)


@contextmanager
def quietly() -> Iterator[None]:
    """For work on the side, whose notices would be repeats, or about rows that the user has not chosen."""

    def drop(record: object) -> bool:
        return False

    log.addFilter(drop)
    try:
        with silenced():
            yield
    finally:
        log.removeFilter(drop)
