"""What the parts of the loop have in common, and what they hand to each other."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vmlbench.chat import Hints, Message, Request
from vmlbench.context import Context
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls

OPTIMIZER_TOKENS = 450  # The length of a reply: a guess, for estimates.


@dataclass(frozen=True)
class Workload:
    """The size of a run, from which each part counts its calls."""

    data: Dataset
    batch: Sequence[Example]  # The first.
    steps: int
    proposals: int
    predictions: int


class Part:
    def templates(self) -> list[str]:
        """Name the templates that the part renders, without their set."""
        return []

    def calls(self, workload: Workload) -> list[Calls]:
        return []


class Tried(NamedTuple):
    description: str
    score: float


@dataclass(frozen=True)
class Review:
    """What there is to learn from at one step."""

    context: Context[Dataset]
    step: int
    theta: str
    description: str  # The learned part of `theta`.
    prior: str  # The part that is given, once its step has come.
    training_set: Sequence[Example]  # Without what is held out.
    batch: Sequence[Example]
    predictions: Sequence[Any]  # Empty if the proposer wanted none.
    score: float | None
    tried: Sequence[Tried]  # The descriptions that were scored on the whole holdout, best first.
    rounds_left: int

    @property
    def given(self) -> str:
        """The task's definition and prior."""
        return self.theta.removesuffix(self.description).strip()


@dataclass(frozen=True)
class Proposal:
    text: str  # What the optimizer wrote. Empty if it wants no change.
    description: str = ""  # What it leads to, after any fitting and the merge.
    reasoning: str = ""
    conversation: tuple[Message, ...] = ()  # With the optimizer, up to and with its reply.
    constants: int = 0  # Of a formula.


class Proposer(Part, ABC):
    """Turns the review of a step into candidates for the next description."""

    feedback_rounds = 0  # Serial calls before it can propose.

    def wants_predictions(self, step: int) -> bool:
        """Tell whether the learner must predict the step's batch."""
        return True

    async def feedback(self, review: Review) -> tuple[str, ...]:
        """Return a text for each of those rounds, or fewer if one fails."""
        return ()

    @abstractmethod
    async def propose(self, review: Review, feedback: Sequence[str], count: int) -> list[Proposal]:
        """Sample `count` candidates, and leave out those that can't be used."""

    def remember(self, proposal: Proposal) -> None:
        """Learn which candidate was taken."""


@dataclass(frozen=True)
class Sampling:
    """How the optimizer's model is called."""

    tokens: int
    temperature: float

    def request(self, *messages: Message, rounds_left: int) -> Request:
        return Request(messages, self.tokens, self.temperature, hints=Hints(rounds_left))
