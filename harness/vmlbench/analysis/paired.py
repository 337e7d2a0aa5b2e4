"""The one rule of inference: differences paired by seed and by test item."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median_low

from vmlbench.analysis.chance import Chance, Pulls
from vmlbench.analysis.items import UNKNOWN, Items
from vmlbench.analysis.scores import Scores
from vmlbench.store.runs import StoredRun
from vmlbench.task import Metric

MIN_PAIRS = 3  # Two accuracies on a small test differ by the same amount too often by chance.
MIN_ITEMS = 2
MAX_SILENCE = 0.5  # Two sides that leave more unanswered are alike for that reason alone.
FLOOR = 1e-6  # Of the median. It gives a perfect score a logarithm.


@dataclass(frozen=True)
class Result:
    """One run, as a comparison sees it."""

    value: float | None  # None if it failed.
    items: Items | None = None
    unanswered: float = 0.0


@dataclass(frozen=True)
class Paired:
    """One side against another. A positive gain favours the first."""

    metric: Metric
    results: Sequence[tuple[Result, Result]]  # For each seed.
    runs: tuple[str, ...] = ()
    one_problem: bool = False  # Every seed had the same data, as in a search.
    unfinished: int = 0  # Runs of either side that were started and have no score.
    sides: Sequence[Scores] = ()  # Their runs that have a partner.
    names: Sequence[str] = ("first", "second")  # Of the sides.

    @classmethod
    def of(cls, first: Scores, second: Scores) -> "Paired":
        def result(scores: Scores, run: StoredRun) -> Result:
            value = scores.value(run)
            items = None if value is None else scores.items(run)
            return Result(value, items, scores.unanswered(run))

        others = {run.manifest.seed: run for run in second.runs}
        pairs = [
            (run, other)
            for run in first.runs
            if (other := others.get(run.manifest.seed))
            and (
                run.manifest.task != other.manifest.task or run.manifest.data == other.manifest.data
            )
        ]
        ids = tuple(dict.fromkeys(run.id for side in zip(*pairs, strict=True) for run in side))
        results = [(result(first, a), result(second, b)) for a, b in pairs]
        data = [run.manifest.data for run, _ in pairs]
        one_problem = all(each and each == data[0] for each in data)
        unfinished = sum(each.is_unfinished for each in {*first.missing, *second.missing})
        sides = [side.at({run.manifest.seed for run, _ in pairs}) for side in (first, second)]
        return cls(first.metric, results, ids, one_problem, unfinished, sides)

    @property
    def pairs(self) -> int:
        return len(self.results)

    @cached_property
    def failed(self) -> list[int]:
        """The number of failed runs on each side."""
        return [sum(pair[side].value is None for pair in self.results) for side in (0, 1)]

    @cached_property
    def unanswered(self) -> list[float]:
        """The mean share on each side."""
        return [fmean([pair[side].unanswered for pair in self.results] or [0]) for side in (0, 1)]

    @property
    def is_rout(self) -> bool:
        """One side failed every run, and the other none. That needs no test."""
        is_whole = self.pairs >= MIN_PAIRS and not self.unfinished
        return is_whole and sorted(self.failed) == [0, self.pairs]

    @cached_property
    def forfeits(self) -> int:
        """The seeds on which one side alone failed, if that is most. Negative for the first."""
        lost = [self._failed_alone(side) for side in (0, 1)]
        if self.pairs < MIN_PAIRS or 2 * max(lost) <= self.pairs:
            return 0
        return -lost[0] if lost[0] > lost[1] else lost[1]

    @cached_property
    def gains(self) -> list[float]:
        """Of the seeds with no failed run. There are none where failed runs decide."""
        gains = [self._worth(a.value or 0) - self._worth(b.value or 0) for a, b in self._scored]
        return [] if self.forfeits else gains

    @property
    def failures(self) -> str:
        """The failed runs, in words."""
        sides = zip(self.names, self.failed, strict=True)
        return ", ".join(f"{side} failed {n} of {self.pairs}" for side, n in sides if n)

    @cached_property
    def obstacle(self) -> str:
        """Why there is no p-value, if there is none."""
        if self.unfinished:  # Those that finished may be the easy ones.
            return f"unfinished runs: {self.unfinished}"
        if self.forfeits:
            return ""
        if self.pairs >= MIN_PAIRS > len(self.gains):
            return self.failures
        if min(self.unanswered) > MAX_SILENCE:
            return "both mostly unanswered"
        if UNKNOWN in self._items:
            return "needs the runs' predictions"
        if self._items and self.items < MIN_ITEMS:
            return "needs more test items"
        if self.pairs < MIN_PAIRS:
            return f"needs {MIN_PAIRS} seeds"
        # With no items either, equal runs are one observation, and show no chance at all.
        repeats = self.one_problem and len({(a.value, b.value) for a, b in self._scored}) == 1
        return "every seed scored alike" if repeats and self.gain and not self._items else ""

    @property
    def items(self) -> int:
        """The size of the test, or of the smaller one. 0 if the interval covers seeds alone."""
        return min((items.count for items in self._items), default=0)

    @property
    def gain(self) -> float:
        """It is infinite where failed runs decide."""
        return math.inf * self.forfeits if self.forfeits else fmean(self.gains)

    @property
    def interval(self) -> tuple[float, float]:
        reach = self._chance.reach()
        shares = all(0 <= (each.value or 0) <= 1 for pair in self._scored for each in pair)
        most = 1 if shares and self.metric.is_percent and self.items else math.inf
        return max(self.gain - reach, -most), min(self.gain + reach, most)

    def p(self, null: float = 0.0) -> float:
        """Two-sided. With no failed run, it is under 0.05 where the interval leaves out `null`."""
        if self.forfeits:
            # Of two sides that fail equally often, a given one fails alone on 1 seed in 4 at most.
            return _p_of_wins(abs(self.forfeits), self.pairs, 1 / 4)
        return max(self._chance.p(abs(self.gain - null)), self._p_despite_failures(null))

    def remedy(self, null: float = 0.0) -> str:
        """What would help, where there is a p-value and it is too high."""
        if self.forfeits or self._p_despite_failures(null) > self._chance.p(abs(self.gain - null)):
            return "more seeds would help"
        return self._chance.remedy or "no difference"

    def _p_despite_failures(self, null: float) -> float:
        """The interval leaves out failed runs, so a leader with any must also win a sign test."""
        leader = int(self.gain < null)
        if not self.failed[leader]:
            return 0.0
        wins = sum(gain < null if leader else gain > null for gain in self.gains)
        return _p_of_wins(wins + self._failed_alone(1 - leader), self.pairs, 1 / 2)

    def _failed_alone(self, side: int) -> int:
        return self.pairs - len(self._scored) - self.failed[1 - side]

    @cached_property
    def _scored(self) -> list[tuple[Result, Result]]:
        return [pair for pair in self.results if all(each.value is not None for each in pair)]

    @cached_property
    def _items(self) -> list[Items]:
        return [each.items for pair in self._scored for each in pair if each.items]

    @cached_property
    def _worth(self) -> Callable[[float], float]:
        """Put a score on the scale of gains."""
        metric = self.metric
        if not metric.heavy_tailed:
            return lambda value: metric.sign * value
        values = [each.value or 0 for pair in self._scored for each in pair]
        least = FLOOR * median_low([value for value in values if value > 0] or [1])
        return lambda value: metric.sign * math.log(max(value, least, metric.floor, math.ulp(0)))

    @cached_property
    def _chance(self) -> Chance:
        blocks = min((len(items.without) for items in self._items), default=0)
        step = 1 / self.items if self.items and self.metric.is_percent else 0
        return Chance.of(
            self.gains, self.pulls, blocks, step, heavy_tailed=self.metric.heavy_tailed
        )

    @cached_property
    def pulls(self) -> list[Pulls]:
        """For each seed with no failed run."""
        return [*map(self._pulls, self._scored)]

    def _pulls(self, pair: tuple[Result, Result]) -> Pulls:
        """Each item's jackknife pull on the gain. On an item that both sides have, they offset."""
        pulls: defaultdict[Hashable, float] = defaultdict(float)
        for sign, result in zip((1, -1), pair, strict=True):
            if result.items and result.items.without:
                scores = [*map(self._worth, result.items.without)]
                mean = sum(score / len(scores) for score in scores)
                scale = sign * math.sqrt(1 - 1 / len(scores))
                for item, score in zip(result.items.keys, scores, strict=True):
                    pulls[item] += scale * (mean - score)
        return pulls


def _p_of_wins(wins: int, seeds: int, chance: float) -> float:
    from scipy.special import bdtrc

    return min(1.0, 2 * float(bdtrc(wins - 1, seeds, chance)))
