"""The one VML loop. Every ablation is a setting of it."""

import asyncio
from collections.abc import Sequence
from functools import partial

from vmlbench.context import Context, gather
from vmlbench.formulas.modelling import Modeller
from vmlbench.learning.dataset import Dataset, Example, Rank, unanswered
from vmlbench.method import Outcome
from vmlbench.methods.formula import FormulaOptimizer
from vmlbench.methods.learner import Learner, boundary, scored_test, values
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
        learned_from, self.holdout = self.data.split(settings.holdout)
        self.modeller = Modeller(context, learned_from) if settings.formula else None
        self.optimizer = (
            FormulaOptimizer(context, settings, self.modeller)
            if self.modeller
            else Optimizer(context, settings)
        )
        self.batches = settings.batches(self.data)
        self.description = ""
        self.holdout_score: float | None = None
        self.rank: Rank | None = None  # Of the description, on the holdout.
        self.steps: list[Step] = []
        self.proposals: list[Proposal] = []  # Of the latest step.
        self.tests: dict[int, asyncio.Task[list[Entry]]] = {}

    async def run(self) -> Outcome:
        data = self.data
        tested = self.settings.tested_steps(data, self.context.tests)
        try:
            for step in range(len(self.batches) + 1):
                if step:
                    self.steps.append(await self.train(step))
                predict = partial(self.predict, step, self.description)
                # A test runs beside the next steps and never holds them up.
                if step in tested or (tested and self.has_settled):
                    self.tests[step] = asyncio.create_task(predict(f"test/{step}", data.test))
                if self.has_settled:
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

    @property
    def has_settled(self) -> bool:
        """With `patience`, training ends once the holdout has no error or stops improving."""
        patience = self.settings.patience
        recent = self.steps[max(0, self.settings.prior_step - 1) :][-patience:]
        if not (patience and recent and self.rank):
            return False
        is_perfect = not (self.rank.failed or self.rank.error)
        return is_perfect or sum(bool(step.kept) for step in recent) == patience

    async def train(self, step: int) -> Step:
        positions, settings = self.batches[step - 1], self.settings
        batch = [self.data.train[position] for position in positions]
        steps_left, description = len(self.batches) - step, self.description
        rounds_left = (2 + len(FEEDBACK) * settings.indirect) * (steps_left + 1)
        replies = await self.predict(step, description, f"train/{step}", batch, rounds_left)
        predictions, theta = values(replies), self.theta(step, description)
        score = self.data.score(batch, predictions)
        review = Review(step, theta, description, batch, predictions, score, rounds_left - 1)
        feedback = await self.optimizer.feedback(review)
        samples = settings.samples(last_step=not steps_left)
        self.proposals = await self.optimizer.propose(review, feedback, samples)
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
        if not (holdout := self.holdout):
            return self.proposals[0] if self.proposals else None
        replies = await gather(
            self.predict(step, proposal.description, f"holdout/{step}/{n}", holdout, rounds_left)
            for n, proposal in enumerate(self.proposals)
        )
        chosen = None
        for proposal, entries in zip(self.proposals, replies, strict=True):
            score = self.data.score(holdout, values(entries))
            rank = self.data.rank(holdout, values(entries), proposal.constants)
            if self.rank is None or rank < self.rank:
                chosen, self.holdout_score, self.rank = proposal, score, rank
        return chosen

    async def predict(
        self,
        step: int,
        description: str,
        place: str,
        examples: Sequence[Example],
        rounds_left: int = 0,
    ) -> list[Entry]:
        if self.modeller:
            return await self.modeller.predict(description, place, examples)
        prompt = self.learner.prompt(self.theta(step, description))
        return await self.learner.predict(prompt, place, examples, rounds_left)

    def theta(self, step: int, description: str) -> str:
        return self.settings.theta(description, with_prior=self.settings.has_prior(step))

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        for step, prefix in ((len(self.steps), ""), (0, "initial_")):
            if step in self.tests:
                metrics |= scored_test(self.data, self.tests[step].result(), prefix)
        name = self.data.metric.name.removeprefix("test_")
        epoch = len(self.settings.epoch(self.data))
        # The first step's batch is scored before anything is learned.
        for part, steps in (("train", self.steps[-epoch:]), ("early_train", self.steps[1:epoch])):
            if steps:
                metrics[f"{part}_{name}"] = sum((step.score or 0) / len(steps) for step in steps)
                predictions = [each for step in steps for each in step.predictions]
                metrics[f"{part}_unanswered"] = unanswered(predictions)
        return metrics | {"description_words": count_words(self.description)}
