"""Lines, parabolas and waves with other constants than the paper's.

The constants are whole numbers, as the paper's are: a model that rounds its estimates would
otherwise be exact on the paper's instance alone. A seed has the inputs and the noise that it has
on the paper's instance, to scale, so that the luck of the sample drops out of the gap.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from random import Random
from statistics import pvariance

from vmlbench.learning.answers import Number
from vmlbench.task import mean_squared_error
from vmlbench_suites.fresh.instance import TEST_ITEMS, Instance
from vmlbench_suites.vml.tasks.regression import LINE, PARABOLA, WAVE, Curve

PAPER_LEADING = 3  # The first coefficient of both the line and the parabola.
LEADING = (-5, -4, -3, -2, 2, 4, 5)
FREQUENCIES = (0.5, 1, 2)
TEST_DECIMALS = 2  # With one, the test's range would hold too few distinct inputs.


def line(random: Random, seed: int) -> Instance:
    def draw() -> tuple[Curve, str]:
        a, b = random.choice(LEADING), _whole(random, 9, other_than=4)
        return _scaled(LINE, lambda x: a * x + b, a), f"{a}x + {b}"

    return _far_from(LINE, draw, seed)


def parabola(random: Random, seed: int) -> Instance:
    def draw() -> tuple[Curve, str]:
        a = random.choice(LEADING)
        b, c = _whole(random, 9, other_than=1), _whole(random, 9, other_than=2)
        return _scaled(PARABOLA, lambda x: a * x * x + b * x + c, a), f"{a}x² + {b}x + {c}"

    # With the whole variance asked for, nearly every parabola would open downwards.
    return _far_from(PARABOLA, draw, seed, share=0.5)


def wave(random: Random, seed: int) -> Instance:
    """The height stays, and the ranges hold as many periods as the paper's."""
    shapes = [(a, f, w) for a in (1, -1) for f in (math.sin, math.cos) for w in FREQUENCIES]
    shapes.remove((1, math.sin, 1))

    def draw() -> tuple[Curve, str]:
        (a, f, w), c = random.choice(shapes), _whole(random, 6, other_than=2)
        train, test = ((low / w, high / w) for low, high in (WAVE.train_range, WAVE.test_range))
        curve = Curve(lambda x: a * f(w * x) + c, WAVE.noise, WAVE.decimals, train, test)
        return curve, f"{'-' if a < 0 else ''}{f.__name__}({'' if w == 1 else w}x) + {c}"

    return _far_from(WAVE, draw, seed)


def _whole(random: Random, most: int, other_than: int) -> int:
    return random.choice([n for n in range(-most, most + 1) if n not in (0, other_than)])


def _scaled(paper: Curve, function: Callable[[float], float], leading: int) -> Curve:
    """Keep the paper's ratio of signal to noise."""
    return replace(paper, function=function, noise=paper.noise * abs(leading) / PAPER_LEADING)


def _far_from(
    paper: Curve, draw: Callable[[], tuple[Curve, str]], seed: int, share: float = 1
) -> Instance:
    """Draw until the MSE of the paper's function is over `share` of the test's variance."""
    while True:
        curve, formula = draw()
        test = replace(curve, decimals=TEST_DECIMALS).test(TEST_ITEMS)
        targets, recalled = [e.y for e in test], [paper.function(*e.x) for e in test]
        if mean_squared_error(targets, recalled) > share * pvariance(targets):
            rule = f"y = {formula}".replace("+ -", "- ").replace(" 1x", " x").replace("-", "−")
            return Instance(Number(), curve(seed, None).train, test, rule=rule)
