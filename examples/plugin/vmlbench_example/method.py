import math

from pydantic import Field

from vmlbench import (
    Calls,
    Context,
    Dataset,
    Entry,
    Example,
    Learner,
    LearnerMethod,
    Outcome,
    gather,
    outcome_of,
)


class Neighbours(LearnerMethod, frozen=True):
    """In-context learning from the training examples that lie nearest to each input."""

    name = "neighbours"

    k: int = Field(default=3, ge=1, description="The number of examples in a prompt.")

    def templates(self) -> list[str]:
        return [*super().templates(), "example/neighbours"]

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        return [self.learner_calls(len(self.reduced(data).test), data.train[: self.k])]

    async def run(self, context: Context[Dataset]) -> Outcome:
        data, learner = self.reduced(context.data), Learner(context, self)

        async def predict(number: int, example: Example) -> Entry:
            nearest = sorted(data.train, key=lambda other: math.dist(other.x, example.x))
            prompt = context.render("neighbours", given=self.given, examples=nearest[: self.k])
            (reply,) = await learner.predict(prompt, f"test/{number}", [example])
            return reply

        replies = await gather(predict(*numbered) for numbered in enumerate(data.test))
        return outcome_of(data, replies)
