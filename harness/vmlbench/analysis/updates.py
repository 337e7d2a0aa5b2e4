"""How often a run's optimizer gave nothing that could be used."""

from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from msgspec import Struct

from vmlbench.errors import StoreError
from vmlbench.store.files import ReadError, read_json
from vmlbench.store.journal import Journal
from vmlbench.store.runs import DETAILS, StoredRun


class Updates(NamedTuple):
    """A training loop's steps, or for any other method its questions to the optimizer."""

    tried: int = 0
    failed: int = 0
    taken: int = 0

    @property
    def never_trained(self) -> bool:
        return bool(self.tried) and not self.taken


class _Step(Struct):
    description: str
    kept: str = ""


class _Steps(Struct):
    steps: tuple[_Step, ...] = ()


# Many cells ask about one run. A run that is opened again is another key, so none is out of date.
_counted: WeakKeyDictionary[StoredRun, Updates] = WeakKeyDictionary()


def updates_of(run: StoredRun) -> Updates:
    if run not in _counted:
        _counted[run] = _count(run)
    return _counted[run]


def _count(run: StoredRun) -> Updates:
    if not run.complete:
        return Updates()
    questions, unanswered = _questions(run)
    if not (steps := _steps(run)):
        return Updates(questions, len(unanswered), questions - len(unanswered))

    def has_failed(number: int, step: _Step) -> bool:
        if step.kept == "no change wanted":  # A user's function says so when its question fails.
            return any(place.startswith(f"update/{number}/") for place in unanswered)
        return step.kept == "no reply"

    failed = sum(has_failed(*numbered) for numbered in enumerate(steps, 1))
    return Updates(len(steps), failed, sum(not step.kept for step in steps))


def _steps(run: StoredRun) -> tuple[_Step, ...]:
    with suppress(ReadError):  # A method's details may have any shape.
        return read_json(run.folder / DETAILS, _Steps).steps
    return ()


def _questions(run: StoredRun) -> tuple[int, set[str]]:
    """Count the questions to the optimizer, and give the places where no attempt was read."""
    spent = run.result.spending.get("optimizer")
    if not spent or not spent.failures:
        return spent.calls if spent else 0, set()
    asked, answered = set(), set()
    with suppress(StoreError):  # `verify` names an entry that was changed.
        for entry in Journal(run.folder):
            if entry.reply and entry.role == "optimizer":
                place, _, attempt = entry.place.rpartition("/")
                asked.add(question := place if attempt.isdigit() else entry.place)
                if not entry.failure:
                    answered.add(question)
    return len(asked), asked - answered
