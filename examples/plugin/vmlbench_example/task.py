from pathlib import Path
from random import Random

from vmlbench import MSE, Dataset, Example, Number, Task


def load(seed: int, data_dir: Path | None) -> Dataset:
    """The seed draws the training set. The test set is the same for every seed."""
    train = Random(seed).sample(range(-19, 60, 2), 20)
    return Dataset(Number(decimals=1), examples(train), examples([-30, -4, 12, 38, 90]))


def examples(degrees: list[int]) -> list[Example]:
    return [Example(str(x), round(1.8 * x + 32, 1), (x,)) for x in degrees]


FAHRENHEIT = Task(
    "fahrenheit",
    MSE,
    load,
    {"definition": "The task is regression. The input and the output are numbers.", "epochs": 1},
)
