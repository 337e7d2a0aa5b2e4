"""The data of a tuning task: a space to search, and a way to score a point in it."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, replace

from vmlbench.chat import Record
from vmlbench.hpo.space import Config, Space
from vmlbench.task import Metric

# A trial with no proposal is wasted, so no share of them can flatter a search.
BEST_ERROR = Metric("best_error", "Best error", is_loss=True, max_unanswered=1)
TEST_ERROR = replace(BEST_ERROR, name="test_error", title="Test error")  # Of a fair search's best.


def error_name(metric: Metric) -> str:
    """Name what a search minimises: a loss, or one minus a score."""
    name = metric.name.removeprefix("test_").replace("_", " ")
    if metric.is_loss:
        return name.upper()
    return "error rate" if name == "accuracy" else f"error (1 - {name})"


class TrialError(Exception):
    """A trial raised, its process died or its time ran out. The search goes on."""


class Score(Record, frozen=True):
    error: float  # What a search hears.
    validation_error: float  # What a fair search hears: the error on one half of those rows.
    test_error: float | None = None  # On the other half.
    cpu_seconds: float = 0.0
    fitted_with: str = ""  # The library, its version and the device.

    @property
    def on_gpu(self) -> bool:
        return self.fitted_with.endswith("cuda")


Evaluate = Callable[[Config, float], Awaitable[Score]]  # From a configuration and a time limit.


@dataclass(frozen=True)
class Facts:
    """What a searcher may know of the training rows."""

    rows: int
    columns: int
    classes: int = 0  # 0 in a regression.
    commonest_share: float = 0.0  # Of the rows, those in the largest class.


class Problem(ABC):
    """Only `digests` and `evaluator`'s function may load data, so a replay needs none."""

    description: str  # What the LLM is told that it tunes.
    score_name: str
    space: Space
    rounds: str | None = None  # The parameter that counts rounds of training, if there is one.
    estimator: str = ""  # The name of the tuned class, such as `SVC`, if there is one.
    facts: Facts | None = None
    starts: Sequence[Config] = ()  # The first trials of every search, within its budget.
    # If set, the best configuration is tested after each of these numbers of trials and at the end.
    tested_after: Sequence[int] | None = None

    @property
    @abstractmethod
    def digests(self) -> dict[str, str]: ...

    @abstractmethod
    def draws(self, seed: int) -> Iterator[Config]:
        """Yield the configurations of a random search, without end."""

    @abstractmethod
    def evaluator(self) -> AbstractAsyncContextManager[Evaluate]:
        """Provide a function that returns a score or raises `TrialError`."""

    async def test(self, config: Config, time_limit: float) -> float:
        """Return the error on rows that no search hears of. Call it inside `evaluator`."""
        raise NotImplementedError

    def rounded(self, config: Config) -> Config:
        """Return a sampler's proposal as it is to be tried."""
        return config
