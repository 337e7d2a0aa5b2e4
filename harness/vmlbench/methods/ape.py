"""Automatic Prompt Engineer (Zhou et al.): sample an instruction from each batch, keep the best."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from random import Random
from statistics import fmean
from typing import Annotated, Literal, Self

from pydantic import Field

from vmlbench.asking import ask_for_text, ask_logprob
from vmlbench.chat import Capability, Hints, Request, user
from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example, Rank
from vmlbench.method import Calls, Earlier, Outcome
from vmlbench.methods.budget import BudgetSpent
from vmlbench.methods.learner import Learner, LearnerMethod, estimate_calls, values
from vmlbench.methods.trace import Candidate
from vmlbench.parsing import count_words


class APE(LearnerMethod, frozen=True):
    name = "ape"

    batch_size: int = Field(
        default=5, ge=1, description="Examples behind each instruction, and examples that score it."
    )
    candidates: Annotated[int, Earlier(0)] = Field(
        default=0, ge=0, le=100_000, description="If not 0, so many instructions, not one a batch."
    )
    judges: Annotated[int, Earlier(0)] = Field(
        default=0, ge=0, description="If not 0, so many examples score them, not a batch."
    )
    optimizer_temperature: float = Field(
        default=0.7, ge=0, le=2, description="The optimizer's sampling temperature."
    )
    instruction_tokens: int = Field(
        default=50, ge=1, description="An instruction is cut off at this length."
    )
    ranking: Literal["likelihood", "training_score"] = Field(
        default="likelihood", description="What picks the best instruction."
    )

    def adapted(self, capabilities: Mapping[str, frozenset[Capability]]) -> Self:
        method = super().adapted(capabilities)
        if "prompt_logprobs" in capabilities["learner"]:
            return method
        return method.model_copy(update={"ranking": "training_score"})

    def templates(self) -> list[str]:
        scoring = ["ape_score"] * (self.ranking == "likelihood")
        return super().templates() + self.in_prompt_set("learner", "ape", "text_again", *scoring)

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        data = self.reduced(data)
        count, tokens = self._count(data), self.instruction_tokens
        scorings = count * self._judges(data)
        scoring = self.learner_calls(scorings, data.train[:1])
        if self.ranking == "likelihood":
            scoring = estimate_calls("learner", scorings, data.train[:1], tokens, 1)
            scoring = scoring.needing("prompt_logprobs")
        return [
            estimate_calls("optimizer", count, data.train[: self.batch_size], 0, tokens),
            scoring,
            self.learner_calls(len(data.test), data.test[:1]),
        ]

    async def run(self, context: Context[Dataset]) -> Outcome:
        data, learner = self.reduced(context.data), Learner(context, self)
        # Every candidate is scored on the same examples, so that their ranks compare.
        judges = Random(context.seed_at("score")).sample(data.train, self._judges(data))
        scored: list[tuple[Rank, Candidate]] = []

        async def candidate(number: int) -> tuple[Rank, Candidate] | None:
            batch = self._batch(context, data, number)
            text = await self._propose(context, f"propose/{number}", batch)
            if not text or any(text == each.description for _, each in scored):
                return None
            rank, score = await self._score(learner, data, f"score/{number}", text, judges)
            return rank, Candidate(text, score)

        numbers = range(1, self._count(data) + 1)
        if not self.training_budget:
            scored += filter(None, await gather(map(candidate, numbers)))
        else:  # One at a time, so that there is a best one whenever the budget ends.
            with suppress(BudgetSpent):
                for number in numbers:
                    new = await candidate(number)
                    if new and all(new[0] < rank for rank, _ in scored):
                        context.description_changed(number, new[1].description)
                    context.step_ended(number, new[1].score if new else None)
                    scored += filter(None, [new])
        ranked = [each for _, each in sorted(scored, key=itemgetter(0))]
        best = ranked[0].description if ranked else ""
        tested = await learner.test(self.theta(best), candidates=tuple(ranked))
        return Outcome({**tested.metrics, "description_words": count_words(best)}, tested.details)

    def _count(self, data: Dataset) -> int:
        return self.candidates or math.ceil(len(data.train) / self.batch_size)

    def _judges(self, data: Dataset) -> int:
        return min(self.judges or self.batch_size, len(data.train))

    def _batch(self, context: Context[Dataset], data: Dataset, number: int) -> Sequence[Example]:
        """Take the training set in order, and after that draw from it."""
        size = min(self.batch_size, len(data.train))
        batch = data.train[(number - 1) * size : number * size]
        return batch or Random(context.seed_at(f"batch/{number}")).sample(data.train, size)

    async def _propose(
        self, context: Context[Dataset], place: str, batch: Sequence[Example]
    ) -> str:
        examples = [(example.shown, context.data.answer.show(example.y)) for example in batch]
        prompt = user(*context.render("ape", examples=examples, prior=self.prior))
        request = Request(
            (prompt,), self.instruction_tokens, self.optimizer_temperature, hints=Hints(2)
        )
        return await ask_for_text(context, place, request, may_be_cut=True)

    async def _score(
        self, learner: Learner, data: Dataset, place: str, text: str, judges: Sequence[Example]
    ) -> tuple[Rank, float]:
        if self.ranking == "training_score":
            replies = await learner.predict(learner.prompt(self.theta(text)), place, judges, 1)
            return data.rank(judges, values(replies)), data.score(judges, values(replies))
        context = learner.context

        async def logprob(n: int, example: Example) -> float:
            prompt = user(*context.render("ape_score", instruction=text, input=example.shown))
            target = data.answer.show(example.y)
            return await ask_logprob(context, "learner", f"{place}/{n}", (prompt,), target)

        likelihood = fmean(await gather(logprob(*numbered) for numbered in enumerate(judges)))
        return Rank(False, -likelihood, 0), likelihood
