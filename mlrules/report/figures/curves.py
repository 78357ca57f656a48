"""A metric against a cost, or against a parameter."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter, NullLocator

from mlrules.report.document import Size
from mlrules.report.figures.drawing import (
    BLUE,
    FONT,
    LINE,
    ORANGE,
    new_figure,
    placed_axes,
    text_height,
    text_width,
    wrapped,
)

_COLOURS = [BLUE, ORANGE, "#009E73", "#000000", "#CC79A7"]
_SHAPES = "osD^vPX*<>p"
_FILLS = ["full", "none", "left", "top", "right", "bottom"]
_DASHES = ["-", "--", ":", "-."]
_LEFT, _RIGHT = 44, 12  # The margins for the y axis, and for the last tick's label.
_HANDLE = 2.2  # The width of a legend's sample, in ems.


def _mark(index: int) -> dict[str, Any]:
    """Shape and filling tell 66 learners apart without colour."""
    return {
        "marker": _SHAPES[index % len(_SHAPES)],
        "fillstyle": _FILLS[index // len(_SHAPES) % len(_FILLS)],
        "color": _COLOURS[index % len(_COLOURS)],
        "markersize": 5,
        "markeredgewidth": 0.7,
        "clip_on": False,
    }


class _Chart:
    """Axes, with a legend below them that takes as many columns as fit."""

    def __init__(self, size: Size, names: Sequence[str], x_title: str, y_title: str, tick_height: float = LINE) -> None:
        sample_width = FONT * (_HANDLE + 1.4)
        # Matplotlib hides a name that starts with an underscore.
        self._names = [
            wrapped(name, size.width - sample_width).replace("_", " _", name.startswith("_")) for name in names
        ]
        self._n_columns = min(len(names), max(1, int(size.width / (max(map(text_width, self._names)) + sample_width))))
        heights = [text_height(name) + 1.5 for name in self._names]
        legend_height = max(sum(column) for column in np.array_split(heights, self._n_columns)) + 4
        width = size.width - _LEFT - _RIGHT
        x_title = wrapped(x_title, width)
        bottom = legend_height + tick_height + text_height(x_title) + 12
        height = max(70, min(0.62 * width, 170, size.height - bottom - LINE))
        y_title = wrapped(y_title, height + LINE)
        left = _LEFT + text_height(y_title) - LINE
        self.figure = new_figure(size.width, bottom + height + LINE)
        self.axes = placed_axes(self.figure, left, bottom, size.width - left - _RIGHT, height)
        self.axes.set(xlabel=x_title, ylabel=y_title)
        self.axes.yaxis.set_major_locator(MaxNLocator(max(2, int(height / 24)), steps=[1, 2, 5, 10], min_n_ticks=3))
        self.axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:.5g}"))
        self.axes.grid(color="#e4e4e4", linewidth=0.5)

    def finished(self) -> Figure:
        """The figure, once the axes have one line for each name."""
        self.figure.legend(
            self.axes.lines, self._names, loc="lower center", ncols=self._n_columns, handlelength=_HANDLE
        )
        return self.figure


def trade_off(
    size: Size,
    points: Mapping[str, tuple[float, float]],
    everyone: Sequence[str],
    x_title: str,
    y_title: str,
    grids: Mapping[str, Sequence[str]],
) -> Figure:
    """A point for each learner. Its place among `everyone` gives it one mark in all figures.

    The members of each of `grids`, which together hold all learners, share a mark and are joined from left to right.
    """
    chart = _Chart(size, list(grids), x_title, y_title)
    for members in grids.values():
        x, y = zip(*sorted(points[name] for name in members), strict=True)
        mark = _mark(min(map(everyone.index, members)))
        chart.axes.plot(x, y, linewidth=0.9, linestyle="-" if len(members) > 1 else "", **mark)
    _scale_costs(chart.axes, [x for x, _ in points.values()], n_ticks=int(size.width / 50))
    return chart.finished()


def _scale_costs(axes: Axes, costs: list[float], n_ticks: int) -> None:
    """Make the x axis logarithmic if the costs lie far apart."""
    least, most = min(costs), max(costs)
    least_positive = min((cost for cost in costs if cost > 0), default=np.inf)
    if most <= 20 * least_positive:
        axes.xaxis.set_major_locator(MaxNLocator(n_ticks, steps=[1, 2, 5, 10]))
    elif least > 0:
        axes.set_xscale("log")
        # Powers of ten alone may be too few ticks.
        axes.xaxis.set_major_locator(
            LogLocator(subs=(1, 3)) if most < 200 * least else LogLocator(numticks=n_ticks + 2)
        )
    else:
        axes.set_xscale("symlog", linthresh=1, linscale=0.8)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlim(left=0 if least == 0 else None)


def against_parameter(
    size: Size,
    curves: Mapping[str, Mapping[Any, float]],
    levels: Mapping[str, float],
    values: Sequence[Any],
    x_title: str,
    y_title: str,
    spreads: Mapping[str, Mapping[Any, float]] | None = None,
) -> Figure:
    """A line for each curve, over the parameter's `values`, and a level line without marks for each of `levels`.

    With `spreads`, each curve lies in a band that reaches this far to either side.
    """
    width = size.width - _LEFT - _RIGHT - LINE
    shares = dict(zip(values, _spacing(values), strict=True))
    room = max(width / len(values) - 4, 34)
    texts = [wrapped(f"{value:g}" if isinstance(value, float) else str(value), room) for value in values]
    chart = _Chart(size, [*curves, *levels], x_title, y_title, max(map(text_height, texts)))
    for index, (name, curve) in enumerate(curves.items()):
        known = [value for value in values if value in curve]
        x, y = [shares[value] for value in known], [curve[value] for value in known]
        chart.axes.plot(x, y, linewidth=0.9, linestyle=_DASHES[index % len(_DASHES)], **_mark(index))
        if spreads:
            reach = np.array([spreads[name][value] for value in known])
            chart.axes.fill_between(x, y - reach, y + reach, color=_mark(index)["color"], alpha=0.15, linewidth=0)
    for level in levels.values():
        chart.axes.axhline(level, linewidth=1.2, color="#777777", zorder=1.8)

    margin = 0.5 / len(values) if max(map(text_width, texts)) > 2 * _RIGHT else 0.04
    labels = []
    free_from = -math.inf
    for share, text in zip(shares.values(), texts, strict=True):
        centre = share * width / (1 + 2 * margin)
        has_room = centre - text_width(text) / 2 >= free_from
        labels.append(text if has_room else "")
        if has_room:
            free_from = centre + text_width(text) / 2 + 3
    chart.axes.set_xticks(list(shares.values()), labels)
    chart.axes.xaxis.set_minor_locator(NullLocator())
    chart.axes.set_xlim(-margin, 1 + margin)
    return chart.finished()


def _spacing(values: Sequence[Any]) -> np.ndarray:
    """Each value's place from 0 to 1: numbers on a linear or a logarithmic scale, whichever is more even."""
    even = np.linspace(0, 1, len(values))
    are_numbers = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    if not are_numbers or len(values) < 2:
        return even
    numbers = np.array(values, float)
    scales = [numbers, np.log(numbers)] if numbers[0] > 0 else [numbers]
    shares = [(scale - scale[0]) / (scale[-1] - scale[0]) for scale in scales]
    return min(shares, key=lambda share: np.abs(share - even).sum())
