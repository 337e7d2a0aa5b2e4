"""The part that applies a description to inputs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from vmlbench.context import Context
from vmlbench.learning.dataset import Dataset, Example
from vmlbench.method import Calls
from vmlbench.methods.budget import TESTS
from vmlbench.methods.learner import Known, Learner, LearnerMethod
from vmlbench.methods.parts.base import Part, Workload
from vmlbench.store.journal import Entry


@dataclass(frozen=True)
class Query:
    theta: str
    description: str  # The learned part of `theta`.
    place: str
    examples: Sequence[Example]
    rounds_left: int


class Predictor(Part, ABC):
    @abstractmethod
    async def predict(self, context: Context[Dataset], query: Query) -> list[Entry]:
        """Return an entry for each example. Its value is None where there was no answer."""


@dataclass(frozen=True)
class PromptedPredictor(Predictor):
    """The learner's model gets a call for each input."""

    settings: LearnerMethod
    known: Known | None = None

    def templates(self) -> list[str]:
        return ["learner", *self.settings.learner_templates]

    def calls(self, workload: Workload) -> list[Calls]:
        return [self.settings.learner_calls(workload.predictions, workload.batch[:1])]

    async def predict(self, context: Context[Dataset], query: Query) -> list[Entry]:
        known = None if query.place.startswith(TESTS) else self.known  # A test runs on the side.
        learner = Learner(context, self.settings, known)
        prompt = learner.prompt(query.theta)
        return await learner.predict(prompt, query.place, query.examples, query.rounds_left)
