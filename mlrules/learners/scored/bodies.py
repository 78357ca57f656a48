"""Searching for the body of an additive rule."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mlrules.kernels.newton import ABOVE, EQUAL, best_condition, make_cells
from mlrules.learners.training import Training
from mlrules.models.condition import Condition
from mlrules.models.rule import Body

N_BINS = 32  # Coarse thresholds cost no accuracy here.


class Term(NamedTuple):
    body: Body
    covers: np.ndarray  # bool[rows]


class BodySearch:
    def __init__(self, training: Training, max_length: int, price: float) -> None:
        self.table, self.max_length, self.price = training.table, max_length, price
        self.cells = training.shared("cells", lambda: make_cells(training.columns, N_BINS))
        self.everything = Term((), np.ones(len(self.table), bool))

    def best_term(self, slopes: np.ndarray, damping: float, usable: np.ndarray, room: int) -> Term | None:
        """The body of at most `room` conditions whose gain most exceeds their price, grown greedily."""
        found = list(self._grown(slopes, damping, usable, min(room, self.max_length)))
        return max(found, key=lambda entry: entry[0] - self.price * len(entry[1].body))[1] if found else None

    def _grown(
        self, slopes: np.ndarray, damping: float, usable: np.ndarray, length: int
    ) -> Iterator[tuple[float, Term]]:
        curvature = float(slopes.imag.sum())
        pending = [(0.0, self.everything)] * (length > 0)
        while pending:
            before, term = pending.pop()
            gain, f, b, kind = best_condition(
                self.cells, np.flatnonzero(term.covers), slopes, curvature, float(damping), usable
            )
            if f < 0 or gain <= before * (1 + 1e-6):
                continue
            sides = [self._extended(term, f, b, kind)]
            # A first condition and its opposite gain the same, and either may be the one to build on.
            if not term.body and kind != EQUAL:
                sides.append(self._extended(term, f, b, 1 - kind))
            elif not term.body and self.cells.first[f + 1] - self.cells.first[f] == 2:
                sides.append(self._extended(term, f, 2 * self.cells.first[f] + 1 - b, kind))
            # Of the two, the one that covers fewer rows makes the more natural rule.
            yield gain, min(sides, key=lambda side: side.covers.sum()) if self._is_complete(sides) else sides[0]
            pending += [(gain, side) for side in sides if len(side.body) < length]

    @staticmethod
    def _is_complete(sides: list[Term]) -> bool:
        return len(sides) == 2 and bool((sides[0].covers | sides[1].covers).all())

    def _extended(self, term: Term, f: int, b: int, kind: int) -> Term:
        if kind == EQUAL:
            condition = Condition(f, "=", float(self.cells.low[b]))
        else:
            is_date = self.table.features[f].kind == "date"
            low, high = float(self.cells.high[b]), float(self.cells.low[b + 1])
            condition = Condition(f, ">" if kind == ABOVE else "<=", low if is_date else roundest(low, high))
        # A tighter bound replaces the one that it makes needless.
        rest = (c for c in term.body if (c.index, c.operator) != (f, condition.operator))
        return Term((*rest, condition), term.covers & condition.holds(self.table.column(f)))


def roundest(low: float, high: float) -> float:
    """A number with as few digits as possible from `low` up to, but without, `high`.

    >>> roundest(0.2871, 0.3126), roundest(41.0, 42.0), roundest(-3.0, 8.0)
    (0.3, 41.0, 0.0)
    """
    middle, size = low / 2 + high / 2, math.floor(math.log10(max(abs(low), abs(high))))
    tries = (round(value, digits) for digits in range(max(-size - 2, -307), 16 - size) for value in (middle, low))
    return next((value + 0.0 for value in tries if low <= value < high), low)
