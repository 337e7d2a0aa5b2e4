"""The kinds of answer: how each is read from a reply, shown in a prompt and scored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import fmean, quantiles
from typing import Any, ClassVar

from vmlbench.chat import Record
from vmlbench.learning.text_scores import SAME_TEXT, Target, accepted, plain
from vmlbench.parsing.free_text import FIRST_LINE, read_text, undecorated
from vmlbench.parsing.labels import read_label
from vmlbench.parsing.numbers import read_integer, read_number, read_probabilities
from vmlbench.parsing.outputs import read_output
from vmlbench.task import ACCURACY, MSE, Compute, Metric, accuracy, mean_squared_error


class Answer(Record, frozen=True):
    """A kind of answer: how it is shown, read from a reply and scored."""

    kind: ClassVar[str]  # Templates choose their wording by it.
    metric: ClassVar[Metric] = ACCURACY  # The one that `score` computes.
    is_numeric: ClassVar[bool] = False  # A quantity, not a class.
    is_continuous: ClassVar[bool] = False
    end: ClassVar[str] = ""  # A pattern for the start of a reply after which no more is needed.

    def read_reply(self, text: str) -> Any:
        return read_output(text, self.read)

    def read(self, text: str) -> Any:
        """Read the text of an `Output:` field."""
        raise NotImplementedError

    def show(self, value: Any) -> str:
        return str(value)

    def reference(self, target: Any) -> Any:
        """Return the prediction that a target stands for."""
        return target

    def fallback(self, training_targets: Sequence[Any]) -> Any:
        """Return what `score` gets for a missing answer. None is always wrong."""
        return None

    def miss(self, target: Any, training_targets: Sequence[Any]) -> Any:
        """Return what another metric gets for a missing answer: a valid one that knows nothing."""
        return fmean(training_targets) if self.is_numeric else self.fallback(training_targets)

    def score(self, targets: Sequence[Any], predictions: Sequence[Any]) -> float:
        return accuracy(targets, predictions)

    def scorer(self, metric: Metric) -> Compute | None:
        """Return what computes `metric` for this kind of answer, if anything does.

        A subclass's own `score` computes the metric that the subclass names, or else the task's.
        """
        built_in: type[Answer] = next(k for k in type(self).__mro__ if k.__module__ == __name__)
        has_own_score = type(self).score is not built_in.score
        if has_own_score and metric.name == self.metric.name:
            return self.score
        if metric.compute not in (None, built_in.metric.compute):
            return metric.compute
        if metric.name == built_in.metric.name:
            return partial(built_in.score, self)
        return self.score if has_own_score and self.metric is built_in.metric else None

    def constants(self, targets: Sequence[Any]) -> list[Any]:
        """List good constant answers for `targets`, the best by `score` first."""
        by_text = {repr(target): target for target in targets}
        common = [by_text[text] for text, _ in Counter(map(repr, targets)).most_common(100)]
        if not self.is_numeric or len(targets) < 2:
            return common
        spread = [fmean(targets), *quantiles(targets, n=100, method="inclusive")]
        return spread + common if self.is_continuous else common + list(map(round, spread))

    def average(self, values: Sequence[Any], weights: Sequence[float]) -> Any:
        """Merge answers whose weights add up to 1. In a vote, a tie goes to the earliest."""
        votes: defaultdict[Any, float] = defaultdict(float)
        for value, weight in zip(values, weights, strict=True):
            votes[value] += weight
        return max(votes, key=lambda value: round(votes[value], 9))


class Number(Answer, frozen=True):
    """A real number, for regression."""

    kind = "number"
    metric = MSE
    is_numeric = is_continuous = True

    decimals: int = 2  # The learner is asked for this many. What it gives is never rounded.

    def read(self, text: str) -> float:
        return read_number(text)

    def fallback(self, training_targets: Sequence[float]) -> float:
        return fmean(training_targets)

    def score(self, targets: Sequence[float], predictions: Sequence[float]) -> float:
        return mean_squared_error(targets, predictions)

    def average(self, values: Sequence[float], weights: Sequence[float]) -> float:
        return sum(value * weight for value, weight in zip(values, weights, strict=True))


class Integer(Answer, frozen=True):
    """The result of a word problem, which is right or wrong."""

    kind = "integer"
    is_numeric = True

    def read(self, text: str) -> float:
        return read_integer(text)


class Label(Answer, frozen=True):
    """One of a fixed set of classes."""

    kind = "label"

    labels: tuple[int | str, ...] = (0, 1)

    def read(self, text: str) -> int | str:
        return read_label(text, self.labels)

    def miss(self, target: int | str, training_targets: Sequence[Any]) -> int | str | None:
        return next((label for label in self.labels if label != target), None)


class Probabilities(Answer, frozen=True):
    """A probability for each class. Targets are one-hot, and a tie is wrong."""

    kind = "probabilities"

    classes: int = 2

    def read(self, text: str) -> list[float]:
        return read_probabilities(text, self.classes)

    def show(self, value: Sequence[float]) -> str:
        return str(list(value))

    def miss(self, target: Any, training_targets: Sequence[Any]) -> list[float]:
        return [1 / self.classes] * self.classes

    def score(self, targets: Sequence[Any], predictions: Sequence[Any]) -> float:
        return super().score(list(map(likeliest, targets)), list(map(likeliest, predictions)))

    def average(self, values: Sequence[Sequence[float]], weights: Sequence[float]) -> list[float]:
        return [Number().average(column, weights) for column in zip(*values, strict=True)]


class Text(Answer, frozen=True):
    """Free text. A target is one accepted answer, or a list of them whose first is shown."""

    kind = "text"
    metric = SAME_TEXT
    end = FIRST_LINE

    def read_reply(self, text: str) -> str:
        return self.read(read_text(text))

    def read(self, text: str) -> str:
        return undecorated(text)

    def show(self, value: Target) -> str:
        return accepted(value)[0]

    def reference(self, target: Target) -> str:
        return self.show(target)

    def miss(self, target: Target, training_targets: Sequence[Any]) -> str:
        return ""

    def score(self, targets: Sequence[Target], predictions: Sequence[str | None]) -> float:
        assert SAME_TEXT.compute
        return SAME_TEXT.compute(targets, predictions)

    def scorer(self, metric: Metric) -> Compute | None:
        return super().scorer(SAME_TEXT if metric is ACCURACY else metric)

    def constants(self, targets: Sequence[Target]) -> list[str]:
        spellings = {plain(text): text for target in targets for text in accepted(target)}
        keys = (key for target in targets for key in dict.fromkeys(map(plain, accepted(target))))
        return [spellings[key] for key, _ in Counter(keys).most_common(100)]

    def average(self, values: Sequence[str], weights: Sequence[float]) -> str:
        keys = [*map(plain, values)]
        return values[keys.index(super().average(keys, weights))]


def likeliest(probabilities: Sequence[float] | None) -> int | None:
    if probabilities is None or probabilities.count(top := max(probabilities)) > 1:
        return None
    return probabilities.index(top)
