"""What a figure draws, as data alone.

Marks with the same `label` share a colour and one line of the legend, across a figure's panels.
A value that is None, or not finite, leaves a gap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Values = Sequence[float | None]


@dataclass(frozen=True)
class Line:
    x: Sequence[float]
    y: Values
    label: str = ""
    # `thin` is one run of many. `reference` is dashed and grey: the truth, or a published curve.
    style: Literal["plain", "thin", "thick", "reference"] = "plain"
    stairs: bool = False  # Each value holds until the next, as in a best-so-far curve.


@dataclass(frozen=True)
class Points:
    x: Sequence[float]
    y: Values
    label: str = ""
    spread: Values = ()  # A bar of this length above and below each point.
    faint: bool = False


@dataclass(frozen=True)
class Band:
    x: Sequence[float]
    low: Values
    high: Values
    label: str = ""


@dataclass(frozen=True)
class Regions:
    """A label for each point of a full grid, in any order. None is left blank."""

    x: Sequence[float]
    y: Sequence[float]
    labels: Sequence[str | None]


@dataclass(frozen=True)
class Level:
    """A horizontal line, such as a floor or a published score."""

    y: float
    label: str = ""


@dataclass(frozen=True)
class Span:
    """A shaded range of x, such as the training range."""

    low: float
    high: float
    label: str = ""


Mark = Line | Points | Band | Regions | Level | Span


@dataclass(frozen=True)
class Panel:
    marks: Sequence[Mark]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False
    percent: bool = False  # y is a share from 0 to 1.
    y_range: tuple[float, float] | None = None
    text: str = ""  # Beneath the panel, such as a learned description.
    x_names: Sequence[str] = ()  # Texts in place of the ticks at x = 0, 1, 2, …


@dataclass(frozen=True)
class Plot:
    title: str
    panels: Sequence[Panel]
    columns: int = 3
