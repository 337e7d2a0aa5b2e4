"""The one VML loop. Every ablation is a setting of it."""

import asyncio
from collections.abc import Sequence

from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Outcome
from vmlbench.methods.learner import Learner, scored_test, values
from vmlbench.methods.optimizer import Optimizer, Proposal, Review
from vmlbench.methods.supervised import trace_of
from vmlbench.methods.trace import Step, Test
from vmlbench.methods.vml import FEEDBACK, VML
from vmlbench.parsing import count_words
from vmlbench.store.journal import Entry


class Training:
    def __init__(self, context: Context[Dataset], settings: VML) -> None:
        self.context, self.settings, self.data = context, settings, settings.reduced(context.data)
        self.learner = Learner(context, settings)
        self.optimizer = Optimizer(context, settings)
        self.batches = settings.batches(self.data)
        self.description = ""
        self.holdout_score: float | None = None
        self.steps: list[Step] = []
        self.proposals: list[Proposal] = []  # Of the latest step.
        self.tests: dict[int, asyncio.Task[list[Entry]]] = {}

    async def run(self) -> Outcome:
        data, last = self.data, len(self.batches)
        tested = self.settings.tested_steps(data, self.context.tests)
        try:
            for step in range(last + 1):
                if step:
                    self.steps.append(await self.train(step))
                if step in tested:  # A test runs beside the next steps and never holds them up.
                    test = self.predict(self.theta(step), f"test/{step}", data.test)
                    self.tests[step] = asyncio.create_task(test)
            grid = await self.learner.boundary(self.learner.prompt(self.theta(last)), last)
        except asyncio.CancelledError:
            for task in self.tests.values():
                task.cancel()
            raise
        finally:
            await asyncio.gather(*self.tests.values(), return_exceptions=True)
        tests = [Test.of(step, data, values(task.result())) for step, task in self.tests.items()]
        return Outcome(self.metrics(), trace_of(data, tests, steps=tuple(self.steps), grid=grid))

    async def train(self, step: int) -> Step:
        positions, settings = self.batches[step - 1], self.settings
        batch = [self.data.train[position] for position in positions]
        steps_left, theta = len(self.batches) - step, self.theta(step)
        rounds_left = (2 + len(FEEDBACK) * settings.indirect) * (steps_left + 1)
        predictions = values(await self.predict(theta, f"train/{step}", batch, rounds_left))
        score = self.data.score(batch, predictions)
        review = Review(step, theta, batch, predictions, score, rounds_left - 1)
        feedback = await self.optimizer.feedback(review)
        self.proposals = await self.optimizer.propose(
            review, feedback, self.description, settings.samples(last_step=not steps_left)
        )
        chosen = await self.choose(step, rounds_left - 1)
        if chosen:
            self.description = chosen.description
            self.optimizer.remember(chosen)
        return Step(
            batch=list(positions),
            predictions=predictions,
            score=score,
            reasoning=chosen.reasoning if chosen else "",
            description=self.description,
            kept="" if chosen else "no better" if self.proposals else "no reply",
            holdout_score=self.holdout_score,
            feedback=tuple(feedback),
        )

    async def choose(self, step: int, rounds_left: int) -> Proposal | None:
        """Take the update. With a holdout, take the best, and only if it beats the last one."""
        if not self.settings.holdout:
            return self.proposals[0] if self.proposals else None
        holdout = self.data.train[-self.settings.holdout :]
        replies = await gather(
            self.predict(self.theta(step, proposal), f"holdout/{step}/{n}", holdout, rounds_left)
            for n, proposal in enumerate(self.proposals)
        )
        sign = -1 if self.data.answer.metric.is_loss else 1
        chosen = None
        for proposal, entries in zip(self.proposals, replies, strict=True):
            score = self.data.score(holdout, values(entries))
            if self.holdout_score is None or sign * score > sign * self.holdout_score:
                chosen, self.holdout_score = proposal, score
        return chosen

    async def predict(
        self, theta: str, place: str, examples: Sequence[Example], rounds_left: int = 0
    ) -> list[Entry]:
        return await self.learner.predict(self.learner.prompt(theta), place, examples, rounds_left)

    def theta(self, step: int, proposal: Proposal | None = None) -> str:
        description = proposal.description if proposal else self.description
        return self.settings.theta(description, with_prior=step >= self.settings.prior_step)

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for step, prefix in ((len(self.steps), ""), (0, "initial_")):
            if step in self.tests:
                metrics |= scored_test(self.data, self.tests[step].result(), prefix)
        name = self.data.answer.metric.name.replace("test_", "train_")
        epoch = len(self.settings.epoch(self.data))
        # The first step's batch is scored before anything is learned.
        for key, steps in ((name, self.steps[-epoch:]), (f"early_{name}", self.steps[1:epoch])):
            if steps:
                metrics[key] = sum((step.score or 0) / len(steps) for step in steps)
        return metrics | {"description_words": count_words(self.description)}
