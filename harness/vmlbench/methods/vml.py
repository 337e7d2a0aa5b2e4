"""Verbalized machine learning: a learner applies a description, and an optimizer rewrites it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from vmlbench.context import Context
from vmlbench.errors import UsageError
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import DESCRIPTION_TOKENS, LearnerMethod, estimate_calls, tested_grid

OPTIMIZER_TOKENS = 450  # A guess, for estimates.
FEEDBACK = ("loss", "prediction_gradient", "description_gradient")  # Before an indirect update.


class VML(LearnerMethod, frozen=True):
    name = "vml"

    epochs: int = Field(default=2, ge=1, le=1000)
    steps: int = Field(default=0, ge=0, le=100_000, description="If not 0, it replaces `epochs`.")
    batch_size: int = Field(default=10, ge=1)
    history: int = Field(default=1, ge=0, description="Earlier exchanges that the optimizer sees.")
    optimizer_temperature: float = Field(default=0.7, ge=0, le=2)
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
    patience: int = Field(
        default=0, ge=0, description="If not 0, stop after so many steps with no better update."
    )
    formula: bool = Field(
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
        if self.formula and (self.interpreter or self.indirect or self.update != "rewrite"):
            raise ValueError("a formula is written whole, so drop interpreter, indirect and update")
        if self.momentum and not self.history:
            raise ValueError(
                "momentum needs earlier updates to follow, so set history to 1 or more"
            )
        return self

    @property
    def has_notes(self) -> bool:
        """Tell whether the optimizer is told more than the protocol's prompt says."""
        steering = (self.step_size != "any", self.momentum, self.max_words, self.guidance)
        return self.loss_feedback or any(steering)

    @property
    def stops_itself(self) -> bool:
        return bool(self.patience)

    @property
    def update_template(self) -> str:
        if self.formula:
            return "formula"
        if self.indirect:
            return "update"
        return "optimizer" if self.update == "rewrite" else "optimizer_append"

    def templates(self) -> list[str]:
        if self.formula:
            extras = ["start"] * self.prefill + ["notes"] * self.has_notes
            return self.in_prompt_set("formula", "formula_again", *extras)
        summarizes = self.update == "summarize"
        return super().templates() + self.in_prompt_set(
            "learner",
            self.update_template,
            "optimizer_again",
            *["notes"] * self.has_notes,
            *FEEDBACK * self.indirect,
            *["summary"] * summarizes,
            *["text_again"] * (self.indirect or summarizes),
        )

    @property
    def given(self) -> str:
        return super().given + (
            f" (The prior, from step {self.prior_step}.)" * (self.prior_step > 0)
        )

    def has_prior(self, step: int) -> bool:
        return step >= self.prior_step

    def epoch(self, data: Dataset) -> list[range]:
        """Return the batches of one epoch, as positions in the training set."""
        size = len(data.split(self.holdout)[0])
        return [range(size)[n : n + self.batch_size] for n in range(0, size, self.batch_size)]

    def batches(self, data: Dataset) -> list[range]:
        """Return each step's batch. Every epoch has the same order."""
        epoch = self.epoch(data)
        steps = self.steps or self.epochs * len(epoch)
        if self.prior_step > steps:
            raise UsageError(f"prior_step={self.prior_step} comes after the last step, {steps}.")
        return [epoch[n % len(epoch)] for n in range(steps)]

    def samples(self, last_step: bool) -> int:
        """Return how many descriptions the optimizer is asked for at a step."""
        return self.candidates

    def tested_steps(self, data: Dataset, tests: frozenset[str]) -> set[int]:
        """Return the steps after which the description is tested. 0 is before training."""
        last = len(self.batches(data))
        earlier = {
            "start": [0],
            "epochs": range(0, last, len(self.epoch(data))),
            "steps": range(last),
        }
        return {last}.union(*(earlier.get(test, ()) for test in tests)) if data.test else set()

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        data = self.reduced(data)
        batches = self.batches(data)
        steps, batch = len(batches), [data.train[position] for position in batches[0]]
        predictions = (
            sum(map(len, batches))
            + steps * self.candidates * self.holdout
            + len(self.tested_steps(data, tests)) * len(data.test)
            + len(tested_grid(data, tests))
        )
        updates = (steps - 1) * self.samples(last_step=False) + self.samples(last_step=True)
        exchanges = 1 + min(self.history, steps - 1)
        conversation = exchanges * DESCRIPTION_TOKENS + (exchanges - 1) * OPTIMIZER_TOKENS
        shown = [] if self.indirect else batch * exchanges
        calls = [
            self.learner_calls(predictions, batch[:1]),
            estimate_calls("optimizer", updates, shown, conversation, OPTIMIZER_TOKENS),
        ]
        if self.formula:
            data.check_fits_formula()
            return calls[1:]
        if self.indirect:
            feedback = len(FEEDBACK) * steps
            calls += [estimate_calls("optimizer", feedback, batch, *[OPTIMIZER_TOKENS // 2] * 2)]
        if self.update == "summarize":  # The first step has nothing to summarize.
            calls += [estimate_calls("optimizer", steps - 1, [], *[DESCRIPTION_TOKENS] * 2)]
        return calls

    async def run(self, context: Context[Dataset]) -> Outcome:
        from vmlbench.methods.training import Training

        return await Training(context, self).run()
