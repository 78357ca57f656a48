"""How one model's rules differ from another's, label by label."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mlrules.base.text import count
from mlrules.data.names import fold
from mlrules.models.lineage import Topic, likeness, topics_of
from mlrules.models.model import Line, Model, Section
from mlrules.models.scoreboard import Scoreboard


class LabelChanges(NamedTuple):
    label: str
    needs: tuple[int | None, int | None]  # Before and now.
    is_new: bool
    is_gone: bool
    added: list[Line]
    gone: list[Line]
    reworded: list[tuple[Line, Line]]  # Before and now: the same rule with another cut, or other words in its group.
    repointed: list[tuple[Line, Line]]
    n_same: int

    def section(self) -> Section:
        lines = [line._replace(text=f"added: {line.text}") for line in self.added]
        lines += [Line(f"gone: {line.text}", number=line.number) for line in self.gone]
        for before, now in self.reworded:
            lines += [Line(f"changed: {now.text}", number=now.number), Line(f"         was: {before.text}")]
        for before, now in self.repointed:
            assert before.points
            lines.append(Line(f"other points: {now.text}", f"was {before.points.amount:+}", now.number))
        title, (needed_before, needed) = self.label, self.needs
        if self.is_new or self.is_gone:
            title += " is a new label" if self.is_new else " is no label any more"
        elif needed != needed_before and None not in self.needs:
            title += f" needs {needed} (was {needed_before})"
        return Section(title, lines, self.label)

    @property
    def is_same(self) -> bool:
        has_other_rules = self.added or self.gone or self.reworded or self.repointed
        return not (has_other_rules or self.is_new or self.is_gone or self.needs[0] != self.needs[1])


def changes(before: Model, now: Model, renamed: Mapping[str, str]) -> list[LabelChanges]:
    """`renamed` has today's names for earlier labels."""
    new_names = {fold(old): new for old, new in renamed.items()}
    names = {fold(label): label for label in now.labels}
    earlier: dict[str, list[int]] = {}
    for label, name in enumerate(before.labels):
        name = new_names.get(fold(name), name)
        earlier.setdefault(names.get(fold(name), name), []).append(label)
    topics = _topics_by_number(before), _topics_by_number(now)
    found = []
    for name in dict.fromkeys([*now.labels, *earlier]):
        old, new = earlier.get(name, []), [now.labels.index(name)] if name in now.labels else []
        needs = (before.points_needed(old[0]) if old else None, now.points_needed(new[0]) if new else None)
        start = LabelChanges(name, needs, not old, not new, [], [], [], [], 0)
        found.append(_paired(start, list(_lines(before, old)), list(_lines(now, new)), *topics))
    return found


def _lines(model: Model, labels: Sequence[int]) -> Iterator[Line]:
    return (line for label in labels for section in model.sections(label) for line in section.lines)


def _topics_by_number(model: Model) -> dict[int | None, list[Topic]]:
    if not isinstance(model, Scoreboard):
        return {}
    return {model.number(n): topics_of(rule.body, model.features) for n, rule in enumerate(model.scored_rules())}


def _paired(
    found: LabelChanges,
    before: list[Line],
    now: list[Line],
    old_topics: Mapping[int | None, list[Topic]],
    new_topics: Mapping[int | None, list[Topic]],
) -> LabelChanges:
    def premise(line: Line) -> str:
        return line.points.premise if line.points else line.text

    unmatched, n_same = [], 0
    for line in now:
        old = next((old for old in before if premise(old) == premise(line)), None)
        if old is None:
            unmatched.append(line)
            continue
        before.remove(old)
        if old.text == line.text:
            n_same += 1
        else:
            found.repointed.append((old, line))
    for line in unmatched:
        topics = new_topics.get(line.number, [])
        alike = [old for old in before if topics and likeness(old_topics.get(old.number, []), topics)]
        if alike:
            old = next((old for old in alike if old.number == line.number), alike[0])
            before.remove(old)
            found.reworded.append((old, line))
        else:
            found.added.append(line)
    return found._replace(gone=before, n_same=n_same)


def in_short(found: Sequence[LabelChanges]) -> str:
    """A rule counts under each of its labels."""
    counts = {
        "added": sum(len(label.added) for label in found),
        "gone": sum(len(label.gone) for label in found),
        "with another cut or other words": sum(len(label.reworded) for label in found),
        "with other points": sum(len(label.repointed) for label in found),
        "the same": sum(label.n_same for label in found),
    }
    parts = [f"{n:,} {what}" for what, n in counts.items() if n]
    text = f"Rules: {', '.join(parts) or 'none'}."
    n_new, n_gone = sum(label.is_new for label in found), sum(label.is_gone for label in found)
    if n_new:
        text += f" {count(n_new, 'label')} new."
    if n_gone:
        text += f" {count(n_gone, 'label')} gone."
    return text
