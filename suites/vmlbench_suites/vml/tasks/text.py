"""Two classes of terms, and two classes of digit strings."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from random import Random

from vmlbench.learning.answers import Label
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.task import ACCURACY, Task
from vmlbench_suites.vml.tasks.common import TEST_SIZE, TRAIN_SIZE, classification, shuffled

# Model-labelled by their usual gender in English. The first ten of each list are the test set.
MALE = """
Aaron Carlos Dennis Frederick Isaac Kenneth Martin Patrick Samuel uncle
Adam Albert Andrew Anthony Arthur Benjamin Brian Charles Daniel David Douglas Edward Eric
Frank George Gregory Harold Henry Jacob James Jason Jeffrey John Joseph Joshua Keith Kevin
Lawrence Louis Mark Matthew Michael Nathan Nicholas Oliver Paul Peter Philip Raymond Richard
Robert Roger Stephen Thomas Walter William brother father grandson husband
""".split()  # noqa: SIM905
FEMALE = """
Alice Catherine Diana Frances Isabel Karen Megan Patricia Sophia aunt
Abigail Amanda Amy Angela Anna Barbara Betty Brenda Carol Charlotte Christine Deborah Dorothy
Elizabeth Emily Emma Evelyn Gloria Grace Hannah Helen Janet Jennifer Jessica Joyce Judith Julia
Laura Linda Lucy Margaret Maria Martha Mary Michelle Nancy Nicole Olivia Rachel Rebecca
Ruth Sandra Sarah Susan Teresa Victoria sister mother granddaughter wife
""".split()  # noqa: SIM905


def balanced(zeros: Sequence[str], ones: Sequence[str], seed: int) -> Dataset:
    """Test on the first terms of each class, and train on the rest in the seed's order."""
    examples = [
        Example(term, label)
        for pair in zip(zeros, ones, strict=True)
        for label, term in enumerate(pair)
    ]
    return Dataset(Label(), shuffled(examples[TEST_SIZE:], seed), examples[:TEST_SIZE])


def _digits(seed: int, data_dir: Path | None) -> Dataset:
    others = Random("digits").sample(list(product(range(1, 10), repeat=3)), k=9**3)
    # The test set comes from the start of the list, and each seed draws from the rest.
    drawn = others[:TEST_SIZE] + Random(seed).sample(others[TEST_SIZE:], TRAIN_SIZE)
    zero_first = [str([0, *digits]) for digits in drawn[::2]]
    zero_last = [str([*digits, 0]) for digits in drawn[1::2]]
    return balanced(zero_first, zero_last, seed)


NAMES = Task(
    "names", ACCURACY, lambda seed, _: balanced(MALE, FEMALE, seed), classification("a term")
)
DIGITS = Task("digits", ACCURACY, _digits, classification("a list of four digits"))
