"""The examples of a supervised task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vmlbench.chat import Image, Record
from vmlbench.errors import UsageError
from vmlbench.learning.answers import Answer, Number
from vmlbench.support.hashing import digest


class Example(Record, frozen=True):
    shown: str | Image  # The input as a prompt holds it.
    y: Any
    x: tuple[float, ...] = ()  # The input as numbers, where it has them.
    part: str = ""  # A part of the test set that also gets a score of its own.

    @property
    def caption(self) -> str:
        """The input as results store it. An image is stored by its digest alone."""
        return self.shown if isinstance(self.shown, str) else f"image {digest(self.shown)}"


@dataclass(frozen=True)
class Dataset:
    answer: Answer
    train: Sequence[Example]
    test: Sequence[Example]
    grid: Sequence[Example] = ()  # Inputs with no target, on which a decision boundary is drawn.
    columns: Sequence[str] = ()  # The names of the numbers in `x`, where they have any.
    encoded: bool = False  # `x` stands for text or dates too, so a formula can't use it.

    @cached_property
    def digests(self) -> dict[str, str]:
        return {"train": digest(self.train), "test": digest([self.answer, self.test])}

    def score(self, examples: Sequence[Example], predictions: Sequence[Any]) -> float:
        """Score predictions, where None stands for no answer. No example is dropped."""
        fallback = self.answer.fallback([example.y for example in self.train])
        filled = [fallback if prediction is None else prediction for prediction in predictions]
        return self.answer.score([example.y for example in examples], filled)

    def rank(self, score: float, count: int, constants: int = 0) -> tuple[float, int]:
        """Return a sort key for a score on `count` examples, the best first.

        Each constant of a formula must earn its place, as by the Bayesian information criterion.
        """
        error = score if self.answer.metric.is_loss else 1 - score
        return error * count ** (constants / count), constants

    def split(self, holdout: int) -> tuple[Sequence[Example], Sequence[Example]]:
        """Part the training set into what is learned from and what is held out."""
        if (size := len(self.train) - holdout) < 1:
            raise UsageError(
                f"holdout={holdout} leaves none of {len(self.train)} examples to train on."
            )
        return self.train[:size], self.train[size:]

    def check_fits_formula(self) -> None:
        if self.encoded or not all(example.x for example in self.train):
            raise UsageError(
                "A formula needs inputs that are all numbers. Leave out the other columns, or "
                "learn a description in words."
            )
        if not isinstance(self.answer, Number) and len({repr(e.y) for e in self.train}) > 2:
            raise UsageError(
                "A formula gives a number or one of two classes, and this task has more. "
                "Learn a description in words."
            )

    def test_metrics(self, predictions: Sequence[Any]) -> dict[str, float]:
        name = self.answer.metric.name
        metrics = {name: self.score(self.test, predictions)}
        for part in sorted({example.part for example in self.test} - {""}):
            chosen = [n for n, example in enumerate(self.test) if example.part == part]
            metrics[f"{name}_{part}"] = self.score(
                [self.test[n] for n in chosen], [predictions[n] for n in chosen]
            )
        return metrics
