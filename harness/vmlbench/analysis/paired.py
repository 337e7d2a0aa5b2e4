"""The one rule of inference: a 95% t interval on differences paired by seed, Holm-corrected."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median_low, stdev

from vmlbench.analysis.scores import Scores
from vmlbench.task import Metric

ALPHA = 0.05
MIN_PAIRS = 3  # Two accuracies on a small test differ by the same amount too often by chance.
MAX_SILENCE = 0.5  # Two sides that leave more unanswered are alike for that reason alone.
FLOOR = 1e-6  # Of the median. It gives a perfect score a logarithm.


@dataclass(frozen=True)
class Paired:
    """One side against another. A positive gain favours the first."""

    metric: Metric
    runs: tuple[str, ...]
    pairs: int
    failed: int  # Runs with no value. Leaving them out would flatter their side.
    gains: Sequence[float]
    unanswered: Sequence[float] = (0, 0)  # The mean share on each side.

    @classmethod
    def of(cls, first: Scores, second: Scores) -> "Paired":
        others = {run.manifest.seed: run for run in second.runs}
        pairs = [
            (run, other)
            for run in first.runs
            if (other := others.get(run.manifest.seed))
            and (
                run.manifest.task != other.manifest.task or run.manifest.data == other.manifest.data
            )
        ]
        scored = [side for a, b in pairs for side in (first.value(a), second.value(b))]
        values = [value for value in scored if value is not None]
        ids = tuple(dict.fromkeys(run.id for side in zip(*pairs, strict=True) for run in side))
        if failed := len(scored) - len(values):
            return cls(first.metric, ids, len(pairs), failed, ())
        if first.metric.heavy_tailed:
            floor = FLOOR * median_low([value for value in values if value > 0] or [1])
            values = [
                math.log(max(value, floor, first.metric.floor, math.ulp(0))) for value in values
            ]
        sign = first.metric.sign
        gains = [sign * (a - b) for a, b in zip(values[::2], values[1::2], strict=True)]
        shares = [(first.unanswered(a), second.unanswered(b)) for a, b in pairs] or [(0, 0)]
        return cls(
            first.metric, ids, len(pairs), 0, gains, [*map(fmean, zip(*shares, strict=True))]
        )

    @property
    def obstacle(self) -> str:
        """Why there is no interval, if there is none."""
        if self.failed:
            return "1 failed run" if self.failed == 1 else f"{self.failed} failed runs"
        if min(self.unanswered) > MAX_SILENCE:
            return "both mostly unanswered"
        return f"needs {MIN_PAIRS} seeds" if self.pairs < MIN_PAIRS else ""

    @property
    def gain(self) -> float:
        return fmean(self.gains)

    @property
    def interval(self) -> tuple[float, float]:
        from scipy.special import stdtrit

        reach = float(stdtrit(self.pairs - 1, 1 - ALPHA / 2)) * self._error
        return self.gain - reach, self.gain + reach

    def p(self, null: float = 0.0) -> float:
        """The two-sided p-value: under 0.05 just where the interval leaves out `null`."""
        from scipy.special import stdtr

        distance = abs(self.gain - null)
        if distance < 1e-12:  # Rounding error is no difference.
            return 1.0
        return 2 * float(stdtr(self.pairs - 1, -distance / self._error)) if self._error else 0.0

    @property
    def _error(self) -> float:
        return stdev(self.gains) / math.sqrt(self.pairs)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Correct a family of p-values. None stands for a test that could not be made."""
    corrected = list(p_values)
    order = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    highest = 0.0
    for rank, (p, index) in enumerate(order):
        corrected[index] = highest = min(1.0, max(highest, (len(order) - rank) * p))
    return corrected
