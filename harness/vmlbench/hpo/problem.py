"""The data of a tuning task: a space to search, and a way to score a point in it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from vmlbench.chat import Record
from vmlbench.hpo.space import Config, Space
from vmlbench.task import Metric

# A trial with no proposal is wasted, so no share of them can flatter a search.
BEST_ERROR = Metric("best_error", "Best error", is_loss=True, max_unanswered=1)
TEST_ERROR = replace(BEST_ERROR, name="test_error", title="Test error")  # Of a fair search's best.


class TrialError(Exception):
    """A trial raised, its process died or its time ran out. The search goes on."""


class Score(Record, frozen=True):
    error: float  # On all the held-out data.
    validation_error: float  # On one half of it.
    test_error: float  # On the other half.
    cpu_seconds: float = 0.0
    fitted_with: str = ""  # The library, its version and the device.

    @property
    def on_gpu(self) -> bool:
        return self.fitted_with.endswith("cuda")


Evaluate = Callable[[Config, float], Awaitable[Score]]  # From a configuration and a time limit.


class Problem(ABC):
    """Only `digests` and `evaluator`'s function may load data, so a replay needs none."""

    description: str  # What the LLM is told that it tunes.
    score_name: str
    space: Space
    rounds: str | None = None  # The parameter that counts rounds of training, if there is one.

    @property
    @abstractmethod
    def digests(self) -> dict[str, str]: ...

    @abstractmethod
    def draws(self, seed: int) -> Iterator[Config]:
        """Yield the configurations of a random search, without end."""

    @abstractmethod
    def evaluator(self) -> AbstractAsyncContextManager[Evaluate]:
        """Provide a function that returns a score or raises `TrialError`."""
