"""Diagrams of which learners a test tells apart.

They are drawn on a canvas in points, with y running down. `positions` are average ranks, the best first, unless
`axis` gives the title of other values.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mlrules.report.document import Size
from mlrules.report.figures.drawing import BLUE, GREY, LINE, new_figure, text_height, text_width, wrapped
from mlrules.report.numbers import told_apart

_THIN: dict[str, Any] = {"color": GREY, "linewidth": 0.6}
_GUIDE: dict[str, Any] = {"color": "#cccccc", "linewidth": 0.4}
_BAR_STEP = 4.5
_SHORTEST_AXIS, _SHORTEST_RANK = 55, 6
_LEADER = 7  # From the end of the axis to a name.
_MOST_WRAPPED_NAMES, _MOST_LINES = 12, 3  # In Demšar's diagram. Beyond that, rows are easier to read.


class _Scale(NamedTuple):
    """Where values lie on the canvas."""

    ticks: list[float]
    low: float
    high: float
    left: float
    right: float

    @classmethod
    def of(cls, positions: Collection[float], is_rank: bool, left: float, right: float) -> "_Scale":
        if is_rank:
            n_learners = len(positions)
            least_step = 14 * (n_learners - 1) / (right - left)
            step = next((step for step in (1, 2, 5, 10, 20, 50) if step >= least_step), n_learners)
            ticks = sorted({1, *range(step if step > 2 else 1, n_learners + 1, step)})
            return cls(list(map(float, ticks)), 1, n_learners, left, right)
        n_bins = max(1, int((right - left) / 36))
        ticks = list(MaxNLocator(n_bins).tick_values(min(positions) - 1e-9, max(positions) + 1e-9))
        return cls(ticks, ticks[0], ticks[-1], left, right)

    def x(self, value: float) -> float:
        return self.left + (self.right - self.left) * (value - self.low) / (self.high - self.low)

    def draw(self, axes: Axes, y: float) -> None:
        axes.plot([self.left, self.right], [y, y], **_THIN)
        free_from = 0.0
        for tick in self.ticks:
            x, text = self.x(tick), f"{tick:.4g}"
            axes.plot([x, x], [y, y - 2.5], **_THIN)
            if x - text_width(text) / 2 >= free_from:
                axes.text(x, y - 3.5, text, ha="center", va="bottom")
                free_from = x + text_width(text) / 2 + 3


def _canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def _figures(positions: Mapping[str, float]) -> list[str]:
    values = [round(value, 12) for value in positions.values()]
    return told_apart(values, [2] * len(values))


def all_pairs(
    size: Size,
    positions: Mapping[str, float],
    groups: Sequence[Sequence[str]],
    distance: float | None,
    axis: str | None,
) -> Figure:
    """Demšar's diagram if it can show the groups and has room for the names, and otherwise a row for each learner."""
    if axis is None and all(_is_stretch(group, positions) for group in groups):
        figure = _demsar(size, positions, groups, distance)
        if figure is not None:
            return figure
    step = min(_BAR_STEP + 1, 0.25 * size.width / max(len(groups), 1))
    rows = _Rows(size, positions, axis, distance, room_on_right=step * len(groups) + 4)
    for name, value in positions.items():
        rows.axes.plot(rows.scale.x(value), rows.y[name], "o", color="black", markersize=3)
    for index, group in enumerate(groups):
        x = size.width - 1 - step * (len(groups) - index - 0.5)
        ys = [rows.y[name] for name in group]
        # The bar thins out where it passes a learner that is not in the group.
        rows.axes.plot([x] * len(ys), ys, "o:", color=BLUE, linewidth=0.6, markersize=min(3, step), markeredgewidth=0)
        order = list(positions)
        for upper, lower in pairwise(group):
            if order.index(lower) == order.index(upper) + 1:
                rows.axes.plot([x, x], [rows.y[upper], rows.y[lower]], color=BLUE, linewidth=min(1.6, step / 2))
    return rows.figure


def _is_stretch(group: Sequence[str], positions: Mapping[str, float]) -> bool:
    """Whether a bar from the group's first rank to its last meets no other learner."""
    first, last = positions[group[0]], positions[group[-1]]
    return all(name in group for name, rank in positions.items() if first - 1e-9 <= rank <= last + 1e-9)


def _demsar(
    size: Size, ranks: Mapping[str, float], groups: Sequence[Sequence[str]], distance: float | None
) -> Figure | None:
    """The better half of the names on the left, the others on the right, and bars under the axis."""
    n_left = (len(ranks) + 1) // 2
    shortest_axis = max(_SHORTEST_AXIS, _SHORTEST_RANK * len(ranks))
    labels = [
        f"{name}  {figure}" if index < n_left else f"{figure}  {name}"
        for index, (name, figure) in enumerate(zip(ranks, _figures(ranks), strict=True))
    ]
    room = size.width - shortest_axis - 2 * _LEADER
    widths = [max(map(text_width, side)) for side in (labels[:n_left], labels[n_left:])]
    if sum(widths) > room:
        # A side with short names leaves the rest of its half to the other.
        most = max(room / 2, room - min(widths))
        labels = [wrapped(label, most) if text_width(label) > most else label for label in labels]
        if len(ranks) > _MOST_WRAPPED_NAMES or max(map(text_height, labels)) > _MOST_LINES * LINE:
            return None
    left = max(map(text_width, labels[:n_left])) + _LEADER
    right = size.width - max(map(text_width, labels[n_left:])) - _LEADER
    # Each side runs from its outermost rank inwards, so that no lines cross.
    sides = [labels[:n_left], labels[n_left:][::-1]]
    edges = [list(accumulate((text_height(label) + 1 for label in side), initial=0.0)) for side in sides]
    scale = _Scale.of(ranks.values(), True, left, right)
    top = 14 + (0 if distance is None else 2 * LINE)
    bars_end = top + _BAR_STEP * (len(groups) + 0.5)
    figure, axes = _canvas(size.width, bars_end + max(side[-1] for side in edges) + 2)
    scale.draw(axes, top)
    for index, (label, rank) in enumerate(zip(labels, ranks.values(), strict=True)):
        is_left = index < n_left
        row = index if is_left else len(ranks) - 1 - index
        upper, lower = edges[0 if is_left else 1][row : row + 2]
        y = bars_end + (upper + lower) / 2
        edge = left - 3 if is_left else right + 3
        axes.plot([scale.x(rank), scale.x(rank), edge], [top, y, y], **_THIN)
        axes.text(edge + (-2 if is_left else 2), y, label, ha="right" if is_left else "left", va="center")
    for index, group in enumerate(groups, 1):
        ends = [scale.x(ranks[group[0]]) - 0.6, scale.x(ranks[group[-1]]) + 0.6]
        axes.plot(ends, [top + _BAR_STEP * index] * 2, color=BLUE, linewidth=2.4, solid_capstyle="butt")
    if distance is not None:
        _draw_distance(axes, scale, distance)
    return figure


def _draw_distance(axes: Axes, scale: _Scale, distance: float) -> None:
    """In the first two lines of the canvas. A distance longer than the axis gets only its figure."""
    text = f"critical distance {distance:.2f}"
    axes.text(min(scale.left, axes.get_xlim()[1] - text_width(text) - 1), LINE, text, va="bottom")
    if 1 + distance <= scale.high:
        axes.plot(
            [scale.left, scale.x(1 + distance)], [LINE + 4] * 2, color="black", linewidth=0.8, marker="|", markersize=4
        )


def against_control(
    size: Size, positions: Mapping[str, float], control: str, differing: Collection[str], axis: str | None
) -> Figure:
    """A line through the control, and a filled mark for each learner that differs from it."""
    rows = _Rows(size, positions, axis, distance=None, room_on_right=0)
    x = rows.scale.x(positions[control])
    rows.axes.plot([x, x], [rows.top, rows.bottom], color=BLUE, linewidth=0.8)
    for name, value in positions.items():
        if name == control:
            mark: dict[str, Any] = {"marker": "D", "color": BLUE}
        else:
            mark = {"marker": "o", "color": "black", "markerfacecolor": "black" if name in differing else "white"}
        rows.axes.plot(rows.scale.x(value), rows.y[name], markersize=4, markeredgewidth=0.7, **mark)
    return rows.figure


class _Rows:
    """A canvas with an axis on top, and for each learner a row with its name and its figure."""

    def __init__(
        self, size: Size, positions: Mapping[str, float], axis: str | None, distance: float | None, room_on_right: float
    ) -> None:
        figures = _figures(positions)
        figure_width = max(map(text_width, figures)) + 6
        # Scores have longer ticks than ranks, which jut out beyond the axis.
        jut = 6 if axis is None else 14
        most_for_names = min(0.55 * size.width, size.width - figure_width - room_on_right - 2 * jut - 36)
        names = _fitted_names(list(positions), most_for_names, size.height - 5 * LINE)
        names_end = max(map(text_width, names)) + 1
        left, right = names_end + figure_width + 6, size.width - room_on_right - jut
        title = wrapped(axis or "average rank", size.width - names_end)
        self.top = 14 + (text_height(title) if distance is None else 2 * LINE)
        edges = list(accumulate((text_height(name) + 1 for name in names), initial=self.top + 2))
        self.bottom = edges[-1]
        self.y = {name: (upper + lower) / 2 for name, upper, lower in zip(positions, edges, edges[1:], strict=False)}
        self.figure, self.axes = _canvas(size.width, self.bottom + 2)
        self.scale = _Scale.of(positions.values(), axis is None, left, right)
        self.scale.draw(self.axes, self.top)
        if distance is None:
            centre = min((left + right) / 2, size.width - text_width(title) / 2)
            self.axes.text(centre, 1, title, ha="center", va="top")
        else:
            _draw_distance(self.axes, self.scale, distance)
        for y, name, figure in zip(self.y.values(), names, figures, strict=True):
            self.axes.text(names_end, y, name, ha="right", va="center")
            self.axes.text(names_end + figure_width, y, figure, ha="right", va="center")
            self.axes.plot([left, size.width - 1 if room_on_right else right], [y, y], zorder=0, **_GUIDE)


def _fitted_names(names: list[str], width: float, height: float) -> list[str]:
    """Wrapped. While that takes more than a page, initials stand for a grid's parameters, and then for its learner."""

    def initials(match: re.Match[str]) -> str:
        return "".join(word[:1] for word in match[0].split("_"))

    for words in (r"\w+(?==)", r"^\w+(?=\[)"):
        is_too_tall = sum(text_height(wrapped(name, width)) + 1 for name in names) > height
        shorter = [re.sub(words, initials, name) for name in names]
        if is_too_tall and len(set(shorter)) == len(names):
            names = shorter
    return [wrapped(name, width) for name in names]
