"""The benchmark data sets: where they are, and fetching them."""

import hashlib
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from mlrules.base import progress
from mlrules.base.errors import InputError, UnavailableError
from mlrules.base.remedies import option

_RETRIES = 2  # pooch waits a second before the first, and two before the second.


class Entry(msgspec.Struct, frozen=True):
    """A data set in catalog.toml: its files, where they come from, and how to check them."""

    domain: str
    credit: str
    url: str
    whole: tuple[str, ...]
    labels: dict[str, Any]
    digests: dict[str, str]  # File name → "sha256:<hex>", or "git:<blob id>".
    split: tuple[str, ...] = ()  # The training files, and last the test file.

    def files(self, given_split: bool = False) -> list[str]:
        """The names of the data files, then that of the labels' XML file if there is one."""
        names = list(self.split if given_split else self.whole)
        if "xml" in self.labels:
            names.append(self.labels["xml"])
        return names


CATALOG = msgspec.toml.decode(files(__package__).joinpath("catalog.toml").read_bytes(), type=dict[str, Entry])


def folders(data_dir: str | Path | None = None) -> list[Path]:
    """Where catalog data is looked for, in order.

    Only the last, the download cache, is written to.
    """
    import pooch

    if data_dir and not Path(data_dir).is_dir():
        raise InputError(f"{data_dir}: no such folder for data; check the path")
    given = [Path(folder) for folder in (data_dir, os.environ.get("MLRULES_DATA")) if folder]
    return [*given, Path(pooch.os_cache("mlrules")) / "datasets"]


def is_present(name: str, data_dir: str | Path | None = None) -> bool:
    """Whether the data set's files are on this machine. Their digests are not checked."""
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
                f"and put the files in {cache}, or in <folder>/{name} with {option('data_dir')}"
            ) from None
    found = {file: path or cache / file for file, path in paths.items()}
    labels = entry.labels
    if "xml" in labels:
        labels = {"xml": found.pop(labels["xml"])}
    return list(found.values()), labels


def _find(file: str, entry: Entry, given: list[Path], cache: Path) -> Path | None:
    """The first copy of the file. A wrong one is an error, but in the cache it is fetched again."""
    for folder in [*given, cache]:
        path = folder / file
        if not path.is_file():
            continue
        if _matches(path, entry.digests[file]):
            return path
        if path.parent != cache:
            raise InputError(
                f"{path}: differs from the catalog's file (its digest does not match). "
                f"Fetch it again from {entry.url}/{file}, or give it by path to use it as it is"
            )
    return None


def _matches(path: Path, digest: str) -> bool:
    kind, expected = digest.split(":")
    data = path.read_bytes()
    if kind == "git":
        blob_header = b"blob %d\0" % len(data)
        return hashlib.sha1(blob_header + data).hexdigest() == expected
    return hashlib.sha256(data).hexdigest() == expected


def _reason(error: Exception) -> str:
    """The error's message, or only its kind if the message is long."""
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
    """Download to `target`, which appears only once it is whole and verified."""
    import pooch

    def verified(url: str, partial: str, fetcher: Any) -> None:
        with progress.task(f"Downloading {target.name}") as report:
            pooch.HTTPDownloader(progressbar=_Bar(report), chunk_size=2**16, timeout=30)(url, partial, fetcher)
        # Checked here, since pooch knows no git blob ids. It moves the file into place only afterwards.
        if not _matches(Path(partial), digest):
            # A ValueError is the kind that pooch retries.
            raise ValueError("the downloaded file does not match its digest")

    pooch.get_logger().setLevel("ERROR")
    target.unlink(missing_ok=True)
    name = target.name
    source = pooch.Pooch(target.parent, "", registry={name: None}, urls={name: url}, retry_if_failed=_RETRIES)
    source.fetch(name, downloader=verified)
