"""Paired differences as table cells."""

import math

from vmlbench.analysis.paired import Paired
from vmlbench.reporting.table import DASH, Cell
from vmlbench.task import Metric

COLUMNS = ("Effect", "95% interval", "Seeds", "p")
RULE = (
    "Effect: the first side's score less the second's, paired by seed, with a 95% t interval. A "
    "heavy-tailed error, such as MSE, gives a ratio (×). p is Holm-corrected; the interval is not."
)


def effect_cells(paired: Paired, p: float | None) -> list[Cell]:
    """The cells under `COLUMNS`, with `p` as corrected."""
    metric, seeds = paired.metric, Cell(str(paired.pairs))
    mean = Cell(effect(paired.gain, metric) if paired.gains else DASH, runs=paired.runs)
    if p is None:
        return [mean, Cell(DASH), seeds, Cell(DASH)]
    ends = (effect(end, metric) for end in sorted(paired.interval, reverse=metric.is_loss))
    shown = "<0.001" if p < 0.001 else f"{p:.3f}"
    return [mean, Cell(" to ".join(ends), runs=paired.runs), seeds, Cell(shown)]


def effect(gain: float, metric: Metric) -> str:
    """The first side's score less the second's, or over it."""
    change = metric.sign * gain + 0.0
    if metric.heavy_tailed:
        ratio = math.exp(min(change, 700))
        return f"×{ratio:.0f}" if 100 <= ratio < 1e5 else f"×{ratio:#.3g}".removesuffix(".")
    text = f"{round(100 * change, 1) + 0.0:+.1f}%" if metric.is_percent else f"{change:+.3g}"
    return text.replace("-", "−")
