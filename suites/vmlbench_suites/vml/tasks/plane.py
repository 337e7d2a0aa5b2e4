"""Two classes of points in the plane."""

from pathlib import Path
from typing import Any

from vmlbench.learning.answers import Answer, Label, Probabilities
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.task import ACCURACY, Task
from vmlbench_suites.vml.tasks.common import TEST_SIZE, TRAIN_SIZE, classification, shuffled

POINT = "a point [x, y] in the plane"


def _blobs(seed: int, data_dir: Path | None) -> Dataset:
    from sklearn.datasets import make_blobs

    points, labels = make_blobs(TRAIN_SIZE + TEST_SIZE, centers=2, random_state=42)
    one_hot = [[1.0 - label, float(label)] for label in labels.tolist()]
    return _dataset(Probabilities(), points, one_hot, seed)


def _circles(seed: int, data_dir: Path | None) -> Dataset:
    from sklearn.datasets import make_circles

    points, labels = make_circles(TRAIN_SIZE + TEST_SIZE, factor=0.3, noise=0.05, random_state=42)
    return _dataset(Label(), points, labels.tolist(), seed)


def _dataset(answer: Answer, points: Any, targets: list[Any], seed: int) -> Dataset:
    """Seed 0 keeps the generator's order, which is that of the paper's logs."""
    rows = points.round(3).tolist()
    examples = [Example(str(x), y, tuple(x)) for x, y in zip(rows, targets, strict=True)]
    train, test = examples[:TRAIN_SIZE], examples[TRAIN_SIZE:]
    return Dataset(answer, shuffled(train, seed) if seed else train, test)


BLOBS = Task(
    "blobs",
    ACCURACY,
    _blobs,
    classification(POINT)
    | {
        "definition": f"The task is binary classification. The input is {POINT}. The output is "
        "two probabilities that add up to 1: [that of the first class, that of the second]."
    },
)
CIRCLES = Task("circles", ACCURACY, _circles, classification(POINT))
CIRCLES_PRIOR = "A circle separates the two classes."
