"""What the paper's tasks have in common."""

from collections.abc import Sequence
from random import Random

from vmlbench.learning.dataset import Example

TRAIN_SIZE = 100
TEST_SIZE = 20


def classification(inputs: str) -> dict[str, object]:
    """Return the protocol's settings for a task with the labels 0 and 1."""
    definition = f"The task is binary classification. The input is {inputs}."
    return {"definition": f"{definition} The output is a class label, 0 or 1.", "epochs": 5}


def shuffled(examples: Sequence[Example], seed: int) -> list[Example]:
    return Random(seed).sample(examples, len(examples))
