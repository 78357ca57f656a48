"""A rule's body together with the training rows that it covers."""

import math

import numpy as np

from mlrules.data.table import Table
from mlrules.models.condition import AnyCondition, Body, Ramp, Threshold, Words

# What each further condition of a body adds to its cost. Conjunctions are found among so many that they fit noise.
_DEARER = 1.5
_MANY_ROWS = 4000


class Term:
    """`rows` are int32 and rising. `shares` are float32: how far each is up the ramp, or 1 if there is none."""

    def __init__(self, body: Body, table: Table, rows: np.ndarray, shares: np.ndarray) -> None:
        self.body, self.n_rows, self._table = body, len(rows), table
        self._cover: tuple[np.ndarray, np.ndarray] | None = rows, shares

    @classmethod
    def of(cls, body: Body, table: Table) -> "Term":
        return cls.everything(table).narrowed(body, table)

    @classmethod
    def everything(cls, table: Table) -> "Term":
        return cls((), table, np.arange(len(table), dtype=np.int32), np.ones(len(table), np.float32))

    @property
    def rows(self) -> np.ndarray:
        return self._covered()[0]

    @property
    def shares(self) -> np.ndarray:
        return self._covered()[1]

    def _covered(self) -> tuple[np.ndarray, np.ndarray]:
        if self._cover is None:
            self._cover = Term.of(self.body, self._table)._covered()
        return self._cover

    def release(self) -> None:
        """Forget many rows until they are needed again. Those of all labels' rules would be most of a fit's memory."""
        if self.n_rows > _MANY_ROWS:
            self._cover = None

    def narrowed(self, conditions: Body, table: Table) -> "Term":
        """With further conditions. A tighter bound replaces the one that it makes needless."""
        body, rows, shares = self.body, self.rows, self.shares
        for condition in conditions:
            kept = [other for other in body if _reading_order(other) != _reading_order(condition)]
            body = tuple(sorted([*kept, condition], key=_reading_order))
            of_condition = condition.shares(table)
            shares = shares * (of_condition if len(rows) == len(table) else of_condition[rows]).astype(np.float32)
            covered = np.flatnonzero(shares > 0)  # Several times quicker to index by than a mask.
            rows, shares = rows.take(covered), shares.take(covered)
        if not isinstance(body[-1] if body else None, Ramp):
            shares = np.broadcast_to(np.float32(1), len(rows))  # It takes no memory.
        return Term(body, table, rows, shares)

    def replaced(self, old: AnyCondition, new: Body, table: Table) -> "Term":
        """With the `new` conditions, which may be none, in place of the `old` one."""
        return Term.of((*(condition for condition in self.body if condition != old), *new), table)

    @property
    def size(self) -> int:
        """What it takes of the budget."""
        return sum(condition.size for condition in self.body)

    @property
    def cost(self) -> float:
        """How many times the price it must gain."""
        return body_cost(len(self.body))

    @property
    def has_words(self) -> bool:
        return any(isinstance(condition, Words) for condition in self.body)

    def dense(self, n_rows: int) -> np.ndarray:
        shares = np.zeros(n_rows)
        shares[self.rows] = self.shares
        return shares


def body_cost(length: int) -> float:
    return 1 + _DEARER * (length - 1)


def _reading_order(condition: AnyCondition) -> tuple[bool, int, bool, str]:
    """A ramp comes last, and a lower bound before an upper one. A body has one condition in each place."""
    is_upper_bound = isinstance(condition, Threshold) and not condition.faces_up
    return isinstance(condition, Ramp), condition.features[0], is_upper_bound, type(condition).__name__


def roundest(low: float, high: float) -> float:
    """A number with as few digits as possible from `low` up to, but without, `high`.

    >>> roundest(0.2871, 0.3126), roundest(41.0, 42.0), roundest(-3.0, 8.0)
    (0.3, 41.0, 0.0)
    """
    middle = low / 2 + high / 2
    magnitude = math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(max(-magnitude - 2, -307), 16 - magnitude):
        for value in (round(middle, digits), round(low, digits)):
            if low <= value < high:
                return value + 0.0  # Never -0.0.
    return low
