"""Finding what a user means by the name of a learner or a data set, and giving them names to display."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from mlrules.base.errors import InputError, listing, unknown
from mlrules.base.remedies import option
from mlrules.report.document import PUBLISHED_MARK
from mlrules.report.study.loading import Study
from mlrules.store import LearnerInfo

Aliases = Mapping[str, Sequence[str]]  # For each stored name, the other names that it goes by.


def matches(kind: str, wanted: str, aliases: Aliases) -> list[str]:
    """The stored names that `wanted` stands for: itself, a printed name, or all that fit it as a pattern.

    Only * and ? are special in a pattern, since brackets are part of the names in a grid.

    >>> matches("learner", "BR*[C=1]", {"br_pos[C=1]": [], "br_pos[C=10]": [], "cc[C=1]": []})
    ['br_pos[C=1]']
    """
    if wanted in aliases:
        return [wanted]
    if printed := [name for name, others in aliases.items() if wanted in others]:
        return printed
    pattern = re.escape(wanted).replace(r"\*", ".*").replace(r"\?", ".")
    fits = re.compile(pattern, re.IGNORECASE | re.DOTALL).fullmatch
    if fitting := [name for name, others in aliases.items() if any(map(fits, [name, *others]))]:
        return fitting
    raise unknown(kind, wanted, [text for name, others in aliases.items() for text in (*others, name)])


def all_matches(kind: str, wanted: Iterable[str], aliases: Aliases) -> list[str]:
    """In the order in which they are first asked for."""
    return list(dict.fromkeys(name for one in wanted for name in matches(kind, one, aliases)))


class Names:
    """The data sets and learners of some studies, and the display names that `renames` give them as OLD=NEW."""

    def __init__(self, studies: Sequence[Study], renames: Iterable[str]) -> None:
        self._datasets: dict[str, list[str]] = {name: [] for study in studies for name in study.manifest.datasets}
        self._learners: dict[str, list[str]] = {}
        self._stored: dict[str, LearnerInfo] = {}
        for study in studies:
            for name, info in study.manifest.learners.items():
                self._stored[name] = info
                self._learners.setdefault(name, []).extend([info.title, study.manifest.entry_of(name)])
        self._new_datasets: dict[str, str] = {}
        self._new_learners: dict[str, LearnerInfo] = {}
        self.parameters: dict[str, str] = {}  # The display names of grids' parameters.
        for rename in renames:
            self._add(rename)
        for name, new in self._new_datasets.items():
            self._datasets[name].append(new)
        for name, info in self._new_learners.items():
            self._learners[name] += [info.title, info.grid_title]

    def _add(self, rename: str) -> None:
        # The names in a grid hold = themselves, so each place is tried.
        splits = [(rename[: sign.start()].strip(), rename[sign.end() :].strip()) for sign in re.finditer("=", rename)]
        if not splits or not splits[-1][1]:
            raise InputError(f"{option('rename', rename)}: expected OLD=NEW, such as br_pos=RIPPER")
        if not any(self._rename(old, new) for old, new in reversed(splits)):
            raise unknown("learner or data set", splits[-1][0], [*self._learners, *self._datasets])

    def _rename(self, old: str, new: str) -> bool:
        """Whether `old` is a data set, a learner, a grid or a grid's parameter."""
        changed = {}
        for name, stored in self._stored.items():
            info = self._new_learners.get(name, stored)
            grid = info.grid
            if old in (name, stored.title):
                changed[name] = replace(info, title=new, grid=None)
            elif grid and old in (grid.name, stored.grid_title):
                changed[name] = replace(info, title=grid.after(new), grid=replace(grid, title=new))
            elif grid and old in dict(grid.settings):
                grid = replace(
                    grid, settings=tuple((new if key == old else key, value) for key, value in grid.settings)
                )
                changed[name] = replace(info, title=grid.after(grid.title), grid=grid)
                self.parameters[old] = new
        self._new_learners |= changed
        if old in self._datasets:
            self._new_datasets[old] = new
        return bool(changed) or old in self._datasets

    def datasets(self, wanted: Iterable[str]) -> list[str]:
        return all_matches("data set", wanted, self._datasets)

    def learners(self, wanted: Iterable[str]) -> list[str]:
        return all_matches("learner", wanted, self._learners)

    def control(self, wanted: str) -> str:
        found = self.learners([wanted])
        if len(found) > 1:
            raise InputError(f"the control must be one learner, but {wanted!r} fits {listing(found)}")
        return found[0]

    def displayed(self, study: Study) -> Study:
        """The study under the new names. Published figures keep their mark."""
        learners = dict(study.manifest.learners)
        for name in learners.keys() & self._new_learners.keys():
            new = self._new_learners[name]
            is_marked = name in study.published_learners
            title = new.title.removesuffix(PUBLISHED_MARK) + PUBLISHED_MARK if is_marked else new.title
            learners[name] = replace(learners[name], title=title, grid=new.grid)
        _check_distinct("learners", (info.title for info in learners.values()))
        _check_distinct("data sets", (self._new_datasets.get(name, name) for name in study.manifest.datasets))
        return study.with_manifest(learners=learners).renamed(self._new_datasets, {})


def _check_distinct(kind: str, names: Iterable[str]) -> None:
    for name, n_uses in Counter(names).items():
        if n_uses > 1:
            raise InputError(
                f"{n_uses} {kind} would be shown as {name!r}; give each its own name with {option('rename')}"
            )
