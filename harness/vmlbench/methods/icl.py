"""In-context learning: the whole training set in the prompt, and a call for each test input."""

from functools import partial

from vmlbench.context import Context
from vmlbench.learning.dataset import Dataset
from vmlbench.method import Calls, Outcome
from vmlbench.methods.learner import Learner, LearnerMethod, boundary, outcome_of, tested_grid


class ICL(LearnerMethod, frozen=True):
    name = "icl"
    trains = False

    def templates(self) -> list[str]:
        return super().templates() + self.in_prompt_set("icl")

    def calls(self, data: Dataset, tests: frozenset[str]) -> list[Calls]:
        data = self.reduced(data)
        predictions = len(data.test) + len(tested_grid(data, tests))
        return [self.learner_calls(predictions, [*data.train, data.test[0]])]

    async def run(self, context: Context[Dataset]) -> Outcome:
        data, learner = self.reduced(context.data), Learner(context, self)
        prompt = context.render(
            "icl",
            definition=self.definition,
            prior=self.prior,
            answer=data.answer,
            examples=[(example.shown, data.answer.show(example.y)) for example in data.train],
        )
        replies = await learner.predict(prompt, "test/0", data.test)
        grid = await boundary(context, partial(learner.predict, prompt), 0)
        return outcome_of(data, replies, grid=grid)
