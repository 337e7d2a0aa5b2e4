"""Figures as SVG and PDF, by Matplotlib."""

import io
import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unicodedata import east_asian_width

import matplotlib.style
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from vmlbench.reporting.marks import Band, Level, Line, Mark, Panel, Plot, Points, Regions, Span
from vmlbench.reporting.text import printable, unnumbered

PANEL_WIDTH, PANEL_HEIGHT = 3.4, 2.7  # Inches.
LEAST_WIDTH = 5  # Of a figure, unless it is for a phone.
LARGEST = 1e100  # Beyond it, the arithmetic of an axis may overflow.
GREY = "#555555"
# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #000000 #8c564b #7f7f7f #9467bd".split()  # noqa: SIM905
MARKERS = "osD^vPX"
DASHES = ("--", ":", "-.")
LINES: dict[str, dict[str, Any]] = {
    "thin": {"linewidth": 0.7, "alpha": 0.35},
    "plain": {"linewidth": 1.5},
    "thick": {"linewidth": 2.2, "zorder": 3},
    "reference": {"linewidth": 1.2, "zorder": 4},
}
CJK_FONTS = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei")
STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.08,
    "text.parse_math": False,  # A model's `$` is no formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "vmlbench",
    "pdf.fonttype": 42,  # Some publishers refuse Type 3.
}
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None, "Creator": None}}


def plot(figure: Plot) -> dict[str, bytes]:
    """Return the figure's files by their suffix."""
    with _style():
        canvas = _draw(figure, min(figure.columns, len(figure.panels)), LEAST_WIDTH)
        return {suffix: _saved(canvas, suffix) for suffix in _UNDATED}


def plot_narrow(figure: Plot) -> bytes:
    """Return an SVG with one panel above the other, for a phone."""
    with _style():
        return _saved(_draw(figure, 1, PANEL_WIDTH), "svg")


def _saved(canvas: Canvas, suffix: str) -> bytes:
    canvas.savefig(file := io.BytesIO(), format=suffix, metadata=_UNDATED[suffix])
    return file.getvalue()


@contextmanager
def _style() -> Iterator[None]:
    installed = font_manager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in CJK_FONTS if name in installed), "sans-serif"]
    with (
        matplotlib.style.context(["default", {**STYLE, "font.family": fonts}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The SVG still holds the text.
        yield


@dataclass
class _Legend:
    """Gives each label its look, and keeps a sample of it."""

    colours: dict[str, int] = field(default_factory=dict)
    greys: dict[str, int] = field(default_factory=dict)
    samples: dict[str, tuple[int, Any]] = field(default_factory=dict)

    def colour(self, label: str) -> str:
        return COLOURS[self.colours.setdefault(label, len(self.colours)) % len(COLOURS)]

    def marker(self, label: str) -> str:
        return MARKERS[self.colours[label] % len(MARKERS)]

    def dashes(self, label: str) -> str:
        return DASHES[self.greys.setdefault(label, len(self.greys)) % len(DASHES)]

    def add(self, label: str, sample: Any, weight: int = 1) -> None:
        if label and weight > self.samples.get(label, (-1,))[0]:
            self.samples[label] = weight, sample


def _draw(figure: Plot, columns: int, least_width: float) -> Canvas:
    rows = math.ceil(len(figure.panels) / columns)
    width = max(columns * PANEL_WIDTH, least_width)
    canvas, legend = Canvas(layout=(layout := ConstrainedLayoutEngine())), _Legend()
    room = int(width / columns * 12)  # Characters across a panel.
    heights = []
    for index, panel in enumerate(figure.panels):
        axes = canvas.add_subplot(rows, columns, index + 1)
        for mark in panel.marks:
            _mark(axes, mark, legend)
        _frame(axes, panel, room)
        tallest = max((name.count("\n") for name in _x_names(panel, room)), default=0)
        heights.append(0.145 * (tallest + len(_wrap(panel.text, room + 2, 9).splitlines())))
    title = _wrap(unnumbered(figure.title), int(width * 11), 6)
    canvas.suptitle(title, fontsize=10)
    labels = [_wrap(label, int(width * 12), 4) for label in legend.samples]
    across = max(1, min(len(labels), int(width * 14 / (max(map(len, labels), default=0) + 7))))
    if labels:
        samples = [sample for _, sample in legend.samples.values()]
        canvas.legend(samples, labels, loc="outside lower center", ncols=across, frameon=False)
    entries = sum(len(label.splitlines()) for label in labels)
    margins = 0.2 + 0.2 * (len(title.splitlines()) + math.ceil(entries / across))
    canvas.set_size_inches(width, rows * (PANEL_HEIGHT + max(heights)) + margins)
    layout.execute(canvas)
    canvas.set_layout_engine(None)  # With any engine, even "none", each file is drawn twice.
    return canvas


def _mark(axes: Axes, mark: Mark, legend: _Legend) -> None:
    style: dict[str, Any]
    match mark:
        case Line():
            if mark.style == "reference":
                style = {"color": GREY, "linestyle": legend.dashes(mark.label)}
            else:
                style = {"color": legend.colour(mark.label)}
            y = _finite(mark.y)
            style |= {"marker": "." if (alone := _isolated(y)) else "", "markevery": alone}
            steps = "steps-post" if mark.stairs else "default"
            (line,) = axes.plot(mark.x, y, drawstyle=steps, **style, **LINES[mark.style])
            legend.add(mark.label, line, weight=0 if mark.style == "thin" else 2)
        case Points():
            style = {"color": legend.colour(mark.label), "fmt": legend.marker(mark.label)}
            style |= {"markersize": 7 if len(mark.x) == 1 else 3.5, "markeredgewidth": 0}
            style |= {"alpha": 0.4} if mark.faint else {"zorder": 3}
            spread = _finite(mark.spread) if any(mark.spread) else None
            legend.add(
                mark.label, axes.errorbar(mark.x, _finite(mark.y), spread, elinewidth=0.8, **style)
            )
        case Band():
            style = {"color": legend.colour(mark.label), "alpha": 0.18, "linewidth": 0}
            band = axes.fill_between(mark.x, _finite(mark.low), _finite(mark.high), **style)
            legend.add(mark.label, band, weight=0)
        case Regions():
            _regions(axes, mark, legend)
        case Level():
            style = {"color": GREY, "linestyle": legend.dashes(mark.label), **LINES["reference"]}
            legend.add(mark.label, axes.axhline(mark.y, **style))
        case Span():
            legend.add(mark.label, axes.axvspan(mark.low, mark.high, color="#eeeeee", zorder=0))


def _regions(axes: Axes, mark: Regions, legend: _Legend) -> None:
    labels = sorted(set(filter(None, mark.labels)))
    codes = {label: code for code, label in enumerate(labels)}
    at = {
        (x, y): codes.get(label or "", math.nan)
        for x, y, label in zip(mark.x, mark.y, mark.labels, strict=True)
    }
    xs, ys = sorted(set(mark.x)), sorted(set(mark.y))
    if labels:
        pale = [_pale(legend.colour(label)) for label in labels]
        grid = [[at.get((x, y), math.nan) for x in xs] for y in ys]
        limits: dict[str, Any] = {"vmin": -0.5, "vmax": len(labels) - 0.5}
        axes.pcolormesh(
            xs, ys, grid, cmap=ListedColormap(pale), edgecolors="face", zorder=0, **limits
        )
        for label, colour in zip(labels, pale, strict=True):
            legend.add(label, Patch(color=colour), weight=0)


def _frame(axes: Axes, panel: Panel, room: int) -> None:
    axes.set_title(_wrap(panel.title, room, 3))
    axes.set_xlabel(_wrap(panel.x_label, room, 2))
    axes.set_ylabel(_wrap(panel.y_label, 36, 2))
    if names := _x_names(panel, room):
        axes.set_xticks(range(len(names)), names)
        axes.set_xlim(-0.5, len(names) - 0.5)
    elif panel.log_x and axes.dataLim.x1 > 0:
        _log_scale(axes, "x")
    elif all(x == int(x) for mark in panel.marks for x in getattr(mark, "x", ())):
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )
    if panel.log_y and axes.dataLim.y1 > 0:
        _log_scale(axes, "y")
    if panel.percent:
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
        axes.set_ylim(-0.03, 1.03)
    if panel.y_range:
        axes.set_ylim(*panel.y_range)
    if panel.text:
        below: dict[str, Any] = {"xycoords": ("axes fraction", axes.xaxis.label), "va": "top"}
        text = _wrap(panel.text, room + 2, 9)
        axes.annotate(text, (0, 0), (0, -5), textcoords="offset points", fontsize=8, **below)


def _x_names(panel: Panel, room: int) -> list[str]:
    return [_wrap(name, max(room // len(panel.x_names), 6), 6) for name in panel.x_names]


def _log_scale(axes: Axes, name: str) -> None:
    """Matplotlib's own labels for a log axis are formulas, which are turned off."""
    axes.set(**{f"{name}scale": "log"})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = sorted(axis.get_view_interval())
    if high < 4 * low:  # A narrow axis would make much of a small difference.
        middle = math.sqrt(low * high)
        axes.set(**{f"{name}lim": (middle / 2.3, middle * 2.3)})
    if high < 30 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_locator(ticker.NullLocator())


def _finite(values: Iterable[float | None]) -> list[float]:
    return [y if y is not None and abs(y) < LARGEST else math.nan for y in values]


def _isolated(values: Sequence[float]) -> list[int]:
    """Find the points that have no neighbour, which a line alone would not show."""
    gaps = [True, *map(math.isnan, values), True]
    return [n for n in range(len(values)) if gaps[n] and gaps[n + 2] and not gaps[n + 1]]


def _wrap(text: str, width: int, lines: int) -> str:
    text = " ".join(printable(text).split())
    if any(east_asian_width(sign) == "W" for sign in text):
        width = width * 6 // 10
    return textwrap.fill(text, width, max_lines=lines, placeholder=" …")


def _pale(colour: str) -> tuple[float, float, float]:
    """Mix a colour with white. Translucent cells would show their seams."""
    red, green, blue = (0.78 + 0.22 * part for part in to_rgb(colour))
    return red, green, blue
