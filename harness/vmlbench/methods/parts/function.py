"""The proposer that calls a user's function."""

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count as counter
from itertools import zip_longest
from typing import Any, NamedTuple

from vmlbench.asking import ask_for_text
from vmlbench.chat import Image, user
from vmlbench.context import gather
from vmlbench.errors import MethodError
from vmlbench.method import Calls
from vmlbench.methods.learner import DESCRIPTION_TOKENS, estimate_calls
from vmlbench.methods.parts.base import (
    OPTIMIZER_TOKENS,
    Proposal,
    Proposer,
    Review,
    Sampling,
    Tried,
    Workload,
)


class Row(NamedTuple):
    input: str | Image
    prediction: Any  # None where the learner gave no answer.
    target: Any


@dataclass(frozen=True)
class ScoredBatch:
    """A step's examples with the learner's predictions. Iterate over it to get its rows."""

    rows: Sequence[Row]
    score: float  # By the task's metric. NaN if the optimizer asked for no predictions.
    step: int  # From 1.
    given: str  # The task's definition and prior, which the learner sees before the description.
    tried: Sequence[Tried] = ()  # Each description that the holdout has scored, the best first.

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


@dataclass
class FunctionProposer(Proposer):
    """The function's result is journalled, so it may be random, or costly in ways of its own."""

    function: Callable[..., Any]
    asks: int  # The calls that it is expected to make for one description.
    sampling: Sampling
    predicts: bool = True

    def wants_predictions(self, step: int) -> bool:
        return self.predicts

    def templates(self) -> list[str]:
        return ["text_again"] if self.asks else []

    def calls(self, workload: Workload) -> list[Calls]:
        count, batch = self.asks * workload.proposals, workload.batch
        calls = estimate_calls("optimizer", count, batch, DESCRIPTION_TOKENS, OPTIMIZER_TOKENS)
        return [calls] if self.asks else []

    async def propose(self, review: Review, feedback: Sequence[str], count: int) -> list[Proposal]:
        pairs = zip_longest(review.batch, review.predictions)
        answer = review.context.data.answer
        rows = [Row(each.shown, prediction, answer.reference(each.y)) for each, prediction in pairs]
        score = math.nan if review.score is None else review.score
        shown = {"rows": rows, "score": score, "step": review.step, "given": review.given}
        batch = ScoredBatch(rows, score, review.step, review.given, review.tried)

        async def propose_one(number: int) -> Proposal:
            place, inputs = f"update/{review.step}/{number}", [review.description, shown]
            call = partial(self._call, review, batch, place)
            text = await review.context.record(f"{place}/0", inputs, call)
            return Proposal("" if text == review.description else text)

        return await gather(map(propose_one, range(count)))

    async def _call(self, review: Review, batch: ScoredBatch, place: str) -> str:
        from vmlbench.support.sync import Bridge

        numbers, bridge = counter(), Bridge()

        async def ask(*parts: str | Image) -> str:
            request = self.sampling.request(user(*parts), rounds_left=review.rounds_left)
            return await ask_for_text(review.context, f"{place}/ask{next(numbers)}", request)

        def ask_and_wait(*parts: str | Image) -> str:
            return bridge.wait(partial(ask, *parts))

        is_async = inspect.iscoroutinefunction(self.function)
        asking = [ask if is_async else ask_and_wait] if self.asks else []
        call = partial(self.function, review.description, batch, *asking)
        text = await (call() if is_async else bridge.serve(call))
        if not isinstance(text, str | None):
            raise MethodError(
                f"{self.function.__name__} returned {type(text).__name__}. Return the new "
                "description as a str, or None to keep the old one."
            )
        return (text or "").strip()
