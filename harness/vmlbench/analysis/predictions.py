"""Finding a stored run's test and its predictions, so that they can be scored again."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from vmlbench.chat import Record
from vmlbench.errors import StoreError
from vmlbench.learning.answers import Answer, Label, Number, Probabilities, Text
from vmlbench.learning.dataset import Dataset, Example, Tested
from vmlbench.methods.trace import Test
from vmlbench.store.files import read_json
from vmlbench.store.journal import Journal
from vmlbench.store.runs import DETAILS, PREDICTIONS, StoredRun
from vmlbench.task import Task

_TEST_PLACE = re.compile(r"test/(\d+)/(\d+)")  # Item and attempt, as the manual has them.


class _Row(Record, frozen=True):
    input: str
    y: Any


class _Tests(Record, frozen=True):
    """The part of a `Trace` that a score comes from."""

    train: list[_Row]
    test: list[_Row]
    tests: list[Test]
    checkpoints: dict[str, Test] = {}  # noqa: RUF012


def accounts(run: StoredRun, task: Task[Any], prefix: str) -> Iterator[Tested]:
    """Yield what a score may have come from, the cheapest first. The caller checks which did."""
    path = run.folder / PREDICTIONS
    try:
        trace = read_json(path if path.exists() else run.folder / DETAILS, _Tests)
    except StoreError:  # A user's method that ran in 0.1.0 has details of its own.
        if data := loaded(task, run.manifest.seed):
            yield data, _journalled(run, len(data.test))
        return
    tests = {"": trace.tests[-1:], "initial_": trace.tests[:1]}
    tests |= {name: [test] for name, test in trace.checkpoints.items()}
    for test in tests.get(prefix, []):
        train, tested = (
            [Example(r.input, r.y) for r in rows] for rows in (trace.train, trace.test)
        )
        for answer in _likely_answers([each.y for each in train + tested]):
            yield Dataset(answer, train, tested, task_metric=task.metric), test.predictions
        if data := loaded(task, 0):  # For a user's kind of answer, and for the test's parts.
            own = {example.caption: example for example in data.test}
            tested = [own.get(example.caption, example) for example in tested]
            yield replace(data, train=train, test=tested), test.predictions


@lru_cache(maxsize=16)
def loaded(task: Task[Any], seed: int) -> Dataset | None:
    """The task's examples, if it has any and they are at hand."""
    with suppress(Exception):  # A user's loader may raise anything.
        if task.available(None) and isinstance(data := task.load(seed, None), Dataset):
            return data
    return None


def _likely_answers(targets: Sequence[Any]) -> Iterator[Answer]:
    """Guess at the kind of answer, since the task's data may be a download away."""
    kinds = set(map(type, targets))
    if kinds == {list}:
        yield Probabilities(len(targets[0]))
    if kinds <= {int, str}:
        yield Label(tuple(sorted(set(targets), key=str)))
    if kinds <= {int, float}:
        yield Number()
    if kinds <= {str, list}:
        yield Text()


def _journalled(run: StoredRun, count: int) -> list[Any]:
    """The value of each item's last attempt."""
    places = ((_TEST_PLACE.fullmatch(entry.place), entry) for entry in Journal(run.folder))
    attempts = {(int(found[1]), int(found[2])): entry.value for found, entry in places if found}
    last = {item: attempts[item, attempt] for item, attempt in sorted(attempts)}
    return [last.get(item) for item in range(count)]
