"""The part that decides how many candidates a step asks for, and which one it takes."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from vmlbench.context import gather
from vmlbench.learning.dataset import Dataset, Example, Rank
from vmlbench.methods.parts.base import Proposal
from vmlbench.methods.trace import Step

# Predicts with the description of the candidate that has this number.
Try = Callable[[int, Sequence[Example]], Awaitable[list[Any]]]


class Selection(ABC):
    held_out = 0  # Training examples that no batch may hold. Each candidate is tried on them.
    score: float | None = None  # Of the description, on those examples.

    @abstractmethod
    def candidates(self, is_last_step: bool) -> int: ...

    @abstractmethod
    async def choose(
        self, data: Dataset, proposals: Sequence[Proposal], predict: Try
    ) -> Proposal | None: ...

    def has_settled(self, steps: Sequence[Step]) -> bool:
        """Tell whether training may end after these steps."""
        return False


@dataclass
class Always(Selection):
    """Takes every update, as the paper does."""

    last_candidates: int = 1  # An ensemble wants more from the last step.

    def candidates(self, is_last_step: bool) -> int:
        return self.last_candidates if is_last_step else 1

    async def choose(
        self, data: Dataset, proposals: Sequence[Proposal], predict: Try
    ) -> Proposal | None:
        return proposals[0] if proposals else None


@dataclass
class Holdout(Selection):
    """Takes the best candidate, and only if it beats the description on held-out examples."""

    held_out: int = field()
    count: int
    patience: int
    _rank: Rank | None = field(default=None, init=False)

    def candidates(self, is_last_step: bool) -> int:
        return self.count

    async def choose(
        self, data: Dataset, proposals: Sequence[Proposal], predict: Try
    ) -> Proposal | None:
        holdout, chosen = data.split(self.held_out)[1], None
        changes = {n: proposal for n, proposal in enumerate(proposals) if proposal.text}
        answers = await gather(predict(n, holdout) for n in changes)
        for proposal, predictions in zip(changes.values(), answers, strict=True):
            rank = data.rank(holdout, predictions, proposal.constants)
            if self._rank is None or rank < self._rank:
                chosen, self._rank, self.score = proposal, rank, data.score(holdout, predictions)
        return chosen

    def has_settled(self, steps: Sequence[Step]) -> bool:
        """With `patience`, training ends once the holdout has no error or stops improving."""
        if not (self.patience and steps and self._rank):
            return False
        is_perfect = not (self._rank.failed or self._rank.error)
        stalled = sum(bool(step.kept) for step in steps[-self.patience :])
        return is_perfect or stalled == self.patience
