"""Verbalized machine learning: a learner applies a description, and an optimizer rewrites it."""

from typing import Self

from pydantic import Field, model_validator

from vmlbench.context import Context
from vmlbench.errors import UsageError
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import LearnerMethod, estimate_calls

DESCRIPTION_TOKENS = 120  # Guesses, for estimates.
OPTIMIZER_TOKENS = 450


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

    @model_validator(mode="after")
    def _can_choose(self) -> Self:
        if self.candidates > 1 and not self.holdout:
            raise ValueError("several candidates need a holdout to choose by, such as holdout=20")
        return self

    def templates(self) -> list[str]:
        return super().templates() + self.in_prompt_set("learner", "optimizer", "optimizer_again")

    def batches(self, data: Dataset) -> list[range]:
        """Return each step's positions in the training set. Every epoch has the same order."""
        size = len(data.train) - self.holdout
        if size < 1:
            raise UsageError(
                f"holdout={self.holdout} leaves none of {len(data.train)} examples to train on."
            )
        epoch = [range(size)[n : n + self.batch_size] for n in range(0, size, self.batch_size)]
        return [epoch[n % len(epoch)] for n in range(self.steps or self.epochs * len(epoch))]

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        batches = self.batches(data)
        steps = len(batches)
        predictions = (
            sum(map(len, batches))
            + steps * self.candidates * self.holdout
            + len(tested_steps(steps, tests)) * len(data.test)
        )
        exchanges = 1 + min(self.history, steps - 1)
        return [
            estimate_calls("learner", predictions, data.train[:1], DESCRIPTION_TOKENS, 100),
            estimate_calls(
                "optimizer",
                steps * self.candidates,
                list(data.train[: self.batch_size]) * exchanges,
                exchanges * DESCRIPTION_TOKENS + (exchanges - 1) * OPTIMIZER_TOKENS,
                OPTIMIZER_TOKENS,
            ),
        ]

    async def run(self, context: Context[Dataset]) -> Outcome:
        from vmlbench.methods.training import Training

        return await Training(context, self).run()


def tested_steps(last: int, tests: frozenset[str]) -> set[int]:
    """Return the steps after which the description is tested. 0 is before training."""
    return {last, *([0] if "start" in tests else []), *(range(last) if "steps" in tests else [])}
