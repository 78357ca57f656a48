"""The papers' data sets: where they are, and fetching them."""

import hashlib
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from mlrules.base import progress
from mlrules.base.errors import InputError, UnavailableError

_RETRIES = 2  # pooch waits a second before the first, and two before the second.


class Entry(msgspec.Struct, frozen=True):
    domain: str
    credit: str
    url: str
    whole: tuple[str, ...]
    labels: dict[str, Any]
    digests: dict[str, str]  # File name → "sha256:<hex>", or "git:<blob id>".
    split: tuple[str, ...] = ()  # The training file and the test file.

    def files(self, given_split: bool = False) -> list[str]:
        xml = [self.labels["xml"]] if "xml" in self.labels else []
        return [*(self.split if given_split else self.whole), *xml]


CATALOG = msgspec.toml.decode(files(__package__).joinpath("catalog.toml").read_bytes(), type=dict[str, Entry])


def folders(data_dir: str | Path | None = None) -> list[Path]:
    """Where catalog data is looked for, in order. Only the last, the download cache, is written to."""
    import pooch

    if data_dir and not Path(data_dir).is_dir():
        raise InputError(f"{data_dir}: no such folder for data; check the path")
    given = [Path(folder) for folder in (data_dir, os.environ.get("MLRULES_DATA")) if folder]
    return [*given, Path(pooch.os_cache("mlrules")) / "datasets"]


def is_present(name: str, data_dir: str | Path | None = None) -> bool:
    places = folders(data_dir)
    return all(any((folder / name / file).is_file() for folder in places) for file in CATALOG[name].files())


def no_given_split(name: str) -> InputError:
    return InputError(f"{name} has no given split; choose the splitter stratified or mulan")


def fetch(
    name: str, data_dir: str | Path | None = None, given_split: bool = False
) -> tuple[list[Path], dict[str, Any]]:
    """The verified data files and their `labels` setting, downloading what is not at hand."""
    entry = CATALOG[name]
    if given_split and not entry.split:
        raise no_given_split(name)
    *given, cache = (folder / name for folder in folders(data_dir))
    paths = {file: _find(file, entry, given, cache) for file in entry.files(given_split)}
    missing = [file for file, path in paths.items() if path is None]
    for position, file in enumerate(missing):
        try:
            _download(f"{entry.url}/{file}", entry.digests[file], cache / file)
        except (OSError, ValueError) as error:  # Those of `requests`, and a wrong digest.
            addresses = "".join(f"\n  {entry.url}/{file}" for file in missing[position:])
            raise UnavailableError(
                f"{name} is not on this machine, and the download failed ({_reason(error)}). Fetch{addresses}\n"
                f"and put the files in {cache}, or in <folder>/{name} with --data-dir <folder>"
            ) from None
    found = {file: path or cache / file for file, path in paths.items()}
    labels = {"xml": found.pop(entry.labels["xml"])} if "xml" in entry.labels else entry.labels
    return list(found.values()), labels


def _find(file: str, entry: Entry, given: list[Path], cache: Path) -> Path | None:
    for path in (folder / file for folder in [*given, cache]):
        if path.is_file() and _matches(path, entry.digests[file]):
            return path
        if path.is_file() and path.parent != cache:
            raise InputError(
                f"{path}: differs from the catalog's file (its digest does not match). Fetch it again from "
                f"{entry.url}/{file}, or give it by path to use it as it is"
            )
    return None


def _matches(path: Path, digest: str) -> bool:
    kind, expected = digest.split(":")
    data = path.read_bytes()
    actual = hashlib.sha1(b"blob %d\0" % len(data) + data) if kind == "git" else hashlib.sha256(data)
    return actual.hexdigest() == expected


def _reason(error: Exception) -> str:
    text = str(error)
    return text if len(text) < 100 else type(error).__name__


@dataclass
class _Bar:
    """The progress bar that pooch expects."""

    report: progress.Update
    total: float = 0
    done: float = 0

    def update(self, amount: float) -> None:
        self.done += amount
        self.report(self.done, self.total)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass


def _download(url: str, digest: str, target: Path) -> None:
    import pooch

    def verified(url: str, partial: str, owner: Any) -> None:
        with progress.task(f"Downloading {target.name}") as report:
            pooch.HTTPDownloader(progressbar=_Bar(report), chunk_size=2**16, timeout=30)(url, partial, owner)
        # Checked here, since pooch knows no git blob ids. It moves the file into place only afterwards.
        if not _matches(Path(partial), digest):
            raise ValueError("the downloaded file does not match its digest")  # The kind of error that pooch retries.

    pooch.get_logger().setLevel("ERROR")
    target.unlink(missing_ok=True)
    name = target.name
    source = pooch.Pooch(target.parent, "", registry={name: None}, urls={name: url}, retry_if_failed=_RETRIES)
    source.fetch(name, downloader=verified)
