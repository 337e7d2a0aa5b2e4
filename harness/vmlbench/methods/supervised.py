"""What all methods for a `Dataset` share, whether or not they call a model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Annotated, Any

from pydantic import Field

from vmlbench.learning.dataset import Dataset
from vmlbench.method import Earlier, Method
from vmlbench.methods.trace import Point, Test, Trace

HoldoutShare = Annotated[
    float,
    Earlier(0.0),
    Field(ge=0, lt=1, description="If not 0, the holdout is at most this share of the examples."),
]


def held_out(data: Dataset, holdout: int, share: float) -> int:
    return min(holdout, max(1, int(share * len(data.train)))) if share else holdout


class SupervisedMethod(Method, frozen=True):
    train_size: int = Field(default=0, ge=0, description="If not 0, train on only this many.")
    test_size: int = Field(default=0, ge=0, description="If not 0, test on only this many.")

    def reduced(self, data: Dataset) -> Dataset:
        """Keep the first training examples, and the same test examples for every seed."""
        if type(self).run.__module__.startswith(f"{__package__}."):
            data.check_metric()  # A method from elsewhere may compute the metric itself.
        size = min(self.test_size or len(data.test), len(data.test))
        kept = sorted(Random(0).sample(range(len(data.test)), size))
        train = data.train[: self.train_size or None]
        return replace(data, train=train, test=[data.test[n] for n in kept])

    def narrate(self, details: Any) -> Iterable[str]:
        return Trace.read(details).narrate(self.given)

    @property
    def given(self) -> str:
        """What the method is told before it sees an example."""
        return ""


def trace_of(data: Dataset, tests: Sequence[Test], **rest: Any) -> Trace:
    return Trace(Point.of(data.train), Point.of(data.test), list(tests), **rest)
