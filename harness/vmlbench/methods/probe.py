"""The learner alone, on a description that is given. Each seed is one sample of its outputs."""

from pydantic import Field

from vmlbench.context import Context
from vmlbench.errors import UsageError
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner, LearnerMethod
from vmlbench.methods.trace import Candidate


class Probe(LearnerMethod, frozen=True):
    name = "probe"
    trains = False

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


class Untrained(Probe, frozen=True):
    """The learner with no description, as every optimizer starts."""

    name = "untrained"

    learner_temperature: float = Field(default=0.0, ge=0, le=2)


class Gold(Untrained, frozen=True):
    """The learner with an instruction that a person wrote for the task."""

    name = "gold"

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        if not data.gold:
            raise UsageError("The task has no gold instruction. Give your own to the method probe.")
        return super().calls(data, tests)

    async def run(self, context: Context[Dataset]) -> Outcome:
        gold = Candidate(context.data.gold, None)
        return await Learner(context, self).test(self.theta(gold.description), candidates=(gold,))
