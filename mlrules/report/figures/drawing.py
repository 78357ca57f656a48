"""What all figures share: their look, measuring text, and their files. Lengths are in TeX's points."""

import io
import warnings
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from mlrules.base.outputs import write_output
from mlrules.base.text import file_name
from mlrules.report.document import Picture, Size
from mlrules.report.wrapping import wrap

BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#555555"  # From Okabe and Ito.
FONT, LINE = 7.5, 9.5  # The size of all text, and the distance between its lines.
_POINTS_PER_INCH = 72.27
_FAMILY = "DejaVu Sans"  # It comes with Matplotlib.
_STYLE = {
    "text.parse_math": False,  # A $ in a name is a $.
    "font.family": _FAMILY,
    "font.size": FONT,
    "axes.titlesize": FONT,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.3,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.3,
    "legend.columnspacing": 1,
    "svg.fonttype": "none",
    "svg.hashsalt": "mlrules",
    "pdf.fonttype": 42,  # Publishers refuse Type 3.
}
# Without dates, the same figure is the same file.
_METADATA: dict[str, dict[str, str | None]] = {
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
    "png": {},
}


def render(picture: Picture, size: Size, *formats: str) -> list[bytes]:
    """The content of the picture's file in each of the formats."""
    contents = []
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # A user's own settings would undo the measuring.
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = picture.draw(size)
        for kind in formats:
            content = io.BytesIO()
            figure.savefig(content, format=kind, dpi=200, metadata=_METADATA[kind])
            contents.append(content.getvalue())
    return contents


def figure_files(picture: Picture, folder: Path) -> dict[str, Path]:
    """Where `save` puts the picture, by format."""
    return {kind: folder / f"{file_name(picture.name)}.{kind}" for kind in ("pdf", "png")}


def save(picture: Picture, folder: Path, size: Size) -> None:
    """Write the picture into the folder as PDF and PNG."""
    files = figure_files(picture, folder)
    for path, content in zip(files.values(), render(picture, size, *files), strict=True):
        write_output(path, content)


def new_figure(width: float, height: float) -> Figure:
    # A hair narrower, lest rounding in the PDF make it overrun a column of just this width.
    return Figure(((width - 0.02) / _POINTS_PER_INCH, height / _POINTS_PER_INCH))


def placed_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    figure_width, figure_height = _POINTS_PER_INCH * figure.get_size_inches()
    return figure.add_axes((left / figure_width, bottom / figure_height, width / figure_width, height / figure_height))


@cache
def text_width(text: str) -> float:
    """Of its longest line."""
    font = FontProperties(family=_FAMILY, size=FONT)
    widths = [text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in text.split("\n")]
    return 1.02 * max(widths)  # Hinting widens text in a PNG.


def wrapped(text: str, width: float) -> str:
    return "\n".join(wrap(text, width, text_width))


def text_height(text: str) -> float:
    return LINE * (text.count("\n") + 1)
