"""The examples of a supervised task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from vmlbench.chat import Image, Record
from vmlbench.hashing import digest
from vmlbench.learning.answers import Answer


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

    @cached_property
    def digests(self) -> dict[str, str]:
        return {"train": digest(self.train), "test": digest([self.answer, self.test])}

    def score(self, examples: Sequence[Example], predictions: Sequence[Any]) -> float:
        """Score predictions, where None stands for no answer. No example is dropped."""
        fallback = self.answer.fallback([example.y for example in self.train])
        filled = [fallback if prediction is None else prediction for prediction in predictions]
        return self.answer.score([example.y for example in examples], filled)

    def test_metrics(self, predictions: Sequence[Any]) -> dict[str, float]:
        name = self.answer.metric.name
        metrics = {name: self.score(self.test, predictions)}
        for part in sorted({example.part for example in self.test} - {""}):
            chosen = [n for n, example in enumerate(self.test) if example.part == part]
            metrics[f"{name}_{part}"] = self.score(
                [self.test[n] for n in chosen], [predictions[n] for n in chosen]
            )
        return metrics
