"""Names for columns that a file gives the same title."""

from collections import Counter

from mlrules.base.notices import Notice, note


def unique_names(titles: list[str], notices: list[Notice]) -> tuple[list[str], set[str]]:
    """Distinct names, as in "age" and "age (2)", and the titles that were repeated."""
    names = []
    taken = set(titles)
    seen: Counter[str] = Counter()  # For each title, the last number that it was given.
    for title in titles:
        name = title
        while seen[title] and name in taken:
            seen[title] += 1
            name = f"{title} ({seen[title]})"
        if name != title:
            notices.append(note(f"a further column named {title!r} is called {name!r}"))
        seen[title] = max(seen[title], 1)
        taken.add(name)
        names.append(name)
    return names, {title for title, count in seen.items() if count > 1}
