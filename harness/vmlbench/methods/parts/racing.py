"""The selection that drops weak candidates after a few examples."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from vmlbench.context import gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.methods.parts.base import Proposal
from vmlbench.methods.parts.selections import Holdout, Try

FIRST_ROUND = 4  # Examples. Each later round doubles them.


@dataclass
class Race(Holdout):
    """After each round the worse half of the candidates drops out.

    So does any that trails the description on the same examples, or after the first round fails
    to lead it. The last one left is taken if it beats the description on the whole holdout.
    """

    _answers: dict[int, Any] = field(default_factory=dict, init=False)  # The description's.
    _seen: set[str] = field(default_factory=set, init=False)

    async def choose(
        self, data: Dataset, proposals: Sequence[Proposal], predict: Try
    ) -> AsyncIterator[Proposal]:
        holdout, running = data.split(self.held_out)[1], self._new(proposals)
        order, size = self._order(data, holdout), FIRST_ROUND
        while running:
            positions = order[:size]
            examples = [holdout[n] for n in positions]
            answers = await gather(predict(number, examples) for number in running)
            by_number = dict(zip(running, answers, strict=True))
            if size >= len(holdout):
                for number, predictions in by_number.items():
                    answered = dict(sorted(zip(positions, predictions, strict=True)))
                    if self._takes(data, proposals[number], [*answered.values()]):
                        self._answers = answered
                        yield proposals[number]
                return
            ranks = {number: data.rank(examples, each) for number, each in by_number.items()}
            running = sorted(running, key=ranks.__getitem__)[: (len(running) + 1) // 2]
            if self._answers:
                bar = data.rank(examples, [self._answers[n] for n in positions])
                may_tie = size == FIRST_ROUND
                running = [n for n in running if ranks[n] < bar or (may_tie and ranks[n] == bar)]
            else:  # Until there is a description, the leader is better than none.
                yield proposals[running[0]]
            size *= 2

    def _new(self, proposals: Sequence[Proposal]) -> list[int]:
        numbers = []
        for number, proposal in enumerate(proposals):
            if proposal.text and proposal.description not in self._seen:
                self._seen.add(proposal.description)
                numbers.append(number)
        return numbers

    def _order(self, data: Dataset, holdout: Sequence[Example]) -> list[int]:
        """Take the description's worst and best examples by turns.

        A few then show both whether a candidate mends anything and whether it breaks anything.
        """
        if not self._answers:
            return [*range(len(holdout))]
        ranked = sorted(self._answers, key=lambda n: data.rank([holdout[n]], [self._answers[n]]))
        by_turns = zip(reversed(ranked), ranked, strict=True)
        return [*dict.fromkeys(n for pair in by_turns for n in pair)]
