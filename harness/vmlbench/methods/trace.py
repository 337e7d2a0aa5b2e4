"""The details that a learning run stores, for `show`, the site and the figures."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import Any, Self

import msgspec

from vmlbench.chat import Record
from vmlbench.learning.dataset import Dataset, Example

FEEDBACK_TITLES = ("Loss", "Feedback on the predictions", "Feedback on the description")
NO_REPLY = "no reply"  # As stored. Replies may have come, but none could be used.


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
    kept: str = ""  # Why the description stayed: `no reply`, `no better` or `no change wanted`.
    holdout_score: float | None = None
    feedback: tuple[str, ...] = ()  # The loss and the two gradients of an indirect update.


class Candidate(Record, frozen=True):
    description: str
    score: float | None  # What APE ranks it by, or its weight in an ensemble.


class Test(Record, frozen=True):
    step: int
    predictions: list[Any]
    score: float | None

    @classmethod
    def of(cls, step: int, data: Dataset, predictions: list[Any]) -> Self:
        return cls(step, predictions, data.score(data.test, predictions))


class Held(Record, frozen=True):
    description: str
    spent: float  # On training when it was taken, in the budget's unit.


class Trace(Record, frozen=True):
    train: list[Point]
    test: list[Point]
    tests: list[Test]
    steps: tuple[Step, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # The best first.
    grid: tuple[Point, ...] = ()  # Each with the last description's prediction as its `y`.
    # With a budget: each description that it took, and tests by the prefix of their metrics.
    held: tuple[Held, ...] = ()
    checkpoints: dict[str, Test] = {}  # noqa: RUF012

    @classmethod
    def read(cls, details: Any) -> Self:
        return msgspec.convert(details, cls)

    @property
    def description(self) -> str:
        """The text that the run ended with: its best candidate, or else its last step's."""
        if self.held:
            return self.held[-1].description
        if self.candidates:
            return self.candidates[0].description
        return self.steps[-1].description if self.steps else ""

    def narrate(self, start: str) -> Iterator[str]:
        yield from _block("Given", start)
        tests = {test.step: test.score for test in self.tests}
        for number, step in enumerate(self.steps, 1):
            scores = {"batch": step.score, "holdout": step.holdout_score, "test": tests.get(number)}
            known = [f"{name} {score:.4g}" for name, score in scores.items() if score is not None]
            yield f"\nStep {number} ({', '.join(known)})"
            for title, text in zip(FEEDBACK_TITLES, step.feedback, strict=False):
                yield from _block(title, text)
            yield from _block("Reasoning", step.reasoning)
            if step.kept:
                why = "no usable reply" if step.kept == NO_REPLY else step.kept
                yield f"The description stays: {why}."
            else:
                yield from _block("Description", step.description)
        for number, candidate in enumerate(self.candidates, 1):
            score = "no score" if candidate.score is None else f"{candidate.score:.4g}"
            yield from _block(f"\nCandidate {number} ({score})", candidate.description)
        for each in self.held:
            yield from _block(f"\nHeld after spending {each.spent:,.8g}", each.description)
        if not self.tests:
            return
        yield "\nLast test"
        for point, prediction in zip(self.test, self.tests[-1].predictions, strict=True):
            answer = "no answer" if prediction is None else prediction
            yield f"  {point.input} → {answer} (target {point.y})"


def _block(title: str, text: str) -> list[str]:
    return [f"{title}:", indent(text, "  ")] if text else []
