"""Adding the points of many rules about words at once, from the words that each row has."""

from collections.abc import Iterable, Sequence

import numpy as np

from mlrules.data.table import Table, distinct_of_sorted, runs
from mlrules.models.condition import Words
from mlrules.models.scored_rule import ScoredRule


class WordRules:
    """The rules that only ask for one of some words. A text has few of them, so most need not be looked at."""

    def __init__(self, rules: Sequence[ScoredRule], n_features: int) -> None:
        self.others = [rule for rule in rules if not _asks_for_word(rule)]
        chosen = list(filter(_asks_for_word, rules))
        self._n_rules = len(chosen)
        words = ((word, position) for position, rule in enumerate(chosen) for word in rule.features)
        self._rules_of_word = _Lists(words, n_features, width=1)
        heads = ((position, *head) for position, rule in enumerate(chosen) for head in rule.points)
        self._heads_of_rule = _Lists(heads, len(chosen), width=2)

    def add_points(self, table: Table, points: np.ndarray, is_spoken_for: np.ndarray) -> None:
        """To the two contiguous arrays of a `Tally`."""
        if not self._n_rules:
            return
        rows, rules = self._rules_of_word.of(*table.ones())
        # A rule counts once, however many of its words a row has.
        rows, rules = np.divmod(distinct_of_sorted(np.sort(rows * self._n_rules + rules)), self._n_rules)
        rows, labels, amounts = self._heads_of_rule.of(rows, rules)
        cells = labels * len(table) + rows  # NumPy adds along one axis several times quicker.
        np.add.at(points.reshape(-1), cells, amounts)
        is_spoken_for.put(cells[amounts > 0], True)


def _asks_for_word(rule: ScoredRule) -> bool:
    return len(rule.body) == 1 and isinstance(rule.body[0], Words) and not rule.body[0].negated and not rule.negated


class _Lists:
    """For each key from 0, its entries. An entry is given as its key and `width` further numbers."""

    def __init__(self, entries: Iterable[tuple[int, ...]], n_keys: int, width: int) -> None:
        keys, *self._fields = np.array(sorted(entries), np.int64).reshape(-1, 1 + width).T
        self._sizes = np.bincount(keys, minlength=n_keys)
        self._starts = self._sizes.cumsum() - self._sizes

    def of(self, rows: np.ndarray, keys: np.ndarray) -> list[np.ndarray]:
        """Each row once for every entry of its key, and the numbers of those entries."""
        sizes = self._sizes[keys]
        places = runs(self._starts[keys], sizes)
        return [rows.repeat(sizes), *(field[places] for field in self._fields)]
