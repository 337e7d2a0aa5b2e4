"""Blobs, circles and lists of digits with other layouts and rules than the paper's."""

import cmath
import math
from collections.abc import Callable, Sequence
from itertools import product
from random import Random

from vmlbench.learning.answers import Answer, Label, Probabilities
from vmlbench.learning.dataset import Example
from vmlbench_suites.fresh.instance import TEST_ITEMS, Instance
from vmlbench_suites.vml.tasks.common import TRAIN_SIZE
from vmlbench_suites.vml.tasks.plane import with_grid

# A point of the plane is a complex number here.
PAPER_CENTRES = (-2.509 + 9.014j, 4.640 + 1.973j)
BOX = 10  # `make_blobs` draws each coordinate of a centre up to this size.
CLEARANCE = 3  # In standard deviations of a blob.
PAPER_NOISE = 0.05  # Of circles whose outer radius is 1.
PLACES = ("first", "second", "third", "last")


def blobs(random: Random, seed: int) -> Instance:
    """The centres are as far apart as the paper's."""
    apart = abs(PAPER_CENTRES[0] - PAPER_CENTRES[1])
    while True:
        first = complex(random.uniform(-BOX, BOX), random.uniform(-BOX, BOX))
        centres = first, first + _around(random, apart)
        if _is_new_layout(centres):
            break
    rule = f"Class 0 around {_shown(centres[0])}, class 1 around {_shown(centres[1])}"

    def example(label: int) -> Example:
        return _point(centres[label] + _noise(random, 1), [1.0 - label, float(label)])

    return with_grid(_balanced(Probabilities(), example, random, rule))


def _is_new_layout(centres: Sequence[complex]) -> bool:
    """Both blobs lie well on one side of the paper's boundary, and neither on a blob of its."""
    one, other = PAPER_CENTRES
    across = (other - one) / abs(other - one)
    sides = [((centre - (one + other) / 2) / across).real for centre in centres]
    return (
        (min(sides) > CLEARANCE or max(sides) < -CLEARANCE)
        and all(abs(new - old) > CLEARANCE for new, old in product(centres, PAPER_CENTRES))
        and all(max(abs(centre.real), abs(centre.imag)) < BOX for centre in centres)
    )


def circles(random: Random, seed: int) -> Instance:
    """Both rings lie outside the paper's boundary, and the origin stays near their centre.

    Finding a centre far from the origin would be a harder task than the paper's.
    """
    outer = random.uniform(5, 10)
    radii = random.sample([outer, outer * random.uniform(0.28, 0.35)], 2)
    centre = _around(random, outer * random.uniform(0, PAPER_NOISE))
    rule = f"Class 0 at radius {radii[0]:.1f}, class 1 at {radii[1]:.1f}, from {_shown(centre)}"

    def example(label: int) -> Example:
        point = centre + _around(random, radii[label]) + _noise(random, outer * PAPER_NOISE)
        return _point(point, label)

    return with_grid(_balanced(Label(), example, random, rule))


def digits(random: Random, seed: int) -> Instance:
    """The place of one digit gives the class. Neither is the paper's."""
    marker = random.randint(1, 9)
    while set(places := random.sample(range(4), 2)) == {0, 3}:
        pass
    others = list(product([n for n in range(10) if n != marker], repeat=3))
    random.shuffle(others)
    rule = f"The only {marker} is {PLACES[places[0]]} in class 0, {PLACES[places[1]]} in class 1"

    def example(label: int) -> Example:
        row = list(others.pop())
        row.insert(places[label], marker)
        return Example(str(row), label)

    return _balanced(Label(), example, random, rule)


def _balanced(
    answer: Answer, example: Callable[[int], Example], random: Random, rule: str
) -> Instance:
    train, test = (
        random.sample([example(n % 2) for n in range(size)], size)
        for size in (TRAIN_SIZE, TEST_ITEMS)
    )
    return Instance(answer, train, test, rule=rule)


def _around(random: Random, radius: float) -> complex:
    return cmath.rect(radius, random.uniform(0, math.tau))


def _noise(random: Random, size: float) -> complex:
    return complex(random.gauss(0, size), random.gauss(0, size))


def _point(point: complex, target: object) -> Example:
    x = [round(point.real, 3) + 0.0, round(point.imag, 3) + 0.0]
    return Example(str(x), target, tuple(x))


def _shown(point: complex) -> str:
    return f"({point.real:z.1f}, {point.imag:z.1f})".replace("-", "−")
