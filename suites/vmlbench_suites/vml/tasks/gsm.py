"""One word problem with drawn values, in the manner of GSM-Symbolic."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

from vmlbench.learning.answers import Integer
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.task import ACCURACY, Task
from vmlbench_suites.vml.tasks.common import TRAIN_SIZE

TEST_SIZE = 100
PROBLEM = (
    "An orchard picks {crates} crates of apples a day for {days} days. Each crate holds {apples} "
    "apples. {percent}% of all the apples go to a juice factory, and the pickers take home "
    "{taken} of those that remain. The rest are packed in bags of {bag}. How many bags are filled?"
)


def _problems(random: Random, used: Sequence[Example] = ()) -> Iterator[Example]:
    """Draw distinct problems in which every step comes out whole."""
    seen = {example.shown for example in used}
    while True:
        crates, days, apples = random.randint(12, 48), random.randint(3, 9), random.randint(24, 96)
        percent, taken, bag = (
            5 * random.randint(2, 9),
            random.randint(20, 99),
            random.randint(4, 12),
        )
        remaining, part = divmod(crates * days * apples * (100 - percent), 100)
        bags, loose = divmod(remaining - taken, bag)
        text = PROBLEM.format(
            crates=crates, days=days, apples=apples, percent=percent, taken=taken, bag=bag
        )
        if not (part or loose or text in seen):
            seen.add(text)
            yield Example(text, bags, (crates, days, apples, percent, taken, bag))


def _load(seed: int, data_dir: Path | None) -> Dataset:
    test = list(islice(_problems(Random("gsm")), TEST_SIZE))
    return Dataset(Integer(), list(islice(_problems(Random(seed), test), TRAIN_SIZE)), test)


GSM = Task(
    "gsm",
    ACCURACY,
    _load,
    {
        "definition": "The input is a word problem. The output is its answer, a whole number.",
        "epochs": 1,
    },
)
