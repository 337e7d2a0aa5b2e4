"""How far chance can move a mean gain: that of the seeds, and that of the test items."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import stdev
from typing import Self

ALPHA = 0.05
Pulls = Mapping[Hashable, float]  # By test item. Their squares add up to a jackknife variance.
_LEAST_P = 1e-30
_WORTH_MORE = 1 / 3  # More seeds or items help if they can remove this much of the squared width.


@dataclass(frozen=True)
class Chance:
    """The standard errors of a design in which every seed meets every item."""

    seeds: int
    of_seeds: float  # It includes `of_both`.
    items: float = 0  # Or as many as they are worth.
    of_items: float = 0.0
    of_both: float = 0.0  # From an item's luck in one seed. More of either shrinks it.

    @classmethod
    def of(
        cls,
        gains: Sequence[float],
        pulls: Sequence[Pulls],
        items: float,
        step: float = 0,
        *,
        heavy_tailed: bool = False,
    ) -> Self:
        """`pulls` has each seed's. `step` is what one item could move, even if none here did."""
        seeds = len(gains)
        of_seeds = stdev(gains) / math.sqrt(seeds)
        by_item: defaultdict[Hashable, float] = defaultdict(float)
        for each in pulls:
            for item, pull in each.items():
                by_item[item] += pull / seeds
        if not by_item:
            return cls(seeds, of_seeds)
        means = math.hypot(*by_item.values())
        within = math.hypot(*(pull for each in pulls for pull in each.values())) / math.sqrt(seeds)
        of_both = _less(within, means) / math.sqrt(seeds - 1)
        # A small test may have missed items that matter: allow for one like the most decisive,
        # or for one that goes to each side.
        missed = max(*map(abs, by_item.values()), math.sqrt(2) * step)
        of_items = math.hypot(_less(means, of_both), missed)
        if heavy_tailed and means:
            # A variance that a few items make has few degrees of freedom (Welch-Satterthwaite).
            whole = math.hypot(means, missed)
            unevenness = sum((pull / whole) ** 4 for pull in (*by_item.values(), missed))
            items = min(items, 1 + 1 / unevenness)
        return cls(seeds, of_seeds, items, of_items, min(of_both, of_seeds))

    def reach(self, alpha: float = ALPHA) -> float:
        """Half an interval's width. Each error has its own t (Banerjee), which errs wide."""
        parts = (self.of_seeds, self.seeds), (self.of_items, self.items)
        return math.hypot(*(_reach(error, count, alpha) for error, count in parts))

    def p(self, distance: float) -> float:
        """The two-sided p-value: the level at which the interval just reaches that far."""
        if distance < 1e-12:  # Rounding error is no difference.
            return 1.0
        low, high = _LEAST_P, 1.0
        while high > low * (1 + 1e-7):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self.reach(middle) > distance else (low, middle)
        return high

    @property
    def remedy(self) -> str:
        """What would narrow the interval, if it has any width."""
        both, enough = _reach(self.of_both, self.seeds), self.reach() * math.sqrt(_WORTH_MORE)
        parts = {
            "seeds": _reach(self.of_seeds, self.seeds),
            "test items": math.hypot(_reach(self.of_items, self.items), both),
        }
        wanted = [name for name, part in parts.items() if part > enough]
        joined = (" or " if both > enough else " and ").join(wanted)
        return joined and f"more {joined} would help"


def _reach(error: float, count: float, alpha: float = ALPHA) -> float:
    from scipy.special import stdtrit

    return error and -float(stdtrit(count - 1, alpha / 2)) * error


def _less(error: float, part: float) -> float:
    """Take one variance from another, given and returned as their roots."""
    return math.sqrt(error - part) * math.sqrt(error + part) if error > part else 0.0
