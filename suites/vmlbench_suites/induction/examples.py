"""From upstream's files to examples."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Annotated, TypeVar

import msgspec

from vmlbench.chat import Record
from vmlbench.errors import UsageError
from vmlbench.learning.answers import Text
from vmlbench.learning.dataset import Dataset, Example
from vmlbench_suites.induction import files

TRAIN_SIZE = 100
T = TypeVar("T")
_SOME = msgspec.Meta(min_length=1)


class _Row(Record, frozen=True):
    input: str = ""
    output: str = ""
    cause: str = ""
    effect: str = ""
    items: tuple[str, ...] = ()
    concept: str = ""
    # A task has at most one of these lists of accepted answers.
    all_common_concepts: tuple[str, ...] = ()
    other_rhymes: tuple[str, ...] = ()
    possible_translations: tuple[str, ...] = ()
    possible_outputs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        pairs = (self.input, self.output), (self.cause, self.effect), (self.items, self.concept)
        if not any(map(all, pairs)):
            raise ValueError("An example needs an input and an output")

    def examples(self) -> list[Example]:
        """A cause and its effect make two, one in each order."""
        if self.cause:
            orders = (self.cause, self.effect), (self.effect, self.cause)
            return [Example(f"Sentence 1: {a} Sentence 2: {b}", self.cause) for a, b in orders]
        shown, target = self.input or ", ".join(self.items), self.output or self.concept
        listed = self.all_common_concepts or self.other_rhymes
        accepted = listed or self.possible_translations or self.possible_outputs
        return [Example(shown, sorted(accepted, key=target.__ne__) or target)]


class _Rows(Record, frozen=True):
    examples: Annotated[dict[int, _Row], _SOME]


class _Annotations(Record, frozen=True):
    annotations: Annotated[list[str], _SOME]


def load(task: str, seed: int, data_dir: Path | None) -> Dataset:
    """The test is upstream's. The seed draws the training examples and the gold instruction."""
    induce, execute, annotations = (files.read(part, task, data_dir) for part in files.PARTS)
    pool, test, instructions = _parse(task, induce, execute, annotations)
    random = Random(f"{task} {seed}")
    gold = random.choice(instructions)
    train = [random.choice(each) for each in random.sample(pool, min(TRAIN_SIZE, len(pool)))]
    return Dataset(Text(), train, test, gold=gold)


@lru_cache(maxsize=1)  # A task's seeds are loaded in a row.
def _parse(
    task: str, induce: bytes, execute: bytes, annotations: bytes
) -> tuple[Sequence[Sequence[Example]], Sequence[Example], Sequence[str]]:
    """Each input of the pool is there once, with its examples, and none is in the test."""
    rows = _decode(execute, _Rows, "raw/execute", task).examples.values()
    test = [example for row in rows for example in row.examples()]
    tested = {example.shown for example in test}
    pool: dict[object, list[Example]] = {}
    for row in _decode(induce, _Rows, "raw/induce", task).examples.values():
        if tested.isdisjoint(each.shown for each in row.examples()):
            pool.setdefault(row.input or row.cause or row.items, row.examples())
    if not pool:
        raise UsageError(f"Every training input of {task} is in its test. {files.REMEDY}")
    return (
        [*pool.values()],
        test,
        _decode(annotations, _Annotations, "annotations", task).annotations,
    )


def _decode(content: bytes, kind: type[T], part: files.Part, task: str) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"data/{part}/{task}.json is damaged: {error}. {files.REMEDY}") from None
