"""The errors that mlrules raises on purpose."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, setting or argument is wrong.

    The message names the place, the cause and the remedy.
    """


class UnavailableError(InputError):
    """A catalog data set is neither on this machine nor within reach."""


class WorkError(RuntimeError):
    """The input was fine but the work could not be finished, for instance on a full disk."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest intended one."""
    choices = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(str(name).lower(), choices, n=1)
    if close:
        return InputError(f"unknown {kind} {name!r}; did you mean {choices[close[0]]!r}?")
    return InputError(f"unknown {kind} {name!r}; choose from: {listing(choices.values(), 30)}")


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first few of `names`, for a message."""
    shown = [str(name) for name in names]
    text = ", ".join(shown[:most]) or "(none)"
    if len(shown) > most:
        text += f" and {len(shown) - most} more"
    return text


@contextmanager
def place(where: object) -> Iterator[None]:
    """Put `where` in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None
