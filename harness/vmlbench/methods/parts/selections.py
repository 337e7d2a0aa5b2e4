"""The part that decides how many candidates a step asks for, and which one it takes."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from vmlbench.context import gather
from vmlbench.learning.dataset import Dataset, Example, Rank
from vmlbench.methods.parts.base import Proposal, Tried
from vmlbench.methods.trace import Step

# Predicts with the description of the candidate that has this number.
Try = Callable[[int, Sequence[Example]], Awaitable[list[Any]]]


class Selection(ABC):
    held_out = 0  # Training examples that no batch may hold. Each candidate is tried on them.
    score: float | None = None  # Of the description, on those examples.

    @abstractmethod
    def candidates(self, is_last_step: bool) -> int: ...

    @abstractmethod
    def choose(
        self, data: Dataset, proposals: Sequence[Proposal], predict: Try
    ) -> AsyncIterator[Proposal]:
        """Yield a candidate as soon as it is the best, since a budget may end the step."""

    @property
    def tried(self) -> list[Tried]:
        return []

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
    ) -> AsyncIterator[Proposal]:
        if proposals:
            yield proposals[0]


@dataclass
class Holdout(Selection):
    """Takes the best candidate, and only if it beats the description on held-out examples."""

    held_out: int = field()
    count: int
    patience: int
    in_turn: bool = False  # Try one candidate at a time, so that a budget ends with a choice.
    _rank: Rank | None = field(default=None, init=False)
    _tried: dict[str, tuple[Rank, float]] = field(default_factory=dict, init=False)

    @property
    def tried(self) -> list[Tried]:
        ranked = sorted(self._tried.items(), key=lambda item: item[1][0])
        return [Tried(description, score) for description, (_, score) in ranked]

    def candidates(self, is_last_step: bool) -> int:
        return self.count

    async def choose(
        self, data: Dataset, proposals: Sequence[Proposal], predict: Try
    ) -> AsyncIterator[Proposal]:
        holdout = data.split(self.held_out)[1]
        changes = [n for n, proposal in enumerate(proposals) if proposal.text]
        for group in [[n] for n in changes] if self.in_turn else [changes]:
            answers = zip(group, await gather(predict(n, holdout) for n in group), strict=True)
            better = [n for n, each in answers if self._takes(data, proposals[n], each)]
            if better:
                yield proposals[better[-1]]

    def _takes(self, data: Dataset, proposal: Proposal, predictions: Sequence[Any]) -> bool:
        """Note a candidate's predictions for the holdout, and tell whether they are the best."""
        holdout = data.split(self.held_out)[1]
        rank = data.rank(holdout, predictions, proposal.constants)
        score = data.score(holdout, predictions)
        self._tried.setdefault(proposal.description, (rank, score))
        if self._rank is not None and not rank < self._rank:
            return False
        self._rank, self.score = rank, score
        return True

    def has_settled(self, steps: Sequence[Step]) -> bool:
        """With `patience`, training ends once the holdout has no error or stops improving."""
        if not (self.patience and steps and self._rank):
            return False
        is_perfect = not (self._rank.failed or self._rank.error)
        stalled = sum(bool(step.kept) for step in steps[-self.patience :])
        return is_perfect or stalled == self.patience
