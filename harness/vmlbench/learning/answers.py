"""The kinds of answer: how each is read from a reply, shown in a prompt and scored."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any, ClassVar

from vmlbench.chat import Record
from vmlbench.parsing.values import read_integer, read_label, read_number, read_probabilities
from vmlbench.task import ACCURACY, MSE, Metric


class Answer(Record, frozen=True):
    kind: ClassVar[str]  # Templates choose their wording by it.
    metric: ClassVar[Metric] = ACCURACY

    def read(self, text: str) -> Any:
        """Read the text of an `Output:` field."""
        raise NotImplementedError

    def show(self, value: Any) -> str:
        return str(value)

    def fallback(self, training_targets: Sequence[Any]) -> Any:
        """Return what a missing answer is scored as. None is always wrong."""
        return None

    def score(self, targets: Sequence[Any], predictions: Sequence[Any]) -> float:
        return fmean(y == y_hat for y, y_hat in zip(targets, predictions, strict=True))

    def average(self, values: Sequence[Any], weights: Sequence[float]) -> Any:
        """Merge answers whose weights add up to 1. In a vote, a tie goes to the earliest."""
        votes: defaultdict[Any, float] = defaultdict(float)
        for value, weight in zip(values, weights, strict=True):
            votes[value] += weight
        return max(votes, key=lambda value: round(votes[value], 9))


class Number(Answer, frozen=True):
    kind = "number"
    metric = MSE

    decimals: int = 2  # The learner is asked for this many. What it gives is never rounded.

    def read(self, text: str) -> float:
        return read_number(text)

    def fallback(self, training_targets: Sequence[float]) -> float:
        return fmean(training_targets)

    def score(self, targets: Sequence[float], predictions: Sequence[float]) -> float:
        errors = [y - y_hat for y, y_hat in zip(targets, predictions, strict=True)]
        # Unlike `**` and `fmean`, this overflows to infinity and doesn't raise.
        return sum(error * error for error in errors) / len(errors)

    def average(self, values: Sequence[float], weights: Sequence[float]) -> float:
        return sum(value * weight for value, weight in zip(values, weights, strict=True))


class Integer(Answer, frozen=True):
    """The result of a word problem, which is right or wrong."""

    kind = "integer"

    def read(self, text: str) -> float:
        return read_integer(text)


class Label(Answer, frozen=True):
    kind = "label"

    labels: tuple[int | str, ...] = (0, 1)

    def read(self, text: str) -> int | str:
        return read_label(text, self.labels)


class Probabilities(Answer, frozen=True):
    """A probability for each class. Targets are one-hot, and a tie is wrong."""

    kind = "probabilities"

    classes: int = 2

    def read(self, text: str) -> list[float]:
        return read_probabilities(text, self.classes)

    def show(self, value: Sequence[float]) -> str:
        return str(list(value))

    def score(self, targets: Sequence[Any], predictions: Sequence[Any]) -> float:
        return super().score(list(map(likeliest, targets)), list(map(likeliest, predictions)))

    def average(self, values: Sequence[Sequence[float]], weights: Sequence[float]) -> list[float]:
        return [Number().average(column, weights) for column in zip(*values, strict=True)]


def likeliest(probabilities: Sequence[float] | None) -> int | None:
    if probabilities is None or probabilities.count(top := max(probabilities)) > 1:
        return None
    return probabilities.index(top)
