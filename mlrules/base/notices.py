"""What the user should know, short of an error. Checks return notices, and whoever runs the checks tells them."""

from typing import Literal

import msgspec

from mlrules.base.progress import log


class Notice(msgspec.Struct, frozen=True):
    """A note says what was done. A warning says that a result may be wrong."""

    severity: Literal["note", "warning"]
    place: str  # What it is about, such as "column 'zip'", as the subject of the text; or empty.
    text: str
    remedy: str = ""

    def __str__(self) -> str:
        sentence = f"{self.place} {self.text}".lstrip()
        if self.remedy:
            sentence += f"; {self.remedy}"
        return f"warning: {sentence}" if self.severity == "warning" else sentence


def note(text: str, remedy: str = "", *, column: str | None = None) -> Notice:
    return Notice("note", place_of(column), text, remedy)


def warning(text: str, remedy: str = "", *, column: str | None = None) -> Notice:
    return Notice("warning", place_of(column), text, remedy)


def place_of(column: str | None) -> str:
    return "" if column is None else f"column {column!r}"


def tell(*notices: Notice, about: object = "") -> None:
    """Log each once, after the name of the file or data set that they are `about`."""
    for notice in dict.fromkeys(notices):
        log.warning("%s", f"{about}: {notice}" if about else notice)
