"""The examples of a supervised task."""

import math
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from vmlbench.chat import Image, Record
from vmlbench.errors import UsageError
from vmlbench.learning.answers import Answer
from vmlbench.support.hashing import digest
from vmlbench.task import Compute, Metric

Tested = tuple["Dataset", list[Any]]  # With the predictions for its test set.
# A run's tests by their scores, so that the runner can keep the predictions of any method.
SCORED_TESTS: ContextVar[dict[float, Tested]] = ContextVar("scored_tests")


class Example(Record, frozen=True):
    """An input and its target."""

    shown: str | Image  # The input as a prompt holds it.
    y: Any
    x: tuple[float, ...] = ()  # The input as numbers, where it has them.
    part: str = ""  # A part of the test set that also gets a score of its own.

    @property
    def caption(self) -> str:
        """The input as results store it. An image is stored by its digest alone."""
        return self.shown if isinstance(self.shown, str) else f"image {digest(self.shown)}"


class Rank(NamedTuple):
    """A sort key for predictions, the best first."""

    failed: bool  # Too many went unanswered for the score to count.
    error: float  # How far the score is from that of perfect answers.
    constants: int  # Of a formula.


@dataclass(frozen=True)
class Dataset:
    """What a learning task loads: the kind of answer, and examples to train and test on."""

    answer: Answer
    train: Sequence[Example]
    test: Sequence[Example]
    grid: Sequence[Example] = ()  # Inputs with no target, on which a decision boundary is drawn.
    columns: Sequence[str] = ()  # The names of the numbers in `x`, where they have any.
    encoded: bool = False  # `x` stands for text or dates too, so a formula can't use it.
    gold: str = field(default="", kw_only=True)  # An instruction that a person wrote for the task.
    task_metric: Metric | None = field(default=None, kw_only=True)  # `Task` sets it.

    @cached_property
    def digests(self) -> dict[str, str]:
        drawn = [self.train, self.gold] if self.gold else self.train  # Both may vary by seed.
        return {"train": digest(drawn), "test": digest([self.answer, self.test])}

    def scored_by(self, metric: Metric) -> Self:
        return replace(self, task_metric=metric)

    @cached_property
    def metric(self) -> Metric:
        """The task's metric, unless that is a part of the answer's or nothing here computes it."""
        wanted, own = self.task_metric, self.answer.metric
        if not wanted or wanted.name in self._names(own) - {own.name}:
            return own
        return wanted if self.answer.scorer(wanted) else own

    @cached_property
    def _parts(self) -> list[str]:
        return sorted({example.part for example in self.test} - {""})

    def _names(self, metric: Metric) -> set[str]:
        return {metric.name, *(f"{metric.name}_{part}" for part in self._parts)}

    def check_metric(self) -> None:
        """Raise `UsageError` unless predictions can be scored by the task's metric."""
        name = (self.task_metric or self.metric).name
        remedy = "Give the Metric a function of targets and predictions: Metric(..., compute=f)."
        if name not in self._names(self.metric) or not self.answer.scorer(self.metric):
            raise UsageError(f"Nothing computes the metric {name}. {remedy}")
        try:
            if self.train:
                self.score(self.train, [example.y for example in self.train])
        except Exception as error:  # A user's function may raise anything.
            raise UsageError(f"The metric {name} raised {error!r}. {remedy}") from error

    def score(self, examples: Sequence[Example], predictions: Sequence[Any]) -> float:
        """Score predictions, where None stands for no answer. No example is dropped."""
        compute, targets, filled = self.scoring(examples, predictions)
        try:
            score = float(compute(targets, filled))
        except TypeError:
            if None in filled:  # A user's kind of answer has no fallback, and its score needs one.
                return math.nan
            raise
        if examples is self.test:
            SCORED_TESTS.get({})[score] = self, list(predictions)
        return score

    def scoring(
        self, examples: Sequence[Example], predictions: Sequence[Any]
    ) -> tuple[Compute, list[Any], list[Any]]:
        """Return the score's function, the targets, and the predictions with their gaps filled."""
        answer, known = self.answer, [example.y for example in self.train]
        compute = answer.scorer(self.metric) or answer.score

        def in_place_of(target: Any) -> Any:
            if compute is self.metric.compute:
                return None if self.metric.takes_missing else answer.miss(target, known)
            return answer.fallback(known)

        targets = [example.y for example in examples]
        pairs = zip(targets, predictions, strict=True)
        filled = [in_place_of(y) if y_hat is None else y_hat for y, y_hat in pairs]
        return compute, targets, filled

    def rank(
        self, examples: Sequence[Example], predictions: Sequence[Any], constants: int = 0
    ) -> Rank:
        """A formula's constants are penalised as in the Bayesian information criterion."""
        count, perfect = len(examples), self.score(examples, [example.y for example in examples])
        ideal = perfect if math.isfinite(perfect) else 0
        error = self.metric.sign * (ideal - self.score(examples, predictions))
        return Rank(
            unanswered(predictions) > self.metric.max_unanswered,
            math.inf if math.isnan(error) else error * count ** (constants / count),
            constants,
        )

    def best_constant(self) -> Any:
        """Return the one answer that does best on the test set."""
        constants = self.answer.constants([example.y for example in self.test])
        if self.answer.scorer(self.metric) is not self.metric.compute:
            return constants[0]
        return min(constants, key=lambda y: self.rank(self.test, [y] * len(self.test)))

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
        if not self.answer.is_continuous and len({repr(e.y) for e in self.train}) > 2:
            raise UsageError(
                "A formula gives a number or one of two classes, and this task has more. "
                "Learn a description in words."
            )

    def test_metrics(self, predictions: Sequence[Any]) -> dict[str, float]:
        name = self.metric.name
        metrics = {name: self.score(self.test, predictions)}
        for part in self._parts:
            chosen = [n for n, example in enumerate(self.test) if example.part == part]
            metrics[f"{name}_{part}"] = self.score(
                [self.test[n] for n in chosen], [predictions[n] for n in chosen]
            )
        return metrics


def unanswered(predictions: Sequence[Any]) -> float:
    return sum(prediction is None for prediction in predictions) / (len(predictions) or 1)
