"""The details that a learning run stores, for `show`, the site and the figures."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any, Self

import msgspec

from vmlbench.chat import Record
from vmlbench.learning.dataset import Dataset, Example


class Point(Record, frozen=True):
    input: str
    y: Any
    x: tuple[float, ...] = ()

    @classmethod
    def of(cls, examples: Sequence[Example]) -> list[Self]:
        return [cls(example.caption, example.y, example.x) for example in examples]


class Step(Record, frozen=True):
    batch: list[int]  # Positions in the training set.
    predictions: list[Any]
    score: float | None  # On the batch, before the update. Null where it overflowed.
    reasoning: str
    description: str  # The learned text after the update.
    kept: str = ""  # Why the description stayed: `no reply` or `no better`.
    holdout_score: float | None = None


class Test(Record, frozen=True):
    step: int
    predictions: list[Any]
    score: float | None

    @classmethod
    def of(cls, step: int, data: Dataset, predictions: list[Any]) -> Self:
        return cls(step, predictions, data.score(data.test, predictions))


class Trace(Record, frozen=True):
    train: list[Point]
    test: list[Point]
    tests: list[Test]
    steps: tuple[Step, ...] = ()

    @classmethod
    def read(cls, details: Any) -> Self:
        return msgspec.convert(details, cls)

    def narrate(self, start: str) -> Iterator[str]:
        yield from _block("Given", start)
        tests = {test.step: test.score for test in self.tests}
        for number, step in enumerate(self.steps, 1):
            scores = {"batch": step.score, "holdout": step.holdout_score, "test": tests.get(number)}
            known = [f"{name} {score:.4g}" for name, score in scores.items() if score is not None]
            yield f"\nStep {number} ({', '.join(known)})"
            if step.kept:
                yield f"The description stays: {step.kept}."
            else:
                yield from _block("Reasoning", step.reasoning)
                yield from _block("Description", step.description)
        yield "\nLast test"
        for point, prediction in zip(self.test, self.tests[-1].predictions, strict=True):
            answer = "no answer" if prediction is None else prediction
            yield f"  {point.input} → {answer} (target {point.y})"


def _block(title: str, text: str) -> list[str]:
    return [f"{title}:", indent(text, "  ")] if text else []
