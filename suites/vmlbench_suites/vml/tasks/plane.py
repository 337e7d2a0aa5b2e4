"""Two classes of points on a plane, which may lie in more than two dimensions."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, TypeVar

from vmlbench.learning.answers import Answer, Label, Probabilities
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.task import ACCURACY, Task
from vmlbench_suites.vml.tasks.common import TEST_SIZE, TRAIN_SIZE, classification, shuffled

POINT = "a point [x, y] in the plane"
GRID_SIDE = 15
DatasetT = TypeVar("DatasetT", bound=Dataset)
EACH_CLASS = (TRAIN_SIZE + TEST_SIZE) // 2


def _blobs(seed: int, data_dir: Path | None, dimensions: int | None = None) -> Dataset:
    """The points of scikit-learn's `make_blobs`, which takes over a second to import."""
    import numpy

    random = numpy.random.RandomState(42)
    blobs = [
        random.normal(centre, 1, (EACH_CLASS, 2)) for centre in random.uniform(-10, 10, (2, 2))
    ]
    order = random.permutation(2 * EACH_CLASS)
    points, labels = numpy.concatenate(blobs)[order], order // EACH_CLASS
    one_hot = [[1.0 - label, float(label)] for label in labels.tolist()]
    if dimensions:
        return dataset(Probabilities(), points @ _plane_in(dimensions), one_hot, seed)
    return with_grid(dataset(Probabilities(), points, one_hot, seed))


def _circles(seed: int, data_dir: Path | None) -> Dataset:
    """The points of scikit-learn's `make_circles`."""
    import numpy

    random = numpy.random.RandomState(42)
    angles = numpy.linspace(0, 2 * math.pi, EACH_CLASS, endpoint=False)
    outer = numpy.column_stack([numpy.cos(angles), numpy.sin(angles)])
    order = random.permutation(2 * EACH_CLASS)
    points, labels = numpy.concatenate([outer, 0.3 * outer])[order], order // EACH_CLASS
    points += random.normal(0, 0.05, points.shape)
    return with_grid(dataset(Label(), points, labels.tolist(), seed))


def _plane_in(dimensions: int) -> list[list[float]]:
    """Draw two orthonormal vectors, the same for every seed."""
    random = Random(dimensions)
    first, second = ([random.gauss(0, 1) for _ in range(dimensions)] for _ in range(2))
    share = sum(a * b for a, b in zip(first, second, strict=True)) / math.hypot(*first) ** 2
    second = [b - share * a for a, b in zip(first, second, strict=True)]
    return [[value / math.hypot(*vector) for value in vector] for vector in (first, second)]


def dataset(answer: Answer, points: Any, targets: list[Any], seed: int) -> Dataset:
    """Seed 0 keeps the generator's order, which is that of the paper's logs."""
    rows = points.round(3).tolist()
    examples = [Example(str(x), y, tuple(x)) for x, y in zip(rows, targets, strict=True)]
    train, test = examples[:TRAIN_SIZE], examples[TRAIN_SIZE:]
    return Dataset(answer, shuffled(train, seed) if seed else train, test)


def with_grid(data: DatasetT) -> DatasetT:
    """Add a grid over the box that holds the training set."""
    xs, ys = (
        [
            round(min(axis) + (max(axis) - min(axis)) * n / (GRID_SIDE - 1), 3)
            for n in range(GRID_SIDE)
        ]
        for axis in zip(*(example.x for example in data.train), strict=True)
    )
    return replace(data, grid=[Example(str([x, y]), None, (x, y)) for y in ys for x in xs])


def _blobs_settings(inputs: str) -> dict[str, object]:
    return classification(inputs) | {
        "definition": f"The task is binary classification. The input is {inputs}. The output is "
        "two probabilities that add up to 1: [that of the first class, that of the second]."
    }


BLOBS = Task("blobs", ACCURACY, _blobs, _blobs_settings(POINT))
BLOBS_IN = {
    n: Task(
        f"blobs-{n}d",
        ACCURACY,
        partial(_blobs, dimensions=n),
        _blobs_settings(f"a point with {n} coordinates"),
    )
    for n in range(2, 11)
}
CIRCLES = Task("circles", ACCURACY, _circles, classification(POINT))
CIRCLES_PRIOR = "A circle separates the two classes."
