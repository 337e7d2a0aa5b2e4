"""Verbalized machine learning: a learner applies a description, and an optimizer rewrites it."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from vmlbench.context import Context
from vmlbench.errors import UsageError
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls, Earlier, Outcome
from vmlbench.methods.learner import LearnerMethod, tested_grid
from vmlbench.methods.parts.base import Proposer, Sampling, Workload
from vmlbench.methods.parts.concise import ConciseProposer
from vmlbench.methods.parts.merges import Append, Merge, Rewrite, Summarize
from vmlbench.methods.parts.predictors import Predictor, PromptedPredictor, Query
from vmlbench.methods.parts.prompted import DirectProposer, IndirectProposer, Steering
from vmlbench.methods.parts.racing import Race
from vmlbench.methods.parts.selections import Always, Holdout, Selection
from vmlbench.methods.supervised import HoldoutShare, held_out
from vmlbench.methods.training import Parts, Schedule, Training
from vmlbench.store.journal import Entry


class VML(LearnerMethod, frozen=True):
    """A learner applies a description to each batch, and an optimizer then rewrites it."""

    name = "vml"

    epochs: int = Field(default=2, ge=1, le=1000, description="Passes over the training set.")
    steps: int = Field(default=0, ge=0, le=100_000, description="If not 0, it replaces `epochs`.")
    batch_size: int = Field(default=10, ge=1, description="Examples in one step.")
    history: int = Field(default=1, ge=0, description="Earlier exchanges that the optimizer sees.")
    optimizer_temperature: float = Field(
        default=0.7, ge=0, le=2, description="The optimizer's sampling temperature."
    )
    optimizer_tokens: int = Field(
        default=4096, ge=1, description="The longest reply of the optimizer."
    )
    candidates: int = Field(
        default=1, ge=1, le=1000, description="Descriptions sampled at each step."
    )
    holdout: int = Field(
        default=0,
        ge=0,
        description="Training examples kept out of the batches. An update must do better on them.",
    )
    holdout_share: HoldoutShare = 0
    reuse: Annotated[bool, Earlier(False)] = Field(
        default=False, description="In training, pay for a description once on each input."
    )
    racing: Annotated[bool, Earlier(False)] = Field(
        default=False, description="Drop weak candidates after a few examples of the holdout."
    )
    concise: Annotated[bool, Earlier(False)] = Field(
        default=False, description="Ask for one sentence, from the batch and the learner's errors."
    )
    examples: Annotated[int, Earlier(0)] = Field(
        default=0, ge=0, description="With `concise`, solved examples that follow the sentence."
    )
    patience: Annotated[int, Earlier(0)] = Field(
        default=0, ge=0, description="If not 0, stop after so many steps with no better update."
    )
    formula: Annotated[bool, Earlier(False)] = Field(
        default=False,
        description="The optimizer gives a form, SciPy its constants, and the sandbox applies it.",
    )
    indirect: bool = Field(
        default=False, description="Update in four calls: loss, two textual gradients, update."
    )
    update: Literal["rewrite", "append", "summarize"] = Field(
        default="rewrite", description="New text replaces the old, follows it, or its summary."
    )
    summary_words: int = Field(default=50, ge=1, description="The length asked of a summary.")
    prior_step: int = Field(default=0, ge=0, description="The step at which the prior is added.")
    loss_feedback: bool = Field(default=False, description="Tell the optimizer the batch's score.")
    step_size: Literal["any", "small", "large"] = Field(
        default="any", description="How much an update is asked to change."
    )
    momentum: bool = Field(default=False, description="Ask to keep the last updates' direction.")
    max_words: int = Field(default=0, ge=0, description="If not 0, the length asked of new text.")
    guidance: str = Field(default="", description="Further instructions to the optimizer.")

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.candidates > 1 and not self.holdout:
            raise ValueError("several candidates need a holdout to choose by, such as holdout=20")
        if self.patience and not self.holdout:
            raise ValueError("patience needs a holdout to judge by, such as holdout=20")
        if self.racing and not (self.holdout and self.reuse):
            raise ValueError("racing needs a holdout and reuse=true")
        if self.examples and not self.concise:
            raise ValueError("examples follow a concise description, so set concise=true")
        if self.formula and (self.racing or self.concise):
            raise ValueError("a formula has its own prompt and choice, so drop concise and racing")
        if self.concise and (self.indirect or self.steering or self.update != "rewrite"):
            raise ValueError("concise has one short prompt, so drop indirect, update and steering")
        if self.formula and (self.interpreter or self.indirect or self.update != "rewrite"):
            raise ValueError("a formula is written whole, so drop interpreter, indirect and update")
        if self.momentum and not self.history:
            raise ValueError(
                "momentum needs earlier updates to follow, so set history to 1 or more"
            )
        return self

    @property
    def stops_itself(self) -> bool:
        return bool(self.patience)

    @property
    def given(self) -> str:
        if self.prior_step:
            return f"{super().given} (The prior, from step {self.prior_step}.)"
        return super().given

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.optimizer_tokens, self.optimizer_temperature)

    @property
    def steering(self) -> Steering:
        return Steering(
            self.loss_feedback, self.step_size, self.momentum, self.max_words, self.guidance
        )

    def predictor(self) -> Predictor:
        if self.formula:
            from vmlbench.methods.parts.formula import FormulaPredictor

            return FormulaPredictor()
        return PromptedPredictor(self, {} if self.reuse else None)

    def proposer(self) -> Proposer:
        if self.concise:
            return ConciseProposer(self.sampling, self.examples, self.prefill)
        kind = IndirectProposer if self.indirect else DirectProposer
        if self.formula:
            from vmlbench.methods.parts.formula import FormulaProposer

            kind = FormulaProposer
        return kind(
            self.sampling, self.steering, self.history, self.update != "rewrite", self.start
        )

    def merge(self) -> Merge:
        if self.update == "summarize":
            return Summarize(self.sampling, self.summary_words)
        return Append() if self.update == "append" else Rewrite()

    def selection(self, data: Dataset) -> Selection:
        if not (size := held_out(data, self.holdout, self.holdout_share)):
            return Always()
        in_turn = self.reuse or bool(self.training_budget)
        return (Race if self.racing else Holdout)(size, self.candidates, self.patience, in_turn)

    def schedule(self, data: Dataset, tests: frozenset[str]) -> Schedule:
        """Every epoch has the same order."""
        data = self.reduced(data)
        size = len(data.split(self.selection(data).held_out)[0])
        epoch = [range(size)[n : n + self.batch_size] for n in range(0, size, self.batch_size)]
        steps = self.steps or self.epochs * len(epoch)
        if self.prior_step > steps:
            raise UsageError(f"prior_step={self.prior_step} comes after the last step, {steps}.")
        earlier = {"start": [0], "epochs": range(0, steps, len(epoch)), "steps": range(steps)}
        if self.training_budget:  # It is tested at shares of the budget instead.
            earlier = {"start": [0]}
        tested = {steps}.union(*(earlier.get(test, ()) for test in tests)) if data.test else set()
        batches = [epoch[n % len(epoch)] for n in range(steps)]
        return Schedule(batches, len(epoch), tested, self.prior_step)

    def templates(self) -> list[str]:
        parts = self.predictor(), self.proposer(), self.merge()
        names = [name for part in parts for name in part.templates()]
        return self.in_prompt_set(*names, *self.start_templates)

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        schedule, proposer = self.schedule(data, tests), self.proposer()
        data, batches = self.reduced(data), schedule.batches
        selection = self.selection(data)
        proposals = (len(batches) - 1) * selection.candidates(False) + selection.candidates(True)
        predictions = (
            sum(len(each) for n, each in enumerate(batches, 1) if proposer.wants_predictions(n))
            + proposals * selection.held_out
            + len(schedule.tested) * len(data.test)
            + len(tested_grid(data, tests))
        )
        batch = [data.train[position] for position in batches[0]]
        workload = Workload(data, batch, len(batches), proposals, predictions)
        parts = self.predictor(), proposer, self.merge()
        return [calls for part in parts for calls in part.calls(workload)]

    def training(self, context: Context[Dataset]) -> Training:
        selection = self.selection(self.reduced(context.data))
        parts = Parts(self.predictor(), self.proposer(), self.merge(), selection)
        return Training(context, self, parts, self.schedule(context.data, context.tests))

    async def apply(
        self, context: Context[Dataset], description: str, place: str, examples: Sequence[Example]
    ) -> list[Entry]:
        query = Query(self.theta(description), description, place, examples, 0)
        return await self.predictor().predict(context, query)

    async def run(self, context: Context[Dataset]) -> Outcome:
        return await self.training(context).run()
