"""The one VML loop. Every ablation is a choice of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example, unanswered
from vmlbench.method import Outcome
from vmlbench.methods.budget import BudgetSpent
from vmlbench.methods.learner import LearnerMethod, boundary, scored_test, values
from vmlbench.methods.parts.base import Proposal, Proposer, Review
from vmlbench.methods.parts.merges import Merge
from vmlbench.methods.parts.predictors import Predictor, Query
from vmlbench.methods.parts.selections import Selection
from vmlbench.methods.supervised import trace_of
from vmlbench.methods.trace import NO_REPLY, Step, Test
from vmlbench.parsing import count_words
from vmlbench.store.journal import Entry

if TYPE_CHECKING:
    from asyncio import Task


@dataclass(frozen=True)
class Parts:
    """They remember a run's course, so each run has its own."""

    predictor: Predictor
    proposer: Proposer
    merge: Merge
    selection: Selection


@dataclass(frozen=True)
class Schedule:
    batches: Sequence[range]  # For each step, as positions in the training set.
    epoch: int  # In steps.
    tested: set[int]  # The steps after which the description is tested. 0 is before training.
    prior_step: int


class Training:
    def __init__(
        self, context: Context[Dataset], settings: LearnerMethod, parts: Parts, schedule: Schedule
    ) -> None:
        self.context, self.settings, self.parts, self.schedule = context, settings, parts, schedule
        self.data = settings.reduced(context.data)
        self.description = ""
        self.steps: list[Step] = []
        self.proposals: list[Proposal] = []  # Of the latest step.
        self.tests: dict[int, Task[list[Entry]]] = {}

    async def run(self) -> Outcome:
        import asyncio

        data, schedule = self.data, self.schedule
        try:
            for planned in range(len(schedule.batches) + 1):
                is_spent = bool(planned) and not await self.train(planned)
                step = len(self.steps)
                predict = partial(self.predict, step, self.description)
                with_prior = self.steps[max(0, schedule.prior_step - 1) :]
                has_ended = is_spent or self.parts.selection.has_settled(with_prior)
                is_tested = step in schedule.tested or (schedule.tested and has_ended)
                # A test runs beside the next steps and never holds them up.
                if is_tested and step not in self.tests:
                    self.tests[step] = asyncio.create_task(predict(f"test/{step}", data.test))
                if has_ended:
                    break
            grid = await boundary(self.context, predict, step)
        except asyncio.CancelledError:
            for task in self.tests.values():
                task.cancel()
            raise
        finally:
            await asyncio.gather(*self.tests.values(), return_exceptions=True)
        tests = [Test.of(step, data, values(task.result())) for step, task in self.tests.items()]
        return Outcome(self.metrics(), trace_of(data, tests, steps=tuple(self.steps), grid=grid))

    async def train(self, step: int) -> bool:
        """Return False if the budget ran out. The step then counts only if it took a candidate."""
        try:
            await self._step(step)
        except BudgetSpent:
            return False
        return True

    async def _step(self, step: int) -> None:
        proposer, selection = self.parts.proposer, self.parts.selection
        review = await self.review(step)
        feedback = await proposer.feedback(review)
        self.proposals = await self.propose(review, feedback)

        async def try_candidate(number: int, examples: Sequence[Example]) -> list[Any]:
            text, place = self.proposals[number].description, f"holdout/{step}/{number}"
            return values(await self.predict(step, text, place, examples, review.rounds_left))

        def note(chosen: Proposal | None) -> None:
            self.steps[step - 1 :] = [
                Step(
                    batch=list(self.schedule.batches[step - 1]) if review.predictions else [],
                    predictions=list(review.predictions),
                    score=review.score,
                    reasoning=chosen.reasoning if chosen else "",
                    description=self.description,
                    kept=_why_kept(self.proposals, chosen),
                    holdout_score=selection.score,
                    feedback=feedback,
                )
            ]

        chosen = None
        async for chosen in selection.choose(self.data, self.proposals, try_candidate):
            if chosen.description != self.description:
                self.context.description_changed(step, chosen.description)
            proposer.remember(chosen)
            self.description = chosen.description
            note(chosen)
        self.context.step_ended(step, review.score)
        note(chosen)

    async def review(self, step: int) -> Review:
        """Predict and score the step's batch."""
        data, batches, description = self.data, self.schedule.batches, self.description
        batch = [data.train[position] for position in batches[step - 1]]
        rounds_left = (2 + self.parts.proposer.feedback_rounds) * (len(batches) - step + 1)
        replies = []
        if self.parts.proposer.wants_predictions(step):
            replies = await self.predict(step, description, f"train/{step}", batch, rounds_left)
        return Review(
            context=self.context,
            step=step,
            theta=self.theta(step, description),
            description=description,
            prior=self.settings.prior if step >= self.schedule.prior_step else "",
            training_set=data.split(self.parts.selection.held_out)[0],
            batch=batch,
            predictions=values(replies),
            score=data.score(batch, values(replies)) if replies else None,
            tried=self.parts.selection.tried,
            rounds_left=rounds_left - 1,
        )

    async def propose(self, review: Review, feedback: Sequence[str]) -> list[Proposal]:
        """Return the step's candidates, each with the description that it leads to."""
        parts = self.parts
        if len(feedback) < parts.proposer.feedback_rounds:
            return []
        count = parts.selection.candidates(review.step == len(self.schedule.batches))
        both: list[Any] = await gather(
            [parts.proposer.propose(review, feedback, count), parts.merge.kept(review)]
        )
        proposals, kept = both
        return [_merged(proposal, kept, review.description) for proposal in proposals]

    async def predict(
        self,
        step: int,
        description: str,
        place: str,
        examples: Sequence[Example],
        rounds_left: int = 0,
    ) -> list[Entry]:
        query = Query(self.theta(step, description), description, place, examples, rounds_left)
        return await self.parts.predictor.predict(self.context, query)

    def theta(self, step: int, description: str) -> str:
        return self.settings.theta(description, with_prior=step >= self.schedule.prior_step)

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for step, prefix in ((len(self.steps), ""), (0, "initial_")):
            if step in self.tests:
                metrics |= scored_test(self.data, self.tests[step].result(), prefix)
        name, epoch = self.data.metric.name.removeprefix("test_"), self.schedule.epoch
        # The first step's batch is scored before anything is learned.
        for part, steps in (("train", self.steps[-epoch:]), ("early_train", self.steps[1:epoch])):
            if steps := [step for step in steps if step.predictions]:
                metrics[f"{part}_{name}"] = sum((step.score or 0) / len(steps) for step in steps)
                predictions = [each for step in steps for each in step.predictions]
                metrics[f"{part}_unanswered"] = unanswered(predictions)
        return metrics | {"description_words": count_words(self.description)}


def _merged(proposal: Proposal, kept: str, old: str) -> Proposal:
    if not proposal.text:
        return replace(proposal, description=old)
    new = proposal.description or proposal.text
    return replace(proposal, description=f"{kept}\n{new}" if kept else new)


def _why_kept(proposals: Sequence[Proposal], chosen: Proposal | None) -> str:
    if chosen:
        return "" if chosen.text else "no change wanted"
    if not proposals:
        return NO_REPLY
    return "no better" if any(proposal.text for proposal in proposals) else "no change wanted"
