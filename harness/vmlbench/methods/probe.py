"""The learner alone, on a description that is given. Each seed is one sample of its outputs."""

from pydantic import Field

from vmlbench.context import Context
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner, LearnerMethod


class Probe(LearnerMethod, frozen=True):
    name = "probe"

    description: str = Field(default="", description="The text that the learner applies.")
    learner_temperature: float = Field(default=1.0, ge=0, le=2)

    def templates(self) -> list[str]:
        return super().templates() + self.in_prompt_set("learner")

    @property
    def given(self) -> str:
        return self.theta(self.description)

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        return [self.learner_calls(len(self.reduced(data).test), data.test[:1])]

    async def run(self, context: Context[Dataset]) -> Outcome:
        return await Learner(context, self).test(self.given)
