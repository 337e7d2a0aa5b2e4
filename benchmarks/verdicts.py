"""How often `compare` finds a difference between simulated models: falsely, and where there is one.

    python -m benchmarks.verdicts [PAIRS]

Each pair of models gets a fresh test set. Two models are equal if they score alike on average,
over all the seeds and all the items that a test could have had.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

from vmlbench.analysis.contests import Duel
from vmlbench.analysis.correction import corrected
from vmlbench.analysis.items import Items
from vmlbench.analysis.paired import Paired, Result
from vmlbench.learning.metrics import MACRO_F1, R2
from vmlbench.task import ACCURACY, MSE, Metric

# From the share that it gets wrong on average, and a number of items: its errors for each seed.
Model = Callable[[Random, float, int], Iterator[list[bool]]]
WRONG = 0.2  # The better model's share.
CLASSES = (0, 0, 0, 1, 1, 2)  # Unbalanced, so that macro-F1 differs from accuracy.
Size = tuple[int, int]  # Seeds and items.


def deterministic(random: Random, wrong: float, items: int) -> Iterator[list[bool]]:
    """It errs on the same items with every seed, as at temperature 0."""
    errors = [random.random() < wrong for _ in range(items)]
    while True:
        yield errors


def noisy(random: Random, wrong: float, items: int) -> Iterator[list[bool]]:
    """It has its own chance of erring on each item, and each seed draws again."""
    chances = [random.betavariate(2 * wrong, 2 * (1 - wrong)) for _ in range(items)]
    while True:
        yield [random.random() < chance for chance in chances]


def two_humped(random: Random, wrong: float, items: int) -> Iterator[list[bool]]:
    """Half its runs learn the rule, and are 30 points better than the others."""
    hardness = [random.random() for _ in range(items)]
    while True:
        share = wrong + random.choice((-0.15, 0.15))
        yield [each < share for each in hardness]


MODELS = {"Deterministic": deterministic, "Noisy": noisy, "Two-humped": two_humped}


@dataclass(frozen=True)
class Setup:
    first: Model
    second: Model
    seeds: int
    items: int
    metric: Metric = ACCURACY
    gap: float = 0.0  # The second model errs on this much more of the items.
    covers_items: bool = True

    def share(self, pairs: int) -> float:
        """The share of pairs with a verdict. With a gap, only those for the better model count."""
        random = Random(0)
        outcomes = [self._outcome(random) for _ in range(pairs)]
        return (outcomes.count(1) + (0 if self.gap else outcomes.count(-1))) / pairs

    def _outcome(self, random: Random) -> int:
        is_class = self.metric in (ACCURACY, MACRO_F1)
        targets = [
            random.choice(CLASSES) if is_class else random.gauss() for _ in range(self.items)
        ]

        def runs(model: Model, wrong: float) -> Iterator[Result]:
            # An error on a number has a heavy tail, and a right answer is a little off.
            sizes = [math.exp(random.gauss()) * random.choice((-1, 1)) for _ in targets]

            @cache
            def run(*errors: bool) -> Result:
                predictions = [
                    (y + erred) % 3 if is_class else y + size * (0.5 if erred else 0.05)
                    for y, erred, size in zip(targets, errors, sizes, strict=True)
                ]
                return self._result(targets, predictions)

            return (run(*errors) for errors in model(random, wrong, self.items))

        sides = runs(self.first, WRONG), runs(self.second, WRONG + self.gap)
        paired = Paired(self.metric, [(next(sides[0]), next(sides[1])) for _ in range(self.seeds)])
        return Duel(("first", "second"), paired, *corrected([(paired, 0)])).outcome("first")

    def _result(self, targets: list[Any], predictions: list[Any]) -> Result:
        assert self.metric.compute
        items = Items.of(range(self.items), targets, predictions, self.metric.compute)
        return Result(
            self.metric.compute(targets, predictions), items if self.covers_items else None
        )


def _table(
    title: str, rows: Sequence[tuple[str, dict[str, Any]]], sizes: Sequence[Size], pairs: int
) -> None:
    print(f"\n| {title} | " + " | ".join(f"{s} seeds, {n} items" for s, n in sizes) + " |")
    print("|---" * (len(sizes) + 1) + "|")
    for name, options in rows:
        shares = (Setup(seeds=s, items=n, **options).share(pairs) for s, n in sizes)
        print(f"| {name} | " + " | ".join(f"{share:.1%}" for share in shares) + " |", flush=True)


if __name__ == "__main__":
    pairs = int(sys.argv[1]) if sys.argv[1:] else 500
    alike = {name: {"first": model, "second": model} for name, model in MODELS.items()}
    equal = [
        (f"{name}, {metric.title}", {**models, "metric": metric})
        for metric in (ACCURACY, MACRO_F1, MSE, R2)
        for name, models in alike.items()
    ]
    equal += [
        ("Two-humped against deterministic, Acc.", {"first": two_humped, "second": deterministic}),
        ("Deterministic, Acc., by seeds alone", {**alike["Deterministic"], "covers_items": False}),
    ]
    _table("Equal models", equal, [(3, 20), (5, 20), (5, 100)], pairs)
    gaps = [
        (f"{name}, {100 * gap:.0f} points", {**models, "gap": gap})
        for gap in (0.2, 0.4)
        for name, models in alike.items()
    ]
    gaps.append(("Noisy, 2.9 times the MSE", {**alike["Noisy"], "gap": 0.4, "metric": MSE}))
    _table("Real gap", gaps, [(5, 20), (5, 100), (10, 100)], pairs // 2)
