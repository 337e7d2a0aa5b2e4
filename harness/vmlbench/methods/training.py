"""The one VML loop. Every ablation is a setting of it."""

import asyncio
from collections.abc import Sequence

from vmlbench.context import Context, gather
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Outcome
from vmlbench.methods.learner import Learner, scored_test, values
from vmlbench.methods.optimizer import Optimizer, Proposal
from vmlbench.methods.trace import Point, Step, Test, Trace
from vmlbench.methods.vml import VML, tested_steps
from vmlbench.store.journal import Entry


class Training:
    def __init__(self, context: Context[Dataset], settings: VML) -> None:
        self.context, self.settings, self.data = context, settings, context.data
        self.learner = Learner(context, settings)
        self.optimizer = Optimizer(context, settings)
        self.batches = settings.batches(self.data)
        self.description = ""
        self.holdout_score: float | None = None

    async def run(self) -> Outcome:
        tested = tested_steps(len(self.batches), self.context.tests)
        tests: dict[int, asyncio.Task[list[Entry]]] = {}
        steps = []
        try:
            for step in range(len(self.batches) + 1):
                if step:
                    steps.append(await self.train(step))
                if step in tested:  # A test runs beside the next steps and never holds them up.
                    test = self.predict(self.description, f"test/{step}", self.data.test)
                    tests[step] = asyncio.create_task(test)
        except asyncio.CancelledError:
            for task in tests.values():
                task.cancel()
            raise
        finally:
            await asyncio.gather(*tests.values(), return_exceptions=True)
        results = [Test.of(step, self.data, values(task.result())) for step, task in tests.items()]
        trace = Trace(Point.of(self.data.train), Point.of(self.data.test), results, tuple(steps))
        metrics = scored_test(self.data, tests[len(steps)].result())
        if 0 in tests:
            initial = scored_test(self.data, tests[0].result())
            metrics |= {f"initial_{name}": value for name, value in initial.items()}
        return Outcome(metrics, trace)

    async def train(self, step: int) -> Step:
        positions = self.batches[step - 1]
        batch = [self.data.train[position] for position in positions]
        rounds_left = 2 * (len(self.batches) - step) + 2
        replies = await self.predict(self.description, f"train/{step}", batch, rounds_left)
        predictions = values(replies)
        proposals = await self.optimizer.propose(
            step, self.theta(self.description), batch, predictions, rounds_left - 1
        )
        chosen = await self.choose(step, proposals, rounds_left - 1)
        if chosen:
            self.description = chosen.description
            self.optimizer.remember(chosen)
        return Step(
            batch=list(positions),
            predictions=predictions,
            score=self.data.score(batch, predictions),
            reasoning=chosen.reasoning if chosen else "",
            description=self.description,
            kept="" if chosen else "no better" if proposals else "no reply",
            holdout_score=self.holdout_score,
        )

    async def choose(
        self, step: int, proposals: list[Proposal], rounds_left: int
    ) -> Proposal | None:
        """Take the update. With a holdout, take the best, and only if it beats the last one."""
        if not self.settings.holdout:
            return proposals[0] if proposals else None
        holdout = self.data.train[-self.settings.holdout :]
        replies = await gather(
            self.predict(proposal.description, f"holdout/{step}/{n}", holdout, rounds_left)
            for n, proposal in enumerate(proposals)
        )
        sign = -1 if self.data.answer.metric.is_loss else 1
        chosen = None
        for proposal, entries in zip(proposals, replies, strict=True):
            score = self.data.score(holdout, values(entries))
            if self.holdout_score is None or sign * score > sign * self.holdout_score:
                chosen, self.holdout_score = proposal, score
        return chosen

    async def predict(
        self, description: str, place: str, examples: Sequence[Example], rounds_left: int = 0
    ) -> list[Entry]:
        theta = self.theta(description)
        prompt = self.context.render("learner", theta=theta, answer=self.data.answer)
        return await self.learner.predict(prompt, place, examples, rounds_left)

    def theta(self, description: str) -> str:
        """The task's definition, then the prior if any, then the learned text."""
        return "\n".join(filter(None, [self.settings.definition, self.settings.prior, description]))
