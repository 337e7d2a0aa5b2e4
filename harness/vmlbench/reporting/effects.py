"""Paired differences as table cells."""

import math
from functools import partial

from vmlbench.analysis.paired import Paired
from vmlbench.analysis.verdicts import Finding, Verdict
from vmlbench.reporting.cells import fixed, readings
from vmlbench.reporting.table import DASH, Cell
from vmlbench.task import Metric

COLUMNS = ("Effect", "95% interval", "Seeds", "Items", "p")
RULE = (
    "Effect: the first side's score less the second's, or for a heavy-tailed error such as MSE "
    "their ratio (×). The interval covers the chance of the seeds and of the test items, paired on "
    "both; with a dash under Items, the score has none. p is Holm-corrected; the interval is not."
)
_ANSWERS = {"supported": "yes", "contradicted": "no", "inconclusive": "can't tell", "not run": DASH}


def verdict_cell(finding: Finding, unwanted: Verdict = "contradicted") -> Cell:
    """The answer to a column's question, with its reason. The `unwanted` one is red."""
    return Cell(_ANSWERS[finding.verdict], finding.reason, red=finding.verdict == unwanted)


def effect_cells(paired: Paired, p: float | None) -> list[Cell]:
    """The cells under `COLUMNS`, with `p` as corrected."""
    metric, interval = paired.metric, Cell(DASH)
    both = tuple(reading for side in paired.sides for reading in readings(side))
    linked = partial(Cell, runs=paired.runs, readings=both)
    if p is not None and paired.gains:
        ends = (effect(end, metric) for end in sorted(paired.interval, reverse=metric.is_loss))
        interval = linked(" to ".join(ends))
    failures = "" if paired.failures == paired.obstacle else paired.failures
    return [
        linked(effect(paired.gain, metric) if paired.gains else DASH, failures),
        interval,
        Cell(str(paired.pairs)),
        Cell(f"{paired.items:,}" if paired.items else DASH),
        Cell(DASH if p is None or paired.is_rout else p_value(p)),
    ]


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def effect(gain: float, metric: Metric) -> str:
    """The first side's score less the second's, or over it."""
    change = metric.sign * gain + 0.0
    if metric.heavy_tailed:
        ratio = math.exp(min(change, 700))
        return f"×{ratio:.0f}" if 100 <= ratio < 1e5 else f"×{ratio:#.3g}".removesuffix(".")
    text = fixed(change, "+z.1%") if metric.is_percent else f"{change:+.3g}"
    return text.replace("-", "−")
