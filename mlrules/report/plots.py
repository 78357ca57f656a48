"""The figures. Colours are Okabe and Ito's, and never the only difference between two things."""

import io
import warnings
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from mlrules.base.files import write_atomically
from mlrules.base.text import file_name, printable
from mlrules.models.hierarchy import TOP, Hierarchy
from mlrules.report.document import Picture
from mlrules.report.recognition import FIGURE_MAKER

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#555555"
_COLOURS = [BLUE, ORANGE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_STYLE = {
    "text.parse_math": False,  # A $ in a name is a $.
    "text.usetex": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "mlrules",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
# Without dates, the same figure is the same file.
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None, "Creator": FIGURE_MAKER},
    "png": {"Software": FIGURE_MAKER},
}


def render(picture: Picture, *formats: str) -> list[bytes]:
    contents = []
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = picture.draw()
        for kind in formats:
            figure.savefig(content := io.BytesIO(), format=kind, dpi=130, bbox_inches="tight", metadata=_METADATA[kind])
            contents.append(content.getvalue())
    return contents


def figure_files(picture: Picture, folder: Path) -> dict[str, Path]:
    """Where `save` puts the picture, by format."""
    return {kind: folder / f"{file_name(picture.name)}.{kind}" for kind in ("pdf", "png")}


def save(picture: Picture, folder: Path) -> None:
    files = figure_files(picture, folder)
    for path, content in zip(files.values(), render(picture, *files), strict=True):
        write_atomically(path, content)


def _short(name: str, most: int = 40) -> str:
    name = printable(name)
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-most // 2 + 1 :]}"


def critical_difference(
    ranks: Mapping[str, float], groups: Sequence[tuple[float, float]], distance: float | None
) -> Figure:
    """Average ranks, best first, with a bar over each of the `groups` of ranks that do not differ significantly."""
    k = len(ranks)
    bars_end = 0.4 + 0.35 * len(groups)
    depth = bars_end + 0.8 * ((k + 1) // 2)
    figure = Figure((4.8, 0.27 * (depth + 2.6)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(1, k), ylim=(depth, -2.6))
    axes.set_axis_off()
    line: dict[str, Any] = {"clip_on": False, "color": GREY, "linewidth": 0.9}
    axes.plot([1, k], [0, 0], **line)
    for tick in range(1, k + 1, 1 + k // 20):
        axes.plot([tick, tick], [0, -0.25], **line)
        axes.text(tick, -0.4, str(tick), ha="center", va="bottom")
    for index, (name, rank) in enumerate(ranks.items()):
        is_left = index < (k + 1) // 2
        y, edge = bars_end + 0.8 * (0.5 + min(index, k - 1 - index)), 1 - 0.02 * k if is_left else 1.02 * k
        axes.plot([rank, rank, edge], [0, y, y], **line)
        text = f"{_short(name)}  {rank:.2f} " if is_left else f" {rank:.2f}  {_short(name)}"
        axes.text(edge, y, text, ha="right" if is_left else "left", va="center")
    for index, (low, high) in enumerate(groups):
        axes.plot(
            [low, high], [0.4 + 0.35 * index] * 2, color=BLUE, linewidth=3.5, solid_capstyle="round", clip_on=False
        )
    if distance is not None:
        beyond = distance > k - 1
        axes.plot([1, min(1 + distance, k)], [-1.5, -1.5], color=ORANGE, marker="|", clip_on=False)
        axes.text(1, -1.8, f"critical distance {distance:.2f}" + ", longer than this axis" * beyond, va="bottom")
    return figure


def trade_off(points: Mapping[str, tuple[float, float]], everyone: Sequence[str], x_title: str, y_title: str) -> Figure:
    """A learner's place among `everyone` gives it the same mark in every figure."""
    figure = Figure((5.2, 3.4))
    axes = figure.add_subplot(xlabel=x_title, ylabel=y_title)
    styles = zip(everyone, cycle(_COLOURS), cycle("osD^vPX*<>h"), strict=False)
    marks: dict[str, Any] = {name: {"color": colour, "marker": marker} for name, colour, marker in styles}
    handles = [
        axes.plot(*point, ls="", markersize=7, clip_on=False, **marks[name])[0] for name, point in points.items()
    ]
    xs = [x for x, _ in points.values()]
    if max(xs) > 20 * min((x for x in xs if x > 0), default=np.inf):
        axes.set_xscale("log") if min(xs) > 0 else axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        if 500 * min(xs) > max(xs):
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_xlim(left=0 if min(xs) == 0 else None)
    axes.grid(color="#e4e4e4")
    names = [f" {_short(name)}" for name in points]
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, ncols=1 + len(names) // 19)
    return figure


def dependencies(labels: Sequence[str], counts: Mapping[str, np.ndarray]) -> Figure:
    """A mark for each pair of a head (row) and a label in its body (column), darker for more rules."""
    n, total = len(labels), sum(counts.values())
    side = min(8.0, 2.2 + 0.13 * n)
    figure = Figure((side, side))
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-0.5, n - 0.5), ylim=(n - 0.5, -0.5), xlabel="label in the body", ylabel="label in the head"
    )
    axes.spines[:].set_visible(True)
    axes.plot([-0.5, n], [-0.5, n], color="#d0d0d0", linewidth=0.6, zorder=0)
    kinds = {
        "full": (BLUE, [(-1, -1), (-1, 1), (1, 1), (-1, -1)]),
        "partial": (ORANGE, [(-1, -1), (1, -1), (1, 1), (-1, -1)]),
    }
    most = max(1, *(own.max() for own in counts.values()))
    for kind, (colour, marker) in kinds.items():
        heads, bodies = counts[kind].nonzero()
        if len(heads):  # Never smaller than can be seen, even if neighbours then overlap.
            alpha = 0.5 + 0.5 * counts[kind][heads, bodies] / most
            axes.scatter(bodies, heads, max(4.5, 66 * side / n) ** 2, colour, marker=marker, alpha=alpha, linewidths=0)
    for axis, uses in ((axes.xaxis, np.sum(total, axis=0)), (axes.yaxis, np.sum(total, axis=1))):
        named = _spaced(uses, n * 0.135 / side)
        axis.set_ticks(named, [_short(labels[label], 30) for label in named], fontsize=8)
    axes.tick_params("x", labelrotation=90)
    axes.grid(color="#eeeeee", linewidth=0.5)
    axes.set_axisbelow(True)
    handles = [
        Line2D([], [], color=colour, marker=marker, markersize=9, linestyle="") for colour, marker in kinds.values()
    ]
    axes.legend(
        handles,
        ["labels only", "labels and features"],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        frameon=False,
    )
    return figure


def _spaced(uses: np.ndarray, gap: float) -> list[int]:
    """The most used positions that keep this far apart: all of them, if there is room."""
    chosen: list[int] = []
    for position in np.argsort(-uses, kind="stable").tolist():
        if gap <= 1 or (uses[position] and all(abs(position - other) >= gap for other in chosen)):
            chosen.append(position)
    return sorted(chosen)


def hierarchies(by_title: Mapping[str, Hierarchy], n_labels: int) -> Figure:
    """Each as a tree from left to right."""
    figure = Figure((3.3 * len(by_title), min(40.0, 0.7 + 0.17 * n_labels)), layout="constrained")
    for axes, (title, hierarchy) in zip(
        figure.subplots(1, len(by_title), squeeze=False)[0], by_title.items(), strict=True
    ):
        x = dict(enumerate(hierarchy.depths() + 1)) | {TOP: 0}
        y = {node: float(row) for row, node in enumerate(node for node in hierarchy.walk if node < n_labels)}
        rows = dict(y)
        below: dict[int, list[int]] = {}
        for node in [*reversed(hierarchy.walk), TOP]:
            y.setdefault(node, float(np.mean([y[child] for child in below.get(node, [])] or 0)))
            for child in below.get(node, []):
                axes.plot([x[node], x[node], x[child]], [y[node], y[child], y[child]], color=BLUE, linewidth=1.1)
            if node != TOP:
                below.setdefault(hierarchy.parents[node], []).append(node)
        axes.hlines(list(rows.values()), [x[node] for node in rows], max(x.values()) + 0.1, GREY, ":", linewidth=0.6)
        axes.set_yticks(
            list(rows.values()), [_short(hierarchy.names[node], 26) for node in rows], fontsize=min(9, 2400 / n_labels)
        )
        axes.tick_params(left=False, labelleft=False, labelright=True, bottom=False, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.set(title=_short(title), ylim=(n_labels - 0.5, -0.5))
    return figure
